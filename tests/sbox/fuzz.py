"""Damaging JSON values at random."""

import copy

_JUNK = [None, True, -1, 1e400, 2**70, "", "x", "nan,inf,1", "1,2", [], [None], [[]], {}, {"a": {}}, "\ud800"]


def damaged(value, rng):
    """A copy with one value somewhere inside it replaced, swapped or removed."""
    value = copy.deepcopy(value)
    places, pending = [], [value]
    while pending:
        holder = pending.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                pending.append(holder[key])
    holder, key = rng.choice(places)
    other, other_key = rng.choice(places)
    choice = rng.random()
    if choice < 0.2:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(other[other_key] if choice < 0.4 else rng.choice(_JUNK))
    return value

"""Which objects of two saves are the same, and what differs between them."""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from gamemcp_tts.saves.reading import NESTINGS, SCRIPT_KEYS, Node
from gamemcp_tts.saves.save import Save
from gamemcp_tts.scripts.diffs import script_diff

_DIFF_LINES = 40
_SHOWN_CHARACTERS = 120
_NOT_COMPARED = frozenset([*NESTINGS, "ObjectStates", "Date", "EpochTime"])
# Objects at rest creep this far between one save and the next.
_TOLERANCES = {"pos": 0.01, "rot": 0.5, "sca": 0.001}


def _identity(node: Node) -> Hashable:
    return node.guid, node.text("Nickname"), str(node.data.get("CardID"))


def _in_place(node: Node) -> Hashable:
    return _identity(node), node.parent and node.parent.guid, node.nesting


# From the surest way of telling that two are the same object to the loosest.
_LIKENESSES: tuple[Callable[[Node], Hashable], ...] = (
    lambda node: (_in_place(node), node.text("LuaScript"), node.text("Description")),
    _in_place,
    _identity,
    lambda node: node.guid or (node.text("Name"), node.path),
)


@dataclass
class Matching:
    """`pairs` gives, for an object of the later save, the same object in the earlier."""

    pairs: dict[Node, Node]
    added: list[Node]
    removed: list[Node]


def match(before: Save, after: Save) -> Matching:
    """GUIDs repeat, so each object is paired at most once, with the one most like it."""
    matching = Matching({after.root: before.root}, after.nodes, before.nodes)
    for likeness in _LIKENESSES:
        waiting: defaultdict[Hashable, deque[Node]] = defaultdict(deque)
        for node in matching.removed:
            waiting[likeness(node)].append(node)
        for node in matching.added:
            if alike := waiting.get(likeness(node)):
                matching.pairs[node] = alike.popleft()
        paired = set(matching.pairs.values())
        matching.added = [node for node in matching.added if node not in matching.pairs]
        matching.removed = [node for node in matching.removed if node not in paired]
    return matching


def diff(before: Save, after: Save, offset: int, limit: int) -> dict[str, Any]:
    matching = match(before, after)
    pairs = matching.pairs
    changed = [
        (node, keys) for node in [after.root, *after.nodes] if node in pairs and (keys := _differing(node, pairs))
    ]
    entries = [
        partial(_came_or_went, change, node, held)
        for change, nodes in (("added", matching.added), ("removed", matching.removed))
        for node, held in outermost(nodes).items()
    ]
    entries += [partial(_changed, node, pairs[node], keys) for node, keys in changed]
    return {
        "added": len(matching.added),
        "removed": len(matching.removed),
        "changed": len(changed),
        "total": len(entries),
        "objects": [entry() for entry in entries[offset : offset + limit]],
    }


def outermost(nodes: list[Node]) -> dict[Node, int]:
    """Those that are not inside another of them, each with how many of the others it holds. Holders come first."""
    holders: dict[Node, Node] = {}
    counts: dict[Node, int] = {}
    for node in nodes:
        holder = holders[node] = holders.get(node.parent, node) if node.parent else node
        counts[holder] = counts.get(holder, -1) + 1
    return counts


def _came_or_went(change: str, node: Node, held: int) -> dict[str, Any]:
    return {"change": change, **node.placed(), **({"holding": held} if held else {})}


def _differing(node: Node, pairs: dict[Node, Node]) -> list[str]:
    was = pairs[node]
    keys = []
    if node.children or node.data != was.data:
        names = [key for key in {**was.data, **node.data} if key not in _NOT_COMPARED]
        keys = [key for key in names if was.data.get(key) != node.data.get(key)]
    if "Transform" in keys and not _has_moved(was, node):
        keys.remove("Transform")
    if node.parent is not None and pairs.get(node.parent) is not was.parent:
        keys.append("(holder)")
    stayed = [pairs[child] for child in node.children if child in pairs and pairs[child].parent is was]
    order = [old.key for old in stayed if old.nesting == "ContainedObjects" and isinstance(old.key, int)]
    return keys + (["(order)"] if any(a > b for a, b in itertools.pairwise(order)) else [])


def _has_moved(was: Node, node: Node) -> bool:
    old, new = was.data.get("Transform"), node.data.get("Transform")
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return True
    for key in old.keys() | new.keys():
        first, second = old.get(key), new.get(key)
        if not (isinstance(first, int | float) and isinstance(second, int | float)):
            if first != second:
                return True
        elif node.nesting != "ContainedObjects" or key.startswith("scale"):
            # Where a thing lay before it went into a bag does not matter.
            distance = abs((first - second + 180) % 360 - 180) if key.startswith("rot") else abs(first - second)
            if distance > _TOLERANCES.get(key[:3], 0):
                return True
    return False


def _changed(node: Node, was: Node, keys: list[str]) -> dict[str, Any]:
    entry = {"change": "changed", **node.placed()}
    kinds = {key: kind for kind, key in SCRIPT_KEYS.items()}
    fields: dict[str, Any] = {}
    for key in keys:
        old, new = was.data.get(key), node.data.get(key)
        if key == "(holder)":
            entry["wasAt"] = was.path
        elif key == "(order)":
            entry["contentsReordered"] = True
        elif key in kinds:
            lines = script_diff(kinds[key], key, was.text(key), node.text(key), _DIFF_LINES)
            fields[key] = lines or "Only its line ends, or a bundle's loader or order, differ."
        else:
            fields |= dict(itertools.islice(_leaves(key, old, new), 12))
    return entry | ({"fields": fields} if fields else {})


def _leaves(name: str, old: Any, new: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """The innermost values that differ."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            if old.get(key) != new.get(key):
                yield from _leaves(f"{name}.{key}", old.get(key), new.get(key))
    else:
        yield name, {"before": _short(old), "after": _short(new)}


def _short(value: Any) -> Any:
    if len(str(value)) <= _SHOWN_CHARACTERS:
        return value
    return f"({len(value)} items)" if isinstance(value, list | dict) else str(value)[:_SHOWN_CHARACTERS] + "..."

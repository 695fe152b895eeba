"""Showing how a file would change."""

import difflib
from collections.abc import Iterator

# difflib is quadratic on repetitive text.
_MAX_COMPARED_LINES = 3000


def diff_lines(path: str, old: str, new: str) -> Iterator[str]:
    if old == new:
        return
    before, after = old.splitlines(), new.splitlines()
    # Only what lies between the common start and end is compared.
    start = max(0, _common(before, after) - 2)
    tail = max(0, _common(before[start:][::-1], after[start:][::-1]) - 2)
    before, after = before[start : len(before) - tail], after[start : len(after) - tail]
    yield from (f"--- game/{path}", f"+++ new/{path}")
    if min(len(before), len(after)) > _MAX_COMPARED_LINES:
        yield f"({len(before)} lines from line {start + 1} become {len(after)}: too many to compare)"
        return
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(2):
        (_, old_from, _, new_from, _), (_, _, old_to, _, new_to) = group[0], group[-1]
        yield f"@@ -{start + old_from + 1},{old_to - old_from} +{start + new_from + 1},{new_to - new_from} @@"
        for action, old_start, old_end, new_start, new_end in group:
            yield from ((" " if action == "equal" else "-") + line for line in before[old_start:old_end])
            yield from ("+" + line for line in after[new_start:new_end] if action != "equal")


def _common(left: list[str], right: list[str]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(left), len(right)))

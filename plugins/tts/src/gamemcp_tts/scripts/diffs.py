"""Showing how a file would change."""

import difflib
from collections.abc import Iterator

from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.parts import Kind

_MAX_COMPARISONS = 5_000_000


class _BoundedMatcher(difflib.SequenceMatcher[str]):
    """difflib is quadratic at worst. Past a budget, what is still unmatched is shown as replaced whole."""

    a: list[str]
    b2j: dict[str, list[int]]
    _left = _MAX_COMPARISONS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        self._left -= sum(1 + len(self.b2j.get(line, ())) for line in self.a[alo:ahi])
        return super().find_longest_match(alo, ahi, blo, bhi) if self._left > 0 else difflib.Match(alo, blo, 0)


def script_diff(kind: Kind, name: str, old: str, new: str, most_lines: int) -> str:
    """File by file. `name` is shown for the script's own."""
    before, after = unbundle(kind, old).files, unbundle(kind, new).files
    paths = sorted(before.keys() | after.keys())
    lines = [line for path in paths for line in diff_lines(path or name, before.get(path, ""), after.get(path, ""))]
    more = [f"({len(lines) - most_lines} more lines)"] if len(lines) > most_lines else []
    return "\n".join(lines[:most_lines] + more)


def diff_lines(path: str, old: str, new: str) -> Iterator[str]:
    if old == new:
        return
    before, after = (text.split("\n") if text else [] for text in (old, new))
    # Only what lies between the common start and end is compared.
    start = max(0, _common(before, after) - 2)
    tail = max(0, _common(before[start:][::-1], after[start:][::-1]) - 2)
    before, after = before[start : len(before) - tail], after[start : len(after) - tail]
    yield from (f"--- old/{path}", f"+++ new/{path}")
    for group in _BoundedMatcher(None, before, after).get_grouped_opcodes(2):
        (_, old_from, _, new_from, _), (_, _, old_to, _, new_to) = group[0], group[-1]
        yield f"@@ -{start + old_from + 1},{old_to - old_from} +{start + new_from + 1},{new_to - new_from} @@"
        for action, old_start, old_end, new_start, new_end in group:
            yield from ((" " if action == "equal" else "-") + line for line in before[old_start:old_end])
            yield from ("+" + line for line in after[new_start:new_end] if action != "equal")


def _common(left: list[str], right: list[str]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(left), len(right)))

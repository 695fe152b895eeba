"""Searching scripts, in the game or in a save."""

from collections.abc import Iterable
from typing import Any

from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.parts import Kind

_SHOWN_CHARACTERS = 200


def search(
    scripts: Iterable[tuple[dict[str, Any], Kind, str]], query: str, *, case_sensitive: bool, offset: int, limit: int
) -> dict[str, Any]:
    """Each script comes with the fields that name its owner. Lines are counted within the unbundled files."""
    fold = str if case_sensitive else str.lower
    wanted = fold(query)
    matches = []
    total = 0
    for owner, kind, script in scripts:
        for path, text in unbundle(kind, script).files.items() if wanted in fold(script) else ():
            for number, line in enumerate(text.split("\n"), 1):
                if (column := fold(line).find(wanted)) < 0:
                    continue
                total += 1
                if offset < total <= offset + limit:
                    start = max(0, column - _SHOWN_CHARACTERS // 2)
                    place = {"kind": kind, **({"module": path} if path else {}), "line": number}
                    matches.append({**owner, **place, "text": line[start : start + _SHOWN_CHARACTERS].strip()})
    return {"total": total, "matches": matches}

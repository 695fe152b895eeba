"""Listing, reading and searching scripts, in the game or in a save."""

from collections.abc import Iterable
from typing import Any

from gamemcp import ToolError, did_you_mean
from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.live import Snapshot
from gamemcp_tts.scripts.parts import KINDS, ROOT, Kind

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


def excerpt(kind: Kind, script: str, module: str | None, start_line: int, line_count: int) -> dict[str, Any]:
    """Some lines of a script, or of one of the files bundled in it."""
    files = unbundle(kind, script).files
    modules = [path for path in files if path != ROOT]
    if (text := files.get(module or ROOT)) is None:
        message = f"The {kind} has no module '{module}'.{did_you_mean(str(module), modules)}"
        raise ToolError("module_not_found", message, details={"modules": modules})
    lines = text.split("\n")
    return {
        "kind": kind,
        "startLine": start_line,
        "totalLines": len(lines) if text else 0,
        "text": "\n".join(lines[start_line - 1 : start_line - 1 + line_count]),
        **({"modules": modules} if modules else {}),
    }


def listing(snapshot: Snapshot, offset: int, limit: int) -> list[dict[str, Any]]:
    listed = []
    for item in snapshot.objects[offset : offset + limit]:
        entry: dict[str, Any] = {"guid": item.guid, "name": item.name}
        entry |= {f"{kind}Lines": len(item.text(kind).splitlines()) for kind in KINDS}
        if modules := [path for kind in KINDS for path in unbundle(kind, item.text(kind)).files if path != ROOT]:
            entry["modules"] = modules
        listed.append(entry)
    return listed

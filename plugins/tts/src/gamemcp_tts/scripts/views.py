"""Listing, reading and searching scripts, in the game or in a save."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from gamemcp import ToolError, did_you_mean
from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.parts import KINDS, ROOT, Kind
from gamemcp_tts.scripts.snapshot import Snapshot

_SHOWN_CHARACTERS = 200

Owner = TypeVar("Owner")


class ScriptIndex(Generic[Owner]):
    """Scripts as their unbundled files. A text that many of them share is stored, and searched, once."""

    def __init__(self, scripts: Iterable[tuple[Owner, Kind, str]]) -> None:
        self._texts: dict[str, int] = {}
        self._scripts: list[tuple[Owner, Kind, dict[str, int]]] = []
        known: dict[tuple[Kind, str], dict[str, int]] = {}
        for owner, kind, script in scripts:
            if script:
                if (kind, script) not in known:
                    files = unbundle(kind, script).readable.items()
                    known[kind, script] = {path: self._texts.setdefault(text, len(self._texts)) for path, text in files}
                self._scripts.append((owner, kind, known[kind, script]))
        self._lowered = [text.lower() for text in self._texts]

    def bundling(self, kind: Kind, path: str, versions: Iterable[str]) -> Iterator[Owner]:
        """The owners of the scripts that hold one of these versions of a module."""
        wanted = {self._texts[text] for text in versions if text in self._texts}
        return (owner for owner, its_kind, files in self._scripts if its_kind == kind and files.get(path) in wanted)

    def search(
        self, query: str, describe: Callable[[Owner], dict[str, Any]], *, case_sensitive: bool, offset: int, limit: int
    ) -> dict[str, Any]:
        """Lines are counted within the unbundled files."""
        texts = list(self._texts)
        wanted, searched = (query, texts) if case_sensitive else (query.lower(), self._lowered)
        hits = {number: list(_lines_with(wanted, text)) for number, text in enumerate(searched) if wanted in text}
        matches: list[dict[str, Any]] = []
        total = 0
        for owner, kind, files in self._scripts:
            for path, number in files.items():
                found = hits.get(number, ())
                if shown := found[max(0, offset - total) : max(0, offset + limit - total)]:
                    place = describe(owner) | {"kind": kind} | ({"module": path} if path else {})
                    lines = texts[number].split("\n", shown[-1][0])
                    matches += [place | {"line": line, "text": _around(lines[line - 1], at)} for line, at in shown]
                total += len(found)
        return {"total": total, "matches": matches}


def _lines_with(wanted: str, text: str) -> Iterator[tuple[int, int]]:
    """The number of each line that holds it, and the column."""
    line, line_start = 1, 0
    while (position := text.find(wanted, line_start)) >= 0:
        line += text.count("\n", line_start, position)
        yield line, position - text.rfind("\n", 0, position) - 1
        line, line_start = line + 1, text.find("\n", position) + 1 or len(text)


def _around(line: str, column: int) -> str:
    start = max(0, column - _SHOWN_CHARACTERS // 2)
    return line[start : start + _SHOWN_CHARACTERS].strip()


def excerpt(kind: Kind, script: str, module: str | None, start_line: int, line_count: int) -> dict[str, Any]:
    """Some lines of a script, or of one of the files bundled in it."""
    parts = unbundle(kind, script)
    modules = [path for path in parts.files if path != ROOT]
    if (text := parts.readable.get(module or ROOT)) is None:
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

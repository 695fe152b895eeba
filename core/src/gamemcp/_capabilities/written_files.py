"""The rule for replacing a file: only one that we wrote, and that has not changed since."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from gamemcp import files
from gamemcp._base.errors import ToolError

VERSION = 1


class WrittenFiles:
    """Remembers each file that a tool wrote. One small record a file, so that servers share them without a lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def check(self, paths: Sequence[Path], origin: str, *, overwrite: bool) -> list[Path]:
        """Those of the paths that exist. Raises ToolError unless each may be replaced."""
        existing = [path for path in paths if path.exists()]
        for path in existing:
            if path.is_dir():
                raise ToolError("invalid_path", f"{path} is a folder. Name a file.", executed=False)
        reasons = {} if overwrite else {path: why for path in existing if (why := self._objection(path, origin))}
        if reasons:
            found = " ".join(f"{path} exists, and {why}." for path, why in list(reasons.items())[:5])
            message = f"{found} Nothing was written. Choose another path, or pass overwrite to replace it."
            raise ToolError("file_exists", message, executed=False, details={"paths": list(reasons)})
        return existing

    def record(self, paths: Sequence[Path], origin: str) -> None:
        for path in paths:
            if path.is_file():
                record = {"version": VERSION, "sha256": _digest(path), "origin": origin}
                files.write_atomic(self._record_of(path), json.dumps(record), sync=False)

    def _objection(self, path: Path, origin: str) -> str | None:
        try:
            record = json.loads(self._record_of(path).read_bytes())
        except (OSError, ValueError):
            return "game-mcp has no record of writing it"
        if record["sha256"] != _digest(path):
            return "it has changed since game-mcp wrote it"
        return None if record["origin"] == origin else "game-mcp wrote it from something else"

    def _record_of(self, path: Path) -> Path:
        return self._folder / f"{hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:32]}.json"


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

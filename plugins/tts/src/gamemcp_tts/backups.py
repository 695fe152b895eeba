"""Copies of what a tool is about to replace or destroy. Everything here uses the disk, so call it in a thread."""

import contextlib
import json
import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from gamemcp import ToolError, files
from gamemcp_tts.saves import reading

VERSION = 2
ALWAYS_KEPT = 50
KEPT_DAYS = 30
KEPT_BYTES = 2 * 1024**3

BackupKind = Literal["table", "objects", "scripts", "files"]


class Backups:
    """Each has `ObjectStates`, as a save does, so that the save tools read it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def keep(self, kind: BackupKind, content: Mapping[str, Any]) -> Path:
        # The clock of Windows can give two calls the same time.
        path = self.folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{kind}-{secrets.token_hex(2)}.json"
        try:
            files.write_atomic(path, json.dumps({"ObjectStates": [], **content, "version": VERSION, "kind": kind}))
        except OSError as error:
            message = f"Nothing was changed, because the backup in {self.folder} failed: {error.strerror}. Mend that."
            raise ToolError("backup_failed", message, cause="environment", executed=False) from None
        with contextlib.suppress(OSError):
            self._prune(path)
        return path

    def keep_files(self, texts: Mapping[Path, str]) -> Path:
        return self.keep("files", {"files": {str(path): text for path, text in texts.items()}})

    def newest_first(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"), reverse=True)

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.folder.resolve())

    def _prune(self, newest: Path) -> None:
        size = 0
        for number, path in enumerate(self.newest_first()):
            size += (status := path.stat()).st_size
            is_old = time.time() - status.st_mtime > KEPT_DAYS * 86_400
            if number >= ALWAYS_KEPT and path != newest and (is_old or size > KEPT_BYTES):
                path.unlink()


def read_backup(path: Path) -> dict[str, Any]:
    """Version 1 had the scripts, and only those objects that were not in the save."""
    try:
        stored = reading.parse(reading.read_bytes(path), path)
    except ToolError as error:
        if error.code not in ("file_not_found", "save_invalid"):
            raise
        stored = {}
    match stored:
        case {"version": 1, "scriptStates": list()}:
            return stored | {"kind": "objects"}
        case {"version": 2, "kind": "table" | "scripts", "scriptStates": list()} | {"version": 2, "kind": "objects"}:
            return stored
        case {"version": 2, "kind": "files", "files": dict(texts)} if all(type(text) is str for text in texts.values()):
            return stored
    message = f"{path} is no backup that this game-mcp can read. tts_list_saves with backups lists them."
    raise ToolError("backup_unreadable", message, executed=False)

"""What a source folder remembers of its pulls, pushes and builds."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gamemcp import ToolError, files
from gamemcp_tts.scripts.mods import Mod
from gamemcp_tts.scripts.parts import digest
from gamemcp_tts.scripts.snapshot import Slot

RECORD_NAME = ".gamemcp-tts.json"
_VERSIONS_KEPT = 20


class Record(BaseModel, defer_build=True):
    """Texts are stored as digests. Version 1 had only `scripts` and `files`.

    Attributes:
        scripts: Whole scripts as last pulled or pushed, by `KEY.lua` or `KEY.xml`.
        earlier: Other versions of each that came from the folder or went into it, and so hold nothing new.
        files: The files that the scripts unbundle to, by path within the folder.
    """

    version: Literal[1, 2] = 2
    mod: Mod | None = None
    scripts: dict[str, str] = {}
    earlier: dict[str, list[str]] = {}
    files: dict[str, str] = {}

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig")) if path.is_file() else cls()
        except (ValidationError, UnicodeDecodeError):
            message = f"{path} is damaged or from a newer game-mcp. Upgrade, or delete it and pull again."
            raise ToolError("record_unreadable", message, cause="state", executed=False) from None

    def write(self, path: Path) -> None:
        content = (json.dumps(self.model_dump() | {"version": 2}, indent=2, sort_keys=True) + "\n").encode()
        if not path.is_file() or path.read_bytes() != content:
            files.write_atomic(path, content)

    def seen(self, slot: Slot) -> list[str]:
        """Every version of a script that the folder knows, the latest last."""
        key = record_key(slot)
        return [*self.earlier.get(key, ()), self.scripts[key]] if key in self.scripts else []

    def note(self, slot: Slot, text: str) -> None:
        key, latest = record_key(slot), digest(text)
        if earlier := [version for version in self.seen(slot) if version != latest]:
            self.earlier[key] = earlier[-_VERSIONS_KEPT:]
        self.scripts[key] = latest


def record_key(slot: Slot) -> str:
    return ".".join(slot)

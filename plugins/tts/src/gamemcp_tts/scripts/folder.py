"""A source folder, laid out as the editors lay theirs out."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gamemcp import ToolError, files
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts import parts
from gamemcp_tts.scripts.live import Scripted, Slot
from gamemcp_tts.scripts.parts import Kind

RECORD_NAME = ".gamemcp-tts.json"
GUID = re.compile(r"-1|[0-9A-Za-z]{6}")
_OBJECT_FILE = re.compile(rf"(?:(?P<name>.*)\.(?P<guid>{GUID.pattern})|global)\.(?P<suffix>lua|ttslua|xml)", re.I)
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*.~\x00-\x1f\ud800-\udfff]')


class Record(BaseModel, defer_build=True):
    """What the game held when the folder was last pulled or pushed, as digests.

    Attributes:
        scripts: Of whole scripts, by `GUID.lua` or `GUID.xml`.
        files: Of the files that they unbundle to, by path within the folder.
    """

    version: Literal[1] = 1
    scripts: dict[str, str] = {}
    files: dict[str, str] = {}


def record_key(slot: Slot) -> str:
    return ".".join(slot)


class Folder:
    """Everything here reads the disk, so use it in a thread.

    Attributes:
        objects: Where the objects' own files are: the folder itself, or the `.tts/objects` of the TTS editor.
    """

    def __init__(self, path: Path, include_paths: Iterable[str]) -> None:
        if path.parts[-2:] == (".tts", "objects"):
            path = path.parent
        self.path = path.parent if path.name == ".tts" else path
        editor_objects = self.path / ".tts" / "objects"
        self.objects = editor_objects if editor_objects.is_dir() else self.path
        more = [(self.path / Path(extra).expanduser()).resolve() for extra in include_paths]
        self._roots = [self.path, *more, self.path / ".tts" / "library"]
        self._sources: dict[str, str | None] = {}
        self.record = self._read_record()

    def object_files(self) -> dict[Slot, Path]:
        """`Name.GUID.lua`, `.ttslua` and `.xml`. The GUID alone says whose a file is."""
        found: dict[Slot, Path] = {}
        bare_global: dict[Slot, Path] = {}
        for path in sorted(self.objects.iterdir()) if self.objects.is_dir() else ():
            # macOS leaves a `._` twin beside each file on foreign disks.
            if (named := _OBJECT_FILE.fullmatch(path.name)) and path.is_file() and not path.name.startswith("._"):
                slot: Slot = (named["guid"] or GLOBAL, "xml" if named["suffix"].lower() == "xml" else "lua")
                if (other := (found if named["guid"] else bare_global).setdefault(slot, path)) != path:
                    message = f"{other} and {path.name} are both for the object {slot[0]}. Remove the stale one."
                    raise ToolError("duplicate_script_file", message, executed=False)
        # Beside Global.-1.lua, a Global.lua is a module.
        return bare_global | found

    def new_object_file(self, owner: Scripted, kind: Kind) -> Path:
        if owner.guid == GLOBAL and self.objects != self.path:
            return self.objects / f"Global.{kind}"
        name = file_label(owner.name)
        return self.objects / f"{name if name and parts.is_portable(name) else 'Object'}.{owner.guid}.{kind}"

    def find(self, source: str) -> Path | None:
        """The file of a module or include. Letter case does not matter, and nothing outside the roots is found."""
        for root in self._roots:
            for spelling in _spellings(source):
                path = _in_any_case(root, Path(spelling).expanduser() if spelling.startswith("~/") else Path(spelling))
                if path is not None and self._may_read(path):
                    return path
        return None

    def read_source(self, source: str) -> str | None:
        """Each is read once, however many scripts use it."""
        if source not in self._sources:
            path = self.find(source)
            self._sources[source] = None if path is None else read_text(path)
        return self._sources[source]

    def key(self, path: Path) -> str:
        return (path.relative_to(self.path) if path.is_relative_to(self.path) else path).as_posix()

    def save_record(self, path: Path) -> None:
        files.write_atomic(path, json.dumps(self.record.model_dump(), indent=2, sort_keys=True) + "\n")

    def _may_read(self, path: Path) -> bool:
        # Links that the user made within a root are followed; `..` out of every root is not.
        plain = path.resolve() if ".." in path.parts else path
        return any(plain.is_relative_to(root) for root in self._roots)

    def _read_record(self) -> Record:
        path = self.path / RECORD_NAME
        try:
            return Record.model_validate_json(read_text(path)) if path.is_file() else Record()
        except ValidationError:
            message = f"{path} is damaged or from a newer game-mcp. Upgrade, or delete it and pull again."
            raise ToolError("record_unreadable", message, cause="state", executed=False) from None


def file_label(name: str) -> str:
    """An object's name as it appears in a file name."""
    return _NOT_IN_FILE_NAMES.sub("", name)[:50].strip()


def read_text(path: Path) -> str:
    if path.stat().st_size > parts.MAX_SCRIPT_CHARACTERS:
        raise parts.bundle_error(f"{path} is over the limit of {parts.MAX_SCRIPT_CHARACTERS:,} bytes. Split it.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ToolError("not_utf8", f"{path} is not UTF-8. Save it as UTF-8.", executed=False) from None


def _spellings(source: str) -> Iterator[str]:
    yield source
    stem, _, suffix = source.rpartition(".")
    if suffix.lower() != "xml":
        yield from (f"{stem}{ending}" for ending in (".lua", ".ttslua", "/index.lua", "/index.ttslua"))


def _in_any_case(root: Path, relative: Path) -> Path | None:
    try:
        path = root
        for name in relative.parts:
            folder, path = path, path / name
            if not path.exists():
                path = next((item for item in folder.iterdir() if item.name.casefold() == name.casefold()), path)
        return path if path.is_file() else None
    except (OSError, ValueError):
        return None

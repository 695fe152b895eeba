"""A source folder, laid out as the editors lay theirs out."""

import contextlib
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gamemcp import ToolError, files
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts import parts
from gamemcp_tts.scripts.bundles import bundle, comparable
from gamemcp_tts.scripts.mods import Mod
from gamemcp_tts.scripts.names import NESTED_FOLDER, Step, file_label
from gamemcp_tts.scripts.parts import AFTER, BEFORE, KINDS, ROOT, Kind, digest
from gamemcp_tts.scripts.record import RECORD_NAME, Record
from gamemcp_tts.scripts.snapshot import Scripted, Slot, Snapshot

_KINDS: dict[str, Kind] = {".lua": "lua", ".ttslua": "lua", ".xml": "xml"}
_BESIDE = {ROOT: "", BEFORE: ".before", AFTER: ".after"}


@dataclass(frozen=True)
class ObjectFile:
    path: Path
    step: Step
    text: str
    is_nested: bool


class Folder:
    """Everything here reads the disk, so use it in a thread.

    Attributes:
        objects: Where the objects' own files are: the folder itself, or the `.tts/objects` of the TTS editor.
        used: The files that were found as modules or includes.
    """

    def __init__(self, path: Path, include_paths: Iterable[str]) -> None:
        if path.parts[-2:] == (".tts", "objects"):
            path = path.parent
        self.path = path.parent if path.name == ".tts" else path
        editor_objects = self.path / ".tts" / "objects"
        self.objects = editor_objects if editor_objects.is_dir() else self.path
        self.record_path = self.path / RECORD_NAME
        self.record = Record.read(self.record_path)
        self.used: set[Path] = set()
        more = [(self.path / files.caller_path(extra)).resolve() for extra in include_paths]
        self._roots = [self.path, *more, self.path / ".tts" / "library"]
        self._found: dict[str, Path | None] = {}
        self._second_files: dict[Slot, Path] = {}
        self._texts: dict[Path, str] = {}

    @cached_property
    def object_files(self) -> dict[Slot, ObjectFile]:
        """`Name.GUID.lua`, `.ttslua` and `.xml`, as they were when first asked for. The GUID says whose a file is."""
        found: dict[Slot, ObjectFile] = {}
        for holders, path in sorted(self._listed, key=lambda item: item[1].stem.lower() == "global"):
            is_bare = not holders and path.stem.lower() == "global"
            step = Step(GLOBAL, "Global") if is_bare else Step.of(path.stem)
            if step is not None and (kind := _KINDS.get(path.suffix.lower())):
                slot = ("/".join(one.key for one in [*holders, step]), kind)
                file = ObjectFile(path, step, self.text(path), bool(holders))
                other = found.setdefault(slot, file)
                # Beside Global.-1.lua, a Global.lua is a module.
                if other is not file and not (is_bare and "." in other.path.stem):
                    self._second_files[slot] = path
        return found

    @cached_property
    def _listed(self) -> list[tuple[list[Step], Path]]:
        return [*_files_in(self.objects, None), *_files_in(self.path / NESTED_FOLDER, [])]

    @cached_property
    def _beside(self) -> dict[tuple[Path | None, str], Path]:
        """The files for what stands around a bundle, by the object's own file."""
        sources = {_BESIDE[source]: source for source in (BEFORE, AFTER)}
        return {
            (path.with_suffix(""), sources[path.suffix]): path for _, path in self._listed if path.suffix in sources
        }

    def refuse_duplicates(self, keys: Container[str]) -> None:
        """Two files for one of these objects. For any other they may be modules, as `a.test.lua` and `b.test.lua`."""
        for slot, file in self.object_files.items():
            if slot in self._second_files and slot[0] in keys:
                second = self._second_files[slot].name
                message = f"{file.path} and {second} are both for the object {slot[0]}. Remove the stale one."
                raise ToolError("duplicate_script_file", message, executed=False)

    def file_for(self, owner: Scripted, kind: Kind) -> Path:
        """Where an object's script is, or would go."""
        if (owner.guid, kind) in self.object_files:
            return self.object_files[owner.guid, kind].path
        if owner.guid == GLOBAL and self.objects != self.path:
            return self.objects / f"Global.{kind}"
        stem = owner.stem or Step(owner.guid, file_label(owner.name)).stem
        return (self.path if "/" in stem else self.objects) / f"{stem}.{kind}"

    def find(self, source: str, own_file: Path | None = None) -> Path | None:
        """The file of one part of a script. Letter case does not matter, and nothing outside the roots is found."""
        if source in _BESIDE:
            return own_file if source == ROOT else self._beside.get((own_file, source))
        if source not in self._found:
            places = (_in_any_case(root, spelling) for root in self._roots for spelling in _spellings(source))
            found = self._found[source] = next((path for path in places if path and self._may_read(path)), None)
            self.used |= {found} if found else set()
        return self._found[source]

    def place_for(self, source: str, own_file: Path) -> Path:
        """Where one part of a script is, or would go."""
        if source in _BESIDE:
            return own_file.with_name(own_file.name + _BESIDE[source])
        return self.find(source) or self.path / source

    def read(self, source: str, own_file: Path | None = None) -> str | None:
        path = self.find(source, own_file)
        return None if path is None else self.text(path)

    def text(self, path: Path) -> str:
        """Each file is read once, however many scripts use it."""
        if path not in self._texts:
            self._texts[path] = parts.normalised(read_exactly(path))
        return self._texts[path]

    def key(self, path: Path) -> str:
        return path.as_posix().removeprefix(f"{self.path.as_posix()}/")

    def differences_from(self, mod: Mod, snapshot: Snapshot) -> str:
        """Why the folder is another mod's, or "". One with no record, such as a fresh clone, is judged by its files."""
        if self.record.mod is not None:
            return self.record.mod.differences(mod)
        if mod.lua and digest(snapshot.text((GLOBAL, "lua"))) in self.record.seen((GLOBAL, "lua")):
            return ""
        texts = dict.fromkeys(KINDS, "")
        for kind in KINDS:
            if file := self.object_files.get((GLOBAL, kind)):
                texts[kind] = file.text
                with contextlib.suppress(ToolError):
                    texts[kind] = bundle(kind, file.text, self.read, snapshot.text((GLOBAL, kind)))
        own = (file for file in self.object_files.values() if not _may_be_module(file) or file.step.guid in mod.guids)
        guids = [file.step.guid for file in own if file.step.guid != GLOBAL]
        return Mod.of("", guids, texts["lua"], texts["xml"]).differences(mod)

    def _may_read(self, path: Path) -> bool:
        # Links that the user made within a root are followed; `..` out of every root is not.
        plain = path.resolve() if ".." in path.parts else path
        return any(plain.is_relative_to(root) for root in self._roots)


def file_digest(kind: Kind, text: str) -> str:
    return digest(comparable(kind, text))


def read_exactly(path: Path) -> str:
    """With its BOM and line ends."""
    if path.stat().st_size > parts.MAX_SCRIPT_CHARACTERS:
        raise parts.bundle_error(f"{path} is over the limit of {parts.MAX_SCRIPT_CHARACTERS:,} bytes. Split it.")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise ToolError("not_utf8", f"{path} is not UTF-8. Save it as UTF-8.", executed=False) from None


def _may_be_module(file: ObjectFile) -> bool:
    """`rules.test.lua` has the shape of an object's file too. The game's own GUIDs are six hexadecimal digits."""
    guid = file.step.guid
    return not (file.is_nested or guid == GLOBAL or (len(guid) == 6 and not guid.strip("0123456789abcdef")))


def _files_in(folder: Path, holders: list[Step] | None) -> Iterator[tuple[list[Step], Path]]:
    """Each file, with the objects that the folders above it are named after. With None, it stays in this folder."""
    # macOS leaves a `._` twin beside each file on foreign disks.
    for path in sorted(item for item in folder.iterdir() if item.name[0] != ".") if folder.is_dir() else ():
        if holders != [] and path.is_file():
            yield holders or [], path
        elif holders is not None and path.is_dir() and not path.is_symlink() and (step := Step.of(path.name)):
            yield from _files_in(path, [*holders, step])


def _spellings(source: str) -> Iterator[Path]:
    stem, _, suffix = source.rpartition(".")
    endings = () if suffix.lower() == "xml" else (".lua", ".ttslua", "/index.lua", "/index.ttslua")
    for spelling in (source, *(stem + ending for ending in endings)):
        yield Path(spelling).expanduser() if spelling.startswith("~/") else Path(spelling)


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

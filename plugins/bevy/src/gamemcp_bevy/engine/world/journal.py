"""A world's changes on disk, written before they are applied and replayed after a crash.

The file is JSON lines: a header with the format version and the starting contents, then one line
for each step, undo, redo or reset. Lines reach the operating system but are not synced, so they
survive a crash of any process, though not always a power cut.
"""

import contextlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO, FileIO
from pathlib import Path

from pydantic_core import from_json, to_json

from gamemcp import ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.document import check_version, decode_patch, patch_as_text
from gamemcp_bevy.engine.world.step import Patch, Step
from gamemcp_bevy.engine.world.world import World

VERSION = 2
"""Version 1 had no `world` in its header or steps, and no `at`."""
ASSETS_FOLDER = "assets"
JOURNAL_FILE = "journal.jsonl"
_SMALLEST_TO_COMPACT = 4_000_000


@dataclass(frozen=True)
class Outline:
    world_id: str
    names: set[str]
    undo_count: int


def open_world(folder: Path) -> "tuple[World, Journal]":
    """The world kept in a folder, and the journal for its changes. Nothing is written before the first edit."""
    world, size = _replay(folder)
    return world, Journal(folder / JOURNAL_FILE, world, size)


def read_world(folder: Path) -> World:
    """The world kept in a folder, with its history and assets, leaving the journal as it is."""
    return _replay(folder)[0]


def outline(folder: Path) -> Outline:
    """What a journal leads to, up to any damage, at a fraction of the cost of building its world."""
    world_id, names = folder.name, set[str]()
    # For each step, the names that it added or deleted, and the ids before and after it.
    done: list[tuple[set[str], str, str]] = []
    undone: list[tuple[set[str], str, str]] = []
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError), (folder / JOURNAL_FILE).open("rb") as lines:
        for entry in map(from_json, lines):
            if entry == "reset":
                names, done, undone = set(), [], []
            elif entry in ("undo", "redo"):
                source, target = (done, undone) if entry == "undo" else (undone, done)
                target.append(step := source.pop())
                names ^= step[0]
                world_id = step[1] if entry == "undo" else step[2]
            elif "start" in entry:
                world_id, names = entry.get("world", world_id), set(entry["start"]["entities"])
            else:
                changes = entry["patch"]["entities"].items()
                toggled = {name for name, change in changes if (change is None) == (name in names)}
                done.append((toggled, world_id, world_id := entry.get("world", world_id)))
                names ^= toggled
    return Outline(world_id, names, len(done))


def write_journal(path: Path, world: World) -> None:
    write_atomic(path, _joined(_history(world)))


def journal_failure(path: Path, error: OSError) -> ToolError:
    return ToolError(
        "journal_failed",
        f"The edit could not be written to {path} ({error.strerror or error}), so the world is unchanged. "
        "Mend that, then retry.",
        cause="environment",
    )


class Journal:
    """The file of a live world."""

    def __init__(self, path: Path, world: World, size: int) -> None:
        self._path = path
        self._world = world
        self._size = size
        self._compact_at = max(_SMALLEST_TO_COMPACT, 2 * size)
        self._file: FileIO | None = None
        self._lines = math.inf  # Not known until it has been written anew.

    def record(self, change: Step | str) -> None:
        line = _joined(_line(change))
        try:
            if self._size == 0:
                self._compact(self._world)
            elif self._size > self._compact_at and self._lines != _lines_needed(self._world):
                # There may be room for one more line though not for a second copy.
                self._compact_at = 2 * self._size
                with contextlib.suppress(OSError):
                    self._compact(self._world)
            self._append(line)
            self._lines += 1
        except OSError as error:
            self._discard_partial_line()
            raise journal_failure(self._path, error) from error

    def rewrite(self, world: World) -> None:
        try:
            self._compact(world)
        except OSError as error:
            raise journal_failure(self._path, error) from error

    def close(self) -> None:
        if self._file is not None:
            file, self._file = self._file, None
            file.close()

    def _append(self, line: bytes) -> None:
        if self._file is None:
            self._file = FileIO(self._path, "r+")
            self._file.truncate(self._size)
            self._file.seek(self._size)
        written = 0
        while written < len(line):
            written += self._file.write(line[written:])
        self._size += written

    def _discard_partial_line(self) -> None:
        # Reopening truncates to the last whole line, and a replay ignores an unfinished one.
        with contextlib.suppress(OSError):
            self.close()

    def _compact(self, world: World) -> None:
        self.close()  # Windows cannot replace an open file.
        write_journal(self._path, world)
        self._size, self._lines = self._path.stat().st_size, _lines_needed(world)
        self._compact_at = max(_SMALLEST_TO_COMPACT, 2 * self._size)


def _lines_needed(world: World) -> int:
    return 1 + len(world.undo_steps) + 2 * len(world.redo_steps)


def _history(world: World) -> Iterator[bytes]:
    """The shortest journal that gives a world with its undo and redo steps."""
    start = world.copy_at(0)
    yield from _line_with_patch({"version": VERSION, "world": start.id}, "start", start.contents(), Patch())
    for step in (*world.undo_steps, *reversed(world.redo_steps)):
        yield from _line(step)
    for _ in world.redo_steps:
        yield from _line("undo")


def _line(change: Step | str) -> Iterable[bytes]:
    if isinstance(change, str):
        return [to_json(change), b"\n"]
    world = {"world": change.world_ids[1]} if change.world_ids else {}
    return _line_with_patch({"label": change.label, "at": change.at, **world}, "patch", change.after, change.before)


def _line_with_patch(fields: dict[str, object], key: str, after: Patch, before: Patch) -> Iterator[bytes]:
    yield to_json(fields).removesuffix(b"}") + b",%b:" % to_json(key)
    yield from patch_as_text(after, before)
    yield b"}\n"


def _joined(pieces: Iterable[bytes]) -> bytes:
    """`bytes.join` would hold all the pieces beside the whole."""
    whole = BytesIO()
    whole.writelines(pieces)
    return whole.getvalue()


def _replay(folder: Path) -> tuple[World, int]:
    """The world, and how many bytes of the journal are whole lines."""
    world = World(AssetStore(folder / ASSETS_FOLDER))
    world.id = folder.name
    path = folder / JOURNAL_FILE
    if not path.exists():
        return world, 0
    size = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                break  # Torn by a crash, so never acknowledged.
            try:
                _replay_line(world, line, is_header=number == 1)
            except (ValueError, LookupError, TypeError) as error:
                raise ToolError(
                    "journal_damaged",
                    f"Line {number} of {path} is damaged. "
                    "Delete it and the lines after it to get the world up to that edit.",
                    cause="state",
                ) from error
            size += len(line)
    world.limit_history()
    return world, size


def _replay_line(world: World, line: bytes, *, is_header: bool) -> None:
    entry = from_json(line)
    if is_header:
        check_version(entry["version"], VERSION, "journal")
        world.apply(decode_patch(entry["start"], {}, consume=True))
        world.id = entry.get("world", world.id)
    elif isinstance(entry, str):
        {"undo": world.undo, "redo": world.redo, "reset": world.reset}[entry]()
    else:
        after = decode_patch(entry["patch"], world.entities, consume=True)
        before = Patch(
            {name: world.entities.get(name) for name in after.entities},
            {key: world.singletons.get(key) for key in after.singletons},
        )
        world_ids = (world.id, entry["world"]) if "world" in entry else None
        world.perform(Step(entry["label"], before, after, world_ids, entry.get("at", 0)))

"""A world's changes on disk, written before they are applied and replayed after a crash.

The file is JSON lines: a header with the format version and the starting contents, then one line
for each step, undo, redo or reset. Lines reach the operating system but are not synced, so they
survive a crash of any process, though not always a power cut.
"""

import contextlib
import json
from collections.abc import Iterator
from io import FileIO
from pathlib import Path

from pydantic_core import to_json

from gamemcp import ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.world.assets import AssetStore
from gamemcp_bevy.world.document import check_version, decode_patch, encode_patch
from gamemcp_bevy.world.step import Patch, Step
from gamemcp_bevy.world.world import World

VERSION = 1
JOURNAL_FILE = "journal.jsonl"
_SMALLEST_TO_COMPACT = 4_000_000


def open_world(folder: Path) -> World:
    """The world kept in a folder, journalling to it. Nothing is written before the first edit."""
    world, size = _replay(folder)
    world.recorder = Journal(folder / JOURNAL_FILE, world, size)
    return world


def read_world(folder: Path) -> World:
    """The world kept in a folder, with its history and assets, leaving the journal as it is."""
    return _replay(folder)[0]


class Journal:
    """The `Recorder` of a live world."""

    def __init__(self, path: Path, world: World, size: int) -> None:
        self._path = path
        self._world = world
        self._size = size
        self._compact_at = max(_SMALLEST_TO_COMPACT, 2 * size)
        self._file: FileIO | None = None

    def record(self, change: Step | str) -> None:
        line = _line(change)
        try:
            if self._size == 0:
                self._compact()
            elif self._size > self._compact_at:
                # There may be room for one more line though not for a second copy.
                self._compact_at = 2 * self._size
                with contextlib.suppress(OSError):
                    self._compact()
            self._append(line)
        except OSError as error:
            self._discard_partial_line()
            raise ToolError(
                "journal_failed",
                f"The edit could not be written to {self._path} ({error.strerror}), so the world "
                "is unchanged. Free some disk space or fix the folder's permissions, then retry.",
                cause="environment",
            ) from error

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

    def _compact(self) -> None:
        self.close()  # Windows cannot replace an open file.
        write_atomic(self._path, b"".join(self._history()))
        self._size = self._path.stat().st_size
        self._compact_at = max(_SMALLEST_TO_COMPACT, 2 * self._size)

    def _history(self) -> Iterator[bytes]:
        """The shortest journal that gives the present world with its undo and redo steps."""
        start = self._world.copy()
        for step in reversed(self._world.undo_steps):
            start.apply(step.before)
        yield to_json({"version": VERSION, "start": encode_patch(start.contents(), Patch())})
        yield b"\n"
        yield from map(_line, [*self._world.undo_steps, *reversed(self._world.redo_steps)])
        yield _line("undo") * len(self._world.redo_steps)


def _line(change: Step | str) -> bytes:
    if isinstance(change, str):
        return to_json(change) + b"\n"
    patch = encode_patch(change.after, change.before)
    return to_json({"label": change.label, "patch": patch}) + b"\n"


def _replay(folder: Path) -> tuple[World, int]:
    """The world, and how many bytes of the journal are whole lines."""
    world = World(AssetStore(folder / "assets"))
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
    return world, size


def _replay_line(world: World, line: bytes, *, is_header: bool) -> None:
    entry = json.loads(line)
    if is_header:
        check_version(entry["version"], VERSION, "journal")
        world.apply(decode_patch(entry["start"], {}))
    elif isinstance(entry, str):
        {"undo": world.undo, "redo": world.redo, "reset": world.reset}[entry]()
    else:
        after = decode_patch(entry["patch"], world.entities)
        before = Patch(
            {name: world.entities.get(name) for name in after.entities},
            {key: world.singletons.get(key) for key in after.singletons},
        )
        world.perform(Step(entry["label"], before, after))

"""Reading a path as a caller spells it, noticing that a file has changed, and never leaving half of one."""

import contextlib
import os
import secrets
import shutil
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from gamemcp._base.errors import ToolError
from gamemcp._base.memory import check_room_to_parse

__all__ = ["FileCache", "Stamp", "back_up", "caller_path", "check_room_to_parse", "replace", "stamp", "write_atomic"]

T = TypeVar("T")

_HELD_OPEN_SECONDS = 1.0
# File times advance with the system's timer, and on FAT and some network disks in steps of up to two seconds.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


def caller_path(text: str | Path) -> Path:
    """A path as an assistant or a user gives it: perhaps in quotes, with `~`, or with the slashes of Windows.

    It may be relative. Variables are not expanded, since an error about the path would show their values.
    """
    spelled = str(text).strip()
    if len(spelled) > 1 and spelled[0] == spelled[-1] and spelled[0] in "\"'":
        spelled = spelled[1:-1]
    if "\0" in spelled:
        raise ToolError("invalid_path", f"{spelled[:200]!r} is not a usable path: it holds a NUL.", executed=False)
    # Path.expanduser raises for a name such as "~draft.scene".
    return Path(os.path.expanduser(spelled.replace("\\", "/")))  # noqa: PTH111


class Stamp(NamedTuple):
    """What changes when a file does."""

    size: int
    modified_ns: int
    changed_ns: int
    inode: int

    @property
    def settled(self) -> bool:
        """Whether the file is old enough that a further write is sure to give another stamp."""
        tick = _FINE_TICK_NS if self.modified_ns % 10_000_000 else _COARSE_TICK_NS
        return abs(time.time_ns() - max(self.modified_ns, self.changed_ns)) > tick


def stamp(path: Path) -> Stamp | None:
    """None if there is no such file."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


class FileCache(Generic[T]):
    """What `load` made of each file, until that file changes. Any thread may use it.

    Args:
        load: Reads a file. It is also asked about a missing one. What it raises is passed on, and not kept.
        keep: How many files to remember. The least recently used go first.
    """

    def __init__(self, load: Callable[[Path], T], *, keep: int = 1) -> None:
        self._load = load
        self._keep = keep
        self._loaded: OrderedDict[Path, tuple[Stamp | None, T]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, path: Path) -> T:
        current = stamp(path)
        with self._lock:
            if path in self._loaded and self._loaded[path][0] == current:
                self._loaded.move_to_end(path)
                return self._loaded[path][1]
            self._loaded.pop(path, None)
        trusted = current is None or current.settled
        value = self._load(path)
        if trusted:
            with self._lock:
                self._loaded[path] = (current, value)
                while len(self._loaded) > self._keep:
                    self._loaded.popitem(last=False)
        return value


def replace(source: Path, target: Path) -> None:
    """Rename over `target`. Windows refuses while any program has either open, so there it tries for a second."""
    deadline = time.monotonic() + _HELD_OPEN_SECONDS
    while True:
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                reason = "Another program has the file open, or it is read-only"
                raise PermissionError(error.errno, reason, str(target)) from error
        time.sleep(0.02)


def write_atomic(path: Path, content: str | bytes, *, private: bool = False, sync: bool = True) -> None:
    """Replace a file whole or not at all, making its folder if need be. Text is written as UTF-8, newlines as given.

    A link is followed. An existing file keeps its permissions, unless `private` is set.

    Args:
        private: Only the user may read the file.
        sync: Wait for the disk, so that the content survives a power cut and not only a crash.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.tmp")
    mode = 0o600 if private else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        # The only mode on Windows is read-only, which would also keep a refused copy from being removed.
        if sys.platform != "win32" and path.exists() and not private:
            shutil.copymode(path, partial)
        replace(partial, path)
    except OSError as error:
        # A failed write names no file, and a failed open would name the temporary one.
        error.filename = str(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def back_up(path: Path) -> Path:
    """Copy a file to a new dated name beside it, and give that name."""
    stem = f"{path.name}.{time.strftime('%Y%m%d-%H%M%S')}"
    copy = path.with_name(f"{stem}.bak")
    number = 1
    while copy.exists():
        number += 1
        copy = path.with_name(f"{stem}-{number}.bak")
    shutil.copy2(path, copy)
    return copy

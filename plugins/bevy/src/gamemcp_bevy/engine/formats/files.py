"""Reading files that a user hands over, and staying inside the folder that they came in."""

import math
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path, PureWindowsPath

from gamemcp import ToolError

MAX_FILE_BYTES = 512 * 1024 * 1024
_files_read: ContextVar[dict[Path, None]] = ContextVar("files_read")


@contextmanager
def noting_reads() -> Iterator[dict[Path, None]]:
    """Gives the files that `read_bytes` reads on this thread within the block."""
    token = _files_read.set({})
    try:
        yield _files_read.get()
    finally:
        _files_read.reset(token)


def within(folder: Path, relative: str) -> Path:
    """A path that a file names, with either kind of slash. It may not leave the folder, not even through a link."""
    named = PureWindowsPath(relative)
    if not named.anchor and "\0" not in relative:
        path = folder.joinpath(*named.parts).resolve()
        if path.is_relative_to(folder.resolve()):
            return path
    raise ToolError("path_outside", f"{relative[:200]!r} leads outside {folder}. Move what it names into that folder.")


def file_named(folder: Path, relative: str) -> Path:
    """As `within`, but in any letter case or form of accents, as on the system where the name may have been written."""
    path = within(folder, relative)
    with suppress(OSError, ValueError):  # There is none, or there are several.
        if not path.exists():
            found = top = folder.resolve()
            for part in path.relative_to(top).parts:
                [found] = [other for other in found.iterdir() if _folded(other.name) == _folded(part)]
            return within(top, str(found.relative_to(top)))
    return path


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if not path.is_file():
            raise ToolError("file_not_found", f"There is no file {path}.")
        if (size := path.stat().st_size) > limit:
            message = f"{path} has {math.ceil(size / 2**20):,} MB, and the limit is {limit >> 20} MB."
            raise ToolError("too_large", message)
        _files_read.get({})[path] = None
        return path.read_bytes()
    except OSError as error:
        raise ToolError("read_failed", f"{path} cannot be read: {error.strerror}.", cause="environment") from error


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ToolError("invalid_world", f"{path} is not UTF-8 text. Save it as UTF-8.") from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the disk's refusal into ours."""
    try:
        yield
    except OSError as error:
        raise ToolError(
            "write_failed",
            f"{path} could not be written ({error.strerror or error}). Mend that, or choose another path.",
            cause="environment",
        ) from error

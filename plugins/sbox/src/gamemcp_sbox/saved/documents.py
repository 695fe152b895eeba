"""Reading one file, and noticing when it changes."""

import gc
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pydantic_core

from gamemcp import ToolError, files
from gamemcp.files import check_room_to_parse
from gamemcp_sbox.model import MAX_DEPTH, SHAPE_ERRORS

MAX_FILE_BYTES = 512 * 2**20
# White space and byte order marks, in any of JSON's encodings.
_LEADING_BYTES = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"
_FIRST_BYTES = 2**18
_STARTS_AS_JSON = re.compile(rb'[\s\0\xef\xbb\xbf\xfe\xff]*(?:\{[\s\0]*["}<]|<{7})')
_CONFLICT_MARKER = re.compile(rb"^(?:\xef\xbb\xbf)?(?:<{7}|={7}|>{7})(?: |\r?$)", re.MULTILINE)


def invalid(path: Path, problem: str, code: str = "invalid_scene") -> ToolError:
    return ToolError(code, f"{path} {problem}", cause="state", details={"file": str(path)})


def too_deep(path: Path) -> ToolError:
    return invalid(path, f"is nested more than {MAX_DEPTH} deep, which is the limit. Flatten it.", "nested_too_deep")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns what data of the wrong shape raises into an error that names the file."""
    try:
        yield
    except RecursionError:
        raise too_deep(path) from None
    except SHAPE_ERRORS as error:
        reason = f"{type(error).__name__}: {error}"[:300]
        raise invalid(path, f"is not laid out as the editor saves it ({reason}). Mend it, or save it again.") from None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes no garbage, yet the collector's passes over what is read would double the time.

    Only a thread that found it on switches it, and then ends by switching it on: overlapping reads cannot leave it off.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        # The passes that are due are made now, once, and not during the next query.
        gc.collect(1)


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise invalid(path, f"is larger than {MAX_FILE_BYTES >> 20} MB, which is the limit.", "too_large")


def read_scene(path: Path) -> dict[str, Any]:
    """The JSON of a scene or a prefab."""
    if (content := _read_if_json(path)) is None:
        raise invalid(path, "does not start as a scene or prefab does. It may be compiled, or not a scene.")
    return parse_scene(path, content)


def read_resource(path: Path) -> dict[str, Any] | None:
    """The JSON of any other file, or None if it is of another format."""
    content = _read_if_json(path)
    if content is None or not _STARTS_AS_JSON.match(content):
        return None
    document = _parse(path, content)
    return document if isinstance(document, dict) else None


def parse_scene(path: Path, content: bytes) -> dict[str, Any]:
    document = _parse(path, content)
    if not isinstance(document, dict) or not (
        isinstance(document.get("GameObjects"), list) or isinstance(document.get("RootObject"), dict)
    ):
        raise invalid(path, "is not a scene or prefab: it has neither GameObjects nor a RootObject.")
    return document


def _read_if_json(path: Path) -> bytes | None:
    """A large file of another kind is left unread."""
    with io.FileIO(path) as stream:
        check_size(path, size := os.fstat(stream.fileno()).st_size)
        start = stream.read(min(size, _FIRST_BYTES))
        if not start[:1024].lstrip(_LEADING_BYTES).startswith((b"{", b"<<<<<<<")) and start.strip():
            return None
        return start if size <= len(start) else start + stream.readall()


def _parse(path: Path, content: bytes) -> Any:
    check_room_to_parse(path, content)
    try:
        # It is quicker, but takes only plain UTF-8, and words its errors less well.
        return pydantic_core.from_json(content, cache_strings="keys")
    except ValueError:
        pass
    try:
        return json.loads(content)
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        if marker := _CONFLICT_MARKER.search(content):
            line = content.count(b"\n", 0, marker.start()) + 1
            problem = (
                f"has git's conflict markers, the first on line {line}. Settle the conflict, by hand or with "
                "sbox_merge_scenes."
            )
            raise invalid(path, problem, "merge_conflict") from None
        raise invalid(path, f"is not valid JSON ({error}). It may be cut short, compiled, or not a scene.") from None


class Version:
    """One state of a file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = files.stamp(path)
        self.size = self._stamp.size if self._stamp else 0
        self._settled = self._stamp is not None and self._stamp.settled

    def read(self) -> dict[str, Any]:
        return read_scene(self.path)

    def is_current(self) -> bool:
        return self._settled and files.stamp(self.path) == self._stamp

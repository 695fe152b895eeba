"""What bundling and unbundling share: a script as the files that it was made from."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from gamemcp import ToolError

Kind = Literal["lua", "xml"]
# Gives the text of a file by its path among the sources, or None.
Reader = Callable[[str], str | None]

KINDS: tuple[Kind, Kind] = ("lua", "xml")
# The path of the object's own script, as opposed to what it includes.
ROOT = ""
MAX_NESTING = 32
MAX_SCRIPT_CHARACTERS = 32_000_000
_UNPORTABLE_NAME = re.compile(r'[<>:"\\|?*\x00-\x1f]|^[.~]|[. ]$|^$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


class InseparableError(Exception):
    """The text looks bundled, but is not what any set of files would give."""


@dataclass
class Parts:
    """The files that a script unbundles to.

    Attributes:
        files: The text of each, by path.
        origins: The path and line behind each line number of the bundled text.
    """

    files: dict[str, str] = field(default_factory=dict)
    origins: dict[int, tuple[str, int]] = field(default_factory=dict)

    def add(self, path: str, text: str) -> None:
        if self.files.setdefault(path, text) != text:
            raise InseparableError


class Budget:
    """Stops includes that multiply each other before they fill the memory."""

    def __init__(self) -> None:
        self._left = MAX_SCRIPT_CHARACTERS

    def spend_on_file(self, text: str, depth: int) -> None:
        # Even an empty file takes time to find.
        self.spend(len(text) + 1000, depth)

    def spend(self, characters: int, depth: int = 0) -> None:
        self._left -= characters
        if self._left < 0 or depth > MAX_NESTING:
            raise bundle_error(
                f"A bundled script may have {MAX_SCRIPT_CHARACTERS:,} characters and includes {MAX_NESTING} deep."
            )


def bundle_error(message: str) -> ToolError:
    return ToolError("bundle_failed", message, executed=False)


def not_found(what: str, path: str, needed_by: str) -> ToolError:
    return bundle_error(
        f"{what} in {needed_by or 'the script'} needs {path}, which is not among the sources. Give the folder that "
        "holds it, or add that to the setting tts.include_paths."
    )


def normalised(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def digest(text: str) -> str:
    """Names a version of a text, whatever its line ends."""
    return hashlib.sha256(normalised(text).encode(errors="replace")).hexdigest()[:16]


def include_path(written: str, including: str, suffixes: Sequence[str]) -> str:
    """Where an include points: beside the including file, or with `!/` at the top of the sources."""
    path = written.strip().removeprefix("<").removesuffix(">").replace("\\", "/")
    if not path.lower().endswith(tuple(suffixes)):
        path += suffixes[0]
    if path.startswith("~/") or path[1:2] == ":":
        return path
    folder = "" if path.startswith("!/") else posixpath.dirname(including)
    return posixpath.normpath(posixpath.join(folder, path.removeprefix("!/").lstrip("/")))


def is_portable(path: str) -> bool:
    """Whether a path from the game stays inside its folder, and can be a file on every system."""
    return len(path) <= 200 and not any(map(_UNPORTABLE_NAME.search, path.split("/")))


def closing_markers(markers: Iterable[tuple[int, str]]) -> dict[int, int]:
    """For each marker's position, that of the next identical one."""
    previous: dict[str, int] = {}
    closing = {}
    for position, marker in markers:
        if marker in previous:
            closing[previous[marker]] = position
        previous[marker] = position
    return closing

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
# The paths of what stands above and below a bundle, such as a licence, and of its machinery.
BEFORE, AFTER, LOADER = "(before)", "(after)", "(loader)"
MAX_NESTING = 32
MAX_SCRIPT_CHARACTERS = 32_000_000
_LINE_END = re.compile(r"(?<!\r)\r+\n")
_UNPORTABLE_NAME = re.compile(r'[<>:"\\|?*\x00-\x1f]|^[.~]|[. ]$|^$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


class InseparableError(Exception):
    """The text looks bundled, but is not what any set of files would give."""


@dataclass
class Parts:
    """The files that a script unbundles to.

    Attributes:
        files: The text of each, by path.
        loader: A bundle's own machinery, which is read and searched but never edited.
        spans: Where each stretch of the bundled text is from: its first line there, its file, and its line in that.
    """

    files: dict[str, str] = field(default_factory=dict)
    loader: str = ""
    spans: list[tuple[int, str, int]] = field(default_factory=list)

    @property
    def readable(self) -> dict[str, str]:
        return self.files | {LOADER: self.loader} if self.loader else self.files

    def add(self, path: str, text: str) -> None:
        if self.files.setdefault(path, text) != text:
            raise InseparableError

    def origin(self, line: int) -> tuple[str, int]:
        """The path and line behind a line of the bundled text."""
        start, path, first = max((span for span in self.spans if span[0] <= line), default=(1, ROOT, 1))
        return path, first + line - start


class Sources:
    """The files for one bundling. It stops includes that multiply each other before they fill the memory.

    Args:
        may_lack: Whether a file that is not found may be done without, leaving the line that asks for it as it is.
    """

    def __init__(self, read: Reader, may_lack: Callable[[str], bool] = lambda path: False) -> None:
        self.read = read
        self.lacking: set[str] = set()
        self._may_lack = may_lack
        self._left = MAX_SCRIPT_CHARACTERS

    def get(self, path: str, asked_as: str, needed_by: str) -> str | None:
        if (text := self.read(path)) is not None:
            return normalised(text)
        if not self._may_lack(path):
            raise bundle_error(
                f"{asked_as} in {needed_by or 'the script'} needs {path}, which is not among the sources. Give the "
                "folder that holds it, or add that to the setting tts.include_paths."
            )
        self.lacking.add(path)
        return None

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


def normalised(text: str) -> str:
    """As it reads back from a UTF-8 file, with plain line ends. Mods that were converted twice have CR CR LF."""
    if not text.isascii():
        text = text.lstrip("\ufeff").encode(errors="replace").decode()
    if "\r" in text:
        # To the game a lone CR ends no line, so it is taken for a line end only in a text that has no other.
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    return _LINE_END.sub("\n", text) if "\r" in text else text


def digest(text: str) -> str:
    """Names a version of a text, whatever its line ends."""
    return hashlib.sha256(normalised(text).encode()).hexdigest()[:16]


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

"""The Markdown files, which are the truth: listing, reading, appending and correcting."""

import datetime
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from gamemcp import NextAction, ToolError, did_you_mean, files
from gamemcp_memory import corrections
from gamemcp_memory.chunks import with_code_closed

MAX_FILE_BYTES = 16 * 1024 * 1024
MAX_ENTRIES = 200_000
# Not Markdown, so that search leaves it out.
REMOVED_NOTES = "memory/removed.txt"
_SUFFIXES = (".md", ".markdown")
_SKIPPED_FOLDERS = {".git", "node_modules"}
# In the workspace, so that servers with different homes take the same lock.
_LOCK_NAME = ".gamemcp-memory.lock"
_LOCK_SECONDS = 30


class Workspace:
    """The notes in `root`.

    Args:
        beneath: In a test run, the user's own notes. They are read where `root` lacks the file, and never written.
    """

    def __init__(self, root: Path, beneath: Path | None = None) -> None:
        self.root = root
        self.beneath = beneath

    def locate(self, name: str) -> Path:
        """The path that a caller's name stands for, with links resolved. Raises unless it is in the workspace."""
        root = self.root.resolve()
        try:
            # Judged as text first: on Windows, resolving \\host\share would already contact that host.
            path = Path(os.path.normpath(self.root / files.caller_path(name)))
            if any(map(path.is_relative_to, (self.root, root))) and (path := path.resolve()).is_relative_to(root):
                return path
        except (OSError, ValueError, RuntimeError) as error:
            raise ToolError("invalid_path", f"{name!r} is not a usable path: {error}.") from None
        raise ToolError(
            "outside_workspace",
            f"{name} is outside the workspace {self.root}, or a link that leads out of it. Only files inside it are "
            "used; the setting memory.workspace chooses another folder.",
            executed=False,
        )

    def scan(self) -> dict[str, os.stat_result]:
        """Every Markdown file, by its relative name with forward slashes. Links to folders are not followed."""
        found = Workspace(self.beneath).scan() if self.beneath else {}
        folders = [(str(self.root), "")]
        entries = 0
        while folders:
            folder, prefix = folders.pop()
            try:
                with os.scandir(folder) as contents:
                    listing = list(islice(contents, MAX_ENTRIES - entries + 1))
            except OSError:
                continue
            entries += len(listing)
            if entries > MAX_ENTRIES:
                raise ToolError(
                    "too_large",
                    f"{self.root} holds more than {MAX_ENTRIES:,} files and folders. "
                    "Point the setting memory.workspace at the folder of the notes.",
                    cause="config",
                )
            for entry in listing:
                # A name that is not valid Unicode cannot be stored. It ends up reported as unreadable.
                name = prefix + entry.name.encode(errors="replace").decode()
                try:
                    if entry.is_dir(follow_symlinks=False):
                        if entry.name not in _SKIPPED_FOLDERS:
                            folders.append((entry.path, f"{name}/"))
                    elif name.lower().endswith(_SUFFIXES) and entry.is_file():
                        found[name] = entry.stat()
                except OSError:
                    continue  # Deleted since it was listed.
        return found

    def read(self, name: str) -> str:
        """A file's text, with plain newlines. A byte that is not UTF-8 reads as U+FFFD."""
        path = self._source(name)
        if not path.is_file():
            raise ToolError(
                "file_not_found",
                f"There is no file {name} in {self.root}.{did_you_mean(name, self.scan())}",
                next_actions=[NextAction("memory_search", "Its results name the files.")],
            )
        _check_size(name, path.stat().st_size)
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if "\0" in text:
            raise _not_text(name)
        return text

    def read_for_search(self, name: str) -> tuple[str, str]:
        """What can be read of a file, and what is wrong with it, if anything."""
        try:
            text = self.read(name)
        except ToolError as error:
            return "", error.message
        except OSError as error:
            return "", f"{name} cannot be read: {error.strerror}."
        return text, encoding_problem(name, text)

    def append(self, name: str, content: str, *, title: str = "") -> None:
        """Add a paragraph, whole or not at all, and wait for the disk. `title` opens a new file."""
        with self._locked():
            _append(self._target(name), name, with_code_closed(content), title)

    def correct(self, old: str, new: str, at: str) -> tuple[corrections.Place, str]:
        """Replace some text of MEMORY.md or a daily log, once it is kept in REMOVED_NOTES. Gives its place and it."""
        with self._locked():
            texts, unreadable = {}, None
            for name in sorted(self.scan()):
                if name.lower() == "memory.md" or name.startswith("memory/"):
                    try:
                        texts[name] = _exact_text(self._source(name), name)
                    except ToolError as error:
                        unreadable = unreadable or error
            try:
                place = corrections.find(texts, old, at)
            except ToolError as error:
                raise (unreadable if unreadable and error.code == "note_not_found" else error) from None
            text = texts[place.file]
            removed, corrected = text[place.start : place.end], corrections.replaced(text, place, new).encode()
            _check_size(place.file, len(corrected))
            record = f"From {place.file}:{place.line}, on {datetime.date.today()}:\n{removed}"
            _append(self._target(REMOVED_NOTES), REMOVED_NOTES, record, "")
            files.write_atomic(self.locate(place.file), corrected)
        return place, removed

    def _source(self, name: str) -> Path:
        path = self.locate(name)
        if self.beneath is None or path.exists():
            return path
        return Workspace(self.beneath).locate(name)

    def _target(self, name: str) -> Path:
        path, source = self.locate(name), self._source(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if source != path and source.is_file():
            files.write_atomic(path, source.read_bytes(), sync=False)
        return path

    @contextmanager
    def _locked(self) -> Iterator[None]:
        import filelock

        self.root.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(self.root / _LOCK_NAME, timeout=_LOCK_SECONDS, poll_interval=0.005):
                yield
        except filelock.Timeout:
            message = f"Another process has been writing to {self.root} for {_LOCK_SECONDS} s. Try again."
            raise ToolError("workspace_busy", message, cause="state", executed=False) from None


def encoding_problem(name: str, text: str) -> str:
    """What to say about text that `Workspace.read` gave, if anything."""
    if "\ufffd" in text:
        return f"{name} has characters that are not UTF-8. Save it again with the encoding UTF-8."
    return ""


def _exact_text(path: Path, name: str) -> str:
    """With its BOM and line ends. Raises unless it is UTF-8, since writing to it would mix two encodings."""
    _check_size(name, path.stat().st_size)
    data = path.read_bytes()
    if b"\0" in data:
        raise _not_text(name)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = (
            f"{name} is not UTF-8 (see line {line}); it may have been saved as ANSI or Windows-1252. "
            "It was not changed. Save it again with the encoding UTF-8, then repeat the call."
        )
        raise ToolError("not_utf8", message, cause="state", executed=False) from None


def _append(path: Path, name: str, content: str, title: str) -> None:
    with path.open("a+b", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        tail = _exact_text(path, name)[-4096:]
        lead = f"{title}\n\n" if title else ""
        if size:
            lead = "\n" if tail.endswith(("\n", "\r")) else "\n\n"
        text = lead + content.replace("\r\n", "\n").rstrip("\n") + "\n"
        data = text.replace("\n", corrections.line_end_of(tail)).encode()
        _check_size(name, size + len(data))
        try:
            while data:
                data = data[stream.write(data) :]
            os.fsync(stream.fileno())
        except OSError as error:
            stream.truncate(size)
            message = f"Nothing was added to {path}: {error.strerror}. Mend that and try again."
            raise ToolError("write_failed", message, cause="environment", executed=False) from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        message = f"{name} passes the limit of {MAX_FILE_BYTES >> 20} MB. Move part of it to another Markdown file."
        raise ToolError("too_large", message, cause="state", executed=False)


def _not_text(name: str) -> ToolError:
    message = f"{name} is UTF-16 or binary. Save it again with the encoding UTF-8."
    return ToolError("not_utf8", message, cause="state", executed=False)

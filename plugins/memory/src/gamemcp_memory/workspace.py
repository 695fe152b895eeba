"""The Markdown files, which are the truth: listing, reading and appending."""

import os
from itertools import islice
from pathlib import Path

from gamemcp import NextAction, ToolError, did_you_mean
from gamemcp_memory.chunks import with_code_closed

MAX_FILE_BYTES = 16 * 1024 * 1024
MAX_ENTRIES = 200_000
_SUFFIXES = (".md", ".markdown")
_SKIPPED_FOLDERS = {".git", "node_modules"}
# In the workspace, so that servers with different homes take the same lock.
_LOCK_NAME = ".gamemcp-memory.lock"
_LOCK_SECONDS = 30


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root

    def locate(self, name: str) -> Path:
        """The path that a caller's name stands for, with links resolved. Raises unless it is in the workspace."""
        root = self.root.resolve()
        try:
            # Judged as text first: on Windows, resolving \\host\share would already contact that host.
            path = Path(os.path.normpath(self.root / name.replace("\\", "/")))
            if any(map(path.is_relative_to, (self.root, root))) and (path := path.resolve()).is_relative_to(root):
                return path
        except (OSError, ValueError, RuntimeError) as error:
            raise ToolError("invalid_path", f"{name!r} is not a usable path: {error}.") from None
        raise ToolError(
            "outside_workspace",
            f"{name} is outside the workspace {self.root}, or a link that leads out of it. Only files inside it are "
            "used; the setting memory.workspace chooses another folder.",
            details={"executed": False},
        )

    def scan(self) -> dict[str, os.stat_result]:
        """Every Markdown file, by its relative name with forward slashes. Links to folders are not followed."""
        found: dict[str, os.stat_result] = {}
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
                    "workspace_too_large",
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
        path = self.locate(name)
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
        if "\ufffd" in text:
            return text, f"{name} has characters that are not UTF-8. Save it again with the encoding UTF-8."
        return text, ""

    def append(self, name: str, content: str, *, title: str = "") -> None:
        """Add a paragraph, whole or not at all, and wait for the disk. `title` opens a new file."""
        import filelock

        path = self.locate(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(self.root / _LOCK_NAME, timeout=_LOCK_SECONDS, poll_interval=0.005):
                _append(path, name, with_code_closed(content), title)
        except filelock.Timeout:
            message = f"Another process has been writing to {self.root} for {_LOCK_SECONDS} s. Try again."
            raise ToolError("workspace_busy", message, cause="state", details={"executed": False}) from None


def _append(path: Path, name: str, content: str, title: str) -> None:
    with path.open("a+b", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(0, size - 4096))
        tail = stream.read()
        if b"\0" in tail:
            raise _not_text(name)
        lead = f"{title}\n\n" if title else ""
        if size:
            lead = "\n" if tail.endswith(b"\n") else "\n\n"
        text = lead + content.replace("\r\n", "\n").rstrip("\n") + "\n"
        data = text.replace("\n", "\r\n" if b"\r\n" in tail else "\n").encode()
        _check_size(name, size + len(data))
        try:
            while data:
                data = data[stream.write(data) :]
            os.fsync(stream.fileno())
        except OSError as error:
            stream.truncate(size)
            message = f"Nothing was added to {path}: {error.strerror}. Mend that and try again."
            raise ToolError("write_failed", message, cause="environment", details={"executed": False}) from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        message = f"{name} passes the limit of {MAX_FILE_BYTES >> 20} MB. Move part of it to another Markdown file."
        raise ToolError("file_too_large", message, cause="state", details={"executed": False})


def _not_text(name: str) -> ToolError:
    message = f"{name} is UTF-16 or binary. Save it again with the encoding UTF-8."
    return ToolError("not_utf8", message, cause="state", details={"executed": False})

"""One host's files in one realm's `in/` and `out/`.

Every call passes through here, and pathlib and buffered files took a fifth of a call's time. So these are plain
strings and descriptors.
"""

# ruff: noqa: PTH105, PTH108, PTH110, PTH116, PTH208

import contextlib
import os
from pathlib import Path

from gamemcp import files

_BINARY = getattr(os, "O_BINARY", 0)


class Mailbox:
    def __init__(self, folder: Path, prefix: str) -> None:
        self.inbox = folder / "in"
        self._in = f"{self.inbox}{os.sep}"
        self._out = f"{folder / 'out'}{os.sep}"
        self._prefix = prefix
        self._canary = f"{prefix}link"

    def post(self, request_id: str, content: bytes) -> None:
        """The addon sees the whole request or none of it. Raises OSError."""
        target = f"{self._in}{request_id}.json"
        try:
            _write(f"{target}.tmp", content)
            try:
                os.replace(f"{target}.tmp", target)
            except PermissionError:
                # A virus scanner has opened the new file. This waits for it.
                files.replace(Path(f"{target}.tmp"), Path(target))
        except OSError:
            _remove(f"{target}.tmp")
            raise

    def is_waiting(self, request_id: str) -> bool:
        return os.path.exists(f"{self._in}{request_id}.json")

    def take_back(self, request_id: str) -> bool:
        return _remove(f"{self._in}{request_id}.json")

    def answered(self) -> list[str]:
        """The ids of this host's answers, in order. Other hosts' files are never touched."""
        try:
            names = os.listdir(self._out)
        except OSError:
            return []
        ours = (name[:-5] for name in names if name.startswith(self._prefix) and name.endswith(".json"))
        return sorted(name for name in ours if name != self._canary)

    def answer_file(self, request_id: str) -> str:
        return f"{self._out}{request_id}.json"

    def answer_size(self, request_id: str) -> int:
        return os.stat(self.answer_file(request_id)).st_size

    def discard_answer(self, request_id: str) -> None:
        _remove(self.answer_file(request_id))

    # Every start of the addon's bridge empties `out/`, so the absence of a file left there shows that there was one.

    def leave_canary(self) -> None:
        _write(self.answer_file(self._canary), b"{}")

    def has_canary(self) -> bool:
        return os.path.exists(self.answer_file(self._canary))

    def remove_canary(self) -> None:
        self.discard_answer(self._canary)


def _write(path: str, content: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY, 0o666)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def _remove(path: str) -> bool:
    with contextlib.suppress(OSError):
        os.unlink(path)
        return True
    return False

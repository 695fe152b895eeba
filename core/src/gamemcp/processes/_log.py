"""Reading a launch's log."""

import contextlib
import os
import re
from pathlib import Path

from gamemcp import files

_TAIL_BYTES = 16_000
_LONGEST_LINE = 64_000
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def older_log(log: Path) -> Path:
    """Where the lines go that no longer fit in the log."""
    return log.with_name(f"{log.name}.1")


def exit_note(log: Path) -> Path:
    """Where the keeper notes the launch and its exit codes, for a server that was not there to see them."""
    return log.with_name(f"{log.name}.exit")


def log_tail(log: Path, lines: int = 20) -> str:
    """The last lines of a log, 16 KB at most, without colour codes. Empty if there is no log."""
    data = _last_bytes(log, _TAIL_BYTES)
    if data:
        data = _last_bytes(older_log(log), _TAIL_BYTES - len(data)) + data
    return "\n".join(_plain_text(data).rstrip().splitlines()[-lines:])


class LogReader:
    """Follows a launch's log as it grows, from its start or from its present end."""

    def __init__(self, log: Path, *, from_start: bool = False) -> None:
        self._log = log
        self._older = files.stamp(older_log(log))
        self._position = 0 if from_start or (stamp := files.stamp(log)) is None else stamp.size
        self._unfinished = b""

    def new_lines(self, *, finished: bool = False) -> list[str]:
        """The whole lines since the last call, without colour codes. With `finished`, an unended last one too."""
        data = self._unfinished
        if (stamp := files.stamp(self._log)) is None:
            return []
        older = files.stamp(older_log(self._log))
        # The older file is written before the log is emptied.
        if stamp.size < self._position or (older is not None and older != self._older and stamp.size < older.size):
            data += _bytes_from(older_log(self._log), self._position)
            self._older, self._position = older, 0
        if stamp.size > self._position:
            added = _bytes_from(self._log, self._position)
            self._position += len(added)
            data += added
        self._unfinished = b"" if finished else data[data.rfind(b"\n") + 1 :]
        if len(self._unfinished) > _LONGEST_LINE:
            self._unfinished = b""
        return _plain_text(data[: len(data) - len(self._unfinished)]).splitlines()


def _bytes_from(path: Path, position: int) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as stream:
        stream.seek(position)
        return stream.read()
    return b""


def _plain_text(output: bytes) -> str:
    return _TERMINAL_CODE.sub("", output.decode(errors="replace"))


def _last_bytes(path: Path, count: int) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - count))
        return stream.read(count)
    return b""

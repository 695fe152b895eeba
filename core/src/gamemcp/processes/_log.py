"""Reading a launch's log."""

import contextlib
import os
import re
from pathlib import Path

_TAIL_BYTES = 16_000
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
    return "\n".join(plain_text(data).rstrip().splitlines()[-lines:])


def plain_text(output: bytes) -> str:
    return _TERMINAL_CODE.sub("", output.decode(errors="replace"))


def _last_bytes(path: Path, count: int) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - count))
        return stream.read(count)
    return b""

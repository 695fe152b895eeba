"""Diagnostics on stderr, and the audit log."""

import contextlib
import os
import sys
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from gamemcp._results import encode_json

AUDIT_FILE_BYTES = 5_000_000
AUDIT_OLD_FILES = 3

_verbose = False


def set_verbose(verbose: bool) -> None:
    global _verbose
    _verbose = verbose


def is_verbose() -> bool:
    return _verbose


class _Stderr:
    """Looks up sys.stderr for each line, since it may be replaced after the logger is made."""

    def __getattr__(self, level: str) -> Any:
        return lambda line: print(line, file=sys.stderr, flush=True)


@cache
def get_logger() -> Any:
    # structlog imports rich, which alone takes a tenth of the server's start-up, so it waits for the first line.
    import structlog

    def drop_debug(_logger: Any, level: str, event: Any) -> Any:
        if level == "debug" and not _verbose:
            raise structlog.DropEvent
        return event

    return structlog.wrap_logger(
        _Stderr(),
        processors=[
            drop_debug,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="%H:%M:%S", utc=False),
            structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback),
        ],
    )


class AuditLog:
    """One JSON line for each call. It holds the names of arguments and never their values, so it holds no secret."""

    def __init__(self, path: Path) -> None:
        self._file = _RotatingFile(path)

    @cached_property
    def _logger(self) -> Any:
        import structlog

        def render(_logger: Any, _level: str, event: Any) -> bytes:
            return encode_json(event) + b"\n"

        stamp = structlog.processors.TimeStamper(fmt="iso", key="time")
        return structlog.wrap_logger(self._file, processors=[stamp, render]).bind(version=1, pid=os.getpid())

    def record(self, **fields: Any) -> None:
        self._logger.info("call", **fields)

    def close(self) -> None:
        self._file.close()


class _RotatingFile:
    """Appends whole lines, so several servers can share the file. logging's own handler costs more than a call."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._complained = False

    def info(self, line: bytes) -> None:
        try:
            if self._descriptor is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
                self._descriptor = os.open(self._path, flags, 0o600)
            os.write(self._descriptor, line)
            if os.lseek(self._descriptor, 0, os.SEEK_CUR) > AUDIT_FILE_BYTES:
                self._rotate()
        except OSError as error:
            if not self._complained:
                self._complained = True
                get_logger().warning("cannot write the audit log", path=str(self._path), error=str(error))

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _rotate(self) -> None:
        self.close()
        # Another server may have rotated it already or, on Windows, may hold it open. Then the next line tries again.
        with contextlib.suppress(OSError):
            if self._path.stat().st_size <= AUDIT_FILE_BYTES:
                return
            names = [self._path.with_suffix(f".{number}.jsonl") for number in range(AUDIT_OLD_FILES + 1)]
            self._path.replace(names[0])
            for number in reversed(range(AUDIT_OLD_FILES)):
                if names[number].exists():
                    names[number].replace(names[number + 1])

"""The audit log."""

import contextlib
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gamemcp._base.logging import get_logger
from gamemcp._base.results import encode_json

FILE_BYTES = 5_000_000
OLD_FILES = 3


class AuditLog:
    """One JSON line for each call. It holds the names of arguments and never their values, so it holds no secret.

    It appends whole lines, so several servers can share the file. logging's own handler costs more than a call.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._complained = False

    def record(self, fields: dict[str, Any]) -> None:
        line = encode_json({"version": 1, "pid": os.getpid(), **fields, "event": "call", "time": datetime.now(UTC)})
        try:
            if self._descriptor is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
                self._descriptor = os.open(self._path, flags, 0o600)
            os.write(self._descriptor, line + b"\n")
            if os.lseek(self._descriptor, 0, os.SEEK_CUR) > FILE_BYTES:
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
            if self._path.stat().st_size <= FILE_BYTES:
                return
            names = [self._path.with_suffix(f".{number}.jsonl") for number in range(OLD_FILES + 1)]
            self._path.replace(names[0])
            for number in reversed(range(OLD_FILES)):
                if names[number].exists():
                    names[number].replace(names[number + 1])

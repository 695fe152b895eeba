"""Diagnostics on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_verbose = False
_masks: list[Callable[[str], str]] = []


def set_verbose(verbose: bool) -> None:
    global _verbose
    _verbose = verbose


def is_verbose() -> bool:
    return _verbose


@contextmanager
def masking(mask: Callable[[str], str]) -> Iterator[None]:
    """Pass every line through `mask` meanwhile."""
    _masks.append(mask)
    try:
        yield
    finally:
        _masks.remove(mask)


class _Stderr:
    def __getattr__(self, level: str) -> Any:
        return self._write

    def _write(self, line: str) -> None:
        for mask in _masks:
            line = mask(line)
        # Looked up for each line, since it may be replaced after the logger is made.
        print(line, file=sys.stderr, flush=True)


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

"""Keeps plugins and their child processes away from the process's real stdin and stdout."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout


@contextmanager
def diverted_stdout() -> Iterator[int]:
    """Send everything written to stdout to stderr instead. Gives a private descriptor for the real stdout."""
    sys.stdout.flush()
    real = os.dup(1)
    _point(1, 2)
    try:
        with redirect_stdout(sys.stderr):
            yield real
    finally:
        sys.stdout.flush()
        _point(1, real)
        os.close(real)


def take_stdin() -> int:
    """Leave stdin empty for everyone else, for good. Gives a private descriptor for the real one."""
    real = os.dup(0)
    empty = os.open(os.devnull, os.O_RDONLY)
    _point(0, empty)
    os.close(empty)
    return real


def _point(standard: int, target: int) -> None:
    os.dup2(target, standard)
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # Child processes inherit the Win32 handle, which dup2 leaves as it was. The slots are -10, -11 and -12.
        ctypes.windll.kernel32.SetStdHandle(-10 - standard, ctypes.c_void_p(msvcrt.get_osfhandle(standard)))

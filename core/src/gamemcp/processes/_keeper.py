"""The parent of a launched program, which stays when the server goes. Run as a script, on the standard library alone.

It reads its orders as one JSON line on stdin and starts the program. It copies the program's output to the log, masked
and capped, and reports the pid and then the exit codes as JSON lines on stdout.
"""

import contextlib
import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

LOG_BYTES = 4_000_000
_DRAIN_SECONDS = 0.2
_PR_SET_CHILD_SUBREAPER = 36


class Masker:
    """Replaces each secret value with its mark in a stream, wherever its chunks divide them."""

    def __init__(self, marks: Mapping[str, str]) -> None:
        # A Windows program prints in either of two code pages as often as in UTF-8.
        encodings = ["utf-8", "mbcs", "oem"] if sys.platform == "win32" else ["utf-8"]
        self._marks = {
            spelling.encode(encoding, "replace"): mark.encode()
            for secret, mark in marks.items()
            for spelling in (secret, json.dumps(secret)[1:-1])
            for encoding in encodings
        }
        self._secrets = sorted(self._marks, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._secrets)))
        self._held = b""

    def mask(self, chunk: bytes) -> bytes:
        """What can be written so far. The empty chunk ends the stream."""
        if not self._secrets:
            return chunk
        data = self._held + chunk
        safe = self._start_of_unfinished_secret(data) if chunk else len(data)
        parts, position = [], 0
        for match in self._pattern.finditer(data):
            if match.start() >= safe:
                break
            parts += [data[position : match.start()], self._marks[match.group()]]
            position = match.end()
        self._held = data[max(position, safe) :]
        return b"".join([*parts, data[position:safe]])

    def _start_of_unfinished_secret(self, data: bytes) -> int:
        earliest, view = len(data), memoryview(data)
        for secret in self._secrets:
            start = data.find(secret[:1], max(0, len(data) - len(secret) + 1), earliest)
            while start >= 0 and not secret.startswith(view[start:]):
                start = data.find(secret[:1], start + 1, earliest)
            earliest = earliest if start < 0 else start
        return earliest


class Log:
    """Appends to a private file. When that is full, its content takes the place of the older file's."""

    def __init__(self, path: str, older: str) -> None:
        self._older = older
        self._file = open_private(path, "a+b")

    def write(self, data: bytes) -> None:
        size = self._file.seek(0, os.SEEK_END)
        if size + len(data) > LOG_BYTES:
            # Copied, since Windows cannot rename a file that someone is reading.
            with contextlib.suppress(OSError), open_private(self._older, "wb") as older:
                self._file.seek(max(0, size - LOG_BYTES))
                older.write(self._file.read(LOG_BYTES))
            self._file.truncate(0)
        self._file.write(data)


def open_private(path: str, mode: str) -> BinaryIO:
    stream: Any = open(path, mode, buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    if Path(path).is_file():
        # Some file systems have no permissions.
        with contextlib.suppress(OSError):
            Path(path).chmod(0o600)
    return stream  # type: ignore[no-any-return]


def copy_output(pipe: int, masker: Masker, log: Log) -> None:
    while True:
        chunk = os.read(pipe, 1 << 16)
        # A full disk costs lines of the log. The program must never wait for it.
        with contextlib.suppress(OSError):
            log.write(masker.mask(chunk))
        if not chunk:
            return


def start(orders: dict[str, Any]) -> "subprocess.Popen[bytes]":
    output = subprocess.PIPE if orders["log"] else subprocess.DEVNULL
    options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
    if sys.platform == "win32":
        # Else the program could inherit deafness to Ctrl+C from whatever started us.
        ctypes.WinDLL("kernel32").SetConsoleCtrlHandler(None, False)
        if orders["console"]:
            options = {"creationflags": subprocess.CREATE_NEW_CONSOLE}
        else:
            # A hidden console of its own, through which a program with no window can be asked to quit.
            options["creationflags"] = subprocess.CREATE_NO_WINDOW
    else:
        # With SIGPIPE left ignored, the program survives even if this process is killed.
        options |= {"process_group": 0, "restore_signals": not orders["log"]}
    return subprocess.Popen(orders["command"], cwd=orders["cwd"], env=orders["env"], **options)


def stay_until_the_end() -> None:
    """Outlast signals that are meant for the program, and on Linux become the parent of its orphans."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            # A handler, since the program would inherit SIG_IGN.
            signal.signal(getattr(signal, name), lambda *_: None)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def exits(program: "subprocess.Popen[bytes]") -> Iterable[tuple[int, int]]:
    """The pid and exit code of each child as it ends, until there is none left."""
    if sys.platform == "win32":
        yield program.pid, program.wait()
    else:
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                yield pid, os.waitstatus_to_exitcode(status)


def report(message: dict[str, Any], note: str | None = None) -> None:
    line = json.dumps(message).encode() + b"\n"
    if note:
        with contextlib.suppress(OSError), open_private(note, "wb") as stream:
            stream.write(line)
    # The server may have gone.
    with contextlib.suppress(OSError):
        os.write(1, line)


def main() -> None:
    if not (line := sys.stdin.buffer.readline()):
        return
    orders = json.loads(line)
    stay_until_the_end()
    try:
        log = Log(orders["log"], orders["older_log"]) if orders["log"] else None
        program = start(orders)
    except OSError as error:
        report({"error": [error.errno, error.strerror, error.filename, getattr(error, "winerror", None)]})
        return
    except ValueError as error:
        report({"error": [f"the command or its environment is not valid: {error}"]})
        return
    # Windows cannot remove a folder that is some process's current one.
    os.chdir(Path(sys.executable).anchor)
    copying = threading.Thread()
    if log is not None and program.stdout is not None:
        masker = Masker(orders["secrets"])
        copying = threading.Thread(target=copy_output, args=(program.stdout.fileno(), masker, log))
    copying.start()
    codes = {"record": orders["record"] | {"pid": program.pid}, "first": None, "last": None}
    report(codes, orders["exit_note"])

    last = None
    for pid, last in exits(program):
        if pid == program.pid and codes["first"] is None:
            # Whoever learns of the exit reads the log next.
            copying.join(_DRAIN_SECONDS)
            codes["first"] = last
            report(codes, orders["exit_note"])
    copying.join(_DRAIN_SECONDS)
    # Output that goes on comes from a process that is not our child, whose exit code we cannot learn.
    codes["last"] = None if copying.is_alive() else last
    copying.join()
    report(codes, orders["exit_note"])


if __name__ == "__main__":
    main()

"""Launching, finding and ending game processes. Importing this loads psutil, so import it where it is used."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import anyio
import psutil

from gamemcp._wsl import in_wsl

__all__ = ["Process", "find", "in_wsl", "launch"]

# A start time can read a little differently each time: on Linux it follows the system clock.
_SAME_START_SECONDS = 1.0
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Process:
    """One particular process. Its start time tells it from a later one that was given the same pid."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> "Process | None":
        """The process that has this pid now, if any."""
        try:
            return cls(pid, psutil.Process(pid).create_time())
        except psutil.NoSuchProcess:
            return None

    def alive(self) -> bool | None:
        """None when the system will not say, which must never be taken for stopped."""
        try:
            return self._handle().status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
        except psutil.NoSuchProcess:
            return False
        except (psutil.Error, OSError):
            return None

    def command_line(self) -> list[str]:
        """Empty if it has ended or may not be inspected."""
        try:
            return self._handle().cmdline()
        except (psutil.Error, OSError):
            return []

    def terminate(self) -> None:
        """Ask it to quit: SIGTERM, or on Windows a request to close its windows. Raises OSError if that is refused."""
        if sys.platform == "win32":
            if self.alive() is not False:
                # psutil's terminate() is a forced kill on Windows.
                command = ["taskkill", "/PID", str(self.pid)]
                done = subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
                if done.returncode and self.alive() is not False:
                    raise OSError(done.stderr.decode("oem", errors="replace").strip())
        else:
            self._signal("terminate")

    def kill(self) -> None:
        """End it by force. Raises OSError if that is refused."""
        self._signal("kill")

    async def wait(self, seconds: float) -> bool:
        """Whether it is known to have ended within `seconds`."""
        with anyio.move_on_after(seconds):
            while self.alive() is not False:
                await anyio.sleep(_POLL_SECONDS)
        return self.alive() is False

    def _signal(self, action: str) -> None:
        try:
            with contextlib.suppress(psutil.NoSuchProcess):
                getattr(self._handle(), action)()
        except psutil.AccessDenied as error:
            raise PermissionError(f"not allowed to {action} process {self.pid}") from error

    def _handle(self) -> psutil.Process:
        handle = psutil.Process(self.pid)
        if abs(handle.create_time() - self.started) > _SAME_START_SECONDS:
            raise psutil.NoSuchProcess(self.pid)
        return handle


def find(names: Iterable[str]) -> list[Process]:
    """The running processes with one of these exact names. It reads every process, so call it in a thread.

    A name is that of the image, in any letter case on Windows. Elsewhere it may also be the first word of the command
    line, whole or without its folder.
    """
    windows = sys.platform == "win32"
    wanted = {name.lower() if windows else name for name in names}
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            known_as = {process.name().lower() if windows else process.name()}
            with contextlib.suppress(psutil.AccessDenied):
                for first in [] if windows else process.cmdline()[:1]:
                    # Splits at either slash: under Proton the command line is a Windows one.
                    known_as |= {first, PureWindowsPath(first).name}
            if known_as & wanted and pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(Process(pid, process.create_time()))
    return found


def launch(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    log: Path | None = None,
) -> subprocess.Popen[bytes]:
    """Start a program, with no shell, so that it outlives the server. Raises OSError if it cannot be started.

    Args:
        env: Its whole environment. By default, ours.
        log: A file to append its output to. Otherwise the output is discarded.
    """
    with (log or Path(os.devnull)).open("ab") as output:

        def start(flags: int) -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=flags,
            )

        if sys.platform == "win32":
            detached = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.DETACHED_PROCESS
            try:
                # MCP clients put their servers in a job that ends with them. Not every job lets a child leave.
                process = start(detached | subprocess.CREATE_BREAKAWAY_FROM_JOB)
            except PermissionError:
                process = start(detached)
        else:
            process = start(0)
    # Collects its exit status, so that it leaves no zombie and `returncode` is set.
    threading.Thread(target=process.wait, name=f"wait-{process.pid}", daemon=True).start()
    return process

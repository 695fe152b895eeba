"""One process, and finding processes by name."""

import contextlib
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PureWindowsPath

import anyio
import psutil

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

    def name(self) -> str:
        """The name of its image. Empty if it has ended or may not be inspected."""
        try:
            return self._handle().name()
        except (psutil.Error, OSError):
            return ""

    def descendants(self) -> "list[Process]":
        """Its children, their children, and so on. It reads every process, so call it in a thread."""
        found = []
        with contextlib.suppress(psutil.Error, OSError):
            for child in self._handle().children(recursive=True):
                with contextlib.suppress(psutil.Error, OSError):
                    found.append(Process(child.pid, child.create_time()))
        return found

    def command_line(self) -> list[str]:
        """Empty if it has ended or may not be inspected."""
        try:
            return self._handle().cmdline()
        except (psutil.Error, OSError):
            return []

    def terminate(self) -> None:
        """Ask it to quit. Raises OSError if that is refused.

        That is SIGTERM. On Windows it is a request to close its windows, or with none Ctrl+C, unless its console has
        programs other than its descendants.
        """
        if sys.platform == "win32":
            from gamemcp.processes._windows_quitting import close_windows, press_ctrl_c

            if self.alive() is not False and not close_windows(self.pid) and self.alive() is not False:
                press_ctrl_c(self.pid, [process.pid for process in (self, *self.descendants())])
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

"""Asking Windows programs to quit. There is no SIGTERM, and psutil's `terminate` is a forced kill."""

import subprocess
import sys
from collections.abc import Collection

from gamemcp.processes._environment import child_environment, script_command

assert sys.platform == "win32"


def close_windows(pid: int) -> bool:
    """Whether it has a window that could be asked to close."""
    done = subprocess.run(
        ["taskkill", "/PID", str(pid)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=subprocess.CREATE_NO_WINDOW,
    )
    return done.returncode == 0


def press_ctrl_c(pid: int, allowed: Collection[int]) -> set[int]:
    """Press it in a process's console, and give the pids that it reached, all of which must be `allowed`."""
    with subprocess.Popen(
        [*script_command("_ctrl_c.py"), str(pid)],
        env=child_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=subprocess.DETACHED_PROCESS,
    ) as helper:
        assert helper.stdout is not None
        reached = set(map(int, helper.stdout.readline().split()))
        if pid not in reached:
            raise OSError("it has neither a window to close nor a console for Ctrl+C that we may use")
        if not reached.issubset(allowed):
            raise OSError("it has no window to close, and Ctrl+C would reach other programs in its console")
        helper.communicate(b"\n")
    if helper.returncode:
        raise OSError("it has no window to close, and Ctrl+C could not be sent")
    return reached

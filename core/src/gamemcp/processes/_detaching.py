"""Starting the keeper where the end of the server, or of its client, does not reach it."""

import contextlib
import subprocess
import sys
import threading
from dataclasses import dataclass
from typing import IO

from gamemcp.processes._environment import child_environment, script_command
from gamemcp.processes._process import Process


@dataclass(frozen=True)
class Keeper:
    process: Process
    orders: IO[bytes]
    reports: IO[bytes]
    survives_client: bool


def start_keeper() -> Keeper:
    command = script_command("_keeper.py")
    if sys.platform == "win32":
        from gamemcp.processes import _windows_jobs as jobs

        # MCP clients put their servers in a job that ends with them. Not every job lets a child leave.
        with contextlib.suppress(PermissionError):
            keeper = _start_child(command, subprocess.DETACHED_PROCESS | subprocess.CREATE_BREAKAWAY_FROM_JOB)
            # Of nested jobs, it leaves only the inner ones that allow it, and no error says so.
            if not jobs.is_in_a_job(keeper.process.pid):
                return keeper
            keeper.orders.close()
            keeper.reports.close()
        for parent in jobs.parents_outside_jobs():
            with contextlib.suppress(OSError):
                pid, orders, reports = jobs.start_under(parent, command, child_environment())
                if (process := Process.of(pid)) is not None:
                    return Keeper(process, orders, reports, survives_client=True)
        return _start_child(command, subprocess.DETACHED_PROCESS, survives_client=False)
    return _start_child(command, 0)


def _start_child(command: list[str], flags: int, *, survives_client: bool = True) -> Keeper:
    child = subprocess.Popen(
        command,
        env=child_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
    process = Process.of(child.pid)
    # Collects its exit status, so that it leaves no zombie.
    threading.Thread(target=child.wait, name=f"wait-{child.pid}", daemon=True).start()
    if process is None or child.stdin is None or child.stdout is None:
        raise OSError(f"{command[0]} did not start")
    return Keeper(process, child.stdin, child.stdout, survives_client)

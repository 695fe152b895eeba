"""Starting the keeper where the end of the server, or of its client, does not reach it."""

import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gamemcp.processes._environment import child_environment
from gamemcp.processes._process import Process


@dataclass(frozen=True)
class Keeper:
    process: Process
    orders: IO[bytes]
    reports: IO[bytes]
    survives_client: bool


def start_keeper() -> Keeper:
    # In a Windows virtual environment, `sys.executable` is a launcher with a job of its own.
    python = getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable
    command = [python, "-I", "-S", str(Path(__file__).with_name("_keeper.py"))]
    if sys.platform == "win32":
        detached = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.DETACHED_PROCESS
        try:
            # MCP clients put their servers in a job that ends with them. Not every job lets a child leave.
            return _start_child(command, detached | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:
            return _start_child(command, detached, survives_client=False)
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

"""Looking at a game's processes. These read the process table, so call them in a thread."""

import contextlib
import os
from collections.abc import Iterable, Sequence

import psutil

from gamemcp.processes import Process
from gamemcp_gabs.state.records import Endpoint


def find_workload(endpoint: Endpoint, child: Process | None) -> Process | None:
    """The game itself, behind any launcher: it listens on the port and was given the token.

    A container's port proxy listens too, but has no token, and so is never signalled.
    """
    if child is not None and child.alive() and listens(child.pid, endpoint.port):
        return child
    for pid in _listeners(endpoint.port):
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if pid != os.getpid() and process.environ().get("GABP_TOKEN") == endpoint.token:
                return Process(pid, process.create_time())
    return None


def listens(pid: int, port: int) -> bool:
    with contextlib.suppress(psutil.Error, OSError):
        sockets = psutil.Process(pid).net_connections("tcp")
        return any(item.status == psutil.CONN_LISTEN and item.laddr[1:] == (port,) for item in sockets)
    return False


def given_texts(processes: Iterable[Process]) -> list[str]:
    """Their arguments and the values of their variables, as far as the system shows them."""
    texts = []
    for process in processes:
        texts += process.command_line()
        with contextlib.suppress(psutil.Error, OSError):
            texts += psutil.Process(process.pid).environ().values()
    return texts


def bridge_environment(processes: Sequence[Process], endpoint: Endpoint) -> dict[str, object]:
    """Whether any of the game's processes has this launch's port and token. The token itself is not reported."""
    report: dict[str, object] = {"readable": False}
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            # macOS gives an empty environment for a process that it protects.
            if environment := psutil.Process(process.pid).environ():
                port, token = environment.get("GABP_SERVER_PORT"), environment.get("GABP_TOKEN")
                matches = (port, token) == (str(endpoint.port), endpoint.token)
                report = {"readable": True, "pid": process.pid, "present": bool(port and token), "matches": matches}
                if matches:
                    break
    return report


def _listeners(port: int) -> Iterable[int]:
    try:
        sockets = psutil.net_connections("tcp")
    except (psutil.Error, OSError):
        # macOS shows the whole table only to root.
        return (pid for pid in psutil.pids() if listens(pid, port))
    return {
        item.pid for item in sockets if item.pid and item.status == psutil.CONN_LISTEN and item.laddr[1:] == (port,)
    }

"""Starting a program, and knowing afterwards what it led to."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import anyio
import psutil

from gamemcp._capabilities.secrets import MASK, SHORTEST_SECRET
from gamemcp.processes._detaching import start_keeper
from gamemcp.processes._ending import Ending, end_found
from gamemcp.processes._environment import child_environment
from gamemcp.processes._log import exit_note, older_log
from gamemcp.processes._process import Process

ENDS_WITH_CLIENT = (
    "Expect the game to be ended when this MCP client quits: Windows would not let it leave the client's job. Save "
    "first, or start it from a terminal with `gamemcp call games_start`."
)
_FORMAT = 1
_POLL_SECONDS = 0.01
_SETTLE_SECONDS = 3.0
# Windows starts one for each console, and ends it with the console.
_CONSOLE_HOST = "conhost.exe"


class Launch:
    """One launch of a program, from `launch` or `from_json`.

    It led to a process if that descends from the program, or inherited a variable that only this launch set.
    `pid`, `returncode`, `poll`, `wait`, `terminate` and `kill` concern the first process alone, as for a `Popen`.

    Attributes:
        process: The first process, unless it had ended by the time we looked.
        survives_client: False if Windows will end it with the MCP client. Then pass on `ENDS_WITH_CLIENT`.
    """

    def __init__(
        self,
        id: str,
        pid: int,
        *,
        process: Process | None,
        keeper: Process,
        log: Path | None,
        survives_client: bool,
        adopted: Iterable[Process] = (),
    ) -> None:
        self.id = id
        self.pid = pid
        self.process = process
        self.log = log
        self.survives_client = survives_client
        self._keeper = keeper
        self._adopted = list(adopted)
        self._reported_codes: dict[str, Any] = {}

    def as_json(self) -> dict[str, Any]:
        """What `from_json` needs, in a later server. It holds no secret."""
        return {
            "version": _FORMAT,
            "id": self.id,
            "pid": self.pid,
            "process": self.process and [self.process.pid, self.process.started],
            "keeper": [self._keeper.pid, self._keeper.started],
            "log": self.log and str(self.log),
            "survivesClient": self.survives_client,
            "adopted": [[process.pid, process.started] for process in self._adopted],
        }

    @classmethod
    def from_json(cls, data: Any) -> "Launch":
        """The launch that `as_json` described. Raises ValueError for anything else."""

        def process(pair: Any) -> Process:
            pid, started = pair
            if int(pid) <= 0:
                raise ValueError(f"{pid} is not a pid")
            return Process(int(pid), float(started))

        try:
            if data["version"] != _FORMAT:
                raise ValueError(f"the record of the launch has version {data['version']}, and we read {_FORMAT}")
            return cls(
                uuid.UUID(data["id"]).hex,
                int(data["pid"]),
                process=process(data["process"]) if data["process"] else None,
                keeper=process(data["keeper"]),
                log=Path(data["log"]) if data["log"] else None,
                survives_client=bool(data["survivesClient"]),
                adopted=map(process, data["adopted"]),
            )
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"not the record of a launch: {error!r}") from error

    @classmethod
    def latest(cls, log: Path) -> "Launch | None":
        """The last launch that wrote to a log, without `process`: for when a server died before it stored a record."""
        try:
            return cls.from_json(json.loads(exit_note(log).read_bytes())["record"])
        except (OSError, ValueError, LookupError):
            return None

    def processes(self) -> list[Process]:
        """The running processes that it led to, oldest first. It reads every process, so call it in a thread."""
        found: dict[int, Process] = {}
        for root in (self._keeper, self.process, *self._adopted, *self._marked()):
            if root is not None and root.pid not in found and root.alive() is not False:
                found |= {process.pid: process for process in (root, *root.descendants())}
        ours = [
            process
            for process in found.values()
            if process.pid != os.getpid() and not self._is_keeper(process) and process.alive() is not False
        ]
        if sys.platform == "win32":
            ours = [process for process in ours if process.name().lower() != _CONSOLE_HOST]
        return sorted(ours, key=lambda process: (process.started, process.pid))

    def adopt(self, process: Process) -> None:
        """Count in a process, with its descendants, that you know some other way to be this launch's."""
        if process not in self._adopted:
            self._adopted.append(process)

    async def end(
        self, *, force: bool = False, seconds: float = 10.0, only: Callable[[Process], bool] | None = None
    ) -> Ending:
        """Ask all that it led to to quit, or with `force` kill it, and wait up to `seconds`.

        Args:
            only: Which processes to end. A launch that had to start a store's client must spare that.
        """
        return await end_found(lambda: list(filter(only, self.processes())), force, seconds)

    def exit_code(self) -> int | None:
        """The first process's code if it failed, else that of the last process to end. Negative for a signal.

        None while it runs, and where it cannot be known: after a server restart with no log, or outside Linux for a
        game that outlived its wrapper.
        """
        codes = self._codes()
        code: int | None = codes.get("first") or codes.get("last")
        return code

    async def settle(self) -> None:
        """Once its processes have gone, wait the moment that it takes for the log and the exit code to be complete."""
        with anyio.move_on_after(_SETTLE_SECONDS):
            while self.exit_code() is None and self._keeper.alive():
                await anyio.sleep(_POLL_SECONDS)

    @property
    def returncode(self) -> int | None:
        return self.poll()

    def poll(self) -> int | None:
        code: int | None = self._codes().get("first")
        return code

    def wait(self, timeout: float | None = None) -> int | None:
        """Block until the first process has ended. Raises `subprocess.TimeoutExpired`. None if its code is unknown."""
        started = time.monotonic()
        while self.poll() is None and (self._keeper.alive() or (self.process and self.process.alive())):
            if timeout is not None and time.monotonic() - started >= timeout:
                raise subprocess.TimeoutExpired(f"process {self.pid}", timeout)
            time.sleep(_POLL_SECONDS)
        return self.poll()

    def terminate(self) -> None:
        if self.process is not None:
            self.process.terminate()

    def kill(self) -> None:
        if self.process is not None:
            self.process.kill()

    def follow(self, reports: IO[bytes]) -> None:
        """Take in the keeper's reports until it ends. `launch` runs this in a thread."""
        with reports:
            for line in reports:
                self._reported_codes = json.loads(line)

    def _codes(self) -> dict[str, Any]:
        if self.log is not None:
            with contextlib.suppress(OSError, ValueError):
                noted: dict[str, Any] = json.loads(exit_note(self.log).read_bytes())
                if noted["record"]["id"] == self.id:
                    return noted
        return self._reported_codes

    def _is_keeper(self, process: Process) -> bool:
        return process.pid == self._keeper.pid and self._keeper.alive() is not False

    def _marked(self) -> Iterable[Process]:
        """Those with our variable, or in the keeper's session, whose id is not given out again while it lives."""
        session = self._keeper.pid if self._keeper.alive() else None
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                handle = psutil.Process(pid)
                process = Process(pid, handle.create_time())
                if sys.platform == "win32":
                    # There, reading an environment means opening the process's memory: leave older ones alone.
                    if process.started < self._keeper.started:
                        continue
                elif os.getsid(pid) == session:
                    yield process
                    continue
                if _marker(self.id) in handle.environ():
                    yield process


def launch(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    log: Path | None = None,
    secrets: Iterable[str] | Mapping[str, str] = (),
    console: bool = False,
) -> Launch:
    """Start a program, with no shell, so that it outlives the server. Raises OSError if it cannot be started.

    It blocks for as long as Python takes to start, so call it in a thread.

    Args:
        env: Its whole environment. By default, ours. Either way it does not get the server's GAMEMCP_* variables.
        log: A file to append its output to, which only the user can read. Otherwise the output is discarded. At 4 MB
            its content moves to `<log>.1`, in place of what was there.
        secrets: Values to mask in the log, such as `host.secrets.values`, or a mapping of each to its mark. As in
            results, one of fewer than four characters is left alone.
        console: On Windows, give it a console window, which then has its input and output in place of the log.
    """
    launch_id = uuid.uuid4().hex
    log = log and log.absolute()
    marks = secrets if isinstance(secrets, Mapping) else dict.fromkeys(secrets, MASK)
    orders = {
        "command": [os.fspath(part) for part in command],
        "cwd": cwd and os.fspath(cwd),
        "env": child_environment(env) | {_marker(launch_id): "1"},
        "log": log and str(log),
        "older_log": log and str(older_log(log)),
        "exit_note": log and str(exit_note(log)),
        "secrets": {value: mark for value, mark in marks.items() if len(value) >= SHORTEST_SECRET},
        "console": console,
    }
    keeper = start_keeper()
    started = Launch(launch_id, 0, process=None, keeper=keeper.process, log=log, survives_client=keeper.survives_client)
    try:
        # Not on its command line, which every user can read.
        with keeper.orders:
            keeper.orders.write(json.dumps(orders | {"record": started.as_json()}).encode() + b"\n")
        answer = json.loads(keeper.reports.readline() or b'{"error": ["its parent process ended before starting it"]}')
        if "error" in answer:
            raise OSError(*answer["error"])
    except BaseException:
        keeper.reports.close()
        raise
    started.pid = answer["record"]["pid"]
    started.process = Process.of(started.pid)
    threading.Thread(target=started.follow, args=[keeper.reports], name=f"launch-{started.pid}", daemon=True).start()
    return started


def _marker(launch_id: str) -> str:
    # In the name, so that a launch made by a launched program carries both marks. Windows has upper-case names.
    return f"GAME_LAUNCH_{launch_id.upper()}"

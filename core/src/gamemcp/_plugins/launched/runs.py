"""A game's latest launch, kept on disk so that every server and command sees the same one."""

import contextlib
import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from gamemcp import files, processes
from gamemcp._base.errors import ToolError
from gamemcp._plugins.launched.program import Program, choose_port, find_executable, with_port

_FORMAT = 1
_LOCK_SECONDS = 60


@dataclass
class Run:
    """One launch of a game.

    Attributes:
        answered: Whether the game has ever answered, and so is past starting.
        stop_requested: Whether we asked it to end, so that its end is no crash.
    """

    launch: processes.Launch
    port: int
    token: str
    answered: bool = False
    stop_requested: bool = False
    _living: processes.Process | None = None
    _over: bool = False

    def is_running(self) -> bool:
        """Cheap, except when a process has just ended: then it reads every process."""
        if self._over:
            return False
        # Once the first process has failed, what it left behind is not the game. Our own signal does not count.
        if self.launch.returncode and not self.stop_requested:
            self._over = True
        elif (living := self._living or self.launch.process) is None or living.alive() is False:
            self._living = next(iter(self.launch.processes()), None)
            self._over = self._living is None
        return not self._over


class Runs:
    """The files of one game: its latest run's record and log. Its methods read and write the disk."""

    def __init__(self, folder: Path) -> None:
        self.log = folder / "output.log"
        self._folder = folder
        self._record = folder / "launch.json"
        self._loaded: tuple[files.Stamp | None, Run | None] = (None, None)

    def latest(self) -> Run | None:
        stamp = files.stamp(self._record)
        loaded_stamp, run = self._loaded
        if stamp != loaded_stamp:
            run = self._read()
            self._loaded = (stamp, run)
        return run

    def start(self, program: Program, hidden: list[str]) -> Run | None:
        """Launch the program and record it. None if a launch is running already."""
        executable = find_executable(program)
        with self._lock():
            if (last := self.latest()) is not None and last.is_running():
                return None
            port, token = choose_port(program), secrets.token_urlsafe(24)
            added = {name: with_port(value, port) for name, value in program.env.items()}
            added |= {"GAME_BRIDGE_PORT": str(port), "GAME_BRIDGE_TOKEN": token}
            self._put_log_aside()
            launch = processes.launch(
                [executable, *(with_port(argument, port) for argument in program.command[1:])],
                cwd=program.cwd,
                env=processes.child_environment() | added,
                log=self.log,
                secrets=[*hidden, token],
            )
            run = Run(launch, port, token)
            try:
                self._write(run)
            except OSError:
                # Nothing could find it again.
                for process in launch.processes():
                    process.kill()
                raise
            return run

    def note(self, run: Run, *, answered: bool = False, stop_requested: bool = False) -> None:
        """Record a step in the run's life, unless another server has started another since."""
        run.answered |= answered
        run.stop_requested |= stop_requested
        # A full disk must not keep a game from being used or stopped.
        with contextlib.suppress(OSError), self._lock():
            if (stored := self._read()) is not None and stored.launch.id == run.launch.id:
                run.answered |= stored.answered
                run.stop_requested |= stored.stop_requested
                self._write(run)

    def forget(self, run: Run) -> None:
        """Drop the record of a run of which nothing is left."""
        with contextlib.suppress(OSError), self._lock():
            if self.latest() is run and not run.launch.processes():
                self._record.unlink()

    def _lock(self) -> FileLock:
        self._folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self._folder / "launch.lock", timeout=_LOCK_SECONDS)

    def _put_log_aside(self) -> None:
        with contextlib.suppress(OSError):
            self.log.with_name(f"{self.log.name}.1").unlink(missing_ok=True)
            files.replace(self.log, self.log.with_name("previous.log"))

    def _read(self) -> Run | None:
        try:
            stored: Any = json.loads(self._record.read_bytes())
            if stored["version"] != _FORMAT:
                raise ValueError(f"it has version {stored['version']}, and this game-mcp reads {_FORMAT}")
            launch = processes.Launch.from_json(stored["launch"])
            return Run(launch, int(stored["port"]), str(stored["token"]), stored["answered"], stored["stopRequested"])
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError) as error:
            message = f"{self._record} cannot be read: {error}. Close the game if it runs, and delete that file."
            raise ToolError("state_invalid", message, cause="environment", executed=False) from error

    def _write(self, run: Run) -> None:
        stored = {
            "version": _FORMAT,
            "launch": run.launch.as_json(),
            "port": run.port,
            "token": run.token,
            "answered": run.answered,
            "stopRequested": run.stop_requested,
        }
        files.write_atomic(self._record, json.dumps(stored), private=True)
        self._loaded = (files.stamp(self._record), run)

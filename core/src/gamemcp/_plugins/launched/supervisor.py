"""The processes of a launched game: starting them, watching them and ending them."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

import anyio
from anyio.to_thread import run_sync

from gamemcp import processes
from gamemcp._base.errors import ToolError
from gamemcp._capabilities.secrets import looks_secret
from gamemcp._plugins.game import Game
from gamemcp._plugins.launched.program import Program
from gamemcp._plugins.launched.reports import End, failure, still_running
from gamemcp._plugins.launched.runs import Run, Runs

_WATCH_SECONDS = 0.2
_POLL_SECONDS = 0.05
_KILL_SECONDS = 10.0
_MOST_LINES_AT_ONCE = 500
# A backtrace may follow the cause of a crash.
_LINES_WITH_A_CAUSE = 200


class Supervisor:
    """Knows nothing of the bridge. It watches a run from the moment it first sees it running.

    It uses none of the plugin's own threads: a stalled game may be holding them all.
    """

    def __init__(self, game: Game, on_output: Callable[[str], None], crash_reason: Callable[[str], str | None]) -> None:
        self._game = game
        self._host = game.host
        self._on_output = on_output
        self._crash_reason = crash_reason
        self._runs = Runs(game.host.lasting_state_dir / "launched" / quote(game.id, safe=""))
        self._watched: str | None = None
        self._output: processes.LogReader | None = None
        self.log = self._runs.log

    async def look(self) -> tuple[Run | None, bool]:
        """The latest run, and whether it is running."""
        run, running = await run_sync(self._latest)
        if run is not None and running:
            self._follow(run)
        return run, running

    def running_now(self) -> Run | None:
        """`look` for a caller that cannot wait. It blocks only when a process has just ended."""
        run, running = self._latest()
        if run is None or not running:
            return None
        self._follow(run)
        return run

    async def ends_within(self, seconds: float) -> bool:
        with anyio.move_on_after(seconds):
            while (await self.look())[1]:
                await anyio.sleep(_POLL_SECONDS)
            return True
        return False

    async def start(self, program: Program, stop_timeout: float) -> tuple[Run, dict[str, Any]]:
        """The new run, and the fields that tell the caller of it."""
        game = self._game
        last, running = await self.look()
        if last is not None and not running:
            # The new record would lose track of whatever a crash left behind.
            ending = await last.launch.end(seconds=stop_timeout)
            if ending.remaining:
                raise still_running(game, ending.ended, ending.remaining, ending.refusals, "games_kill")
            await last.launch.settle()
        for name, value in program.env.items():
            if looks_secret(name):
                self._host.secrets.add(value, name)
        try:
            run = await run_sync(self._runs.start, program, self._host.secrets.values)
        except OSError as error:
            message = f"{game.name} could not be started: {error}."
            raise failure(game, "launch_failed", message, "games_show", cause="environment") from error
        if run is None:
            raise failure(game, "already_running", f"{game.name} is running already.", "games_status")
        self._follow(run)
        warning = {} if run.launch.survives_client else {"warning": processes.ENDS_WITH_CLIENT}
        return run, {"pid": run.launch.pid, "port": run.port, **warning}

    async def stop(self, ask_to_quit: Callable[[], Awaitable[None]] | None, seconds: float) -> list[dict[str, Any]]:
        """Ask in the game's own way, then by signal. Gives the processes that ended."""
        if (run := await self._run_to_end()) is None:
            return []
        names = await run_sync(lambda: {process: process.name() for process in run.launch.processes()})
        if ask_to_quit is not None:
            with anyio.move_on_after(seconds):
                if await _was_asked(ask_to_quit):
                    await self.ends_within(seconds)
        gone = [{"pid": process.pid, "name": name} for process, name in names.items() if process.alive() is False]
        ending = await run.launch.end(seconds=seconds)
        if ending.remaining:
            raise still_running(self._game, gone + ending.ended, ending.remaining, ending.refusals, "games_kill")
        return gone + ending.ended

    async def kill(self) -> list[dict[str, Any]]:
        if (run := await self._run_to_end()) is None:
            return []
        ending = await run.launch.end(force=True, seconds=_KILL_SECONDS)
        if ending.remaining:
            raise still_running(self._game, ending.ended, ending.remaining, ending.refusals, "games_status")
        return ending.ended

    async def note_answer(self) -> None:
        """The game has answered, and so is past starting."""
        run, running = await self.look()
        if run is not None and running and not run.answered:
            await run_sync(lambda: self._runs.note(run, answered=True))

    async def forget_ended_run(self) -> None:
        run, running = await self.look()
        if run is not None and not running:
            await run_sync(self._runs.forget, run)

    async def end_of(self, run: Run) -> End:
        await run.launch.settle()
        self.read_output(finished=True)
        reason = self._crash_reason(processes.log_tail(self.log, _LINES_WITH_A_CAUSE))
        return End(run.launch.exit_code(), self.tail(), self.log, reason, run.stop_requested)

    def tail(self) -> str:
        return processes.log_tail(self.log)

    def read_output(self, *, finished: bool = False) -> None:
        lines = [] if self._output is None else self._output.new_lines(finished=finished)
        if (extra := len(lines) - _MOST_LINES_AT_ONCE) > 0:
            self._game.events.emit("warning", f"{extra} lines of output were too many for events. See {self.log}.")
        for line in lines[-_MOST_LINES_AT_ONCE:]:
            if line.strip():
                self._on_output(line)

    def _latest(self) -> tuple[Run | None, bool]:
        run = self._runs.latest()
        return run, run is not None and run.is_running()

    async def _run_to_end(self) -> Run | None:
        run, running = await self.look()
        if run is not None and running:
            await run_sync(lambda: self._runs.note(run, stop_requested=True))
        return run

    def _follow(self, run: Run) -> None:
        if self._watched != run.launch.id:
            self._watched = run.launch.id
            self._host.secrets.add(run.token, f"{self._game.id}_bridge_token")
            self._output = processes.LogReader(self.log, from_start=not run.answered)
            self._game.spawn(self._watch, run.launch.id)

    async def _watch(self, launch_id: str) -> None:
        """Pass on what a run prints, and tell of its end."""
        while True:
            run, running = await self.look()
            if run is None or run.launch.id != launch_id:
                return
            if not running:
                break
            self.read_output()
            await anyio.sleep(_WATCH_SECONDS)
        end = await self.end_of(run)
        if not end.requested:
            kind = "error" if end.crashed else "exited"
            self._game.events.emit(kind, end.sentence(self._game.name), exitCode=end.exit_code)


async def _was_asked(ask_to_quit: Callable[[], Awaitable[None]]) -> bool:
    try:
        await ask_to_quit()
    except ToolError as error:
        # A game that quits at once leaves the request unanswered.
        return error.executed == "unknown"
    return True

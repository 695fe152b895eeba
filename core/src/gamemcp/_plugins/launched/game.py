"""`LaunchedGame`: starting a game, knowing what became of it, and stopping it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from gamemcp._base.errors import ToolError
from gamemcp._plugins.context import Context
from gamemcp._plugins.game import Check, Game
from gamemcp._plugins.launched.health import Health
from gamemcp._plugins.launched.program import LOOPBACK, Program, find_executable
from gamemcp._plugins.launched.reports import End, failure, unresponsive
from gamemcp._transport.bridge import Bridge
from gamemcp._transport.json_lines import Endpoint, JsonLinesBridge

if TYPE_CHECKING:
    from gamemcp._plugins.launched.supervisor import Supervisor

# The failures that a game's end or a stall can be behind.
_LINK_FAILURES = ("not_connected", "connection_lost", "timeout")
_START_POLL_SECONDS = 0.05
# A crashing game drops its link some time before its process is gone.
_DYING_SECONDS = 3.0
_DEADLINE_MARGIN = 0.02


class _BridgeToLaunch(JsonLinesBridge):
    game: LaunchedGame

    async def locate(self) -> Endpoint:
        return self.game.endpoint


class LaunchedGame(Game):
    """A game that `games_start` launches, on a free port and with a fresh token.

    The game outlives the server, and every later server or command finds it again. A failed request says whether the
    game crashed, quit or stalled. `games_stop` and `games_kill` end all that the launch led to, and nothing else.

    Args:
        program: What `games_start` runs. Leave it out to override `start`, which then calls `launch`.
        attach: Where a game that the user started may listen. It is used while no launch of ours runs.
        bridge: By default JSON lines. One of your own connects to `game.endpoint`, and has a `check` that asks the
            game something.
        start_timeout: Seconds that `games_start` waits for a first answer, before it says `starting`.
        stop_timeout: Seconds that `games_stop` waits for the game to go.
        options: As for `Game`.
    """

    def __init__(
        self,
        id: str,
        *,
        program: Program | None = None,
        attach: Endpoint | None = None,
        bridge: Bridge | None = None,
        start_timeout: float = 60.0,
        stop_timeout: float = 10.0,
        **options: Any,
    ) -> None:
        self._link = bridge or _BridgeToLaunch()
        super().__init__(id, bridge=self._link, **options)
        self.program = program
        self.attach = attach
        self.start_timeout = start_timeout
        self.stop_timeout = stop_timeout
        self._health = Health(self._link)
        self._is_attached = False

    # To override, besides what `Game` offers.

    def on_output(self, line: str) -> None:
        """Called with each line that the game prints, without colour codes or secrets."""
        self.events.emit("output", line)

    def crash_reason(self, output: str) -> str | None:
        """The cause of a crash, if the last lines of a game that has ended show one, whatever its exit code."""
        return None

    async def ask_to_quit(self) -> None:
        """Tell the game to quit in its own way. If this raises `ToolError`, `games_stop` sends a signal at once."""
        raise ToolError("stop_unsupported", f"{self.name} has no request to quit.")

    # Provided.

    @property
    def log_file(self) -> Path:
        """What the latest launch printed."""
        return self._supervisor.log

    @property
    def endpoint(self) -> Endpoint:
        """Where the game listens: our launch while that runs, else `attach`. Raises `ToolError` if there is neither."""
        run = self._supervisor.running_now()
        self._is_attached = run is None and self.attach is not None
        if run is not None:
            return Endpoint(LOOPBACK, run.port, run.token)
        if self.attach is None:
            raise failure(self, "not_connected", f"{self.name} is not running.", "games_start")
        return self.attach

    async def is_running(self) -> bool:
        """Whether a launch of ours runs, be it from an earlier server."""
        return (await self._supervisor.look())[1]

    async def launch(self, program: Program, *, timeout: float | None = None) -> dict[str, Any]:
        """Run a program as this game and wait for its first answer. Gives the result for `games_start`.

        Raises:
            ToolError: It runs already, cannot be started, or ended before it answered.
        """
        run, facts = await self._supervisor.start(program, self.stop_timeout)
        await self._link.close()
        self._is_attached = False
        seconds = self.start_timeout if timeout is None else timeout
        problem = None
        with anyio.move_on_after(seconds) as waiting:
            # An answer from `attach` is another game's.
            while (problem := await self._health.probe()) is not None or self._is_attached:
                if not await self.is_running():
                    raise (await self._supervisor.end_of(run)).as_error(self)
                await anyio.sleep(_START_POLL_SECONDS)
        if waiting.cancelled_caught:
            refusal = f" {problem.message}" if problem is not None and problem.code not in _LINK_FAILURES else ""
            detail = f"It runs, but has not answered within {seconds:g} s.{refusal} Poll games_status."
            return {"status": "starting", **facts, "detail": detail, "outputTail": self._supervisor.tail()}
        await self._note_answer()
        await self.refresh_tools()
        return {"status": "connected", **facts}

    async def request(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Send a request over the bridge. A failure comes through `explain`."""
        reconnects = self._link.state != "connected"
        try:
            with self._health.waiting():
                answer = await self._link.request(method, params)
        except ToolError as error:
            raise await self.explain(error) from None
        if reconnects:
            await self._note_answer()
        return answer

    async def explain(self, error: ToolError) -> ToolError:
        """A bridge's failure as `game_crashed`, `game_exited` or `unresponsive`, if that is what lies behind it."""
        if error.code not in _LINK_FAILURES:
            return error
        # The call's deadline may be close, and even an unexplained failure says more than that deadline would.
        # A near one is also kept out: Windows' timer ticks every 16 ms, and may ring for both at once.
        deadline = anyio.current_effective_deadline() - _DEADLINE_MARGIN
        with anyio.move_on_at(deadline, shield=deadline < anyio.current_time() + 1):
            if error.code == "connection_lost":
                self._health.stalled = False
            elif not (error.code == "timeout" and self._health.stalled):
                await self._health.probe()
            run, running = await self._supervisor.look()
            if run is not None and running and not run.answered and error.code == "not_connected":
                message = f"{self.name} is still starting: it has not answered yet."
                return failure(self, "not_connected", message, "games_status", executed=error.executed)
            if (end := await self._end_behind(error)) is not None and not end.requested:
                return end.as_error(self, error.executed)
        return unresponsive(self, error.executed) if self._health.stalled else error

    # What `Game` leaves open.

    async def start(self, ctx: Context[Any], timeout: float | None = None) -> Any:
        if self.program is None:
            return await super().start(ctx)
        return await self.launch(self.program, timeout=timeout)

    async def stop(self, ctx: Context[Any]) -> Any:
        await self._refuse_to_end_anothers()
        # With only leftovers to end, the request would go to `attach`.
        ask = self.ask_to_quit if await self.is_running() else None
        return await self._stopped(await self._supervisor.stop(ask, self.stop_timeout))

    async def kill(self, ctx: Context[Any]) -> Any:
        await self._refuse_to_end_anothers()
        return await self._stopped(await self._supervisor.kill())

    async def connect(self, ctx: Context[Any]) -> Any:
        if (problem := await self._health.probe()) is not None:
            raise await self.explain(problem)
        await self._note_answer()
        await self.refresh_tools()
        return {"connected": True, "launched": await self.is_running()}

    async def status(self) -> Mapping[str, Any]:
        """`connected`, `starting`, `unresponsive`, `disconnected` (it runs, but has no link), `crashed`, `stopped`."""
        problem = await self._health.probe()
        if problem is None:
            await self._note_answer()
        elif (end := await self._end_behind(problem)) is not None:
            return {
                "status": "crashed" if end.crashed else "stopped",
                "detail": end.sentence(self.name),
            } | end.as_json()
        run, running = await self._supervisor.look()
        facts = {"pid": run.launch.pid, "port": run.port, "log": str(self.log_file)} if run and running else {}
        if problem is None:
            return {"status": "connected", "launched": running, **facts}
        status, detail = "stopped" if problem.code == "not_connected" else "disconnected", problem.message
        if run is not None and running:
            facts["outputTail"] = self._supervisor.tail()
            status = "disconnected" if run.answered else "starting"
        if self._health.stalled and status != "starting":
            status, detail = "unresponsive", unresponsive(self).message
        return {"status": status, "detail": detail, **facts}

    async def show(self) -> Mapping[str, Any]:
        command = {} if self.program is None else {"command": [str(part) for part in self.program.command]}
        return {**command, "log": str(self.log_file)}

    async def doctor(self) -> Sequence[Check]:
        checks = []
        if self.program is not None:
            try:
                checks.append(Check("program", "ok", await self.host.in_thread(find_executable, self.program)))
            except ToolError as error:
                checks.append(Check("program", "fail", error.message, f"See [{self.host.name}] in config.toml."))
        status = await self.status()
        if status["status"] == "connected":
            return [*checks, Check("game", "ok", "connected")]
        fix = f"Read {self.log_file}" if "outputTail" in status else f"Start {self.name}, or call games_start."
        return [*checks, Check("game", "warn", status.get("detail", status["status"]), fix)]

    async def poll_events(self) -> None:
        self._supervisor.running_now()
        self._supervisor.read_output()

    @cached_property
    def _supervisor(self) -> Supervisor:
        from gamemcp._plugins.launched.supervisor import Supervisor

        return Supervisor(self, self.on_output, self.crash_reason)

    async def _note_answer(self) -> None:
        if self._is_attached:
            # The user's own game must not be blamed for how our last launch ended.
            await self._supervisor.forget_ended_run()
        else:
            await self._supervisor.note_answer()

    async def _end_behind(self, error: ToolError) -> End | None:
        """How our launch ended, if that is why the link failed."""
        if error.code not in _LINK_FAILURES or (self._is_attached and self._health.stalled):
            return None
        run, running = await self._supervisor.look()
        if run is not None and running and error.code != "timeout" and not self._health.stalled:
            was_listening = run.answered or error.code == "connection_lost"
            running = not (was_listening and await self._supervisor.ends_within(_DYING_SECONDS))
        return None if run is None or running else await self._supervisor.end_of(run)

    async def _refuse_to_end_anothers(self) -> None:
        if self.attach is None or await self.is_running():
            return
        if await self._health.probe() is None or self._health.stalled:
            message = f"game-mcp did not launch this {self.name}, and so will not end it. Ask the user to close it."
            raise failure(self, "not_launched", message, "games_status")

    async def _stopped(self, ended: list[dict[str, Any]]) -> dict[str, Any]:
        await self._link.close()
        return {"status": "stopped", "ended": ended}

"""Replays one scenario on a server of its own, and leaves nothing running."""

import dataclasses
import functools
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
import rich_click as click

from gamemcp import Context, Game, Job, Options, Result, Runtime, Server, Tool, ToolError, hookimpl
from gamemcp._builtin.scenarios.runner import Outcome, message_of, run_step
from gamemcp._builtin.scenarios.steps import Step
from gamemcp._cli.calls import report_problems, save_media
from gamemcp._cli.scenarios.reading import Scenario
from gamemcp._cli.shared import with_runtime
from gamemcp._jobs.call import Call
from gamemcp._runtime.replies import take_events

_RUNNING = ("connected", "running", "starting")
_UNCERTAIN = ("unresponsive", "unknown")
_JOB_TOOLS = ("job_collect", "job_cancel", "job_list")


@dataclasses.dataclass
class Replay:
    """The outcome of each step, teardown included, and what else the user should know."""

    name: str
    outcomes: list[Outcome] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(outcome.status == "failed" for outcome in self.outcomes)


class _StartedGames:
    """A plugin that notes which games the scenario starts. One that was running already is the user's."""

    def __init__(self) -> None:
        self.games: dict[Game, None] = {}

    @hookimpl
    async def gamemcp_call(
        self,
        server: Server,
        ctx: Context[Game],
        tool: Tool,
        arguments: Mapping[str, Any],
        proceed: Callable[[], Awaitable[Result]],
    ) -> Result:
        game, before = ctx.game, "unknown"
        if ctx.tool_name != "games_start" and "launch" not in tool.tags:
            return await proceed()
        with suppress(ToolError):
            game = game if "launch" in tool.tags else await server.games.find_now(arguments["gameId"])
            before = (await server.games.ask(game, "status", seconds=8))["status"]
        if before not in (*_RUNNING, *_UNCERTAIN):
            self.games[game] = None
        result = await proceed()
        # Windows is slow to say that nothing listens, which can look like a stalled game. That one would not start.
        if before == "unresponsive" and not result.is_error:
            self.games[game] = None
        return result


def replay(scenario: Scenario, options: Options, scratch: Path | None, folder: Path) -> Replay:
    started = _StartedGames()
    own = dataclasses.replace(options, scratch=scratch, read_from=folder, plugins={"scenario": started})
    return with_runtime(own, lambda runtime: _Player(scenario, runtime).play(started))


class _Player:
    def __init__(self, scenario: Scenario, runtime: Runtime) -> None:
        self._scenario = scenario
        self._runtime = runtime
        self._replay = Replay(scenario.name)
        self._results: dict[str, Any] = {}
        self._jobs: dict[Job, Outcome | None] = {}

    async def play(self, started: _StartedGames) -> Replay:
        report_problems(self._runtime)
        steps = self._scenario.steps
        try:
            for position, step in enumerate(steps):
                if self._replay.failed:
                    self._replay.outcomes.append(Outcome(step.model_copy(update={"arguments": None})))
                    continue
                await self._step(step)
                # A scenario that looks after its own jobs may want them to run meanwhile.
                if not self._replay.failed and not any(later.tool in _JOB_TOOLS for later in steps[position + 1 :]):
                    await self._wait_for_jobs()
        finally:
            with anyio.CancelScope(shield=True):
                await self._tear_down(started)
        return self._replay

    async def _tear_down(self, started: _StartedGames) -> None:
        for job in self._jobs:
            job.cancel()
        self._jobs = dict.fromkeys(self._jobs)
        for step in self._scenario.teardown:
            await self._step(step)
            await self._wait_for_jobs()
        for game in started.games:
            await self._stop(game)
        _show_progress("")

    async def _step(self, step: Step) -> None:
        _show_progress(f"  {len(self._replay.outcomes) + 1}. {step.tool}")
        made = Call("cli")
        outcome = await run_step(step, functools.partial(self._runtime.dispatcher.call, call=made), self._results)
        self._replay.outcomes.append(outcome)
        # Reports show the step.
        outcome.step = step.model_copy(update={"arguments": self._runtime.secrets.mask_json(step.arguments)})
        outcome.events = (take_events(made.games) or {}).get("events", [])
        self._save_pictures(outcome.result)
        for job in self._runtime.server.jobs.all():
            self._jobs.setdefault(job, outcome)
            # How a job ended is for the step that collected it to judge.
            if step.tool in _JOB_TOOLS and outcome.resolved and job.id in (outcome.resolved.arguments or {}).values():
                self._jobs[job] = None if job.result else self._jobs[job]

    async def _wait_for_jobs(self) -> None:
        for job, outcome in self._jobs.items():
            if outcome is not None and (result := await job.wait(float("inf"))) is not None:
                self._jobs[job] = None
                outcome.events += (take_events(job.games) or {}).get("events", [])
                self._save_pictures(result)
                if result.is_error:
                    outcome.status = "failed"
                    outcome.problem = f"Its job failed with {result.error_code}: {message_of(result.value)}"

    async def _stop(self, game: Game) -> None:
        with suppress(ToolError):
            if (await self._runtime.server.games.ask(game, "status"))["status"] in ("stopped", "crashed"):
                return
        for tool in ("games_stop", "games_kill"):
            if not (result := await self._runtime.call(tool, {"gameId": game.id})).is_error:
                self._replay.notes.append(f"Stopped {game.name}, which this run had started.")
                return
        self._replay.notes.append(f"Could not stop {game.name}: {message_of(result.value)}")

    def _save_pictures(self, result: Result | None) -> None:
        for item in result.media if result else ():
            self._replay.notes.append(f"Saved {save_media(item, self._runtime.workspace)}")


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        click.secho(f"\r\x1b[K{text}", err=True, nl=False, dim=True)

"""The one path that every call takes: resolve, validate, gates, run, audit."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import anyio

from gamemcp._context import Call, Context
from gamemcp._errors import NextAction, ToolError, describe, sole_exception
from gamemcp._game import Game
from gamemcp._games import CORE_ID
from gamemcp._grants import read_only_refusal
from gamemcp._jobs import Job, still_running
from gamemcp._logging import get_logger, is_verbose
from gamemcp._registry import Entry
from gamemcp._results import Result, encode_json, failure

if TYPE_CHECKING:
    from gamemcp._runtime import Runtime

MAX_DEPTH = 8
# Added to a wait that the caller asked for, so that the tool can report its own time-out.
WAIT_GRACE = 5.0
ATTENTION_SECONDS = 2.0
ATTENTION_EXEMPT_TAGS = frozenset(
    [
        "attention-bypass",
        "diagnostic",
        "diagnostics",
        "health",
        "lifecycle",
        "observation",
        "read-only",
        "status",
        "telemetry",
    ]
)
RECENT_CALLS = 200
_RECENT_ARGUMENT_BYTES = 256_000


@dataclass(frozen=True)
class RecentCall:
    """A finished call, kept in memory only, for `games_save_scenario`. `arguments` is None if too large to keep."""

    tool: str
    arguments: bytes | None
    error_code: str | None


class Dispatcher:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.recent: deque[RecentCall] = deque(maxlen=RECENT_CALLS)

    async def call(
        self,
        target: str | Entry,
        arguments: Mapping[str, Any] | None,
        call: Call,
        *,
        timeout: float | None = None,
        depth: int = 0,
    ) -> Result:
        """Make a call and wait for it. Failures are returned; only cancellation is raised."""
        started = time.perf_counter()
        given = dict(arguments or {})
        entry = target if isinstance(target, Entry) else None
        name = target.name if isinstance(target, Entry) else target
        outcome = "cancelled"
        try:
            try:
                entry = entry or await self._runtime._registry.resolve(str(target))
                name = entry.name
                result = await self._run(entry, given, call, timeout, depth)
            except (Exception, SystemExit) as error:
                result = _as_failure(name, error)
            outcome = _error_code(result) or "ok"
            if entry is not None:
                self._remember(entry, given, result)
            return result
        finally:
            elapsed = round((time.perf_counter() - started) * 1000, 2)
            self.audit(name, entry.game if entry else None, given, call, outcome, depth=depth, ms=elapsed)

    def audit(
        self, name: str, game: Game | None, arguments: Mapping[str, Any], call: Call, outcome: str, **more: Any
    ) -> None:
        names = [str(key)[:100] for key in arguments][:100]
        fields = {"tool": name[:200], "game": game and game.id, "source": call.source, "arguments": names}
        self._runtime._audit.record(**fields, outcome=outcome, **more)
        if is_verbose():
            get_logger().debug("call", **fields, outcome=outcome, **more)

    async def call_or_job(self, entry: Entry, arguments: Mapping[str, Any] | None, call: Call) -> Result:
        """Make a call, but hand back a job if it outlasts what MCP clients wait for."""
        patience = self._runtime._settings.job_after_seconds
        job = self._runtime._jobs.launch(entry.name, call, lambda: self.call(entry, arguments, call))
        try:
            result = await job.wait(patience)
            # By now the call has said whether its caller asked for more.
            result = result or await job.wait(call.asked_wait - patience)
        except BaseException:
            job.cancel()
            raise
        if result is not None:
            return result
        self._runtime._jobs.publish(job)
        return Result(still_running(job))

    def start_call(
        self, entry: Entry, arguments: Mapping[str, Any], parent: Context[Any], timeout: float | None
    ) -> Job:
        call = Call(parent.source)
        return self._runtime._jobs.start(
            entry.name, call, lambda: self.call(entry, arguments, call, timeout=timeout, depth=parent._depth + 1)
        )

    def start_work(self, parent: Context[Any], work: Callable[[Context[Any]], Awaitable[Any]], timeout: float) -> Job:
        call = Call(parent.source, games={parent.game: None})
        context = Context(self._runtime, parent.game, parent.tool_name, call, parent._depth)

        async def run() -> Result:
            try:
                with anyio.move_on_after(timeout):
                    return _as_result(await work(context))
                raise _overran(parent.tool_name, timeout, read_only=False)
            except Exception as error:
                return _as_failure(parent.tool_name, error)

        return self._runtime._jobs.start(parent.tool_name, call, run)

    async def _run(self, entry: Entry, given: dict[str, Any], call: Call, timeout: float | None, depth: int) -> Result:
        tool, game = entry.tool, entry.game
        if depth > MAX_DEPTH:
            raise ToolError("nested_too_deep", f"Calls are nested more than {MAX_DEPTH} deep. Call the tool directly.")
        if self._runtime._options.read_only and not (tool.read_only or tool.routes):
            raise read_only_refusal(entry.name)
        validated = tool._validator.validate(entry.name, given)
        self._check_permissions(entry, given)
        if game.id != CORE_ID:
            call.games[game] = None
        seconds = tool.timeout if timeout is None else timeout
        if tool.asked_wait and (
            asked := tool.asked_wait(validated if isinstance(validated, dict) else vars(validated))
        ):
            seconds = max(seconds, asked + WAIT_GRACE)
            call.asked_wait = max(call.asked_wait, asked + WAIT_GRACE)
        context = Context(self._runtime, game, entry.name, call, depth)
        with anyio.move_on_after(seconds):
            if game.supports_attention and ATTENTION_EXEMPT_TAGS.isdisjoint(tag.lower() for tag in tool.tags):
                await _check_attention(game)
            if tool._is_async:
                return _as_result(await tool._invoke(context, validated))
            return _as_result(await game.host.in_thread(tool._invoke, context, validated))
        raise _overran(entry.name, seconds, read_only=tool.read_only)

    def _check_permissions(self, entry: Entry, given: Mapping[str, Any]) -> None:
        tool, game, grants = entry.tool, entry.game, self._runtime._grants
        if game.id != CORE_ID:
            grants.require_unblocked(game)
        for capability in tool.requires:
            grants.require(game, capability, entry.name)
        for argument, capabilities in tool.argument_requires.items():
            value = given.get(argument)
            if value is not None and value is not False and value not in ("", [], {}):
                for capability in capabilities:
                    grants.require(game, capability, f"The argument '{argument}' of {entry.name}")

    def _remember(self, entry: Entry, given: dict[str, Any], result: Result) -> None:
        # Of the core's tools only the lifecycle is a step of a scenario: the rest discover, route or fetch.
        is_step = entry.game.id != CORE_ID or entry.tool.group == "lifecycle"
        refused = result.is_error and isinstance(result.value, Mapping) and result.value.get("executed") is False
        if is_step and not refused:
            encoded = encode_json(given)
            kept = encoded if len(encoded) <= _RECENT_ARGUMENT_BYTES else None
            self.recent.append(RecentCall(entry.name, kept, _error_code(result)))


async def _check_attention(game: Game) -> None:
    item = None
    # A game too busy to say is not thereby blocked: the call itself finds out what is wrong.
    with anyio.move_on_after(ATTENTION_SECONDS):
        try:
            item = await game.attention()
        except ToolError:
            return
    if item and item.get("blocking"):
        reference = {"gameId": game.id}
        raise ToolError(
            "blocked_by_attention",
            f"{game.name} needs attention first, so the call did not run: {item.get('summary', 'no summary')}",
            cause="state",
            next_actions=[
                NextAction("games_get_attention", "Read what happened.", reference),
                NextAction(
                    "games_ack_attention", "Then carry on.", reference | {"attentionId": item.get("attentionId")}
                ),
            ],
            details={"status": "blocked_by_attention", "executed": False, "attention": item},
        )


def _as_result(returned: Any) -> Result:
    return returned if isinstance(returned, Result) else Result(returned)


def _error_code(result: Result) -> str | None:
    if not result.is_error:
        return None
    return str(result.value.get("code", "error"))[:100] if isinstance(result.value, Mapping) else "error"


def _overran(name: str, seconds: float, *, read_only: bool) -> ToolError:
    advice = "Try again, or give games_call_tool a longer timeout."
    if not read_only:
        advice = "It may have run: check before repeating it."
    message = f"{name} did not finish within {seconds:g} s. {advice}"
    actions = [NextAction("games_status", "See whether the game still answers.")]
    return ToolError("timeout", message, cause="game", next_actions=actions, executed="unknown")


def _as_failure(name: str, error: BaseException) -> Result:
    error = sole_exception(error)
    if isinstance(error, ToolError):
        return failure(error)
    if isinstance(error, OSError) and error.strerror:
        where = f" ({error.filename})" if error.filename else ""
        message = f"{name} failed: {error.strerror}{where}. Mend that and try again."
        return failure(ToolError("os_error", message[:1000], cause="environment"))
    get_logger().error("tool crashed", tool=name, exc_info=error)
    message = f"{name} hit a bug: {describe(error)[:500]}. The traceback is in the server's log on stderr."
    return failure(ToolError("internal_error", message, cause="environment", executed="unknown"))

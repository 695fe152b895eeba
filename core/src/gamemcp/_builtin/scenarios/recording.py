"""Remembers the latest calls, in memory only, for `games_save_scenario`."""

import json
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gamemcp import Context, Game, Result, Tool, ToolError, encode_json
from gamemcp._builtin.queries import run_query
from gamemcp._builtin.scenarios.steps import Step

RECENT_CALLS = 200
_ARGUMENT_BYTES = 256_000
_RESULT_BYTES = 32_000


@dataclass(eq=False)
class RecentCall:
    """A finished call.

    Attributes:
        arguments: As JSON. None if they were too large to keep, and likewise `result`.
        is_step: False for a call that only finds or fetches, which is kept only if a batch checked it.
        step: The step of a batch that made it, as written. `resolved` is the same without references.
        batch: The calls of that batch so far, by their steps' ids.
    """

    tool: str
    game: Game
    started: float
    arguments: bytes | None
    result: bytes | None
    error_code: str | None
    verdict: dict[str, Any]
    paths_read: list[Path]
    is_step: bool
    step: Step | None = None
    resolved: Step | None = None
    batch: Mapping[str, "RecentCall"] = field(default_factory=dict)


_Sink = Callable[[RecentCall], None]
_sink: ContextVar[_Sink | None] = ContextVar("sink", default=None)


class Recorder:
    def __init__(self) -> None:
        self.calls: deque[RecentCall] = deque(maxlen=RECENT_CALLS)

    async def record(
        self, ctx: Context[Game], tool: Tool, arguments: Mapping[str, Any], proceed: Callable[[], Awaitable[Result]]
    ) -> Result:
        """Make the call. One that only routes is recorded as the calls that it makes, and any other without them."""
        if tool.routes:
            return await proceed()
        started = time.time()
        token = _sink.set(lambda _inner: None)
        try:
            result = await proceed()
        finally:
            _sink.reset(token)
        refused = result.is_error and isinstance(result.value, Mapping) and result.value.get("executed") is False
        if tool.recorded and not refused:
            given, answer = encode_json(arguments), encode_json(result.value)
            is_wait = tool.name == "games_events" and bool(arguments.get("wait"))
            call = RecentCall(
                tool=ctx.tool_name,
                game=ctx.game,
                started=started,
                arguments=given if len(given) <= _ARGUMENT_BYTES else None,
                result=answer if len(answer) <= _RESULT_BYTES else None,
                error_code=result.error_code,
                verdict=_verdict(tool, answer) if tool.verdict and not result.is_error else {},
                paths_read=ctx.paths_read,
                is_step=ctx.game.id != "core" or tool.group == "lifecycle" or is_wait,
            )
            self.keep(call)
        return result

    def keep(self, call: RecentCall) -> None:
        if (sink := _sink.get()) is not None:
            sink(call)
        elif call.is_step:
            self.calls.append(call)

    @contextmanager
    def holding_back(self) -> Iterator[list[RecentCall]]:
        """Collect the calls made meanwhile, for the caller to `keep`. A job that ends later is kept as usual."""
        held: list[RecentCall] = []
        is_open = True

        def hold(call: RecentCall) -> None:
            if is_open:
                held.append(call)
            elif call.is_step:
                self.calls.append(call)

        token = _sink.set(hold)
        try:
            yield held
        finally:
            is_open = False
            _sink.reset(token)


def _verdict(tool: Tool, answer: bytes) -> dict[str, Any]:
    value, found = json.loads(answer), {}
    for query in tool.verdict:
        with suppress(ToolError):
            found[query] = run_query(query, value)
    return {query: item for query, item in found.items() if item is not None}

"""Runs the `gamemcp_call` hooks around a tool."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import anyio

from gamemcp._base.errors import ToolError, sole_exception
from gamemcp._base.results import Result, failure
from gamemcp._plugins.guard import Guard, as_tool_error, one

SECONDS = 10.0
# One that has failed is left out for a while, or its hanging would slow every call of every game.
_SUSPENDED_SECONDS = 300.0
_is_result = one(Result)


@dataclass
class CallWrapper:
    subject: str
    function: Callable[..., Awaitable[Result]]
    parameters: Sequence[str]
    offered: Mapping[str, Any]
    # The built-in one asks plugins only through the guard, and guarding it too would slow every call.
    is_built_in: bool
    suspended_until: float = -math.inf

    def begin(self, call: Mapping[str, Any], proceed: Callable[[], Awaitable[Result]]) -> Awaitable[Result]:
        offered = {**self.offered, **call, "proceed": proceed}
        return self.function(*[offered[name] for name in self.parameters])


async def run_wrapped(
    wrappers: Sequence[CallWrapper], guard: Guard, call: Mapping[str, Any], run: Callable[[], Awaitable[Result]]
) -> Result:
    """Run `run` inside the wrappers, the first outermost. A broken wrapper is passed over, and the call runs once."""
    if not wrappers:
        return await run()
    wrapper, inner = wrappers[0], wrappers[1:]
    if wrapper.is_built_in:
        return await wrapper.begin(call, lambda: run_wrapped(inner, guard, call, run))
    if (now := anyio.current_time()) < wrapper.suspended_until:
        return await run_wrapped(inner, guard, call, run)
    started = False
    result: Result | None = None

    async def proceed() -> Result:
        nonlocal started, result
        if started:
            raise RuntimeError("proceed() may be called only once")
        started, scope.deadline = True, math.inf
        try:
            result = await run_wrapped(inner, guard, call, run)
            return result
        finally:
            scope.deadline = anyio.current_time() + SECONDS

    try:
        with anyio.CancelScope(deadline=now + SECONDS) as scope:
            answer: Result = _is_result(await wrapper.begin(call, proceed))
            return answer
        raise TimeoutError(f"no answer within {SECONDS:g} s")
    except (Exception, SystemExit) as caught:
        if isinstance(error := sole_exception(caught), ToolError):
            return failure(error)
    guard.note(wrapper.subject, error)
    wrapper.suspended_until = anyio.current_time() + _SUSPENDED_SECONDS
    if not started:
        return await run_wrapped(inner, guard, call, run)
    return result or failure(as_tool_error(wrapper.subject, error))

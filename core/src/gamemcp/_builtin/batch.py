"""Running several calls at once."""

import math
from typing import Annotated, Any

from pydantic import Field

from gamemcp import Result, ToolError, tool
from gamemcp._builtin.core_game import CoreContext
from gamemcp._builtin.scenarios.recording import RecentCall
from gamemcp._builtin.scenarios.runner import Outcome, run_step
from gamemcp._builtin.scenarios.steps import MAX_STEPS, Step, check_ids

MAX_PICTURES = 8


@tool(
    routes=True,
    group="scenarios",
    timeout=math.inf,
    keywords="several many multiple sequence chain poll assert bulk macro pipeline consecutive combine loop",
)
async def games_batch(
    ctx: CoreContext,
    steps: Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)],
    keep_going: Annotated[bool, Field(description="Carry on after a step fails.")] = False,
) -> Result:
    """Run several calls, of any games, in order and in one round trip.

    A step can use an earlier result, check its own, or repeat until a condition holds. Steps that ran are not undone.
    """
    check_ids(steps)
    outcomes = [Outcome(step) for step in steps]
    results: dict[str, Any] = {}
    recorded: dict[str, RecentCall] = {}
    for position, step in enumerate(steps):
        await ctx.progress(position, len(steps), step.tool)
        with ctx.game.recorder.holding_back() as calls:
            outcomes[position] = await run_step(step, ctx.call, results)
        for call in _as_recorded(outcomes[position], calls, recorded):
            ctx.game.recorder.keep(call)
        if outcomes[position].status == "failed" and not keep_going:
            break
    media = [item for outcome in outcomes if outcome.result for item in outcome.result.media]
    summary: dict[str, Any] = {"ran": sum(outcome.calls > 0 for outcome in outcomes)}
    if len(media) > MAX_PICTURES:
        summary["earlierPicturesLeftOut"] = len(media) - MAX_PICTURES
    summary["steps"] = [_row(outcome) for outcome in outcomes]
    for position, outcome in enumerate(outcomes):
        if outcome.status == "failed":
            message = f"steps[{position}] ({outcome.step.tool}): {' '.join(outcome.explanation())}"
            value = outcome.result.value if outcome.result and outcome.result.is_error else None
            inner = value if isinstance(value, dict) else {}
            error = ToolError("step_failed", message, cause=inner.get("causeClass", "state"), details=summary)
            failed = error.as_json() | {"nextActions": inner.get("nextActions", [])}
            return Result(failed, media[-MAX_PICTURES:], is_error=True)
    return Result(summary, media[-MAX_PICTURES:])


def _as_recorded(outcome: Outcome, calls: list[RecentCall], earlier: dict[str, RecentCall]) -> list[RecentCall]:
    """A step is one call with its condition, however often it was repeated. A batch within it has seen to its own."""
    if not calls or calls[-1].step is not None:
        return calls
    step, call = outcome.step, calls[-1]
    call.step, call.resolved, call.batch, call.started = step, outcome.resolved, dict(earlier), calls[0].started
    call.is_step = call.is_step or (bool(step.expect or step.until) and not call.tool.startswith("job_"))
    if outcome.status == "failed":
        call.verdict = {}
    if step.id is not None:
        earlier[step.id] = call
    return [call]


def _row(outcome: Outcome) -> dict[str, Any]:
    row: dict[str, Any] = {"tool": outcome.step.tool, "status": outcome.status, "calls": outcome.calls}
    more = {"id": outcome.step.id, "problem": outcome.problem, "mismatches": outcome.mismatches}
    row |= {key: value for key, value in more.items() if value}
    return row | ({"result": outcome.result.value} if outcome.result else {})

"""Running several calls at once."""

import math
from typing import Annotated, Any

from pydantic import Field

from gamemcp import Result, ToolError, tool
from gamemcp._builtin.core_game import CoreContext
from gamemcp._builtin.scenarios.runner import Outcome, run_steps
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

    async def report(position: int, step: Step) -> None:
        await ctx.progress(position, len(steps), step.tool)

    outcomes = await run_steps(steps, ctx.call, keep_going=keep_going, on_step=report)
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


def _row(outcome: Outcome) -> dict[str, Any]:
    row: dict[str, Any] = {"tool": outcome.step.tool, "status": outcome.status, "calls": outcome.calls}
    more = {"id": outcome.step.id, "problem": outcome.problem, "mismatches": outcome.mismatches}
    row |= {key: value for key, value in more.items() if value}
    return row | ({"result": outcome.result.value} if outcome.result else {})

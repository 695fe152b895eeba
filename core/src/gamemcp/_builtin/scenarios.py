"""Running several calls at once, and keeping calls as a test."""

from __future__ import annotations

import json
import math
from typing import Annotated, Any

from pydantic import Field

from gamemcp import files
from gamemcp._arguments import ModelValidator
from gamemcp._builtin.core_game import CoreContext
from gamemcp._dispatcher import RECENT_CALLS, RecentCall
from gamemcp._errors import ToolError
from gamemcp._results import Result
from gamemcp._scenarios.file import as_literal, scenario_text
from gamemcp._scenarios.runner import Outcome, run_steps
from gamemcp._scenarios.steps import MAX_STEPS, Step, check_ids
from gamemcp._tools import tool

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


@tool(
    group="scenarios",
    keywords="record replay regression reproduce keep repro testcase ci automated rerun repeatable capture steps "
    "macro suite smoke fixture unit playback session recur guard",
)
async def games_save_scenario(
    ctx: CoreContext,
    path: Annotated[str, Field(min_length=1, description="A .toml file. A relative path is in the workspace.")],
    last: Annotated[int, Field(ge=1, le=RECENT_CALLS, description="How many of the latest calls to keep.")] = 20,
    expect: Annotated[
        dict[str, Any] | None, Field(description='For the last call, once all is well: {"JMESPath": expected value}')
    ] = None,
    keep_errors: Annotated[bool, Field(description="Expect the calls that failed to fail in the same way.")] = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Save the latest game calls as a test that `gamemcp run` replays with no model. Choose it after reproducing a bug.

    A call that failed must succeed in the test, so the test fails until the bug is fixed. Calls that were refused
    before they ran are left out.
    """
    target = ctx.writable(path if path.lower().endswith(".toml") else f"{path}.toml")
    if target.exists() and not overwrite:
        raise ToolError("file_exists", f"{target} exists. Choose another path, or pass overwrite.")
    calls = list(ctx.game.runtime._dispatcher.recent)[-last:]
    if not calls:
        raise ToolError("nothing_to_save", "This server has run no game call yet. Make the calls first.", cause="state")
    steps = [_step(call, expect if call is calls[-1] else None, keep_errors) for call in calls]
    await ctx.game.host.in_thread(lambda: files.write_atomic(target, scenario_text(target.stem, steps)))
    return {"path": target, "steps": [step.tool for step in steps], "command": f'gamemcp run "{target}"'}


def _step(call: RecentCall, expect: dict[str, Any] | None, keep_errors: bool) -> Step:
    if call.arguments is None:
        message = f"The arguments of {call.tool} were too large to remember. Save fewer calls with `last`."
        raise ToolError("call_too_large", message)
    fields = {"tool": call.tool, "arguments": as_literal(json.loads(call.arguments)), "expect": expect}
    fields["expect_error"] = call.error_code if keep_errors else None
    step: Step = ModelValidator(Step).validate("games_save_scenario", fields)
    return step

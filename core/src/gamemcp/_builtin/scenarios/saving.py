"""Keeping the latest calls as a test."""

import json
import time
from typing import Annotated, Any

from pydantic import Field, ValidationError

from gamemcp import Secrets, ToolError, files, tool
from gamemcp._builtin.core_game import CoreContext
from gamemcp._builtin.recording import RECENT_CALLS, RecentCall
from gamemcp._builtin.scenarios.steps import Step
from gamemcp._builtin.scenarios.writing import as_literal, scenario_text, variables_in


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
    calls = list(ctx.game.recorder.calls)[-last:]
    if not calls:
        raise ToolError("nothing_to_save", "This server has run no game call yet. Make the calls first.", cause="state")
    secrets = ctx.game.host.secrets
    steps = [_step(call, expect if call is calls[-1] else None, keep_errors, secrets) for call in calls]
    text = scenario_text(target.stem, steps)
    # A test is not an export that can be made again, so no two saves share an origin.
    async with ctx.replacing([target], overwrite=overwrite, origin=str(time.time_ns())) as replaced:
        await ctx.game.host.in_thread(files.write_atomic, target, text)
    saved = {"path": target, "steps": [step.tool for step in steps], "command": f'gamemcp run "{target}"'}
    more = {"replaced": replaced, "needsVariables": variables_in(text)}
    return saved | {key: value for key, value in more.items() if value}


def _step(call: RecentCall, expect: dict[str, Any] | None, keep_errors: bool, secrets: Secrets) -> Step:
    if call.arguments is None:
        message = f"The arguments of {call.tool} were too large to remember. Save fewer calls with `last`."
        raise ToolError("too_large", message)
    arguments = as_literal(json.loads(call.arguments), secrets, masked_only=call.tool != "games_start")
    try:
        return Step(
            tool=call.tool, arguments=arguments, expect=expect, expect_error=call.error_code if keep_errors else None
        )
    except ValidationError as error:
        raise ToolError("invalid_argument", error.errors()[0]["msg"].removeprefix("Value error, ")) from None

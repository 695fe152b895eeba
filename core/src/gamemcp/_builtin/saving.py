"""Keeping the latest calls as a test."""

import filecmp
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from gamemcp import ToolError, files, tool
from gamemcp._builtin.core_game import CoreContext
from gamemcp._builtin.queries import check_query
from gamemcp._builtin.scenarios.from_calls import StepMaker
from gamemcp._builtin.scenarios.recording import RECENT_CALLS, RecentCall
from gamemcp._builtin.scenarios.steps import Step
from gamemcp._builtin.scenarios.writing import scenario_text

MAX_COPIED_BYTES = 1024 * 1024 * 1024
_NOTHING_CHECKED = (
    "This scenario checks no result: it fails only if a call does. "
    "Make a call that reads the outcome, and save again with `expect`."
)


@tool(
    group="scenarios",
    recorded=False,
    timeout=300,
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

    It expects the verdicts that came, such as a playtest's, and saves beside the file what the calls started from. A
    call that failed must succeed, so the test fails until the bug is fixed.
    """
    given = files.caller_path(path)
    target = ctx.writable(given if given.suffix.lower() == ".toml" else f"{given}.toml")
    calls = list(ctx.game.recorder.calls)[-last:]
    if not calls:
        raise ToolError("nothing_to_save", "This server has run no game call yet. Make the calls first.", cause="state")
    host = ctx.game.host
    maker = StepMaker(calls, host.secrets, host.workspace)
    steps = maker.steps(keep_errors=keep_errors)
    if expect:
        for query in expect:
            check_query(query)
        steps[-1].expect = maker.convert(expect, None)
    host.workspace.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".scenario-", dir=host.workspace) as staging:
        folder = Path(staging, f"{target.stem}.files").resolve()
        steps = await _starting_steps(ctx, calls, folder, maker) + steps
        text = scenario_text(target.stem, steps)
        copies = await host.in_thread(_copies, calls, folder, host.workspace.resolve(), target.parent)
        # A test is not an export that can be made again, so no two saves share an origin.
        async with ctx.replacing([target, *copies], overwrite=overwrite, origin=str(time.time_ns())) as replaced:
            await host.in_thread(_write, target, text, copies)
    checks = sum(len(step.expect or {}) + len(step.until or {}) + bool(step.expect_error) for step in steps)
    more = {
        "savedBeside": sorted({copy.relative_to(target.parent).parts[0] for copy in copies}),
        "replaced": replaced[:20],
        "needsVariables": sorted(set(re.findall(r"GAMEMCP_SECRET_\w+", text))),
        "warning": None if checks else _NOTHING_CHECKED,
    }
    saved = {"path": target, "steps": [step.tool for step in steps], "checks": checks}
    return saved | {"command": f'gamemcp run "{target}"'} | {key: value for key, value in more.items() if value}


async def _starting_steps(ctx: CoreContext, calls: Sequence[RecentCall], folder: Path, maker: StepMaker) -> list[Step]:
    games = ctx.game.server.games
    steps = []
    for game in games:
        if first := next((call for call in calls if call.game is game), None):
            for action in await games.ask(game, "starting_point", ctx.for_game(game), folder, first.started):
                steps.append(
                    Step.model_construct(tool=action.tool, arguments=maker.convert(dict(action.arguments), None))
                )
    return steps


def _copies(calls: Sequence[RecentCall], staged: Path, workspace: Path, beside: Path) -> dict[Path, Path]:
    """The source of each file to be put beside the scenario: the games' starting points, and what the calls read."""
    copies = {beside / file.relative_to(staged.parent): file for file in _files_in(staged)}
    for path in {path for call in calls for path in call.paths_read if workspace in path.parents}:
        for file in _files_in(path):
            # A newer one was made by the steps, which will make it again.
            if file.stat().st_mtime < calls[0].started:
                copies[beside / file.relative_to(workspace)] = file
    if sum(file.stat().st_size for file in copies.values()) > MAX_COPIED_BYTES:
        message = f"The calls start from more than {MAX_COPIED_BYTES >> 30} GB of files. Save fewer with `last`."
        raise ToolError("too_large", message, executed=False)
    return {copy: file for copy, file in copies.items() if not (copy.is_file() and filecmp.cmp(copy, file, False))}


def _files_in(path: Path) -> Iterator[Path]:
    return (file for file in [path, *(path.rglob("*") if path.is_dir() else ())] if file.is_file())


def _write(target: Path, text: str, copies: dict[Path, Path]) -> None:
    for copy, file in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    files.write_atomic(target, text)

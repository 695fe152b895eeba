"""`gamemcp run`."""

import dataclasses
import functools
import shutil
import sys
import tempfile
import time
from pathlib import Path

import rich_click as click

from gamemcp import files
from gamemcp._base.errors import config_error
from gamemcp._base.folders import Folders
from gamemcp._builtin.scenarios.runner import Outcome, run_steps
from gamemcp._builtin.scenarios.steps import Step
from gamemcp._cli.calls import report_problems, save_media
from gamemcp._cli.scenarios.junit import junit_report
from gamemcp._cli.scenarios.reading import Scenario, read_scenario
from gamemcp._cli.shared import CommandWithPluginOptions, runtime_options, with_runtime
from gamemcp._jobs.call import Call
from gamemcp._runtime.options import Options
from gamemcp._runtime.replies import take_events
from gamemcp._runtime.runtime import Runtime

_KEEP_SCRATCH_SECONDS = 24 * 3600
_MARKS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "skipped": ("-", "yellow")}


@click.command(cls=CommandWithPluginOptions)
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write a JUnit XML report here.")
@click.option("--real-workspace", is_flag=True, help="Write to your own workspace and state, not to scratch folders.")
@runtime_options
def run(options: Options, paths: tuple[Path, ...], junit: Path | None, real_workspace: bool) -> None:
    """Replay scenarios, with no model. Exits with 1 if a step fails, and with 2 if a file is not a scenario.

    A folder stands for the .toml files in it. Each scenario gets a server and a scratch workspace of its own.
    """
    scenarios = [(path, read_scenario(path)) for given in paths for path in _files_meant(given)]
    runs = []
    for path, scenario in scenarios:
        click.echo(f"{click.style(scenario.name, bold=True)} ({path})")
        scratch = None if real_workspace else _new_scratch()
        own = dataclasses.replace(options, scratch=scratch, read_from=path.absolute().parent)
        outcomes, notes = with_runtime(own, functools.partial(_play, scenario))
        _print(outcomes, notes)
        runs.append((scenario.name, outcomes))
    if junit is not None:
        files.write_atomic(junit, junit_report(runs))
    failed = sum(any(outcome.status == "failed" for outcome in outcomes) for _, outcomes in runs)
    click.secho(f"{len(runs) - failed} passed, {failed} failed", fg="red" if failed else "green", bold=True)
    sys.exit(1 if failed else 0)


def _new_scratch() -> Path:
    """It is kept for a day, so that what the run made can be looked at."""
    runs = Folders.find().cache / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    for earlier in runs.iterdir():
        if (stamp := files.stamp(earlier)) and time.time() - stamp.modified_ns / 1e9 > _KEEP_SCRATCH_SECONDS:
            shutil.rmtree(earlier, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=runs))


def _files_meant(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted(child for child in path.iterdir() if child.suffix.lower() == ".toml"):
        return found
    raise config_error(f"{path} holds no .toml file.")


async def _play(scenario: Scenario, runtime: Runtime) -> tuple[list[Outcome], list[str]]:
    report_problems(runtime)
    made = Call("cli")

    async def show(position: int, step: Step) -> None:
        if sys.stderr.isatty():
            click.secho(f"\r\x1b[K  {position + 1}/{len(scenario.steps)} {step.tool}", err=True, nl=False, dim=True)

    outcomes = await run_steps(scenario.steps, functools.partial(runtime.dispatcher.call, call=made), on_step=show)
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)
    media = [item for outcome in outcomes if outcome.result for item in outcome.result.media]
    notes = [f"Saved {save_media(item, runtime.workspace)}" for item in media]
    if any(outcome.status == "failed" for outcome in outcomes) and (events := take_events(made.games)):
        notes += [f"The game's {event['kind']}: {event['text']}" for event in events["events"]]
    return outcomes, notes


def _print(outcomes: list[Outcome], notes: list[str]) -> None:
    for number, outcome in enumerate(outcomes, 1):
        mark, colour = _MARKS[outcome.status]
        timing = "skipped" if outcome.status == "skipped" else f"{outcome.seconds:.2f} s"
        name = outcome.step.tool + (f" as {outcome.step.id}" if outcome.step.id else "")
        click.echo(f"  {click.style(mark, fg=colour, bold=True)} {number}. {name} {click.style(timing, dim=True)}")
        for line in outcome.explanation():
            click.secho(f"      {line}", fg="red")
    for note in notes:
        click.echo(f"  {note}")

"""`gamemcp run`."""

import glob
import shutil
import sys
import tempfile
import time
from pathlib import Path

import rich_click as click

from gamemcp import files
from gamemcp._base.errors import config_error
from gamemcp._base.folders import Folders
from gamemcp._cli.scenarios.html_report import HTML_MARK, event_line, html_report
from gamemcp._cli.scenarios.junit import JUNIT_MARK, junit_report
from gamemcp._cli.scenarios.reading import read_scenario
from gamemcp._cli.scenarios.replay import Replay, replay
from gamemcp._cli.shared import CommandWithPluginOptions, runtime_options
from gamemcp._runtime.options import Options

_KEEP_SCRATCH_SECONDS = 24 * 3600
_MARKS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "skipped": ("-", "yellow")}
_MOST_EVENTS_PRINTED = 50
_REPORT_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(cls=CommandWithPluginOptions)
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--junit", type=_REPORT_FILE, help="Also write a JUnit XML report here.")
@click.option("--report", type=_REPORT_FILE, help="Also write an HTML page here, with checks, events and pictures.")
@click.option("--real-workspace", is_flag=True, help="Write to your own workspace and state, not to scratch folders.")
@runtime_options
def run(
    options: Options, paths: tuple[Path, ...], junit: Path | None, report: Path | None, real_workspace: bool
) -> None:
    """Replay scenarios, with no model. Exits with 1 if a step fails, and with 2 if a file is not a scenario.

    A folder stands for the .toml files in it. Each scenario gets a server and a scratch workspace of its own.
    """
    scenarios = [(path, read_scenario(path)) for given in paths for path in _files_meant(given)]
    if junit is not None and report is not None and junit.resolve() == report.resolve():
        raise config_error("--junit and --report name the same file. Give each its own.")
    _check_replaceable(junit, JUNIT_MARK)
    _check_replaceable(report, HTML_MARK)
    replays = []
    for path, scenario in scenarios:
        click.echo(f"{click.style(scenario.name, bold=True)} ({path})")
        replays.append(replay(scenario, options, None if real_workspace else _new_scratch(), path.absolute().parent))
        _print(replays[-1])
    if junit is not None:
        files.write_atomic(junit, junit_report([(one.name, one.outcomes) for one in replays]))
    if report is not None:
        files.write_atomic(report, html_report(replays).encode(errors="replace"))
    failed = sum(one.failed for one in replays)
    click.secho(f"{len(replays) - failed} passed, {failed} failed", fg="red" if failed else "green", bold=True)
    sys.exit(1 if failed else 0)


def _check_replaceable(path: Path | None, mark: bytes) -> None:
    """An earlier report has `mark` near its start. `--junit *.toml` must not cost the first scenario."""
    if path is not None and path.is_file():
        with path.open("rb") as stream:
            start = stream.read(200)
        if start and mark not in start:
            raise config_error(f"{path} exists, and is not such a report. Choose another name.")


def _new_scratch() -> Path:
    """It is kept for a day, so that what the run made can be looked at."""
    runs = Folders.find().cache / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    for earlier in runs.iterdir():
        if (stamp := files.stamp(earlier)) and time.time() - stamp.modified_ns / 1e9 > _KEEP_SCRATCH_SECONDS:
            shutil.rmtree(earlier, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=runs))


def _files_meant(path: Path) -> list[Path]:
    if not path.exists():
        # The shells of Windows leave wildcards to the program.
        return sorted(map(Path, glob.glob(str(path)))) or [path]  # noqa: PTH207
    if not path.is_dir():
        return [path]
    if found := sorted(child for child in path.iterdir() if child.suffix.lower() == ".toml"):
        return found
    raise config_error(f"{path} holds no .toml file.")


def _print(done: Replay) -> None:
    for number, outcome in enumerate(done.outcomes, 1):
        mark, colour = _MARKS[outcome.status]
        timing = "skipped" if outcome.status == "skipped" else f"{outcome.seconds:.2f} s"
        name = outcome.step.tool + (f" as {outcome.step.id}" if outcome.step.id else "")
        click.echo(f"  {click.style(mark, fg=colour, bold=True)} {number}. {name} {click.style(timing, dim=True)}")
        for line in outcome.explanation():
            click.secho(f"      {line}", fg="red")
    events = [event for outcome in done.outcomes for event in outcome.events] if done.failed else []
    # Errors are the last to be left out.
    shown = sorted(events, key=lambda event: event["kind"] == "error")[-_MOST_EVENTS_PRINTED:]
    for note in [*done.notes, *(f"The game's {event_line(event)}" for event in events if event in shown)]:
        click.echo(f"  {note}")

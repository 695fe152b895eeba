"""`gamemcp doctor`."""

import dataclasses
import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

import anyio
import rich_click as click

from gamemcp._base.errors import ToolError
from gamemcp._base.results import encode_json
from gamemcp._base.version import __version__
from gamemcp._base.wsl import WINDOWS_PYTHON, WSL_ADVICE, in_wsl
from gamemcp._capabilities.grants import read_grants
from gamemcp._cli.clients.known import SERVE_ARGUMENTS
from gamemcp._cli.shared import config_option, only_option, parse_assignments, set_option, split_commas, with_runtime
from gamemcp._plugins.game import Check, Game, GameSource
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import Runtime

Report = dict[str, Sequence[Check]]

_SERVER = "game-mcp"
_MARKS = {"ok": ("✓", "green"), "warn": ("!", "yellow"), "fail": ("✗", "red")}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the checks as JSON.")
@only_option
@set_option
@config_option
def doctor(as_json: bool, only: str | None, assignments: tuple[str, ...], config: Path | None) -> None:
    """Check each installed game end to end, with the fix beside each failure. Exits with 1 if any check fails."""
    plugins = None if only is None else split_commas([only])
    try:
        report = with_runtime(Options(only=plugins, settings=parse_assignments(assignments), config=config), _examine)
    except ToolError as error:
        report = {_SERVER: [Check("settings", "fail", error.message, "Mend that, then run gamemcp doctor again.")]}
    healthy = not any(check.status == "fail" for checks in report.values() for check in checks)
    if as_json:
        rows = [{"game": name, **dataclasses.asdict(check)} for name, checks in report.items() for check in checks]
        click.echo(encode_json({"ok": healthy, "checks": rows}).decode())
    else:
        _print(report)
    sys.exit(0 if healthy else 1)


async def _examine(runtime: Runtime) -> Report:
    subjects: dict[str, Game | GameSource] = {
        f"{plugin.name} plugin": source
        for plugin in runtime.plugins.working
        for source in runtime.server.games.sources(plugin.name)
    }
    subjects |= {game.id: game for game in runtime.server.games}
    report: Report = {_SERVER: _server_checks(runtime), **dict.fromkeys(subjects, ())}

    async def ask(name: str, subject: Game | GameSource) -> None:
        try:
            report[name] = await runtime.server.games.ask(subject, "doctor")
        except ToolError as error:
            report[name] = [Check("checks", "fail", error.message, f"Run: gamemcp setup {name.split()[0]}")]

    if sys.stderr.isatty():
        click.secho(f"Checking {', '.join(subjects)}…", err=True, dim=True)
    async with anyio.create_task_group() as group:
        for name, subject in subjects.items():
            group.start_soon(ask, name, subject)
    mask = runtime.secrets.mask
    return {
        name: [dataclasses.replace(check, detail=mask(str(check.detail)), fix=mask(str(check.fix))) for check in checks]
        for name, checks in report.items()
    }


def _server_checks(runtime: Runtime) -> list[Check]:
    config = runtime.config_file
    checks = [
        Check("version", "ok", f"{__version__} on Python {platform.python_version()} ({sys.executable})"),
        Check("config", "ok", str(config) if config.exists() else f"defaults; {config} does not exist"),
        _workspace_check(runtime.workspace),
    ]
    try:
        checks.append(Check("grants", "ok", ", ".join(read_grants(runtime.folders.grants_file).allow) or "none"))
    except ToolError as error:
        checks.append(Check("grants", "fail", error.message, f"Delete {runtime.folders.grants_file}"))
    for problem in runtime.server.problems():
        if problem["subject"].startswith("plugin "):
            checks.append(Check(problem["subject"], "fail", problem["problem"], "'gamemcp plugins' has the traceback."))
        else:
            checks.append(Check(problem["subject"], "warn", problem["problem"]))
    if in_wsl():
        entry = encode_json({"command": WINDOWS_PYTHON, "args": SERVE_ARGUMENTS}).decode()
        checks.append(Check("WSL", "warn", WSL_ADVICE, f"Give your client this entry: {entry}"))
    if len(runtime.plugins.installed) == 1:
        checks.append(Check("plugins", "warn", "No game is installed.", 'In the checkout, run: pip install ".[all]"'))
    return checks


def _workspace_check(workspace: Path) -> Check:
    existing = next(folder for folder in (workspace, *workspace.parents) if folder.exists())
    if existing.is_dir() and os.access(existing, os.W_OK):
        return Check("workspace", "ok", str(workspace))
    return Check("workspace", "fail", f"{existing} is not a writable folder.", "Set 'workspace' in config.toml.")


def _print(report: Report) -> None:
    for name, checks in report.items():
        click.secho(name, bold=True)
        for check in checks:
            mark, colour = _MARKS[check.status]
            click.echo(f"  {click.style(mark, fg=colour, bold=True)} {check.name}: {check.detail}".removesuffix(": "))
            if check.fix and check.status != "ok":
                click.secho("\n".join(f"      {line}" for line in f"Fix: {check.fix}".splitlines()), fg="cyan")

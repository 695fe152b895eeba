"""`gamemcp install`."""

import os
import sys
from pathlib import Path
from typing import Any

import rich_click as click

from gamemcp import files
from gamemcp._base.wsl import WINDOWS_PYTHON, WSL_ADVICE, in_wsl
from gamemcp._cli.calls import report_problems
from gamemcp._cli.clients.entries import ServerList
from gamemcp._cli.clients.known import CLIENTS, SERVE_ARGUMENTS, Client
from gamemcp._cli.shared import allow_option, only_option, split_commas, tools_option, with_runtime
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import Runtime


@click.command(epilog=f"Clients: {', '.join(CLIENTS)}.")
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENTS), case_sensitive=False))
@click.option("--print", "print_only", is_flag=True, help="Print the entry, and change no file.")
@click.option("--remove", is_flag=True, help="Take the entry out again.")
@click.option("--project", is_flag=True, help="Use the client's file in the current folder, not the user's.")
@only_option
@tools_option
@allow_option
def install(
    name: str,
    print_only: bool,
    remove: bool,
    project: bool,
    only: str | None,
    tools: str | None,
    allow: tuple[str, ...],
) -> None:
    """Add game-mcp to an MCP client. Its file is backed up, and its other entries and comments are kept."""
    client = CLIENTS[name]
    path = _file_of(client, project)
    if remove:
        if print_only or only or tools or allow:
            raise click.UsageError("--remove takes no option but --project.")
        servers = ServerList(path, client.key)
        changed = _write(path, servers.original, servers.without_entry())
        click.echo(f"Removed game-mcp from {path}" if changed else f"game-mcp is not in {path}")
        return
    plugins = None if only is None else split_commas([only])
    options = Options(only=plugins, tools=tools or "starter", allow=split_commas(allow))
    # Loading the plugins refuses now what would otherwise fail inside the client, out of sight.
    warnings = with_runtime(options, _warnings)
    arguments = _serve_arguments(options)
    if print_only:
        click.echo(f"For {path}:", err=True)
        click.echo(ServerList(path, client.key, "").with_entry(_fields(client, arguments, None)).strip())
    else:
        servers = ServerList(path, client.key)
        changed = _write(path, servers.original, servers.with_entry(_fields(client, arguments, servers.entry)))
        done = f"Added game-mcp to {path}. Restart {client.title}." if changed else f"{path} is already up to date."
        click.secho(done, fg="green")
    for warning in warnings:
        click.secho(f"Warning: {warning}", fg="yellow", err=True)
    if in_wsl():
        windows_entry = {**client.fields, "command": WINDOWS_PYTHON, "args": arguments}
        click.secho(f"\n{WSL_ADVICE} Then use this entry:", fg="yellow", err=True)
        click.echo(ServerList(path, client.key, "").with_entry(windows_entry).strip(), err=True)


def _file_of(client: Client, project: bool) -> Path:
    if not project:
        return client.user_file()
    if client.project_file is None:
        raise click.UsageError(f"{client.title} has no file for a project. Leave out --project.")
    return Path.cwd() / client.project_file


async def _warnings(runtime: Runtime) -> list[str]:
    games = runtime.server.games
    found = [f"{game.name}: {text}" for game in games for text in await games.attempt(game, "limitations") or ()]
    report_problems(runtime)
    return found


def _serve_arguments(options: Options) -> list[str]:
    arguments = list(SERVE_ARGUMENTS)
    if options.only is not None:
        arguments += ["--only", ",".join(options.only)]
    if options.tools != "starter":
        arguments += ["--tools", options.tools]
    return arguments + [word for capability in options.allow for word in ("--allow", capability)]


def _fields(client: Client, arguments: list[str], existing: dict[str, Any] | None) -> dict[str, Any]:
    existing = existing or {}
    # Absolute, since desktop clients lack the shell's PATH. Not resolved: a link is what marks a virtual environment.
    fields: dict[str, Any] = {name: value for name, value in client.fields.items() if name not in existing}
    fields |= {"command": str(Path(sys.executable).absolute()), "args": arguments}
    if home := os.environ.get("GAMEMCP_HOME"):
        fields["env"] = {**(existing.get("env") or {}), "GAMEMCP_HOME": str(Path(home).expanduser().absolute())}
    return fields


def _write(path: Path, before: str, after: str) -> bool:
    if after == before:
        return False
    if path.exists():
        click.echo(f"Kept a copy as {files.back_up(path)}")
    files.write_atomic(path, after)
    return True

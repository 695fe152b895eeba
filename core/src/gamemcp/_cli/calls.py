"""`gamemcp tools` and `gamemcp call`."""

import json
import math
import mimetypes
import re
import secrets
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import rich_click as click
from click import get_current_context
from click.core import ParameterSource

from gamemcp import files
from gamemcp._base.errors import ToolError
from gamemcp._base.results import Media, Result, encode_json
from gamemcp._cli.shared import CommandWithPluginOptions, print_table, runtime_options, with_runtime
from gamemcp._jobs.call import Call
from gamemcp._plugins.served_tools import ServedTool
from gamemcp._runtime.options import Options
from gamemcp._runtime.replies import result_text, take_events
from gamemcp._runtime.runtime import Runtime

_SEARCH_RESULTS = 15


@click.command(cls=CommandWithPluginOptions)
@click.argument("query", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print full definitions, with their schemas.")
@runtime_options
def tools(options: Options, query: tuple[str, ...], as_json: bool) -> None:
    """List every tool, or search them in plain words. With --tools, show only what a client would be shown."""
    narrowed = get_current_context().get_parameter_source("tools") is not ParameterSource.DEFAULT

    async def find(runtime: Runtime) -> list[ServedTool]:
        await runtime.server.tools.refresh(runtime.server.games.usable)
        report_problems(runtime)
        entries = runtime.listing.entries() if narrowed else list(runtime.server.tools)
        if not query:
            return entries
        names = {entry.name for entry in entries}
        found = await runtime.server.tools.search(" ".join(query))
        return [entry for entry in found if entry.name in names][:_SEARCH_RESULTS]

    entries = with_runtime(options, find)
    if as_json:
        click.echo(encode_json([entry.definition() for entry in entries]).decode())
    elif entries:
        rows = [(e.name, e.game.id, ", ".join(f"{e.game.id}.{n}" for n in e.tool.requires), e.summary) for e in entries]
        print_table(["Tool", "Game", "Needs", "What it does"], rows)
    else:
        click.echo("No tool matches. Try other words, or 'gamemcp tools' for all of them.")


@click.command(cls=CommandWithPluginOptions)
@click.argument("tool")
@click.argument("arguments", metavar="[KEY=VALUE... | JSON]", nargs=-1)
@runtime_options
def call(options: Options, tool: str, arguments: tuple[str, ...]) -> None:
    """Make one call, wait for any job that it starts, and print its result. Exits with 1 if the tool fails.

    Give each argument as KEY=VALUE, such as name=door position=1,0,2 properties.Max=3, or all as one JSON object; '-'
    reads that from stdin. Pictures are saved in the workspace. Their paths, progress and events go to stderr.
    """
    pairs = [word.partition("=") for word in arguments]
    as_pairs = all(equals and re.fullmatch(r"[\w.-]+", key) for key, equals, _ in pairs)
    text = " ".join(arguments)
    given = {} if as_pairs else _parse_json(sys.stdin.buffer.read() if text == "-" else text)

    async def run(runtime: Runtime) -> Result:
        report_problems(runtime)
        if as_pairs:
            declared: dict[str, Any] = {}
            with suppress(ToolError):
                declared = (await runtime.server.tools.resolve(tool)).tool.input_schema["properties"]
            for key, _, value in pairs:
                _put(given, key, value, declared)
        made = Call("cli", show_progress)
        result = await runtime.dispatcher.call(tool, given, made)
        for job in runtime.server.jobs.all():
            ended = await job.wait(math.inf) or result
            made.games |= dict.fromkeys(job.games)
            if ended.is_error or (isinstance(result.value, dict) and result.value.get("job_id") == job.id):
                result = ended
        if events := take_events(made.games):
            click.echo(encode_json(events).decode(), err=True)
        for item in result.media:
            click.echo(f"Saved {save_media(item, runtime.workspace)}", err=True)
        return result

    result = with_runtime(options, run)
    printed = result_text(result).decode()
    if sys.stdout.isatty() and not isinstance(result.value, str):
        from rich import print_json

        print_json(printed)
    else:
        click.echo(printed)
    sys.exit(1 if result.is_error else 0)


def report_problems(runtime: Runtime) -> None:
    for problem in runtime.server.problems():
        click.echo(f"Warning: {problem['subject']}: {problem['problem']}", err=True)


async def show_progress(done: float, total: float | None, message: str | None) -> None:
    click.secho(f"{f'{done / total:4.0%}' if total else '    '} {message or ''}", err=True, dim=True)


def _put(arguments: dict[str, Any], key: str, text: str, declared: dict[str, Any]) -> None:
    """The value is text where the tool takes text, and otherwise JSON if it is that. A dot leads into an object."""
    name, dot, rest = key.partition(".")
    if dot and key not in declared:
        if not isinstance(inner := arguments.setdefault(name, {}), dict):
            raise click.UsageError(f"{name} is given both whole and in parts.")
        _put(inner, rest, text, declared.get(name, {}).get("properties", {}))
        return
    arguments[key] = text
    if declared.get(key, {}).get("type") != "string":
        with suppress(ValueError, RecursionError):
            arguments[key] = json.loads(text)


def _parse_json(text: str | bytes) -> dict[str, Any]:
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(
            f"The arguments are not JSON ({error}). If your shell strips the quotes, write them as KEY=VALUE."
        ) from None
    if not isinstance(arguments, dict):
        raise click.UsageError('The arguments must be a JSON object, such as {"gameId": "bevy"}.')
    return arguments


def save_media(item: Media, workspace: Path) -> Path:
    suffix = mimetypes.guess_extension(item.mime_type) or ".bin"
    path = workspace / "pictures" / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}{suffix}"
    files.write_atomic(path, item.data)
    return path

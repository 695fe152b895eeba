"""`gamemcp plugins`."""

from typing import Any

import rich_click as click

from gamemcp._base.results import encode_json
from gamemcp._base.version import __version__
from gamemcp._cli.shared import print_table, with_runtime
from gamemcp._registry.listing import CORE_ID
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import Runtime


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def plugins(as_json: bool) -> None:
    """List the installed plugins with their versions, and the traceback of any that did not load."""
    found = with_runtime(Options(), _described)
    if as_json:
        click.echo(encode_json(found).decode())
        return
    print_table(
        ["Plugin", "Package", "Version", "Tools", "State"],
        [(row["name"], row["distribution"], row["version"], row["tools"], row["error"] or "loaded") for row in found],
    )
    for row in found:
        if row["traceback"]:
            click.secho(f"\n{row['name']} did not load:", fg="red", bold=True)
            click.echo(row["traceback"].rstrip())


async def _described(runtime: Runtime) -> list[dict[str, Any]]:
    entries = list(runtime.server.tools)
    return [
        plugin.as_json()
        | ({"distribution": "game-mcp-core", "version": __version__} if plugin.name == CORE_ID else {})
        | {"tools": sum(entry.game.host.name == plugin.name for entry in entries)}
        for plugin in runtime.plugins.all
    ]

"""The `demo` command."""

import json
import os
import sys
import tempfile
from pathlib import Path

import anyio
import click

from gamemcp_bevy.server.demo.castle import castle_calls

_PICTURE = {"width": 1120, "height": 700}


@click.command()
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="castle.png",
    show_default=True,
    help="Where to save the picture.",
)
@click.option("--overwrite", is_flag=True, help="Replace a file that the demo did not write.")
def demo(output: Path, overwrite: bool) -> None:
    """Build a castle in Bevy through a real MCP client, and save its picture."""
    with tempfile.TemporaryDirectory() as scratch:
        worked, text = anyio.run(_build_castle, output.resolve(), overwrite, scratch)
    if not worked:
        raise click.ClickException(text)
    click.echo(text)


async def _build_castle(output: Path, overwrite: bool, scratch: str) -> tuple[bool, str]:
    """Whether it worked, and the picture's path or else why not: an exception would leave the client in groups."""
    from mcp import Client, StdioServerParameters

    # A slow renderer must not turn the screenshot into a background job.
    options = ["--only=bevy", "--allow=bevy.write", "--set=bevy.headless=true", "--set=job_after_seconds=600"]
    # The SDK's client warns of each call to a tool that is not listed.
    options.append("--tools=bevy")
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "gamemcp", "serve", *options], env=dict(os.environ)
    )
    # Saved, so that the castle is not offered as the user's unsaved work.
    save = ("gen_save_world", {"name": "castle", "path": scratch})
    picture = ("gen_export_screenshot", {"path": str(output), "overwrite": overwrite, **_PICTURE})
    async with Client(server) as client:
        for tool, arguments in [*castle_calls(), save, picture]:
            subject = f"{len(arguments['entities'])} shapes" if "entities" in arguments else arguments.get("name", "")
            click.echo(f"{tool} {subject}".strip(), err=True)
            result = await client.call_tool(tool, arguments)
            text = next(block.text for block in result.content if block.type == "text")
            if result.is_error:
                return False, json.loads(text)["message"].replace("pass overwrite", "pass --overwrite")
        return True, json.loads(text)["path"]

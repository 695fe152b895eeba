"""The `demo` command."""

import base64
import os
import sys
from pathlib import Path

import anyio
import click

from gamemcp.files import write_atomic
from gamemcp_bevy.demo.castle import castle_calls

_PICTURE = {"width": 1120, "height": 700}


@click.command()
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="castle.png",
    show_default=True,
    help="Where to save the picture.",
)
def demo(output: Path) -> None:
    """Build a castle in Bevy through a real MCP client, and save its picture."""
    picture = anyio.run(_build_castle)
    if isinstance(picture, str):
        raise click.ClickException(picture)
    try:
        write_atomic(output, picture)
    except OSError as error:
        raise click.FileError(str(output), error.strerror) from error
    click.echo(output.resolve())


async def _build_castle() -> bytes | str:
    """The picture, or why there is none: an exception would leave the client wrapped in groups."""
    from mcp import Client, StdioServerParameters

    # A slow renderer must not turn the screenshot into a background job.
    options = ["--only", "bevy", "--set", "bevy.headless=true", "--set", "job_after_seconds=600"]
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "gamemcp", "serve", *options], env=dict(os.environ)
    )
    async with Client(server) as client:
        for tool, arguments in [*castle_calls(), ("gen_screenshot", _PICTURE)]:
            subject = f"{len(arguments['entities'])} shapes" if "entities" in arguments else arguments.get("name", "")
            click.echo(f"{tool} {subject}".strip(), err=True)
            result = await client.call_tool(tool, arguments)
            if result.is_error:
                return next(block.text for block in result.content if block.type == "text")
        return next(base64.b64decode(block.data) for block in result.content if block.type == "image")

"""`gamemcp serve`."""

import anyio
import rich_click as click

from gamemcp._base.standard_streams import diverted_stdout
from gamemcp._cli.shared import CommandWithPluginOptions, runtime_options
from gamemcp._runtime.options import Options
from gamemcp._server.deferred_models import built_on_first_use


@click.command(cls=CommandWithPluginOptions)
@click.option("--http", metavar="[HOST:]PORT", help="Serve /mcp and legacy /sse over HTTP instead of stdio.")
@click.option("--connect", metavar="URL", help="Relay stdio to a running 'serve --http', to share its games.")
@click.option("--no-token", is_flag=True, help="With --http, let any program on this machine call without a token.")
@runtime_options
def serve(options: Options, http: str | None, connect: str | None, no_token: bool) -> None:
    """Run the MCP server. An MCP client starts this for you once it is installed there."""
    if connect is not None and (http is not None or options != Options(allow=[])):
        raise click.UsageError(
            "--connect only relays: plugins, grants and settings belong to the server that it connects to. "
            "Give those options to that server."
        )
    if no_token and http is None:
        raise click.UsageError("--no-token goes with --http.")
    address = None if http is None else _parse_address(http)
    with diverted_stdout() as stdout:
        with built_on_first_use():
            from gamemcp._server import serve as server

        if connect is None:
            anyio.run(lambda: server.serve(options, address, stdout, no_token=no_token))
        else:
            anyio.run(server.relay, connect, stdout)


def _parse_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) <= 65535):
        raise click.UsageError(f"--http takes a port or HOST:PORT, such as 8765, not '{text}'.")
    return host.strip("[]") or "127.0.0.1", int(port)

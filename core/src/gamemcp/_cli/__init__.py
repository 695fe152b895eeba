"""The command line. A command's module is imported only when that command is wanted."""

import importlib
import io
import sys
from functools import cached_property
from typing import Any

import rich_click as click

from gamemcp._base.errors import ToolError, sole_exception
from gamemcp._base.version import __version__
from gamemcp._cli.shared import ask_installed_plugins

_COMMANDS = {
    "setup": "setup",
    "install": "install",
    "doctor": "doctor",
    "serve": "serve",
    "tools": "calls",
    "call": "calls",
    "run": "run",
    "allow": "grants",
    "deny": "grants",
    "plugins": "plugins",
    "new-plugin": "new_plugin",
}
EXIT_FAILED = 1
EXIT_MISCONFIGURED = 2


class _Commands(click.RichGroup):
    @cached_property
    def _from_plugins(self) -> dict[str, Any]:
        return {command.name: command for _, command in ask_installed_plugins("gamemcp_commands")}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*_COMMANDS, *self._from_plugins]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name in _COMMANDS:
            return getattr(importlib.import_module(f"{__name__}.{_COMMANDS[cmd_name]}"), cmd_name.replace("-", "_"))
        return self._from_plugins.get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as caught:
            error = sole_exception(caught)
            if isinstance(error, ToolError):
                click.echo(f"{click.style('Error:', fg='red', bold=True)} {error.message}", err=True)
                ctx.exit(EXIT_MISCONFIGURED if error.code == "config_invalid" else EXIT_FAILED)
            if isinstance(error, OSError) and error.filename:
                click.echo(
                    f"{click.style('Error:', fg='red', bold=True)} {error.filename}: {error.strerror}.", err=True
                )
                ctx.exit(EXIT_FAILED)
            raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="game-mcp")
def gamemcp() -> None:
    """One MCP server that lets an AI assistant see and drive a running game.

    Start with 'gamemcp setup GAME', then 'gamemcp install CLIENT'.
    """
    # Piped output on Windows is in a legacy code page, which cannot hold what games print.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

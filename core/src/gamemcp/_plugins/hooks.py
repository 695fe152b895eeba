"""The hooks that a plugin may implement.

A plugin is a module named by an entry point in the group `gamemcp`. Mark each hook with `@hookimpl`; a hook may leave
out any parameter. Hooks must be cheap, since they run before the server can answer. One that raises, hangs or returns
the wrong type costs only its own plugin.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from gamemcp._base.results import Result
from gamemcp._base.settings import Settings
from gamemcp._plugins.context import Context
from gamemcp._plugins.game import Game, GameSource
from gamemcp._plugins.host import Host
from gamemcp._plugins.resources import Prompt, Resource
from gamemcp._plugins.server import Server
from gamemcp._registry.tools import Tool

if TYPE_CHECKING:
    import click

hookspec = pluggy.HookspecMarker("gamemcp")
hookimpl = pluggy.HookimplMarker("gamemcp")


@dataclass(frozen=True)
class SettingOption:
    """A flag of `serve`, `tools`, `call` and `run` that is short for `--set <plugin>.<key>=VALUE`."""

    flag: str
    key: str
    help: str
    metavar: str = "VALUE"


class Hooks:
    @hookspec
    def gamemcp_settings(self) -> type[Settings]:
        """The model of the plugin's table in config.toml, which is named after its entry point. Called first."""
        raise NotImplementedError

    @hookspec
    def gamemcp_games(self, host: Host[Any], server: Server) -> Iterable[Game] | GameSource:
        """The plugin's games, or a source of games that come and go. Called once, after the settings are read."""
        raise NotImplementedError

    @hookspec
    async def gamemcp_call(
        self,
        host: Host[Any],
        server: Server,
        ctx: Context[Game],
        tool: Tool,
        arguments: Mapping[str, Any],
        proceed: Callable[[], Awaitable[Result]],
    ) -> Result:
        """Surrounds every call of every game, once its arguments and capabilities have been checked.

        `await proceed()` runs the tool, once at most, and gives its result, which may be a failure. Return that or
        another, or raise `ToolError` to refuse. The hook has 10 seconds before `proceed` and 10 after.
        """
        raise NotImplementedError

    @hookspec
    def gamemcp_instructions(self, host: Host[Any], server: Server) -> str:
        """A few lines for the server's instructions, which every assistant reads on connecting."""
        raise NotImplementedError

    @hookspec
    def gamemcp_resources(self, host: Host[Any], server: Server) -> Iterable[Resource]:
        """MCP resources. Called on each listing and read. The core adds each game's state and guide."""
        raise NotImplementedError

    @hookspec
    def gamemcp_prompts(self, host: Host[Any], server: Server) -> Iterable[Prompt]:
        """MCP prompts. Called on each listing and read."""
        raise NotImplementedError

    @hookspec
    def gamemcp_example_requests(self) -> Path:
        """A TOML file of what users say when they need each tool: `chess_undo = ["oops, take that back"]`.

        A key may have the wildcards `*` and `?`. It is read at the first search.
        """
        raise NotImplementedError

    @hookspec
    def gamemcp_similarity(
        self, host: Host[Any], server: Server
    ) -> Callable[[str, Sequence[str]], Awaitable[Sequence[float]]] | None:
        """A model for the search for tools: given a query and texts, the cosine of the query with each.

        Asked at each search until some plugin has one. The texts seldom change, so keep their vectors.
        """
        raise NotImplementedError

    @hookspec
    def gamemcp_commands(self) -> Iterable[click.Command]:
        """Subcommands of `gamemcp`. Never called while serving, so import the command's code inside the hook."""
        raise NotImplementedError

    @hookspec
    def gamemcp_options(self) -> Iterable[SettingOption]:
        """Short forms for the plugin's settings on the command line."""
        raise NotImplementedError

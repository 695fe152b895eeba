"""The hooks that a plugin may implement, and the small types that they return.

A plugin is a module named by an entry point in the group `gamemcp`. Mark each hook with `@hookimpl`; a hook may leave
out the `host` parameter. Hooks must be cheap, since they run before the server can answer. One that raises costs only
its own plugin.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    import click

    from gamemcp._game import Game, GameSource
    from gamemcp._host import Host
    from gamemcp._settings import Settings

hookspec = pluggy.HookspecMarker("gamemcp")
hookimpl = pluggy.HookimplMarker("gamemcp")


@dataclass(frozen=True)
class Resource:
    """An MCP resource. `read` gives text, bytes, or a value to be written as JSON."""

    uri: str
    name: str
    read: Callable[[], Awaitable[Any]]
    description: str = ""
    mime_type: str = "text/plain"


@dataclass(frozen=True)
class Prompt:
    """An MCP prompt. `$name` in the template stands for an argument; `arguments` describes each, and all are needed."""

    name: str
    description: str
    template: str
    arguments: Mapping[str, str] = field(default_factory=dict)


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
    def gamemcp_games(self, host: Host[Any]) -> Iterable[Game] | GameSource:
        """The plugin's games, or a source of games that come and go. Called once, after the settings are read."""
        raise NotImplementedError

    @hookspec
    def gamemcp_instructions(self, host: Host[Any]) -> str:
        """A few lines for the server's instructions, which every assistant reads on connecting."""
        raise NotImplementedError

    @hookspec
    def gamemcp_resources(self, host: Host[Any]) -> Iterable[Resource]:
        """MCP resources. Called on each listing and read. The core adds each game's state and guide."""
        raise NotImplementedError

    @hookspec
    def gamemcp_prompts(self, host: Host[Any]) -> Iterable[Prompt]:
        """MCP prompts. Called on each listing and read."""
        raise NotImplementedError

    @hookspec
    def gamemcp_commands(self) -> Iterable[click.Command]:
        """Subcommands of `gamemcp`. Never called while serving, so import the command's code inside the hook."""
        raise NotImplementedError

    @hookspec
    def gamemcp_options(self) -> Iterable[SettingOption]:
        """Short forms for the plugin's settings on the command line."""
        raise NotImplementedError

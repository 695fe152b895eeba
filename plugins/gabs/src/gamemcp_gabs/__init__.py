"""game-mcp plugin: launch any game from GABS's config file, and talk to it over GABP. Every submodule is private."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gamemcp import GameSource, Host, Prompt, SettingOption, hookimpl
from gamemcp_gabs.guidance import INSTRUCTIONS, PROMPTS
from gamemcp_gabs.settings import GabsSettings
from gamemcp_gabs.source import ConfiguredGames

if TYPE_CHECKING:
    import click


@hookimpl
def gamemcp_settings() -> type[GabsSettings]:
    return GabsSettings


@hookimpl
def gamemcp_games(host: Host[GabsSettings]) -> GameSource:
    return ConfiguredGames(host)


@hookimpl
def gamemcp_instructions() -> str:
    return INSTRUCTIONS


@hookimpl
def gamemcp_prompts() -> list[Prompt]:
    return PROMPTS


@hookimpl
def gamemcp_options() -> list[SettingOption]:
    return [SettingOption("--configDir", "config_dir", "The folder that holds GABS's config.json.", "DIR")]


@hookimpl
def gamemcp_commands() -> list[click.Command]:
    from gamemcp_gabs.cli import games

    return [games]

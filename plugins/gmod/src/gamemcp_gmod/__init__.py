"""The game-mcp plugin for Garry's Mod. Its modules are not a public API: its tools and the addon's `MCP` table are."""

from collections.abc import Iterable
from pathlib import Path

from gamemcp import Game, Host, Prompt, hookimpl
from gamemcp_gmod import texts
from gamemcp_gmod.game import Gmod
from gamemcp_gmod.settings import GmodSettings

__all__: list[str] = []


@hookimpl
def gamemcp_settings() -> type[GmodSettings]:
    return GmodSettings


@hookimpl
def gamemcp_games(host: Host[GmodSettings]) -> Iterable[Game]:
    return [Gmod(host.settings)]


@hookimpl
def gamemcp_instructions() -> str:
    return texts.INSTRUCTIONS


@hookimpl
def gamemcp_prompts() -> Iterable[Prompt]:
    return texts.PROMPTS


@hookimpl
def gamemcp_example_requests() -> Path:
    return Path(__file__).with_name("example_requests.toml")

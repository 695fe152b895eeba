"""game-mcp plugin: build, render and play worlds in Bevy. Every module here is private."""

from pathlib import Path
from typing import TYPE_CHECKING

from gamemcp import Game, Host, Prompt, SettingOption, hookimpl
from gamemcp_bevy.shared.settings import BevySettings

if TYPE_CHECKING:
    import click

# The engine process imports this package too, so the hooks import the server's side themselves.


@hookimpl
def gamemcp_settings() -> type[BevySettings]:
    return BevySettings


@hookimpl
def gamemcp_games(host: Host[BevySettings]) -> list[Game]:
    from gamemcp_bevy.server.game import BevyGame
    from gamemcp_bevy.server.tools import MAIN_LOOP, all_tools

    return [BevyGame(host, all_tools(), len(MAIN_LOOP))]


@hookimpl
def gamemcp_instructions() -> str:
    return (
        "bevy: gen_* tools build and playtest a 3D world in our own sandbox, not the user's Bevy game (that is brp). "
        "Metres, Y up, entities by name. Look with gen_screenshot. See game://bevy/guide."
    )


@hookimpl
def gamemcp_prompts() -> list[Prompt]:
    from gamemcp_bevy.server.guidance import PROMPTS

    return PROMPTS


@hookimpl
def gamemcp_options() -> list[SettingOption]:
    return [SettingOption("--scene", "scene", "A saved world or a .glb file for Bevy to start with.", "FILE")]


@hookimpl
def gamemcp_commands() -> "list[click.Command]":
    from gamemcp_bevy.server.demo.command import demo
    from gamemcp_bevy.server.play import play

    return [demo, play]


@hookimpl
def gamemcp_example_requests() -> Path:
    return Path(__file__).with_name("example_requests.toml")

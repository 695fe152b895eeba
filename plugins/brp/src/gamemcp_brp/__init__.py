"""game-mcp plugin: the user's own Bevy game, over the Bevy Remote Protocol. Every submodule is private."""

from pathlib import Path

from gamemcp import Game, Host, hookimpl
from gamemcp_brp.game import BevyGame
from gamemcp_brp.settings import BrpSettings
from gamemcp_brp.tools import TOOLS


@hookimpl
def gamemcp_settings() -> type[BrpSettings]:
    return BrpSettings


@hookimpl
def gamemcp_games(host: Host[BrpSettings]) -> list[Game]:
    urls = [host.settings.url, *host.settings.more_urls]
    return [BevyGame(host, TOOLS, url, number) for number, url in enumerate(urls, 1)]


@hookimpl
def gamemcp_instructions() -> str:
    return "brp_* tools reach the user's own Bevy (Rust) game; gen_* is a separate sandbox."


@hookimpl
def gamemcp_example_requests() -> Path:
    return Path(__file__).with_name("example_requests.toml")

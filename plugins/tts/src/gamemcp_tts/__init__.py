"""The Tabletop Simulator plugin. Its tools and settings are public; its Python modules are not."""

from collections.abc import Iterable
from pathlib import Path

from gamemcp import Game, Host, Prompt, hookimpl
from gamemcp_tts.game import Tabletop
from gamemcp_tts.guide import INSTRUCTIONS, PROMPTS
from gamemcp_tts.settings import TtsSettings
from gamemcp_tts.tools import TOOLS

__all__: list[str] = []


@hookimpl
def gamemcp_settings() -> type[TtsSettings]:
    return TtsSettings


@hookimpl
def gamemcp_games(host: Host[TtsSettings]) -> Iterable[Game]:
    return [Tabletop(host.settings, TOOLS)]


@hookimpl
def gamemcp_instructions() -> str:
    return INSTRUCTIONS


@hookimpl
def gamemcp_prompts() -> Iterable[Prompt]:
    return PROMPTS


@hookimpl
def gamemcp_example_requests() -> Path:
    return Path(__file__).with_name("example_requests.toml")

"""The resources that every game has."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote

from gamemcp._builtin.overview import status_of
from gamemcp._game import Game
from gamemcp._hooks import Resource

if TYPE_CHECKING:
    from gamemcp._runtime import Runtime


def game_resources(runtime: Runtime, game: Game) -> list[Resource]:
    async def guide() -> str:
        return game.guide

    base = f"game://{quote(game.id, safe='')}"
    about = f"Whether {game.name} is running and answering."
    resources = [
        Resource(f"{base}/state", f"{game.id} state", lambda: status_of(runtime, game), about, "application/json")
    ]
    if game.guide:
        resources.append(
            Resource(f"{base}/guide", f"{game.id} guide", guide, f"How to work with {game.name}.", "text/markdown")
        )
    return resources

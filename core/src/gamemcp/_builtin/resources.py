"""The resources that every game has."""

from typing import Any
from urllib.parse import quote

from gamemcp import Game, Resource, Server
from gamemcp._builtin.overview import status_of


def game_resources(server: Server, game: Game) -> list[Resource]:
    async def guide() -> str:
        return game.guide

    async def state() -> dict[str, Any]:
        return await status_of(server, game)

    base = f"game://{quote(game.id, safe='')}"
    about = f"Whether {game.name} is running and answering."
    resources = [Resource(f"{base}/state", f"{game.id} state", state, about, "application/json")]
    if game.guide:
        resources.append(
            Resource(f"{base}/guide", f"{game.id} guide", guide, f"How to work with {game.name}.", "text/markdown")
        )
    return resources

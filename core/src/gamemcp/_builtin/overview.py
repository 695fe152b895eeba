"""Which games there are, how they are set up and what state they are in."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import anyio

from gamemcp._builtin.core_game import CoreContext, GameId, OptionalGameId, find_game
from gamemcp._errors import describe
from gamemcp._game import Game
from gamemcp._tools import tool

if TYPE_CHECKING:
    from gamemcp._runtime import Runtime

# Games are asked side by side, so a hung one delays the overview by this much at most.
OVERVIEW_SECONDS = 8.0
ONE_GAME_SECONDS = 70.0


@tool(
    read_only=True,
    group="overview",
    keywords="available configured installed supported which titles engines integrations registered",
)
async def games_list(ctx: CoreContext) -> dict[str, Any]:
    """List the games that this server knows, with their ids. It contacts none of them: games_status does."""
    runtime = ctx.game.runtime
    await runtime._games.refresh()
    games = [
        {"gameId": game.id, "name": game.name, "description": game.description, **game.summary()}
        for game in runtime._games
    ]
    return {"count": len(games), "games": games, **_about_the_server(runtime)}


@tool(
    read_only=True,
    group="overview",
    timeout=75,
    keywords="configuration settings permissions grants profiles config setup allowed denied forbidden rights "
    "access privileges install path executable directory options toml misconfigured enabled",
)
async def games_show(ctx: CoreContext, game_id: GameId) -> dict[str, Any]:
    """Show how one game is set up: its settings, which capabilities are granted, and any launch profiles and inputs.

    Read it before choosing a profile for games_start, or when a game will not start.
    """
    game = await find_game(ctx, game_id)
    grants = ctx.game.runtime._grants
    capabilities = [
        {"name": name, "description": item.description, "granted": grants.allows(name)}
        for item in game.capabilities
        for name in [f"{game.id}.{item.name}"]
    ]
    return {
        "gameId": game.id,
        "name": game.name,
        "description": game.description,
        "plugin": game.host.name,
        "settings": game.host.settings.model_dump(mode="json"),
        "capabilities": capabilities,
        **({"status": "denied"} if grants.blocks(game) else await game.show()),
    }


@tool(
    read_only=True,
    group="overview",
    timeout=75,
    keywords="running connected alive crashed health frozen hung responding unresponsive online offline dead died "
    "reachable disconnected ping heartbeat timeout ready link working down diagnose silent",
)
async def games_status(ctx: CoreContext, game_id: OptionalGameId = None) -> dict[str, Any]:
    """Say whether each game is running and answering, and what is wrong if not. Call it first, and after a failure."""
    runtime = ctx.game.runtime
    if game_id is not None:
        game = await find_game(ctx, game_id)
        if not runtime._grants.blocks(game):
            ctx._call.games[game] = None
        return {**_about_the_server(runtime), **await status_of(runtime, game, ONE_GAME_SECONDS)}
    await runtime._games.refresh()
    statuses: dict[Game, dict[str, Any]] = {game: {} for game in runtime._games}

    async def ask(game: Game) -> None:
        statuses[game] = await status_of(runtime, game, OVERVIEW_SECONDS)

    async with anyio.create_task_group() as group:
        for game in statuses:
            group.start_soon(ask, game)
    return {"games": list(statuses.values()), **_about_the_server(runtime)}


async def status_of(runtime: Runtime, game: Game, seconds: float = OVERVIEW_SECONDS) -> dict[str, Any]:
    identity = {"gameId": game.id, "name": game.name}
    if runtime._grants.blocks(game):
        return {**identity, "status": "denied", "detail": "The user has blocked this game with gamemcp deny."}
    status: dict[str, Any] = {"status": "unknown", "detail": f"Its plugin gave no answer within {seconds:g} s."}
    try:
        with anyio.move_on_after(seconds):
            status = dict(await game.status())
    except Exception as error:
        status = {"status": "unknown", "detail": describe(error)}
    tool_count = sum(entry.game is game for entry in runtime._registry.catalogue.entries)
    return {**identity, "toolCount": tool_count, **status}


def _about_the_server(runtime: Runtime) -> dict[str, Any]:
    problems = runtime._problems()
    return {**runtime._games.report(), **({"problems": problems} if problems else {})}

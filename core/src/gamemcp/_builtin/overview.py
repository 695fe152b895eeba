"""Which games there are, how they are set up and what state they are in."""

from typing import Any

import anyio
from pydantic.alias_generators import to_camel

from gamemcp import Game, Server, ToolError, tool
from gamemcp._builtin.core_game import CoreContext, GameId, OptionalGameId
from gamemcp._builtin.lifecycle import declared_arguments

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
    server = ctx.game.server
    await server.games.refresh()
    games = [
        {
            "gameId": game.id,
            "name": game.name,
            "description": game.description,
            **(await server.games.attempt(game, "summary") or {}),
        }
        for game in server.games
    ]
    return {"count": len(games), "games": games, **await _about(server)}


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
    games = ctx.game.server.games
    game = await games.find_now(game_id)
    start_arguments = {to_camel(name): schema for name, schema in declared_arguments(game, "start").items()}
    capabilities = [
        {"name": name, "description": item.description, "granted": game.host.allowed(name)}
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
        **({"instructions": text} if (text := await ctx.game.server.instructions(game.host.name)) else {}),
        **({"startArguments": start_arguments} if start_arguments else {}),
        **({"status": "denied"} if games.is_blocked(game) else await games.ask(game, "show")),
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
    server = ctx.game.server
    if game_id is not None:
        game = await server.games.find_now(game_id)
        if not server.games.is_blocked(game):
            ctx.for_game(game)
        return {**await _about(server), **await status_of(server, game, ONE_GAME_SECONDS)}
    await server.games.refresh()
    statuses: dict[Game, dict[str, Any]] = {game: {} for game in server.games}

    async def ask(game: Game) -> None:
        statuses[game] = await status_of(server, game, OVERVIEW_SECONDS)

    async with anyio.create_task_group() as group:
        for game in statuses:
            group.start_soon(ask, game)
    return {"games": list(statuses.values()), **await _about(server)}


async def status_of(server: Server, game: Game, seconds: float = OVERVIEW_SECONDS) -> dict[str, Any]:
    identity = {"gameId": game.id, "name": game.name}
    if server.games.is_blocked(game):
        return {**identity, "status": "denied", "detail": "The user has blocked this game with gamemcp deny."}
    try:
        status = await server.games.ask(game, "status", seconds=seconds)
    except ToolError as error:
        status = {"status": "unknown", "detail": error.message}
    tool_count = sum(entry.game is game for entry in server.tools)
    return {**identity, "toolCount": tool_count, **status}


async def _about(server: Server) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for source in server.games.sources():
        fields |= await server.games.attempt(source, "report") or {}
    return fields | ({"problems": problems} if (problems := server.problems()) else {})

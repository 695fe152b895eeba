"""What the built-in tools share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from gamemcp._context import Context
from gamemcp._game import Capability, Game
from gamemcp._games import CORE_ID
from gamemcp._tools import Tool

if TYPE_CHECKING:
    from gamemcp._runtime import Runtime

GameId = Annotated[str, Field(alias="gameId", description="A game's id, from games_status or games_list.")]
OptionalGameId = Annotated[str | None, Field(alias="gameId", description="Only this game.")]
LONGEST_WAIT = 3600


class CoreGame(Game):
    def __init__(self, runtime: Runtime, tools: Iterable[Tool], main_loop: int) -> None:
        write = Capability("write", "Save scenarios outside the workspace")
        super().__init__(
            CORE_ID, name="game-mcp", tools=tools, main_loop=main_loop, keep_names=True, capabilities=[write]
        )
        self.runtime = runtime


CoreContext = Context[CoreGame]


async def find_game(ctx: CoreContext, reference: str) -> Game:
    games = ctx.game.runtime._games
    await games.refresh()
    return games.find(reference)


async def use_game(ctx: CoreContext, reference: str) -> Game:
    """A game to act on or read from: refused if the user has blocked it, and its events ride on the result."""
    game = await find_game(ctx, reference)
    ctx.game.runtime._grants.require_unblocked(game)
    ctx._call.games[game] = None
    return game


async def usable_games(ctx: CoreContext) -> list[Game]:
    runtime = ctx.game.runtime
    await runtime._games.refresh()
    return [game for game in runtime._games if not runtime._grants.blocks(game)]

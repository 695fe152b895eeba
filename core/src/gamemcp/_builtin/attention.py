"""Reading and acknowledging what a game wants looked at before it takes more calls."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

import anyio
from pydantic import Field

from gamemcp._builtin.core_game import LONGEST_WAIT, CoreContext, OptionalGameId, usable_games, use_game
from gamemcp._errors import ToolError
from gamemcp._game import Game
from gamemcp._tools import tool

T = TypeVar("T")
Timeout = Annotated[float, Field(gt=0, le=LONGEST_WAIT, description="Seconds to wait for the game's answer.")]


@tool(
    read_only=True,
    group="attention",
    asked_wait=lambda arguments: arguments["timeout"],
    keywords="blocked alert warning flagged urgent notice complaining halted",
)
async def games_get_attention(
    ctx: CoreContext, game_id: OptionalGameId = None, timeout: Timeout = 10
) -> dict[str, Any]:
    """Read what a game wants looked at, such as a burst of errors. Choose it after blocked_by_attention."""
    game = await _chosen_game(ctx, game_id)
    if game is None or not game.supports_attention:
        return {"gameId": game and game.id, "supported": False, "blocking": False, "attention": None}
    item = await _within(timeout, game, game.attention)
    return {"gameId": game.id, "supported": True, "blocking": bool(item and item.get("blocking")), "attention": item}


@tool(
    group="attention",
    destructive=False,
    idempotent=True,
    asked_wait=lambda arguments: arguments["timeout"],
    keywords="acknowledge dismiss unblock clear seen handled resume silence",
)
async def games_ack_attention(
    ctx: CoreContext,
    attention_id: Annotated[str, Field(alias="attentionId", description="From games_get_attention.")],
    game_id: OptionalGameId = None,
    timeout: Timeout = 10,
) -> dict[str, Any]:
    """Tell a game that you have read its attention item, so that it takes calls again. Deal with the cause first."""
    game = await _chosen_game(ctx, game_id)
    if game is None:
        raise ToolError(
            "attention_unsupported", "No connected game reports attention: there is nothing to acknowledge."
        )
    return {"gameId": game.id, **await _within(timeout, game, lambda: game.acknowledge_attention(attention_id))}


async def _chosen_game(ctx: CoreContext, game_id: str | None) -> Game | None:
    if game_id is None:
        ids = [game.id for game in await usable_games(ctx) if game.supports_attention]
        if len(ids) > 1:
            message = f"Several games report attention: {', '.join(ids)}. Pass gameId."
            raise ToolError("ambiguous_game_reference", message, details={"candidates": ids})
        if not ids:
            return None
        game_id = ids[0]
    return await use_game(ctx, game_id)


async def _within(seconds: float, game: Game, work: Callable[[], Awaitable[T]]) -> T:
    with anyio.move_on_after(seconds):
        return await work()
    raise ToolError("timeout", f"{game.name} did not answer within {seconds:g} s. Check games_status.", cause="game")

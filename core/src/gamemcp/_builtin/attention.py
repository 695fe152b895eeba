"""Reading and acknowledging what a game wants looked at before it takes more calls."""

from contextlib import suppress
from typing import Annotated, Any

import anyio
from pydantic import Field

from gamemcp import Game, NextAction, Server, Tool, ToolError, tool
from gamemcp._builtin.core_game import LONGEST_WAIT, CoreContext, OptionalGameId, use_game

Timeout = Annotated[float, Field(gt=0, le=LONGEST_WAIT, description="Seconds to wait for the game's answer.")]
_ASKING_SECONDS = 2.0
_BURST_SECONDS = 0.1
# A game's own tools say by these tags that they only look.
_EXEMPT_TAGS = frozenset(
    "attention-bypass diagnostic diagnostics health lifecycle observation read-only status telemetry".split()  # noqa: SIM905
)


async def refuse_if_needed(server: Server, game: Game, called: Tool) -> None:
    """Raise ToolError if the game has a blocking item open, unless the tool only looks."""
    if called.read_only or not _EXEMPT_TAGS.isdisjoint(tag.lower() for tag in called.tags):
        return
    item = None
    if await server.games.supports_attention(game, max_age=_BURST_SECONDS):
        # A game too busy to say is not thereby blocked: the call itself finds out what is wrong.
        with anyio.move_on_after(_ASKING_SECONDS), suppress(ToolError):
            item = await server.games.ask(game, "attention")
    if item and item.get("blocking"):
        reference = {"gameId": game.id}
        raise ToolError(
            "blocked_by_attention",
            f"{game.name} needs attention first, so the call did not run: {item.get('summary', 'no summary')}",
            cause="state",
            next_actions=[
                NextAction("games_get_attention", "Read what happened.", reference),
                NextAction(
                    "games_ack_attention", "Then carry on.", reference | {"attentionId": item.get("attentionId")}
                ),
            ],
            executed=False,
            details={"status": "blocked_by_attention", "attention": item},
        )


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
    if game is None or not await ctx.game.server.games.supports_attention(game):
        return {"gameId": game and game.id, "supported": False, "blocking": False, "attention": None}
    item = await ctx.game.server.games.ask(game, "attention", seconds=timeout)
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
    answer = await ctx.game.server.games.ask(game, "acknowledge_attention", attention_id, seconds=timeout)
    return {"gameId": game.id, **answer}


async def _chosen_game(ctx: CoreContext, game_id: str | None) -> Game | None:
    if game_id is None:
        games = ctx.game.server.games
        await games.refresh()
        ids = [game.id for game in games.usable if await games.supports_attention(game)]
        if len(ids) > 1:
            message = f"Several games report attention: {', '.join(ids)}. Pass gameId."
            raise ToolError("ambiguous_game_reference", message, details={"candidates": ids})
        if not ids:
            return None
        game_id = ids[0]
    return (await use_game(ctx, game_id)).game

"""Reading and waiting for a game's events."""

from typing import Annotated, Any

import anyio
from pydantic import Field

from gamemcp import encode_json, tool
from gamemcp._builtin.core_game import LONGEST_WAIT, CoreContext, GameId

_POLL_SECONDS = 0.05
_PAGE_FIELDS_BYTES = 200


@tool(
    read_only=True,
    group="events",
    verdict=["length(events) > `0`"],
    asked_wait=lambda arguments: arguments["wait"],
    keywords="log output print messages watch happened tail stream feed chat spam warnings exceptions recent "
    "debug listen monitor notifications red callback activity traceback said",
)
async def games_events(
    ctx: CoreContext,
    game_id: GameId,
    cursor: Annotated[int, Field(ge=0, description="The cursor of the previous answer. 0 starts at the oldest.")] = 0,
    kind: Annotated[str | None, Field(description="Only this kind, such as error or print.")] = None,
    match: Annotated[str | None, Field(description="Only events that contain this text, in any case.")] = None,
    wait: Annotated[float, Field(ge=0, le=LONGEST_WAIT, description="Seconds to wait if there is none yet.")] = 0,
    limit: Annotated[int, Field(ge=1, le=2000)] = 100,
) -> dict[str, Any]:
    """Read a game's console lines, errors and other events, oldest first, or wait for one. The last 2,000 are kept."""
    server = ctx.game.server
    game = await server.games.find_now(game_id)
    server.games.require_unblocked(game)
    # A cursor from before a restart can be ahead of the log.
    first = cursor = cursor if cursor <= game.events.cursor else 0
    deadline = anyio.current_time() + wait
    found: list[dict[str, Any]] = []
    room = server.long_results.limit - _PAGE_FIELDS_BYTES
    dropped = 0
    while True:
        await server.games.ask(game, "poll_events")
        events, lost = game.events.since(cursor)
        dropped += lost
        for event in events:
            if kind in (None, event["kind"]) and (not match or match.casefold() in _searched_text(event)):
                room -= len(encode_json(event)) + len(",")
                if len(found) == limit or (room < 0 and found):
                    break
                found.append(event)
            cursor = event["seq"]
        if found or anyio.current_time() >= deadline:
            break
        await anyio.sleep(_POLL_SECONDS)
    if kind is None and not match:
        game.events.mark_read(first, cursor)
    return {
        "gameId": game.id,
        "events": found,
        "cursor": cursor,
        "dropped": dropped,
        "more": cursor < game.events.cursor,
    }


def _searched_text(event: dict[str, Any]) -> str:
    return " ".join(str(value) for key, value in event.items() if key not in ("seq", "time")).casefold()

"""Calling a tool by name, and reading a result that was too long."""

from __future__ import annotations

import json
import math
from typing import Annotated, Any

from pydantic import Field

from gamemcp._builtin.core_game import LONGEST_WAIT, CoreContext, OptionalGameId, find_game
from gamemcp._builtin.discovery import ToolName
from gamemcp._errors import ToolError
from gamemcp._jobs import still_running
from gamemcp._queries import run_query
from gamemcp._replies import fit_text
from gamemcp._tools import tool

_PART_FIELDS_BYTES = 200


@tool(
    routes=True,
    group="calling",
    timeout=math.inf,
    asked_wait=lambda arguments: arguments["timeout"],
    keywords="invoke background execute dispatch hidden directly",
)
async def games_call_tool(
    ctx: CoreContext,
    tool: ToolName,
    arguments: Annotated[dict[str, Any] | None, Field(description="As games_tool_detail describes them.")] = None,
    game_id: OptionalGameId = None,
    timeout: Annotated[
        float | None, Field(gt=0, le=LONGEST_WAIT, description="Seconds until the call is ended. Default: the tool's.")
    ] = None,
    in_background: Annotated[bool, Field(alias="async", description="Return a job_id at once.")] = False,
) -> Any:
    """Call any tool by name, listed or not. The result is that tool's own."""
    runtime = ctx.game.runtime
    # As with a call by name, the games are looked at again only if the game or the tool is unknown.
    game = None if game_id is None else runtime._games.get(game_id) or await find_game(ctx, game_id)
    entry = await runtime._registry.resolve(tool, game)
    if in_background:
        return still_running(runtime._dispatcher.start_call(entry, arguments or {}, ctx, timeout))
    return await runtime._dispatcher.call(entry, arguments, ctx._call, timeout=timeout, depth=ctx._depth + 1)


@tool(
    read_only=True,
    group="calling",
    keywords="rest remainder cut off page large continue clipped shortened overflow chunk",
)
async def games_read_result(
    ctx: CoreContext,
    handle: Annotated[str, Field(description="From a result that says truncated.")],
    offset: Annotated[int, Field(ge=0, description="Characters to skip: nextOffset of the previous part.")] = 0,
    limit: Annotated[int | None, Field(ge=1, description="Most characters to return.")] = None,
    query: Annotated[str | None, Field(description="JMESPath to pick with instead, such as items[:20].name")] = None,
) -> Any:
    """Read a result that came back truncated: in parts, or just what a query picks from it."""
    replies = ctx.game.runtime._replies
    text = replies.stored(handle)
    if query is not None:
        if offset or limit:
            raise ToolError(
                "invalid_argument", "Give either query or offset and limit. A query can slice: items[20:40]"
            )
        return {"value": await ctx.game.host.in_thread(_pick, text, query)}
    budget = replies.max_result_bytes - _PART_FIELDS_BYTES
    part = fit_text(text[offset : offset + min(limit or budget, budget)], budget)
    end = offset + len(part)
    return {
        "text": part,
        "offset": offset,
        "nextOffset": end if end < len(text) else None,
        "totalCharacters": len(text),
    }


def _pick(text: str, query: str) -> Any:
    try:
        document = json.loads(text)
    except ValueError:
        raise ToolError("invalid_argument", "That result is plain text. Read it with offset, without query.") from None
    return run_query(query, document)

"""Calling a tool by name, and reading a result that was too long."""

import json
import math
from typing import Annotated, Any

from pydantic import Field

from gamemcp import NextAction, ServedTool, ToolError, tool
from gamemcp._builtin.core_game import LONGEST_WAIT, CoreContext, OptionalGameId
from gamemcp._builtin.discovery import ToolName
from gamemcp._builtin.queries import run_query

ToolArguments = Annotated[dict[str, Any] | None, Field(description="As its inputSchema describes them.")]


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
    arguments: ToolArguments = None,
    game_id: OptionalGameId = None,
    timeout: Annotated[
        float | None, Field(gt=0, le=LONGEST_WAIT, description="Seconds until the call is ended. Default: the tool's.")
    ] = None,
    in_background: Annotated[bool, Field(alias="async", description="Return a job_id at once.")] = False,
) -> Any:
    """Call any tool by name, listed or not. The result is that tool's own."""
    entry = await _resolve(ctx, tool, game_id)

    async def call(context: CoreContext) -> Any:
        return await context.call(entry, arguments, timeout=timeout)

    return ctx.start_job(call, timeout=math.inf, name=entry.name).still_running() if in_background else await call(ctx)


@tool(read_only=True, routes=True, group="calling", timeout=math.inf)
async def games_call_read_only(
    ctx: CoreContext, tool: ToolName, arguments: ToolArguments = None, game_id: OptionalGameId = None
) -> Any:
    """games_call_tool for a tool that is readOnly. Prefer it for those: it needs no approval."""
    entry = await _resolve(ctx, tool, game_id)
    if not entry.tool.read_only:
        instead = NextAction("games_call_tool", "Call it this way, with the same arguments.", {"tool": entry.name})
        raise ToolError("not_read_only", f"{entry.name} can change things.", next_actions=[instead], executed=False)
    return await ctx.call(entry, arguments)


async def _resolve(ctx: CoreContext, name: str, game_id: str | None) -> ServedTool:
    server = ctx.game.server
    # As with a call by name, the games are looked at again only if the game or the tool is unknown.
    game = None if game_id is None else server.games.get(game_id) or await server.games.find_now(game_id)
    return await server.tools.resolve(name, game)


@tool(
    read_only=True,
    recorded=False,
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
    long_results = ctx.game.server.long_results
    if query is None:
        return long_results.part(handle, offset, limit)
    if offset or limit:
        raise ToolError("invalid_argument", "Give either query or offset and limit. A query can slice: items[20:40]")
    return {"value": await ctx.game.host.in_thread(_pick, long_results.text(handle), query)}


def _pick(text: str, query: str) -> Any:
    try:
        document = json.loads(text)
    except ValueError:
        raise ToolError("invalid_argument", "That result is plain text. Read it with offset, without query.") from None
    return run_query(query, document)

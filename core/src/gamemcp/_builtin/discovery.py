"""Finding tools and reading their schemas."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from gamemcp import ServedTool, ToolError, encode_json, tool
from gamemcp._builtin.core_game import CoreContext, OptionalGameId

Query = Annotated[str | None, Field(max_length=2000, description="Plain words, or part of a name. Best match first.")]
Prefix = Annotated[str | None, Field(description="Only names that start with this.")]
Limit = Annotated[int, Field(ge=1, le=1000, description="Most tools to return.")]
Cursor = Annotated[str | int | None, Field(description="nextCursor from the previous page.")]
ToolName = Annotated[str, Field(description="A name from games_tool_names.")]
_PAGE_FIELDS_BYTES = 400


@tool(
    read_only=True,
    group="discovery",
    keywords="search discover find available commands lookup catalog abilities features supported",
)
async def games_tool_names(
    ctx: CoreContext,
    query: Query = None,
    game_id: OptionalGameId = None,
    prefix: Prefix = None,
    brief: Annotated[bool, Field(description="Add a line about each tool. A query always does.")] = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> dict[str, Any]:
    """Search all tools, listed or not. Say what you want to do, then pass a name to games_tool_detail."""

    def row(entry: ServedTool) -> dict[str, Any]:
        return {"name": entry.name, **({"summary": entry.summary} if brief or query else {})}

    return await _page(ctx, row, query, game_id, prefix, limit, cursor)


@tool(read_only=True, group="discovery")
async def games_tools(
    ctx: CoreContext,
    query: Query = None,
    game_id: OptionalGameId = None,
    prefix: Prefix = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> dict[str, Any]:
    """List tools with their full descriptions and schemas. It is long: games_tool_names is usually the better start."""
    return await _page(ctx, _described, query, game_id, prefix, limit, cursor)


@tool(read_only=True, group="discovery", keywords="schema parameters help usage signature options docs syntax inputs")
async def games_tool_detail(ctx: CoreContext, tool: ToolName, game_id: OptionalGameId = None) -> dict[str, Any]:
    """Give one tool's description, arguments and needed capabilities. Read it before calling an unlisted tool."""
    server = ctx.game.server
    game = None if game_id is None else await server.games.find_now(game_id)
    entry = await server.tools.resolve(tool, game, forward=False)
    needs = entry.tool.argument_requires
    return {
        **_described(entry),
        "gameId": entry.game.id,
        "aliases": entry.aliases,
        "annotations": entry.definition()["annotations"],
        "tags": entry.tool.tags,
        "requires": _full_names(entry, entry.tool.requires),
        "argumentRequires": {argument: _full_names(entry, names) for argument, names in needs.items()},
    }


def _full_names(entry: ServedTool, capabilities: tuple[str, ...]) -> list[str]:
    return [f"{entry.game.id}.{name}" for name in capabilities]


def _described(entry: ServedTool) -> dict[str, Any]:
    tool = entry.tool
    output = {"outputSchema": tool.output_schema} if tool.output_schema else {}
    return {
        "name": entry.name,
        **tool.details,
        "description": tool.description,
        "inputSchema": tool.input_schema,
    } | output


async def _page(
    ctx: CoreContext,
    row: Callable[[ServedTool], dict[str, Any]],
    query: str | None,
    game_id: str | None,
    prefix: str | None,
    limit: int,
    cursor: str | int | None,
) -> dict[str, Any]:
    server = ctx.game.server
    start = _offset(cursor)
    await server.games.refresh()
    usable = server.games.usable
    games = [ctx.game, *usable] if game_id is None else [await server.games.find_now(game_id)]
    await server.tools.refresh(game for game in games if game in usable)
    matches = await server.tools.search(query) if query and query.strip() else list(server.tools)
    matches = [entry for entry in matches if entry.game in games and _has_prefix(entry, prefix or "")]
    rows: list[dict[str, Any]] = []
    room = server.long_results.limit - _PAGE_FIELDS_BYTES
    for entry in matches[start : start + limit]:
        described = row(entry) | ({"gameId": entry.game.id} if game_id is None else {})
        room -= len(encode_json(described)) + len(",")
        if room < 0 and rows:
            break
        rows.append(described)
    end = start + len(rows)
    return {
        **({} if game_id is None else {"gameId": games[0].id}),
        "tools": rows,
        "total": len(matches),
        "availableTotal": sum(entry.game in games for entry in server.tools),
        "returned": len(rows),
        "nextCursor": str(end) if end < len(matches) else None,
    }


def _has_prefix(entry: ServedTool, prefix: str) -> bool:
    return any(name.casefold().startswith(prefix.casefold()) for name in (entry.name, *entry.aliases))


def _offset(cursor: str | int | None) -> int:
    text = str(cursor or 0)
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise ToolError("invalid_argument", "cursor must be the nextCursor of an earlier page. Leave it out to start.")
    return int(text)

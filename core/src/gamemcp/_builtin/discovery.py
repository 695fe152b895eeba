"""Finding tools and reading their schemas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from gamemcp._builtin.core_game import CoreContext, OptionalGameId, find_game, usable_games
from gamemcp._errors import ToolError
from gamemcp._listing import definition
from gamemcp._registry import Entry
from gamemcp._results import encode_json
from gamemcp._tools import tool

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

    def row(entry: Entry) -> dict[str, Any]:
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
    runtime = ctx.game.runtime
    game = None if game_id is None else await find_game(ctx, game_id)
    entry = await runtime._registry.resolve(tool, game, forward=False)
    needs = entry.tool.argument_requires
    return {
        **_described(entry),
        "gameId": entry.game.id,
        "aliases": entry.aliases,
        "annotations": definition(entry)["annotations"],
        "tags": entry.tool.tags,
        "requires": _full_names(entry, entry.tool.requires),
        "argumentRequires": {argument: _full_names(entry, names) for argument, names in needs.items()},
    }


def _full_names(entry: Entry, capabilities: tuple[str, ...]) -> list[str]:
    return [f"{entry.game.id}.{name}" for name in capabilities]


def _described(entry: Entry) -> dict[str, Any]:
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
    row: Callable[[Entry], dict[str, Any]],
    query: str | None,
    game_id: str | None,
    prefix: str | None,
    limit: int,
    cursor: str | int | None,
) -> dict[str, Any]:
    runtime = ctx.game.runtime
    start = _offset(cursor)
    usable = await usable_games(ctx)
    games = [ctx.game, *usable] if game_id is None else [await find_game(ctx, game_id)]
    await runtime._games.refresh_tools(game for game in games if game in usable)
    catalogue = runtime._registry.catalogue
    matches = catalogue.index.search(query) if query and query.strip() else catalogue.entries
    matches = [entry for entry in matches if entry.game in games and _has_prefix(entry, prefix or "")]
    rows: list[dict[str, Any]] = []
    room = runtime._replies.max_result_bytes - _PAGE_FIELDS_BYTES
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
        "availableTotal": sum(entry.game in games for entry in catalogue.entries),
        "returned": len(rows),
        "nextCursor": str(end) if end < len(matches) else None,
    }


def _has_prefix(entry: Entry, prefix: str) -> bool:
    return any(name.casefold().startswith(prefix.casefold()) for name in (entry.name, *entry.aliases))


def _offset(cursor: str | int | None) -> int:
    text = str(cursor or 0)
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise ToolError("invalid_argument", "cursor must be the nextCursor of an earlier page. Leave it out to start.")
    return int(text)

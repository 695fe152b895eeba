"""Finding tools and reading their schemas."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from gamemcp import Game, ServedTool, ToolError, encode_json, tool
from gamemcp._builtin.core_game import CoreContext, OptionalGameId

Query = Annotated[str | None, Field(max_length=2000, description="Plain words, or part of a name. Best match first.")]
Prefix = Annotated[str | None, Field(description="Only names that start with this.")]
Limit = Annotated[int, Field(ge=1, le=1000, description="Most tools to return.")]
Cursor = Annotated[str | int | None, Field(description="nextCursor from the previous page.")]
ToolName = Annotated[str, Field(description="A name from games_tool_names.")]
_PAGE_FIELDS_BYTES = 400
_HITS = 10
_PAGE = 50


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
    limit: Annotated[int | None, Field(ge=1, le=1000, description="Most tools to return. 10 for a query.")] = None,
    cursor: Cursor = None,
) -> dict[str, Any]:
    """Search all tools, listed or not, by what you want to do or what is wrong. The best hit comes with its arguments.

    Without a query it gives an index of the tools' names, by game and group.
    """
    is_search = bool(query and query.strip())
    games = await _games_asked_about(ctx, game_id)
    entries = [entry for entry in ctx.game.server.tools if entry.game in games]
    if not (is_search or prefix or brief or limit or cursor is not None) and any(entry.tool.group for entry in entries):
        return _index(entries, of_one_game=game_id is not None)

    def row(entry: ServedTool, position: int) -> dict[str, Any]:
        read_only = {"readOnly": True} if is_search and entry.tool.read_only else {}
        summary = {"summary": entry.summary} if brief or is_search else {}
        best = _described(entry) if is_search and position == 0 else {}
        return {"name": entry.name, **summary, **read_only, **best}

    return await _page(ctx, row, query, games, game_id, prefix, limit or (_HITS if is_search else _PAGE), cursor)


def _index(entries: list[ServedTool], *, of_one_game: bool) -> dict[str, Any]:
    index: dict[str, dict[str, list[str]]] = {}
    for entry in entries:
        index.setdefault(entry.game.id, {}).setdefault(entry.tool.group or "other", []).append(entry.name)
    game_id = entries[0].game.id
    return ({"gameId": game_id, "groups": index[game_id]} if of_one_game else {"games": index}) | {
        "total": len(entries)
    }


async def _games_asked_about(ctx: CoreContext, game_id: str | None) -> list[Game]:
    server = ctx.game.server
    await server.games.refresh()
    usable = server.games.usable
    games = [ctx.game, *usable] if game_id is None else [await server.games.find_now(game_id)]
    await server.tools.refresh(game for game in games if game in usable)
    return games


@tool(read_only=True, group="discovery")
async def games_tools(
    ctx: CoreContext,
    query: Query = None,
    game_id: OptionalGameId = None,
    prefix: Prefix = None,
    limit: Limit = _PAGE,
    cursor: Cursor = None,
) -> dict[str, Any]:
    """List tools with their full descriptions and schemas. It is long: games_tool_names is usually the better start."""
    games = await _games_asked_about(ctx, game_id)
    return await _page(ctx, lambda entry, _position: _described(entry), query, games, game_id, prefix, limit, cursor)


@tool(read_only=True, group="discovery", keywords="schema parameters help usage signature options docs syntax inputs")
async def games_tool_detail(ctx: CoreContext, tool: ToolName, game_id: OptionalGameId = None) -> dict[str, Any]:
    """Give one tool's description, arguments and needed capabilities."""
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
    row: Callable[[ServedTool, int], dict[str, Any]],
    query: str | None,
    games: list[Game],
    game_id: str | None,
    prefix: str | None,
    limit: int,
    cursor: str | int | None,
) -> dict[str, Any]:
    server = ctx.game.server
    start = _offset(cursor)
    matches = await server.tools.search(query) if query and query.strip() else list(server.tools)
    matches = [entry for entry in matches if entry.game in games and _has_prefix(entry, prefix or "")]
    rows: list[dict[str, Any]] = []
    room = server.long_results.limit - _PAGE_FIELDS_BYTES
    for position, entry in enumerate(matches[start : start + limit], start):
        described = row(entry, position) | ({"gameId": entry.game.id} if game_id is None else {})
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

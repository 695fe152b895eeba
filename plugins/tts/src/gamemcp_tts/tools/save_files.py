"""Reading saves, with no game running."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import Field

from gamemcp import ToolError, tool
from gamemcp_tts.scripts.parts import Kind
from gamemcp_tts.tools.common import (
    CaseSensitive,
    Limit,
    LineCount,
    Module,
    Offset,
    Query,
    SavePath,
    StartLine,
    TtsContext,
    save_path,
)

_INDEX_FILES = ("SaveFileInfos.json", "WorkshopFileInfos.json")


@tool(
    read_only=True,
    group="saves",
    keywords="overview count statistics workshop mod json file offline stats breakdown rundown glance totals many "
    "big size bloated complexity contents describe tally census downloaded subscribed savegame gist closed",
)
def tts_save_summary(ctx: TtsContext, path: SavePath) -> dict[str, Any]:
    """Summarise a Tabletop Simulator save file, with no game running.

    topLevel counts objects on the table; nested, all in bags, decks, states and attachments; scripted, those of either
    with Lua, not counting Global.
    """
    file = save_path(ctx, path)
    return {"path": file, **ctx.game.read_save(file).summary}


@tool(
    read_only=True,
    group="saves",
    keywords="search locate card inside bag deck state attachment nested offline buried deep hidden container "
    "lost missing named nickname token savegame json workshop mod disk closed recursive lookup hunt dig within "
    "assets urls links images addresses hosts broken dead imgur steam cloud",
)
def tts_save_find(
    ctx: TtsContext,
    path: SavePath,
    query: Annotated[str, Field(max_length=1000, description="Part of a name, GUID, description, note or tag.")] = "",
    type: Annotated[str | None, Field(description="Part of a type, such as Card, Bag or Custom_Model.")] = None,
    scripted: Annotated[bool | None, Field(description="Only those with, or without, a script.")] = None,
    assets: Annotated[
        bool,
        Field(description="List each object's image, model and sound addresses. query is then part of an address."),
    ] = False,
    offset: Offset = 0,
    limit: Limit = 100,
) -> dict[str, Any]:
    """Find objects anywhere in a Tabletop Simulator save file: in bags, decks, states and attachments, at any depth.
    With assets, list the URLs that they use, and their hosts; none is fetched.

    GUIDs repeat, so each comes with a path for tts_save_inspect.
    """
    from gamemcp_tts.saves.assets import listing

    save = ctx.game.read_save(save_path(ctx, path))
    found = save.find("" if assets else query, type or "", scripted)
    if assets:
        return listing(save, found if type or scripted is not None else [save.root, *found], query, offset, limit)
    return {"total": len(found), "objects": [node.placed() for node in found[offset : offset + limit]]}


@tool(
    read_only=True,
    group="saves",
    keywords="details properties read script global contents json offline examine peek raw dump savegame workshop "
    "mod disk closed url image mesh customdeck faceurl gmnotes nickname metadata code source entry",
)
def tts_save_inspect(
    ctx: TtsContext,
    path: SavePath,
    object: Annotated[
        str, Field(description='A path such as ObjectStates/3/ContainedObjects/0, a unique GUID, or "-1" for Global.')
    ] = "-1",
    script: Annotated[Kind | None, Field(description="Read this script of it, in place of its fields.")] = None,
    module: Module = None,
    start_line: StartLine = 1,
    line_count: LineCount = 1000,
    whole: Annotated[bool, Field(description="Keep scripts and nested objects in data, for tts_spawn_object.")] = False,
    offset: Offset = 0,
    limit: Limit = 100,
) -> dict[str, Any]:
    """Show one object of a Tabletop Simulator save file: its fields and what it holds, or its Lua or XML."""
    from gamemcp_tts.saves.reading import NESTINGS, SCRIPT_KEYS
    from gamemcp_tts.scripts import views

    if script is None and (module or start_line != 1 or line_count != 1000):
        raise ToolError("invalid_argument", "module, startLine and lineCount are for a script: give script too.")
    if script is not None and (whole or offset or limit != 100):
        raise ToolError("invalid_argument", "whole, offset and limit are for an object's fields: leave out script.")
    (node,) = ctx.game.read_save(save_path(ctx, path)).resolve(object)
    identity = node.placed()
    if script is not None:
        return identity | views.excerpt(script, node.text(SCRIPT_KEYS[script]), module, start_line, line_count)
    bulky = () if whole else (*NESTINGS, "ObjectStates", "scriptStates", *SCRIPT_KEYS.values())
    children = node.children
    return identity | {
        "data": {key: value for key, value in node.data.items() if key not in bulky},
        **{f"{kind}Characters": len(node.text(key)) for kind, key in SCRIPT_KEYS.items()},
        "childrenTotal": len(children),
        "children": [child.brief() for child in children[offset : offset + limit]],
    }


@tool(
    read_only=True,
    group="saves",
    keywords="grep lua xml code function virus contained nested offline malware infected worm malicious "
    "suspicious scan obfuscated spreading webrequest backdoor audit workshop mod downloaded savegame disk closed "
    "string references defined",
)
def tts_save_search_scripts(
    ctx: TtsContext,
    path: SavePath,
    query: Query,
    case_sensitive: CaseSensitive = False,
    offset: Offset = 0,
    limit: Limit = 100,
) -> dict[str, Any]:
    """Find lines in all the Lua and XML of a Tabletop Simulator save file, also inside bags, states and attachments."""
    scripts = ctx.game.read_save(save_path(ctx, path)).scripts
    return scripts.search(query, lambda node: node.brief(), case_sensitive=case_sensitive, offset=offset, limit=limit)


@tool(
    read_only=True,
    group="saves",
    verdict=["added", "removed", "changed"],
    keywords="compare difference changed between two versions saves update what is new added removed moved changelog "
    "regression before after review workshop mod json offline",
)
def tts_save_diff(ctx: TtsContext, before: SavePath, after: SavePath, offset: Offset = 0, limit: Limit = 30) -> Any:
    """Compare two Tabletop Simulator saves or backups by object, at any depth: what was added, removed, moved to
    another container or changed, with the fields and script lines that differ.
    """
    from gamemcp_tts.saves.comparing import diff

    return diff(ctx.game.read_save(save_path(ctx, before)), ctx.game.read_save(save_path(ctx, after)), offset, limit)


@tool(
    read_only=True,
    group="saves",
    keywords="recent latest files workshop mods saved objects folder where savegames autosave quicksave "
    "subscribed downloaded installed library collection browse games campaigns slots disk directory path last "
    "yesterday available stored",
)
def tts_list_saves(
    ctx: TtsContext,
    backups: Annotated[bool, Field(description="List the backups for tts_restore instead.")] = False,
    offset: Offset = 0,
    limit: Limit = 30,
) -> dict[str, Any]:
    """List the Tabletop Simulator saves, Saved Objects and Workshop mods on this machine, newest first."""
    if backups:
        folder, paths = ctx.game.backups.folder, ctx.game.backups.newest_first()
    elif (folder := ctx.game.data_dir).is_dir():
        paths = [*(folder / "Saves").rglob("*.json"), *(folder / "Mods" / "Workshop").rglob("*.json")]
    else:
        message = f"There is no folder {folder}. Set tts.data_dir to the one that holds the game's Saves."
        raise ToolError("data_dir_not_found", message, cause="config")
    found = [(path, path.stat()) for path in paths if path.name not in _INDEX_FILES and path.is_file()]
    found.sort(key=lambda item: -item[1].st_mtime)
    listed = [
        {"path": path, "bytes": status.st_size, "modified": datetime.fromtimestamp(int(status.st_mtime), UTC)}
        for path, status in found[offset : offset + limit]
    ]
    return {"folder": folder, "total": len(found), "saves": listed}

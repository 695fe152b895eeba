"""Reading saves, with no game running."""

import itertools
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from gamemcp import ToolError, files, tool
from gamemcp_tts import saves
from gamemcp_tts.saves import Node
from gamemcp_tts.scripts.parts import Kind
from gamemcp_tts.tools.common import (
    CaseSensitive,
    Limit,
    LineCount,
    Module,
    Offset,
    Query,
    StartLine,
    TtsContext,
)

_SCRIPT_KEYS: dict[Kind, str] = {"lua": "LuaScript", "xml": "XmlUI"}
_SEARCHED_KEYS = ("GUID", "Nickname", "Description", "GMNotes")
_INDEX_FILES = ("SaveFileInfos.json", "WorkshopFileInfos.json")
_MOST_LISTED = 30

SavePath = Annotated[
    str,
    Field(
        min_length=1, description="A .json save, mod or Saved Object: absolute, or in the workspace or Saves folder."
    ),
]


def _open(ctx: TtsContext, given: str) -> tuple[Path, Node]:
    path, among_saves = ctx.readable(given), ctx.game.data_dir / "Saves" / files.caller_path(given)
    if not path.exists() and among_saves.exists():
        path = among_saves
    return path, ctx.game.saves.get(path)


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
    file, save = _open(ctx, path)
    nodes = list(save.walk())
    scripted = [node for node in nodes if node.text("LuaScript")]
    nestings = Counter(node.nesting for node in nodes)
    guids = Counter(node.text("GUID") for node in nodes)
    return {
        "path": file,
        "name": save.text("SaveName"),
        "gameVersion": save.text("VersionNumber"),
        "date": save.text("Date"),
        "topLevel": nestings["ObjectStates"],
        "nested": len(nodes) - nestings["ObjectStates"],
        "scripted": len(scripted),
        "scriptedTopLevel": sum(node.depth == 0 for node in scripted),
        "withXmlUI": sum(bool(node.text("XmlUI")) for node in nodes),
        "nestedBy": {nesting: nestings[nesting] for nesting in saves.NESTINGS},
        "deepestNesting": max((node.depth for node in nodes), default=0),
        "globalLuaCharacters": len(save.text("LuaScript")),
        "globalXmlCharacters": len(save.text("XmlUI")),
        "repeatedGuids": sum(count > 1 for guid, count in guids.items() if guid),
        "commonestTypes": dict(Counter(node.text("Name") for node in nodes).most_common(_MOST_LISTED)),
    }


@tool(
    read_only=True,
    group="saves",
    keywords="search locate card inside bag deck state attachment nested offline buried deep hidden container "
    "lost missing named nickname token savegame json workshop mod disk closed recursive lookup hunt dig within",
)
def tts_save_find(
    ctx: TtsContext,
    path: SavePath,
    query: Annotated[str, Field(max_length=1000, description="Part of a name, GUID, description, note or tag.")] = "",
    type: Annotated[str | None, Field(description="Part of a type, such as Card, Bag or Custom_Model.")] = None,
    scripted: Annotated[bool | None, Field(description="Only those with, or without, a script.")] = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> dict[str, Any]:
    """Find objects anywhere in a Tabletop Simulator save file: in bags, decks, states and attachments, at any depth.

    GUIDs repeat, so each comes with a path for tts_save_inspect.
    """
    wanted, wanted_type = query.casefold(), (type or "").casefold()
    found = [
        node
        for node in _open(ctx, path)[1].walk()
        if wanted_type in node.text("Name").casefold()
        and scripted in (None, bool(node.text("LuaScript")))
        and wanted in "\n".join([*map(node.text, _SEARCHED_KEYS), *node.tags]).casefold()
    ]
    return {"total": len(found), "objects": [_placed(node) for node in found[offset : offset + limit]]}


def _placed(node: Node) -> dict[str, Any]:
    inside = [holder.text("Nickname") or holder.text("Name") for holder in node.lineage()[:-1]]
    return (
        node.brief() | ({"inside": inside} if inside else {}) | ({"scripted": True} if node.text("LuaScript") else {})
    )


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
    from gamemcp_tts.scripts import views

    if script is None and (module or start_line != 1 or line_count != 1000):
        raise ToolError("invalid_argument", "module, startLine and lineCount are for a script: give script too.")
    if script is not None and (whole or offset or limit != 100):
        raise ToolError("invalid_argument", "whole, offset and limit are for an object's fields: leave out script.")
    save = _open(ctx, path)[1]
    node = save if object in ("-1", "Global") else saves.find_node(save, object)
    identity = {"guid": "-1", "name": "Global"} if node is save else _placed(node)
    if script is not None:
        return identity | views.excerpt(script, node.text(_SCRIPT_KEYS[script]), module, start_line, line_count)
    bulky = () if whole else (*saves.NESTINGS, "ObjectStates", *_SCRIPT_KEYS.values())
    children = node.children()
    return identity | {
        "data": {key: value for key, value in node.data.items() if key not in bulky},
        **{f"{kind}Characters": len(node.text(key)) for kind, key in _SCRIPT_KEYS.items()},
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
    from gamemcp_tts.scripts import views

    save = _open(ctx, path)[1]

    def scripts() -> Iterator[tuple[dict[str, Any], Kind, str]]:
        for node in itertools.chain([save], save.walk()):
            for kind, key in _SCRIPT_KEYS.items():
                if text := node.text(key):
                    yield {"path": "-1", "name": "Global"} if node is save else node.brief(), kind, text

    return views.search(scripts(), query, case_sensitive=case_sensitive, offset=offset, limit=limit)


@tool(
    read_only=True,
    group="saves",
    keywords="recent latest files workshop mods saved objects folder where savegames autosave quicksave "
    "subscribed downloaded installed library collection browse games campaigns slots disk directory path last "
    "yesterday available stored",
)
def tts_list_saves(ctx: TtsContext, offset: Offset = 0, limit: Limit = 30) -> dict[str, Any]:
    """List the Tabletop Simulator saves, Saved Objects and Workshop mods on this machine, newest first."""
    folder = ctx.game.data_dir
    if not folder.is_dir():
        message = f"There is no folder {folder}. Set tts.data_dir to the one that holds the game's Saves."
        raise ToolError("data_dir_not_found", message, cause="config")
    paths = [*(folder / "Saves").rglob("*.json"), *(folder / "Mods" / "Workshop").rglob("*.json")]
    found = [(path, path.stat()) for path in paths if path.name not in _INDEX_FILES and path.is_file()]
    found.sort(key=lambda item: -item[1].st_mtime)
    listed = [
        {"path": path, "bytes": status.st_size, "modified": datetime.fromtimestamp(int(status.st_mtime), UTC)}
        for path, status in found[offset : offset + limit]
    ]
    return {"folder": folder, "total": len(found), "saves": listed}

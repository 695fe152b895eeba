"""The scripts of the loaded game."""

from typing import Annotated, Any

from pydantic import Field

from gamemcp import ToolError, tool
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts.parts import KINDS, Kind, digest
from gamemcp_tts.scripts.source import Guid, Source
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


class PushScripts(Source):
    force: bool = Field(False, description="Push over another mod, or scripts that changed since they were read.")
    reload: bool = Field(False, description="Reload even if no script changes.")
    listen_ms: float = Field(
        1000, alias="listenAfterLoadMs", ge=0, le=30_000, description="How long to collect errors after the reload."
    )


@tool(
    read_only=True,
    group="scripts",
    keywords="lua xml ui code which objects have scripts modules overview inventory index enumerate attached "
    "logic biggest largest length files codebase structure many carry contain",
)
async def tts_list_scripts(ctx: TtsContext, offset: Offset = 0, limit: Limit = 100) -> dict[str, Any]:
    """List Global and each object with Lua or XML UI in the loaded Tabletop Simulator game, with sizes and modules."""
    from gamemcp_tts.scripts import views

    snapshot = await ctx.game.session.scripts.current()
    listed = await ctx.game.host.in_thread(views.listing, snapshot, offset, limit)
    return {"savePath": snapshot.save_path, "total": len(snapshot.objects), "scripts": listed}


@tool(
    read_only=True,
    group="scripts",
    keywords="lua xml ui source code view show get global open display print contents logic onload function "
    "written implementation look inspect listing text markup behind works review cat",
)
async def tts_read_script(
    ctx: TtsContext,
    guid: Guid = GLOBAL,
    kind: Kind = "lua",
    module: Module = None,
    start_line: StartLine = 1,
    line_count: LineCount = 1000,
) -> dict[str, Any]:
    """Read the Lua or XML UI of Global or an object in the loaded Tabletop Simulator game. A bundle is shown as its
    separate files, with the line numbers that errors use.
    """
    from gamemcp_tts.scripts import views

    snapshot = await ctx.game.session.scripts.current()
    owner = snapshot.require(guid)
    text = owner.text(kind)
    shown = await ctx.game.host.in_thread(views.excerpt, kind, text, module, start_line, line_count)
    if snapshot.has_global_ui or (guid, kind) != (GLOBAL, "xml"):
        ctx.game.session.scripts.read[guid, kind] = digest(text)
    else:
        shown["note"] = "This is the UI on show, which scripts may have changed. The next load gives the stored one."
    return {"guid": guid, "name": owner.name, **shown}


@tool(
    read_only=True,
    group="scripts",
    keywords="grep find function definition usage lua xml ui code defined declared called references callers "
    "occurrences mentions variable string text keyword onload handler identifier where uses locate symbol todo "
    "ctrl",
)
async def tts_search_scripts(
    ctx: TtsContext, query: Query, case_sensitive: CaseSensitive = False, offset: Offset = 0, limit: Limit = 100
) -> dict[str, Any]:
    """Find lines in all the Lua and XML UI of the loaded Tabletop Simulator game: gives object, module and line."""
    from gamemcp_tts.scripts import views

    objects = (await ctx.game.session.scripts.current()).objects
    scripts = (({"guid": item.guid, "name": item.name}, kind, item.text(kind)) for item in objects for kind in KINDS)
    return await ctx.game.host.in_thread(
        lambda: views.ScriptIndex(scripts).search(
            query, dict, case_sensitive=case_sensitive, offset=offset, limit=limit
        )
    )


@tool(
    group="scripts",
    destructive=False,
    idempotent=True,
    timeout=240,
    keywords="get lua scripts download export unbundle extract dump fetch grab copy disk local git repo vscode "
    "ide backup checkout sync unpack source code directory nested contained",
)
async def tts_pull_scripts(
    ctx: TtsContext,
    folder: Annotated[str, Field(min_length=1, description="Absolute, or within the workspace.")] = "tts-scripts",
    path: Annotated[
        SavePath | None, Field(description="Pull from this save file, with what is inside bags and decks, and no game.")
    ] = None,
    force: Annotated[bool, Field(description="Pull over another mod's files, or over newer ones.")] = False,
) -> dict[str, Any]:
    """Write the Lua and XML of the loaded Tabletop Simulator game, or of a save, to a folder, unbundled, to edit and
    then push or build. A file that was edited is never overwritten, and any other that is replaced is backed up.
    """
    from gamemcp_tts.saves.scripts import SaveScripts
    from gamemcp_tts.scripts.folder import Folder
    from gamemcp_tts.table import mod_of
    from gamemcp_tts.workflows.pull import pull

    game, target = ctx.game, ctx.writable(folder)
    async with game.session.scripts.busy:
        loaded = None if path else await game.table.loaded()

        def work() -> dict[str, Any]:
            if loaded is None:
                save = game.read_save(file := save_path(ctx, path or ""))
                snapshot = SaveScripts(save, str(file)).snapshot
                mod = mod_of(save, snapshot, [])
            else:
                snapshot, mod = loaded.scripts, loaded.mod
            sources = Folder(target, game.settings.include_paths)
            result = pull(snapshot, mod, sources, ctx.writable, game.backups, force=force)
            if loaded and loaded.save and (nested := sum(node.depth > 0 for node in loaded.save.scripted)):
                result["nestedNotPulled"] = {"objects": nested, "pullWith": {"path": snapshot.save_path}}
            return result

        return await game.host.in_thread(work)


@tool(
    read_only=True,
    group="scripts",
    timeout=180,
    keywords="diff dry run compare changes unsaved before save and play safe risk lose overwrite clobber conflict "
    "pending review simulate rehearse whatif beforehand verify sanity impact difference upload deploy destroy "
    "drift",
)
async def tts_preview_push(ctx: TtsContext, args: Source) -> dict[str, Any]:
    """Show what tts_push_scripts would do with the same source, changing nothing: the diff, scripts that changed in
    the game meanwhile, and the unsaved objects that the reload would remove.
    """
    from gamemcp_tts.workflows.push import Push

    return await Push(ctx, args).preview()


@tool(
    requires=["write", "unsafe"],
    group="scripts",
    timeout=360,
    verdict=["errors"],
    keywords="save and play upload reload apply edit fix update lua xml ui bundle restore undo deploy sync send "
    "publish commit patch install inject overwrite replace rewrite modify hotfix code write hotload ship rollback "
    "revert onload implement",
)
async def tts_push_scripts(ctx: TtsContext, args: PushScripts) -> dict[str, Any]:
    """Change Lua or XML UI in Tabletop Simulator with Save & Play, and get the load errors with module and line.

    Give edits, whole scripts or a source folder; the rest is kept. The save is reloaded, undoing unsaved play, unless
    inPlace is set. The table is backed up first, for tts_restore. For objects in bags and decks, use tts_save_build.
    """
    from gamemcp_tts.workflows.push import Push

    if not (args.folder or args.scripts or args.edits or args.backup or args.reload):
        raise ToolError("invalid_argument", "Give edits, scripts, folder or backup; or reload, to only reload.")
    if args.reload and args.in_place:
        raise ToolError("invalid_argument", "Give either reload or inPlace.")
    async with ctx.game.session.scripts.busy:
        return await Push(ctx, args).run(force=args.force, reload=args.reload, listen_seconds=args.listen_ms / 1000)

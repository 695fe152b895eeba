"""Bringing back what a backup holds."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from gamemcp import Context, ToolError, files
from gamemcp_tts.backups import read_backup
from gamemcp_tts.game import Tabletop
from gamemcp_tts.link.wire import GLOBAL, Message
from gamemcp_tts.saves import comparing
from gamemcp_tts.saves.reading import SCRIPT_KEYS
from gamemcp_tts.saves.save import Save
from gamemcp_tts.scripts.folder import read_exactly
from gamemcp_tts.scripts.snapshot import Snapshot
from gamemcp_tts.scripts.source import Source
from gamemcp_tts.table import Copy, backup_differences
from gamemcp_tts.workflows.load_errors import collecting_errors
from gamemcp_tts.workflows.push import Push

SPAWN_SECONDS = 120.0
_MAX_LISTED = 50


async def restore(ctx: Context[Tabletop], path: Path, *, keep_scripts: bool, force: bool) -> dict[str, Any]:
    game = ctx.game
    backup = await game.host.in_thread(read_backup, path)
    if keep_scripts and backup["kind"] != "table":
        raise ToolError("invalid_argument", f"keepScripts is for a whole table, and this holds {backup['kind']}.")
    if not game.backups.holds(path):
        # What is in our own folder came from the user's own game or files. This may be anything.
        ctx.require("unsafe", "Restoring from a file outside the folder of backups")
    if backup["kind"] == "files":
        return await game.host.in_thread(_restore_files, ctx, backup["files"])
    ctx.require("write", "Restoring objects")
    async with game.session.scripts.busy:
        if backup["kind"] == "table":
            return await _restore_table(ctx, path, backup, keep_scripts=keep_scripts, force=force)
        if backup["kind"] == "objects":
            return await _restore_objects(game, backup, force=force)
        ctx.require("unsafe", "Restoring scripts")
        source = Source.model_validate({"backup": str(path), "inPlace": True})
        return await Push(ctx, source).run(force=force, reload=False, listen_seconds=0)


def _restore_files(ctx: Context[Tabletop], texts: dict[str, str]) -> dict[str, Any]:
    targets = {ctx.writable(name): text for name, text in texts.items()}
    present = {path: read_exactly(path) for path in targets if path.exists()}
    replaced = {path: text for path, text in present.items() if text != targets[path]}
    undo = {"backup": ctx.game.backups.keep_files(replaced)} if replaced else {}
    for path, text in targets.items():
        files.write_atomic(path, text)
    return {"restored": len(targets), "files": list(targets)[:_MAX_LISTED], **undo}


async def _restore_objects(game: Tabletop, backup: Message, *, force: bool) -> dict[str, Any]:
    on_table = {item["guid"] for item in await game.session.ask("scripting.census")}
    objects = [node.data for node in Save(backup).root.children if force or node.guid not in on_table]
    answer = await game.session.finish("keeping.put_back", SPAWN_SECONDS, objects=[*map(json.dumps, objects)])
    warnings = []
    if present := len(backup["ObjectStates"]) - len(objects):
        warnings.append(f"Skipped {present} object(s) whose GUID is on the table. To have them twice, pass force.")
    if failed := len(objects) - len(answer["objects"]):
        warnings.append(f"The game did not spawn {failed} object(s).")
    return {"restored": len(answer["objects"]), "objects": answer["objects"][:_MAX_LISTED], "warnings": warnings}


async def _restore_table(
    ctx: Context[Tabletop], path: Path, backup: Message, *, keep_scripts: bool, force: bool
) -> dict[str, Any]:
    game, table, in_thread = ctx.game, ctx.game.table, ctx.game.host.in_thread
    loaded = await table.loaded()
    if why := backup_differences(backup, loaded):
        if not force:
            message = f"Nothing was restored: the backup is another mod's: {why}. Load its save, or pass force."
            raise ToolError(
                "other_mod", message, cause="state", executed=False, details={"savePath": backup.get("savePath")}
            )
        ctx.require("unsafe", "Restoring another mod's table")
    then, now = (scripts.by_guid[GLOBAL] for scripts in (Snapshot.of(backup), loaded.scripts))
    reloads = not keep_scripts and (then.lua != now.lua or (loaded.scripts.has_global_ui and then.xml != now.xml))
    if reloads:
        ctx.require("unsafe", "Restoring Global's scripts")
        undo = (await Push(ctx, Source(backup=str(path))).run(force=True, reload=True, listen_seconds=0))["backup"]
    present = await table.copy()
    if not reloads:
        if present.unreadable and not force:
            message = (
                "Nothing was restored: the game would not give every object for a backup. Try again, or pass force."
            )
            raise ToolError("backup_failed", message, cause="game", executed=False)
        undo = await table.keep(loaded, present, loaded.scripts.objects)
    wanted = await in_thread(Save, backup)
    arguments = await in_thread(_replacement, wanted, present, keep_scripts)
    try:
        with collecting_errors(game.session) as errors:
            answer = await game.session.finish("keeping.put_back", SPAWN_SECONDS, **arguments)
            after = await table.copy(asks_scripts=False)
    except ToolError as error:
        error.details["backup"] = str(undo)
        raise
    game.session.scripts.shown = {guid: ui for guid, ui in game.session.scripts.shown.items() if guid == GLOBAL}
    if "loadError" in answer:
        errors.append(game.session.scripts.describe_error({"guid": GLOBAL, "error": answer["loadError"]}))
    missing = await in_thread(lambda: comparing.match(wanted, after.as_save()).removed)
    return {
        "restored": len(wanted.nodes) - len(missing),
        "verified": not missing and not answer["failed"],
        "missing": [node.placed() for node in missing[:_MAX_LISTED]],
        "reloaded": reloads,
        "errors": errors,
        "backup": undo,
        "warnings": [f"The game did not take back the {name}." for name in answer["failed"]],
    }


def _replacement(wanted: Save, present: Copy, keep_scripts: bool) -> Message:
    """As on a load, every script starts again. Only objects that have none, and have not changed, stay."""
    now = present.as_save()
    if keep_scripts:
        for node, was in comparing.match(wanted, now).pairs.items():
            if node.depth == 0:
                was.data |= {key: node.text(key) for key in SCRIPT_KEYS.values() if node.text(key) != was.text(key)}
    holders = Counter(node.guid for save in (wanted, now) for node in save.root.children)
    current = {node.guid: node.data for node in now.root.children}
    on_table = wanted.root.children
    keep = {
        node.guid: True
        for node in on_table
        if holders[node.guid] == 2 and current.get(node.guid) == node.data and not node.text("LuaScript")
    }
    return {
        "keep": keep,
        "objects": [json.dumps(node.data) for node in on_table if node.guid not in keep],
        "state": wanted.root.text("LuaScriptState"),
        "fixtures": wanted.root.data.get("fixtures"),
    }

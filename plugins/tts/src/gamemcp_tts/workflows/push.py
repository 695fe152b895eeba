"""Changing the running game's scripts: plan, refuse what would go wrong, back up, send, and report."""

from collections import Counter
from pathlib import Path
from typing import Any

import anyio

from gamemcp import Context, ToolError
from gamemcp_tts.backups import read_backup
from gamemcp_tts.game import Tabletop
from gamemcp_tts.link.wire import GLOBAL, Message
from gamemcp_tts.scripts import wanted
from gamemcp_tts.scripts.folder import Folder, file_digest
from gamemcp_tts.scripts.parts import KINDS, digest
from gamemcp_tts.scripts.plan import Plan
from gamemcp_tts.scripts.snapshot import Snapshot, shared_guid
from gamemcp_tts.scripts.source import Source
from gamemcp_tts.scripts.wanted import Wanted
from gamemcp_tts.table import Loaded, backup_differences
from gamemcp_tts.workflows import sending
from gamemcp_tts.workflows.load_errors import collecting_errors

_MAX_LISTED = 50


class Push:
    def __init__(self, ctx: Context[Tabletop], source: Source) -> None:
        self._ctx = ctx
        self._game = ctx.game
        self._session = ctx.game.session
        self._source = source
        self._folder: Folder | None = None
        self._backup: Message | None = None

    async def preview(self) -> dict[str, Any]:
        in_thread, table = self._game.host.in_thread, self._game.table
        await in_thread(self._read_disk)
        loaded = await table.loaded()
        plan = await in_thread(self._plan, loaded)
        unsaved = []
        if not self._source.in_place:
            unsaved = await table.unsaved(loaded, await table.copy(asks_scripts=False))
            plan.warnings += _loss_warnings(loaded, unsaved, "would be")
        if plan.other_mod:
            plan.warnings.insert(0, f"A push would be refused: this source is another mod's: {plan.other_mod}.")
        if not loaded.scripts.has_global_ui and self._touches_global_ui():
            plan.warnings.append("Global's XML is compared with the UI on show, which scripts may have changed.")
        elif not plan.other_mod:
            for slot in plan.changes.keys() - plan.conflicts:
                self._session.scripts.read.setdefault(slot, digest(plan.before.text(slot)))
        return {
            "changes": await in_thread(plan.diffs, plan.label),
            "conflicts": [plan.label(slot) for slot in plan.conflicts],
            **_listed("unsavedObjects", unsaved),
            "warnings": plan.warnings,
        }

    async def run(self, *, force: bool, reload: bool, listen_seconds: float) -> dict[str, Any]:
        in_thread, table, in_place = self._game.host.in_thread, self._game.table, self._source.in_place
        # The disk comes first: an editor that hears a fetch rewrites its files with the game's copy.
        await in_thread(self._read_disk)
        loaded = await table.loaded()
        editor_hears = not self._session.bridge.route.keeps_fetches_private
        plan = None
        if loaded.scripts.has_global_ui or not self._touches_global_ui():
            plan = await self._checked_plan(loaded, force=force)
        if plan is None or (editor_hears and not in_place and (plan.changes or reload)):
            rescued = await in_thread(self._keep_editors_files)
            loaded = await table.loaded(fetch=True)
            plan = await self._checked_plan(loaded, force=force, rescued=rescued)
        if not plan.changes and not reload:
            note = "No script would change, so the game was not reloaded. Pass reload to do so anyway."
            return {"pushed": [], "reloaded": False, "errors": [], "warnings": [*plan.warnings, note]}
        backup, losses = await (self._keep_scripts(loaded, plan) if in_place else self._keep_table(loaded, plan, force))
        try:
            with collecting_errors(self._session) as errors:
                if in_place:
                    verified = await sending.change_in_place(self._session, plan)
                else:
                    verified = await sending.save_and_play(self._session, plan, _shared_guids(loaded))
                await anyio.sleep(listen_seconds)
        except ToolError as error:
            error.details["backup"] = str(backup)
            raise
        await in_thread(self._remember, plan, loaded)
        return {
            **_listed("pushed", [plan.label(slot) for slot in plan.changes]),
            "reloaded": not in_place,
            "verified": verified,
            "errors": errors,
            **losses,
            "backup": backup,
            "warnings": plan.warnings,
        }

    def _read_disk(self) -> None:
        source = self._source
        if source.folder:
            self._folder = open_sources(self._ctx, source.folder)
        elif source.backup:
            self._backup = read_backup(self._ctx.readable(source.backup))
            if "scriptStates" not in self._backup:
                raise ToolError("invalid_argument", "That backup holds no scripts. Give it to tts_restore.")

    def _touches_global_ui(self) -> bool:
        source = self._source
        return (
            self._backup is not None
            or (self._folder is not None and (GLOBAL, "xml") in self._folder.object_files)
            or any(edit.kind == "xml" for edit in source.edits)
            or any(script.guid == GLOBAL and script.xml is not None for script in source.scripts)
        )

    def _keep_editors_files(self) -> Path | None:
        folder = self._folder
        if folder is None or folder.objects == folder.path:
            return None
        return self._game.backups.keep_files({file.path: file.text for file in folder.object_files.values()})

    async def _checked_plan(self, loaded: Loaded, *, force: bool, rescued: Path | None = None) -> Plan:
        note = f"The editor may just have rewritten its files. If edits are gone, give tts_restore the backup {rescued}"
        try:
            plan = await self._game.host.in_thread(self._plan, loaded)
            if not force and (refusal := plan.refusal("Nothing was pushed", "the game")):
                raise refusal
        except ToolError as error:
            error.details |= {"note": note, "backup": str(rescued)} if rescued else {}
            raise
        return plan

    def _plan(self, loaded: Loaded) -> Plan:
        snapshot, source = loaded.scripts, self._source
        names = {item["guid"]: item["name"] or item["type"] for item in loaded.census}
        names |= {guid: item.name for guid, item in snapshot.by_guid.items()}
        shared = _shared_guids(loaded)

        def resolve(guid: str, kind: str) -> list[str]:
            if guid in shared:
                raise shared_guid(guid)
            if guid not in names:
                where = "For one inside a bag or deck, use tts_save_build."
                message = f"Nothing was pushed: no object on the table has the GUID '{guid}'. {where}"
                raise ToolError("object_not_found", message, executed=False)
            return [guid]

        if self._folder is not None:
            other_mod = self._folder.differences_from(loaded.mod, snapshot)
            asked = wanted.from_folder(self._folder, snapshot, names, nested=False)
        elif self._backup is not None:
            other_mod, asked = backup_differences(self._backup, loaded), _from_backup(self._backup, names)
        else:
            other_mod, asked = "", wanted.from_arguments(source.scripts, source.edits, snapshot, resolve)
        plan = Plan(snapshot, names, asked, self._folder, other_mod)
        plan.leave_out(lambda slot: slot[0] in shared, shared_guid, "several objects have that GUID")
        if source.check_syntax and self._backup is None:
            plan.check_syntax()
        if source.in_place:
            plan.leave_out(lambda slot: slot == (GLOBAL, "lua"), _needs_reload, "only a reload can change it")
        elif not other_mod:
            self._fit_to_save(plan, loaded)
        plan.find_conflicts(self._session.scripts.read)
        if not snapshot.has_global_ui and (GLOBAL, "xml") in plan.conflicts:
            plan.conflicts.remove((GLOBAL, "xml"))
        plan.warnings += self._nested_warnings(asked, loaded)
        return plan

    def _fit_to_save(self, plan: Plan, loaded: Loaded) -> None:
        """Save & Play gives scripts only to the objects that the save has on the table."""
        for slot in plan.before.unstored - plan.changes.keys():
            plan.changes[slot] = plan.before.text(slot)
            plan.wanted.followers.add(slot)
        if loaded.save is None:
            unsaved = self._session.scripts.created
        else:
            unsaved = plan.names.keys() - {GLOBAL, *(node.guid for node in loaded.save.root.children)}
        plan.leave_out(lambda slot: slot[0] in unsaved, _not_in_save, "the save does not have it on the table")

    def _nested_warnings(self, asked: Wanted, loaded: Loaded) -> list[str]:
        warnings = []
        for (kind, path), versions in asked.modules.items():
            owners = loaded.save.scripts.bundling(kind, path, versions) if loaded.save else ()
            if count := sum(node.depth > 0 for node in owners):
                warnings.append(f"{count} object(s) inside bags, decks and states keep the old {path}.")
        if (folder := self._folder) is not None:
            nested = ((kind, file) for (_, kind), file in folder.object_files.items() if file.is_nested)
            keyed = ((folder.key(file.path), file_digest(kind, file.text)) for kind, file in nested)
            if edited := [key for key, now in keyed if folder.record.files.get(key) != now]:
                warnings.append(f"Not pushed, as they are for objects inside others: {wanted.some(edited)}.")
        return [f"{warning} tts_save_build reaches those." for warning in warnings]

    async def _keep_table(self, loaded: Loaded, plan: Plan, force: bool) -> tuple[Path, Message]:
        table = self._game.table
        copy = await table.copy()
        if copy.unreadable and not force:
            message = (
                f"Nothing was pushed: the game would not give {copy.unreadable} object(s) for the backup. Try again, "
                "or pass force to go without them."
            )
            raise ToolError("backup_failed", message, cause="game", executed=False)
        unsaved = await table.unsaved(loaded, copy)
        plan.warnings += _loss_warnings(loaded, unsaved, "were")
        if lacking := [*copy.failed, *([f"{copy.unreadable} object(s)"] if copy.unreadable else [])]:
            plan.warnings.append(f"The backup lacks what the game would not give: {', '.join(lacking)}.")
        return await table.keep(loaded, copy, plan.originals()), _listed("unsavedObjects", unsaved)

    async def _keep_scripts(self, loaded: Loaded, plan: Plan) -> tuple[Path, Message]:
        changed = {guid for guid, _ in plan.changes}
        originals = [item for item in plan.originals() if item.guid in changed]
        plan.warnings.append("The change is not in the save file. A later push without inPlace keeps it.")
        return await self._game.table.keep_scripts(loaded, originals), {}

    def _remember(self, plan: Plan, loaded: Loaded) -> None:
        self._session.scripts.read |= {slot: digest(text) for slot, text in plan.changes.items()}
        if self._folder is not None:
            plan.record(loaded.mod)
            plan.warnings += write_record(self._ctx, self._folder)


def open_sources(ctx: Context[Tabletop], given: str) -> Folder:
    """A folder to push or build from, with its objects' files read."""
    folder = Folder(ctx.readable(given), ctx.game.settings.include_paths)
    if not folder.object_files:
        message = f"{folder.objects} has no file like Global.-1.lua or Name.a1b2c3.lua. Fill it with tts_pull_scripts."
        raise ToolError("no_scripts", message, executed=False)
    return folder


def write_record(ctx: Context[Tabletop], folder: Folder) -> list[str]:
    """Gives a warning if it cannot, since the work itself is done."""
    try:
        folder.record.write(ctx.writable(folder.record_path))
    except (OSError, ToolError) as error:
        return [f"That worked, but {folder.record_path.name} could not be updated: {error}"]
    return []


def _from_backup(backup: Message, names: dict[str, str]) -> Wanted:
    objects = Snapshot.of(backup).objects
    asked = Wanted({(item.guid, kind): item.text(kind) for item in objects if item.guid in names for kind in KINDS})
    asked.followers = set(asked.scripts)
    if absent := [f"{item.name} ({item.guid})" for item in objects if item.guid not in names]:
        asked.warnings.append(f"Skipped {wanted.some(absent)}: not on the table.")
    return asked


def _shared_guids(loaded: Loaded) -> set[str]:
    holders = Counter(item["guid"] for item in loaded.census)
    return loaded.scripts.ambiguous | {guid for guid, count in holders.items() if count > 1}


def _listed(name: str, items: list[Message]) -> Message:
    return {name: items[:_MAX_LISTED]} | ({f"{name}Total": len(items)} if len(items) > _MAX_LISTED else {})


def _loss_warnings(loaded: Loaded, unsaved: list[Message], verb: str) -> list[str]:
    count = sum(1 + item.get("holding", 0) for item in unsaved)
    lost = (
        f"{count} object(s) are not in the loaded save and {verb} removed by the reload, unless a script spawns them. "
        "A push keeps the whole table first: tts_restore with its backup and keepScripts brings it back."
    )
    unknown = "The loaded save cannot be read, so there may be more unsaved objects than are listed."
    return ([lost] if unsaved else []) + ([unknown] if loaded.save is None else [])


def _not_in_save(guid: str) -> ToolError:
    message = (
        f"Nothing was pushed: the loaded save does not have {guid} on the table, so the reload would undo the change. "
        "Pass inPlace to change it where it lies, have the user save and load first, or use tts_save_build."
    )
    return ToolError("not_in_save", message, cause="state", executed=False)


def _needs_reload(guid: str) -> ToolError:
    message = "Nothing was pushed: the game cannot restart Global's Lua without a reload. Leave out inPlace."
    return ToolError("needs_reload", message, executed=False)

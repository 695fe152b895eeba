"""Save & Play: check, back up, send, wait for the reload, verify, and report what the scripts said."""

import contextlib
import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import anyio

from gamemcp import Context, NextAction, ToolError, files
from gamemcp_tts import saves
from gamemcp_tts.game import Tabletop
from gamemcp_tts.link import wire
from gamemcp_tts.link.bridge import is_chunk_error
from gamemcp_tts.link.wire import FromGame, Message
from gamemcp_tts.scripts import plan as planning
from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.folder import RECORD_NAME, Folder, record_key
from gamemcp_tts.scripts.live import Scripted, Slot, Snapshot
from gamemcp_tts.scripts.parts import ROOT, digest, normalised
from gamemcp_tts.scripts.plan import Plan, Wanted
from gamemcp_tts.scripts.source import Source

RELOAD_SECONDS = 120.0
KEPT_BACKUPS = 50
VERIFY_PAUSE_SECONDS = 0.5
_VERIFY_ATTEMPTS = 4
_MAX_EXPORTED = 200
_MAX_LISTED = 50


class Push:
    def __init__(self, ctx: Context[Tabletop], source: Source) -> None:
        self._ctx = ctx
        self._game = ctx.game
        self._source = source
        self._folder: Folder | None = None
        self._from_disk: dict[Slot, Wanted] = {}
        self._known_at_start = ctx.game.session.scripts.latest

    async def preview(self) -> dict[str, Any]:
        await self._game.host.in_thread(self._read_disk)
        table = await self._game.session.ask("scripting.census")
        plan = await self._plan(await self._game.session.scripts.current(), table)
        unsaved = await self._unsaved(plan.before, table)
        await self._rescue_edits(plan)
        for slot in plan.changes.keys() - plan.conflicts:
            self._game.session.scripts.read.setdefault(slot, digest(plan.before.text(slot)))
        changes = await self._game.host.in_thread(
            lambda: [plan.label(slot) | {"diff": plan.diff(slot)} for slot in plan.changes]
        )
        return {
            "changes": changes,
            "conflicts": [plan.label(slot) for slot in plan.conflicts],
            "unsavedObjects": unsaved[:_MAX_LISTED],
            "warnings": plan.warnings + _loss_warning(unsaved, "would be"),
        }

    async def run(self, *, force: bool, reload: bool, listen_seconds: float) -> dict[str, Any]:
        game = self._game
        # The disk comes first: an editor that hears our fetch rewrites its files with the game's copy.
        await game.host.in_thread(self._read_disk)
        table = await game.session.ask("scripting.census")
        if not game.session.bridge.route.keeps_fetches_private and not force:
            await self._refuse_conflicts(await self._plan(await game.session.scripts.current(), table))
        plan = await self._plan(await game.session.scripts.fetch(), table)
        if not force:
            await self._refuse_conflicts(plan)
        if not plan.changes and not reload:
            note = "The game already has these scripts, so it was not reloaded. Pass reload to do so anyway."
            return {"pushed": [], "reloaded": False, "errors": [], "warnings": [*plan.warnings, note]}
        unsaved = await self._unsaved(plan.before, table)
        guids = [item["guid"] for item in unsaved[:_MAX_EXPORTED]]
        exported = await game.session.ask("scripting.export", guids=guids) if guids else []
        backup = await game.host.in_thread(_back_up, game, plan.originals(), plan.before.save_path, exported)
        try:
            after, output = await self._reload(plan, listen_seconds)
        except ToolError as error:
            error.details["backup"] = str(backup)
            raise
        await game.host.in_thread(self._remember, plan, after)
        return {
            "pushed": [plan.label(slot) for slot in plan.changes],
            "reloaded": True,
            **output,
            "unsavedObjects": unsaved[:_MAX_LISTED],
            "backup": backup,
            "warnings": plan.warnings + _loss_warning(unsaved, "were"),
        }

    def _read_disk(self) -> None:
        game, source = self._game, self._source
        if source.folder:
            self._folder = Folder(self._ctx.readable(source.folder), game.settings.include_paths)
            self._from_disk = planning.from_folder(self._folder)
        elif source.backup:
            self._from_disk = planning.from_backup(self._ctx.readable(source.backup))

    async def _plan(self, snapshot: Snapshot, table: list[Message]) -> Plan:
        source, read = self._source, dict(self._game.session.scripts.read)
        if self._folder is not None:
            recorded = self._folder.record.scripts
            read |= {slot: recorded[record_key(slot)] for slot in self._from_disk if record_key(slot) in recorded}

        def work() -> Plan:
            wanted = self._from_disk or planning.from_arguments(source.scripts, source.edits, snapshot)
            return planning.make_plan(wanted, snapshot, table, read, lenient=bool(self._from_disk))

        return await self._game.host.in_thread(work)

    async def _refuse_conflicts(self, plan: Plan) -> None:
        if plan.conflicts:
            await self._rescue_edits(plan)
            raise _changed_in_game(plan)

    async def _rescue_edits(self, plan: Plan) -> None:
        """For a fetch that an editor has heard and that no push follows: the edits may now exist nowhere else."""
        game, folder = self._game, self._folder
        heard = not game.session.bridge.route.keeps_fetches_private and plan.before is not self._known_at_start
        if heard and plan.changes and folder is not None and folder.objects != folder.path:
            copy = await game.host.in_thread(_back_up, game, plan.merged(), plan.before.save_path, [])
            plan.warnings.append(
                f"The editor may just have rewritten {folder.objects} with the game's scripts. If the edits are gone "
                f"from there, push them with backup set to {copy}"
            )

    async def _unsaved(self, snapshot: Snapshot, table: list[Message]) -> list[Message]:
        """Objects that the reload will remove. The save itself knows of those made before we were listening."""
        try:
            save = await self._game.host.in_thread(saves.read_save, Path(snapshot.save_path))
        except ToolError:
            return [item for item in table if item["guid"] in self._game.session.scripts.created]
        saved = {node.text("GUID") for node in save.walk()}
        return [item for item in table if item["guid"] not in saved and item["type"] != "Hand"]

    async def _reload(self, plan: Plan, listen_seconds: float) -> tuple[Snapshot, dict[str, Any]]:
        game = self._game
        repeating = {text for text, count in game.session.scripts.errors.items() if count > 1}
        errors: list[Message] = []

        def take_error(message: Message) -> bool:
            if message["messageID"] != FromGame.ERROR or is_chunk_error(message) or len(errors) >= 1000:
                return False
            if game.session.scripts.latest is plan.before and wire.text_of(message, "error") in repeating:
                # The old script, still failing on every frame.
                return False
            errors.append(message)
            return True

        try:
            with game.session.console.listening(take_error):
                await game.session.bridge.save_and_play([item.as_state() for item in plan.merged()], RELOAD_SECONDS)
                after = await self._verify(plan)
                await anyio.sleep(listen_seconds)
        except BaseException:
            for message in errors:
                game.session.console.emit(message)
            raise
        counts = Counter((wire.text_of(message, "guid"), wire.text_of(message, "error")) for message in errors)
        described = [
            game.session.scripts.describe_error({"guid": guid, "error": text}) | ({"times": count} if count > 1 else {})
            for (guid, text), count in list(counts.items())[:_MAX_LISTED]
        ]
        return after, {"verified": True, "errors": described}

    async def _verify(self, plan: Plan) -> Snapshot:
        """Nothing acknowledges a push, and the first load that follows may be the answer to someone's fetch."""
        after = self._game.session.scripts.latest or plan.before
        for attempt in range(_VERIFY_ATTEMPTS):
            if attempt:
                await anyio.sleep(VERIFY_PAUSE_SECONDS)
                after = await self._game.session.scripts.fetch()
            wrong = [slot for slot, text in plan.changes.items() if normalised(after.text(slot)) != normalised(text)]
            if not wrong:
                return after
        raise ToolError(
            "push_not_verified",
            f"The game reloaded, but does not have the new {', '.join(map(record_key, wrong[:10]))}. An object that is "
            "not in the save is lost on reload: have the user save and load the game, then push again.",
            cause="game",
            executed=True,
            details={"missing": [plan.label(slot) for slot in wrong]},
        )

    def _remember(self, plan: Plan, after: Snapshot) -> None:
        self._game.session.scripts.read |= {slot: digest(after.text(slot)) for slot in plan.changes}
        if (folder := self._folder) is None:
            return
        for slot, wanted in self._from_disk.items():
            sources = unbundle(slot[1], wanted.text).files
            if sources == unbundle(slot[1], after.text(slot)).files:
                folder.record.scripts[record_key(slot)] = digest(after.text(slot))
                for source, text in sources.items():
                    if (path := wanted.file if source == ROOT else folder.find(source)) is not None:
                        folder.record.files[folder.key(path)] = digest(text)
        try:
            folder.save_record(self._ctx.writable(folder.path / RECORD_NAME))
        except (OSError, ToolError) as error:
            plan.warnings.append(f"The push worked, but {RECORD_NAME} could not be updated: {error}")


def _changed_in_game(plan: Plan) -> ToolError:
    names = ", ".join(f"the {kind} of {plan.names[guid]} ({guid})" for guid, kind in plan.conflicts[:10])
    return ToolError(
        "changed_in_game",
        f"Nothing was pushed: {names} is not what was read, so it has changed or another save is loaded. Read it "
        "again (for a folder, pull) and merge, or pass force to overwrite it.",
        cause="state",
        next_actions=[NextAction("tts_preview_push", "With the same arguments, shows what would be overwritten.")],
        executed=False,
        details={"conflicts": [*map(plan.label, plan.conflicts)], "warnings": plan.warnings},
    )


def _loss_warning(unsaved: list[Message], verb: str) -> list[str]:
    warning = (
        f"{len(unsaved)} object(s) are not in the loaded save and {verb} removed by the reload, unless a script spawns "
        f"them. A push's backup holds up to {_MAX_EXPORTED}: see them with tts_save_find."
    )
    return [warning] if unsaved else []


def _back_up(game: Tabletop, scripts: list[Scripted], save_path: str, exported: list[str]) -> Path:
    """`ObjectStates` is named as in a save, so that the save tools read it."""
    document = {
        "version": 1,
        "savePath": save_path,
        "scriptStates": [item.as_state() for item in scripts],
        "ObjectStates": [data for text in exported if (data := wire.decode(text.encode(errors="replace")))],
    }
    folder = game.host.state_dir / "backups"
    path = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.json"
    try:
        files.write_atomic(path, json.dumps(document))
    except OSError as error:
        message = f"Nothing was pushed, because the backup in {folder} failed: {error.strerror}. Mend that first."
        raise ToolError("backup_failed", message, cause="environment", executed=False) from None
    for old in sorted(folder.glob("*.json"))[:-KEPT_BACKUPS]:
        if old != path:
            with contextlib.suppress(OSError):
                old.unlink()
    return path

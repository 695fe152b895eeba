"""Listing saved worlds, and bringing back those that were never saved."""

import time
from datetime import datetime
from pathlib import Path

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.history import history_state
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.formats import saves
from gamemcp_bevy.engine.formats.loading import find_world, saved_worlds
from gamemcp_bevy.engine.registry import Json, command, on_start
from gamemcp_bevy.engine.world.journal import outline, read_world
from gamemcp_bevy.engine.world.sessions import NEVER_SAVED, Session
from gamemcp_bevy.shared.tools.recovery import LIST_WORLDS, RECOVER_WORLD, ListWorlds, RecoverWorld

_MOST_SAVED_LISTED = 50
_MOST_RECOVERABLE_LISTED = 20
_NAMES_SHOWN = 3
_SECONDS_ANNOUNCED = 7 * 86_400
"""Older unsaved work is still listed, but no longer mentioned at every start."""


@command(LIST_WORLDS, background=True)
def gen_list_worlds(call: Call, args: ListWorlds) -> Json:
    folders = call.engine.config.read_folders
    if args.name:
        file = find_world(args.name, folders)
        earlier = [{"path": str(save), **_size_and_age(save)} for save in saves.earlier_saves(saves.folder_of(file))]
        return _saved_world(file) | {"earlier_saves": earlier}
    saved = sorted(saved_worlds(folders).values(), key=lambda file: -file.stat().st_mtime)
    sessions = sorted(call.engine.session.others(), key=lambda session: not session.is_unsaved)
    return {
        "saved": [_saved_world(file) for file in saved[args.offset :][:_MOST_SAVED_LISTED]],
        "saved_count": len(saved),
        "recoverable": [_recoverable(session) for session in sessions[args.offset :][:_MOST_RECOVERABLE_LISTED]],
        "recoverable_count": len(sessions),
    }


@command(RECOVER_WORLD, background=True)
def gen_recover_world(call: Call, args: RecoverWorld) -> Json:
    world, own = call.world, call.engine.session
    session = _find_session(own, args.id)
    state, found = session.state(), read_world(session.folder)
    history = [*found.undo_steps, *found.redo_steps]
    world.assets.take_from(found.assets)
    with world.lock:
        call.stop_if_cancelled()
        world.continue_with(found, f"recover the world of {_moment(session.edited_at)}")
        own.take_origins(session, found.id, *(world_id for step in history for world_id in step.world_ids or ()))
        own.mark_saved(NEVER_SAVED)
        result = {"id": session.folder.name, "edited_at": _moment(session.edited_at), **history_state(world)}
    if not session.in_use:
        session.mark_saved(state)  # It lives on in this session's journal.
    return result


@on_start
def _offer_unsaved_work(engine: Engine) -> None:
    if engine.is_restart:
        return
    engine.session.forget_old_ones()
    left = next((session for session in engine.session.others() if _was_abandoned(session)), None)
    if left and time.time() - left.edited_at < _SECONDS_ANNOUNCED:
        engine.emit("info", f"The world of {_moment(left.edited_at)} was not saved. gen_recover_world brings it back.")


def _was_abandoned(session: Session) -> bool:
    return session.is_unsaved and not session.in_use


def _find_session(own: Session, wanted: str | None) -> Session:
    others = own.others()
    if wanted:
        found = [session for session in others if session.folder.name == wanted]
    else:
        left = [session for session in others if _was_abandoned(session)]
        # An empty world may still have work in its history.
        found = [next((session for session in left if outline(session.folder).names), left[0])] if left else []
    if not found:
        problem = f"No earlier session has the id {wanted!r}." if wanted else "No unsaved world was left behind."
        raise ToolError("nothing_to_recover", f"{problem} gen_list_worlds shows what there is.", cause="state")
    return found[0]


def _saved_world(file: Path) -> Json:
    folder = saves.folder_of(file)
    return {
        "name": folder.name,
        "path": str(folder),
        **_size_and_age(file),
        "description": saves.summary_of(file).description[:200],
        "earlier_save_count": len(saves.earlier_saves(folder)),
    }


def _size_and_age(file: Path) -> Json:
    saved_at = file.stat().st_mtime
    return {"entity_count": saves.summary_of(file).entity_count, "saved_at": _moment(saved_at), "age": _age(saved_at)}


def _recoverable(session: Session) -> Json:
    found = outline(session.folder)
    folder = session.origin(found.world_id).folder
    return {
        "id": session.folder.name,
        "name": folder.name if folder else "untitled",
        "entity_count": len(found.names),
        "some_entities": sorted(found.names)[:_NAMES_SHOWN],
        "undo_count": found.undo_count,
        "edited_at": _moment(session.edited_at),
        "age": _age(session.edited_at),
        "unsaved": session.is_unsaved,
        "in_use": session.in_use,
    }


def _moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).isoformat(" ", "seconds")


def _age(timestamp: float) -> str:
    seconds = max(0.0, time.time() - timestamp)
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds:.0f} seconds"

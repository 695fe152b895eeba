"""Saving, loading and recovering worlds, and loading models. Files are read and written without the world's lock."""

from datetime import datetime
from pathlib import Path

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED, describe_bounds
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.registry import Json, command, on_start
from gamemcp_bevy.formats import saves
from gamemcp_bevy.formats.gltf.importing import free_names
from gamemcp_bevy.formats.loading import MODEL_SUFFIXES, find_model, find_world, load_model, load_world, saved_worlds
from gamemcp_bevy.geometry.bounds import family_bounds
from gamemcp_bevy.tools.worlds import LoadGltf, LoadWorld, RecoverWorld, SaveWorld
from gamemcp_bevy.world import Entity, Transform
from gamemcp_bevy.world.components.behaviors import Behaviors
from gamemcp_bevy.world.journal import read_world
from gamemcp_bevy.world.sessions import ALWAYS_KEPT, Session

_MOST_WORLDS_LISTED = 100


@command(background=True)
def gen_save_world(call: Call, args: SaveWorld) -> Json:
    assert args.path is not None, "the server fills in the checked path"
    folder, session = Path(args.path), call.engine.session
    with call.world.lock:
        snapshot, state = call.world.copy(), session.state()
    has_previous = saves.save_world(snapshot, folder, args.name, args.description)
    session.mark_saved(state, folder)
    return {
        "name": args.name,
        "path": str(folder),
        "entity_count": len(snapshot.entities),
        "previous": str(folder / saves.PREVIOUS_FILE) if has_previous else None,
    }


@command(background=True)
def gen_load_world(call: Call, args: LoadWorld) -> Json:
    world, session = call.world, call.engine.session
    file = find_world(args.path, call.engine.config.workspace)
    loaded = load_world(file, world.assets)
    folder = None if file.suffix.lower() in MODEL_SUFFIXES else file.parent
    with world.lock:
        call.stop_if_cancelled()
        with world.edit(f"load {(folder or file).name}") as edit:
            if args.clear:
                edit.replace_all(loaded.contents)
            else:
                loaded.add_to(edit, world)
        if args.clear:
            session.mark_saved(session.state(), folder)
        entity_count = len(world.entities)
    behaviors = (entity.get(Behaviors) for entity in loaded.contents.entities.values() if entity)
    return {
        "path": str(folder or file),
        "entities": len(loaded.contents.entities),
        "behaviors": sum(len(component.items) for component in behaviors if component),
        "entity_count": entity_count,
        "not_carried_over": _shortened(loaded.lost),
        **({"renamed": _shortened([f"{a} -> {b}" for a, b in loaded.renamed.items()])} if loaded.renamed else {}),
    }


@command(background=True)
def gen_load_gltf(call: Call, args: LoadGltf) -> Json:
    world = call.world
    file = find_model(args.path, call.engine.config.workspace)
    model = load_model(file, world.assets, segment=args.segment)
    transform = Transform(position=args.position, rotation_degrees=args.rotation_degrees, scale=args.scale)
    with world.lock:
        call.stop_if_cancelled()
        name = args.name or free_names(world.entities.__contains__)(file.stem)
        with world.edit(f"load the model {name}") as edit:
            children = model.add_to(edit, Entity(name, transform, args.parent))
        return {
            "name": name,
            "path": str(file),
            "world_bounds": describe_bounds(family_bounds(world, world.entity(name))),
            "children": children[:MOST_NAMES_LISTED],
            "child_count": len(children),
            "entity_count": len(world.entities),
            "not_carried_over": _shortened(model.lost),
        }


@command(background=True)
def gen_list_worlds(call: Call) -> Json:
    saved = saved_worlds(call.engine.config.workspace)
    latest = sorted(saved.items(), key=lambda item: -item[1].stat().st_mtime)[:_MOST_WORLDS_LISTED]
    return {
        "saved": [
            {
                "name": name,
                "path": str(file.parent),
                "saved_at": _moment(file.stat().st_mtime),
                "description": saves.description_of(file)[:200],
            }
            for name, file in latest
        ],
        "saved_count": len(saved),
        "recoverable": [
            {"id": s.folder.name, "edited_at": _moment(s.edited_at), "unsaved": s.is_unsaved, "in_use": s.in_use}
            for s in call.engine.session.others()[:ALWAYS_KEPT]
        ],
    }


@command(background=True)
def gen_recover_world(call: Call, args: RecoverWorld) -> Json:
    for session in call.engine.session.others():
        if session.folder.name != args.id and (args.id or not _was_abandoned(session)):
            continue
        state, found = session.state(), read_world(session.folder)
        if not (found.entities or args.id):
            continue
        saves.copy_assets(found.contents(), found.assets.read, call.world.assets)
        with call.world.edit(f"recover the world of {_moment(session.edited_at)}") as edit:
            call.stop_if_cancelled()
            edit.replace_all(found.contents())
        call.engine.session.mark_saved((0, 0), session.world_folder)
        if not session.in_use:
            session.mark_saved(state, session.world_folder)  # It lives on in this session's journal.
        return {"id": session.folder.name, "edited_at": _moment(session.edited_at), "entity_count": len(found.entities)}
    problem = f"No earlier session has the id {args.id!r}." if args.id else "No earlier session left an unsaved world."
    raise ToolError("nothing_to_recover", f"{problem} gen_list_worlds shows what there is.", cause="state")


@on_start
def _begin_session(engine: Engine) -> None:
    if engine.is_restart:
        return
    engine.session.forget_old_ones()
    last = next((session for session in engine.session.others() if not session.in_use), None)
    if last and last.is_unsaved:
        engine.emit("info", f"The world of {_moment(last.edited_at)} was not saved. gen_recover_world brings it back.")
    if scene := engine.config.settings.scene:
        _preload(engine, scene)


def _preload(engine: Engine, scene: Path) -> None:
    try:
        result = gen_load_world(Call(engine), LoadWorld(path=str(scene)))
    except ToolError as error:
        engine.emit("error", f"bevy.scene was not loaded, so the world starts empty. {error.message}")
    else:
        if lost := result["not_carried_over"]:
            engine.emit("warning", f"bevy.scene was loaded without: {'; '.join(lost)}.")


def _was_abandoned(session: Session) -> bool:
    return session.is_unsaved and not session.in_use


def _moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).isoformat(" ", "seconds")


def _shortened(lines: list[str]) -> list[str]:
    rest = len(lines) - MOST_NAMES_LISTED
    return [line[:500] for line in lines[:MOST_NAMES_LISTED]] + [f"and {rest:,} more"] * (rest > 0)

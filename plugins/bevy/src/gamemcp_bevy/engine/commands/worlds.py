"""Saving and loading worlds, and loading models. Files are read and written without the world's lock."""

import threading
from dataclasses import replace
from pathlib import Path

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import noted
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED, describe_bounds
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.formats import saves
from gamemcp_bevy.engine.formats.gltf.importing import free_names
from gamemcp_bevy.engine.formats.gltf.restoring import LOOKS
from gamemcp_bevy.engine.formats.loading import (
    MODEL_SUFFIXES,
    find_model,
    find_world,
    holds_gameplay,
    load_model,
    load_world,
)
from gamemcp_bevy.engine.geometry.bounds import family_bounds
from gamemcp_bevy.engine.geometry.models import scale_for
from gamemcp_bevy.engine.geometry.transforms import matrix_of, transform_of, world_matrix
from gamemcp_bevy.engine.media import clips_named
from gamemcp_bevy.engine.registry import Json, command, on_start
from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.engine.world.components.behaviors import Behaviors
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.models import Playing
from gamemcp_bevy.shared import requests
from gamemcp_bevy.shared.tools.worlds import LOAD_GLTF, LOAD_WORLD, LoadGltf, LoadWorld

_saving = threading.Lock()


@command(requests.SAVE_WORLD, background=True)
def save_world(call: Call, args: requests.Save) -> Json:
    folder, session = args.path, call.engine.session
    with _saving:
        with call.world.lock:
            snapshot, state = call.world.copy(), session.state()
        known, written = session.origin(snapshot.id).digests.get(folder, []), []

        def announce(digest: str) -> None:
            written.append(digest)
            session.note_save(snapshot.id, folder, *known, digest)  # A crash may leave either on disk.

        replaced = saves.save_world(
            snapshot,
            folder,
            args.name,
            args.description,
            may_replace=None if args.overwrite else known,
            announce=announce,
        )
        session.note_save(snapshot.id, folder, *written)
        with call.world.lock:
            if call.world.id == snapshot.id:
                session.mark_saved(state)
    previous = folder / saves.PREVIOUS_FILE
    return {
        "name": args.name,
        "path": str(folder),
        "entity_count": len(snapshot.entities),
        "previous": str(previous) if previous.exists() else None,
        **({"replaced": {"entity_count": replaced.entity_count}} if replaced else {}),
    }


@command(requests.SAVE_STARTING_POINT, background=True)
def save_starting_point(call: Call, args: requests.SaveStartingPoint) -> Json:
    """Save the world as it was at a past moment, unless it was empty."""
    world = call.world.copy_at(args.since)
    if has_contents := bool(world.entities or world.singletons):
        saves.save_world(world, args.path, "start", "What a scenario starts from.")
    return {"saved": has_contents}


@command(LOAD_WORLD, background=True)
def gen_load_world(call: Call, args: LoadWorld) -> Json:
    world, session = call.world, call.engine.session
    file = find_world(args.path, call.engine.config.read_folders)
    folder = None if file.suffix.lower() in MODEL_SUFFIXES else saves.folder_of(file)
    # Taken first: if the file changes while it is read, saving over it is refused.
    latest = folder and saves.world_file(folder)
    is_a_save = folder and latest and file in (latest.resolve(), *saves.earlier_saves(folder))
    digests = [saves.digest_of(latest)] if latest and is_a_save else []
    loaded = load_world(file, world.assets)
    with world.lock:
        call.stop_if_cancelled()
        with world.edit(f"load {(folder or file).name}", new_world=args.clear) as edit:
            if args.clear:
                edit.replace_all(loaded.contents)
            else:
                loaded.add_to(edit, world)
        if args.clear and folder:
            session.note_save(world.id, folder, *digests)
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


@command(LOAD_GLTF, background=True)
def gen_load_gltf(call: Call, args: LoadGltf) -> Json:
    world = call.world
    file = find_model(args.path, call.engine.config.read_folders)
    transform = Transform(position=args.position, rotation_degrees=args.rotation_degrees, scale=args.scale)
    is_a_level = args.gameplay and holds_gameplay(file)
    if is_a_level and not (args.segment or args.height or args.animation):
        return _add_level(call, args, file, transform)
    model = load_model(file, world.assets, segment=args.segment)
    lost = model.lost + ["its gameplay (load it without segment, height and animation to keep that)"] * is_a_level
    if args.height:
        transform = transform.changed(scale=(scale_for(args.height, model.height(world.assets, transform)),) * 3)
    playing = [Playing(clips=clips_named(file.name, model.whole, args.animation))] if args.animation else []
    with world.lock:
        call.stop_if_cancelled()
        name = args.name or free_names(world.entities.__contains__)(file.stem)
        with world.edit(f"load the model {name}") as edit:
            children = model.add_to(edit, Entity(name, transform, args.parent).having(*playing))
        return {
            "name": name,
            "path": str(file),
            "world_bounds": describe_bounds(family_bounds(world, world.entity(name))),
            **({"scale": transform.scale} if args.height else {}),
            **({"model": model.whole.summary()} if model.whole else {}),
            "children": children[:MOST_NAMES_LISTED],
            "child_count": len(children),
            "entity_count": len(world.entities),
            "not_carried_over": _shortened(lost),
            **({"not_drawn": _shortened(model.not_drawn)} if model.not_drawn else {}),
        }


def _add_level(call: Call, args: LoadGltf, file: Path, transform: Transform) -> Json:
    """An export's entities under their own names, as the children of a new one. It brings no sky or camera."""
    world = call.world
    loaded = load_world(file, world.assets)
    entities, singletons = loaded.contents.entities, loaded.contents.singletons
    for key in LOOKS & singletons.keys():
        del singletons[key]
    with world.lock:
        call.stop_if_cancelled()
        name = args.name or free_names(lambda name: name in world.entities or name in entities)(file.stem)
        placed = world_matrix(world, root := Entity(name, transform, args.parent and world.entity(args.parent).name))
        tops = [entity for entity in entities.values() if entity and entity.parent is None]
        with world.edit(f"load the level {name}") as edit:
            loaded.add_to(edit, world)
            edit.add(root)
            children = []
            for top in tops:
                added = edit.find(loaded.renamed.get(top.name, top.name))
                if added and not top.get(Player):
                    children.append(added.name)
                    edit.put(replace(added, parent=name))
                elif added and not world.having(Player):
                    position = transform_of(placed @ matrix_of(top.transform)).position
                    edit.put(replace(added, transform=top.transform.changed(position=position)))
        is_moved = bool((placed != matrix_of(Transform())).any())
        note = "Points in the world, such as destinations and patrols, were not moved with it." if is_moved else None
        return {
            "name": name,
            "path": str(file),
            "world_bounds": describe_bounds(family_bounds(world, world.entity(name))),
            "children": children[:MOST_NAMES_LISTED],
            "child_count": len(children),
            "entity_count": len(world.entities),
            "not_carried_over": _shortened(loaded.lost),
            **({"renamed": _shortened([f"{a} -> {b}" for a, b in loaded.renamed.items()])} if loaded.renamed else {}),
            **noted(note),
        }


@on_start
def _load_the_scene(engine: Engine) -> None:
    if engine.is_restart or not (scene := engine.config.settings.scene):
        return
    try:
        result = gen_load_world(Call(engine), LoadWorld(path=str(scene)))
    except ToolError as error:
        engine.emit("error", f"bevy.scene was not loaded, so the world starts empty. {error.message}")
    else:
        if lost := result["not_carried_over"]:
            engine.emit("warning", f"bevy.scene was loaded without: {'; '.join(lost)}.")


def _shortened(lines: list[str]) -> list[str]:
    rest = len(lines) - MOST_NAMES_LISTED
    return [line[:500] for line in lines[:MOST_NAMES_LISTED]] + [f"and {rest:,} more"] * (rest > 0)

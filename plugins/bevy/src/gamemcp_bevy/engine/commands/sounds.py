"""Ambience and sounds with a place."""

from dataclasses import replace

from gamemcp import ToolError, did_you_mean
from gamemcp_bevy.engine.audio.mixing import gains_at, master_volume
from gamemcp_bevy.engine.audio.synthesis import Sound
from gamemcp_bevy.engine.authoring import at_most
from gamemcp_bevy.engine.commands.entities import fields_for
from gamemcp_bevy.engine.commands.inspection import page, rounded
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.cameras import current_camera
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.media import with_sound_files
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity, Transaction, World
from gamemcp_bevy.engine.world.components.sounds import Ambience, Emitter, Emitters, SoundFiles
from gamemcp_bevy.shared.tools.inspection import Paged
from gamemcp_bevy.shared.tools.sounds import (
    AUDIO_EMITTER,
    AUDIO_INFO,
    MODIFY_AUDIO,
    SET_AMBIENCE,
    AudioEmitter,
    ModifyAudio,
    SetAmbience,
)
from gamemcp_bevy.shared.values.sounds import MAX_EMITTERS_PER_ENTITY, Recording


def _emitters(world: World) -> dict[str, tuple[Entity, Emitter]]:
    return {emitter.name: (entity, emitter) for entity, held in world.having(Emitters) for emitter in held.items}


def _is_only_a_sound(entity: Entity, name: str) -> bool:
    """Whether it is what an emitter with a position gets to sit on."""
    return entity.name in (name, f"{name}_sound") and entity.components.keys() - {SoundFiles.key} == {Emitters.key}


def _attach(call: Call, edit: Transaction, entity: Entity, emitter: Emitter, sound: Sound | None) -> None:
    """`sound` is the one that the call gave. A file is read only then."""
    if isinstance(sound, Recording):
        entity = with_sound_files(call, edit, entity, [sound.path])
    held = entity.get(Emitters)
    items = {item.name: item for item in (held.items if held else ())} | {emitter.name: emitter}
    edit.put(entity.having(Emitters(items=at_most(MAX_EMITTERS_PER_ENTITY, items.values(), "emitters"))))


def _detach(edit: Transaction, entity: Entity, name: str) -> None:
    held = entity.get(Emitters)
    if kept := tuple(item for item in (held.items if held else ()) if item.name != name):
        edit.put(entity.having(Emitters(items=kept)))
    elif _is_only_a_sound(entity, name) and not edit.children(entity.name):
        edit.delete(entity.name)
    else:
        edit.put(entity.lacking(Emitters))


def _playback(call: Call) -> Json:
    if call.view.window in ("open", "opening"):
        return {"active": True}
    return {"active": False, "note": "Sound plays in the window, and none is open. It is kept with the world."}


def _describe(world: World, entity: Entity, emitter: Emitter) -> Json:
    return {
        **emitter.to_json(),
        "sound_type": emitter.sound.type,
        "position": rounded(world_matrix(world, entity)[:3, 3]),
        "attached_to": entity.name,
    }


@command(SET_AMBIENCE)
def gen_set_ambience(call: Call, args: SetAmbience) -> Json:
    with call.world.edit("set the ambience") as edit:
        ambience = (edit.singleton(Ambience) or Ambience()).changed(**fields_for(Ambience, args))
        edit.set(ambience)
    return {**ambience.summary(), **_playback(call)}


@command(AUDIO_EMITTER)
def gen_audio_emitter(call: Call, args: AudioEmitter) -> Json:
    emitter = Emitter(**fields_for(Emitter, args))
    previous, _ = _emitters(call.world).get(args.name, (None, None))
    with call.world.edit(f"add the sound {args.name}") as edit:
        if args.entity:
            holder = edit.entity(args.entity)
        elif args.position is None:
            holder = previous or edit.find(args.name) or Entity(args.name)
        else:
            holder = edit.find(args.name) or Entity(args.name)
            if holder.components and not _is_only_a_sound(holder, args.name):
                holder = edit.find(f"{args.name}_sound") or Entity(f"{args.name}_sound")
            if holder.name in call.world.entities and holder is not previous:
                raise ToolError(
                    "duplicate_name",
                    f"An entity named {holder.name!r} exists. Give it as entity, or choose another name.",
                )
            holder = replace(holder, transform=holder.transform.changed(position=args.position))
        if previous and previous.name != holder.name:
            _detach(edit, previous, args.name)
        _attach(call, edit, holder, emitter, args.sound)
    return {**_describe(call.world, call.world.entities[holder.name], emitter), **_playback(call)}


@command(MODIFY_AUDIO)
def gen_modify_audio(call: Call, args: ModifyAudio) -> Json:
    changes = {name: value for name, value in fields_for(Emitter, args).items() if name != "name"}
    if bool(changes) == args.remove:
        raise ToolError("invalid_argument", "Give either remove, or some of volume, radius and sound.")
    emitters = _emitters(call.world)
    if args.name not in emitters:
        return _modify_layer(call, args, changes, list(emitters))
    entity, emitter = emitters[args.name]
    with call.world.edit(f"{'remove' if args.remove else 'change'} the sound {args.name}") as edit:
        if args.remove:
            _detach(edit, entity, args.name)
        else:
            _attach(call, edit, entity, emitter := emitter.changed(**changes), args.sound)
    return {"removed": args.name} if args.remove else _describe(call.world, entity, emitter)


def _modify_layer(call: Call, args: ModifyAudio, changes: Json, emitter_names: list[str]) -> Json:
    ambience = call.world.singleton(Ambience) or Ambience()
    layers = {layer.name: layer for layer in ambience.layers}
    if args.name not in layers:
        hint = did_you_mean(args.name, [*layers, *emitter_names[:1000]]) or " See gen_audio_info."
        raise ToolError("sound_not_found", f"No emitter or ambience layer is named {args.name!r}.{hint}")
    if changes.keys() - {"volume"}:
        raise ToolError(
            "invalid_argument",
            f"{args.name!r} is an ambience layer, which has no radius. To change its sound, use gen_set_ambience.",
        )
    if args.remove:
        del layers[args.name]
    else:
        layers[args.name] = layers[args.name].model_copy(update=changes)
    with call.world.edit(f"change the ambience {args.name}") as edit:
        edit.set(ambience := ambience.changed(layers=tuple(layers.values())))
    return ambience.summary()


@command(AUDIO_INFO)
def gen_audio_info(call: Call, args: Paged) -> Json:
    world = call.world
    layers = (world.singleton(Ambience) or Ambience()).layers
    listener = current_camera(world, 4 / 3)

    def describe(found: tuple[Entity, Emitter]) -> Json:
        entity, emitter = found
        line = _describe(world, entity, emitter)
        volume = emitter.volume * master_volume(world) * world.is_shown(entity)
        return line | {"gains_at_camera": rounded(gains_at(listener, line["position"], emitter.radius, volume))}

    return {
        **_playback(call),
        "master_volume": master_volume(world),
        "ambience_layers": [layer.name for layer in layers],
        "ambience": [layer.model_dump() for layer in layers],
        **page("emitters", list(_emitters(world).values()), describe, args),
    }

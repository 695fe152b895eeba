"""Adding ready-made things: props, and copies of what is there."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import buried, free_name, noted
from gamemcp_bevy.engine.commands.entities import fields_for
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED, describe_bounds
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.formats.gltf.importing import free_names
from gamemcp_bevy.engine.geometry.bounds import entity_bounds
from gamemcp_bevy.engine.geometry.ground import terrain_at
from gamemcp_bevy.engine.geometry.rays import surface_at
from gamemcp_bevy.engine.geometry.solidity import family
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Component, Entity, Transform, World
from gamemcp_bevy.engine.world.components.characters import Player, SpawnPoint
from gamemcp_bevy.engine.world.components.interface import Label
from gamemcp_bevy.engine.world.components.sounds import Emitters
from gamemcp_bevy.engine.world.components.worldgen import Generated, Prop
from gamemcp_bevy.engine.world.transaction import check_entity_count
from gamemcp_bevy.shared.tools.placing import DUPLICATE_ENTITY, SPAWN_PROP, DuplicateEntity, SpawnProp


@command(SPAWN_PROP)
def gen_spawn_prop(call: Call, args: SpawnProp) -> Json:
    world = call.world
    position = triple(args.position) if len(args.position) == 3 else _on_the_ground(world, *args.position)
    transform = Transform(position=position, rotation_degrees=args.rotation_degrees, scale=args.scale)
    entity = Entity(args.name or free_name(world, args.kind), transform).having(Prop(**fields_for(Prop, args)))
    note = buried(world, position)
    with world.edit(f"place {entity.name}") as edit:
        edit.add(entity)
    bounds = describe_bounds(entity_bounds(world, entity))
    return {"name": entity.name, "position": position, "world_bounds": bounds, **noted(note)}


def _on_the_ground(world: World, x: float, z: float) -> Triple:
    """On terrain if there is any, and not on a tree that stands there."""
    height = terrain_at(world, (x, z)).height[0]
    if np.isnan(height):
        height = np.nan_to_num(surface_at(world, [(x, z)]).height[0])
    return x, round(float(height), 3), z


@command(DUPLICATE_ENTITY)
def gen_duplicate_entity(call: Call, args: DuplicateEntity) -> Json:
    world = call.world
    members = list(family(world, root := world.entity(args.name)))
    if any(member.get(Player) for member in members):
        raise ToolError("invalid_argument", "A world has one player. For another character, use gen_add_npc.")
    check_entity_count(len(world.entities) + args.count * len(members))
    offset = np.array(args.offset or (0, 0, 0))
    first = np.add(root.transform.position, offset) if args.position is None else np.array(args.position)
    sounds = {emitter.name for _, held in world.having(Emitters) for emitter in held.items}
    taken, copies = set(world.entities), []
    free_entity, free_sound = _reserving(taken), _reserving(sounds)
    with world.edit(f"duplicate {root.name}") as edit:
        for number in range(args.count):
            copies.append(args.new_name if args.new_name and number == 0 else free_entity(args.new_name or root.name))
            taken.add(copies[-1])
            names = {m.name: free_entity(f"{copies[-1]}_{m.name.removeprefix(root.name + '_')}") for m in members[1:]}
            names[root.name] = copies[-1]
            moved = replace(root, transform=root.transform.changed(position=triple(first + number * offset)))
            for member in (moved, *members[1:]):
                edit.add(_copy(member, names, free_sound))
    unmoved = None if args.position or args.offset else "The copy is where the original is. Move it, or give offset."
    return {"copies": copies[:MOST_NAMES_LISTED], "entity_count": len(world.entities), **noted(unmoved)}


def _reserving(taken: set[str]) -> Callable[[str], str]:
    free = free_names(taken.__contains__)

    def reserve(wanted: str) -> str:
        taken.add(name := free(wanted))
        return name

    return reserve


def _copy(entity: Entity, names: Mapping[str, str], free_sound: Callable[[str], str]) -> Entity:
    name, parent = names[entity.name], names.get(entity.parent or "", entity.parent)
    copy = replace(entity, name=name, parent=parent).lacking(Generated)
    copy = copy.having(*(_referring_to(names, component) for component in copy.components.values()))
    if emitters := copy.get(Emitters):
        copy = copy.having(Emitters(items=tuple(item.changed(name=free_sound(item.name)) for item in emitters.items)))
    if (label := copy.get(Label)) and label.text == entity.name:
        copy = copy.having(label.changed(text=name))
    return copy.having(point.changed(is_default=False)) if (point := copy.get(SpawnPoint)) else copy


def _referring_to(names: Mapping[str, str], component: Component) -> Component:
    """A text that equals an entity's name is changed only if it is a reference, which trying it shows."""
    if names.keys().isdisjoint(component.references()):
        return component
    data = component.to_json()
    for holder, key in list(_texts_in(data)):
        if (old := holder[key]) in names:
            holder[key] = names[old]
            try:
                tried = type(component).model_validate(data)
            except ValueError:
                tried = component
            if list(tried.references()) == list(component.references()):
                holder[key] = old
            else:
                component = tried
    return component


def _texts_in(holder: Any) -> Iterator[tuple[Any, Any]]:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, str):
            yield holder, key
        elif isinstance(value, dict | list):
            yield from _texts_in(value)

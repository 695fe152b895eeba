"""Making, changing and deleting entities. The plain functions are for other commands to reuse."""

from dataclasses import replace

from pydantic import BaseModel

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED, brief
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.parts import drawn_keys
from gamemcp_bevy.engine.geometry.transforms import transform_of, world_matrix
from gamemcp_bevy.engine.registry import Json, batch_item, command
from gamemcp_bevy.engine.world import Component, Entity, Transaction, Transform, World
from gamemcp_bevy.engine.world.components.appearance import CustomMesh, Material, Shape
from gamemcp_bevy.engine.world.components.landscape import Sky
from gamemcp_bevy.engine.world.components.staging import Camera, Environment, Light
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.shared.tools.entities import (
    CLEAR_SCENE,
    DELETE_BATCH,
    DELETE_ENTITY,
    MODIFY_BATCH,
    MODIFY_ENTITY,
    SPAWN_BATCH,
    SPAWN_MESH,
    SPAWN_PRIMITIVE,
    ClearScene,
    DeleteBatch,
    EntityName,
    ModifyBatch,
    ModifyEntity,
    NewEntity,
    SpawnBatch,
    SpawnMesh,
    SpawnPrimitive,
)


def fields_for(model: type[BaseModel], args: BaseModel) -> Json:
    """The arguments that are also fields of the model, and are not None."""
    fields = model.model_fields
    return {name: value for name, value in vars(args).items() if value is not None and name in fields}


def new_entity(args: NewEntity, *components: Component) -> Entity:
    transform = Transform(position=args.position, rotation_degrees=args.rotation_degrees, scale=args.scale)
    everything = (Material(**fields_for(Material, args)), *components)
    return Entity(args.name, transform, args.parent, components={c.key: c for c in everything})


def modify(edit: Transaction, args: ModifyEntity) -> Entity:
    entity = original = edit.entity(args.name)
    if moved := fields_for(Transform, args):
        entity = replace(entity, transform=entity.transform.changed(**moved))
    if "parent" in args.model_fields_set:
        entity = replace(entity, parent=args.parent or None)
    if args.visible is not None:
        entity = replace(entity, visible=args.visible)
    if painted := fields_for(Material, args):
        if not drawn_keys(entity):
            raise ToolError(
                "no_surface",
                f"{args.name!r} has no surface of its own, so {', '.join(painted)} would do nothing. "
                "Change its children instead or, for a light, use gen_set_light.",
            )
        entity = entity.having((entity.get(Material) or Material()).changed(**painted))
    if entity is original:
        raise ToolError("nothing_to_change", f"Give something to change on {args.name!r}, such as position or color.")
    edit.put(entity)
    return entity


def _primitive(args: SpawnPrimitive) -> Entity:
    return new_entity(args, Shape(kind=args.shape, dimensions=args.dimensions))


@command(SPAWN_PRIMITIVE)
def gen_spawn_primitive(call: Call, args: SpawnPrimitive) -> Json:
    entity = _primitive(args)
    with call.world.edit(f"spawn {args.name}") as edit:
        edit.add(entity)
    return {"spawned": brief(entity), "entity_count": len(call.world.entities)}


@command(SPAWN_BATCH)
def gen_spawn_batch(call: Call, args: SpawnBatch) -> Json:
    names = {item.name for item in args.entities}
    with call.world.edit(f"spawn a batch of {len(args.entities)}") as edit:
        for index, item in enumerate(args.entities):
            with batch_item(f"entities[{index}]"):
                if item.parent is not None and item.parent not in names:
                    edit.entity(item.parent)
                edit.add(_primitive(item))
    return {"spawned": len(args.entities), "entity_count": len(call.world.entities)}


@command(MODIFY_ENTITY)
def gen_modify_entity(call: Call, args: ModifyEntity) -> Json:
    with call.world.edit(f"modify {args.name}") as edit:
        entity = modify(edit, args)
    return {"modified": brief(entity)}


@command(DELETE_ENTITY)
def gen_delete_entity(call: Call, args: EntityName) -> Json:
    with call.world.edit(f"delete {args.name}") as edit:
        names = edit.delete(args.name)
    return _deleted(call.world, names)


@command(SPAWN_MESH)
def gen_spawn_mesh(call: Call, args: SpawnMesh) -> Json:
    mesh = CustomMesh(**fields_for(CustomMesh, args))
    entity = new_entity(args, mesh)
    with call.world.edit(f"spawn {args.name}") as edit:
        edit.add(entity)
    return {"spawned": brief(entity) | mesh.summary(), "entity_count": len(call.world.entities)}


@command(MODIFY_BATCH)
def gen_modify_batch(call: Call, args: ModifyBatch) -> Json:
    with call.world.edit(f"modify a batch of {len(args.entities)}") as edit:
        for index, item in enumerate(args.entities):
            with batch_item(f"entities[{index}]"):
                if item.parent:
                    edit.entity(item.parent)
                modify(edit, item)
    return {"modified": len(args.entities)}


@command(DELETE_BATCH)
def gen_delete_batch(call: Call, args: DeleteBatch) -> Json:
    names = []
    with call.world.edit(f"delete a batch of {len(args.names)}") as edit:
        for index, name in enumerate(args.names):
            with batch_item(f"names[{index}]"):
                call.world.entity(name)
            if edit.find(name):  # Else it went with its parent.
                names += edit.delete(name)
    return _deleted(call.world, names)


@command(CLEAR_SCENE)
def gen_clear_scene(call: Call, args: ClearScene) -> Json:
    world = call.world
    count = len(world.entities)
    keys = [Camera.key] * args.keep_camera + [Environment.key, Sky.key] * args.keep_lights
    kept = Patch(singletons={key: world.singletons.get(key) for key in keys})
    for entity, light in world.having(Light) if args.keep_lights else ():
        if not drawn_keys(entity):
            transform = transform_of(world_matrix(world, entity)) if entity.parent else entity.transform
            kept.entities[entity.name] = Entity(entity.name, transform, visible=world.is_shown(entity)).having(light)
    with world.edit("clear the scene", new_world=True) as edit:
        edit.replace_all(kept)
    return {"deleted_count": count - len(world.entities), "entity_count": len(world.entities)}


def _deleted(world: World, names: list[str]) -> Json:
    return {"deleted": names[:MOST_NAMES_LISTED], "deleted_count": len(names), "entity_count": len(world.entities)}

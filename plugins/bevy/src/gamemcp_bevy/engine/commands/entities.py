"""Making, changing and deleting entities. The plain functions are for other commands to reuse."""

from dataclasses import replace

from pydantic import BaseModel

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED, brief
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.parts import drawn_keys
from gamemcp_bevy.engine.geometry.transforms import transform_of, world_matrix
from gamemcp_bevy.engine.media import Textures, clips_named
from gamemcp_bevy.engine.registry import Json, batch_item, command
from gamemcp_bevy.engine.world import Component, Entity, Transaction, Transform, World
from gamemcp_bevy.engine.world.components.appearance import CustomMesh, Material, Shape, Texture
from gamemcp_bevy.engine.world.components.landscape import Sky
from gamemcp_bevy.engine.world.components.models import Model, Playing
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


def new_entity(args: NewEntity, textures: Textures, *components: Component) -> Entity:
    transform = Transform.of(
        {"position": args.position, "rotation_degrees": args.rotation_degrees, "scale": args.scale}
    )
    paint = fields_for(Material, args)
    if args.texture and "color" not in args.model_fields_set:
        paint["color"] = (1, 1, 1, 1)
    entity = Entity(
        args.name, transform, args.parent, components={c.key: c for c in (Material.shared(paint), *components)}
    )
    return _textured(entity, args, textures)


def modify(edit: Transaction, args: ModifyEntity, textures: Textures) -> Entity:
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
    if args.dimensions:
        entity = _resized(entity, args.dimensions)
    entity = _animated(_textured(entity, args, textures), args)
    if entity is original:
        raise ToolError("nothing_to_change", f"Give something to change on {args.name!r}, such as position or color.")
    edit.put(entity)
    return entity


def _resized(entity: Entity, dimensions: dict[str, float]) -> Entity:
    if (shape := entity.get(Shape)) is None:
        raise ToolError("invalid_argument", f"{entity.name!r} is not a primitive, so it has no dimensions. Use scale.")
    return entity.having(shape.changed(dimensions=shape.dimensions | dimensions))


def _textured(entity: Entity, args: NewEntity | ModifyEntity, textures: Textures) -> Entity:
    if args.texture is None and args.tiling is None:
        return entity
    if not (entity.get(Shape) or entity.get(CustomMesh)):
        raise ToolError("invalid_argument", f"{entity.name!r} is not a primitive or a mesh, so it takes no texture.")
    old = entity.get(Texture)
    texture = old if args.texture is None else textures.at(args.texture) if args.texture else None
    if texture is None and args.tiling:
        raise ToolError("invalid_argument", f"{entity.name!r} has no texture to tile. Give texture too.")
    if texture is None:
        return entity.lacking(Texture)
    return entity.having(texture.changed(tiling=args.tiling or (old or texture).tiling))


def _animated(entity: Entity, args: ModifyEntity) -> Entity:
    given = {"speed": args.animation_speed, "loop": args.animation_loop}
    changes: Json = {field: value for field, value in given.items() if value is not None}
    playing = entity.get(Playing)
    if args.animation:
        return entity.having(Playing(clips=clips_named(entity.name, entity.get(Model), args.animation), **changes))
    if not changes:
        return entity if args.animation is None else entity.lacking(Playing)
    if playing is None or args.animation == "":
        raise ToolError("invalid_argument", f"{entity.name!r} is playing no clip. Give animation too.")
    return entity.having(playing.changed(**changes))


def _primitive(args: SpawnPrimitive, textures: Textures) -> Entity:
    return new_entity(args, textures, Shape.shared({"kind": args.shape, "dimensions": args.dimensions}))


@command(SPAWN_PRIMITIVE)
def gen_spawn_primitive(call: Call, args: SpawnPrimitive) -> Json:
    entity = _primitive(args, Textures(call))
    with call.world.edit(f"spawn {args.name}") as edit:
        edit.add(entity)
    return {"spawned": brief(entity), "entity_count": len(call.world.entities)}


@command(SPAWN_BATCH)
def gen_spawn_batch(call: Call, args: SpawnBatch) -> Json:
    names, textures = {item.name for item in args.entities}, Textures(call)
    with call.world.edit(f"spawn a batch of {len(args.entities)}") as edit:
        for index, item in enumerate(args.entities):
            with batch_item(f"entities[{index}]"):
                if item.parent is not None and item.parent not in names:
                    edit.entity(item.parent)
                edit.add(_primitive(item, textures))
    return {"spawned": len(args.entities), "entity_count": len(call.world.entities)}


@command(MODIFY_ENTITY)
def gen_modify_entity(call: Call, args: ModifyEntity) -> Json:
    with call.world.edit(f"modify {args.name}") as edit:
        entity = modify(edit, args, Textures(call))
    return {"modified": brief(entity)}


@command(DELETE_ENTITY)
def gen_delete_entity(call: Call, args: EntityName) -> Json:
    with call.world.edit(f"delete {args.name}") as edit:
        names = edit.delete(args.name)
    return _deleted(call.world, names)


@command(SPAWN_MESH)
def gen_spawn_mesh(call: Call, args: SpawnMesh) -> Json:
    mesh = CustomMesh(**fields_for(CustomMesh, args))
    entity = new_entity(args, Textures(call), mesh)
    with call.world.edit(f"spawn {args.name}") as edit:
        edit.add(entity)
    return {"spawned": brief(entity) | mesh.summary(), "entity_count": len(call.world.entities)}


@command(MODIFY_BATCH)
def gen_modify_batch(call: Call, args: ModifyBatch) -> Json:
    textures = Textures(call)
    with call.world.edit(f"modify a batch of {len(args.entities)}") as edit:
        for index, item in enumerate(args.entities):
            with batch_item(f"entities[{index}]"):
                if item.parent:
                    edit.entity(item.parent)
                modify(edit, item, textures)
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

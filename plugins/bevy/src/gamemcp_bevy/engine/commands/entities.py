"""Making, changing and deleting entities. The plain functions are for other commands to reuse."""

from dataclasses import replace

from pydantic import BaseModel

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED, brief
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, batch_item, command
from gamemcp_bevy.geometry.parts import drawn_keys
from gamemcp_bevy.tools.entities import EntityName, ModifyEntity, NewEntity, SpawnBatch, SpawnPrimitive
from gamemcp_bevy.world import Component, Entity, Transaction, Transform
from gamemcp_bevy.world.components.appearance import Material, Shape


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


@command()
def gen_spawn_primitive(call: Call, args: SpawnPrimitive) -> Json:
    entity = _primitive(args)
    with call.world.edit(f"spawn {args.name}") as edit:
        edit.add(entity)
    return {"spawned": brief(entity), "entity_count": len(call.world.entities)}


@command()
def gen_spawn_batch(call: Call, args: SpawnBatch) -> Json:
    names = {item.name for item in args.entities}
    with call.world.edit(f"spawn a batch of {len(args.entities)}") as edit:
        for index, item in enumerate(args.entities):
            with batch_item(f"entities[{index}]"):
                if item.parent is not None and item.parent not in names:
                    edit.entity(item.parent)
                edit.add(_primitive(item))
    return {"spawned": len(args.entities), "entity_count": len(call.world.entities)}


@command()
def gen_modify_entity(call: Call, args: ModifyEntity) -> Json:
    with call.world.edit(f"modify {args.name}") as edit:
        entity = modify(edit, args)
    return {"modified": brief(entity)}


@command()
def gen_delete_entity(call: Call, args: EntityName) -> Json:
    with call.world.edit(f"delete {args.name}") as edit:
        names = edit.delete(args.name)
    return {"deleted": names[:MOST_NAMES_LISTED], "deleted_count": len(names), "entity_count": len(call.world.entities)}

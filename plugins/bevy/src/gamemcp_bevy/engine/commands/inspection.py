"""Reading the world."""

from collections import Counter
from collections.abc import Iterable

from pydantic_core import to_json

from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.geometry.bounds import Bounds, family_bounds, world_bounds
from gamemcp_bevy.geometry.parts import drawn_keys
from gamemcp_bevy.geometry.transforms import world_matrix
from gamemcp_bevy.tools.entities import EntityName
from gamemcp_bevy.tools.inspection import SceneInfo
from gamemcp_bevy.world import Entity
from gamemcp_bevy.world.components.appearance import Material, Shape
from gamemcp_bevy.world.entity import IDENTITY

MOST_NAMES_LISTED = 50
_PAGE_BYTES = 40_000


def rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), 4) + 0.0 for value in values]  # Adding zero turns -0.0 into 0.0.


def describe_bounds(bounds: Bounds | None) -> Json | None:
    return bounds and {"min": rounded(bounds.low), "max": rounded(bounds.high), "size": rounded(bounds.size)}


def entity_type(entity: Entity) -> str:
    """`primitive`, `group`, or the key of the component that says most about it."""
    keys = drawn_keys(entity) or sorted(entity.components.keys() - {Material.key})
    return "primitive" if Shape.key in keys else next(iter(keys), "group")


def brief(entity: Entity) -> Json:
    """An entity in one line, without what is at its default."""
    transform = entity.transform
    line: Json = {"name": entity.name, "entity_type": entity_type(entity), "position": rounded(transform.position)}
    if transform.rotation_degrees != IDENTITY.rotation_degrees:
        line["rotation_degrees"] = rounded(transform.rotation_degrees)
    line["scale"] = rounded(transform.scale)
    if shape := entity.get(Shape):
        line |= {"shape": shape.kind, "dimensions": shape.dimensions}
    if (material := entity.get(Material)) and material.color:
        line["color"] = rounded(material.color)
    if entity.parent:
        line["parent"] = entity.parent
    if not entity.visible:
        line["visible"] = False
    return line


@command()
def gen_scene_info(call: Call, args: SceneInfo) -> Json:
    world = call.world
    names = world.children(world.entity(args.parent).name) if args.parent else sorted(world.entities)
    wanted = (args.name_contains or "").casefold()
    types = {name: entity_type(entity) for name, entity in world.entities.items()}
    matches = [n for n in names if wanted in n.casefold() and (args.entity_type or types[n]).lower() == types[n]]
    page: list[Json] = []
    room = _PAGE_BYTES
    for name in matches[args.offset : args.offset + args.limit]:
        page.append(brief(world.entities[name]))
        room -= len(to_json(page[-1]))
        if room < 0:
            break
    end = args.offset + len(page)
    return {
        "entity_count": len(world.entities),
        "types": dict(sorted(Counter(types.values()).items())),
        "bounds": describe_bounds(world_bounds(world)),
        **{key: singleton.summary() for key, singleton in sorted(world.singletons.items())},
        "matched": len(matches),
        "next_offset": end if end < len(matches) else None,
        "entities": page,
    }


@command()
def gen_entity_info(call: Call, args: EntityName) -> Json:
    world = call.world
    entity = world.entity(args.name)
    children = world.children(entity.name)
    material = entity.get(Material) or Material()
    components = {key: component.summary() for key, component in sorted(entity.components.items())}
    return {
        **{key: summary for key, summary in components.items() if key not in (Shape.key, Material.key)},
        **brief(entity),
        **entity.transform.to_json(),
        **material.model_dump(exclude_none=True),
        "visible": entity.visible,
        "parent": entity.parent,
        "children": children[:MOST_NAMES_LISTED],
        "child_count": len(children),
        "world_position": rounded(world_matrix(world, entity)[:3, 3]),
        "world_bounds": describe_bounds(family_bounds(world, entity)),
    }

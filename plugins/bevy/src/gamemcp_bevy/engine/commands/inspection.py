"""Reading the world."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from pydantic_core import to_json

from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.bounds import Bounds, entity_bounds, family_bounds, world_bounds
from gamemcp_bevy.engine.geometry.parts import drawn_keys
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Material, Shape
from gamemcp_bevy.engine.world.components.behaviors import Behaviors
from gamemcp_bevy.engine.world.components.models import Playing
from gamemcp_bevy.engine.world.components.sounds import Emitters
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.engine.world.entity import IDENTITY
from gamemcp_bevy.shared.tools.entities import EntityName
from gamemcp_bevy.shared.tools.inspection import ENTITY_INFO, SCENE_INFO, Paged, SceneInfo

T = TypeVar("T")

MOST_NAMES_LISTED = 50
_PAGE_BYTES = 20_000
_SINGLETON_BYTES = 2_000


def rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), 4) + 0.0 for value in values]  # Adding zero turns -0.0 into 0.0.


def describe_bounds(bounds: Bounds | None) -> Json | None:
    return bounds and {"min": rounded(bounds.low), "max": rounded(bounds.high), "size": rounded(bounds.size)}


def entity_type(entity: Entity) -> str:
    """`primitive`, `group`, or the key of the component that says most about it."""
    others = entity.components.keys() - {Material.key, Behaviors.key}
    keys = drawn_keys(entity) or sorted(others & {Light.key} or others)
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
    if playing := entity.get(Playing):
        line["animation"] = playing.clips[0] if len(playing.clips) == 1 else "all"
    if light := entity.get(Light):
        line["light"] = light.light_type
    if emitters := entity.get(Emitters):
        line["audio"] = emitters.items[0].sound.type
    if behaviors := entity.get(Behaviors):
        line["behaviors"] = len(behaviors.items)
    if entity.parent:
        line["parent"] = entity.parent
    if not entity.visible:
        line["visible"] = False
    return line


def page(key: str, items: Sequence[T], describe: Callable[[T], Json], args: Paged) -> Json:
    """The items that were asked for, or as many of them as fit in a result, but at least one."""
    lines: list[Json] = []
    room = _PAGE_BYTES
    for item in items[args.offset : args.offset + args.limit]:
        line = describe(item)
        room -= len(to_json(line))
        if lines and room < 0:
            break
        lines.append(line)
    end = args.offset + len(lines)
    return {"matched": len(items), "next_offset": end if end < len(items) else None, key: lines}


def _matches(world: World, args: SceneInfo, types: dict[str, str]) -> list[Entity]:
    names = world.children(world.entity(args.parent).name) if args.parent else sorted(world.entities)
    text = (args.name_contains or "").casefold()
    found = [world.entities[name] for name in names if text in name.casefold()]
    if kind := (args.entity_type or "").strip().lower():
        found = [entity for entity in found if kind == types[entity.name] or kind in entity.components]
    if args.near is None and args.radius is None:
        return found
    distances = {entity.name: _distance(world, entity, args.near or (0, 0, 0)) for entity in found}
    within = (entity for entity in found if distances[entity.name] <= (args.radius or math.inf))
    return sorted(within, key=lambda entity: distances[entity.name])


def _distance(world: World, entity: Entity, point: Sequence[float]) -> float:
    """To the nearest part of its box."""
    if box := entity_bounds(world, entity):
        return math.dist(point, [min(max(p, low), high) for p, low, high in zip(point, *box, strict=True)])
    return math.dist(point, world_matrix(world, entity)[:3, 3])


def _abridged(summary: Json) -> Json:
    if len(to_json(summary)) <= _SINGLETON_BYTES:
        return summary
    room = _SINGLETON_BYTES / len(summary)
    return {key: value if len(to_json(value)) <= room else "(too long to show)" for key, value in summary.items()}


@command(SCENE_INFO)
def gen_scene_info(call: Call, args: SceneInfo) -> Json:
    world = call.world
    types = {name: entity_type(entity) for name, entity in world.entities.items()}
    return {
        "entity_count": len(world.entities),
        "types": dict(sorted(Counter(types.values()).items())),
        "bounds": describe_bounds(world_bounds(world)),
        **{key: _abridged(singleton.summary()) for key, singleton in sorted(world.singletons.items())},
        **page("entities", _matches(world, args, types), brief, args),
    }


@command(ENTITY_INFO)
def gen_entity_info(call: Call, args: EntityName) -> Json:
    world = call.world
    entity = world.entity(args.name)
    children = world.children(entity.name)
    material = entity.get(Material) or Material()
    components = {key: component.summary() for key, component in sorted(entity.components.items())}
    return {
        **brief(entity),
        **{key: summary for key, summary in components.items() if key not in (Shape.key, Material.key)},
        **({"behaviors": components[Behaviors.key]["items"]} if Behaviors.key in components else {}),
        **entity.transform.to_json(),
        **material.model_dump(exclude_none=True),
        "visible": entity.visible,
        "parent": entity.parent,
        "children": children[:MOST_NAMES_LISTED],
        "child_count": len(children),
        "world_position": rounded(world_matrix(world, entity)[:3, 3]),
        "world_bounds": describe_bounds(family_bounds(world, entity)),
    }

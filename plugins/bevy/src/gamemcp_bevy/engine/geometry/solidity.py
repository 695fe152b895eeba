"""What an entity is to the touch. Physics and navigation both read this, so they agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.bounds import Bounds, placed_parts, union
from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.transforms import transform_points, triple, world_matrix
from gamemcp_bevy.engine.geometry.wrapping import wrapped
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Shape, Texture
from gamemcp_bevy.engine.world.components.behaviors import Behaviors
from gamemcp_bevy.engine.world.components.characters import Npc, Player
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door
from gamemcp_bevy.engine.world.components.physics import Body, Colliders
from gamemcp_bevy.shared.tools.physics import Collider

_PASSABLE = {Door.key, Collectible.key, Npc.key, Player.key}
_UNIT_BOX = Bounds((-0.5, -0.5, -0.5), (0.5, 0.5, 0.5))
_THINNEST = 0.02


class Volume(NamedTuple):
    """A mesh with its matrix to the world. `kind` is the primitive that the mesh is, or "mesh"."""

    kind: str
    mesh: Mesh
    matrix: Floats
    is_trigger: bool = False


def lineage(world: World, entity: Entity) -> Iterator[Entity]:
    """The entity, then its ancestors."""
    yield entity
    while entity.parent is not None and entity.parent in world.entities:
        entity = world.entities[entity.parent]
        yield entity


def family(world: World, entity: Entity) -> Iterator[Entity]:
    """The entity, then its descendants, each after its parent."""
    yield entity
    for name in world.children(entity.name):
        yield from family(world, world.entities[name])


def travels(entity: Entity) -> bool:
    """Whether its own behaviours move or turn it, so that it cannot be planned on as scenery."""
    behaviors = entity.get(Behaviors)
    return behaviors is not None and any(item.behavior.type not in ("pulse", "look_at") for item in behaviors.items)


def blocks_walking(world: World, entity: Entity) -> bool:
    """Whether a route has to go round it. Doors open, and pickups, characters and loose bodies give way."""
    return bool(obstacles(world, entity))


def obstacles(world: World, entity: Entity) -> list[Volume]:
    """What of an entity, without its children, is stood on or walked round."""
    for holder in lineage(world, entity):
        body = holder.get(Body)
        if not _PASSABLE.isdisjoint(holder.components) or (body and body.body_type == "dynamic"):
            return []
    return [volume for volume in volumes(world, entity, shown=world.is_shown(entity)) if not volume.is_trigger]


def volumes(world: World, entity: Entity, *, shown: bool = True) -> list[Volume]:
    """An entity's colliders, even if it is hidden. Without any above it either, the solid parts that it shows."""
    if colliders := entity.get(Colliders):
        return [volume for collider in colliders.items for volume in _collider_volumes(world, entity, collider)]
    if not shown or any(Colliders.key in holder.components for holder in lineage(world, entity)):
        return []
    return _drawn_volumes(world, entity)


def own_bounds(world: World, entity: Entity) -> Bounds | None:
    """The box around an entity and its descendants, in the entity's own space."""
    inverse = np.linalg.inv(world_matrix(world, entity))
    clouds = (
        transform_points(inverse @ matrix, part.mesh.positions)
        for member in family(world, entity)
        for part, matrix in placed_parts(world, member)
    )
    return union(Bounds(triple(cloud.min(axis=0)), triple(cloud.max(axis=0))) for cloud in clouds)


def box_volume(world: World, entity: Entity) -> Volume:
    """The box that fits an entity and its descendants; a metre wide if they draw nothing."""
    return _collider_volumes(world, entity, Collider())[0]


def _drawn_volumes(world: World, entity: Entity) -> list[Volume]:
    shape = entity.get(Shape)
    kinds = {}
    if shape:
        mesh, texture = primitive(shape.kind, **shape.dimensions), entity.get(Texture)
        kinds[(wrapped(mesh, shape.kind, texture.tiling) if texture else mesh).key] = shape.kind
    return [
        Volume(kinds.get(part.mesh.key, "mesh") if kinds else "mesh", part.mesh, matrix)
        for part, matrix in placed_parts(world, entity)
        if part.solid
    ]


def _collider_volumes(world: World, entity: Entity, collider: Collider) -> list[Volume]:
    matrix = world_matrix(world, entity)
    fitted = own_bounds(world, entity) or _UNIT_BOX
    drawn_size = np.maximum(fitted.size, _THINNEST)
    size = np.array(collider.size) if collider.size else drawn_size
    placed = np.eye(4)
    placed[:3, 3] = collider.offset or (0, 0, 0)
    if collider.shape == "mesh":
        placed[:3, :3] = np.diag(size / drawn_size)
        moved = matrix @ placed @ np.linalg.inv(matrix)
        drawn = (volume for member in family(world, entity) for volume in _drawn_volumes(world, member))
        return [Volume(kind, mesh, moved @ to_world, collider.is_trigger) for kind, mesh, to_world, _ in drawn]
    if collider.size is None:
        placed[:3, 3] += fitted.center
        if collider.shape != "box":
            round_axes = [0, 1, 2] if collider.shape == "sphere" else [0, 2]
            size[round_axes] = size[round_axes].max()
    kind = "Cuboid" if collider.shape == "box" else collider.shape.capitalize()
    mesh = primitive(kind)
    if kind == "Capsule":
        mesh = primitive(kind, half_length=max(float(size[1] / size[0]) - 1, 1e-3) / 2)
        size[1] = size[0]
    placed[:3, :3] = np.diag(size)
    return [Volume(kind, mesh, matrix @ placed, collider.is_trigger)]

"""Where things are in the world: placed parts and axis-aligned boxes."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.parts import Part, parts_of
from gamemcp_bevy.engine.geometry.transforms import (
    Triple,
    matrix_of,
    transform_points,
    triple,
    world_matrix,
)
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.entity import IDENTITY


class Bounds(NamedTuple):
    low: Triple
    high: Triple

    @property
    def center(self) -> Triple:
        return triple(np.add(self.low, self.high) / 2)

    @property
    def size(self) -> Triple:
        (x0, y0, z0), (x1, y1, z1) = self
        return x1 - x0, y1 - y0, z1 - z0

    @property
    def corners(self) -> Floats:
        return np.array(list(itertools.product(*zip(self.low, self.high, strict=True))))


def placed_parts(world: World, entity: Entity) -> Iterator[tuple[Part, Floats]]:
    """Each part of an entity, with the matrix from its mesh to the world."""
    matrix = world_matrix(world, entity)
    for part in parts_of(world, entity):
        yield part, matrix if part.transform is IDENTITY else matrix @ matrix_of(part.transform)


def entity_bounds(world: World, entity: Entity) -> Bounds | None:
    """The box around an entity's own parts, in the world; None if it has none."""
    matrix, parts = world_matrix(world, entity), parts_of(world, entity)
    memo = world.memo(entity.name)
    cached = memo.get("bounds")
    if cached is None or cached[0] is not matrix or cached[1] is not parts:
        clouds = (transform_points(m, p.mesh.positions) for p, m in placed_parts(world, entity))
        boxes = [Bounds(triple(cloud.min(axis=0)), triple(cloud.max(axis=0))) for cloud in clouds]
        cached = memo["bounds"] = (matrix, parts, union(boxes))
    bounds: Bounds | None = cached[2]
    return bounds


def family_bounds(world: World, entity: Entity) -> Bounds | None:
    """The box around an entity and its descendants."""
    below = (family_bounds(world, world.entities[name]) for name in world.children(entity.name))
    return union([entity_bounds(world, entity), *below])


def world_bounds(world: World) -> Bounds | None:
    """The box around everything that is shown."""
    return union(entity_bounds(world, e) for e in world.entities.values() if world.is_shown(e))


def union(boxes: Iterable[Bounds | None]) -> Bounds | None:
    present = [box for box in boxes if box is not None]
    if len(present) < 2:
        return present[0] if present else None
    x0, y0, z0 = map(min, zip(*(box.low for box in present), strict=True))
    x1, y1, z1 = map(max, zip(*(box.high for box in present), strict=True))
    return Bounds((x0, y0, z0), (x1, y1, z1))

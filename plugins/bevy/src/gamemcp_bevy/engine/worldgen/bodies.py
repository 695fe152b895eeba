"""A world's entities sorted into the floor and the bodies on it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.bounds import Bounds, entity_bounds, placed_parts
from gamemcp_bevy.engine.geometry.ground import Ground, topmost
from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.landscape import Foliage, Path, Terrain, Water
from gamemcp_bevy.engine.world.components.worldgen import Lava, Outline, Slab

_NOT_BODIES = {kind.key for kind in (Terrain, Water, Path, Foliage, Outline, Lava)}
_SLAB_AREA, _SLAB_THICKNESS = 25, 0.11
"""Square metres, and the share of its shorter side, for something to count as a floor."""

Placed = tuple[str, Mesh, Floats]


class Floor:
    """Some meshes, for many questions about small parts of them: each looks only at the triangles nearby."""

    def __init__(self, meshes: list[Placed]) -> None:
        self.meshes = meshes
        self._extents = []
        for _, mesh, matrix in meshes:
            corners = transform_points(matrix, mesh.positions).T[::2].take(mesh.triangles.T, axis=1)
            self._extents.append((corners.min(axis=1), corners.max(axis=1)))

    def at(self, xz: ArrayLike) -> Ground:
        points = np.reshape(np.asarray(xz, dtype=np.float64), (-1, 2))
        return topmost(self._pieces(points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf)), points)

    def within(self, start: Floats, end: Floats) -> "Floor":
        """The part between two corners, which answers sooner."""
        return Floor(self._pieces(start, end))

    def _pieces(self, start: Floats, end: Floats) -> list[Placed]:
        pieces = []
        for (name, mesh, matrix), (low, high) in zip(self.meshes, self._extents, strict=True):
            if len(nearby := mesh.triangles[((high >= start[:, None]) & (low <= end[:, None])).all(axis=0)]):
                first, last = nearby.min(), nearby.max() + 1
                pieces.append(
                    (name, replace(mesh, positions=mesh.positions[first:last], triangles=nearby - first), matrix)
                )
        return pieces


@dataclass(frozen=True)
class Stage:
    """Attributes:
    floor: Terrain or, where there is none, the lowest wide slabs. An interior's floors count too.
    bodies: Everything else that is shown and has a form, with its box.
    """

    floor: Floor
    bodies: list[tuple[Entity, Bounds]]


def stage_of(world: World) -> Stage:
    shown = [entity for _, entity in sorted(world.entities.items()) if world.is_shown(entity)]
    floor = [(e.name, terrain_mesh(terrain), world_matrix(world, e)) for e in shown if (terrain := e.get(Terrain))]
    bodies = [(e, box) for e in shown if _NOT_BODIES.isdisjoint(e.components) and (box := entity_bounds(world, e))]
    slabs = [] if floor else [(entity, box) for entity, box in bodies if _is_a_slab(box)]
    lowest = min((box.high[1] for _, box in slabs), default=0)
    floors = {entity.name: entity for entity, box in slabs if box.high[1] < lowest + 0.3}
    floors |= {entity.name: entity for entity in shown if (slab := entity.get(Slab)) and slab.part == "floor"}
    return Stage(
        Floor(floor + solid_meshes(world, floors.values())), [body for body in bodies if body[0].name not in floors]
    )


def solid_meshes(world: World, entities: Iterable[Entity]) -> list[Placed]:
    return [(e.name, part.mesh, matrix) for e in entities for part, matrix in placed_parts(world, e) if part.solid]


def corners_of(boxes: Iterable[Bounds]) -> tuple[Floats, Floats]:
    """The low corners and the high corners, each N x 3."""
    both = np.array([(*box.low, *box.high) for box in boxes]).reshape(-1, 6)
    return both[:, :3], both[:, 3:]


def _is_a_slab(box: Bounds) -> bool:
    width, height, depth = box.size
    return width * depth >= _SLAB_AREA and height <= _SLAB_THICKNESS * min(width, depth)

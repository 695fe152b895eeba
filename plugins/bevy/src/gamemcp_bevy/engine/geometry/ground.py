"""The lie of the land: the heights of terrain and water. For every solid thing, see `rays`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, row_batches
from gamemcp_bevy.engine.geometry.plumb import crossings
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.landscape import Terrain, Water


class Ground(NamedTuple):
    """For each point, the topmost surface.

    Attributes:
        height: NaN where there is none.
        normal: Of unit length, and never downwards.
        owner: The name of its entity, or None.
    """

    height: Floats
    normal: Floats
    owner: list[str | None]

    @property
    def slope_degrees(self) -> Floats:
        return np.asarray(np.degrees(np.arccos(np.clip(self.normal[:, 1], 0, 1))))


def terrain_at(world: World, xz: ArrayLike) -> Ground:
    """The shown terrain under points (N x 2), exactly as it is drawn."""
    shown = [(entity, terrain) for entity, terrain in world.having(Terrain) if world.is_shown(entity)]
    return topmost(((e.name, terrain_mesh(terrain), world_matrix(world, e)) for e, terrain in shown), xz)


def water_at(world: World, xz: ArrayLike) -> Ground:
    """The still level of the shown water at points (N x 2), even where land rises above it."""
    sheets = (
        (entity.name, primitive("Plane", x=water.size[0], z=water.size[1]), world_matrix(world, entity))
        for entity, water in world.having(Water)
        if world.is_shown(entity)
    )
    return topmost(sheets, xz)


def topmost(meshes: Iterable[tuple[str, Mesh, Floats]], xz: ArrayLike, below: ArrayLike = np.inf) -> Ground:
    """The highest of some named and placed meshes at each point, leaving out what is above `below`."""
    points = np.asarray(xz, dtype=np.float64).reshape(-1, 2)
    ceiling = np.broadcast_to(below, len(points))
    height, normal = np.full(len(points), -np.inf), np.tile((0.0, 1.0, 0.0), (len(points), 1))
    owner = np.full(len(points), None)
    for name, mesh, matrix in meshes:
        box = transform_points(matrix, mesh.box)[:, ::2]
        covered = (points >= box.min(axis=0) - 1e-9) & (points <= box.max(axis=0) + 1e-9)
        if not len(asked := np.flatnonzero(covered.all(axis=1))):
            continue
        for corners in _triangles_near(mesh, matrix, points[asked]):
            hits = crossings(corners, points[asked])
            line = asked[hits.line]
            allowed = hits.height <= ceiling[line]
            np.maximum.at(height, line[allowed], hits.height[allowed])
            best = hits.height == height[line]
            a, b, c = corners[hits.triangle[best]].transpose(1, 0, 2)
            normal[line[best]], owner[line[best]] = np.cross(b - a, c - a), name
    normal *= np.sign(normal[:, 1:2]) / np.linalg.norm(normal, axis=1, keepdims=True)
    return Ground(np.where(np.isinf(height), np.nan, height), normal, owner.tolist())


def _triangles_near(mesh: Mesh, matrix: Floats, xz: Floats) -> Iterator[Floats]:
    """In batches, the corners of all but those that lie wholly to one side of the points."""
    vertices = transform_points(matrix, mesh.positions)
    (west, north), (east, south), x, z = xz.min(axis=0), xz.max(axis=0), vertices[:, 0], vertices[:, 2]
    sides = np.uint8(1) * (x < west) | np.uint8(2) * (x > east) | np.uint8(4) * (z < north) | np.uint8(8) * (z > south)
    for some in row_batches(len(mesh.triangles)):
        a, b, c = sides.take(mesh.triangles[some].T)
        yield vertices[mesh.triangles[some][a & b & c == 0]]

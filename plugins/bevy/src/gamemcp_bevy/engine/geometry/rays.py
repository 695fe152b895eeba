"""What a ray meets among the shown, solid parts of a world, as the document places them."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.bounds import entity_bounds, placed_parts
from gamemcp_bevy.engine.geometry.ground import Ground, topmost
from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh
from gamemcp_bevy.engine.geometry.transforms import Triple, transform_points, triangle_corners, triple
from gamemcp_bevy.engine.world import Entity, World

Filter = Callable[[Entity], bool]
_TOLERANCE = 1e-7
_FEW_TRIANGLES = 200
_MOST_TRIANGLES_KEPT = 1_000_000


class Hit(NamedTuple):
    """The normal faces the ray."""

    entity: str
    distance: float
    point: Triple
    normal: Triple


def surface_at(world: World, xz: ArrayLike, below: ArrayLike = np.inf, only: Filter | None = None) -> Ground:
    """The topmost solid surface under points (N x 2): what something dropped from `below` would land on."""
    points = np.asarray(xz, dtype=np.float64).reshape(-1, 2)
    entities, low, high = _boxes(world, only)
    near = (high[:, ::2] >= points.min(axis=0, initial=np.inf)) & (low[:, ::2] <= points.max(axis=0, initial=-np.inf))
    meshes = (solid for index in np.flatnonzero(near.all(axis=1)) for solid in _solids(world, entities[index]))
    return topmost(meshes, points, below)


def cast_ray(
    world: World, origin: ArrayLike, direction: ArrayLike, max_distance: float = math.inf, only: Filter | None = None
) -> Hit | None:
    """The first thing in the way, from either side of its faces."""
    return Solids(world, only).cast(origin, direction, max_distance)


class Solids:
    """For casting several rays into a world that does not change meanwhile."""

    def __init__(self, world: World, only: Filter | None = None) -> None:
        self._world = world
        self._entities, self._low, self._high = _boxes(world, only)
        self._corners: dict[int, list[Floats]] = {}

    def cast(self, origin: ArrayLike, direction: ArrayLike, max_distance: float = math.inf) -> Hit | None:
        start, heading = np.asarray(origin, dtype=np.float64), np.asarray(direction, dtype=np.float64)
        heading = heading / math.hypot(*heading)
        enters = _distances_to_boxes(self._low, self._high, start, heading)
        crossed = np.flatnonzero(np.isfinite(enters))
        nearest = None
        for index in crossed[np.argsort(enters[crossed])].tolist():
            if enters[index] > max_distance:
                break
            for corners in self._triangles(index, start, heading):
                hit = _first_hit(self._entities[index].name, corners, start, heading)
                if hit and hit.distance <= max_distance:
                    nearest, max_distance = hit, hit.distance
        return nearest

    def _triangles(self, index: int, start: Floats, heading: Floats) -> Iterable[Floats]:
        """An entity's are kept for the next ray. Of one that has too many, only the parts in the way are given."""
        if index in self._corners:
            return self._corners[index]
        parts = [(mesh, matrix) for _, mesh, matrix in _solids(self._world, self._entities[index])]
        if sum(len(mesh.triangles) for mesh, _ in parts) <= _MOST_TRIANGLES_KEPT:
            self._corners[index] = [corners for part in parts for corners in triangle_corners(*part)]
            return self._corners[index]
        boxes = np.array([transform_points(matrix, mesh.box) for mesh, matrix in parts])
        crossed = np.isfinite(_distances_to_boxes(boxes.min(axis=1), boxes.max(axis=1), start, heading))
        return (corners for number in np.flatnonzero(crossed) for corners in triangle_corners(*parts[number]))


def _distances_to_boxes(low: Floats, high: Floats, start: Floats, heading: Floats) -> Floats:
    """Infinite for those that the ray misses."""
    pace = np.where(np.abs(heading) < 1e-12, 1e-12, heading)
    to_low, to_high = (low - 1e-4 - start) / pace, (high + 1e-4 - start) / pace
    enters = np.minimum(to_low, to_high).max(axis=1, initial=0)
    return np.where(enters <= np.maximum(to_low, to_high).min(axis=1), enters, np.inf)


def _boxes(world: World, only: Filter | None) -> tuple[list[Entity], Floats, Floats]:
    shown = (e for e in world.entities.values() if world.is_shown(e) and (only is None or only(e)))
    boxed = [(entity, box) for entity in shown if (box := entity_bounds(world, entity))]
    boxes = np.array([(*box.low, *box.high) for _, box in boxed]).reshape(-1, 6)
    return [entity for entity, _ in boxed], boxes[:, :3], boxes[:, 3:]


def _solids(world: World, entity: Entity) -> Iterator[tuple[str, Mesh, Floats]]:
    return ((entity.name, part.mesh, matrix) for part, matrix in placed_parts(world, entity) if part.solid)


def _first_hit(name: str, corners: Floats, start: Floats, heading: Floats) -> Hit | None:
    if len(corners) > _FEW_TRIANGLES:
        corners = _astride(corners, start, heading)
    ab, ac, offset = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], start - corners[:, 0]
    normals, sideways = np.cross(ab, ac), np.cross(offset, heading)
    facing = -normals @ heading
    with np.errstate(divide="ignore", invalid="ignore"):  # Triangles seen edge on.
        u, v = (ac * sideways).sum(axis=1) / facing, -(ab * sideways).sum(axis=1) / facing
        distances = (offset * normals).sum(axis=1) / facing
        met = np.flatnonzero((u >= -_TOLERANCE) & (v >= -_TOLERANCE) & (u + v <= 1 + _TOLERANCE) & (distances >= 0))
    if not len(met):
        return None
    first = met[np.argmin(distances[met])]
    normal = normals[first] * np.sign(facing[first]) / np.linalg.norm(normals[first])
    return Hit(name, float(distances[first]), triple(start + distances[first] * heading), triple(normal))


def _astride(corners: Floats, start: Floats, heading: Floats) -> Floats:
    """The triangles that touch one plane through the ray: a cheap test that leaves few."""
    across = np.cross(heading, np.eye(3)[np.argmin(np.abs(heading))])
    a, b, c = (corners.reshape(-1, 3) @ across - start @ across).reshape(-1, 3).T
    return np.asarray(corners[(np.minimum(np.minimum(a, b), c) <= 1e-6) & (np.maximum(np.maximum(a, b), c) >= -1e-6)])

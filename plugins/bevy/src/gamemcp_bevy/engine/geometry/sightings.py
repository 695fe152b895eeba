"""Finding entities in a picture, and a place to see one from."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.behaviors import is_posed_shown, posed_matrix
from gamemcp_bevy.engine.geometry.bounds import Bounds, entity_bounds, union
from gamemcp_bevy.engine.geometry.cameras import frame_bounds, project
from gamemcp_bevy.engine.geometry.rays import Solids
from gamemcp_bevy.engine.geometry.solidity import family, lineage
from gamemcp_bevy.engine.geometry.transforms import inverse, transform_points, triple, world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.staging import Camera

_MOST_SIGHT_LINES = 300
_VIEWPOINTS = [
    (math.sin(0.65 + turn * math.tau / 6), rise, math.cos(0.65 + turn * math.tau / 6))
    for rise in (0.5, 1.5)
    for turn in range(6)
]


class Sighting(NamedTuple):
    name: str
    x: float
    y: float


def shown_bounds(world: World, moved: Mapping[str, Entity], entity: Entity) -> Bounds:
    """Where a frame shows an entity's own parts; a point if it has none."""
    matrix = world_matrix(world, entity)
    box = entity_bounds(world, entity) or Bounds(triple(matrix[:3, 3]), triple(matrix[:3, 3]))
    if not _is_moved(world, moved, entity):
        return box
    corners = transform_points(posed_matrix(world, moved, entity.name) @ inverse(matrix), box.corners)
    return Bounds(triple(corners.min(axis=0)), triple(corners.max(axis=0)))


def focus_on(world: World, moved: Mapping[str, Entity], entity: Entity, aspect: float) -> Camera:
    """Frames an entity and its descendants with some surroundings, from a side where nothing is in the way."""
    members = {member.name: member for member in family(world, entity)}
    drawn = [member for member in members.values() if entity_bounds(world, member)] or [entity]
    box = union(shown_bounds(world, moved, member) for member in drawn)
    assert box is not None
    margin = 0.15 * max(box.size) or 1.5
    padded = Bounds(triple(np.subtract(box.low, margin)), triple(np.add(box.high, margin)))
    others = Solids(world, lambda other: other.name not in members)
    cameras = [frame_bounds(padded, viewpoint, aspect) for viewpoint in _VIEWPOINTS]
    return next((camera for camera in cameras if _in_sight(others, camera, box)), cameras[0])


def sightings(
    world: World, moved: Mapping[str, Entity], camera: Camera, width: int, height: int, subject: str | None = None
) -> Iterator[Sighting]:
    """The pixels of the centres of entities in view: the subject, even if covered, then those that look largest."""
    shown = [e for e in world.entities.values() if is_posed_shown(world, moved, e.name)]
    boxes = [shown_bounds(world, moved, entity) for entity in shown]
    corners = np.array(boxes).reshape(-1, 2, 3)
    x, y, depth = project(camera, corners.mean(axis=1), width, height).T
    in_frame = np.flatnonzero((depth > 0) & (x >= 0) & (x < width) & (y >= 0) & (y < height))
    apparent = np.linalg.norm(corners[in_frame, 1] - corners[in_frame, 0], axis=1) / depth[in_frame]
    apparent = np.where([shown[index].name == subject for index in in_frame], np.inf, apparent)
    still = Solids(world, lambda entity: not _is_moved(world, moved, entity))
    for index in in_frame[np.argsort(-apparent, kind="stable")][:_MOST_SIGHT_LINES]:
        if shown[index].name == subject or _in_sight(still, camera, boxes[index]):
            yield Sighting(shown[index].name, float(x[index]), float(y[index]))


def _is_moved(world: World, moved: Mapping[str, Entity], entity: Entity) -> bool:
    return any(holder.name in moved for holder in lineage(world, entity))


def _in_sight(solids: Solids, camera: Camera, box: Bounds) -> bool:
    """Whether the line to the box's centre gets into the box."""
    towards = np.subtract(box.center, camera.position)
    distance = float(np.linalg.norm(towards))
    hit = solids.cast(camera.position, towards, distance) if distance > 0 else None
    return hit is None or bool(np.allclose(np.clip(hit.point, box.low, box.high), hit.point, rtol=0, atol=0.01))

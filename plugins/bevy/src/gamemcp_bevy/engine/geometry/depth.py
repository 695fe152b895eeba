"""Depth pictures, worked out from the triangles themselves: exact, and with no need for a renderer."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from gamemcp_bevy.engine.geometry.bounds import placed_parts
from gamemcp_bevy.engine.geometry.cameras import axes
from gamemcp_bevy.engine.geometry.mesh import ROWS_AT_ONCE, Floats, Mesh
from gamemcp_bevy.engine.geometry.raster import rasterise
from gamemcp_bevy.engine.geometry.soup import soup_of
from gamemcp_bevy.engine.geometry.transforms import transform_points, triangle_corners
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.staging import Camera

_SEE_THROUGH = 0.6


def visible_triangles(world: World, camera: Camera) -> list[tuple[Mesh, Floats]]:
    """All that is shown, but for what is mostly seen through: outlines, glass, and a ceiling from above."""
    return [
        (part.mesh, matrix)
        for entity in world.entities.values()
        if world.is_shown(entity)
        for part, matrix in placed_parts(world, entity)
        if part.surface.blending == "opaque" or part.surface.color[3] > _SEE_THROUGH
        if not (part.scenery and _is_a_ceiling_below(part.mesh, matrix, camera.position[1]))
    ]


def _is_a_ceiling_below(mesh: Mesh, matrix: Floats, height: float) -> bool:
    return bool((mesh.normals[:, 1] < -0.99).all() and transform_points(matrix, mesh.positions[0])[1] < height)


def depth_of(
    placed: Iterable[tuple[Mesh, Floats]], camera: Camera, width: int, height: int, near: float = 0.1
) -> Floats:
    """For each pixel, metres along the camera's axis to the nearest surface beyond `near`; infinite if none."""
    focal_length = height / 2 / math.tan(math.radians(camera.fov_degrees) / 2)
    nearest = np.zeros(width * height)
    for corners in _in_batches(placed):
        seen = np.tensordot(axes(camera), corners - np.reshape(camera.position, (3, 1, 1)), axes=1)
        right, up, forward = _beyond(seen, near)
        # The inverse of depth is what changes evenly across a picture.
        nearness = 1 / forward
        x, y = (width - 1) / 2 + right * focal_length * nearness, (height - 1) / 2 - up * focal_length * nearness
        for _, pixel, value in rasterise(x, y, nearness, width, height):
            np.maximum.at(nearest, pixel, value)
    with np.errstate(divide="ignore"):
        return 1 / nearest.reshape(height, width)


def _in_batches(placed: Iterable[tuple[Mesh, Floats]]) -> Iterator[Floats]:
    """Corners as in a `Soup`: of many small meshes together, and of a large one piece by piece."""
    small: list[tuple[Mesh, Floats]] = []
    count = 0
    for mesh, matrix in placed:
        if len(mesh.triangles) > ROWS_AT_ONCE:
            yield from (corners.T for corners in triangle_corners(mesh, matrix))
            continue
        small.append((mesh, matrix))
        if (count := count + len(mesh.triangles)) >= ROWS_AT_ONCE:
            yield soup_of(small).corners
            small, count = [], 0
    yield soup_of(small).corners


def _beyond(corners: Floats, near: float) -> Floats:
    """Cut off what is nearer than the near plane."""
    ahead = corners[2] >= near
    count = ahead.sum(axis=0)
    pieces = [corners.compress(count == 3, axis=2)]
    for corners_ahead in (1, 2):
        cut = np.flatnonzero(count == corners_ahead)
        alone = np.argmax(ahead[:, cut] == (corners_ahead == 1), axis=0)
        odd, second, third = (corners[:, (alone + turn) % 3, cut] for turn in range(3))
        to_second, to_third = (odd + (end - odd) * (near - odd[2]) / (end[2] - odd[2]) for end in (second, third))
        if corners_ahead == 1:
            pieces.append(np.stack([odd, to_second, to_third], axis=1))
        else:
            pieces += [np.stack([to_second, second, third], axis=1), np.stack([to_second, third, to_third], axis=1)]
    return np.concatenate(pieces, axis=2)

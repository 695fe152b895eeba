"""Transforms as 4 x 4 matrices, which act on column vectors, and as xyzw quaternions."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, row_batches
from gamemcp_bevy.engine.world import Entity, Transform, World

Triple = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


def triple(values: ArrayLike) -> Triple:
    """Three plain floats, fit for a component or a result."""
    x, y, z = np.asarray(values, dtype=np.float64).tolist()
    return x, y, z


def quaternion_of(rotation_degrees: Sequence[float]) -> Quaternion:
    halves = [math.radians(angle) / 2 for angle in rotation_degrees]
    sx, sy, sz = map(math.sin, halves)
    cx, cy, cz = map(math.cos, halves)
    return (
        sx * cy * cz + cx * sy * sz,
        cx * sy * cz - sx * cy * sz,
        cx * cy * sz + sx * sy * cz,
        cx * cy * cz - sx * sy * sz,
    )


def degrees_of(quaternion: Sequence[float]) -> Triple:
    """The inverse of `quaternion_of`."""
    return _euler_degrees(_rotation_rows(quaternion))


def matrix_of(transform: Transform) -> Floats:
    rows = _rotation_rows(quaternion_of(transform.rotation_degrees))
    sx, sy, sz = transform.scale
    scaled = [(a * sx, b * sy, c * sz, offset) for (a, b, c), offset in zip(rows, transform.position, strict=True)]
    return np.array([*scaled, (0.0, 0.0, 0.0, 1.0)])


def transform_of(matrix: Floats) -> Transform:
    """The inverse of `matrix_of`. Shear, which a transform cannot hold, is lost."""
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    if np.linalg.det(matrix[:3, :3]) < 0:
        scale[0] = -scale[0]
    return Transform(
        position=triple(matrix[:3, 3]),
        rotation_degrees=_euler_degrees((matrix[:3, :3] / scale).tolist()),
        scale=triple(scale),
    )


def world_matrix(world: World, entity: Entity) -> Floats:
    """From the entity's space to the world's. The same array comes back while it is right."""
    parent = world.entities.get(entity.parent or "")
    above = None if parent is None else world_matrix(world, parent)
    memo = world.memo(entity.name)
    cached = memo.get("matrix")
    if cached is None or cached[0] is not entity.transform or cached[1] is not above:
        local = matrix_of(entity.transform)
        cached = memo["matrix"] = (
            entity.transform,
            above,
            local if above is None else above @ local,
        )
    matrix: Floats = cached[2]
    matrix.flags.writeable = False
    return matrix


def inverse(matrix: Floats) -> Floats:
    """Never fails, though parents' scales can multiply to almost nothing."""
    try:
        return np.asarray(np.linalg.inv(matrix), dtype=np.float64)
    except np.linalg.LinAlgError:
        return np.asarray(np.linalg.pinv(matrix), dtype=np.float64)


def transform_points(matrix: Floats, points: ArrayLike) -> Floats:
    moved: Floats = np.asarray(points, dtype=np.float64) @ matrix[:3, :3].T
    moved += matrix[:3, 3]
    return moved


def triangle_corners(mesh: Mesh, matrix: Floats) -> Iterator[Floats]:
    """Where a mesh's triangles lie (M x 3 x 3), a batch at a time."""
    vertices = transform_points(matrix, mesh.positions)
    return (vertices[mesh.triangles[some]] for some in row_batches(len(mesh.triangles)))


def _rotation_rows(quaternion: Sequence[float]) -> list[Triple]:
    x, y, z, w = quaternion
    return [
        (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    ]


def _euler_degrees(rows: Sequence[Sequence[float]]) -> Triple:
    cos_y = math.hypot(rows[0][0], rows[0][1])
    y = math.atan2(rows[0][2], cos_y)
    if cos_y > 1e-6:
        x, z = math.atan2(-rows[1][2], rows[2][2]), math.atan2(-rows[0][1], rows[0][0])
    else:  # Gimbal lock: X and Z turn about the same axis.
        x, z = math.atan2(rows[2][1], rows[1][1]), 0.0
    if min(abs(x), abs(z)) > math.pi / 2:  # The same turn, so that a heading of 135 is not [180, 45, 180].
        x, y, z = (math.remainder(angle, math.tau) for angle in (x + math.pi, math.pi - y, z + math.pi))
    return math.degrees(x), math.degrees(y), math.degrees(z)

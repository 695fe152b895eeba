"""Our volumes and matrices as Rapier's shapes and poses."""

import numpy as np
from rapier3d import Isometry3, MeshConversionError, Rotation3, SharedShape

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh
from gamemcp_bevy.engine.geometry.solidity import Volume
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.memory import cached_up_to

_SLAB_METRES = 0.1
"""A plane is a slab this thick, under its surface."""
_CONCAVE = ("mesh", "Torus")
_MOST_TRIANGLES_DECOMPOSED = 5_000
_BYTES_A_TRIANGLE = 200


def pose_of(matrix: Floats) -> Isometry3:
    """The position and rotation in a matrix, without its scale, shear or mirroring."""
    _, up, forward, position = matrix[:3].T.tolist()
    return Isometry3(tuple(position), Rotation3.face_toward(tuple(forward), tuple(up)))


def matrix_from(pose: Isometry3) -> Floats:
    return np.asarray(pose.to_matrix(), dtype=np.float64).reshape(4, 4)


def shape_of(volume: Volume, *, dynamic: bool = False, exact: bool = False) -> tuple[SharedShape, Isometry3]:
    """A shape and its pose in the world. A dynamic mesh becomes its hull or, if `exact`, several hulls."""
    pose = pose_of(volume.matrix)
    stretch = matrix_from(pose)[:3, :3].T @ volume.matrix[:3, :3]
    shape, _ = _shape_and_bytes(volume.kind, volume.mesh, tuple(stretch.round(5).ravel().tolist()), dynamic, exact)
    if volume.kind == "Plane":
        pose = pose * Isometry3.from_translation(0, -_SLAB_METRES / 2, 0)
    return shape, pose


def box_of(volume: Volume, margin: float) -> tuple[SharedShape, Isometry3]:
    """A unit cube's volume, grown by some metres on each side."""
    x, y, z = triple(np.linalg.norm(volume.matrix[:3, :3], axis=0) / 2 + margin)
    return SharedShape.cuboid(x, y, z), pose_of(volume.matrix)


def capsule(radius: float, height: float) -> SharedShape:
    return SharedShape.capsule_y(max(height / 2 - radius, 1e-3), radius)


@cached_up_to(256, lambda kept: kept[1])
def _shape_and_bytes(
    kind: str, mesh: Mesh, stretch: tuple[float, ...], dynamic: bool, exact: bool
) -> tuple[SharedShape, int]:
    return _shape(kind, mesh, stretch, dynamic, exact), _BYTES_A_TRIANGLE * len(mesh.triangles)


def _shape(kind: str, mesh: Mesh, stretch: tuple[float, ...], dynamic: bool, exact: bool) -> SharedShape:
    matrix = np.reshape(stretch, (3, 3))
    points = np.ascontiguousarray(mesh.positions @ matrix.T, dtype=np.float32)
    half = triple(np.maximum(np.abs(points).max(axis=0), 1e-4))
    is_sheared = np.abs(matrix - np.diag(matrix.diagonal())).max() > 1e-3 * np.abs(matrix).max()
    if not is_sheared and (simple := _simple(kind, half, triple(np.abs(matrix.diagonal())))):
        return simple
    try:
        if kind not in _CONCAVE or (dynamic and not (exact and len(mesh.triangles) <= _MOST_TRIANGLES_DECOMPOSED)):
            return SharedShape.convex_hull(points)
        if dynamic:
            return SharedShape.convex_decomposition(points, mesh.triangles)
    except MeshConversionError:
        pass  # It is flat, so only its triangles can stand for it.
    # Not with FIX_INTERNAL_EDGES, which lets hulls that have a flat side sink through.
    return SharedShape.trimesh(points, mesh.triangles)


def _simple(kind: str, half: Triple, scale: Triple) -> SharedShape | None:
    x, y, z = half
    is_round, is_even = np.isclose(scale[0], (scale[2], scale[1]), rtol=1e-3)
    match kind:
        case "Cuboid":
            return SharedShape.cuboid(x, y, z)
        case "Plane":
            return SharedShape.cuboid(x, _SLAB_METRES / 2, z)
        case "Sphere" if is_round and is_even:
            return SharedShape.ball(x)
        case "Capsule" if is_round and is_even:
            return capsule(x, 2 * y)
        case "Cylinder" if is_round:
            return SharedShape.cylinder(y, x)
        case "Cone" if is_round:
            return SharedShape.cone(y, x)
    return None

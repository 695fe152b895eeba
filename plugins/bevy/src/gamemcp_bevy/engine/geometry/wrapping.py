"""How a texture lies on a shape."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, make_mesh
from gamemcp_bevy.engine.memory import cached_up_to

_ROUND = ("Sphere", "Capsule", "Cylinder", "Cone", "Torus")


@cached_up_to(128, Mesh.size_in_bytes)
def wrapped(mesh: Mesh, kind: str, tiling: tuple[float, float]) -> Mesh:
    """With uvs that show an image, upright, so many times on each flat face or around a round shape.

    `kind` is the primitive that the mesh is. A mesh that has uvs keeps them.
    """
    if mesh.uvs is not None:
        return replace(mesh, uvs=(mesh.uvs * tiling).astype(np.float32))
    points, normals = (values[mesh.triangles].astype(np.float64) for values in (mesh.positions, mesh.normals))
    low, size = mesh.positions.min(axis=0), np.maximum(np.ptp(mesh.positions, axis=0), 1e-9)
    shares = (points - low) / size
    uvs = _flat(shares, np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]))
    if kind in _ROUND:
        curved = (np.abs(normals[..., 1]) < 1 - 1e-6).any(axis=1)
        uvs[curved] = _around(kind, points, normals, shares)[curved]
    return make_mesh(
        points.reshape(-1, 3), np.arange(points.size // 3), normals.reshape(-1, 3), uvs.reshape(-1, 2) * tiling
    )


def _flat(shares: Floats, facing: NDArray[np.floating]) -> Floats:
    """Each triangle as it is seen along the axis that it faces most."""
    axis = np.abs(facing).argmax(axis=1)[:, None]
    is_forwards = np.take_along_axis(facing, axis, 1) > 0
    x, y, z = np.moveaxis(shares, -1, 0)
    across = np.where(axis == 0, 1 - z, x)
    return np.stack([np.where(is_forwards, across, 1 - across), np.where(axis == 1, z, 1 - y)], axis=-1)


def _around(kind: str, points: Floats, normals: Floats, shares: Floats) -> Floats:
    x, _, z = np.moveaxis(points, -1, 0)
    middle = np.arctan2(x.mean(axis=1, keepdims=True), z.mean(axis=1, keepdims=True))
    turn = np.where(np.hypot(x, z) > 1e-7, _near(np.arctan2(x, z), middle), middle)
    down = 1 - shares[..., 1]
    if kind == "Sphere":
        down = np.arccos(normals[..., 1].clip(-1, 1)) / math.pi
    elif kind == "Torus":
        outward = normals[..., 0] * np.sin(turn) + normals[..., 2] * np.cos(turn)
        tube = np.arctan2(normals[..., 1], outward)
        down = 0.5 - _near(tube, tube[:, :1]) / math.tau
    return np.stack([0.5 + turn / math.tau, down], axis=-1)


def _near(angles: Floats, reference: Floats) -> Floats:
    """So that no triangle on the seam runs back across the whole image."""
    return reference + (angles - reference + math.pi) % math.tau - math.pi

"""Many parts as one list of triangles in the world."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh
from gamemcp_bevy.engine.geometry.raster import Ints

_TRIANGLES_AT_ONCE = 8_000
"""Keeps the working arrays within the processor's cache."""


@dataclass(frozen=True)
class Soup:
    """Attributes:
    corners: Coordinate by corner by triangle, 3 x 3 x T, counter-clockwise from outside.
    source: For each triangle, the place of its mesh in what was given.
    """

    corners: Floats
    source: Ints

    def normals(self) -> Floats:
        """3 x T, of unit length, or zero for a triangle with no area."""
        unit = np.empty((3, len(self.source)))
        for start in range(0, len(self.source), _TRIANGLES_AT_ONCE):
            some = slice(start, start + _TRIANGLES_AT_ONCE)
            (ax, ay, az), (bx, by, bz) = (self.corners[:, n, some] - self.corners[:, 0, some] for n in (1, 2))
            normals = np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
            unit[:, some] = normals / np.maximum(np.sqrt((normals * normals).sum(axis=0)), 1e-30)
        return unit


def soup_of(placed: Iterable[tuple[Mesh, Floats]]) -> Soup:
    """From meshes, each with its matrix to the world."""
    meshes = list(placed)
    counts = np.array([len(mesh.triangles) for mesh, _ in meshes], dtype=np.int64)
    ends = np.cumsum(counts).tolist()
    corners = np.empty((3, 3, int(counts.sum())))
    determinants = np.linalg.det(np.reshape([matrix for _, matrix in meshes], (-1, 4, 4)))
    for (mesh, matrix), end, is_mirrored in zip(meshes, ends, determinants < 0, strict=True):
        points = matrix[:3, :3] @ mesh.positions.T + matrix[:3, 3:]
        order = mesh.triangles.T[::-1] if is_mirrored else mesh.triangles.T
        corners[:, :, end - len(mesh.triangles) : end] = points.take(order, axis=1)
    return Soup(corners, np.repeat(np.arange(len(meshes)), counts))

"""Many parts as one list of triangles in the world."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gamemcp_bevy.geometry.mesh import Floats, Mesh
from gamemcp_bevy.geometry.raster import Ints
from gamemcp_bevy.geometry.transforms import transform_points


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
        (ax, ay, az), (bx, by, bz) = (self.corners[:, corner] - self.corners[:, 0] for corner in (1, 2))
        normals = np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
        unit: Floats = normals / np.maximum(np.sqrt((normals * normals).sum(axis=0)), 1e-30)
        return unit


def soup_of(placed: Iterable[tuple[Mesh, Floats]]) -> Soup:
    """From meshes, each with its matrix to the world."""
    pieces = []
    for mesh, matrix in placed:
        points = np.ascontiguousarray(transform_points(matrix, mesh.positions).T)
        mirrored = np.linalg.det(matrix[:3, :3]) < 0
        pieces.append(points.take(mesh.triangles.T[::-1] if mirrored else mesh.triangles.T, axis=1))
    source = np.repeat(np.arange(len(pieces)), [piece.shape[2] for piece in pieces]) if pieces else np.zeros(0, int)
    return Soup(np.concatenate([np.zeros((3, 3, 0)), *pieces], axis=2), source)

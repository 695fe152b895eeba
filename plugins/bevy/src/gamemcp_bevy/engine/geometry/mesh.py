"""Triangle meshes."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

ROWS_AT_ONCE = 250_000
"""Of vertices or triangles: the working arrays for a whole model would be many times its size."""


@dataclass(frozen=True, eq=False)
class Mesh:
    """Build one with `make_mesh`. Its arrays are read-only, because meshes are shared.

    Attributes:
        positions: N x 3.
        triangles: M x 3 indices, counter-clockwise from outside.
        normals: N x 3, of unit length.
        uvs: N x 2, with v running down the texture as in glTF.
        colors: N x 4 in linear RGBA, multiplied by the surface's colour.
    """

    positions: NDArray[np.float32]
    triangles: NDArray[np.uint32]
    normals: NDArray[np.float32]
    uvs: NDArray[np.float32] | None = None
    colors: NDArray[np.float32] | None = None

    @cached_property
    def key(self) -> str:
        """The same for meshes with equal contents."""
        digest = hashlib.blake2b(digest_size=16)
        for array in (self.positions, self.triangles, self.normals, self.uvs, self.colors):
            digest.update(b"-" if array is None else str(array.shape).encode())
            digest.update(b"" if array is None else array.ravel().data)
        return digest.hexdigest()

    @cached_property
    def box(self) -> Floats:
        """The eight corners of the box around it."""
        return np.array(list(itertools.product(*((axis.min(), axis.max()) for axis in self.positions.T))), np.float64)

    def size_in_bytes(self) -> int:
        arrays = (self.positions, self.triangles, self.normals, self.uvs, self.colors)
        return sum(array.nbytes for array in arrays if array is not None)


def row_batches(count: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, count, ROWS_AT_ONCE))


def make_mesh(
    positions: ArrayLike,
    triangles: ArrayLike,
    normals: ArrayLike | None = None,
    uvs: ArrayLike | None = None,
    colors: ArrayLike | None = None,
) -> Mesh:
    """Check the data, which Bevy would not, and compute smooth normals if there are none.

    Raises:
        ValueError: With a message fit for the user.
    """
    points = _attribute("vertices", positions, 3, None)
    indices = np.asarray(triangles).ravel()
    if not len(indices) or len(indices) % 3:
        raise ValueError(f"a mesh needs three indices per triangle, and there are {len(indices)}")
    if len(outside := indices[(indices < 0) | (indices >= len(points))]):
        raise ValueError(f"index {outside[0]} is out of range for {len(points)} vertices")
    faces = indices.astype(np.uint32).reshape(-1, 3)
    faces.flags.writeable = False
    if normals is None:
        normals = _smooth_normals(points, faces)
    return Mesh(
        points,
        faces,
        _of_unit_length(_attribute("normals", normals, 3, len(points))),
        None if uvs is None else _attribute("uvs", uvs, 2, len(points)),
        None if colors is None else _attribute("colors", colors, 4, len(points)),
    )


def faceted(positions: ArrayLike, triangles: ArrayLike) -> Mesh:
    """A mesh with flat faces: each triangle gets vertices of its own."""
    corners = np.asarray(positions)[np.asarray(triangles).ravel()]
    return make_mesh(corners, np.arange(len(corners)))


def grid_triangles(rows: int, columns: int) -> NDArray[np.intp]:
    """For a grid of vertices, row by row. It faces up if rows follow +Z and each runs along +X."""
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return np.reshape(corner + np.array([0, columns, 1, 1, columns, columns + 1]), (-1, 3))


def srgb_to_linear(channels: ArrayLike) -> Floats:
    """Convert red, green and blue; do not pass alpha."""
    srgb = np.asarray(channels, dtype=np.float64)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def _attribute(name: str, values: ArrayLike, width: int, count: int | None) -> NDArray[np.float32]:
    array = np.array(values, dtype=np.float32, order="C")
    if array.ndim != 2 or array.shape[1] != width:
        raise ValueError(f"each of the {name} needs {width} numbers")
    if count is not None and len(array) != count:
        raise ValueError(f"there are {len(array)} {name} for {count} vertices")
    if not np.isfinite(array).all():
        raise ValueError(f"the {name} hold a number that is not finite")
    array.flags.writeable = False
    return array


def _of_unit_length(normals: NDArray[np.float32]) -> NDArray[np.float32]:
    unit = np.empty_like(normals)
    for some in row_batches(len(normals)):
        directions = normals[some].astype(np.float64)
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        unit[some] = np.where(lengths > 0, directions / np.maximum(lengths, 1e-30), (0.0, 1.0, 0.0))
    unit.flags.writeable = False
    return unit


def _smooth_normals(points: NDArray[np.float32], faces: NDArray[np.uint32]) -> Floats:
    sums = np.zeros((3, len(points)))
    for some in row_batches(len(faces)):
        a, b, c = (points[corner].astype(np.float64) for corner in faces[some].T)
        for total, by_area in zip(sums, np.cross(b - a, c - a).T, strict=True):
            np.add.at(total, faces[some].ravel(), np.repeat(by_area, 3))
    sums /= np.maximum(np.linalg.norm(sums, axis=0), 1e-30)
    return sums.T

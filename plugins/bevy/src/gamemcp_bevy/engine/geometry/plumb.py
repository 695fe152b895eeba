"""Where many vertical lines cross many triangles, at a cost that follows the crossings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gamemcp_bevy.engine.geometry.mesh import Floats

Indices = NDArray[np.intp]
_PAIRS_AT_ONCE = 500_000
_EDGE_TOLERANCE = 1e-7


class Crossings(NamedTuple):
    """One entry for each crossing: the index of the line, the height, and the index of the triangle."""

    line: Indices
    height: Floats
    triangle: Indices


def crossings(corners: Floats, xz: Floats) -> Crossings:
    """Cross triangles (M x 3 x 3) with the vertical lines through points (N x 2)."""
    found = [Crossings(np.empty(0, np.intp), np.empty(0), np.empty(0, np.intp))]
    for line, triangle in _nearby_pairs(corners, xz):
        a, b, c = corners[triangle].transpose(1, 2, 0)
        ab, ac, (px, pz) = b - a, c - a, xz[line].T - a[::2]
        area = ab[0] * ac[2] - ab[2] * ac[0]
        with np.errstate(divide="ignore", invalid="ignore"):  # Upright triangles have no area from above.
            u, v = (px * ac[2] - pz * ac[0]) / area, (ab[0] * pz - ab[2] * px) / area
            inside = (u >= -_EDGE_TOLERANCE) & (v >= -_EDGE_TOLERANCE) & (u + v <= 1 + _EDGE_TOLERANCE)
            found.append(Crossings(line[inside], (a[1] + u * ab[1] + v * ac[1])[inside], triangle[inside]))
    return Crossings(*map(np.concatenate, zip(*found, strict=True)))


def _nearby_pairs(corners: Floats, xz: Floats) -> Iterator[tuple[Indices, Indices]]:
    """Sort the points into a grid, and pair each triangle with those in the cells under its box."""
    if not len(xz):
        return
    a, b, c = corners[:, 0, ::2], corners[:, 1, ::2], corners[:, 2, ::2]
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    start, end = xz.min(axis=0), xz.max(axis=0)
    near = np.flatnonzero(((high >= start) & (low <= end)).all(axis=1))
    side = int(np.sqrt(len(xz))) + 1

    def cell_of(points: Floats) -> Indices:
        return np.asarray(np.clip((points - start) / np.maximum(end - start, 1e-9) * side, 0, side - 1), np.intp)

    cells = cell_of(xz) @ (side, 1)
    order = np.argsort(cells)
    first_in_cell = np.searchsorted(cells[order], np.arange(side * side + 1))
    first, last = cell_of(low[near]), cell_of(high[near])
    for boxes, rows in _ranges(first[:, 0], last[:, 0] + 1):
        begin, stop = first_in_cell[rows * side + first[boxes, 1]], first_in_cell[rows * side + last[boxes, 1] + 1]
        for strips, places in _ranges(begin, stop):
            yield order[places], near[boxes[strips]]


def _ranges(begin: Indices, stop: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Every number of every range, beside the index of its range, in pieces that fit in memory."""
    ends = np.cumsum(stop - begin)
    total = int(ends[-1]) if len(ends) else 0
    for offset in range(0, total, _PAIRS_AT_ONCE):
        counted = np.arange(offset, min(offset + _PAIRS_AT_ONCE, total))
        owners = np.searchsorted(ends, counted, side="right")
        yield owners, stop[owners] - (ends[owners] - counted)

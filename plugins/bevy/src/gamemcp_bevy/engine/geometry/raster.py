"""Triangles onto a grid, for depth pictures and navigation. Samples lie at whole coordinates.

The corners of T triangles are given one coordinate at a time, as 3 x T arrays.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gamemcp_bevy.engine.geometry.mesh import Floats

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_SAMPLES_AT_ONCE = 30_000
"""Keeps the working arrays within the processor's cache."""


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """Each index as often as its count says, and beside it 0, 1, 2... within each run."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def batches(costs: Ints) -> list[Ints]:
    """The indices whose cost is above zero, in groups small enough to work on at once."""
    wanted = np.flatnonzero(costs > 0)
    group = np.cumsum(costs[wanted]) // _SAMPLES_AT_ONCE
    return np.split(wanted, np.flatnonzero(np.diff(group)) + 1)


def samples_between(low: Floats, high: Floats, size: int) -> tuple[Ints, Ints]:
    """The first sample of each range, and how many it holds. The upper end is left out."""
    first = np.clip(np.ceil(low), 0, size).astype(np.int64)
    return first, np.maximum(np.clip(np.ceil(high), 0, size).astype(np.int64) - first, 0)


def rasterise(x: Floats, y: Floats, value: Floats, width: int, height: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Batches of samples: the triangle, `row * width + column`, and the value interpolated there.

    A sample on an edge that two triangles share goes to one of them.
    """
    top, rows = samples_between(y.min(axis=0), y.max(axis=0), height)
    _, columns = samples_between(x.min(axis=0), x.max(axis=0), width)
    for batch in batches(rows * columns):
        line, offset = spread(rows[batch])
        triangle = batch[line]
        row = top[triangle] + offset
        left, at_left, right, at_right = _line_ends(row, *(a.take(triangle, axis=1) for a in (x, y, value)))
        first, count = samples_between(left, right, width)
        rate = (at_right - at_left) / np.maximum(right - left, 1e-12)
        line, offset = spread(count)
        column = first[line] + offset
        yield triangle[line], row[line] * width + column, at_left[line] + rate[line] * (column - left[line])


def _line_ends(row: Ints, x: Floats, y: Floats, value: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Where a row enters and leaves each triangle, and the values there."""
    below = y <= row
    # One corner is alone on its side of the row, and its two edges are those that cross it.
    alone = np.where(below[1] == below[2], 0, np.where(below[0] == below[2], 1, 2))
    count = len(row)
    alone_is_below = below.ravel()[alone * count + np.arange(count)]
    ends = []
    for other in ((alone + 1) % 3, (alone + 2) % 3):
        # Always from the lower corner, so that both triangles of an edge round alike.
        start = np.where(alone_is_below, alone, other) * count + np.arange(count)
        end = np.where(alone_is_below, other, alone) * count + np.arange(count)
        share = (row - y.take(start)) / (y.take(end) - y.take(start))
        ends.append(np.array([a.take(start) + share * (a.take(end) - a.take(start)) for a in (x, value)]))
    left, right = np.where(ends[0][0] <= ends[1][0], ends, ends[::-1])
    return left[0], left[1], right[0], right[1]

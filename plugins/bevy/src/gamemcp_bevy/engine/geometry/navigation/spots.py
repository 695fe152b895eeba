"""The spots of a grid: each surface that faces up above the middle of a cell, and what keeps an agent off it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.raster import Ints, rasterise, spread
from gamemcp_bevy.engine.geometry.soup import Soup

NOBODY = -1
AT_ONCE = 100_000
"""Cells or spots that are worked on together, which keeps the working arrays of the largest grid small."""
_STEEPEST_RISE = 10_000


class Verdict(IntEnum):
    WALKABLE = 0
    TOO_STEEP = 1
    OBSTACLE = 2
    WATER = 3
    BLOCKED_BY_HAND = 4


@dataclass(frozen=True)
class Layout:
    """Columns run along X and rows along Z, from the middle of the first cell at (x, z)."""

    x: float
    z: float
    cell_size: float
    columns: int
    rows: int

    @property
    def cell_count(self) -> int:
        return self.columns * self.rows

    def bands(self) -> Iterator[tuple[int, "Layout"]]:
        """Strips of whole rows, each with the number of its first cell."""
        rows = max(1, AT_ONCE // self.columns)
        for first in range(0, self.rows, rows):
            band = replace(self, z=self.z + first * self.cell_size, rows=min(rows, self.rows - first))
            yield first * self.columns, band

    def middles(self, cells: Ints) -> tuple[Floats, Floats]:
        row, column = np.divmod(cells, self.columns)
        return self.x + column * self.cell_size, self.z + row * self.cell_size

    def in_cells(self, x: Floats, z: Floats) -> tuple[Floats, Floats]:
        return (x - self.x) / self.cell_size, (z - self.z) / self.cell_size

    def cells_near(self, x: float, z: float, radius: float) -> Ints:
        """Those whose middle is within the radius, and the one that holds the point."""
        column, row = (x - self.x) / self.cell_size, (z - self.z) / self.cell_size
        reach = radius / self.cell_size
        columns = np.arange(max(0, int(column - reach - 1)), min(self.columns, int(column + reach + 2)))
        rows = np.arange(max(0, int(row - reach - 1)), min(self.rows, int(row + reach + 2)))[:, None]
        near = (np.hypot(columns - column, rows - row) <= reach) | ((columns == round(column)) & (rows == round(row)))
        cells: Ints = (rows * self.columns + columns)[near]
        return cells

    def sample(self, soup: Soup) -> tuple[Ints, Ints, Floats]:
        """The triangle, cell and height of each place where a surface crosses the middle of a cell."""
        x, z = self.in_cells(soup.corners[0], soup.corners[2])
        triangles, cells, heights = zip(*rasterise(x, z, soup.corners[1], self.columns, self.rows), strict=True)
        return np.concatenate(triangles), np.concatenate(cells), np.concatenate(heights)


@dataclass(frozen=True)
class Spots:
    """Sorted by cell, then by height. There are several in a cell under a bridge or a roof.

    Attributes:
        rise_x, rise_z: The surface's rise per metre.
        blame: The source, in the soup, of what the spot lies on or of what blocks it.
    """

    cell: Ints
    height: Floats
    rise_x: Floats
    rise_z: Floats
    verdict: Ints
    blame: Ints

    @classmethod
    def joined(cls, bands: Iterable[tuple[int, "Spots"]]) -> Self:
        """From `Layout.bands`, in the smallest types that do."""
        columns: list[Any] = [np.empty(0, kind) for kind in ("i4", "f8", "f2", "f2", "i1", "i4")]
        for first_cell, spots in bands:
            rises = (np.clip(rise, -_STEEPEST_RISE, _STEEPEST_RISE) for rise in (spots.rise_x, spots.rise_z))
            arrays = (spots.cell + first_cell, spots.height, *rises, spots.verdict, spots.blame)
            for column, array in zip(columns, arrays, strict=True):
                # Grown in place: joining the pieces at the end would hold everything twice.
                column.resize(len(column) + len(array), refcheck=False)
                column[len(column) - len(array) :] = array
        return cls(*columns)

    def __len__(self) -> int:
        return len(self.cell)

    def pick(self, which: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def in_order(self) -> Self:
        return self.pick(order_by(self.cell, self.height))

    def with_level(self, cells: Ints, height: float) -> Self:
        """With a level spot, which belongs to nothing, in each of these empty cells. They must be in order."""
        zeros = np.zeros(len(cells), dtype=np.int64)
        more = (cells, zeros + height, zeros, zeros, zeros, zeros + NOBODY)
        joined = ((getattr(self, field.name), added) for field, added in zip(fields(self), more, strict=True))
        places = np.searchsorted(self.cell, cells.astype(self.cell.dtype))
        return type(self)(*(np.insert(own, places, added) for own, added in joined))

    @cached_property
    def _starts(self) -> Ints:
        starts = np.arange(self.cell[-1] + 3 if len(self) else 2, dtype=self.cell.dtype)
        for some in slices(len(starts)):
            starts[some] = np.searchsorted(self.cell, starts[some])
        return starts

    def within(self, cells: Ints) -> tuple[Ints, Ints]:
        """Every spot in these cells: the place of its cell among them, and the spot."""
        cells = np.minimum(cells, len(self._starts) - 2)
        first = self._starts[cells]
        asker, offset = spread(self._starts[cells + 1] - first)
        return asker, first[asker] + offset

    def refuse(self, spots: Ints, verdict: Verdict, blame: Ints) -> None:
        """The first reason found is the one that stays."""
        fresh = self.verdict[spots] == Verdict.WALKABLE
        self.verdict[spots[fresh]] = verdict
        self.blame[spots[fresh]] = blame[fresh]


def slices(count: int) -> Iterator[slice]:
    return (slice(first, min(first + AT_ONCE, count)) for first in range(0, count, AT_ONCE))


def order_by(groups: Ints, heights: Floats) -> Ints:
    """By group, then by height to the millimetre. One key sorts far faster than two."""
    millimetres = np.rint((heights - heights.min(initial=0)) * 1000).astype(np.int64)
    return np.argsort(groups * (millimetres.max(initial=0) + 1) + millimetres, kind="stable")

"""The islands of a grid as the ends of leaps: their boxes, their rims, and good places to leave and land."""

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation import Grid
from gamemcp_bevy.engine.geometry.navigation.spots import NOBODY
from gamemcp_bevy.engine.geometry.raster import Ints
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.planning.leaps import Ability

CLEARANCE = 1.5
"""Metres from a rim at which a leap onto it best begins, and one from it best ends."""
_OUTWARD = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
_MOST_RIM_SPOTS, _MOST_PARTNERS, _MOST_PAIRS = 120, 2_000, 48


class Islands:
    """They are numbered from 0. `low` and `high` are the corners of their boxes."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        walkable = np.flatnonzero(grid.walkable)
        self._spots = walkable[np.argsort(grid.islands[walkable], kind="stable")]
        self._roots, starts = np.unique(grid.islands[self._spots], return_index=True)
        self._starts = np.append(starts, len(self._spots))
        points = grid.points_of(self._spots)
        pad = np.array((1, 0, 1)) * grid.layout.cell_size / 2
        self.low: Floats = np.minimum.reduceat(points, starts) - pad if len(starts) else points
        self.high: Floats = np.maximum.reduceat(points, starts) + pad if len(starts) else points

    def __len__(self) -> int:
        return len(self._roots)

    def of_spots(self, spots: Ints) -> Ints:
        return np.searchsorted(self._roots, self.grid.islands[spots])

    def under(self, feet: Triple, reach: float, depth: float = 0.7) -> int | None:
        """The island with a spot within `reach` of someone, and at most `depth` below."""
        spot = self.grid.spot_at(feet, reach)
        if spot is None or not -0.7 - reach < feet[1] - self.grid.spots.height[spot] < depth + reach:
            return None
        return int(self.of_spots(np.array(spot)))

    def spots_of(self, island: int) -> Ints:
        return self._spots[self._starts[island] : self._starts[island + 1]]

    def owner(self, point: Triple) -> str | None:
        """The entity that is the ground at one of its spots."""
        spot = self.grid.spot_at(point)
        return None if spot is None or (blame := self.grid.spots.blame[spot]) == NOBODY else self.grid.owners[blame]

    def near(self, island: int, low: Floats, high: Floats, most: int = _MOST_PARTNERS) -> Floats:
        """Points of an island: those nearest to a box, and others spread over it."""
        points = self.grid.points_of(self.spots_of(island))
        return points[_some_nearest(points, low, high, most)]

    def pairs(self, source: int, target: int, ability: Ability) -> tuple[Floats, Floats, Floats]:
        """Starts and ends of leaps, the most promising first, and by how much each is beyond the player."""
        starts, ends, ranks, shortfalls = [], [], [], []
        for own, other in ((source, target), (target, source)):
            rim, outward = self._rim(own, self.low[other], self.high[other])
            partners = self.near(other, rim.min(axis=0), rim.max(axis=0))
            x, rise, z = (partners[None] - rim[:, None]).transpose(2, 0, 1)
            # A spot may be up to a cell from the real edge.
            missing = ability.shortfall(
                np.hypot(x, z) - 2 * self.grid.layout.cell_size, rise if own == source else -rise
            )
            rank = np.hypot(x - CLEARANCE * outward[:, :1], z - CLEARANCE * outward[:, 2:]) + 1_000 * missing
            rank += np.maximum(rise if own == source else -rise, 0)
            best = (np.arange(len(rim)), rank.argmin(axis=1))
            starts.append(rim if own == source else partners[best[1]])
            ends.append(partners[best[1]] if own == source else rim)
            # Of places that are as good, the middle of an edge is safer than its corner.
            ranks.append(rank[best] + 0.02 * np.linalg.norm(rim - rim.mean(axis=0), axis=1))
            shortfalls.append(missing[best])
        missing = np.concatenate(shortfalls)
        order = np.argsort(np.concatenate(ranks).round(3), kind="stable")
        order = order[: max(int((missing == 0).sum()), 1)]
        order = order[_first_and_spread(len(order), _MOST_PAIRS)]
        return np.concatenate(starts)[order], np.concatenate(ends)[order], missing[order]

    def further_in(self, island: int, start: Triple, end: Triple) -> Triple:
        """A safer place to land than the very rim, if there is one."""
        beyond = vectors.plus(end, vectors.scaled(vectors.unit(vectors.level(vectors.minus(end, start))), 0.5))
        spot = self.grid.spot_at(beyond, -self.grid.agent.agent_radius)
        if spot is None or self.of_spots(np.array(spot)) != island or abs(self.grid.spots.height[spot] - end[1]) > 0.5:
            return end
        return triple(beyond)

    def _rim(self, island: int, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Some of its outermost points, each with the way out."""
        spots = self.spots_of(island)
        spots = spots[(self.grid.neighbours[spots] == NOBODY).any(axis=1)]
        spots = spots[_some_nearest(self.grid.points_of(spots), low, high, _MOST_RIM_SPOTS)]
        outward = (self.grid.neighbours[spots] == NOBODY) @ _OUTWARD
        return self.grid.points_of(spots), outward / np.maximum(np.linalg.norm(outward, axis=1, keepdims=True), 1)


def gaps(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> Floats:
    """Metres on the map between boxes."""
    apart = np.maximum(np.maximum(low - other_high, other_low - high), 0)
    metres: Floats = np.hypot(apart[..., 0], apart[..., 2])
    return metres


def _some_nearest(points: Floats, low: Floats, high: Floats, most: int) -> Ints:
    return np.argsort(gaps(points, points, low, high), kind="stable")[_first_and_spread(len(points), most)]


def _first_and_spread(count: int, most: int) -> Ints:
    """So many of the numbers below `count`: all the first, then ever fewer."""
    if count <= most:
        return np.arange(count)
    return np.unique(
        np.concatenate([np.arange(most // 3), np.geomspace(most // 3, count - 1, most - most // 3)]).astype(int)
    )

"""The navigation grid: spots, and the steps and connections between them."""

import itertools
import math
import weakref
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation.obstacles import SLACK
from gamemcp_bevy.engine.geometry.navigation.spots import NOBODY, Layout, Spots, Verdict, slices
from gamemcp_bevy.engine.geometry.navigation.survey import Survey, apply_areas, find_spots, survey
from gamemcp_bevy.engine.geometry.raster import Flags, Ints
from gamemcp_bevy.engine.geometry.soup import Soup
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.navigation import Agent, Connection, Navigation

MAX_CELLS = 4_000_000
SNAP_METRES = 1.5
"""How far to the side of a point its spot may be."""
EAST, WEST, SOUTH, NORTH = range(4)

_FEW_CELLS = 400_000
_DETOUR_METRES = 60
_WINDOW_METRES = 16
"""A window on a wide world moves in such steps, so that points near one another share a grid."""
_GRIDS_KEPT = 3


@dataclass(frozen=True)
class Grid:
    """Attributes:
    neighbours: For each spot, the one reached by a step to EAST, WEST, SOUTH and NORTH, or NOBODY.
    """

    agent: Agent
    layout: Layout
    spots: Spots
    neighbours: Ints
    owners: list[str]
    connections: tuple[Connection, ...]

    @cached_property
    def walkable(self) -> Flags:
        flags: Flags = self.spots.verdict == Verdict.WALKABLE
        return flags

    def points_of(self, spots: Ints | list[int]) -> Floats:
        x, z = self.layout.middles(self.spots.cell[spots])
        return np.stack([x, self.spots.height[spots], z], axis=-1)

    def point_of(self, spot: int) -> Triple:
        return triple(self.points_of([spot])[0])

    def nearest(self, among: Flags, point: Triple, weights: Triple = (1, 1, 1)) -> int:
        """Of the flagged spots, of which there must be one. `weights` says how much each axis counts."""
        found = []
        for some in slices(len(among)):
            if len(spots := np.flatnonzero(among[some]) + some.start):
                distances = (self.points_of(spots) - point) ** 2 @ weights
                found.append((float(distances.min()), int(spots[distances.argmin()])))
        return min(found)[1]

    def spot_at(self, point: Triple, reach: float = SNAP_METRES) -> int | None:
        """The walkable spot nearest to a point, which may be any way above or below it."""
        _, near = self.spots.within(self.layout.cells_near(point[0], point[2], reach + self.agent.agent_radius))
        near = near[self.walkable[near]]
        if not len(near):
            return None
        dx, dy, dz = (self.points_of(near) - point).T
        # A point up to an agent's height above the floor is on it: callers give eyes and centres as well as feet.
        off_floor = np.maximum(np.maximum(dy, -dy - self.agent.agent_height), 0)
        return int(near[np.argmin(np.hypot(dx, dz) + off_floor / 2 + np.abs(dy) / 100)])

    @cached_property
    def links(self) -> Ints:
        """Rows of spots, from and to, for the connections that have somewhere to stand at both ends."""
        pairs = []
        for connection in self.connections:
            start, end = self.spot_at(connection.start), self.spot_at(connection.end)
            if start is not None and end is not None:
                pairs += [(start, end), (end, start)] if connection.bidirectional else [(start, end)]
        return np.array(pairs, dtype=np.int64).reshape(-1, 2)

    @cached_property
    def islands(self) -> Ints:
        """For each spot, the lowest-numbered spot that it is joined to on foot."""
        roots: Ints = np.arange(len(self.spots), dtype=self.neighbours.dtype)
        for some in slices(len(roots)):
            earlier = self.neighbours[some][:, [WEST, NORTH]]
            one, direction = np.nonzero(earlier != NOBODY)
            one, other = (one + some.start).astype(roots.dtype), earlier[one, direction]
            while len(one):
                one, other = _followed(roots, one), _followed(roots, other)
                one, other = one[one != other], other[one != other]
                np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
                _shorten(roots, some)
        for some in slices(len(roots)):
            _shorten(roots, some)
        return roots

    def island_sizes(self) -> Counter[int]:
        """How many spots each walkable island has."""
        sizes: Counter[int] = Counter()
        for some in slices(len(self.spots)):
            islands, counts = np.unique(self.islands[some][self.walkable[some]], return_counts=True)
            sizes.update(dict(zip(islands.tolist(), counts.tolist(), strict=True)))
        return sizes

    def reachable_from(self, spot: int) -> Flags:
        reached, links = {int(self.islands[spot])}, self.islands[self.links].tolist()
        while more := {end for start, end in links if start in reached} - reached:
            reached |= more
        is_reached = np.zeros(len(self.spots), dtype=bool)
        is_reached[list(reached)] = True
        return np.concatenate([is_reached[self.islands[some]] for some in slices(len(self.spots))])

    def main_spot(self) -> int | None:
        """A spot of the largest island."""
        return next((island for island, _ in self.island_sizes().most_common(1)), None)

    def connected_by(self, connections: Sequence[Connection]) -> "Grid":
        return self if tuple(connections) == self.connections else replace(self, connections=tuple(connections))

    def without(self, spots: Ints) -> "Grid":
        """As if these spots had been blocked by hand."""
        if not len(spots):
            return self
        verdict, neighbours = self.spots.verdict.copy(), self.neighbours.copy()
        verdict[spots], neighbours[spots] = Verdict.BLOCKED_BY_HAND, NOBODY
        neighbours[(verdict != Verdict.WALKABLE)[neighbours]] = NOBODY
        return replace(self, spots=replace(self.spots, verdict=verdict), neighbours=neighbours)


def _followed(roots: Ints, spots: Ints) -> Ints:
    while not np.array_equal(higher := roots[spots], spots):
        spots = higher
    return spots


def _shorten(roots: Ints, some: slice) -> None:
    while not np.array_equal(higher := roots[roots[some]], roots[some]):
        roots[some] = higher


class Surveyed:
    """A world's solids at one moment, and the latest grids over them."""

    def __init__(self, found: Survey, stored: Navigation) -> None:
        self._found = found
        self._stored = stored
        self._grids: dict[tuple[Agent, Layout], Grid] = {}

    def whole(self, agent: Agent | None = None) -> Grid:
        agent = agent or self._stored.agent
        layout = _layout(self._extent, agent.cell_size)
        if layout.cell_count > MAX_CELLS:
            width, depth = layout.columns * layout.cell_size, layout.rows * layout.cell_size
            enough = math.ceil(10.1 * math.sqrt(width * depth / MAX_CELLS)) / 10
            raise ToolError(
                "grid_too_large",
                f"The solid things span {width:.0f} x {depth:.0f} m, which is more than {MAX_CELLS:,} cells. "
                f"Call gen_build_navmesh with a cell_size of {enough:g} or more.",
            )
        return self._grid(agent, layout)

    def around(self, points: Sequence[Triple], agent: Agent | None = None) -> Grid:
        agent = agent or self._stored.agent
        whole = _layout(self._extent, agent.cell_size)
        if whole.cell_count <= _FEW_CELLS:
            return self._grid(agent, whole)
        wanted = np.array([*points, *(end for link in self._stored.connections for end in (link.start, link.end))])
        low = np.floor((wanted[:, ::2].min(axis=0) - _DETOUR_METRES) / _WINDOW_METRES) * _WINDOW_METRES
        high = np.ceil((wanted[:, ::2].max(axis=0) + _DETOUR_METRES) / _WINDOW_METRES) * _WINDOW_METRES
        part = _layout((np.maximum(self._extent[0], low), np.minimum(self._extent[1], high)), agent.cell_size)
        if part.cell_count > MAX_CELLS:
            return self.whole(agent)
        grid = self._grid(agent, part)
        rows, columns = np.arange(part.rows) * part.columns, np.arange(part.columns)
        _, rim = grid.spots.within(np.concatenate([rows, rows + columns[-1], columns, columns + rows[-1]]))
        visited = [grid.islands[spot] for point in wanted if (spot := grid.spot_at(triple(point))) is not None]
        may_join_outside = len(np.intersect1d(visited, grid.islands[rim])) > 1
        return self.whole(agent) if may_join_outside and whole.cell_count <= MAX_CELLS else grid

    @cached_property
    def _extent(self) -> tuple[Floats, Floats]:
        solids = self._found.solids
        if not len(solids.source):
            advice = "Add ground with gen_add_terrain or a Plane."
            message = f"Nothing in the world is solid, so there is nowhere to walk. {advice}"
            raise ToolError("no_ground", message, cause="state")
        return solids.corners[::2].min(axis=(1, 2)), solids.corners[::2].max(axis=(1, 2))

    def _grid(self, agent: Agent, layout: Layout) -> Grid:
        if (agent, layout) not in self._grids:
            small = [(key, grid) for key, grid in self._grids.items() if grid.layout.cell_count <= _FEW_CELLS]
            self._grids = dict(small[1 - _GRIDS_KEPT :])
            spots, allowed = apply_areas(find_spots(self._found, layout, agent), layout, self._stored.areas)
            neighbours = _join(self._found, spots, allowed, layout, agent)
            grid = Grid(agent, layout, spots, neighbours, self._found.owners, self._stored.connections)
            self._grids[agent, layout] = grid
        return self._grids[agent, layout]


_KEPT: "weakref.WeakKeyDictionary[World, tuple[int, Surveyed]]" = weakref.WeakKeyDictionary()


def grid_of(world: World, agent: Agent | None = None) -> Grid:
    """The grid of the whole world as it is now. The default agent is the stored one."""
    return _surveyed(world).whole(agent)


def grid_around(world: World, points: Sequence[Triple], agent: Agent | None = None) -> Grid:
    """Enough of the grid for ways between these points, which in a world with a wide backdrop is far less than all."""
    return _surveyed(world).around(points, agent)


def _surveyed(world: World) -> Surveyed:
    if world not in _KEPT or _KEPT[world][0] != world.version:
        _KEPT[world] = world.version, Surveyed(survey(world), world.singleton(Navigation) or Navigation())
    return _KEPT[world][1]


def _layout(extent: tuple[Floats, Floats], size: float) -> Layout:
    low, high = extent
    first = np.floor(low / size)
    columns, rows = (max(1, int(count)) for count in np.ceil(high / size) - first)
    # A hair off the middle, where it would lie on the very edge of things that are built to round numbers.
    middle_x, middle_z = ((first + 0.5) * size + (1e-5, 2e-5)).tolist()
    return Layout(middle_x, middle_z, size, columns, rows)


def _join(found: Survey, spots: Spots, allowed: Flags, layout: Layout, agent: Agent) -> Ints:
    neighbours: Ints = np.full((len(spots), 4), NOBODY, dtype=spots.cell.dtype)
    walkable = spots.verdict == Verdict.WALKABLE
    step = agent.step_height + SLACK
    ways = ((EAST, WEST, 1, spots.rise_x), (SOUTH, NORTH, layout.columns, spots.rise_z))
    for some, (there, back, stride, rise) in itertools.product(slices(len(spots)), ways):
        row, column = np.divmod(spots.cell[some], layout.columns)
        has_next = column < layout.columns - 1 if there == EAST else row < layout.rows - 1
        starts = np.flatnonzero(walkable[some] & has_next) + some.start
        asker, end = spots.within(spots.cell[starts] + stride)
        start, end = starts[asker][walkable[end]], end[walkable[end]]
        climb = spots.height[end] - spots.height[start]
        # What either slope accounts for is no step.
        along = np.array([rise[start], rise[end]], dtype=float) * layout.cell_size
        joined = (climb >= along.min(axis=0, initial=0) - step) & (climb <= along.max(axis=0, initial=0) + step)
        joined |= (allowed[start] | allowed[end]) & (np.abs(climb) < agent.agent_height)
        if len(stairs := np.flatnonzero(~joined & (np.abs(climb) <= 2 * step))):
            half = layout.cell_size / 2
            between = replace(layout, x=layout.x + half) if there == EAST else replace(layout, z=layout.z + half)
            joined[stairs] = _has_tread(found, between, agent, spots.pick(start[stairs]), spots.height[end[stairs]])
        neighbours[start[joined], there] = end[joined]
        neighbours[end[joined], back] = start[joined]
    return neighbours


def _has_tread(found: Survey, between: Layout, agent: Agent, starts: Spots, end_heights: Floats) -> Flags:
    """Whether a floor halfway splits each climb into two steps, as on stairs with treads narrower than a cell."""
    solids = found.solids
    level = np.abs(found.normals[1]) > 0.999
    first_row, last_row = (int(cell) // between.columns for cell in starts.cell[[0, -1]])
    band = replace(between, z=between.z + first_row * between.cell_size, rows=last_row - first_row + 1)
    _, cells, heights = band.sample(Soup(solids.corners.compress(level, axis=2), solids.source[level]))
    tread, pair = replace(starts, cell=starts.cell - first_row * between.columns).within(cells)
    climbs = np.abs(heights[tread] - np.array([starts.height[pair], end_heights[pair]]))
    return np.isin(np.arange(len(starts)), pair[climbs.max(axis=0, initial=0) <= agent.step_height + SLACK])

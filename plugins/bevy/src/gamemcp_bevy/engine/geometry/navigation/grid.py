"""The navigation grid: spots, and the steps and connections between them."""

import math
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation.obstacles import SLACK
from gamemcp_bevy.engine.geometry.navigation.spots import NOBODY, Layout, Spots, Verdict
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

    @cached_property
    def points(self) -> Floats:
        x, z = self.layout.middles(self.spots.cell)
        return np.stack([x, self.spots.height, z], axis=1)

    def spot_at(self, point: Triple, reach: float = SNAP_METRES) -> int | None:
        """The walkable spot nearest to a point, which may be any way above or below it."""
        _, near = self.spots.within(self.layout.cells_near(point[0], point[2], reach + self.agent.agent_radius))
        near = near[self.walkable[near]]
        if not len(near):
            return None
        dx, dy, dz = (self.points[near] - point).T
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
        spot, direction = np.nonzero(self.neighbours[:, [EAST, SOUTH]] != NOBODY)
        one, other = spot, self.neighbours[spot, np.array([EAST, SOUTH])[direction]]
        roots = np.arange(len(self.spots))
        while len(one):
            np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
            while not np.array_equal(higher := roots[roots], roots):
                roots = higher
            one, other = roots[one], roots[other]
            one, other = one[one != other], other[one != other]
        return roots

    def reachable_from(self, spot: int) -> Flags:
        reached, links = {int(self.islands[spot])}, self.islands[self.links].tolist()
        while more := {end for start, end in links if start in reached} - reached:
            reached |= more
        return np.isin(self.islands, list(reached))

    def main_spot(self) -> int | None:
        """A spot of the largest island."""
        return int(np.bincount(self.islands[self.walkable]).argmax()) if self.walkable.any() else None


@dataclass
class _Kept:
    """What was last worked out for a world, until it changes."""

    version: int
    found: Survey
    grid: Grid | None = None


_KEPT: "weakref.WeakKeyDictionary[World, _Kept]" = weakref.WeakKeyDictionary()


def grid_of(world: World, agent: Agent | None = None) -> Grid:
    """The grid of the whole world as it is now. The default agent is the stored one."""
    agent = agent or _stored(world).agent
    layout = _layout(_kept_for(world).found.solids, agent.cell_size)
    if layout.cell_count > MAX_CELLS:
        width, depth = layout.columns * layout.cell_size, layout.rows * layout.cell_size
        enough = math.ceil(10.1 * math.sqrt(width * depth / MAX_CELLS)) / 10
        raise ToolError(
            "grid_too_large",
            f"The solid things span {width:.0f} x {depth:.0f} m, which is more than {MAX_CELLS:,} cells. "
            f"Call gen_build_navmesh with a cell_size of {enough:g} or more.",
        )
    return _grid(world, agent, layout)


def grid_around(world: World, points: Sequence[Triple], agent: Agent | None = None) -> Grid:
    """Enough of the grid for ways between these points, which in a world with a wide backdrop is far less than all."""
    agent = agent or _stored(world).agent
    solids = _kept_for(world).found.solids
    wanted = np.array([*points, *(end for link in _stored(world).connections for end in (link.start, link.end))])
    window = wanted[:, ::2].min(axis=0) - _DETOUR_METRES, wanted[:, ::2].max(axis=0) + _DETOUR_METRES
    whole, part = _layout(solids, agent.cell_size), _layout(solids, agent.cell_size, window)
    if whole.cell_count <= _FEW_CELLS or part.cell_count > MAX_CELLS:
        return grid_of(world, agent)
    grid = _grid(world, agent, part)
    row, column = np.divmod(grid.spots.cell, part.columns)
    at_the_edge = grid.islands[(row == 0) | (column == 0) | (row == part.rows - 1) | (column == part.columns - 1)]
    visited = [grid.islands[spot] for point in wanted if (spot := grid.spot_at(triple(point))) is not None]
    may_join_outside = len(np.intersect1d(visited, at_the_edge)) > 1
    return grid_of(world, agent) if may_join_outside and whole.cell_count <= MAX_CELLS else grid


def _stored(world: World) -> Navigation:
    return world.singleton(Navigation) or Navigation()


def _kept_for(world: World) -> _Kept:
    if world not in _KEPT or _KEPT[world].version != world.version:
        _KEPT[world] = _Kept(world.version, survey(world))
    return _KEPT[world]


def _grid(world: World, agent: Agent, layout: Layout) -> Grid:
    kept, stored = _kept_for(world), _stored(world)
    if kept.grid is None or (kept.grid.agent, kept.grid.layout) != (agent, layout):
        spots, allowed = apply_areas(find_spots(kept.found, layout, agent), layout, stored.areas)
        neighbours = _join(kept.found, spots, allowed, layout, agent)
        kept.grid = Grid(agent, layout, spots, neighbours, kept.found.owners, stored.connections)
    return kept.grid


def _layout(solids: Soup, size: float, window: tuple[Floats, Floats] | None = None) -> Layout:
    if not len(solids.source):
        raise ToolError(
            "no_ground",
            "Nothing in the world is solid, so there is nowhere to walk. Add ground with gen_add_terrain or a Plane.",
            cause="state",
        )
    low, high = solids.corners[::2].min(axis=(1, 2)), solids.corners[::2].max(axis=(1, 2))
    if window is not None:
        low, high = np.maximum(low, window[0]), np.minimum(high, window[1])
    first = np.floor(low / size)
    columns, rows = (max(1, int(count)) for count in np.ceil(high / size) - first)
    # A hair off the middle, where it would lie on the very edge of things that are built to round numbers.
    middle_x, middle_z = ((first + 0.5) * size + (1e-5, 2e-5)).tolist()
    return Layout(middle_x, middle_z, size, columns, rows)


def _join(found: Survey, spots: Spots, allowed: Flags, layout: Layout, agent: Agent) -> Ints:
    neighbours = np.full((len(spots), 4), NOBODY)
    walkable = spots.verdict == Verdict.WALKABLE
    row, column = np.divmod(spots.cell, layout.columns)
    step = agent.step_height + SLACK
    for there, back, stride, has_next, rise in (
        (EAST, WEST, 1, column < layout.columns - 1, spots.rise_x),
        (SOUTH, NORTH, layout.columns, row < layout.rows - 1, spots.rise_z),
    ):
        starts = np.flatnonzero(walkable & has_next)
        asker, end = spots.within(spots.cell[starts] + stride)
        start, end = starts[asker][walkable[end]], end[walkable[end]]
        climb = spots.height[end] - spots.height[start]
        # What either slope accounts for is no step.
        along = np.array([rise[start], rise[end]]) * layout.cell_size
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
    _, cells, heights = between.sample(Soup(solids.corners.compress(level, axis=2), solids.source[level]))
    tread, pair = starts.within(cells)
    climbs = np.abs(heights[tread] - np.array([starts.height[pair], end_heights[pair]]))
    return np.isin(np.arange(len(starts)), pair[climbs.max(axis=0, initial=0) <= agent.step_height + SLACK])

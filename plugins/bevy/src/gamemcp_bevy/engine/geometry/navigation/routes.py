"""A short way across a grid or, if there is none, where it breaks and why."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation.grid import EAST, NORTH, SNAP_METRES, SOUTH, WEST, Grid, grid_around
from gamemcp_bevy.engine.geometry.navigation.spots import NOBODY, Verdict
from gamemcp_bevy.engine.geometry.raster import Ints
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.navigation import Agent

_DIAGONALS = ((EAST, SOUTH), (EAST, NORTH), (WEST, SOUTH), (WEST, NORTH))
_EAGERNESS = 1.2
"""A way may be this many times the shortest. The search then keeps near its line, and does not flood the grid."""
_PROMISING_CELLS = 8
"""How much longer than the best a way may look, and still be followed in the same round."""


@dataclass(frozen=True)
class Route:
    """Attributes:
    points: Where the feet go, in straight lines. If the goal is not reached, they end as near to it as can be.
    links: Each `i` for which the way from `points[i]` to the next is a connection, and is not walked.
    problem: Why the goal is not reached, as a sentence.
    blocker: The entity in the way, if it is one.
    """

    points: tuple[Triple, ...]
    links: tuple[int, ...] = ()
    problem: str | None = None
    blocker: str | None = None

    @property
    def reached(self) -> bool:
        return self.problem is None

    @property
    def length(self) -> float:
        return sum(itertools.starmap(math.dist, itertools.pairwise(self.points)))


def find_path(
    world: World, start: Triple, goal: Triple, agent: Agent | None = None, reach: float = SNAP_METRES
) -> Route:
    """A way on foot to within `reach` metres of the goal. Raises ToolError if nothing in the world is solid."""
    return route_across(grid_around(world, [start, goal], agent), start, goal, reach)


def route_across(grid: Grid, start: Triple, goal: Triple, reach: float = SNAP_METRES) -> Route:
    first = grid.spot_at(start)
    if first is None:
        why, blocker = _why_not(grid, start)
        return Route((), problem=f"There is nowhere to stand at the start: {why}.", blocker=blocker)
    reachable = grid.reachable_from(first)
    last = grid.spot_at(goal, reach)
    if last is not None and reachable[last]:
        return route_between(grid, first, last)
    target = goal if last is None else grid.point_of(last)
    partial = route_between(grid, first, grid.nearest(reachable, target))
    x, y, z = partial.points[-1]
    if last is not None and _is_beside(partial.points[-1], goal, reach, grid.agent) and reach > SNAP_METRES:
        return partial
    dx, dz, size = target[0] - x, target[2] - z, grid.layout.cell_size
    ahead = (x + math.copysign(size, dx), y, z) if abs(dx) > abs(dz) else (x, y, z + math.copysign(size, dz))
    why, blocker = _why_not(grid, ahead)
    if max(abs(dx), abs(dz)) < size / 2:
        why, blocker = f"the goal is {abs(target[1] - y):.1f} m {'above' if target[1] > y else 'below'}", None
    problem = f"The way ends at [{x:.1f}, {y:.1f}, {z:.1f}], {math.dist((x, y, z), target):.1f} m short: {why}."
    return Route(partial.points, partial.links, problem, blocker)


def route_between(grid: Grid, first: int, last: int) -> Route:
    """Between two spots, of which the last can be reached from the first."""
    return _straightened(grid, _short_way(grid, first, last))


def _is_beside(point: Triple, goal: Triple, reach: float, agent: Agent) -> bool:
    """A caller who gives a long reach means something wide, whose top is not where they want to be."""
    sideways = math.hypot(point[0] - goal[0], point[2] - goal[2])
    return sideways <= reach + agent.agent_radius and abs(point[1] - goal[1]) <= reach + agent.agent_height


def _why_not(grid: Grid, point: Triple) -> tuple[str, str | None]:
    spots, agent = grid.spots, grid.agent
    _, here = spots.within(grid.layout.cells_near(point[0], point[2], 0))
    if not len(here):
        return "there is no ground", None
    spot = here[np.argmin(np.abs(spots.height[here] - point[1]))]
    owner = None if spots.blame[spot] == NOBODY else grid.owners[spots.blame[spot]]
    match spots.verdict[spot]:
        case Verdict.OBSTACLE:
            return f"{owner!r} is in the way", owner
        case Verdict.TOO_STEEP:
            slope = math.degrees(math.atan(math.hypot(spots.rise_x[spot], spots.rise_z[spot])))
            return f"{owner!r} slopes at {slope:.0f} degrees, and max_slope is {agent.max_slope:g}", owner
        case Verdict.WATER:
            return "the water is too deep to wade", None
        case Verdict.BLOCKED_BY_HAND:
            return "gen_edit_navmesh blocked that area", None
    climb = spots.height[spot] - point[1]
    kind = "step up" if climb > 0 else "drop"
    return f"there is a {kind} of {abs(climb):.2f} m, and step_height is {agent.step_height:g}", owner


def _short_way(grid: Grid, first: int, last: int) -> list[int]:
    """A* that takes all the promising spots at once, which numpy does far faster than a heap would."""
    cost = np.full(len(grid.spots), np.inf, dtype=np.float32)
    least_total = cost.copy()
    came_from = np.full(len(grid.spots), NOBODY, dtype=np.int32)
    waiting = np.array([first])
    cost[first], least_total[first] = 0, 0
    while len(waiting := waiting[least_total[waiting] < cost[last]]):
        totals = least_total[waiting]
        is_promising = totals <= totals.min() + _PROMISING_CELLS * grid.layout.cell_size
        start, end = _moves(grid, np.unique(waiting[is_promising]))
        offered = cost[start] + np.linalg.norm(grid.points_of(end) - grid.points_of(start), axis=1).astype(np.float32)
        better = offered < cost[end] * np.float32(1 - 1e-5)
        start, end, offered = start[better], end[better], offered[better]
        np.minimum.at(cost, end, offered)
        best = offered == cost[end]
        start, end = start[best], end[best]
        came_from[end] = start
        least_total[end] = cost[end] + _EAGERNESS * _across_open_ground(grid, end, last)
        waiting = np.concatenate([waiting[~is_promising], end])
    chain = [last]
    while chain[-1] != first:
        chain.append(int(came_from[chain[-1]]))
    return chain[::-1]


def _across_open_ground(grid: Grid, spots: Ints, goal: int) -> Floats:
    """The length of the way to the goal in straight and diagonal steps, if nothing were in it."""
    x, _, z = np.abs(grid.points_of(spots) - grid.points_of([goal])).T
    length: Floats = np.maximum(x, z) + (math.sqrt(2) - 1) * np.minimum(x, z)
    return length


def _moves(grid: Grid, front: Ints) -> tuple[Ints, Ints]:
    """Every move from these spots. A diagonal needs both ways round its corner to be open."""
    beside = grid.neighbours[front]
    one, other = np.transpose(_DIAGONALS)
    across = grid.neighbours[beside[:, one], other]
    is_open = (beside[:, one] != NOBODY) & (beside[:, other] != NOBODY)
    is_open &= across == grid.neighbours[beside[:, other], one]
    ends = np.hstack([beside, np.where(is_open, across, NOBODY)])
    start, end = np.repeat(front, 8)[ends.ravel() != NOBODY], ends[ends != NOBODY]
    if len(grid.links):
        links = grid.links[np.isin(grid.links[:, 0], front)]
        start, end = np.concatenate([start, links[:, 0]]), np.concatenate([end, links[:, 1]])
    return start, end


def _straightened(grid: Grid, chain: list[int]) -> Route:
    """Keep only the corners."""
    connections = set(map(tuple, grid.links.tolist()))
    breaks = [i + 1 for i, pair in enumerate(itertools.pairwise(chain)) if pair in connections]
    corners: list[int] = []
    links = []
    for begin, end in itertools.pairwise([0, *breaks, len(chain)]):
        if corners:
            links.append(len(corners) - 1)
        corners.append(chain[begin])
        while begin < end - 1:
            # Doubling strides find a far spot in sight with few tries.
            seen, stride = begin + 1, 1
            while stride:
                if seen + stride < end and _in_line(grid, chain[begin], chain[seen + stride]):
                    seen, stride = seen + stride, stride * 2
                else:
                    stride //= 2
            begin = seen
            corners.append(chain[begin])
    return Route(tuple(grid.point_of(spot) for spot in corners), tuple(links))


def _in_line(grid: Grid, start: int, end: int) -> bool:
    """Whether steps lead through every cell that the straight line between two spots crosses."""
    (row, end_row), (column, end_column) = np.divmod(grid.spots.cell[[start, end]], grid.layout.columns)
    across, down = abs(int(end_column - column)), abs(int(end_row - row))
    sideways, onwards = EAST if end_column > column else WEST, SOUTH if end_row > row else NORTH
    spot, done_across, done_down = start, 0, 0
    while done_across < across or done_down < down:
        lead = (2 * done_across + 1) * down - (2 * done_down + 1) * across
        if lead == 0 and grid.neighbours[spot, sideways] == NOBODY:
            return False
        spot = int(grid.neighbours[spot, sideways if lead < 0 else onwards])
        if spot == NOBODY:
            return False
        done_across, done_down = done_across + (lead < 0), done_down + (lead >= 0)
    return spot == end

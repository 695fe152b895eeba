"""Where a way that does not exist breaks, and by how much."""

from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.navigation.routes import route_across
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.planning.goals import Goal
from gamemcp_bevy.engine.sim.planning.islands import gaps
from gamemcp_bevy.engine.sim.planning.ways import GOAL, Hop, Search, Ways

_NARROW_METRES = 0.7
_HOP, _OBSTRUCTED, _ROUNDABOUT = 0.5, 4.0, 30.0
"""In metres of shortfall: what any hop counts for, one that is in range and does not work, and an unlikely one."""


class Break(NamedTuple):
    """Attributes:
    place: The last place that can be reached, and `start` the point on it.
    entity: The first thing that cannot, unless that is only more of the same ground.
    """

    place: int
    start: Triple
    entity: str | None
    reason: str
    blocked_by: str | None = None
    short_by: float | None = None


def find_break(ways: Ways, search: Search, goal: Goal) -> Break:
    """A search that ended early has not tried every hop, so this may add to the places that it reached."""
    source, target = _first_missing_hop(ways, search, goal)
    while target != GOAL and (hop := ways.hop(source, target)):
        search.came_by[target] = hop
        if target in ways.portals and (beyond := ways.exit_of(target)) not in (None, search.start, *search.came_by):
            assert beyond is not None
            search.came_by[beyond] = Hop(target, beyond)
        source, target = _first_missing_hop(ways, search, goal)
    start, end = _nearest_ends(ways, source, target, goal)
    here = _name_of(ways, source, start)
    there = goal.name if target == GOAL else _name_of(ways, target, end)
    if there == here:
        there = None
    what = "the goal" if not (there or goal.name) else repr(there or goal.name)
    ability, cell = ways.ability, ways.grid.layout.cell_size
    rise = end[1] - start[1]
    gap = max(vectors.ground_distance(start, end) - (cell if target in range(len(ways.islands)) else cell / 2), 0)
    where = f"From {here!r} at [{start[0]:.1f}, {start[1]:.1f}, {start[2]:.1f}]"
    obstacle = ways.obstacles.get((source, target))
    if ability.shortfall(0, rise) or (rise > ability.apex and not obstacle):
        short = round(rise - ability.apex, 1)
        reason = f"{where}, {what} is {rise:.1f} m up, and a jump rises {ability.apex:.1f} m: {short:g} m too high."
        is_a_wall = any(
            place == source and name == there for (place, other), name in ways.obstacles.items() if other != target
        )
        return Break(source, start, None if is_a_wall else there, reason, there if is_a_wall else None, short)
    longest = float(ability.longest(rise))
    if gap > longest or (gap > 0.85 * longest and not obstacle):
        short = max(round(gap - longest, 1), 0.1)
        reason = f"{where}, the gap to {what} is {gap:.1f} m, and a running jump covers {longest:.1f} m"
        return Break(source, start, there, f"{reason}: about {short:g} m short.", short_by=short)
    if source not in ways.platforms:
        obstacle = obstacle or route_across(ways.grid, start, end).blocker
    if obstacle and obstacle != here:
        return Break(source, start, None, f"{where}, {obstacle!r} is in the way, and no jump clears it.", obstacle)
    return Break(source, start, there, f"{where}, no jump that was tried reaches {what} and lands safely.")


def _first_missing_hop(ways: Ways, search: Search, goal: Goal) -> tuple[int, int]:
    """On the way to the goal that asks least beyond what the player can do."""
    goal_low, goal_high = ways.box_of(goal.region)
    low, high = np.vstack([ways.low, goal_low]), np.vstack([ways.high, goal_high])
    reached = [place for place in (search.start, *search.came_by) if place not in ways.portals]
    spots = ways.standing_spots(goal)
    islands = ways.islands.of_spots(spots)
    beside = np.array(
        [ways.grid.owners[blame] not in goal.own for blame in ways.grid.spots.blame[spots].tolist()], bool
    )
    standing_on = set(islands[beside].tolist() or islands.tolist()) - set(reached)
    # The top of a wall or a post is seldom the way that was meant.
    detour = np.where((high - low)[:, ::2].min(axis=1) < _NARROW_METRES, _ROUNDABOUT, 0)
    detour[list(standing_on)] = 0
    detour[-1] = _ROUNDABOUT if standing_on else 0
    costs, is_open = np.full(len(low), np.inf), np.ones(len(low), dtype=bool)
    costs[reached] = 0
    is_open[[place for place in search.came_by if place in ways.portals]] = False
    first_hops = np.zeros((len(low), 2), dtype=int)
    while (place := int(np.where(is_open, costs, np.inf).argmin())) != len(low) - 1:
        is_open[place] = False
        missing, gap = ways.shortfalls(place, low, high)
        offered = missing + 0.05 * gap + detour + _HOP
        if costs[place] == 0:
            offered[missing == 0] += _OBSTRUCTED
        if place in standing_on:
            offered[-1] = 0
        elif place in ways.portals and (beyond := ways.exit_of(place)) is not None:
            offered[beyond] = 0
        better = np.flatnonzero(is_open & (costs[place] + offered < costs))
        first_hops[better] = (
            np.stack([np.full_like(better, place), better], 1) if costs[place] == 0 else first_hops[place]
        )
        costs[better] = costs[place] + offered[better]
    source, target = first_hops[-1].tolist()
    return source, GOAL if target == len(low) - 1 else target


def _nearest_ends(ways: Ways, source: int, target: int, goal: Goal) -> tuple[Triple, Triple]:
    islands = range(len(ways.islands))
    if source in islands and target in islands:
        starts, ends, _ = ways.islands.pairs(source, target, ways.ability)
        return triple(starts[0]), triple(ends[0])
    low, high = ways.box_of(goal.region) if target == GOAL else (ways.low[target], ways.high[target])
    if target in islands:
        end = ways.islands.near(target, ways.low[source], ways.high[source])[0]
        return triple(np.clip(end, ways.low[source], ways.high[source])), triple(end)
    starts = ways.platforms[source].tops if source in ways.platforms else ways.islands.near(source, low, high)
    gap = gaps(starts, starts, low, high)
    start = starts[(ways.ability.shortfall(gap, low[1] - starts[:, 1]) + 0.01 * gap).argmin()]
    x, _, z = triple(np.clip(start, low, high))
    return triple(start), (x, float(low[1]), z)


def _name_of(ways: Ways, place: int, point: Triple) -> str | None:
    if place in ways.platforms:
        return ways.platforms[place].name
    return ways.portals[place].entity if place in ways.portals else ways.islands.owner(point)

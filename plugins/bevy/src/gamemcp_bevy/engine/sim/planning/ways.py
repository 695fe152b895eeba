"""The places where the player can stand, and the hops that really lead from one to another.

A place is a number: the islands first, then the moving platforms, then the portals.
"""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation import Grid
from gamemcp_bevy.engine.geometry.raster import Ints
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.physics import Physics
from gamemcp_bevy.engine.sim.planning.goals import Goal
from gamemcp_bevy.engine.sim.planning.hazards import Hazard
from gamemcp_bevy.engine.sim.planning.islands import CLEARANCE, Islands, gaps
from gamemcp_bevy.engine.sim.planning.leaps import FELT, SCENERY, Ability, Leap, Style
from gamemcp_bevy.engine.sim.planning.platforms import LONGEST_CYCLE, Platform
from gamemcp_bevy.engine.sim.planning.regions import Region
from gamemcp_bevy.engine.sim.planning.rides import Ride, find_ride, leap_through

MOST_HOPS_WEIGHED = 1_000
"""In one search. Beyond it, the search gives up."""
GOAL = -1
_HOPS_BEFORE_LOOKING_BACK = 120
_PAIRS_REHEARSED = 4
_SPOTS_LOOKED_FROM = 200
_HOP_METRES, _HARD_HOP_METRES, _LAST_RESORT_METRES = 4.0, 40.0, 100.0
"""What a hop counts for besides its length, one that is near the player's limit, and one at a goal from afar."""


class Hop(NamedTuple):
    """With neither a leap nor a ride, it is a walk to `spot` or, without one, being carried there."""

    source: int
    target: int
    leap: Leap | None = None
    ride: Ride | None = None
    spot: int | None = None


class Search(NamedTuple):
    """`came_by` has the hop to each place that was reached, and to GOAL if it was.

    `gave_up` names the limit that kept it from looking everywhere, if one did.
    """

    start: int
    came_by: dict[int, Hop]
    gave_up: str | None = None

    @property
    def found(self) -> bool:
        return GOAL in self.came_by

    def hops_to(self, place: int = GOAL) -> list[Hop]:
        hops: list[Hop] = []
        while place != self.start:
            hops.append(self.came_by[place])
            place = hops[-1].source
        return hops[::-1]


class Ways:
    """All that it says follows from its arguments and the scenery, so a playtest does not depend on who asked before.

    Attributes:
        low, high: The box of each place. A platform's takes in all of its way.
        obstacles: What was in the way of a hop that did not work, by its source and target.
    """

    def __init__(
        self,
        grid: Grid,
        physics: Physics,
        ability: Ability,
        hazards: Sequence[Hazard],
        platforms: Sequence[Platform],
        barriers: Sequence[tuple[str, Region]],
    ) -> None:
        """`barriers` stop leaps, and are walls in the grid already."""
        self.ability = ability
        self.obstacles: dict[tuple[int, int], str] = {}
        self.avoided = [*((hazard.entity, hazard.region) for hazard in hazards), *barriers]
        self._physics = physics
        self._barriers = barriers
        margin = grid.agent.agent_radius + FELT + grid.layout.cell_size / 2
        unsafe = [_spots_touching(grid, hazard.region, margin, FELT) for hazard in hazards]
        self.grid = grid.without(np.concatenate(unsafe)) if unsafe else grid
        self.islands = Islands(self.grid)
        self.platforms = dict(enumerate(platforms, len(self.islands)))
        portals = (hazard for hazard in hazards if hazard.leads_to)
        self.portals = dict(enumerate(portals, len(self.islands) + len(platforms)))
        flat = np.array((1, 0, 1))
        boxes = [(p.tops.min(axis=0) - flat * p.half, p.tops.max(axis=0) + flat * p.half) for p in platforms]
        boxes += [self.box_of(portal.region) for portal in self.portals.values()]
        self.low: Floats = np.vstack([self.islands.low, *(low for low, _ in boxes)])
        self.high: Floats = np.vstack([self.islands.high, *(high for _, high in boxes)])
        self._hops: dict[tuple[int, int | Goal], Hop | None] = {}
        self._standing: dict[Goal, Ints] = {}

    def place_of(self, feet: Triple, ground: str | None = None, depth: float = 0.7) -> int | None:
        """Where someone is, who stands on the entity `ground` or is at most `depth` above some ground."""
        places = (self.islands.under(feet, reach, depth) for reach in (0.0, 0.6, 3.0))
        riding = (place for place, platform in self.platforms.items() if platform.name == ground)
        return next(itertools.chain(riding, (place for place in places if place is not None)), None)

    def box_of(self, region: Region) -> tuple[Floats, Floats]:
        """Where the feet are of someone who touches it."""
        player = self.ability.player
        radius = player.collision_radius
        return region.low - np.array((radius, player.collision_height, radius)), region.high + np.array(
            (radius, 0, radius)
        )

    def shortfalls(self, source: int, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """From a place to each box: by how much it is surely beyond the player, and the gap."""
        gap = gaps(self.low[source], self.high[source], low, high)
        return self.ability.shortfall(gap - self.grid.layout.cell_size, low[..., 1] - self.high[source, 1]), gap

    def search(self, start: int, goal: Goal) -> Search:
        """Hops are tried out only when they look like the best way on."""
        goal_low, goal_high = self.box_of(goal.region)
        middles = (self.low + self.high) / 2
        remaining = 1.5 * gaps(self.low, self.high, goal_low, goal_high) + np.abs(middles[:, 1] - goal_low[1])
        beside = set(self.islands.of_spots(self.standing_spots(goal)).tolist())
        came_by: dict[int, Hop] = {}
        waiting: list[tuple[float, float, int, int]] = []

        def arrive(place: int, cost: float) -> None:
            if place in self.portals:
                if (beyond := self.exit_of(place)) is not None:
                    heapq.heappush(waiting, (0.0, cost, place, beyond))
                return
            if (
                goal.line & {p.name for p in self.platforms.values()}
                or not self.shortfalls(place, goal_low, goal_high)[0]
            ):
                # Ground beside the goal is better than a leap at it.
                last = 0.0 if place in beside else 3 * remaining[place] + (_LAST_RESORT_METRES if beside else 0)
                heapq.heappush(waiting, (cost + last, cost, place, GOAL))
            missing, gap = self.shortfalls(place, self.low, self.high)
            is_hard = gap > 0.7 * self.ability.longest(self.low[:, 1] - self.high[place, 1])
            costs = cost + gap + np.where(is_hard, _HARD_HOP_METRES, _HOP_METRES)
            for target in np.flatnonzero(missing == 0).tolist():
                if target != start and target not in came_by:
                    heapq.heappush(waiting, (costs[target] + remaining[target], costs[target], place, target))

        arrive(start, 0.0)
        weighed = 0
        while waiting and GOAL not in came_by:
            _, cost, source, target = heapq.heappop(waiting)
            if target == start or target in came_by:
                continue
            if (weighed := weighed + 1) > MOST_HOPS_WEIGHED:
                return Search(start, came_by, f"It weighed {MOST_HOPS_WEIGHED:,} hops, which is the limit.")
            if weighed == _HOPS_BEFORE_LOOKING_BACK and self._is_cut_off(goal, {start, *came_by}):
                break
            if hop := self.hop(source, goal if target == GOAL else target):
                came_by[target] = hop
                if target != GOAL:
                    arrive(target, cost)
        return Search(start, came_by, None if GOAL in came_by else self._slow_platform_near({start, *came_by}))

    def exit_of(self, portal: int) -> int | None:
        destination = self.portals[portal].leads_to
        return destination and self.place_of(destination, depth=np.inf)

    def standing_spots(self, goal: Goal) -> Ints:
        """Where the player has got to a goal, or is a few steps from it with nothing between. The nearest first."""
        if goal not in self._standing:
            grid, player = self.grid, self.ability.player
            sideways = player.collision_radius + (1.1 * grid.layout.cell_size if goal.is_solid else 0)
            spots = _spots_touching(grid, goal.region, sideways, 0.1 if goal.is_solid else -0.1)
            distances = np.linalg.norm((grid.points_of(spots) - goal.region.centre)[:, ::2], axis=1)
            self._standing[goal] = spots[np.argsort(distances.round(3), kind="stable")]
        return self._standing[goal]

    def can_use_from(self, spot: int, goal: Goal) -> bool:
        if not goal.needs_sight:
            return True
        eyes = vectors.raised(self.grid.point_of(spot), 0.9 * self.ability.player.collision_height)
        inner = Region(goal.region.centre, goal.region.half, goal.region.axes)
        way = vectors.minus(triple(inner.nearest(np.array(eyes))), eyes)
        metres = float(np.linalg.norm(way)) - 0.15
        hit = self._physics.cast(eyes, vectors.unit(way), metres, SCENERY) if metres > 0 else None
        sight = np.array(eyes) + np.linspace(0, 1, 2 + int(20 * max(metres, 0)))[:, None] * way
        shut_in = any(
            name not in goal.own and region.touched_from(sight, 0, 0.03, 0).any() for name, region in self._barriers
        )
        return (hit is None or hit.entity in goal.own) and not shut_in

    def _slow_platform_near(self, reached: set[int]) -> str | None:
        """Says which platform may yet lead on from these places, in the part of its cycle that was not looked at."""
        for platform in self.platforms.values():
            if platform.whole_way is not None:
                low, high = platform.whole_way.min(axis=0), platform.whole_way.max(axis=0)
                if any(not self.shortfalls(place, low - platform.half, high + platform.half)[0] for place in reached):
                    return f"{platform.name!r} takes over {LONGEST_CYCLE:g} s to come round, which is the limit."
        return None

    def _is_cut_off(self, goal: Goal, reached: set[int]) -> bool:
        """Working back from a goal that is shut in soon ends, where working towards it would try every roof."""
        targets: list[int | Goal] = [goal]
        weighed = 0
        for target in targets:
            low, high = self.box_of(goal.region) if isinstance(target, Goal) else (self.low[target], self.high[target])
            gap = gaps(self.low, self.high, low, high)
            may_lead = self.ability.shortfall(gap - self.grid.layout.cell_size, low[1] - self.high[:, 1]) == 0
            for place in self.portals:
                may_lead[place] = self.exit_of(place) == target
            may_lead[list(self.platforms)] |= isinstance(target, Goal)
            for source in sorted(set(np.flatnonzero(may_lead).tolist()) - set(targets), key=lambda place: gap[place]):
                if (weighed := weighed + 1) > MOST_HOPS_WEIGHED / 2:
                    return False
                if self.hop(source, target):
                    if source in reached:
                        return False
                    targets.append(source)
        return True

    def hop(self, source: int, target: int | Goal) -> Hop | None:
        if (source, target) not in self._hops:
            if isinstance(target, Goal):
                hop = self._to_goal(source, target)
            elif source in self.portals:
                hop = Hop(source, target)
            elif target in self.portals:
                portal = self.portals[target]
                goal = Goal(portal.region, portal.entity, frozenset([portal.entity]), is_final=True)
                hop = self._through(source, target, goal) if source not in self.platforms else None
            elif source in self.platforms or target in self.platforms:
                ends = [self.platforms.get(place) or place for place in (source, target)]
                ride = find_ride(self.islands, self.ability, self.avoided, ends[0], ends[1])
                hop = ride and Hop(source, target, ride=ride)
            else:
                hop = self._between_islands(source, target)
            self._hops[source, target] = hop
        return self._hops[source, target]

    def _between_islands(self, source: int, target: int) -> Hop | None:
        tried: list[Triple] = []
        for start_point, end_point, missing in zip(*self.islands.pairs(source, target, self.ability), strict=True):
            start, end = triple(start_point), triple(end_point)
            if missing or len(tried) == _PAIRS_REHEARSED:
                break
            if any(vectors.ground_distance(start, other) < 1 for other in tried):
                continue
            if obstacle := self.ability.obstacle_between(start, end):
                self.obstacles.setdefault((source, target), obstacle)
                continue
            tried.append(start)
            for leap in self.ability.leaps(start, self.islands.further_in(target, start, end)):
                landing = self.ability.rehearse(leap, self.avoided)
                if landing.feet and self.place_of(landing.feet) == target:
                    return Hop(source, target, leap)
                if landing.obstacle and landing.obstacle not in map(self.islands.owner, (start, end)):
                    self.obstacles.setdefault((source, target), landing.obstacle)
        return None

    def _to_goal(self, source: int, goal: Goal) -> Hop | None:
        if platform := self.platforms.get(source):
            player = self.ability.player
            passes = goal.region.touched_from(platform.tops, player.collision_height, player.collision_radius, 0).any()
            is_carried = passes or platform.name in goal.line | goal.own
            leaps = (
                leap_through(
                    platform,
                    platform.place_nearest(goal.region.centre, moment, 0.4),
                    goal,
                    moment,
                    self.ability,
                    self.avoided,
                )
                for moment in platform.moments
            )
            return Hop(source, GOAL) if is_carried or any(leaps) else None
        spots = self.standing_spots(goal)
        for spot in spots[self.islands.of_spots(spots) == source][:_SPOTS_LOOKED_FROM].tolist():
            if self.can_use_from(spot, goal):
                return Hop(source, GOAL, spot=spot)
        is_avoided = any(name in goal.own for name, _ in self.avoided)
        return self._through(source, GOAL, goal) if goal.may_leap or is_avoided else None

    def _through(self, source: int, target: int, goal: Goal) -> Hop | None:
        """A leap that touches a goal and, unless that is final, lands somewhere safe."""
        avoided = [(name, region) for name, region in self.avoided if name not in goal.own]
        is_final = goal.is_final or len(avoided) < len(self.avoided)
        for start in self._starts_towards(source, goal.region):
            x, y, z = triple(goal.region.nearest(np.array(vectors.raised(start, self.ability.apex))))
            beside = (x, min(max(start[1], float(self.box_of(goal.region)[0][1])), y), z)
            if (obstacle := self.ability.obstacle_between(start, beside)) and obstacle not in goal.own:
                self.obstacles.setdefault((source, target), obstacle)
                continue
            ends = [goal.region.centre] if is_final else self._ends_near(goal.region, start)
            for style, delay in self._styles(start, goal.region):
                for end in ends:
                    leap = Leap(start, end, style, delay, goal.region)
                    landing = self.ability.rehearse(leap, avoided, until_touched=is_final)
                    if landing.touched and (is_final or (landing.feet and self.place_of(landing.feet) is not None)):
                        return Hop(source, target, leap)
                    if not landing.touched:
                        if landing.obstacle and landing.obstacle not in goal.own:
                            self.obstacles.setdefault((source, target), landing.obstacle)
                        break  # Where it would have gone on to makes no difference.
        return None

    def _starts_towards(self, island: int, region: Region) -> Iterator[Triple]:
        low, high = self.box_of(region)
        points = self.islands.near(island, low, high)
        gap = gaps(points, points, low, high)
        rank = gap + 0.01 * np.linalg.norm(points - region.centre, axis=1) + np.maximum(low[1] - points[:, 1], 0)
        is_open = self.ability.shortfall(gap - self.grid.layout.cell_size, low[1] - points[:, 1]) == 0
        for _ in range(3):
            if is_open.any():
                start = points[np.where(is_open, rank, np.inf).argmin()]
                is_open &= np.linalg.norm(points - start, axis=1) > CLEARANCE
                yield triple(start)

    def _styles(self, start: Triple, region: Region) -> list[tuple[Style, int]]:
        low, _ = self.box_of(region)
        aim = (region.centre[0], float(low[1]), region.centre[2])
        walks: list[tuple[Style, int]] = [("drop", 0)] if low[1] < start[1] else []
        return list(dict.fromkeys([*walks, *((leap.style, leap.delay) for leap in self.ability.leaps(start, aim))]))

    def _ends_near(self, region: Region, start: Triple) -> list[Triple]:
        """The way back, and the nearest ground on other islands."""
        centre, count = np.array(region.centre), len(self.islands)
        distances = gaps(self.low[:count], self.high[:count], centre, centre) + np.abs(self.high[:count, 1] - start[1])
        ends = [start]
        for island in np.argsort(distances, kind="stable")[:3].tolist():
            end = triple(self.islands.near(island, centre, centre, most=3)[0])
            ends.append(self.islands.further_in(island, region.centre, end))
        return list(dict.fromkeys(ends))


def _spots_touching(grid: Grid, region: Region, sideways: float, vertical: float) -> Ints:
    x, _, z = region.centre
    _, spots = grid.spots.within(
        grid.layout.cells_near(x, z, np.hypot(*(region.high - region.low)[::2]) / 2 + sideways)
    )
    spots = spots[grid.walkable[spots]]
    return spots[region.touched_from(grid.points_of(spots), grid.agent.agent_height, sideways, vertical)]

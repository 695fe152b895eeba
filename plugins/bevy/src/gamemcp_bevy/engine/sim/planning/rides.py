"""Hops onto, off and between moving platforms, which work only at the right moment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.planning.goals import Goal
from gamemcp_bevy.engine.sim.planning.islands import CLEARANCE, Islands, gaps
from gamemcp_bevy.engine.sim.planning.leaps import Ability, Leap
from gamemcp_bevy.engine.sim.planning.platforms import LONGEST_CYCLE, Platform
from gamemcp_bevy.engine.sim.planning.regions import Region

_LEAVING_INSET, _LANDING_INSET = 0.4, 0.7
_MOMENTS_REHEARSED = 4
_CYCLES_COMPARED = 4
"""Two platforms may come together only now and then."""


class Ride(NamedTuple):
    """Each end is a platform, or a point on an island. `effort` is the share of the player's reach that it takes."""

    start: Platform | Triple
    end: Platform | Triple
    effort: float = 1.0

    @property
    def patience(self) -> float:
        """Seconds within which the right moment should come."""
        cycles = [end.cycle for end in (self.start, self.end) if isinstance(end, Platform)]
        return min(max(cycles) * (_CYCLES_COMPARED if len(cycles) == 2 else 1), LONGEST_CYCLE)

    def waiting_place(self, seconds: float) -> Triple:
        if not isinstance(self.start, Platform):
            return self.start
        towards = self.end.top(seconds) if isinstance(self.end, Platform) else self.end
        return self.start.place_nearest(towards, seconds, _LEAVING_INSET)

    def aim(self, start: Triple, seconds: float, ability: Ability) -> tuple[Triple, float]:
        """Where a leap from there and then would have to come down, and the share of the player's reach it takes."""
        end = self.end
        if isinstance(platform := end, Platform):
            end = platform.top(seconds)
            for _ in range(2):
                flight = float(ability.flight_seconds(end[1] - start[1]))
                end = platform.place_nearest(start, seconds + flight, _LANDING_INSET)
        assert not isinstance(end, Platform)
        rise = end[1] - start[1]
        reach = ability.speed * float(ability.flight_seconds(rise))
        return end, max(vectors.ground_distance(start, end) / max(reach, 1e-6), rise / max(ability.apex, 1e-6))

    def leap_now(
        self, start: Triple, seconds: float, islands: Islands, ability: Ability, avoid: Sequence[tuple[str, Region]]
    ) -> Leap | None:
        """One that works if it begins at this moment."""
        end, effort = self.aim(start, seconds, ability)
        if effort > self.effort:
            return None
        onto = (self.end, seconds) if isinstance(self.end, Platform) else None
        for leap in ability.leaps(start, end, from_the_spot=True):
            feet = ability.rehearse(leap, avoid, onto=onto).feet
            if feet and (onto or islands.under(feet, 0.6) == islands.under(end, 0.6)):
                return leap
        return None


def leap_through(
    platform: Platform, start: Triple, goal: Goal, seconds: float, ability: Ability, avoid: Sequence[tuple[str, Region]]
) -> Leap | None:
    """One from a platform that touches a goal overhead and comes down on the platform again, if it begins now."""
    rise = goal.region.low[1] - start[1] - ability.player.collision_height
    if (
        not goal.may_leap
        or not 0 < rise < ability.apex
        or vectors.ground_distance(start, goal.region.centre) > CLEARANCE
    ):
        return None
    leap = Leap(start, Ride(platform, platform).aim(start, seconds, ability)[0], "hop", through=goal.region)
    landing = ability.rehearse(leap, avoid, onto=(platform, seconds))
    return leap if landing.touched and landing.feet else None


def find_ride(
    islands: Islands,
    ability: Ability,
    avoid: Sequence[tuple[str, Region]],
    source: Platform | int,
    target: Platform | int,
) -> Ride | None:
    """One that works at some moment. An end that is a number is an island."""
    for ride in _candidates(islands, ability, source, target):
        moments = np.arange(0, ride.patience, min(ride.patience / 48, 0.5)).tolist()
        efforts = sorted((ride.aim(ride.waiting_place(moment), moment, ability)[1], moment) for moment in moments)
        possible = [(effort, moment) for effort, moment in efforts if effort <= 1]
        for effort, moment in possible[:: max(len(possible) // _MOMENTS_REHEARSED, 1)]:
            if ride.leap_now(ride.waiting_place(moment), moment, islands, ability, avoid):
                # It waits for an easy moment, but not for the very best.
                return ride._replace(effort=min(max(effort + 0.15, 0.6), 1.0))
    return None


def _candidates(islands: Islands, ability: Ability, source: Platform | int, target: Platform | int) -> list[Ride]:
    if isinstance(source, Platform) and isinstance(target, Platform):
        return [Ride(source, target)]
    platform, island = (source, target) if isinstance(source, Platform) else (target, source)
    assert isinstance(platform, Platform) and isinstance(island, int)
    low, high = platform.tops - platform.half, platform.tops + platform.half
    points = islands.near(island, low.min(axis=0), high.max(axis=0), most=600)
    gap = gaps(points[:, None], points[:, None], low, high)
    rise = (platform.tops[:, 1] - points[:, 1:2]) * (1 if platform is target else -1)
    # Somewhere that the platform comes close to, and never sweeps over.
    rank = (gap + np.abs(rise) + 1_000 * ability.shortfall(gap, rise)).min(axis=1)
    rank += 3 * np.maximum(CLEARANCE - gap.min(axis=1), 0)
    rides: list[Ride] = []
    while len(rides) < 3 and rank.min() < 500:
        point = triple(points[rank.argmin()])
        rank[np.linalg.norm(points - point, axis=1) < 2 * CLEARANCE] = np.inf
        if platform is target:
            rides.append(Ride(point, platform))
        else:
            nearest = triple(platform.tops[np.linalg.norm(platform.tops - point, axis=1).argmin()])
            rides.append(Ride(platform, islands.further_in(island, nearest, point)))
    return rides

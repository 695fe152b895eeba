"""Steers the player to a place, as a person would: it walks and jumps there, and can be stopped or fall on the way."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.navigation.routes import route_across, route_between
from gamemcp_bevy.engine.geometry.solidity import lineage
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.destination import CLOSE_METRES, Destination
from gamemcp_bevy.engine.sim.failure import StepFailedError
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.planning.breaks import find_break
from gamemcp_bevy.engine.sim.planning.goals import goals_for, point_goal
from gamemcp_bevy.engine.sim.planning.hazards import hazards_of
from gamemcp_bevy.engine.sim.planning.leaps import Flight, Leap
from gamemcp_bevy.engine.sim.planning.planner import Plan, Planner
from gamemcp_bevy.engine.sim.planning.rides import Ride, leap_through
from gamemcp_bevy.engine.sim.planning.ways import GOAL, Hop, Ways
from gamemcp_bevy.engine.sim.vectors import ZERO
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.characters import Npc
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.shared.tools.interactions import DOOR_STATE

_PATIENCE_STEPS = 45
_SIDESTEP_STEPS = 10
_VIEW_TURN_PER_STEP = 0.1
_MOST_SIDESTEPS = 4
_MOST_SURPRISES = 12
"""How often a leap may end elsewhere than planned."""
_STEPS_BETWEEN_LOOKS = 6


class _StuckError(Exception):
    pass


class Pilot:
    """For one step of a script. Its generators yield whenever the simulation should take a step.

    Attributes:
        findings: What to add to a failure: where the way breaks, or by how much a jump missed.
    """

    def __init__(self, planner: Planner, avatar: Avatar, destination: Destination) -> None:
        self.findings: dict[str, Any] = {}
        self._planner, self._play, self._stage = planner, planner.play, planner.play.stage
        self._avatar, self._destination = avatar, destination
        self._problem: str | None = None
        self._jammed: list[str] = []

    @property
    def goal(self) -> Triple:
        return self._destination.position

    def walk(self, *, over_doors: bool = False) -> Iterator[None]:
        sidesteps = surprises = 0
        while not self._destination.has_arrived():
            try:
                if not (yield from self._travel(over_doors)) and (surprises := surprises + 1) > _MOST_SURPRISES:
                    raise StepFailedError("stuck", "Its jumps keep ending elsewhere than it planned.")
            except _StuckError:
                obstacle = self._obstacle()
                door = obstacle.name if obstacle and obstacle.get(Door) else None
                is_shut = door is not None and not self._stage.ledger.state(door, DOOR_STATE)
                if door and door not in self._jammed:
                    self._jammed.append(door)
                elif sidesteps < _MOST_SIDESTEPS and not is_shut and (not self._problem or self._gives_way(obstacle)):
                    sidesteps += 1
                    yield from self._sidestep(sidesteps)
                else:
                    raise self._stuck(obstacle) from None

    def jump(self, *, aimed: bool) -> Iterator[None]:
        avatar = self._avatar
        while not avatar.grounded:
            yield
        avatar.jumps, highest = True, avatar.feet[1]
        while avatar.jumps or not avatar.grounded:
            if aimed:
                self._steer(avatar.position if self._destination.was_used() else self.goal)
                highest = max(highest, avatar.feet[1])
                self.findings = self._destination.miss(highest) or self.findings
            yield
        if aimed and not self._destination.has_arrived() and not self._destination.stands_on_it():
            short = vectors.ground_distance(avatar.position, self.goal)
            raise StepFailedError("missed", f"It landed {short:.1f} m from the goal{self._destination.height_gap()}.")

    def _travel(self, over_doors: bool) -> Generator[None, None, bool]:
        """Make a plan and follow it. Returns False if a leap did not end as planned."""
        avatar, wanted = self._avatar, self._destination.entity
        entity = wanted and self._stage.world.entities.get(wanted.name)
        while not avatar.grounded and avatar.has_ground_at(avatar.feet, 0.5) and avatar.velocity[1] <= 0:
            if avatar.steps_in_air > _PATIENCE_STEPS:
                break
            yield
        goals = goals_for(self._stage, entity) if entity else [point_goal(self._destination.point)]
        in_the_way = (door for door in self._jammed if self._stage.ledger.state(door, DOOR_STATE))
        shut = (*self._planner.shut_doors(), *in_the_way)
        plan = self._planner.plan(goals, shut, over_doors=over_doors)
        if shut and not (plan and plan.search.found):
            plan = self._planner.plan(goals, ())  # Up to the door, to say which it is.
        self._problem, self.findings = None, {}
        if plan and plan.search.found:
            return (yield from self._take(plan, plan.search.hops_to()))
        # Where the way ends it heads straight on: a jump pad or a loose crate may yet take it there.
        if plan and plan.search.gave_up:
            self.findings = {"reason": f"No way was planned. {plan.search.gave_up}"}
        elif plan:
            broken = find_break(plan.ways, plan.search, plan.goal)
            if not (yield from self._take(plan, plan.search.hops_to(broken.place))):
                return False
            self.findings = {"reason": broken.reason} | ({"short_by": broken.short_by} if broken.short_by else {})
        try:
            grid = self._play.grids.around([avatar.feet, self.goal], self._play.grids.agent_for(avatar))
            route = route_across(grid, avatar.feet, self.goal, 1.0)
        except ToolError as error:
            self._problem, corners = error.message, deque[Triple]()
        else:
            self._problem, corners = route.problem, deque(route.points[1:])
        yield from self._follow(corners, to_the_goal=True)
        return True

    def _take(self, plan: Plan, hops: list[Hop]) -> Generator[None, None, bool]:
        avatar, ways = self._avatar, plan.ways
        for hop in hops:
            if self._destination.has_arrived():
                break
            if hop.source in ways.portals:
                continue
            if ways.place_of(avatar.feet, avatar.ground, 1_000) != hop.source:
                return False
            if hop.ride:
                yield from self._ride(ways, hop.ride)
            elif hop.leap:
                if not (yield from self._walk_to(ways, hop.leap.start)):
                    return False
                touched = yield from self._leap(hop.leap)
                if hop.target == GOAL:
                    self._destination.has_touched = touched and not self._destination.is_used_up()
                    return self._destination.has_arrived()
            elif hop.spot is not None:
                yield from self._finish(plan, hop.spot)
            else:
                yield from self._be_carried(plan, hop.source)
        return True

    def _finish(self, plan: Plan, spot: int) -> Iterator[None]:
        ways, goal, feet = plan.ways, plan.goal, self._avatar.feet
        if goal.name and goal.is_solid:
            # Any side of it will do.
            spots = ways.standing_spots(goal)
            spots = spots[ways.grid.islands[spots] == ways.grid.islands[spot]]
            by_distance = spots[np.argsort(np.linalg.norm(ways.grid.points_of(spots) - feet, axis=1), kind="stable")]
            spot = next(other for other in by_distance.tolist() if ways.can_use_from(other, goal))
        corners = self._corners(ways, ways.grid.point_of(spot))
        if goal.is_outer:
            self._destination.has_touched = yield from self._follow(corners, to_the_goal=False)
        else:
            if corners and vectors.ground_distance(corners[-1], self.goal) < ways.grid.layout.cell_size:
                corners.pop()
            yield from self._follow(corners, to_the_goal=True)

    def _walk_to(self, ways: Ways, point: Triple) -> Generator[None, None, bool]:
        """To the very point, since a leap was rehearsed from there. Returns False if something else came of it."""
        if not (yield from self._follow(self._corners(ways, point), to_the_goal=False)):
            return False
        for _ in range(_PATIENCE_STEPS):
            if self._avatar.grounded and vectors.ground_distance(self._avatar.feet, point) < 0.01:
                break
            self._steer(point)
            yield
        return True

    def _corners(self, ways: Ways, point: Triple) -> deque[Triple]:
        grid, feet = ways.grid, self._avatar.feet
        last = grid.spot_at(point)
        assert last is not None
        first = grid.spot_at(feet, 0.6)
        if first is None or grid.islands[first] != grid.islands[last]:
            first = grid.nearest(grid.islands == grid.islands[last], feet)
        points = route_between(grid, first, last).points
        is_on_the_grid = len(points) > 1 and vectors.ground_distance(feet, points[0]) < 0.75 * grid.layout.cell_size
        return deque(points[1:] if is_on_the_grid else points)

    def _leap(self, leap: Leap) -> Generator[None, None, bool]:
        """Returns whether it touched what it was to go through."""
        avatar, ran, arrivals = self._avatar, self._avatar.runs, self._avatar.arrivals
        avatar.runs = True
        flight = Flight(avatar, leap, avatar.speed)
        for _ in flight.steps():
            if avatar.arrivals != arrivals:
                break
            if avatar.direction != ZERO:
                avatar.view = vectors.turned(avatar.view, vectors.heading(avatar.direction), _VIEW_TURN_PER_STEP)
            yield
        avatar.runs, avatar.direction, avatar.jumps = ran, ZERO, False
        return flight.touched

    def _ride(self, ways: Ways, ride: Ride) -> Iterator[None]:
        avatar, play = self._avatar, self._play
        if isinstance(ride.start, tuple) and not (yield from self._walk_to(ways, ride.start)):
            return
        for step in range(round(2.5 * ride.patience / STEP_SECONDS)):
            now = play.behavior_seconds
            looks = step % _STEPS_BETWEEN_LOOKS == 0 and avatar.grounded
            if looks and (leap := ride.leap_now(avatar.feet, now, ways.islands, ways.ability, ways.avoided)):
                yield from self._leap(leap)
                return
            self._steer(ride.waiting_place(now))
            yield
        platform = next(end for end in (ride.end, ride.start) if not isinstance(end, tuple))
        raise StepFailedError("stuck", f"The moving platform {platform.name!r} never came near enough for the jump.")

    def _be_carried(self, plan: Plan, place: int) -> Iterator[None]:
        platform = plan.ways.platforms[place]
        for _ in range(round(2 * platform.cycle / STEP_SECONDS) + _PATIENCE_STEPS):
            if self._destination.has_arrived() or self._avatar.ground in plan.goal.own:
                self._destination.has_touched = True
                return
            avatar, now = self._avatar, self._play.behavior_seconds
            if avatar.grounded and (
                leap := leap_through(platform, avatar.feet, plan.goal, now, plan.ways.ability, plan.ways.avoided)
            ):
                self._destination.has_touched = (yield from self._leap(leap)) and not self._destination.is_used_up()
                return
            self._steer(platform.place_nearest(self.goal, now, avatar.radius))
            yield
        raise _StuckError

    def _follow(self, points: deque[Triple], *, to_the_goal: bool) -> Generator[None, None, bool]:
        """Returns True at the last point, and False if it has arrived or needs a new plan."""
        avatar, arrivals, planned_goal = self._avatar, self._avatar.arrivals, self.goal
        nearest, waited = math.inf, 0
        while not self._destination.has_arrived() and avatar.arrivals == arrivals:
            has_moved = math.dist(self.goal, planned_goal) > max(2, math.dist(avatar.position, self.goal) / 2)
            if points and to_the_goal and has_moved:
                break
            while points and vectors.ground_distance(avatar.position, points[0]) < CLOSE_METRES:
                points.popleft()
                nearest = math.inf
            if not (points or to_the_goal):
                return True
            towards = points[0] if points else self.goal
            distance = vectors.ground_distance(avatar.position, towards)
            if distance < nearest - avatar.speed / 50 or (
                avatar.velocity[1] and not avatar.grounded and not avatar.blocker
            ):
                nearest, waited = min(distance, nearest), 0
            elif not (avatar.blocker and (door := self._obstacle()) and self._play.doors.is_moving(door.name)):
                waited += 1
            if waited > _PATIENCE_STEPS:
                if not points and avatar.blocker is None and math.dist(self.goal, planned_goal) > 0.5:
                    break
                raise _StuckError
            self._steer(towards)
            yield
        return False

    def _sidestep(self, count: int) -> Iterator[None]:
        avatar = self._avatar
        x, _, z = vectors.scaled(vectors.unit(avatar.direction), (-1) ** count)
        hazards = hazards_of(self._stage)
        for _ in range(_SIDESTEP_STEPS * count):
            ahead = vectors.plus(avatar.position, (-z * avatar.radius, 0, x * avatar.radius))
            feet = np.array([vectors.raised(ahead, -avatar.height / 2)])
            is_safe = not any(h.region.touched_from(feet, avatar.height, avatar.radius, 0.1)[0] for h in hazards)
            avatar.direction = (-z, 0, x) if is_safe and avatar.has_ground_at(ahead, avatar.height) else ZERO
            yield

    def _steer(self, towards: Triple) -> None:
        avatar = self._avatar
        avatar.direction = vectors.steering(avatar.position, towards, avatar.speed * STEP_SECONDS)
        if vectors.ground_distance(avatar.position, towards) > 0.3:
            avatar.view = vectors.turned(avatar.view, vectors.heading(avatar.direction), _VIEW_TURN_PER_STEP)

    def _obstacle(self) -> Entity | None:
        """What is in the way or, if that is part of a door, the door."""
        world = self._stage.world
        if (entity := world.entities.get(self._avatar.blocker or "")) is None:
            return None
        return next((holder for holder in lineage(world, entity) if holder.get(Door)), entity)

    def _gives_way(self, obstacle: Entity | None) -> bool:
        return obstacle is not None and (obstacle.get(Npc) is not None or obstacle.name in self._stage.physics.loose)

    def _stuck(self, obstacle: Entity | None) -> StepFailedError:
        if obstacle and (door := obstacle.get(Door)):
            if self._stage.ledger.state(obstacle.name, DOOR_STATE):
                why = "does not open far enough"
            elif key := self._play.doors.missing_key(door):
                why = f"is locked and needs {key!r}"
            else:
                why = "is shut and opens by a " + ("click" if door.trigger == "click" else "link or trigger")
            return StepFailedError(
                "stuck", f"Stopped at the door {obstacle.name!r}, which {why}.", blocked_by=obstacle.name
            )
        if obstacle:
            return StepFailedError(
                "stuck", f"Stopped by {obstacle.name!r}. {self._problem or ''}".strip(), blocked_by=obstacle.name
            )
        if (entity := self._destination.entity) and not self._stage.world.is_shown(entity):
            return StepFailedError("stuck", f"{entity.name!r} is hidden, and does nothing until it is enabled.")
        return StepFailedError(
            "stuck", f"It gets no nearer to the goal{self._destination.height_gap()}. {self._problem or ''}".strip()
        )

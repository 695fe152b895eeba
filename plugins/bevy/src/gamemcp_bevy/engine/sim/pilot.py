"""Steers the player to a place, as a person would: it walks there, and can be stopped or fall on the way."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.navigation import Route, find_path
from gamemcp_bevy.engine.geometry.solidity import blocks_walking, lineage
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.character import MAX_SLOPE_DEGREES, SOLIDS, STEP_HEIGHT
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.simulation import Simulation
from gamemcp_bevy.engine.sim.vectors import DOWN, UP, ZERO
from gamemcp_bevy.engine.sim.zones import click_reach, hears_collisions
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.characters import Npc
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door, Teleporter
from gamemcp_bevy.engine.world.components.navigation import Navigation
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.shared.tools.interactions import DOOR_STATE

_CLOSE_METRES = 0.1
_ARMS_LENGTH = 1.2
_PATIENCE_STEPS = 45
_SIDESTEP_STEPS = 10
_VIEW_TURN_PER_STEP = 0.1
_SKY_METRES = 10_000.0


class StepFailedError(Exception):
    def __init__(self, problem: str, reason: str, **facts: Any) -> None:
        self.facts = {"problem": problem, "reason": reason, **facts}


class Pilot:
    """For one step of a script. Its generators yield whenever the simulation should take a step."""

    def __init__(
        self, play: Simulation, avatar: Avatar, entity: Entity | None, point: tuple[float, ...] | None
    ) -> None:
        self._play, self._avatar, self._entity = play, avatar, entity
        self._stage = play.stage
        self._point = self._on_ground(point) if point else ZERO
        self._used_before = self._times_used()
        self._problem: str | None = None
        self._shut: list[Entity] = []
        self._goal_seen: tuple[int, Triple] | None = None

    @property
    def goal(self) -> Triple:
        if self._entity is None or self._entity.name not in self._stage.world.entities:
            return self._point
        if self._goal_seen is None or self._stage.ledger.steps - self._goal_seen[0] > 5:
            self._goal_seen = (self._stage.ledger.steps, triple(self._stage.box(self._entity.name)[:3, 3]))
        return self._goal_seen[1]

    def walk(self) -> Iterator[None]:
        avatar, sidesteps = self._avatar, 0
        while not self._has_arrived():
            if (yield from self._follow(self._plan())):
                continue
            obstacle = self._obstacle()
            if obstacle and obstacle.get(Door) and obstacle not in self._shut:
                self._shut.append(obstacle)
                if (route := self._route()) and route.reached:
                    continue
            elif (
                sidesteps < 4
                and (obstacle is None or not obstacle.get(Door))
                and (not self._problem or self._gives_way(obstacle))
            ):
                sidesteps += 1
                x, _, z = vectors.scaled(vectors.unit(avatar.direction), (-1) ** sidesteps)
                for _ in range(_SIDESTEP_STEPS * sidesteps):
                    ahead = vectors.plus(avatar.position, (-z * avatar.radius, 0, x * avatar.radius))
                    avatar.direction = (-z, 0, x) if avatar.has_ground_at(ahead, avatar.height) else ZERO
                    yield
                continue
            raise self._stuck(obstacle)

    def jump(self, *, aimed: bool) -> Iterator[None]:
        avatar = self._avatar
        while not avatar.grounded:
            yield
        avatar.jumps = True
        while avatar.jumps or not avatar.grounded:
            if aimed:
                self._steer(avatar.position if self._times_used() > self._used_before else self.goal)
            yield
        if aimed and not self._has_arrived() and not self._stands_on_it():
            short = vectors.ground_distance(avatar.position, self.goal)
            raise StepFailedError("missed", f"It landed {short:.1f} m from the goal{self._height_gap()}.")

    def _follow(self, points: deque[tuple[Triple, bool]]) -> Generator[None, None, bool]:
        """Returns False if it is stuck, and True if it has arrived or needs a new plan."""
        avatar, arrivals, planned_goal = self._avatar, self._avatar.arrivals, self.goal
        nearest, waited = math.inf, 0
        while not self._has_arrived() and avatar.arrivals == arrivals:
            if points and math.dist(self.goal, planned_goal) > max(2, math.dist(avatar.position, self.goal) / 2):
                break
            while points and vectors.ground_distance(avatar.position, points[0][0]) < _CLOSE_METRES:
                avatar.jumps, nearest = points.popleft()[1], math.inf
            towards = points[0][0] if points else self.goal
            distance = vectors.ground_distance(avatar.position, towards)
            if distance < nearest - avatar.speed / 50 or (
                avatar.velocity[1] and not avatar.grounded and not avatar.blocker
            ):
                nearest, waited = min(distance, nearest), 0
            elif not (avatar.blocker and (door := self._obstacle()) and self._play.doors.is_moving(door.name)):
                waited += 1
            if waited > _PATIENCE_STEPS:
                return not points and avatar.blocker is None and math.dist(self.goal, planned_goal) > 0.5
            self._steer(towards)
            yield
        return True

    def _steer(self, towards: Triple) -> None:
        avatar = self._avatar
        way = vectors.level(vectors.minus(towards, avatar.position))
        distance = math.hypot(*way)
        avatar.direction = (
            vectors.scaled(way, 1 / max(distance, avatar.speed * STEP_SECONDS)) if distance > 1e-3 else ZERO
        )
        if distance > 0.3:
            avatar.view = vectors.turned(avatar.view, vectors.heading(way), _VIEW_TURN_PER_STEP)

    def _plan(self) -> deque[tuple[Triple, bool]]:
        """Corners, each with whether to jump from it. Where they end it heads straight on, to see what happens."""
        route = self._route()
        if route is None:
            return deque()
        self._problem = route.problem
        corners = [(point, index in route.links) for index, point in enumerate(route.points)]
        return deque(corners if 0 in route.links else corners[1:])

    def _route(self) -> Route | None:
        avatar, world = self._avatar, self._stage.world
        agent = (world.singleton(Navigation) or Navigation()).agent.changed(
            agent_radius=avatar.radius,
            agent_height=avatar.height,
            max_slope=MAX_SLOPE_DEGREES,
            step_height=min(STEP_HEIGHT, avatar.height / 2),
        )
        goal, reach = self.goal, 1.0
        if self._entity is not None and self._entity.name in world.entities:
            width, height, depth = np.abs(self._stage.box(self._entity.name)[:3, :3]).sum(axis=1).tolist()
            reach += math.hypot(width, depth) / 2
            if blocks_walking(world, self._entity) and goal[1] + height / 2 > avatar.feet[1] + STEP_HEIGHT:
                # The ground nearest to the middle of a wall may be on its far side.
                side = self._stage.nearest_point(self._entity.name, avatar.feet)
                outward = vectors.unit(vectors.level(vectors.minus(avatar.feet, side)))
                goal = vectors.plus(side, vectors.scaled(outward, 2 * avatar.radius))
        try:
            return find_path(self._with_doors_as_walls(world), avatar.feet, goal, agent, reach)
        except ToolError as error:
            self._problem = error.message
            return None

    def _with_doors_as_walls(self, world: World) -> World:
        if self._shut:
            world = world.copy()
            world.apply(Patch({door.name: self._stage.as_shown(door.name).lacking(Door) for door in self._shut}))
        return world

    def _has_arrived(self) -> bool:
        avatar, entity = self._avatar, self._entity
        if entity is None:
            return vectors.ground_distance(avatar.position, self._point) < 2 * _CLOSE_METRES and not self._height_gap()
        if self._times_used() > self._used_before:
            return True
        if not (current := self._stage.world.entities.get(entity.name)) or not self._stage.is_on(current):
            if self._stage.ledger.has(entity.name) or self._goal_seen is not None:
                return True
            raise StepFailedError("gone", f"{entity.name!r} is disabled or destroyed.")
        if entity.get(Collectible) or entity.get(Teleporter):
            return False
        if avatar.blocker and self._belongs(avatar.blocker):
            return True
        reach = click_reach(self._stage.world, entity)
        if (reach or entity.get(Npc) or entity.get(Door)) and not hears_collisions(entity):
            is_near = self._play.encounters.distance(avatar, entity.name) < min(_ARMS_LENGTH, reach or math.inf)
            return is_near and (not reach or self._play.encounters.why_not_clickable(avatar, entity) is None)
        return vectors.ground_distance(avatar.position, self.goal) < 2 * _CLOSE_METRES and not self._height_gap()

    def _times_used(self) -> int:
        count, entity = self._stage.ledger.count, self._entity
        return count("collected", entity.name) + count("teleported", entity.name) if entity else 0

    def _belongs(self, name: str) -> bool:
        world = self._stage.world
        line = lineage(world, world.entities[name]) if name in world.entities else ()
        return self._entity is not None and any(holder.name == self._entity.name for holder in line)

    def _stands_on_it(self) -> bool:
        if self._entity is None:
            return vectors.ground_distance(self._avatar.position, self._point) < 1 and not self._height_gap()
        return any(
            spot.kind in ("solid", "area") and self._belongs(spot.entity) for spot in self._play.encounters.occupied
        )

    def _height_gap(self) -> str:
        """Nothing if the goal is level with some part of the player, or nearly."""
        avatar = self._avatar
        goal = self._stage.nearest_point(self._entity.name, avatar.position) if self._entity else self._point
        gap = goal[1] - avatar.feet[1]
        return (
            "" if -1.2 < gap < avatar.height + 0.3 else f", which is {abs(gap):.1f} m {'above' if gap > 0 else 'below'}"
        )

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
        if self._entity and not self._stage.world.is_shown(self._entity):
            return StepFailedError("stuck", f"{self._entity.name!r} is hidden, and does nothing until it is enabled.")
        return StepFailedError(
            "stuck", f"It gets no nearer to the goal{self._height_gap()}. {self._problem or ''}".strip()
        )

    def _on_ground(self, point: tuple[float, ...]) -> Triple:
        """A point without a height, or under all ground, means the ground there."""
        x, z, physics = point[0], point[-1], self._stage.physics
        if len(point) == 2:
            top = physics.cast((x, _SKY_METRES, z), DOWN, 2 * _SKY_METRES, SOLIDS)
            return x, _SKY_METRES - top.distance if top else self._avatar.feet[1], z
        given = (x, point[1], z)
        above = None if self._avatar.has_ground_at(given) else physics.cast(given, UP, _SKY_METRES, SOLIDS)
        return vectors.raised(given, above.distance) if above else given

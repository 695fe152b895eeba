"""NPCs that stand, patrol, wander or chase, and stop to face the player while they talk."""

import math
import random
from collections import deque

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.navigation.routes import route_across
from gamemcp_bevy.engine.geometry.solidity import own_bounds
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.character import Character
from gamemcp_bevy.engine.sim.forces import Forces
from gamemcp_bevy.engine.sim.grids import Grids
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.vectors import ZERO
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.characters import Npc
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.shared.tools.interactions import DOOR_STATE

_PATIENCE_SECONDS = 1.5
_DEEPEST_DROP = 1.5
_REST_SECONDS = (1.0, 3.0)
_STEPS_BETWEEN_SETTLING = 15
_REPLAN_SECONDS = 0.5
_LAST_STRETCH_METRES = 1.2


class Walker(Character):
    """It walks straight to each goal, and gives one up at a wall or a drop. A chaser finds a way."""

    def __init__(self, stage: Stage, entity: Entity, settings: Npc, seed: int, grids: Grids) -> None:
        bounds = own_bounds(stage.world, entity)
        low, high = (bounds.low[1], bounds.high[1]) if bounds else (0.0, 1.8)
        scale = abs(entity.transform.scale[1])
        height = max((high - low) * scale, 0.1)
        super().__init__(stage, entity.name, height / 6, height, origin=low * scale + height / 2)
        self._settings = settings
        self._chance = random.Random(f"{seed} {entity.name}")
        self._home = self.position
        self._goal: Triple | None = None
        self._next_point = 0
        self._rests_until = 0.0
        self._held_up = 0.0
        self._hovers = False
        self._grids = grids
        self._way: deque[Triple] = deque()
        self._planned = (-math.inf, self.feet)
        self._home_ground = self.feet

    def place(self, position: Triple) -> None:
        super().place(position)
        self._hovers = not self.has_ground_at(self.position)

    def update(self, forces: Forces, listener: Triple | None, player: Character | None) -> None:
        is_chaser = self._settings.behavior == "chase"
        walking = ZERO if listener else self._chasing(player) if is_chaser else self._walking()
        if listener or walking != ZERO:
            self.turn_towards(
                math.pi + vectors.heading(vectors.minus(listener, self.position) if listener else walking)
            )
        elif self._stage.ledger.steps % _STEPS_BETWEEN_SETTLING and self.stands_on_scenery:
            return
        before = self.position
        self.move(walking, ZERO if self._hovers else forces.gravity_on(self.name, self.position))
        is_slow = vectors.ground_distance(before, self.position) < math.hypot(*walking) * STEP_SECONDS / 4
        self._held_up = self._held_up + STEP_SECONDS if is_slow else 0.0

    def _chasing(self, player: Character | None) -> Triple:
        settings, now = self._settings, self._stage.ledger.seconds
        is_after = player is not None and math.dist(player.position, self.position) <= settings.chase_radius
        goal = player.feet if player and is_after else self._home_ground
        planned_at, planned_goal = self._planned
        waited = now - planned_at
        if waited > _REPLAN_SECONDS and (math.dist(goal, planned_goal) > 0.5 or waited > 4 * _REPLAN_SECONDS):
            self._way, self._planned = self._way_to(goal), (now, goal)
        stride = settings.patrol_speed * STEP_SECONDS
        while self._way and vectors.ground_distance(self._way[0], self.position) <= stride:
            self._way.popleft()
        # The grid ends at the middle of a cell, and the last stretch is to touch the player.
        is_beside = is_after and math.dist(goal, self.feet) < _LAST_STRETCH_METRES
        if not (is_beside or self._way):
            return ZERO
        direction = vectors.unit(vectors.level(vectors.minus(goal if is_beside else self._way[0], self.position)))
        if is_beside and not self.has_ground_at(
            vectors.plus(self.position, vectors.scaled(direction, stride)), self.height
        ):
            return ZERO
        return vectors.scaled(direction, settings.patrol_speed)

    def _way_to(self, goal: Triple) -> deque[Triple]:
        """To it, or as near as can be. It opens no doors."""
        stage = self._stage
        if vectors.ground_distance(goal, self.feet) < 0.5:
            return deque()
        doors = (entity for entity, _ in stage.having(Door) if stage.is_on(entity))
        shut = tuple(door.name for door in doors if not stage.ledger.state(door.name, DOOR_STATE))
        try:
            grid = self._grids.around([self.feet, goal], self._grids.agent_for(self), shut)
        except ToolError:
            return deque()
        return deque(route_across(grid, self.feet, goal).points[1:])

    def _walking(self) -> Triple:
        settings, now = self._settings, self._stage.ledger.seconds
        if settings.behavior == "idle" or now < self._rests_until:
            return ZERO
        self._goal = self._goal or self._next_goal()
        direction = vectors.unit(vectors.level(vectors.minus(self._goal, self.position)))
        ahead = vectors.plus(self.position, vectors.scaled(direction, self.radius))
        if (
            vectors.ground_distance(self._goal, self.position) <= settings.patrol_speed * STEP_SECONDS
            or self._held_up > _PATIENCE_SECONDS
            or (self.grounded and not self.has_ground_at(ahead, self.height / 2 + _DEEPEST_DROP))
        ):
            self._goal, self._held_up = None, 0.0
            if settings.behavior == "wander":
                self._rests_until = now + self._chance.uniform(*_REST_SECONDS)
            return ZERO
        return vectors.scaled(direction, settings.patrol_speed)

    def _next_goal(self) -> Triple:
        settings = self._settings
        if settings.behavior == "patrol":
            self._next_point += 1
            return settings.patrol_points[(self._next_point - 1) % len(settings.patrol_points)]
        distance = settings.wander_radius * math.sqrt(self._chance.random())
        return vectors.plus(self._home, vectors.scaled(vectors.forward(self._chance.uniform(0, math.tau)), distance))

"""NPCs that stand, patrol or wander, and stop to face the player while they talk."""

import math
import random

from gamemcp_bevy.engine.geometry.solidity import own_bounds
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.character import Character
from gamemcp_bevy.engine.sim.forces import Forces
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.vectors import ZERO
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.characters import Npc

_PATIENCE_SECONDS = 1.5
_DEEPEST_DROP = 1.5
_REST_SECONDS = (1.0, 3.0)
_STEPS_BETWEEN_SETTLING = 15


class Walker(Character):
    """It walks straight to each goal, and gives one up at a wall or a drop."""

    def __init__(self, stage: Stage, entity: Entity, settings: Npc, seed: int) -> None:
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

    def place(self, position: Triple) -> None:
        super().place(position)
        self._hovers = not self.has_ground_at(self.position)

    def update(self, forces: Forces, listener: Triple | None) -> None:
        walking = ZERO if listener else self._walking()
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

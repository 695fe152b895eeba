"""The player: moving at will, falling out of the world, and coming back."""

import math

from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.capsule import SKIN
from gamemcp_bevy.engine.sim.character import Character
from gamemcp_bevy.engine.sim.forces import Forces
from gamemcp_bevy.engine.sim.ledger import HEALTH
from gamemcp_bevy.engine.sim.physics import Layer, looking_for
from gamemcp_bevy.engine.sim.shapes import capsule
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.vectors import ZERO
from gamemcp_bevy.engine.sim.zones import Spot
from gamemcp_bevy.engine.world.components.characters import Player, SpawnPoint

FALL_METRES = 15.0
"""How far below the lowest ground something is lost."""
_TOUCH_METRES = 2.5 * SKIN


class Avatar(Character):
    """Attributes:
    direction: Where it is asked to go: level, and of length 1 at most.
    view: The heading of the camera, which movement keys are relative to.
    falls: For each time it fell out of the world, when and from where.
    arrivals: How often it was put somewhere else at a stroke.
    """

    def __init__(self, stage: Stage, name: str, settings: Player) -> None:
        super().__init__(stage, name, settings.collision_radius, settings.collision_height, origin=0)
        self.settings = settings
        self.direction = ZERO
        self.runs = self.jumps = False
        self.view = self.yaw
        self.checkpoint: str | None = None
        self.falls: list[tuple[float, Triple]] = []
        self.arrivals = self.deaths = 0
        self._start = (self.position, self.yaw)
        self._last_footing = self.position
        self._feeler = capsule(self.radius + _TOUCH_METRES, self.height + 2 * _TOUCH_METRES)
        self._felt = looking_for(Layer.SOLID | Layer.LOOSE | Layer.CHARACTER | Layer.AREA | Layer.ZONE, self.handle)

    @property
    def speed(self) -> float:
        return self.settings.run_speed if self.runs else self.settings.walk_speed

    def place(self, position: Triple) -> None:
        super().place(position)
        self._last_footing = self.position
        self.arrivals += 1

    def carry_on_from(self, other: "Avatar") -> None:
        """Take the place of the player as it was before an edit."""
        self.yaw, self.view, self.checkpoint, self.falls = other.yaw, other.view, other.checkpoint, other.falls
        self.place(other.position)

    def update(self, forces: Forces) -> None:
        steady, sudden = forces.push_on_player(self.name, self.position, self.height)
        self.velocity = vectors.plus(self.velocity, sudden)
        if self.jumps:
            self.jump(self.settings.jump_force)
        self.jumps = False
        if self.direction != ZERO:
            self.turn_towards(vectors.heading(self.direction))
        gravity = forces.gravity_on(self.name, self.position)
        self.move(vectors.scaled(self.direction, self.speed), vectors.plus(gravity, steady))
        if self.grounded:
            self._last_footing = self.position
        elif self.position[1] < min(self._stage.physics.floor, self._start[0][1]) - FALL_METRES:
            self.falls.append((self._stage.ledger.total_seconds, self._last_footing))
            self._stage.ledger.emit("fell", self.name, position=vectors.rounded(self._last_footing))
            self._stage.ledger.emit("died", self.name, "fall", position=vectors.rounded(self._last_footing))
            self.respawn()

    def touch_checkpoint(self, name: str) -> None:
        """It will come back at a spawn point, or on top of any other entity."""
        if self.checkpoint != name:
            self.checkpoint = name
            self._stage.ledger.emit("checkpoint", name)

    def respawn(self) -> None:
        """At the last checkpoint, else the default spawn point, else where it began."""
        stage = self._stage
        points = {entity.name: point for entity, point in stage.having(SpawnPoint) if stage.is_on(entity)}
        checkpoint = stage.world.entities.get(self.checkpoint or "")
        # A spawn point can be switched off. Another entity, such as a flag that was picked up, stays a checkpoint.
        counts = checkpoint is not None and (checkpoint.name in points or not checkpoint.get(SpawnPoint))
        name = self.checkpoint if counts else next((n for n in points if points[n].is_default), None)
        position, yaw = self._start
        if name is not None:
            matrix = stage.matrix(name)
            position, yaw = stage.position(name), math.atan2(matrix[0, 2], matrix[2, 2])
        self.yaw = self.view = yaw
        self.place(position)
        stage.ledger.scores.pop(HEALTH, None)
        stage.ledger.emit("respawned", self.name, name or "", position=vectors.rounded(self.position))

    def spots(self) -> set[Spot]:
        """What it touches, and the zones that it is in."""
        return self._stage.physics.overlapping(self._feeler, self.position, self._felt)

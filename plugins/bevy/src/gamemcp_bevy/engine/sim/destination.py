"""Where a step of a script leads, and whether the player has got there."""

import math
from typing import Any

from gamemcp_bevy.engine.geometry.solidity import lineage
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.capsule import SOLIDS
from gamemcp_bevy.engine.sim.failure import StepFailedError
from gamemcp_bevy.engine.sim.simulation import Simulation
from gamemcp_bevy.engine.sim.vectors import DOWN, UP, ZERO
from gamemcp_bevy.engine.sim.zones import click_reach, hears_collisions
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.characters import Npc
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door, Teleporter

CLOSE_METRES = 0.1
_ARMS_LENGTH = 1.2
_SKY_METRES = 10_000.0


class Destination:
    """An entity, or else a point.

    Attributes:
        has_touched: Set by whoever saw the player reach it in passing, as in a leap.
    """

    def __init__(
        self, play: Simulation, avatar: Avatar, entity: Entity | None, point: tuple[float, ...] | None
    ) -> None:
        self._play, self._stage, self._avatar = play, play.stage, avatar
        self.entity = entity
        self.point = self._on_ground(point) if point else ZERO
        self.has_touched = False
        self._used_before = self._times_used()
        self._goal_seen: tuple[int, Triple] | None = None

    @property
    def position(self) -> Triple:
        if self.entity is None or self.entity.name not in self._stage.world.entities:
            return self.point
        if self._goal_seen is None or self._stage.ledger.steps - self._goal_seen[0] > 5:
            self._goal_seen = (self._stage.ledger.steps, triple(self._stage.box(self.entity.name)[:3, 3]))
        return self._goal_seen[1]

    def is_used_up(self) -> bool:
        """Whether the ledger, and not a sum, says that it has been reached."""
        return self.entity is not None and bool(self.entity.get(Collectible) or self.entity.get(Teleporter))

    def has_arrived(self) -> bool:
        avatar, entity = self._avatar, self.entity
        if entity is None:
            return vectors.ground_distance(avatar.position, self.point) < 2 * CLOSE_METRES and not self.height_gap()
        if self.has_touched or self.was_used():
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
        return vectors.ground_distance(avatar.position, self.position) < 2 * CLOSE_METRES and not self.height_gap()

    def stands_on_it(self) -> bool:
        if self.entity is None:
            return vectors.ground_distance(self._avatar.position, self.point) < 1 and not self.height_gap()
        return any(
            spot.kind in ("solid", "area") and self._belongs(spot.entity) for spot in self._play.encounters.occupied
        )

    def height_gap(self) -> str:
        """Nothing if the goal is level with some part of the player, or nearly."""
        avatar = self._avatar
        goal = self._stage.nearest_point(self.entity.name, avatar.position) if self.entity else self.point
        gap = goal[1] - avatar.feet[1]
        return (
            "" if -1.2 < gap < avatar.height + 0.3 else f", which is {abs(gap):.1f} m {'above' if gap > 0 else 'below'}"
        )

    def miss(self, highest: float) -> dict[str, Any]:
        """What a jump lacks, to the edge of the goal. Nothing once the player has fallen too far to get there."""
        avatar, entity = self._avatar, self.entity
        edge = needed = self.point
        if entity and entity.name in self._stage.world.entities:
            is_landed_on = self._stage.physics.has_solids(entity.name)
            edge = self._stage.nearest_point(entity.name, vectors.raised(avatar.feet, _SKY_METRES * is_landed_on))
            needed = edge if is_landed_on else vectors.raised(edge, -avatar.height)
        if avatar.feet[1] < min(needed[1], highest):
            return {}
        short, low = max(vectors.ground_distance(avatar.feet, edge) - avatar.radius, 0), max(needed[1] - highest, 0)
        words = [f"{metres:.1f} m {how}" for metres, how in ((short, "short"), (low, "too low")) if metres >= 0.05]
        reason = f"The jump was {' and '.join(words)}." if words else ""
        return {"short_by": round(short, 2), "too_low_by": round(low, 2), "reason": reason}

    def was_used(self) -> bool:
        """Whether it has been collected or gone through since the step began."""
        return self._times_used() > self._used_before

    def _times_used(self) -> int:
        count, entity = self._stage.ledger.count, self.entity
        return count("collected", entity.name) + count("teleported", entity.name) if entity else 0

    def _belongs(self, name: str) -> bool:
        world = self._stage.world
        line = lineage(world, world.entities[name]) if name in world.entities else ()
        return self.entity is not None and any(holder.name == self.entity.name for holder in line)

    def _on_ground(self, point: tuple[float, ...]) -> Triple:
        """A point without a height, or under all ground, means the ground there."""
        x, z, physics = point[0], point[-1], self._stage.physics
        if len(point) == 2:
            top = physics.cast((x, _SKY_METRES, z), DOWN, 2 * _SKY_METRES, SOLIDS)
            return x, _SKY_METRES - top.distance if top else self._avatar.feet[1], z
        given = (x, point[1], z)
        above = None if self._avatar.has_ground_at(given) else physics.cast(given, UP, _SKY_METRES, SOLIDS)
        return vectors.raised(given, above.distance) if above else given

"""Gravity, its zones, and force fields."""

import math
from dataclasses import dataclass

from rapier3d import QueryFilter, SharedShape, Vec3

from gamemcp_bevy.engine.geometry.solidity import lineage
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.vectors import UP, ZERO
from gamemcp_bevy.engine.world.components.physics import ForceField, Gravity, GravityZone, OwnGravity
from gamemcp_bevy.shared.tools.physics import GravitySpec

_ONLY_DYNAMIC = QueryFilter.only_dynamic()
_EARTH = GravitySpec()


@dataclass
class _Pull:
    """The gravity on one thing, which eases from one source to the next."""

    source: GravitySpec
    start: Triple = ZERO
    since: float = 0.0
    duration: float = 0.0

    def at(self, now: float) -> Triple:
        goal = vectors.scaled(vectors.unit(self.source.direction), self.source.strength)
        return goal if self.is_settled(now) else vectors.between(self.start, goal, (now - self.since) / self.duration)

    def is_settled(self, now: float) -> bool:
        return now >= self.since + self.duration

    def turn_to(self, source: GravitySpec, now: float) -> None:
        if source is not self.source:
            is_leaving = isinstance(self.source, GravityZone) and not isinstance(source, GravityZone)
            duration = (self.source if is_leaving else source).transition_duration
            self.source, self.start, self.since, self.duration = source, self.at(now), now, duration if now else 0


class Forces:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._world_pull = _Pull(stage.world.singleton(Gravity) or _EARTH)
        self._gravity = ZERO
        self._pulls: dict[str, _Pull] = {}
        self._zones: list[tuple[Triple, GravityZone]] = []
        self._fields: list[tuple[str, Triple, ForceField]] = []
        self._applied: dict[str, Triple] = {}
        # By field and visitor, how near it has come; None once it has had its one push.
        self._visits: dict[tuple[str, str], float | None] = {}
        self._last_visits: dict[tuple[str, str], float | None] = {}
        self._known_fields: set[str] = set()

    def update(self) -> None:
        """Set this step's forces on dynamic bodies. Only those in a zone or a field are visited."""
        stage, now = self._stage, self._stage.ledger.seconds
        world, loose = stage.world, stage.physics.loose
        self._world_pull.turn_to(world.singleton(Gravity) or _EARTH, now)
        if (gravity := self._world_pull.at(now)) != self._gravity:
            stage.physics.rapier.gravity, self._gravity = Vec3(*gravity), gravity
            stage.physics.rapier.wake_up_all()
        self._known_fields = {name for name, _, _ in self._fields}
        self._last_visits, self._visits = self._visits, {}
        self._zones = [(stage.position(e.name), zone) for e, zone in stage.having(GravityZone) if world.is_shown(e)]
        self._zones.sort(key=lambda pair: pair[1].radius)
        self._fields = [(e.name, stage.position(e.name), f) for e, f in stage.having(ForceField) if world.is_shown(e)]
        if loose:
            forces = self._gravity_corrections()
            self._add_fields(forces)
            self._apply(forces)

    def gravity_on(self, name: str, position: Triple) -> Triple:
        """The smallest zone that holds it wins, then its own gravity, then the world's."""
        now = self._stage.ledger.seconds
        zone = next((zone for centre, zone in self._zones if math.dist(centre, position) <= zone.radius), None)
        source = zone or self._stage.world.entities[name].get(OwnGravity) or self._world_pull.source
        if name not in self._pulls:
            if source is self._world_pull.source:
                return self._gravity
            self._pulls[name] = _Pull(self._world_pull.source)
        pull = self._pulls[name]
        pull.turn_to(source, now)
        if source is self._world_pull.source and pull.is_settled(now):
            del self._pulls[name]
        return pull.at(now)

    def push_on_player(self, name: str, position: Triple, height: float) -> tuple[Triple, Triple]:
        """An acceleration and a change of velocity. Fields reach any part of its height."""
        steady = sudden = ZERO
        x, y, z = position
        for field_name, centre, field in self._fields:
            if field.affects_player:
                nearest = (x, min(max(centre[1], y - height / 2), y + height / 2), z)
                force, impulse = self._push(field_name, centre, field, name, position, math.dist(centre, nearest))
                steady, sudden = vectors.plus(steady, force), vectors.plus(sudden, impulse)
        return steady, sudden

    def _gravity_corrections(self) -> dict[str, Triple]:
        loose = self._stage.physics.loose
        names = {*self._pulls, *(entity.name for entity, _ in self._stage.having(OwnGravity))}
        for centre, zone in self._zones:
            names.update(self._bodies_near(centre, zone.radius))
        forces = {}
        for name in names & loose.keys():
            body = loose[name]
            extra = vectors.minus(self.gravity_on(name, body.translation.to_tuple()), self._gravity)
            forces[name] = vectors.scaled(extra, body.mass * body.gravity_scale)
        return forces

    def _add_fields(self, forces: dict[str, Triple]) -> None:
        for field_name, centre, field in self._fields:
            for name in self._bodies_near(centre, field.radius):
                body = self._stage.physics.loose[name]
                position = body.translation.to_tuple()
                force, impulse = self._push(field_name, centre, field, name, position, math.dist(centre, position))
                forces[name] = vectors.plus(forces.get(name, ZERO), force)
                if impulse != ZERO:
                    body.apply_impulse(impulse)

    def _apply(self, forces: dict[str, Triple]) -> None:
        """Rapier keeps a force until it is reset. Leaving an unchanged one alone lets its body sleep."""
        loose = self._stage.physics.loose
        for name in sorted((forces.keys() | self._applied.keys()) & loose.keys()):
            body, force = loose[name], forces.get(name, ZERO)
            if force != self._applied.get(name, ZERO) or (force != ZERO and not body.user_force.norm()):
                body.reset_forces()
                body.add_force(force)
        self._applied = forces

    def _bodies_near(self, centre: Triple, radius: float) -> set[str]:
        world, physics = self._stage.world, self._stage.physics
        spots = physics.overlapping(SharedShape.ball(radius), centre, _ONLY_DYNAMIC)
        carriers = (physics.carrier(list(lineage(world, world.entities[spot.entity]))) for spot in spots)
        return {carrier.name for carrier in carriers if carrier and carrier.name in physics.loose}

    def _push(
        self, field_name: str, centre: Triple, field: ForceField, name: str, position: Triple, distance: float
    ) -> tuple[Triple, Triple]:
        """A force and an impulse, of which one at most is not zero."""
        if distance > field.radius:
            return ZERO, ZERO
        share = (1 - distance / field.radius) ** ("none", "linear", "quadratic").index(field.falloff)
        push = vectors.scaled(_direction(field, vectors.minus(position, centre)), field.strength * share)
        if field.continuous and field.force_type != "impulse":
            return push, ZERO
        # At the rim a fading field is nothing, so what comes in is pushed where it passes nearest.
        before = self._last_visits.get((field_name, name), math.inf)
        waits = field.falloff != "none" and field_name in self._known_fields
        is_due = before is not None and not (waits and distance < before - 1e-3)
        self._visits[field_name, name] = None if is_due or before is None else distance
        return ZERO, push if is_due else ZERO


def _direction(field: ForceField, outward: Triple) -> Triple:
    match field.force_type:
        case "point_attract":
            return vectors.scaled(vectors.unit(outward), -1)
        case "point_repel":
            return vectors.unit(outward)
        case "vortex":
            return vectors.unit(vectors.cross(field.direction or UP, outward))
        case "impulse" if field.direction is None and any(outward):
            return vectors.unit(outward)
    return vectors.unit(field.direction or UP)

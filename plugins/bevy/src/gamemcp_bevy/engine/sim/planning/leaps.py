"""One jump or drop: how far it can go, how it is steered, and trying it with a stand-in for the player."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.capsule import LATE_JUMP_STEPS, SKIN, Capsule
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.physics import Layer, Physics, looking_for
from gamemcp_bevy.engine.sim.planning.platforms import Platform
from gamemcp_bevy.engine.sim.planning.regions import Region
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.physics import Gravity, GravityZone, OwnGravity
from gamemcp_bevy.shared.tools.physics import GravitySpec

SCENERY = looking_for(Layer.SCENERY)
FELT = 2.5 * SKIN
"""How near something must be for the player to touch it."""
_STEPS_ALOFT_BEFORE_JUMPING = {"hop": 0, "edge": 1, "late": LATE_JUMP_STEPS - 1}
_LONGEST_RUN_UP = 60
_STEPS_TO_LEAVE = 3
_LONGEST_FLIGHT = 1_800
_WEAKEST_GRAVITY = 0.1


Style = Literal["drop", "hop", "edge", "late"]


class Leap(NamedTuple):
    """It is always made at a run.

    Attributes:
        style: A drop has no jump, and a hop jumps on the spot. The others first run to the edge, or a little past it.
        delay: Steps for which it only rises.
        through: What to steer for first.
    """

    start: Triple
    end: Triple
    style: Style
    delay: int = 0
    through: Region | None = None


class Landing(NamedTuple):
    """Attributes:
    feet: Where it came to stand, if it did.
    obstacle: What it met on the way.
    """

    feet: Triple | None
    touched: bool = False
    obstacle: str | None = None


class Jumper(Protocol):
    direction: Triple
    jumps: bool
    radius: float
    height: float
    steps_in_air: int

    @property
    def feet(self) -> Triple: ...


class Flight:
    """Steers the player, or its stand-in, through a leap."""

    def __init__(self, body: Jumper, leap: Leap, speed: float) -> None:
        self.touched = False
        self._body, self._leap, self._speed = body, leap, speed

    def steps(self) -> Iterator[None]:
        """Yields before each step, until it has landed or gets nowhere."""
        body, leap = self._body, self._leap
        must_jump, has_flown, delay = leap.style != "drop", False, leap.delay
        for step in range(_LONGEST_FLIGHT):
            if must_jump and body.steps_in_air >= _STEPS_ALOFT_BEFORE_JUMPING[leap.style]:
                body.jumps, must_jump = True, False
            through = None if self.touched else leap.through
            is_past = through is not None and has_flown and body.feet[1] + 4 * body.height < through.low[1]
            aim = through.centre if through and not is_past else leap.end
            body.direction = (
                vectors.ZERO if step < delay else vectors.steering(body.feet, aim, self._speed * STEP_SECONDS)
            )
            yield
            is_near = through and math.dist(body.feet, through.centre) < through.bound + 2 * body.height
            if (
                through
                and is_near
                and through.touched_from(np.array([body.feet]), body.height, body.radius + FELT, FELT)[0]
            ):
                self.touched = True
            if body.steps_in_air:
                has_flown = True
                continue
            is_there = not through and vectors.ground_distance(body.feet, leap.end) < 0.01
            if step > _LONGEST_RUN_UP or (not must_jump and (has_flown or is_there)):
                return


class Ability:
    """What a player can do in a world. The sums are a little hopeful: `rehearse` has the last word."""

    def __init__(self, stage: Stage, name: str, player: Player) -> None:
        world = stage.world
        self.player = player
        self.speed = player.run_speed
        self._physics = stage.physics
        self._own = world.entities[name].get(OwnGravity) or world.singleton(Gravity) or GravitySpec()
        zones = [(stage.position(e.name), zone) for e, zone in world.having(GravityZone) if world.is_shown(e)]
        self._zones = sorted(zones, key=lambda pair: pair[1].radius)
        pulls = [-_pull(source)[1] for source in (self._own, *(zone for _, zone in zones))]
        self._gravity = min((pull for pull in pulls if pull > _WEAKEST_GRAVITY), default=math.inf)
        self.apex = player.jump_force**2 / (2 * self._gravity)

    def flight_seconds(self, rise: ArrayLike) -> Floats:
        """Until a jump comes down to so many metres above its start, or else until its top."""
        speed = self.player.jump_force
        seconds: Floats = speed / self._gravity + np.sqrt(
            2 * np.maximum(np.subtract(self.apex, rise), 0) / self._gravity
        )
        return seconds

    def longest(self, rise: ArrayLike) -> Floats:
        """The widest gap, from edge to edge."""
        return (
            self.speed * (self.flight_seconds(rise) + (LATE_JUMP_STEPS - 1) * STEP_SECONDS)
            + self.player.collision_radius
        )

    def shortfall(self, gap: ArrayLike, rise: ArrayLike) -> Floats:
        """By how many metres it is too far and too high together. 0 if it may be possible."""
        too_high = np.subtract(rise, self.apex + self.player.collision_radius)
        missing: Floats = np.maximum(too_high, 0) + np.maximum(np.subtract(gap, self.longest(rise)), 0)
        return missing

    def leaps(self, start: Triple, end: Triple, *, from_the_spot: bool = False) -> list[Leap]:
        """The ways worth trying, the easiest first."""
        rise, moving = end[1] - start[1], vectors.ground_distance(start, end) / self.speed
        spare = float(self.flight_seconds(rise)) - moving
        leaps = []
        if not from_the_spot and moving < math.sqrt(2 * max(-rise, 0) / self._gravity) + 0.12:
            leaps.append(Leap(start, end, "drop"))
        if spare > -0.1:
            # Crossing while near the top of the jump clears the most.
            over_the_top = min(self.player.jump_force / self._gravity - moving / 2, spare - 0.1)
            delays = dict.fromkeys(max(round(seconds / STEP_SECONDS), 0) for seconds in (over_the_top, 0))
            leaps += [Leap(start, end, "hop", delay) for delay in delays]
        if not from_the_spot and spare < 0.5:
            leaps += [Leap(start, end, "edge"), Leap(start, end, "late")]
        return leaps

    def obstacle_between(self, start: Triple, end: Triple) -> str | None:
        """What rules a leap out at a glance: there is no height at which it could cross."""
        half, physics = self.player.collision_height / 2, self._physics
        lowest, highest = max(start[1], end[1]) + half, start[1] + self.apex + half + self.player.collision_radius
        obstacle = None
        for x, y, z in (start, end):
            if roof := physics.cast((x, y + half, z), vectors.UP, max(highest - y, 0.01), SCENERY):
                highest, obstacle = min(highest, y + roof.distance), roof.entity
        if obstacle and highest < lowest - 0.1:
            return obstacle
        way = vectors.level(vectors.minus(end, start))
        for share in (0, 0.5, 1) if any(way) else ():
            origin = (start[0], lowest + share * (highest - lowest), start[2])
            if not (wall := physics.cast(origin, vectors.unit(way), math.hypot(*way), SCENERY)):
                return None
            obstacle = wall.entity
        return obstacle if any(way) else None

    def rehearse(
        self,
        leap: Leap,
        avoid: Sequence[tuple[str, Region]],
        *,
        onto: tuple[Platform, float] | None = None,
        until_touched: bool = False,
    ) -> Landing:
        """Make the leap with the player's own way of moving, among the scenery, leaving the world as it is.

        Args:
            onto: A platform to land on, and the time at which the leap begins.
        """
        points = np.array([leap.start, leap.end, leap.through.centre if leap.through else leap.end])
        low, high = points.min(axis=0) - 2, points.max(axis=0) + 2
        near = [(name, r) for name, r in avoid if (r.low[::2] < high[::2]).all() and (r.high[::2] > low[::2]).all()]
        body = _StandIn(self._physics, self.player, leap.start, self._gravity_at)
        flight, obstacle = Flight(body, leap, self.speed), None
        trail: list[Triple] = []

        def outcome(feet: Triple | None) -> Landing:
            for name, region in near if trail else ():
                if region.touched_from(np.array(trail), body.height, body.radius + 2 * FELT, FELT).any():
                    return Landing(None, obstacle=name)
            return Landing(feet, flight.touched, obstacle)

        for step, _ in enumerate(flight.steps(), 1):
            if flight.touched and until_touched:
                return outcome(None)
            body.step()
            trail.append(body.feet)
            obstacle = obstacle or body.blocker
            if onto and step > _STEPS_TO_LEAVE and (meeting := _meeting(body, onto[0], onto[1] + step * STEP_SECONDS)):
                return outcome(body.feet if meeting == "lands" else None)
            if body.feet[1] < low[1] - body.height:
                return outcome(None)
        return outcome(body.feet if body.grounded and not onto else None)

    def _gravity_at(self, position: Triple) -> Triple:
        return _pull(next((z for centre, z in self._zones if math.dist(centre, position) <= z.radius), self._own))


class _StandIn(Capsule):
    def __init__(self, physics: Physics, player: Player, feet: Triple, gravity: Callable[[Triple], Triple]) -> None:
        height = player.collision_height
        super().__init__(physics, player.collision_radius, height, vectors.raised(feet, height / 2 + SKIN), SCENERY)
        self.direction, self.jumps = vectors.ZERO, False
        self._player, self._gravity = player, gravity
        self.settle()

    def step(self) -> None:
        if self.jumps:
            self.jump(self._player.jump_force)
        self.jumps = False
        self.move(vectors.scaled(self.direction, self._player.run_speed), self._gravity(self.position))


def _meeting(body: Capsule, platform: Platform, seconds: float) -> Literal["lands", "strikes"] | None:
    x, y, z = vectors.minus(body.feet, platform.top(seconds))
    outside = max(abs(x) - platform.half[0], abs(z) - platform.half[2])
    if outside > body.radius or y > 2 * SKIN or y < -2 * platform.half[1] - body.height:
        return None
    is_from_above = y > min(body.velocity[1] * STEP_SECONDS, 0) - 0.15 and body.velocity[1] <= 0
    return "lands" if is_from_above and outside < -0.1 else "strikes"


def _pull(source: GravitySpec) -> Triple:
    return vectors.scaled(vectors.unit(source.direction), source.strength)

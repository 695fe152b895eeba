"""An upright capsule that walks, climbs, jumps and falls. It only looks at the physics world, and is not in it."""

import math
from typing import NamedTuple

import rapier3d as rapier
from rapier3d import CharacterLength, Isometry3

from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.physics import Layer, Physics, looking_for
from gamemcp_bevy.engine.sim.shapes import capsule
from gamemcp_bevy.engine.sim.vectors import DOWN, UP, ZERO

STEP_HEIGHT = 0.4
MAX_SLOPE_DEGREES = 45.0
SKIN = 0.02
"""The gap that is kept between the capsule and everything else."""
LATE_JUMP_STEPS = 6
"""A jump still works so soon after the ground has gone."""
SOLIDS = looking_for(Layer.SOLID)

_FLOOR_NORMAL_Y = math.cos(math.radians(MAX_SLOPE_DEGREES + 1))
_GROUND_DRAG, _AIR_DRAG = 4.0, 0.1
_FASTEST = 100.0
_SHORTEST_STRIDE = 0.05


class _Footing(NamedTuple):
    """Where a character's middle rests, and the height and slope of the ground that it touches."""

    position: Triple
    height: float
    normal: Triple
    collider: rapier.ColliderHandle


class Capsule:
    """Attributes:
    position: Of its middle.
    velocity: What gravity and forces have given it, apart from its walking.
    blocker: What stood in its way in the last step.
    """

    def __init__(
        self, physics: Physics, radius: float, height: float, position: Triple, obstacles: rapier.QueryFilter
    ) -> None:
        self.radius, self.height = radius, height
        self.shape = capsule(radius, height)
        self.position = position
        self.velocity = ZERO
        self.blocker: str | None = None
        self.steps_in_air = LATE_JUMP_STEPS
        self._physics = physics
        self._obstacles = obstacles
        self._walls: list[rapier.CharacterCollision] = []
        self._footing: _Footing | None = None
        self._foot = rapier.SharedShape.ball(radius)
        self._slider = rapier.KinematicCharacterController(
            offset=CharacterLength.absolute(0.75 * SKIN),
            autostep=None,
            snap_to_ground=None,
            max_slope_climb_angle=math.acos(_FLOOR_NORMAL_Y),
            min_slope_slide_angle=math.acos(_FLOOR_NORMAL_Y),
        )

    @property
    def grounded(self) -> bool:
        return self._footing is not None

    @property
    def stands_on_scenery(self) -> bool:
        return self._footing is not None and self._body_under(self._footing) is None

    @property
    def feet(self) -> Triple:
        return vectors.raised(self.position, -self.height / 2)

    @property
    def ground(self) -> str | None:
        """The entity that it stands on."""
        spot = self._physics.spots.get(self._footing.collider) if self._footing else None
        return spot.entity if spot else None

    def settle(self) -> None:
        """Stand on the ground just below or, if there is none, be ready to jump as if there were."""
        self._footing, self.steps_in_air = self._find_footing(self.position, STEP_HEIGHT), 0
        self.position = self._footing.position if self._footing else self.position

    def jump(self, speed: float) -> None:
        """If it has ground to push off from."""
        if self.steps_in_air < LATE_JUMP_STEPS:
            x, y, z = self.velocity
            self.velocity, self.steps_in_air = (x, max(y, speed), z), LATE_JUMP_STEPS

    def move(self, walking: Triple, acceleration: Triple) -> None:
        """One step, at a walking velocity on top of its own."""
        before, footing = self.velocity, self._footing
        x, y, z = vectors.plus(before, vectors.scaled(acceleration, STEP_SECONDS))
        kept = 1 - STEP_SECONDS * (_GROUND_DRAG if footing else _AIR_DRAG)
        x, y, z = (min(max(speed, -_FASTEST), _FASTEST) for speed in (x * kept, y, z * kept))
        sideways = vectors.scaled((walking[0] + x, 0.0, walking[2] + z), STEP_SECONDS)
        if footing and y <= 0:
            walls = self._walk(sideways, footing)
        else:
            self.position, walls = self._slide(
                self.position, vectors.raised(sideways, (before[1] + y) / 2 * STEP_SECONDS)
            )
            self._footing = self._find_footing(self.position, 2 * SKIN) if y <= 0 else None
        if self._footing:
            self.position = self._footing.position
        if self._footing or (y > 0 and any(wall.hit.normal1.y < -_FLOOR_NORMAL_Y for wall in walls)):
            y = 0.0
        self.velocity = (x, y, z)
        self.steps_in_air = 0 if self._footing else self.steps_in_air + 1
        self.blocker = self._physics.spots[walls[0].handle].entity if walls else None
        self._walls = walls

    def _walk(self, sideways: Triple, footing: _Footing) -> list[rapier.CharacterCollision]:
        """Along the ground and up steps. Rapier's own stepping and snapping lose speed, and fail at a slow walk."""
        start = self.position
        if (carried := self._motion_of(footing)) != ZERO:
            lifted = vectors.raised(start, carried[1])
            start = self._slide(lifted, vectors.level(carried))[0]
        across, up, along = footing.normal
        rise = -(across * sideways[0] + along * sideways[2]) / up
        self.position, walls = self._slide(start, vectors.raised(sideways, max(rise, 0.0)))
        self._footing = self._find_footing(self.position, STEP_HEIGHT)
        if walls and sideways != ZERO:
            stride = vectors.scaled(vectors.unit(sideways), max(math.hypot(*sideways), _SHORTEST_STRIDE))
            above = self._slide(start, (0.0, STEP_HEIGHT, 0.0))[0]
            step = self._find_footing(self._slide(above, stride)[0], STEP_HEIGHT + SKIN)
            if step and 0 < step.height - footing.height <= STEP_HEIGHT + 0.005 and not self._is_loose(step):
                self._footing, walls = step, []
        return walls

    def _slide(self, start: Triple, way: Triple) -> tuple[Triple, list[rapier.CharacterCollision]]:
        """Where a move ends, and what it met that cannot be stood on."""
        touches: list[rapier.CharacterCollision] = []
        queries = self._physics.queries
        movement = self._slider.move_shape(
            STEP_SECONDS, None, None, queries, self.shape, Isometry3(start), way, self._obstacles, touches.append
        )
        walls = [touch for touch in touches if touch.hit.normal1.y < _FLOOR_NORMAL_Y]
        return vectors.plus(start, movement.translation.to_tuple()), walls

    def _find_footing(self, position: Triple, depth: float) -> _Footing | None:
        """Lower its round end from its middle to at most `depth` below its feet."""
        queries, to_feet = self._physics.queries, self.height / 2 - self.radius
        options = rapier.ShapeCastOptions(to_feet + depth, stop_at_penetration=False)
        if not (found := queries.cast_shape(Isometry3(position), DOWN, self._foot, options, self._obstacles)):
            return None
        collider, hit = found
        normal, centre = hit.normal1.to_tuple(), vectors.raised(position, -hit.time_of_impact)
        contact = vectors.minus(centre, vectors.scaled(normal, self.radius))
        resting = vectors.raised(centre, to_feet + SKIN / max(normal[1], 0.5))
        if normal[1] < _FLOOR_NORMAL_Y:
            # The edge of a step feels as steep as a cliff, so look at the surface just past it.
            past = vectors.plus(contact, vectors.scaled(vectors.unit(vectors.level(normal)), -0.02))
            top = queries.cast_ray_and_get_normal(
                rapier.Ray(vectors.raised(past, 0.05), DOWN), 0.1, True, self._obstacles
            )
            if not top or top[1].time_of_impact == 0 or top[1].normal.y < _FLOOR_NORMAL_Y:
                return None
            normal = UP
        return _Footing(resting, contact[1], normal, collider)

    def _body_under(self, footing: _Footing) -> rapier.RigidBody | None:
        world = self._physics.rapier
        collider = world.colliders.get(footing.collider)
        return world.rigid_bodies[parent] if collider is not None and (parent := collider.parent) is not None else None

    def _motion_of(self, footing: _Footing) -> Triple:
        body = self._body_under(footing)
        return vectors.scaled(body.velocity_at_point(self.feet).to_tuple(), STEP_SECONDS) if body else ZERO

    def _is_loose(self, footing: _Footing) -> bool:
        return (body := self._body_under(footing)) is not None and body.is_dynamic

"""An upright capsule that walks, climbs and falls: the body of the player and of each NPC."""

import math

import rapier3d as rapier
from rapier3d import CharacterLength, Isometry3

from gamemcp_bevy.geometry.transforms import Triple
from gamemcp_bevy.sim import vectors
from gamemcp_bevy.sim.ledger import STEP_SECONDS
from gamemcp_bevy.sim.physics import Layer, looking_for
from gamemcp_bevy.sim.shapes import capsule
from gamemcp_bevy.sim.stage import Stage
from gamemcp_bevy.sim.vectors import DOWN, UP, ZERO
from gamemcp_bevy.world import Transform

STEP_HEIGHT = 0.4
MAX_SLOPE_DEGREES = 45.0
SKIN = 0.02
"""The gap that is kept between the capsule and everything else."""
SOLIDS = looking_for(Layer.SOLID)

_FLOOR_NORMAL_Y = math.cos(math.radians(MAX_SLOPE_DEGREES + 1))
_PUSHING_KILOGRAMS = 70.0
_GROUND_DRAG, _AIR_DRAG = 4.0, 0.1
_FASTEST = 100.0
_TURN_PER_STEP = 0.25
_FAR = 10_000.0


class Character:
    """Attributes:
    position: Of its middle.
    velocity: What gravity and forces have given it, apart from its walking.
    yaw: Its entity's rotation about Y.
    blocker: What stood in its way in the last step.
    """

    def __init__(self, stage: Stage, name: str, radius: float, height: float, *, origin: float) -> None:
        """`origin` is how far its middle is above its entity."""
        self.name, self.radius, self.height = name, radius, height
        self.shape = capsule(radius, height)
        self.velocity = ZERO
        self.grounded = False
        self.blocker: str | None = None
        matrix = stage.matrix(name)
        self.position = vectors.raised(stage.position(name), origin)
        self.yaw = math.atan2(matrix[0, 2], matrix[2, 2])
        self.handle = stage.physics.handles[name]
        self._stage, self._origin = stage, origin
        self._scale = stage.world.entities[name].transform.scale
        self._body = stage.physics.rapier.rigid_bodies[self.handle]
        self._obstacles = looking_for(Layer.SOLID | Layer.CHARACTER, self.handle)
        self._controller = rapier.KinematicCharacterController(
            offset=CharacterLength.absolute(SKIN),
            autostep=rapier.CharacterAutostep(
                CharacterLength.absolute(STEP_HEIGHT), CharacterLength.absolute(0.1), False
            ),
            max_slope_climb_angle=math.radians(MAX_SLOPE_DEGREES + 1),
            min_slope_slide_angle=math.radians(MAX_SLOPE_DEGREES + 1),
            snap_to_ground=CharacterLength.absolute(STEP_HEIGHT),
        )
        stage.physics.add_capsule(name, self.shape, origin)

    @property
    def feet(self) -> Triple:
        return vectors.raised(self.position, -self.height / 2)

    @property
    def eyes(self) -> Triple:
        return vectors.raised(self.position, self.height * 0.4)

    def has_ground_at(self, position: Triple, depth: float = _FAR) -> bool:
        return self._stage.physics.cast(position, DOWN, depth, SOLIDS) is not None

    def place(self, position: Triple) -> None:
        """Put it there at once. A point on the ground or under it means standing on that ground."""
        physics = self._stage.physics
        if not self.has_ground_at(position) and (above := physics.cast(position, UP, _FAR, SOLIDS)):
            position = vectors.raised(position, above.distance)
        lifted = (vectors.raised(position, tenths / 10) for tenths in range(round(30 * self.height)))
        self.position = next((at for at in lifted if not physics.overlapping(self.shape, at, SOLIDS)), position)
        self.velocity, self.grounded = ZERO, False
        self._body.translation = vectors.raised(self.position, -self._origin)
        self._show()

    def turn_towards(self, yaw: float) -> None:
        self.yaw = vectors.turned(self.yaw, yaw, _TURN_PER_STEP)

    def move(self, walking: Triple, acceleration: Triple) -> None:
        """One step, at a walking velocity on top of its own."""
        before = self.velocity
        x, y, z = vectors.plus(before, vectors.scaled(acceleration, STEP_SECONDS))
        kept = 1 - STEP_SECONDS * (_GROUND_DRAG if self.grounded else _AIR_DRAG)
        x, y, z = (min(max(speed, -_FASTEST), _FASTEST) for speed in (x * kept, y, z * kept))
        wanted = vectors.scaled((walking[0] + x, (before[1] + y) / 2, walking[2] + z), STEP_SECONDS)
        physics = self._stage.physics
        touches: list[rapier.CharacterCollision] = []
        movement = self._controller.move_shape(
            STEP_SECONDS, None, None, physics.queries, self.shape, Isometry3(self.position),
            wanted, self._obstacles, touches.append,
        )  # fmt: skip
        self.position = vectors.plus(self.position, movement.translation.to_tuple())
        normals = [touch.hit.normal1.y for touch in touches]
        walls = [touch for touch, up in zip(touches, normals, strict=True) if up < _FLOOR_NORMAL_Y]
        self.blocker = physics.spots[walls[0].handle].entity if walls else None
        is_sliding = bool(walls) and len(walls) == len(touches) and movement.translation.y < -1e-3
        self.grounded = movement.grounded and y <= 0 and not is_sliding
        if self.grounded or (y > 0 and min(normals, default=0) < -_FLOOR_NORMAL_Y):
            y = 0.0
        self.velocity = (x, y, z)
        if walls and physics.loose:
            self._controller.solve_character_collision_impulses(
                STEP_SECONDS, physics.rapier.rigid_bodies, physics.rapier.colliders, physics.queries,
                self.shape, None, _PUSHING_KILOGRAMS, walls, self._obstacles,
            )  # fmt: skip
        self._body.set_next_kinematic_translation(vectors.raised(self.position, -self._origin))
        self._show()

    def _show(self) -> None:
        position = vectors.raised(self.position, -self._origin)
        rotation = (0.0, math.degrees(self.yaw), 0.0)
        self._stage.roaming.add(self.name)
        self._stage.pose(
            self.name, Transform.model_construct(position=position, rotation_degrees=rotation, scale=self._scale)
        )

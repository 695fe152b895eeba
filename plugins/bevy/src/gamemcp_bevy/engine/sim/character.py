"""The body of the player and of each NPC: a capsule that others can touch, and that carries its entity."""

import math

import rapier3d as rapier

from gamemcp_bevy.engine.geometry.solidity import lineage
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.capsule import SOLIDS, Capsule
from gamemcp_bevy.engine.sim.gait import Gait
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.physics import Layer, looking_for
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.vectors import DOWN, UP, ZERO
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.engine.world.components.models import Model

_PUSHING_KILOGRAMS = 70.0
_TURN_PER_STEP = 0.25
_FAR = 10_000.0
_WAYS_OUT = [(math.cos(turn * math.tau / 16), 0.0, math.sin(turn * math.tau / 16)) for turn in range(16)]


class Character(Capsule):
    """Attributes:
    yaw: Its entity's rotation about Y.
    """

    def __init__(self, stage: Stage, name: str, radius: float, height: float, *, origin: float) -> None:
        """`origin` is how far its middle is above its entity."""
        self.name = name
        self.handle = stage.physics.handles[name]
        obstacles = looking_for(Layer.SOLID | Layer.CHARACTER, self.handle)
        super().__init__(stage.physics, radius, height, vectors.raised(stage.position(name), origin), obstacles)
        matrix = stage.matrix(name)
        self.yaw = math.atan2(matrix[0, 2], matrix[2, 2])
        self._stage, self._origin = stage, origin
        self._scale = stage.world.entities[name].transform.scale
        self._body = stage.physics.rapier.rigid_bodies[self.handle]
        model = stage.world.entities[name].get(Model)
        self.gait = Gait() if model and model.clips else None
        self._walked = ZERO
        stage.physics.add_capsule(name, self.shape, origin)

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
        self.velocity, self._footing = ZERO, None
        self._body.translation = rapier.Vec3(*vectors.raised(self.position, -self._origin))
        self._show()

    def follow_gait(self, running_speed: float) -> None:
        """Once a step, whether or not it moved."""
        if self.gait:
            (x, _, z), y, self._walked = self._walked, self.velocity[1], ZERO
            in_air, runs = not self.grounded and y != 0, math.hypot(x, z) > running_speed
            self.gait = self.gait.after(STEP_SECONDS, (x, y, z), in_air=in_air, runs=runs)

    def turn_towards(self, yaw: float) -> None:
        self.yaw = vectors.turned(self.yaw, yaw, _TURN_PER_STEP)

    def move(self, walking: Triple, acceleration: Triple) -> None:
        self._walked = walking
        if self.blocker:
            self._give_way_to_doors()
        super().move(walking, acceleration)
        physics, walls = self._physics, self._walls
        if walls and physics.loose:
            self._slider.solve_character_collision_impulses(
                STEP_SECONDS, physics.rapier.rigid_bodies, physics.rapier.colliders, physics.queries,
                self.shape, None, _PUSHING_KILOGRAMS, walls, self._obstacles,
            )  # fmt: skip
        self._body.set_next_kinematic_translation(vectors.raised(self.position, -self._origin))
        self._show()

    def _give_way_to_doors(self) -> None:
        """A door that has swung into it pushes it aside: from inside a solid, Rapier would let it go nowhere."""
        physics, world = self._physics, self._stage.world
        inside = (world.entities.get(spot.entity) for spot in physics.overlapping(self.shape, self.position, SOLIDS))
        if not any(holder.get(Door) for entity in inside if entity for holder in lineage(world, entity)):
            return
        # By less than its own width, so never through a wall.
        for tenths in range(1, 20):
            for way in _WAYS_OUT:
                place = vectors.plus(self.position, vectors.scaled(way, self.radius * tenths / 10))
                if not physics.overlapping(self.shape, place, SOLIDS):
                    self.position = place
                    return

    def _show(self) -> None:
        position = vectors.raised(self.position, -self._origin)
        rotation = (0.0, math.degrees(self.yaw), 0.0)
        self._stage.roaming.add(self.name)
        self._stage.pose(
            self.name, Transform.model_construct(position=position, rotation_degrees=rotation, scale=self._scale)
        )

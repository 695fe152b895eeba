"""Joints between bodies. Each is at rest in the authored pose."""

import math

import numpy as np
import rapier3d as rapier
from rapier3d import Isometry3, JointAxesMask, JointAxis, MotorModel, Rotation3

from gamemcp_bevy.engine.geometry.solidity import lineage
from gamemcp_bevy.engine.geometry.transforms import Triple, transform_points, triple, world_matrix
from gamemcp_bevy.engine.sim.physics import Physics
from gamemcp_bevy.engine.sim.shapes import pose_of
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.physics import Joints
from gamemcp_bevy.shared.tools.physics import Joint

_SPRING_STIFFNESS, _SPRING_DAMPING = 100.0, 1.0
_LOCKED_AND_FREE = {
    "fixed": (JointAxesMask.LOCKED_FIXED_AXES, ()),
    "revolute": (JointAxesMask.LOCKED_REVOLUTE_AXES, (JointAxis.ANG_X,)),
    "spherical": (JointAxesMask.LOCKED_SPHERICAL_AXES, (JointAxis.ANG_X, JointAxis.ANG_Y, JointAxis.ANG_Z)),
    "prismatic": (JointAxesMask.LOCKED_PRISMATIC_AXES, (JointAxis.LIN_X,)),
    "spring": (JointAxesMask.empty(), (JointAxis.LIN_X,)),
}


def jointed_names(world: World) -> set[str]:
    return {name for entity, joints in world.having(Joints) for name in (entity.name, *joints.references())}


class Joiner:
    def __init__(self, world: World, physics: Physics) -> None:
        self._world = world
        self._physics = physics
        self._made: dict[tuple[str, Joint], rapier.ImpulseJointHandle] = {}

    def update(self) -> None:
        """Make the joints that are missing, since Rapier drops a joint with either body, and drop those not wanted."""
        joints = self._physics.rapier.impulse_joints
        stale, self._made = self._made, {}
        for entity, held in self._world.having(Joints):
            for joint in held.items:
                handle = stale.pop((entity.name, joint), None)
                if handle is None or joints.get(handle) is None:
                    handle = self._join(entity, joint)
                if handle is not None:
                    self._made[entity.name, joint] = handle
        for handle in stale.values():
            joints.remove(handle)

    def _join(self, a: Entity, joint: Joint) -> rapier.ImpulseJointHandle | None:
        world, physics = self._world, self._physics
        b = world.entities.get(joint.entity_b)
        first, second = (physics.carrier(list(lineage(world, end))) if end else None for end in (a, b))
        if b is None or first is None or second is None or first is second:
            return None
        anchors = self._anchors(a, b, joint, (first.name in physics.loose, second.name in physics.loose))
        turn = _with_x_along(triple(world_matrix(world, a)[:3, :3] @ joint.axis))
        frames = [
            pose_of(world_matrix(world, carrier)).inverse() * Isometry3(anchor, turn)
            for carrier, anchor in zip((first, second), anchors, strict=True)
        ]
        builder = _builder(joint, math.dist(*anchors)).local_frame1(frames[0]).local_frame2(frames[1])
        return physics.rapier.impulse_joints.insert(
            physics.handles[first.name], physics.handles[second.name], builder.build()
        )

    def _anchors(self, a: Entity, b: Entity, joint: Joint, loose: tuple[bool, bool]) -> tuple[Triple, Triple]:
        """In the world. Unless both are given, they are one point, so that nothing jumps when play starts."""
        on_a = transform_points(world_matrix(self._world, a), joint.anchor_a or (0, 0, 0))
        on_b = transform_points(world_matrix(self._world, b), joint.anchor_b or (0, 0, 0))
        if joint.joint_type == "spring" or (joint.anchor_a and joint.anchor_b):
            return triple(on_a), triple(on_b)
        if joint.anchor_a or joint.anchor_b:
            pivot = on_a if joint.anchor_a else on_b
        elif joint.joint_type in ("prismatic", "fixed") and loose[0] != loose[1]:
            pivot = on_a if loose[0] else on_b  # These do not turn, and are firmest with no lever.
        else:
            pivot = (on_a + on_b) / 2 if loose[0] == loose[1] else on_b if loose[0] else on_a
        return triple(pivot), triple(pivot)


def _builder(joint: Joint, length: float) -> rapier.GenericJointBuilder:
    locked, free = _LOCKED_AND_FREE[joint.joint_type]
    is_spring = joint.joint_type == "spring"
    builder = rapier.GenericJointBuilder(locked).contacts_enabled(is_spring)
    stiffness, damping = joint.stiffness, joint.damping
    if is_spring:
        builder = builder.coupled_axes(JointAxesMask.LIN_AXES)
        stiffness = _SPRING_STIFFNESS if stiffness is None else stiffness
        damping = _SPRING_DAMPING if damping is None else damping
    for axis in free:
        if joint.limits:
            low, high = joint.limits if axis == JointAxis.LIN_X else map(math.radians, joint.limits)
            builder = builder.limits(axis, low, high)
        if stiffness or damping:
            builder = builder.motor_position(axis, length if is_spring else 0, stiffness or 0, damping or 0)
            builder = builder.motor_model(axis, MotorModel.FORCE_BASED)
    return builder


def _with_x_along(axis: Triple) -> Rotation3:
    """Rapier's joints turn about and slide along X."""
    forward = np.cross(axis, np.eye(3)[np.argmin(np.abs(axis))])
    return Rotation3.face_toward(triple(forward), triple(np.cross(forward, axis)))

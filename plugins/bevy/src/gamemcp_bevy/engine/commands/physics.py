"""Bodies, colliders, joints, forces and gravity."""

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import attach, built, create, extended, free_name, outcome, refuse_unused, session_of
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.solidity import family, lineage, volumes
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.behaviors import Behaviors
from gamemcp_bevy.engine.world.components.characters import is_character
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.engine.world.components.physics import (
    Body,
    Colliders,
    ForceField,
    Gravity,
    GravityZone,
    Joints,
    OwnGravity,
)
from gamemcp_bevy.shared.tools.physics import (
    ADD_COLLIDER,
    ADD_FORCE,
    ADD_JOINT,
    GRAVITY_PRESETS,
    SET_GRAVITY,
    SET_PHYSICS,
    AddCollider,
    AddForce,
    AddJoint,
    Collider,
    Joint,
    SetGravity,
    SetPhysics,
)

_BODY_USERS = {
    name: {"dynamic"} for name in ("mass", "gravity_scale", "linear_damping", "angular_damping", "lock_rotation")
}
_MOVING_JOINTS = {"revolute", "spherical", "prismatic", "spring"}
_JOINT_USERS = {"axis": _MOVING_JOINTS - {"spring"}} | dict.fromkeys(("limits", "stiffness", "damping"), _MOVING_JOINTS)
_FORCE_USERS = {"direction": {"directional", "vortex", "impulse"}}


def _is_dynamic(entity: Entity) -> bool:
    return (body := entity.get(Body)) is not None and body.body_type == "dynamic"


def _refuse_character(entity: Entity) -> None:
    if is_character(entity):
        raise ToolError(
            "invalid_argument",
            f"{entity.name!r} is a character, which has a capsule and moves by itself. gen_spawn_player sets the "
            "player's size, and gen_set_gravity changes how a character falls.",
        )


def _is_solid(world: World, entity: Entity) -> bool:
    return any(not volume.is_trigger for member in family(world, entity) for volume in volumes(world, member))


@command(SET_PHYSICS)
def gen_set_physics(call: Call, args: SetPhysics) -> Json:
    refuse_unused(args, _BODY_USERS, args.body_type)
    entity, is_dynamic = call.world.entity(args.entity_id), args.body_type == "dynamic"
    _refuse_character(entity)
    if is_dynamic and entity.get(Door):
        raise ToolError("invalid_argument", f"{entity.name!r} is a door, which swings by itself and cannot be dynamic.")
    session_of(call.engine)
    return attach(
        call,
        entity.name,
        built(Body, args),
        None if _is_solid(call.world, entity) else "Nothing of it is solid: give it a shape with gen_add_collider.",
        "During play a dynamic body ignores its behaviours." if is_dynamic and entity.get(Behaviors) else None,
    )


@command(ADD_COLLIDER)
def gen_add_collider(call: Call, args: AddCollider) -> Json:
    entity, collider = call.world.entity(args.entity_id), built(Collider, args)
    if not args.is_trigger:
        _refuse_character(entity)
    if not volumes(call.world, entity.having(Colliders(items=(collider,)))):
        raise ToolError(
            "invalid_argument", f"{entity.name!r} draws nothing solid, so it has no mesh. Use another shape."
        )
    held = entity.get(Colliders)
    colliders = extended(held.items if held and not args.replace else (), collider, "colliders")
    return attach(call, entity.name, Colliders(items=colliders))


@command(ADD_JOINT)
def gen_add_joint(call: Call, args: AddJoint) -> Json:
    refuse_unused(args, _JOINT_USERS, args.joint_type)
    world = call.world
    a, b = world.entity(args.entity_a), world.entity(args.entity_b)
    bodies = [next(filter(_is_dynamic, lineage(world, end)), None) for end in (a, b)]
    if bodies[0] is not None and bodies[0] is bodies[1]:
        raise ToolError(
            "invalid_argument",
            f"Both are parts of the body {bodies[0].name!r}, which cannot be tied to itself. "
            "Make the part that should move a body of its own with gen_set_physics.",
        )
    held, theirs = a.get(Joints), b.get(Joints)
    others = [joint for joint in (held.items if held else ()) if joint.entity_b != b.name]
    joints = Joints(items=extended(others, built(Joint, args), "joints"))
    with world.edit(f"join {a.name} to {b.name}") as edit:
        edit.put(a.having(joints))
        if theirs and a.name in theirs.references():
            kept = theirs.without({a.name})
            edit.put(b.having(kept) if kept else b.lacking(Joints))
    still = None if any(bodies) else "Neither is dynamic, so nothing will move. Call gen_set_physics on one."
    return outcome(a.name, joints, still)


@command(ADD_FORCE)
def gen_add_force(call: Call, args: AddForce) -> Json:
    refuse_unused(args, _FORCE_USERS, args.force_type)
    name = args.name or free_name(call.world, "ForceField")
    return create(call, name, Transform(position=args.position), built(ForceField, args))


@command(SET_GRAVITY)
def gen_set_gravity(call: Call, args: SetGravity) -> Json:
    world = call.world
    strength = GRAVITY_PRESETS[args.preset] if args.preset else args.strength
    if args.entity_id is not None:
        entity = world.entity(args.entity_id)
        falls = _is_dynamic(entity) or is_character(entity)
        note = None if falls else "It will not fall until gen_set_physics makes it dynamic."
        return attach(call, entity.name, built(OwnGravity, args, strength=strength), note)
    if args.zone_position is not None:
        zone, transform = (
            built(GravityZone, args, strength=strength, radius=args.zone_radius or 5),
            Transform(position=args.zone_position),
        )
        for entity, other in world.having(GravityZone):
            if entity.transform == transform and other.radius == zone.radius:
                return attach(call, entity.name, zone)
        return create(call, free_name(world, "GravityZone"), transform, zone)
    gravity = built(Gravity, args, strength=strength)
    with world.edit("set gravity") as edit:
        edit.set(gravity)
    return {gravity.key: gravity.summary()}

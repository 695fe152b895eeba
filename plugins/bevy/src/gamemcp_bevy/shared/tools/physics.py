"""Bodies, colliders, joints, forces and gravity."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.tools.interactions import OnEntity, Replace
from gamemcp_bevy.shared.values import Coordinate, Direction, Name, Unit, Value, Vec3
from gamemcp_bevy.shared.values.play import Reach, Seconds, Size
from gamemcp_bevy.shared.values.spellings import vector

GRAVITY_PRESETS = {"earth": 9.81, "moon": 1.62, "mars": 3.72, "jupiter": 24.79, "zero": 0.0}

Damping = Annotated[float, Field(ge=0, le=1_000)]
Spring = Annotated[float, Field(ge=0, le=1e9)]


class BodySpec(Value):
    body_type: Literal["dynamic", "static", "kinematic"] = Field(
        "dynamic", description="dynamic falls and is pushed; kinematic moves only by its behaviours; static stays."
    )
    mass: Annotated[float, Field(ge=0.001, le=1e9)] | None = Field(
        None, description="Kilograms. Left out, 1 for each cubic metre and at least 1."
    )
    restitution: Unit = Field(0.3, description="Bounce. Of two bodies, the higher counts.")
    friction: float = Field(0.5, ge=0, le=10, description="Of two bodies, the lower counts.")
    gravity_scale: float = Field(1, ge=-100, le=100)
    linear_damping: Damping = Field(0.1, description="Air drag; 0 for free fall.")
    angular_damping: Damping = 0.1
    lock_rotation: bool = False


class Collider(Value):
    shape: Literal["box", "sphere", "capsule", "cylinder", "mesh"] = "box"
    size: Size | None = Field(
        None, description="Full width, height and depth, before the entity's scale. Left out, it fits what is drawn."
    )
    offset: Vec3 | None = Field(None, description="Metres, in the entity's own space.")
    is_trigger: bool = Field(False, description="Things pass through, and set off area and collision triggers.")


class Joint(Value):
    entity_b: Name
    joint_type: Literal["fixed", "revolute", "spherical", "prismatic", "spring"] = Field(
        "fixed", description="revolute is a hinge, spherical a ball joint, prismatic a slider."
    )
    anchor_a: Vec3 | None = Field(
        None, description="In entity_a's own space. With no anchors, the pivot is the centre of the one that is fixed."
    )
    anchor_b: Vec3 | None = None
    axis: Direction = Field((0, 1, 0), description="Of a hinge or slider, in entity_a's own space.")
    limits: Annotated[tuple[Coordinate, Coordinate], vector(("min", "max"))] | None = Field(
        None, description="[min, max] from the authored pose: degrees, or metres for prismatic. A spring's lengths."
    )
    stiffness: Spring | None = Field(None, description="Pulls back to the authored pose, in N/m. A spring's is 100.")
    damping: Spring | None = Field(None, description="A spring's is 1.")

    @model_validator(mode="after")
    def _limits_are_a_range(self) -> Self:
        low, high = self.limits or (0, 0)
        if low > high:
            raise ValueError("limits are [min, max], with the smaller first")
        if self.joint_type in ("revolute", "spherical") and max(-low, high) > 180:
            raise ValueError("the limits of an angle lie from -180 to 180 degrees; leave them out to turn freely")
        if self.joint_type == "spring" and low < 0:
            raise ValueError("the limits of a spring are lengths, which cannot be negative")
        return self


class ForceSpec(Value):
    force_type: Literal["directional", "point_attract", "point_repel", "vortex", "impulse"] = "directional"
    strength: float = Field(10, ge=-1e7, le=1e7, description="Newtons, or N·s for one push. The player counts as 1 kg.")
    radius: Reach = Field(5, description="Metres.")
    direction: Direction | None = Field(
        None, description="Left out, directional pushes up, a vortex turns about Y, and an impulse bursts outward."
    )
    falloff: Literal["linear", "none", "quadratic"] = "linear"
    affects_player: bool = True
    continuous: bool = Field(True, description="If false, and for impulse: one push each time something enters.")


class GravitySpec(Value):
    direction: Direction = (0, -1, 0)
    strength: float = Field(9.81, ge=0, le=1_000, description="m/s².")
    transition_duration: Seconds = Field(0.5, description="Seconds to take hold, in a zone or when set during play.")


class SetPhysics(BodySpec, OnEntity):
    pass


class AddCollider(Collider, OnEntity):
    replace: Replace = False


class AddJoint(Joint, Arguments):
    entity_a: Name

    @model_validator(mode="after")
    def _joins_two(self) -> Self:
        if self.entity_a == self.entity_b:
            raise ValueError(f"a joint cannot tie {self.entity_a!r} to itself; name two different entities")
        return self


class AddForce(ForceSpec, Arguments):
    position: Vec3
    name: Name | None = Field(None, description="Of its entity. Left out, ForceField.")


class SetGravity(GravitySpec, Arguments):
    preset: Literal["earth", "moon", "mars", "jupiter", "zero"] | None = Field(
        None, description="In place of strength."
    )
    entity_id: Name | None = Field(None, description="For this body, NPC or player alone.")
    zone_position: Vec3 | None = Field(None, description="For all that is within zone_radius of this point.")
    zone_radius: Reach | None = Field(None, description="Metres; 5 if left out.")

    @model_validator(mode="after")
    def _means_one_thing(self) -> Self:
        if self.preset and "strength" in self.model_fields_set:
            raise ValueError("give either preset or strength")
        if self.entity_id and self.zone_position:
            raise ValueError("give either entity_id or zone_position")
        if self.zone_radius and not self.zone_position:
            raise ValueError("zone_radius needs zone_position")
        return self


SET_PHYSICS = EngineTool(
    "gen_set_physics",
    SetPhysics,
    "Make an entity of the 3D world a rigid body that falls, bounces and is pushed during play, with its children. "
    "Everything else is solid and fixed already. See it move with gen_playtest (wait and watch) or gen_play.",
    group="physics",
    idempotent=True,
    keywords="rigidbody dynamic mass bounce friction fall heavy weight lightweight slippery icy bouncy rubber "
    "tumble topple roll knock shove kick pushable drop crate barrel ball kinematic static dominoes ragdoll",
)

ADD_COLLIDER = EngineTool(
    "gen_add_collider",
    AddCollider,
    "Give an entity a collision shape in place of what it and its children draw; call it again for several. "
    "On a hidden entity it makes an invisible wall or, with is_trigger, a zone.",
    group="physics",
    keywords="hitbox collision sensor invisible wall barrier boundary blocker bounds clip playerclip solid "
    "through phase passing bump hull capsule box volume edge fence prevent snag",
)

ADD_JOINT = EngineTool(
    "gen_add_joint",
    AddJoint,
    "Tie two entities together with a weld, hinge, ball joint, slider or spring, replacing any joint between them. "
    "At least one must be dynamic (gen_set_physics).",
    group="physics",
    idempotent=True,
    keywords="constraint pendulum chain seesaw rope attach connect glue fasten pivot axle swing dangle hang "
    "tether piston suspension wheel wrecking bungee elastic linkage drawbridge catapult bolt",
)

ADD_FORCE = EngineTool(
    "gen_add_force",
    AddForce,
    "Add an invisible sphere that pushes dynamic bodies and the player during play: wind, a magnet, a whirlpool, "
    "a jump pad or a blast.",
    group="physics",
    keywords="field impulse explosion launch attract repel trampoline launcher booster updraft fan gust blow "
    "vortex tornado suck pull shockwave knockback fling yeet geyser current conveyor blackhole springboard "
    "thrust",
)

SET_GRAVITY = EngineTool(
    "gen_set_gravity",
    SetGravity,
    "Set gravity for the whole 3D world, for one entity, or within a sphere. A zone beats an entity's own, which "
    "beats the world's.",
    group="physics",
    keywords="moon mars weightless zero-g low gravity floaty antigravity space lunar jupiter heavier lighter "
    "upside invert flip reverse ceiling sideways fall slower drift astronaut microgravity pull planet",
)

"""Bodies, colliders, joints, forces and gravity."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gamemcp import Arguments
from gamemcp_bevy.specs.base import Reach
from gamemcp_bevy.specs.physics import BodySpec, Collider, ForceSpec, GravitySpec, Joint
from gamemcp_bevy.tools._forward import forward
from gamemcp_bevy.tools.interactions import OnEntity, Replace
from gamemcp_bevy.values import Name, Vec3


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


TOOLS = [
    forward(
        "gen_set_physics",
        SetPhysics,
        "Make an entity of the 3D world a rigid body that falls, bounces and is pushed during play, with its children. "
        "Everything else is solid and fixed already. See it move with gen_playtest (wait and watch) or gen_play.",
        group="physics",
        idempotent=True,
        keywords="rigidbody dynamic mass bounce friction fall heavy weight lightweight slippery icy bouncy rubber "
        "tumble topple roll knock shove kick pushable drop crate barrel ball kinematic static dominoes ragdoll",
    ),
    forward(
        "gen_add_collider",
        AddCollider,
        "Give an entity a collision shape in place of what it and its children draw; call it again for several. "
        "On a hidden entity it makes an invisible wall or, with is_trigger, a zone.",
        group="physics",
        keywords="hitbox collision sensor invisible wall barrier boundary blocker bounds clip playerclip solid "
        "through phase passing bump hull capsule box volume edge fence prevent snag",
    ),
    forward(
        "gen_add_joint",
        AddJoint,
        "Tie two entities together with a weld, hinge, ball joint, slider or spring, replacing any joint between them. "
        "At least one must be dynamic (gen_set_physics).",
        group="physics",
        idempotent=True,
        keywords="constraint pendulum chain seesaw rope attach connect glue fasten pivot axle swing dangle hang "
        "tether piston suspension wheel wrecking bungee elastic linkage drawbridge catapult bolt",
    ),
    forward(
        "gen_add_force",
        AddForce,
        "Add an invisible sphere that pushes dynamic bodies and the player during play: wind, a magnet, a whirlpool, "
        "a jump pad or a blast.",
        group="physics",
        keywords="field impulse explosion launch attract repel trampoline launcher booster updraft fan gust blow "
        "vortex tornado suck pull shockwave knockback fling yeet geyser current conveyor blackhole springboard "
        "thrust",
    ),
    forward(
        "gen_set_gravity",
        SetGravity,
        "Set gravity for the whole 3D world, for one entity, or within a sphere. A zone beats an entity's own, which "
        "beats the world's.",
        group="physics",
        keywords="moon mars weightless zero-g low gravity floaty antigravity space lunar jupiter heavier lighter "
        "upside invert flip reverse ceiling sideways fall slower drift astronaut microgravity pull planet",
    ),
]

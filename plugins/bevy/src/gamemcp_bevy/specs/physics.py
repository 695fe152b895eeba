"""Bodies, colliders, joints, forces and gravity."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gamemcp_bevy.specs.base import Reach, Seconds
from gamemcp_bevy.values import Coordinate, Direction, Name, Unit, Value, Vec3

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
    size: tuple[Reach, Reach, Reach] | None = Field(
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
    limits: tuple[Coordinate, Coordinate] | None = Field(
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

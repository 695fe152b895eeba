"""The seven behaviours. Points and axes are in the space of the entity's parent, as its position is."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.values import Coordinate, Direction, Name, Unit, Value, Vec3

MAX_BEHAVIORS_PER_ENTITY = 32
MAX_WAYPOINTS = 1_000

_Amount = Annotated[Coordinate, Field(ge=0)]
_Factor = Annotated[float, Field(ge=0.001, le=1000)]
_UP = (0.0, 1.0, 0.0)


class Orbit(Value):
    type: Literal["orbit"]
    center: Name | None = Field(None, description="An entity to circle. It wins over center_point.")
    center_point: Vec3 | None = None
    radius: _Amount = 5.0
    speed: Coordinate = Field(36.0, description="Degrees a second, anticlockwise about the axis.")
    axis: Direction = _UP
    phase: Coordinate = Field(0.0, description="Degrees.")
    tilt: Coordinate = Field(0.0, description="Degrees.")


class Spin(Value):
    type: Literal["spin"]
    axis: Direction = _UP
    speed: Coordinate = Field(90.0, description="Degrees a second.")


class Bob(Value):
    type: Literal["bob"]
    axis: Direction = _UP
    amplitude: Coordinate = 0.5
    frequency: _Amount = Field(0.5, description="Hz.")
    phase: Coordinate = Field(0.0, description="Degrees.")


class LookAt(Value):
    type: Literal["look_at"]
    target: Name = Field(description="The entity to turn -Z towards.")


class Pulse(Value):
    type: Literal["pulse"]
    min_scale: _Factor = 0.9
    max_scale: _Factor = 1.1
    frequency: _Amount = Field(0.5, description="Hz.")


class PathFollow(Value):
    type: Literal["path_follow"]
    waypoints: tuple[Vec3, ...] = Field(min_length=2, max_length=MAX_WAYPOINTS)
    speed: _Amount = Field(2.0, description="Metres a second.")
    mode: Literal["loop", "ping_pong", "once"] = Field("loop", description="A loop closes back to the first waypoint.")
    orient_to_path: bool = Field(False, description="Turn -Z the way it goes.")

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if len(set(self.waypoints)) < 2:
            raise ValueError("waypoints needs two different points")
        return self


class Bounce(Value):
    type: Literal["bounce"]
    height: _Factor = 3.0
    gravity: _Factor = 9.8
    damping: Unit = Field(0.7, description="The share of its height that each bounce keeps; 1 never stops.")
    surface_y: Coordinate = Field(0.0, description="Its position's y at the bottom.")


Behavior = Annotated[Orbit | Spin | Bob | LookAt | Pulse | PathFollow | Bounce, Field(discriminator="type")]


def followed_entity(behavior: Behavior) -> str | None:
    if isinstance(behavior, LookAt):
        return behavior.target
    return behavior.center if isinstance(behavior, Orbit) else None

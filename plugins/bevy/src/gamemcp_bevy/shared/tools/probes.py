"""Asking where surfaces are."""

from typing import Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import Direction, Length, MapOrSpacePoint, Name, Vec3

MAX_GROUND_POINTS = 200


class QueryGround(Arguments):
    points: list[MapOrSpacePoint] = Field(
        min_length=1,
        max_length=MAX_GROUND_POINTS,
        description="Each [x,z] for the topmost surface, or [x,y,z] for the first one below y, as under a roof.",
    )
    terrain_only: bool = Field(False, description="Look through whatever stands on the terrain.")


class Raycast(Arguments):
    origin: Vec3
    direction: Direction | None = None
    target: Vec3 | None = Field(None, description="In place of direction: a point to aim at and stop at.")
    max_distance: Length | None = None
    ignore: list[Name] = Field([], max_length=1000, description="Entities to pass through, with their children.")

    @model_validator(mode="after")
    def _is_aimed(self) -> Self:
        if (self.direction is None) == (self.target is None):
            raise ValueError("give either direction or target")
        if self.target == self.origin:
            raise ValueError("target must differ from origin")
        return self


QUERY_GROUND = EngineTool(
    "gen_query_ground",
    QueryGround,
    "The height in metres, slope and entity of the solid surface at points of the 3D world, and the depth of any "
    "water over it. Use it to stand things on land or roofs: a shape's y is this plus half its height.",
    group="landscape",
    read_only=True,
    keywords="terrain elevation altitude place snap floor floating buried high tall hill hillside level flat "
    "steep incline underwater dry deep sample sit rest plant sink hover topography coordinate spot",
)

RAYCAST = EngineTool(
    "gen_raycast",
    Raycast,
    "The first solid surface along a ray in the 3D world: entity, point, normal and distance in metres. Use it to "
    "put something on a wall or to test a line of sight. Things are where they are stored, not animated.",
    group="landscape",
    read_only=True,
    keywords="trace hit pick intersect visible blocked los occluded obstructed obstacle laser beam hitscan "
    "linecast shoot probe sightline cover sniper between front behind ceiling mount hang aim",
)

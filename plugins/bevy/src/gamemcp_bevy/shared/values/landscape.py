"""Kinds and limits of landscape."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gamemcp_bevy.shared.values import Coordinate, Value
from gamemcp_bevy.shared.values.spellings import vector

MAX_TERRAIN_RESOLUTION = 513
MAX_LEVEL_AREAS = 256
MAX_PATH_POINTS = 1_000
MAX_PATH_METRES = 20_000
MAX_PLANTS = 20_000
"""In one patch of foliage."""
MAX_PLANTS_IN_ALL = 100_000
MAX_TERRAIN_VERTICES_IN_ALL = 4_000_000


def _ascending(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] > limits[1]:
        raise ValueError("give the smaller scale first")
    return limits


Span = Annotated[float, Field(ge=0.01, le=100_000)]
Extent = Annotated[tuple[Span, Span], vector("xz", uniform=True)]
Height = Annotated[float, Field(ge=0, le=10_000)]
Resolution = Annotated[int, Field(ge=2, le=MAX_TERRAIN_RESOLUTION)]
Octaves = Annotated[int, Field(ge=1, le=10)]
Frequency = Annotated[float, Field(gt=0, le=10)]
Slope = Annotated[float, Field(ge=0, le=90)]
WaveSpeed = Annotated[float, Field(ge=0, le=100)]
SunIntensity = Annotated[float, Field(ge=0, le=1e6)]
_PlantScale = Annotated[float, Field(ge=0.01, le=100)]
ScaleRange = Annotated[
    tuple[_PlantScale, _PlantScale], vector(("min", "max"), uniform=True), AfterValidator(_ascending)
]

NoiseType = Literal["perlin", "simplex", "flat"]
Landform = Literal["hills", "island", "mountains", "canyon", "plateau"]
TerrainMaterial = Literal["grass", "sand", "snow", "rock", "custom"]
PathMaterial = Literal["stone", "dirt", "wood", "cobblestone", "sand", "grass", "custom"]
FoliageType = Literal["tree", "pine", "palm", "bush", "grass", "flower", "rock"]
SkyPreset = Literal["day", "sunset", "night", "overcast", "custom"]


class LevelArea(Value):
    center: Annotated[tuple[Coordinate, Coordinate], vector("xz")] = Field(
        description="x and z, from the terrain's position."
    )
    size: Extent
    height: Coordinate | None = Field(None, description="Above the terrain's position. Left out, that of its centre.")
    bank: Span | None = Field(None, description="Metres over which it meets the land. Left out, enough to walk up.")

"""Terrain, water, paths, foliage and the sky. Only their recipes are stored: the seed gives the same form again."""

import itertools
import math
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from gamemcp_bevy.engine.world.component import Component, Record, Singleton
from gamemcp_bevy.shared.values import Coordinate, HexColor, Length, Seed, Unit, Vec3, landscape
from gamemcp_bevy.shared.values.landscape import LevelArea as LevelArea

_CLOSEST_SPACING = {"tree": 3.4, "pine": 2.8, "palm": 4.0, "bush": 2.6, "grass": 0.7, "flower": 1.0, "rock": 4.0}
"""Metres between plants at a density of 1."""

LATEST_GENERATOR = 2
"""2 gathers foliage in clumps."""


def _known_generator(version: int) -> int:
    if version > LATEST_GENERATOR:
        raise ValueError(f"it was made by generator {version}, and this one is {LATEST_GENERATOR}. Upgrade game-mcp")
    return version


Generator = Annotated[int, Field(ge=1), AfterValidator(_known_generator)]
"""The version of the code that turns a recipe into a form. Each must go on giving what it gave."""


class Volcano(Record):
    """In its terrain's space. It rises `height` above `base`."""

    center: tuple[Coordinate, Coordinate]
    radius: landscape.Span
    height: landscape.Height
    base: Coordinate = 0.0


class Terrain(Component):
    """Centred on its entity, and from 0 to `height_scale` above it. An island's rim sinks below 0."""

    key = "terrain"

    generator: Generator = 1
    size: landscape.Extent = (100.0, 100.0)
    resolution: landscape.Resolution = 128
    height_scale: landscape.Height = 20.0
    noise_type: landscape.NoiseType = "perlin"
    noise_octaves: landscape.Octaves = 4
    noise_frequency: landscape.Frequency = 0.02
    seed: Seed = 0
    material: landscape.TerrainMaterial = "grass"
    landform: landscape.Landform = "hills"
    level_areas: tuple[LevelArea, ...] = Field((), max_length=landscape.MAX_LEVEL_AREAS)
    volcano: Volcano | None = None


class Water(Component):
    """A rectangle at its entity's height. `wave_height` is from trough to crest."""

    key = "water"

    size: landscape.Extent = (100.0, 100.0)
    color: HexColor = "#2389da"
    opacity: Unit = 0.7
    wave_speed: landscape.WaveSpeed = 1.0
    wave_height: landscape.Height = 0.3


class Path(Component):
    """Lies on terrain and above water. Where there is neither, the points' own heights count."""

    key = "path"

    generator: Generator = 1
    points: tuple[Vec3, ...] = Field(min_length=2, max_length=landscape.MAX_PATH_POINTS)
    width: landscape.Span = 2.0
    material: landscape.PathMaterial = "stone"
    curved: bool = True
    raised: landscape.Height = 0.02
    border: bool = False

    @property
    def length(self) -> float:
        """Metres on the map, from point to point."""
        return sum(math.dist(a[::2], b[::2]) for a, b in itertools.pairwise(self.points))

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if not 0.01 <= self.length <= landscape.MAX_PATH_METRES:
            raise ValueError(
                f"the points are {self.length:,.2f} m apart in x and z, "
                f"and a path is from 0.01 to {landscape.MAX_PATH_METRES:,} m long"
            )
        return self

    def summary(self) -> dict[str, Any]:
        return self.to_json() | {"points": self.points[:50], "point_count": len(self.points)}


class Foliage(Component):
    """Plants in a circle around its entity. They stand on terrain or, if none is there, at the entity's height."""

    key = "foliage"

    generator: Generator = 1
    foliage_type: landscape.FoliageType = "tree"
    radius: landscape.Span = 30.0
    density: Unit = 0.5
    scale_range: landscape.ScaleRange = (0.8, 1.2)
    seed: Seed = 0
    avoid_paths: bool = True
    avoid_water: bool = True
    max_slope: landscape.Slope = 30.0

    @property
    def spacing(self) -> float:
        return _CLOSEST_SPACING[self.foliage_type] / math.sqrt(max(self.density, 1e-12))

    @property
    def most_plants(self) -> float:
        """About how many there are if nothing is in their way."""
        return math.pi * (self.radius / self.spacing) ** 2

    @model_validator(mode="after")
    def _is_not_too_many(self) -> Self:
        if self.most_plants > landscape.MAX_PLANTS:
            raise ValueError(
                f"that would be about {self.most_plants:,.0f} plants, and one patch holds {landscape.MAX_PLANTS:,}; "
                "lower the radius or the density"
            )
        return self


class Sky(Singleton):
    """None leaves a value to the preset. The azimuth is in degrees from north (-Z) towards east (+X)."""

    key = "sky"

    preset: landscape.SkyPreset = "day"
    sun_altitude: landscape.Slope | None = None
    sun_azimuth: Coordinate | None = None
    sun_intensity: landscape.SunIntensity | None = None
    ambient_color: HexColor | None = None
    ambient_intensity: Unit | None = None
    fog_enabled: bool = False
    fog_color: HexColor | None = None
    fog_start: Coordinate = Field(50.0, ge=0)
    fog_end: Length = 200.0
    horizon: bool = True

    @model_validator(mode="after")
    def _fog_thickens(self) -> Self:
        if self.fog_end <= self.fog_start:
            raise ValueError(f"fog_end must be beyond fog_start, which is {self.fog_start:g}")
        return self

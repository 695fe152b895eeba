"""The plan of a generated world, and the words that it is made of."""

import itertools
import math
from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from gamemcp import did_you_mean
from gamemcp_bevy.shared.values import Coordinate, Seed, Unit, Value, Vec3
from gamemcp_bevy.shared.values.spellings import vector

MAX_SIDE = 500
MAX_REGIONS = 64
MAX_REGION_AREA = 400_000
"""Square metres, in all regions together."""
TILE = 2
"""Metres. The walls of an interior lie on a grid of this size."""

Tier = Literal["hero", "medium", "decorative", "untiered"]
Role = Literal["ground", "structure", "prop", "vegetation", "decoration", "character", "lighting", "audio", "untagged"]
LayoutStyle = Literal["structured", "organic", "radial", "grid"]
TerrainType = Literal["flat", "hills", "mountains", "canyon", "island", "plateau"]
Biome = Literal["temperate_forest", "desert", "tundra", "tropical", "swamp", "volcanic", "arctic", "savanna"]
Season = Literal["summer", "autumn", "winter", "spring"]
Interior = Literal["dungeon", "station", "house"]
Theme = Literal[
    "village", "market", "castle", "farm", "camp", "ruins", "graveyard", "forest", "meadow", "rocks", "lake", "lava",
    "room",
]  # fmt: skip
PropKind = Literal[
    "house", "hall", "church", "barn", "windmill", "tent",
    "castle", "tower", "lighthouse", "temple", "pyramid", "ruin", "stone_circle", "statue", "fountain", "well",
    "stall", "cart", "barrel", "crate", "haystack", "crops", "fence", "lamp", "campfire", "column", "grave",
    "great_tree", "oak", "birch", "pine", "palm", "cactus", "acacia", "willow", "dead_tree",
    "bush", "fern", "grass", "flower", "reeds", "mushroom", "log", "boulder", "stones", "crystal", "ice", "vent",
    "sconce", "wall_light", "brazier", "chest", "table", "bookshelf", "bed", "sarcophagus", "altar",
    "console", "locker", "tank", "container", "reactor",
]  # fmt: skip
RUINABLE = {"house", "hall", "church", "barn", "windmill", "castle", "tower", "lighthouse", "temple", "pyramid"}
VARIANTS = 64
"""Builds of each kind."""

RegionId = Annotated[str, Field(min_length=1, max_length=60)]
Words = Annotated[str, Field(max_length=200)]
Prompt = Annotated[str, Field(min_length=1, max_length=4_000)]
MapPoint = Annotated[tuple[Coordinate, Coordinate], vector("xz")]
_Side = Annotated[float, Field(ge=1, le=MAX_SIDE)]
RegionSize = Annotated[tuple[_Side, _Side], vector("xz", uniform=True)]
_WorldSide = Annotated[float, Field(ge=20, le=MAX_SIDE)]
WorldSize = Annotated[tuple[_WorldSide, _WorldSide], vector("xz", uniform=True)]
_SlotSide = Annotated[float, Field(ge=0.1, le=MAX_SIDE)]


class TerrainPlan(Value):
    terrain_type: TerrainType = "hills"
    verticality: Unit = 0.5
    roughness: Unit = 0.4
    base_height: float = Field(0, ge=-10_000, le=10_000)
    noise_seed: Seed | None = Field(None, description="Seeds the placement too.")
    volcano: bool = Field(False, description="One stands north of the regions, with lava running down it.")


class LayoutPlan(Value):
    style: LayoutStyle = Field("organic", description="For regions without a region_type.")
    density: Unit = Field(0.5, description="For regions without their own.")
    regularity: Unit = Field(0.3, description="1 gives straight paths and even rows.")


class HeroSlot(Value):
    position: Vec3 = Field((0, 0, 0), description="In the world. It stands on the ground, whatever y is.")
    size: Annotated[tuple[_SlotSide, _SlotSide, _SlotSide], vector("xyz", uniform=True)] = Field(
        (5, 5, 5), description="It is scaled to fit."
    )
    role: Words = ""
    hint: Words = Field("", description="What to build: castle, ruined church, windmill, temple, well, great tree...")


class RegionBounds(Value):
    center: MapPoint = (0, 0)
    size: RegionSize = (20, 20)

    def holds(self, x: float, z: float) -> bool:
        return abs(x - self.center[0]) <= self.size[0] / 2 and abs(z - self.center[1]) <= self.size[1] / 2

    @property
    def tiles(self) -> tuple[range, range]:
        """The columns and rows that it takes as a room."""
        xs, zs = (
            range(math.floor((middle - side / 2) / TILE + 0.5), math.floor((middle + side / 2) / TILE + 0.5))
            for middle, side in zip(self.center, self.size, strict=True)
        )
        return xs, zs


class Region(Value):
    id: RegionId
    bounds: RegionBounds = Field(default_factory=RegionBounds, description="[x, z] in metres.")
    theme: Theme | None = Field(None, description="What fills it. Left out, the id or the region_type decides.")
    region_type: LayoutStyle | None = None
    density: Unit | None = Field(None, description="Scales the next two; 0.5 leaves them as they are.")
    medium_density: Unit = 0.5
    decorative_density: Unit = 0.3
    walkable: bool = Field(True, description="Whether it is levelled if steep, and must be reachable.")
    ruined: bool = Field(False, description="Its buildings are ruins.")
    hero_slots: tuple[HeroSlot, ...] = Field((), max_length=32)


class PathPlan(Value):
    model_config = ConfigDict(validate_by_name=True)

    start: RegionId = Field(alias="from")
    to: RegionId
    width: float = Field(3, ge=0.5, le=20)
    style: Literal["dirt", "stone", "cobblestone", "grass", "sand"] = "dirt"


class Palette(Value):
    primary_biome: Biome = "temperate_forest"
    accent_elements: tuple[Words, ...] = Field((), max_length=32, description="Such as mushrooms, lanterns, autumn.")
    time_of_day: Unit = Field(0.6, description="0 is midnight and 0.5 noon.")


class Spec(Value):
    size: WorldSize | None = Field(None, description="Metres around the origin. Left out, it fits the regions.")
    interior: Interior | None = Field(
        None,
        description="Makes the regions rooms and the paths corridors, on a 2 m grid, with doors and lights. There is "
        "then no terrain, biome, paving or time of day.",
    )
    terrain: TerrainPlan = Field(default_factory=TerrainPlan)
    layout: LayoutPlan = Field(default_factory=LayoutPlan)
    regions: tuple[Region, ...] = Field((), max_length=MAX_REGIONS)
    paths: tuple[PathPlan, ...] = Field((), max_length=2 * MAX_REGIONS)
    palette: Palette = Field(default_factory=Palette)

    @property
    def seed(self) -> int:
        return self.terrain.noise_seed or 0

    @property
    def by_id(self) -> dict[str, Region]:
        return {region.id: region for region in self.regions}

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        ids = Counter(region.id for region in self.regions)
        if repeated := [name for name, count in ids.items() if count > 1]:
            raise ValueError(f"two regions have the id {repeated[0]!r}")
        for end in (end for path in self.paths for end in (path.start, path.to) if end not in ids):
            raise ValueError(f"a path leads to {end!r}, which is no region's id.{did_you_mean(end, ids)}".rstrip("."))
        if (area := sum(r.bounds.size[0] * r.bounds.size[1] for r in self.regions)) > MAX_REGION_AREA:
            raise ValueError(f"the regions cover {area:,.0f} square metres, and the limit is {MAX_REGION_AREA:,}")
        if self.interior:
            self._check_rooms()
        elif room := next((region.id for region in self.regions if region.theme == "room"), None):
            raise ValueError(f"{room!r} is a room, which needs interior to be dungeon, station or house")
        return self

    def _check_rooms(self) -> None:
        if self.terrain.volcano:
            raise ValueError("an interior cannot have a volcano. Give a room the theme lava instead")
        for room in self.regions:
            if room.theme not in (None, "room", "lava"):
                raise ValueError(f"in an interior a region's theme is room or lava, and {room.id!r} has {room.theme}")
            if min(room.bounds.size) < 2 * TILE:
                raise ValueError(f"the room {room.id!r} is too small: give it {2 * TILE} m a side or more")
            if max(map(abs, room.bounds.center)) > MAX_SIDE / 2:
                raise ValueError(f"the room {room.id!r} is more than {MAX_SIDE // 2} m from the origin in x or z")
        for one, other in itertools.combinations(self.regions, 2):
            axes = zip(one.bounds.tiles, other.bounds.tiles, strict=True)
            if all(a.start < b.stop and b.start < a.stop for a, b in axes):
                raise ValueError(f"the rooms {one.id!r} and {other.id!r} overlap. They may touch, but no more")

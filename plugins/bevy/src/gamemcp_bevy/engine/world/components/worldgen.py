"""What world generation leaves in a world."""

from typing import Any, Literal

from pydantic import Field

from gamemcp_bevy.engine.world.component import Component, Record, Singleton
from gamemcp_bevy.shared.values import HexColor, Length, Seed, Vec3
from gamemcp_bevy.shared.values.blockout import VARIANTS, Biome, Interior, PropKind, RegionId, Role, Season, Spec, Tier
from gamemcp_bevy.shared.values.landscape import MAX_PATH_POINTS, Height, PathMaterial, Span


class Tags(Component):
    key = "tags"

    tier: Tier = "untiered"
    role: Role = "untagged"
    region: RegionId | None = None


class Prop(Component):
    """A ready-made building, plant or object. It stands on its entity and faces +Z."""

    key = "prop"

    kind: PropKind
    biome: Biome = "temperate_forest"
    season: Season = "summer"
    variant: int = Field(0, ge=0, lt=VARIANTS)
    ruined: bool = False


class Footpath(Component):
    """Paving from its entity's door. `edges` has a point on the left, then one on the right, for each step."""

    key = "footpath"

    edges: tuple[Vec3, ...] = Field(min_length=4, max_length=MAX_PATH_POINTS)
    material: PathMaterial = "dirt"

    def summary(self) -> dict[str, Any]:
        return {"material": self.material}


class Lava(Component):
    """A pool around one point, or a stream through several. It lies on terrain or, with none, at their heights.

    Attributes:
        smoke: The height of a plume above it.
    """

    key = "lava"

    points: tuple[Vec3, ...] = Field(min_length=1, max_length=MAX_PATH_POINTS)
    width: Span
    smoke: Height = 0
    seed: Seed = 0

    def summary(self) -> dict[str, Any]:
        return {"width": self.width, "from": self.points[0], "to": self.points[-1]}


class Slab(Component):
    """A box that is a floor, wall or door of an interior.

    Attributes:
        ceiling: Metres above it, of a ceiling that is seen only from below and stops nothing.
    """

    key = "slab"

    size: tuple[Span, Span, Span]
    style: Interior
    part: Literal["floor", "wall", "door"]
    ceiling: Span | None = None


class Outline(Component):
    """A see-through box that marks a region or a hero slot until it is populated."""

    key = "outline"

    size: tuple[Length, Length, Length]
    color: HexColor


class Generated(Component):
    """How the generator left an entity, which tells whether it has been edited since.

    Attributes:
        slot: Its place in its region's pattern. Empty for the landscape.
    """

    key = "generated"

    digest: str
    position: Vec3
    slot: str = ""

    def summary(self) -> dict[str, Any]:
        return {"slot": self.slot}


class Filling(Record):
    """How a region was last populated. A slot that is listed and has no entity was emptied by hand."""

    style_hint: str = ""
    slots: str = ""
    """Separated by spaces."""


class Blockout(Singleton):
    """`spec` is what is wanted and `built` what stands: a region that differs is waiting to be regenerated."""

    key = "blockout"

    spec: Spec
    built: Spec
    outlines: bool = True
    terrain: bool = True
    paths: bool = True
    fillings: dict[str, Filling] = Field(default_factory=dict)

    @property
    def changed_regions(self) -> list[str]:
        wanted, built = self.spec.by_id, self.built.by_id
        return [name for name in wanted | built if wanted.get(name) != built.get(name)]

    def summary(self) -> dict[str, Any]:
        spec = self.spec
        return {
            **({"interior": spec.interior} if spec.interior else {"biome": spec.palette.primary_biome}),
            "regions": {region.id: region.bounds.model_dump() for region in self.spec.regions},
            "populated": list(self.fillings),
            "changed": self.changed_regions,
        }

"""What world generation leaves in a world."""

from typing import Any

from pydantic import Field

from gamemcp_bevy.engine.world.component import Component, Record, Singleton
from gamemcp_bevy.shared.values import HexColor, Length, Vec3
from gamemcp_bevy.shared.values.blockout import Biome, PropKind, RegionId, Role, Season, Spec, Tier

VARIANTS = 4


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
        return {
            "biome": self.spec.palette.primary_biome,
            "regions": {region.id: region.bounds.model_dump() for region in self.spec.regions},
            "populated": list(self.fillings),
            "changed": self.changed_regions,
        }

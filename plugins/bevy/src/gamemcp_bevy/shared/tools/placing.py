"""Adding ready-made things: props, and copies of what is there."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.limits import MAX_BATCH
from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import Coordinate, Name, Scale, Vec3
from gamemcp_bevy.shared.values.blockout import RUINABLE, VARIANTS, Biome, PropKind, Season


class SpawnProp(Arguments):
    kind: PropKind
    position: Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3)] = Field(
        (0, 0), description="Of its foot, in metres: [x, z] stands it on the ground there, or give [x, y, z]."
    )
    name: Name | None = Field(None, description="Left out, its kind, numbered if that is taken.")
    rotation_degrees: Vec3 = Field((0, 0, 0), description="At 0 its front faces +Z.")
    scale: Scale = (1, 1, 1)
    biome: Biome = Field("temperate_forest", description="Decides its materials, and the manner of a house.")
    season: Season = "summer"
    variant: int = Field(0, ge=0, lt=VARIANTS, description="Each number is another build of it.")
    ruined: bool = Field(False, description="For a building.")

    @model_validator(mode="after")
    def _can_be_a_ruin(self) -> Self:
        if self.ruined and self.kind not in RUINABLE:
            raise ValueError(f"only these can be ruined: {', '.join(sorted(RUINABLE))}")
        return self


class DuplicateEntity(Arguments):
    name: Name
    new_name: Name | None = Field(None, description="Left out, the name with a number.")
    position: Vec3 | None = Field(None, description="Of the first copy, relative to the parent.")
    offset: Vec3 | None = Field(None, description="Metres from each copy to the next, and to the first if no position.")
    count: int = Field(1, ge=1, le=MAX_BATCH)

    @model_validator(mode="after")
    def _copies_are_apart(self) -> Self:
        if self.count > 1 and self.offset is None:
            raise ValueError("several copies need an offset, or they would all be in one place")
        if self.count == 1 and self.position and self.offset:
            raise ValueError("for one copy, give position or offset")
        return self


SPAWN_PROP = EngineTool(
    "gen_spawn_prop",
    SpawnProp,
    "Add one ready-made, low-polygon building, tree, rock or furnishing to the 3D world, at its real size. "
    "Lamps and fires light their surroundings at night.",
    group="scene",
    keywords="place prefab house cottage church windmill tower well barrel crate cart fence lantern streetlight "
    "campfire oak pine palm boulder statue tent decoration scenery premade",
)

DUPLICATE_ENTITY = EngineTool(
    "gen_duplicate_entity",
    DuplicateEntity,
    "Copy an entity of the 3D world with its children and all that is on them: models, behaviours, triggers, "
    "physics and sounds. What referred to a member of the group refers to that member's copy.",
    group="scene",
    keywords="clone copy paste repeat replicate instance another second twin array row more same again stamp",
)

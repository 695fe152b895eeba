"""Generating a world from a prompt."""

from typing import Annotated, Literal

from pydantic import Field

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import Seed, Unit
from gamemcp_bevy.shared.values.blockout import (
    MAX_REGIONS,
    MapPoint,
    Prompt,
    Region,
    RegionId,
    RegionSize,
    Spec,
    Words,
    WorldSize,
)

_GENERATING_TIMEOUT = 300


class PlanLayout(Arguments):
    prompt: Prompt = Field(
        description="In English: biome, terrain, places, landmarks, season and time of day, or a dungeon or station."
    )
    size: WorldSize = Field((50, 50), description="[x, z] in metres. Give several places 80 or more.")
    seed: Seed | None = Field(None, description="Left out, it comes from the prompt.")


class PlannedSpec(Spec):
    words: dict[str, object] | None = Field(None, description="gen_plan_layout's report. It may be left in.")


class ApplyBlockout(Arguments):
    spec: PlannedSpec = Field(description="What gen_plan_layout returned, edited as you like.")
    show_debug_volumes: bool = Field(True, description="See-through boxes, until each region is populated.")
    generate_terrain: bool = Field(True, description="False keeps the ground, sky and camera that are there.")
    generate_paths: bool = True


class PopulateRegion(Arguments):
    region_id: RegionId = Field(description='Or "*" for every region.')
    style_hint: Words | None = Field(None, description="Such as autumn, ruined, dense pines, mushrooms, no lamps.")
    replace_existing: bool = Field(
        False, description="Replace what was generated and not edited since. False only fills empty places."
    )


class AddRegion(Arguments):
    action: Literal["add_region"]
    region: Region


class RemoveRegion(Arguments):
    action: Literal["remove_region"]
    region_id: RegionId


class ResizeRegion(Arguments):
    action: Literal["resize_region"]
    region_id: RegionId
    center: MapPoint | None = None
    size: RegionSize


class MoveRegion(Arguments):
    action: Literal["move_region"]
    region_id: RegionId
    new_center: MapPoint


class SetDensity(Arguments):
    action: Literal["set_density"]
    region_id: RegionId
    density: Unit


class ModifyBlockout(Arguments):
    action: Annotated[AddRegion | RemoveRegion | ResizeRegion | MoveRegion | SetDensity, Field(discriminator="action")]
    auto_regenerate: bool = Field(False, description="Regenerate the region at once. Removal always does.")


class Regenerate(Arguments):
    region_ids: list[RegionId] | None = Field(None, max_length=MAX_REGIONS, description="Left out, all that changed.")
    preview_only: bool = Field(False, description="Say what would happen, and change nothing.")
    preserve_manual: bool = Field(
        True, description="False also undoes hand edits and deletions of generated things. Your own entities stay."
    )


PLAN_LAYOUT = EngineTool(
    "gen_plan_layout",
    PlanLayout,
    "Plan a whole 3D world from a prompt such as 'a desert village with an oasis and a pyramid at sunset' or "
    "'a dungeon'. It goes by keywords and a seed, and lists the words that had no effect. Changes nothing: pass "
    "the result as the spec of gen_apply_blockout, then call gen_populate_region.",
    group="worldgen",
    read_only=True,
    keywords="procedural generate level biome town forest castle design blueprint draft outline sketch idea "
    "concept theme map city medieval fantasy settlement kingdom island zones districts describe brainstorm "
    "propose masterplan arrangement dungeon interior rooms corridors space station volcano lava ruins",
)

APPLY_BLOCKOUT = EngineTool(
    "gen_apply_blockout",
    ApplyBlockout,
    "Lay out the terrain, water, paths, sky and empty regions of a spec from gen_plan_layout, as one undo step. "
    "It replaces an earlier blockout, but no thing that you made or edited, and aims the camera at the plan.",
    group="worldgen",
    timeout=_GENERATING_TIMEOUT,
    keywords="procedural generate greybox whitebox level graybox rough skeleton foundation base groundwork "
    "blueprint realize construct build commit execute instantiate prototype scaffold footprint map zones "
    "draft",
)

POPULATE_REGION = EngineTool(
    "gen_populate_region",
    PopulateRegion,
    "Fill a region of the blockout, or all, with its biome's landmarks (hero tier), buildings, trees and props "
    "(medium) and undergrowth (decorative): on the ground, without overlaps, and clear of paths.",
    group="worldgen",
    timeout=_GENERATING_TIMEOUT,
    keywords="procedural generate scatter houses village decorate furnish dress clutter flesh bare empty "
    "barren sparse lively details district zone area town huts scenery sprinkle autofill inhabit",
)

MODIFY_BLOCKOUT = EngineTool(
    "gen_modify_blockout",
    ModifyBlockout,
    "Add, remove, resize or move a region of the blockout, or set its density. Positions are [x, z] in metres. "
    "What stands there changes on gen_regenerate, or at once with auto_regenerate.",
    group="worldgen",
    timeout=_GENERATING_TIMEOUT,
    keywords="layout zone area district quarter neighborhood biome expand enlarge shrink relocate shift "
    "denser sparser crowded thin spread village forest plan boundary footprint rearrange",
)

REGENERATE = EngineTool(
    "gen_regenerate",
    Regenerate,
    "Rebuild the regions that gen_modify_blockout changed, as one undo step. Entities that you made, edited or "
    "deleted stay so. Other regions are left alone, but for things whose ground or path has moved.",
    group="worldgen",
    timeout=_GENERATING_TIMEOUT,
    keywords="refresh update dirty procedural reroll redo repopulate recompute rerun reapply resync sync "
    "stale outdated pending layout district zones propagate recalculate remake rebake",
)

"""Where a player can walk."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import Vec3

_SURVEY_TIMEOUT = 300


class BuildNavmesh(Arguments):
    agent_radius: float = Field(0.3, ge=0, le=5)
    agent_height: float = Field(1.8, gt=0, le=100)
    max_slope: float = Field(45, ge=0, le=89, description="Degrees.")
    step_height: float = Field(0.4, ge=0, le=100, description="Also the deepest water that can be waded.")
    cell_size: float = Field(0.5, ge=0.05, le=10_000, description="A gap needs about one cell more than the agent.")

    @model_validator(mode="after")
    def _cells_suit_the_agent(self) -> Self:
        if self.agent_radius > 8 * self.cell_size:
            raise ValueError("cell_size must be at least an eighth of agent_radius")
        return self


class ValidateNavigability(Arguments):
    start: Vec3 | None = Field(None, alias="from", description="Left out: the player, or the largest walkable area.")
    to: Vec3 | None = Field(None, description="Left out, it checks the world as a whole.")
    check_all_regions: bool = Field(False, description="Also give a route to each walkable region of the blockout.")


class EditNavmesh(Arguments):
    action: Literal["block_area", "allow_area", "add_connection", "remove_connection"]
    position: Vec3 = Field(description="Where there are several floors, y picks one.")
    radius: float = Field(2, gt=0, le=50, description="Of the area, or how near the connections to remove must end.")
    connection_target: Vec3 | None = Field(None, description="The other end. add_connection needs it.")
    bidirectional: bool = True

    @model_validator(mode="after")
    def _a_connection_has_two_ends(self) -> Self:
        if self.action == "add_connection" and self.connection_target is None:
            raise ValueError("add_connection needs connection_target")
        if self.action.endswith("area") and self.connection_target is not None:
            raise ValueError(f"{self.action} takes no connection_target")
        return self


BUILD_NAVMESH = EngineTool(
    "gen_build_navmesh",
    BuildNavmesh,
    "Set the size of who walks in the 3D world, in metres, and measure the walkable area. The grid respects "
    "slopes, steps, headroom, water and obstacles, has a floor for each storey, and follows later edits by itself.",
    group="navigation",
    idempotent=True,
    timeout=_SURVEY_TIMEOUT,
    keywords="pathfinding walkability navigation grid bake nav ai agent npc radius clearance fit narrow "
    "coverage traversable climbable steep recast rebake compute giant width stairs",
)

VALIDATE_NAVIGABILITY = EngineTool(
    "gen_validate_navigability",
    ValidateNavigability,
    "Check that a player can walk between two points of the 3D world, or to all of its regions, pickups and "
    "characters. Returns the path, or where it breaks and what is in the way, with a map from above. It takes "
    "doors as open. If there is a player, its real jump counts.",
    group="navigation",
    read_only=True,
    verdict=["navigable"],
    timeout=_SURVEY_TIMEOUT,
    keywords="pathfinding reachable stuck blocked route navmesh connectivity accessible unreachable trapped "
    "isolated stranded deadend impassable obstructed gap reach exit goal maze solvable traverse softlock "
    "cutoff passable sealed narrow",
)

EDIT_NAVMESH = EngineTool(
    "gen_edit_navmesh",
    EditNavmesh,
    "Override the walkability grid: block or allow a circle, or add or remove a connection that marks a jump. "
    "Overrides are saved with the world, and change no geometry.",
    group="navigation",
    timeout=_SURVEY_TIMEOUT,
    keywords="pathfinding off-mesh link nogo forbid avoid exclude restrict unwalkable keepout offlimits "
    "shortcut climb hop leap gap carve ai npc nav nodes patch oneway",
)

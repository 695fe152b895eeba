"""Reading the world."""

from pydantic import Field

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.tools.entities import EntityName
from gamemcp_bevy.shared.values import Length, Name, Vec3


class Paged(Arguments):
    offset: int = Field(0, ge=0, description="The previous page's next_offset.")
    limit: int = Field(100, ge=0, le=500)


class SceneInfo(Paged):
    name_contains: str | None = Field(None, description="In any letter case.")
    entity_type: str | None = Field(
        None, description="A key of the result's `types`, or a component: light, behaviors."
    )
    parent: Name | None = Field(None, description="Only this entity's children.")
    near: Vec3 | None = Field(None, description="List the nearest to this point first.")
    radius: Length | None = Field(None, description="Only those within so many metres of near, or of the origin.")


SCENE_INFO = EngineTool(
    "gen_scene_info",
    SceneInfo,
    "Summarise the 3D world: counts, bounds in metres, camera, environment, and a page of entities in name order.",
    group="scene",
    read_only=True,
    keywords="list find objects hierarchy overview outliner contents inventory everything stuff exists placed "
    "built tree total stats summary extent big nearby census many",
)

ENTITY_INFO = EngineTool(
    "gen_entity_info",
    EntityName,
    "Everything about one entity of the 3D world: transform, world position and bounds in metres, material, "
    "parent, children and components. Use it to place something against another.",
    group="scene",
    read_only=True,
    keywords="inspect size details dimensions tall wide big height width coordinates location where "
    "properties stats measure extents color rotation scale bbox attributes examine facing",
)

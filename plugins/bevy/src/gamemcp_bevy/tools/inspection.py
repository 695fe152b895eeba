"""Reading the world."""

from pydantic import Field

from gamemcp import Arguments
from gamemcp_bevy.tools._forward import forward
from gamemcp_bevy.tools.entities import EntityName
from gamemcp_bevy.values import Name


class SceneInfo(Arguments):
    name_contains: str | None = Field(None, description="In any letter case.")
    entity_type: str | None = Field(None, description="One of the keys of the result's `types`, such as light.")
    parent: Name | None = Field(None, description="Only this entity's children.")
    offset: int = Field(0, ge=0, description="The previous page's next_offset.")
    limit: int = Field(100, ge=0, le=500)


TOOLS = [
    forward(
        "gen_scene_info",
        SceneInfo,
        "Summarise the 3D world: counts, bounds in metres, camera, environment, and a page of entities in name order.",
        group="scene",
        read_only=True,
        keywords="list find objects hierarchy",
    ),
    forward(
        "gen_entity_info",
        EntityName,
        "Everything about one entity of the 3D world: transform, world position and bounds in metres, material, "
        "parent, children and components. Use it to place something against another.",
        group="scene",
        read_only=True,
        keywords="inspect size details",
    ),
]

"""Looking at the world."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.limits import MAX_PICTURE_SIDE, MIN_PICTURE_SIDE
from gamemcp_bevy.shared.requirements import can_draw
from gamemcp_bevy.shared.tools import DRAWING_TIMEOUT, Arguments, EngineTool
from gamemcp_bevy.shared.values import Color, Name

PictureSide = Annotated[int, Field(ge=MIN_PICTURE_SIDE, le=MAX_PICTURE_SIDE)]

_RED = (1, 0, 0, 1)


class Screenshot(Arguments):
    width: PictureSide = 800
    height: PictureSide = 600
    wait_frames: int = Field(
        3, ge=0, le=600, description="Frames of animation to let pass first, 60 a second. Edits need none."
    )
    camera_angle: Literal["current", "top_down", "isometric", "front", "entity_focus"] = Field(
        "current", description="entity_focus frames highlight_entity; other angles, the whole world. The camera stays."
    )
    highlight_entity: Name | None = Field(None, description="Coloured, with its children, in this picture only.")
    highlight_color: Color = Field(_RED, description="An alpha of 0 keeps its own colours.")
    include_annotations: bool = Field(False, description="Write the names of up to 40 entities on the picture.")
    animation_time: float | None = Field(None, ge=0, le=1e6, description="Seconds into the clips that models play.")

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if self.camera_angle == "entity_focus" and self.highlight_entity is None:
            raise ValueError("entity_focus needs highlight_entity, the entity to frame")
        if self.highlight_entity is None and self.highlight_color != _RED:
            raise ValueError("highlight_color needs highlight_entity, the entity to colour")
        return self


SCREENSHOT = EngineTool(
    "gen_screenshot",
    Screenshot,
    "Render the 3D world in Bevy and return the picture, with every edit so far. Look after each stage of "
    "building. Sizes are in pixels.",
    group="scene",
    read_only=True,
    available=can_draw,
    timeout=DRAWING_TIMEOUT,
    keywords="see image view capture photo snapshot pic screencap screengrab shot peek glimpse preview visual "
    "eyeball appearance overhead aerial isometric angle birdseye highlight progress snap",
)

"""Looking at the world."""

from typing import Annotated, Literal

from pydantic import Field

from gamemcp import Arguments
from gamemcp_bevy.limits import MAX_PICTURE_SIDE, MIN_PICTURE_SIDE
from gamemcp_bevy.tools._forward import DRAWING_TIMEOUT, forward

PictureSide = Annotated[int, Field(ge=MIN_PICTURE_SIDE, le=MAX_PICTURE_SIDE)]


class Screenshot(Arguments):
    width: PictureSide = 800
    height: PictureSide = 600
    wait_frames: int = Field(3, ge=0, le=600, description="Frames of animation to let pass first. Edits need none.")
    camera_angle: Literal["current", "top_down", "isometric", "front"] = Field(
        "current", description="All but current frame the whole world, and leave the camera where it is."
    )


TOOLS = [
    forward(
        "gen_screenshot",
        Screenshot,
        "Render the 3D world in Bevy and return the picture, with every edit so far. Look after each stage of "
        "building. Sizes are in pixels.",
        group="scene",
        read_only=True,
        timeout=DRAWING_TIMEOUT,
        keywords="see image view capture photo",
    ),
]

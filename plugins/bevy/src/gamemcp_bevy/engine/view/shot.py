"""A request for a picture, and the picture."""

import io
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.staging import Camera

NO_FOG_KEY = "no_fog"
"""In a frame's extras: draw it without the world's fog, and without the land beyond its terrain."""
CLIP_SECONDS_KEY = "clip_seconds"
"""In a frame's extras: the time within every clip that is playing."""


@dataclass(frozen=True, slots=True)
class Shot:
    """What to draw.

    Attributes:
        camera: None is the frame's camera, else the window's, else the world's own.
        world: None is the live world. Any other is drawn out of the window's sight.
        frame: None is what the directors make of the live world, and nothing for another world.
        wait_frames: Frames for which the directors run first, at 60 a second without a window.
        retouch: Gives a changed copy of the frame to draw. It runs with the world's lock held.
    """

    width: int = 800
    height: int = 600
    camera: Camera | None = None
    world: World | None = None
    frame: Frame | None = None
    wait_frames: int = 0
    retouch: Callable[[Frame], Frame] | None = None


@dataclass(frozen=True, slots=True)
class Picture:
    """An RGB image, the pose it was taken from, and the moment that it shows."""

    image: Image.Image
    camera: Camera
    frame: Frame

    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.image.save(buffer, "PNG", compress_level=3)
        return buffer.getvalue()

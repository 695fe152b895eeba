"""An off-screen camera whose pictures are provably fresh.

Pixels come back from the GPU a varying number of updates late, stale frames look like any other,
and a new camera's first frames are empty. So the wanted frame is marked: one corner pixel of UI
gets a colour not used lately, and only a picture that carries it is accepted.
"""

import itertools

from PIL import Image
from pybevy import ecs as bevy
from pybevy import image as bevy_image
from pybevy._internal.render_readback import poll_readback_frame  # type: ignore[attr-defined]
from pybevy.assets import Assets
from pybevy.camera import RenderTarget, Viewport
from pybevy.math import UVec2
from pybevy.ui import BackgroundColor, GlobalZIndex, Node, PositionType, Val

from gamemcp_bevy.engine.view import convert
from gamemcp_bevy.engine.view.eye import Eye

_marks = itertools.cycle(itertools.product(range(20, 256, 24), repeat=3))


class OffscreenCamera:
    def __init__(self, ecs: bevy.World, size: tuple[int, int]) -> None:
        """A camera cannot change to a target of another size, so each size needs a new one."""
        self.size = size
        target = ecs.resource(Assets[bevy_image.Image]).add(bevy_image.Image.new_render_target(*size))
        self.eye = Eye(ecs, size, RenderTarget.image(target))
        corner = Node()
        corner.position_type = PositionType.Absolute
        corner.left = corner.top = Val.px(0)
        corner.width = corner.height = Val.px(1)
        self._corner = ecs.spawn(corner, GlobalZIndex(2**31 - 1)).set_parent(self.eye.ui_root).id()
        self._mark: tuple[int, ...] = ()

    def draw_frame(self, ecs: bevy.World, *, keep: bool) -> None:
        """Draw this frame; with `keep`, it is the one that `read_picture` will return."""
        self._draw(ecs, self.size)
        if keep:
            self._mark = next(_marks)
            ecs.entity(self._corner).insert(BackgroundColor(convert.color([*(c / 255 for c in self._mark), 1])))

    def draw_corner(self, ecs: bevy.World) -> None:
        """Draw this frame into a few pixels, which readies everything for the next at a fraction of the cost."""
        self._draw(ecs, (max(self.size[0] // 16, 8), max(self.size[1] // 16, 8)))

    def skip_frame(self, ecs: bevy.World) -> None:
        """Draw nothing in this frame."""
        self.eye.settings(ecs).is_active = False

    def read_picture(self, ecs: bevy.World) -> Image.Image | None:
        """The kept frame, once it has arrived. Updates are cheap meanwhile, as nothing is drawn."""
        self.skip_frame(ecs)
        pixels = poll_readback_frame(self.eye.id.to_bits())
        if pixels is None or any(abs(got - want) > 2 for got, want in zip(pixels[:3], self._mark, strict=True)):
            return None
        image = Image.frombytes("RGB", self.size, pixels, "raw", "RGBX")
        image.paste(image.crop((1, 0, 2, 1)), (0, 0))
        return image

    def close(self, ecs: bevy.World) -> None:
        self.eye.close(ecs)
        poll_readback_frame(self.eye.id.to_bits())  # Its last frame stays in memory until polled.

    def _draw(self, ecs: bevy.World, size: tuple[int, int]) -> None:
        settings = self.eye.settings(ecs)
        settings.is_active, settings.viewport = True, Viewport(UVec2(0, 0), UVec2(*size))

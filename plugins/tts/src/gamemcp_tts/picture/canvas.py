"""A picture that is drawn at twice its size and then shrunk, which smooths its edges."""

import contextlib
import io
from collections.abc import Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from gamemcp_tts.picture.outlines import Point

Box = tuple[float, float, float, float]
Color = tuple[int, ...]

_ZOOM = 2
# One of these is on most machines, and has far more letters than the one that comes with Pillow.
_FONTS = ("segoeui.ttf", "DejaVuSans.ttf", "Arial Unicode.ttf", "Arial.ttf", "NotoSans-Regular.ttf")


class Canvas:
    """Takes coordinates in pixels of the finished picture."""

    def __init__(self, size: tuple[int, int], background: Color) -> None:
        self._image = Image.new("RGB", (size[0] * _ZOOM, size[1] * _ZOOM), background)
        self._draw = ImageDraw.Draw(self._image, "RGBA")

    def polygon(self, points: Sequence[Point], fill: Color | None, edge: Color, width: float = 1) -> None:
        if fill is not None:
            self._draw.polygon(_zoomed(points), fill)
        self.line([*points, *points[:2]], edge, width)

    def line(self, points: Sequence[Point], color: Color, width: float = 1) -> None:
        self._draw.line(_zoomed(points), color, round(width * _ZOOM))

    def box(self, box: Box, fill: Color, radius: float = 0) -> None:
        self._draw.rounded_rectangle(_zoomed([box[:2], box[2:]]), radius * _ZOOM, fill)

    def text(self, at: Point, text: str, size: int, color: Color, anchor: str) -> None:
        self._draw.text(_zoomed([at])[0], " ".join(text.split()), color, _font(size), anchor)

    def as_png(self) -> bytes:
        self._image.reduce(_ZOOM).save(encoded := io.BytesIO(), "PNG")
        return encoded.getvalue()


def text_width(text: str, size: int) -> float:
    return float(_font(size).getlength(" ".join(text.split()))) / _ZOOM


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, size * _ZOOM)
    return ImageFont.load_default(size * _ZOOM)


def _zoomed(points: Sequence[Point]) -> list[Point]:
    return [(x * _ZOOM, y * _ZOOM) for x, y in points]

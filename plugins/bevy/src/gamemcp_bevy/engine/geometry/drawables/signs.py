"""Signs: text on a flat panel that reads from both sides."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from gamemcp_bevy.engine.geometry.lettering import font, letter, wrap
from gamemcp_bevy.engine.geometry.mesh import make_mesh
from gamemcp_bevy.engine.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.interface import Sign

_METRES_PER_POINT = 1 / 80
_PIXELS_PER_EM = 48
_WIDEST_EMS = 60
_LONGEST_SIDE_PIXELS = 4_000


@drawable(Sign)
def sign_parts(world: World, entity: Entity, sign: Sign) -> list[Part]:
    return [_panel(sign)]


@lru_cache(maxsize=256)
def _panel(sign: Sign) -> Part:
    em = sign.font_size * _METRES_PER_POINT
    lines = wrap(sign.text, _PIXELS_PER_EM, _PIXELS_PER_EM * (sign.max_width / em if sign.max_width else _WIDEST_EMS))
    longest = max(*map(font(_PIXELS_PER_EM).getlength, lines), 1.3 * _PIXELS_PER_EM * len(lines))
    pixels = max(int(_PIXELS_PER_EM * min(_LONGEST_SIDE_PIXELS / longest, 1)), 2)
    text = letter(lines, pixels, sign.color, centred=True, outlined=sign.background_color is None)
    margin = pixels // 3
    image = Image.new("RGBA", (text.width + 2 * margin, text.height + margin))
    if sign.background_color:
        ImageDraw.Draw(image).rounded_rectangle((0, 0, *image.size), margin / 2, sign.background_color)
    image.alpha_composite(text, (margin, margin // 2))
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=3)
    front = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (*image.size, 0) * (em / pixels / 2)
    uvs = [(0, 1), (1, 1), (1, 0), (0, 0)]
    mesh = make_mesh([*front, *front * (-1, 1, 1)], [0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7], uvs=uvs * 2)
    surface = Surface(color=(1, 1, 1, 1), alpha_mode="blend", unlit=True, texture=png.getvalue())
    return Part(mesh, surface, solid=False, casts_shadow=False)

"""The pieces of the screen's UI, each drawn as one small picture."""

import math
from typing import NamedTuple

from PIL import Image, ImageDraw

from gamemcp_bevy.engine.geometry.lettering import letter, wrap
from gamemcp_bevy.engine.memory import cached_up_to

GOLD = "#ffd24a"
_CHOICE_COLOR = "#9fd8ff"
_RED = "#f0424f"
_ICON_PIXELS = 100


class Card(NamedTuple):
    """Lengths are in UI pixels.

    Attributes:
        widest: The text wraps to stay within this.
        fills: Whether it is that wide even if its text is not.
        bar: How full a bar under the text is, from 0 to 1.
    """

    text: str
    font_size: float
    widest: float
    color: str = "#ffffff"
    background: str = "#10141cc8"
    heading: str = ""
    footer: str = ""
    icon: str = "none"
    bar: float | None = None
    border: str | None = None
    centred: bool = False
    fills: bool = False


@cached_up_to(64, lambda image: 4 * image.width * image.height)
def draw_card(card: Card, density: float = 1.0) -> Image.Image:
    """`density` is the screen's pixels for each UI pixel."""
    pixels = max(round(card.font_size * density), 4)
    margin = round(pixels * (0.6 if card.heading or card.fills else 0.25))
    side = margin + pixels // 4
    icon = None if card.icon == "none" else _icon(card.icon, round(pixels * (2 if card.heading else 1.2)))
    indent = icon.width + pixels // 2 if icon else 0
    widest = round(card.widest * density)
    room = max(widest - 2 * side - indent - 4, pixels)
    is_bare = len(card.background) == 9 and int(card.background[7:], 16) < 64
    blocks = [
        letter(wrap(text, pixels, room), pixels, color, centred=card.centred, outlined=is_bare)
        for text, color in ((card.heading, GOLD), (card.text or " ", card.color), (card.footer, _CHOICE_COLOR))
        if text
    ]
    if card.bar is not None:
        blocks.append(_bar(card.bar, max(blocks[0].width, 6 * pixels), pixels // 2))
    gap = pixels // 5
    inner = indent + max(block.width for block in blocks)
    width = max(widest, 1) if card.fills else inner + 2 * side
    image = Image.new("RGBA", (width, sum(block.height + gap for block in blocks) - gap + 2 * margin))
    radius = 0 if card.fills and card.centred else pixels / 3
    outline = (0, 0, width - 1, image.height - 1)
    ImageDraw.Draw(image).rounded_rectangle(outline, radius, card.background, card.border, round(2 * density))
    left, top = max((width - inner) // 2, 0) if card.centred else side, margin
    if icon:
        image.alpha_composite(icon, (left, max((image.height - icon.height) // 2, 0)))
    for block in blocks:
        image.alpha_composite(block, (left + indent, top))
        top += block.height + gap
    return image


def _bar(share: float, width: int, height: int) -> Image.Image:
    image = Image.new("RGBA", (width, height), "#ffffff30")
    image.paste(_RED, (0, 0, round(width * min(max(share, 0), 1)), height))
    return image


def _icon(name: str, pixels: int) -> Image.Image:
    image = Image.new("RGBA", (_ICON_PIXELS, _ICON_PIXELS))
    draw = ImageDraw.Draw(image)
    match name:
        case "star":
            points = [(math.pi * point / 5, 21 if point % 2 else 50) for point in range(10)]
            draw.polygon([(50 + r * math.sin(angle), 54 - r * math.cos(angle)) for angle, r in points], GOLD)
        case "coin":
            draw.ellipse((4, 4, 96, 96), GOLD, "#c98a12", 10)
            draw.rectangle((44, 28, 56, 72), "#c98a12")
        case "key":
            draw.ellipse((0, 26, 46, 72), None, GOLD, 12)
            for box in ((42, 43, 99, 55), (68, 55, 78, 72), (88, 55, 99, 76)):
                draw.rectangle(box, GOLD)
        case "heart":
            draw.ellipse((2, 8, 54, 60), _RED)
            draw.ellipse((46, 8, 98, 60), _RED)
            draw.polygon([(8, 51), (50, 36), (92, 51), (50, 95)], _RED)
        case _:
            draw.polygon([(50, 4), (99, 92), (1, 92)], "#ff9f1c")
            for box in ((45, 32, 55, 66), (45, 73, 55, 84)):
                draw.rectangle(box, "#201400")
    return image.resize((pixels, pixels), Image.Resampling.LANCZOS)

"""Text as pictures, in the one font of signs and the screen."""

import importlib.resources
import io
import math
import unicodedata
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from gamemcp import ToolError

_LINE_EMS = 1.3
_NO_CHARACTER = "\U0010ffff"
_chosen: bytes | None = None


def use_font(path: Path) -> None:
    """Replace the default font. Call it before anything is drawn."""
    global _chosen
    try:
        data = path.expanduser().read_bytes()
        ImageFont.truetype(io.BytesIO(data), 16)
    except OSError as error:
        raise ToolError(
            "invalid_font",
            f"bevy.font names {path}, which cannot be read as a font: {error.strerror or error}. "
            "Give the full path of a .ttf, .otf or .ttc file, or remove the setting.",
            cause="config",
        ) from error
    _chosen = data


@lru_cache(maxsize=32)
def font(pixels: int) -> ImageFont.FreeTypeFont:
    if _chosen is not None:
        return ImageFont.truetype(io.BytesIO(_chosen), pixels)
    file = importlib.resources.files("fontpkg_open_sans") / "files" / "OpenSans[wdth,wght].ttf"
    default = ImageFont.truetype(io.BytesIO(file.read_bytes()), pixels)
    default.set_variation_by_name("SemiBold")
    return default


def missing_characters(text: str) -> str:
    """Those that the font would draw as empty boxes."""
    face = font(24)
    box = bytes(face.getmask(_NO_CHARACTER))
    characters = dict.fromkeys(unicodedata.normalize("NFC", text))
    return "".join(c for c in characters if not c.isspace() and bytes(face.getmask(c)) == box)


def wrap(text: str, pixels: int, width: float) -> list[str]:
    """Lines no wider than `width`, broken at spaces where there are any."""
    measure, lines = font(pixels).getlength, []
    for paragraph in unicodedata.normalize("NFC", text).expandtabs(4).splitlines():
        line = ""
        for word in paragraph.split(" "):
            if line and measure(f"{line} {word}") <= width:
                line = f"{line} {word}"
                continue
            lines += [line] if line else []
            line = ""
            for character in word if measure(word) > width else [word]:
                if line and measure(line + character) > width:
                    lines.append(line)
                    line = ""
                line += character
        lines.append(line)
    return lines or [""]


def letter(lines: list[str], pixels: int, color: str, *, centred: bool, outlined: bool) -> Image.Image:
    """Lines on a clear ground. An outline keeps them readable against any background."""
    face, pitch = font(pixels), round(pixels * _LINE_EMS)
    stroke = max(round(pixels / 16), 1) if outlined else 0
    width = math.ceil(max(map(face.getlength, lines))) + 2 * stroke + 1
    image = Image.new("RGBA", (width, pitch * len(lines)), (0, 0, 0, 0) if outlined else f"{color[:7]}00")
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        at = (width / 2 if centred else stroke, pitch * (row + 0.5))
        draw.text(at, line, color, face, "mm" if centred else "lm", stroke_width=stroke, stroke_fill="#000000c0")
    return image

"""Textures: checking the files that users bring, and packing pixels for the graphics card."""

import io
import struct
from collections.abc import Sequence

from PIL import Image

from gamemcp import ToolError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
MAX_IMAGE_PIXELS = 8192 * 8192
DRAWN_SIDE = 2048
"""A larger texture is drawn from a copy of this size."""

_KTX2 = b"\xabKTX 20\xbb\r\n\x1a\n"
_OTHER_KINDS = {_KTX2: "KTX2", b"\xabKTX 11": "KTX", b"DDS ": "DDS", b"sB\x13\0": "Basis", b"v/1\x01": "OpenEXR"}
_RGBA_8, RGBA_16_FLOAT = 37, 97
"""Vulkan's numbers for these formats."""


def open_image(data: bytes, name: str) -> Image.Image:
    """Decode a PNG, JPEG or WebP file. Raises ValueError for a damaged one, and refuses other kinds by name."""
    try:
        kind = next((kind for start, kind in _OTHER_KINDS.items() if data.startswith(start)), None)
        if kind is None and (image := Image.open(io.BytesIO(data))).format in ("PNG", "JPEG", "MPO", "WEBP"):
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            return image
    except Image.DecompressionBombError as error:
        message = f"{name} has more than {MAX_IMAGE_PIXELS:,} pixels, which is the limit. Scale it down."
        raise ToolError("too_large", message) from error
    except (OSError, SyntaxError) as error:
        raise ValueError(f"{name} is not a whole PNG, JPEG or WebP file") from error
    message = f"{name} is a {kind or image.format} file, which game-mcp does not read. Convert it to PNG or JPEG."
    raise ToolError("unsupported_image", message)


def media_type(data: bytes) -> str:
    """Of a file that `open_image` takes."""
    return "image/png" if data.startswith(b"\x89PNG") else "image/webp" if data.startswith(b"RIFF") else "image/jpeg"


def mipmapped(data: bytes, longest_side: int = DRAWN_SIDE) -> bytes:
    """An image as KTX2 with all its smaller sizes. Bevy makes none, and without them distant textures sparkle."""
    image = open_image(data, "a texture")
    if image.mode.startswith("I"):
        image = image.point(lambda value: value / 257)  # Converting 16 bits would clip them.
    shrink = min(longest_side / max(image.size), 1)
    # Bevy takes an image of one row for a line, which no material can use.
    size = first = max(round(image.width * shrink), 1), max(round(image.height * shrink), 2)
    bands: Sequence[Image.Image] = image.convert("RGBA").split()  # Together, they would be weighted by alpha.
    levels = []
    for _ in range(max(first).bit_length()):
        bands = [band.resize(size, Image.Resampling.BOX) for band in bands]
        levels.append(Image.merge("RGBA", bands).tobytes())
        size = max(size[0] // 2, 1), max(size[1] // 2, 1)
    return pack_ktx2(_RGBA_8, first, levels)


def pack_ktx2(vulkan_format: int, size: tuple[int, int], levels: Sequence[bytes], faces: int = 1) -> bytes:
    """As much of KTX2 as Bevy reads. The levels begin with the largest, and each holds all its faces."""
    description = 80 + 24 * len(levels)
    head = _KTX2 + struct.pack("<13I2Q", vulkan_format, 1, *size, 0, 0, faces, len(levels), 0, description, 4, *[0] * 4)
    offset = description + 8
    for level in levels:
        head += struct.pack("<3Q", offset, len(level), len(level))
        offset += len(level)
    return b"".join([head, struct.pack("<2I", 4, 0), *levels])

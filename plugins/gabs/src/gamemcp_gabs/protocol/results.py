"""Turning what a game answers into a result."""

import base64
import contextlib
import re
from typing import Any

from gamemcp import Media, Result

MAX_NESTING = 100
MAX_IMAGES = 16
_SHORTEST_IMAGE = 32
_DATA_URI = re.compile(r"data:image/[\w.+-]+;base64,")
# How each format's signature reads in base64, and in bytes.
_STARTS = ("iVBORw0KGg", "/9j/", "R0lGOD", "UklGR", "data:image/")
_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


def is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        if not level:
            return False
        groups = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for group in groups for child in group if type(child) in (dict, list)]
    return bool(level)


def as_result(answer: Any) -> Result:
    """The game's object, or `{"value": ...}`. GABP has no picture type, so pictures are known by their bytes."""
    value = answer if isinstance(answer, dict) else {"value": answer}
    images: list[Media] = []
    _lift_images(value, images)
    return Result(value, images)


def _lift_images(node: Any, images: list[Media]) -> None:
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if type(child) is str:
            if child.startswith(_STARTS) and len(images) < MAX_IMAGES and (image := _decode_image(child)):
                images.append(image)
                node[key] = f"[image {len(images)}]"
        elif type(child) in (dict, list):
            _lift_images(child, images)


def _decode_image(text: str) -> Media | None:
    header = _DATA_URI.match(text)
    with contextlib.suppress(ValueError):
        data = base64.b64decode("".join(text[header.end() if header else 0 :].split()), validate=True)
        for mime_type, signature in _SIGNATURES.items():
            if len(data) >= _SHORTEST_IMAGE and signature.match(data):
                return Media(data, mime_type)
    return None

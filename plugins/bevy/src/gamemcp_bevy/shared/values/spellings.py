"""The other ways in which callers write a vector or a colour, where they have one meaning."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BeforeValidator

_HEX = re.compile(r"#?([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_SURELY_A_BYTE = 16
"""A colour with a whole channel this high is from 0 to 255. A lower one could be meant as very bright."""
_COLOR_FORM = 'write [r, g, b] or [r, g, b, a], each 0 to 1, or hex such as "#2389da"'


def vector(*forms: Sequence[str], uniform: bool = False) -> BeforeValidator:
    """Takes {"x": 1, "y": 2, "z": 3} and "1,2,3" for a list.

    Args:
        forms: The axes that may be given, such as "xyz" and "xz".
        uniform: One number stands for every axis.
    """
    lengths = {len(form) for form in forms}
    advice = " or ".join(f"[{', '.join(form)}]" for form in forms) + (", or one number for all" if uniform else "")

    def as_list(value: Any) -> Any:
        if type(value) in (list, tuple) and len(value) in lengths:
            return value
        numbers = _numbers(value, forms)
        if uniform and len(numbers) == 1:
            return numbers * len(forms[0])
        if len(numbers) not in lengths:
            raise ValueError(f"write {advice}")
        return numbers

    return BeforeValidator(as_list)


def color_channels(value: Any) -> Any:
    """Three or four sRGB channels from 0 to 1."""
    channels = _named_color(value) or _numbers(value, ("rgb", "rgba"))
    if len(channels) in (3, 4) and all(isinstance(channel, int | float) for channel in channels):
        if max(channels[:3]) >= _SURELY_A_BYTE and all(channel % 1 == 0 for channel in channels[:3]):
            # CSS gives such a colour an alpha from 0 to 1.
            channels = [c / 255 if place < 3 or c > 1 else c for place, c in enumerate(channels)]
        if all(0 <= channel <= 1 for channel in channels):
            return channels
    raise ValueError(_COLOR_FORM)


def glow_channels(value: Any) -> Any:
    """Numbers are linear already, and may exceed 1. Hex and names are sRGB."""
    if named := _named_color(value):
        return [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in named[:3]] + named[3:]
    if len(channels := _numbers(value, ("rgb", "rgba"))) not in (3, 4):
        raise ValueError('write linear [r, g, b], which may exceed 1, or hex such as "#ff8800"')
    return channels


def color_hex(value: Any) -> str:
    """#rrggbb or #rrggbbaa."""
    return "#" + bytes(round(255 * channel) for channel in color_channels(value)).hex()


def _named_color(value: Any) -> list[float]:
    """From hex or a CSS name. Empty for anything else."""
    if not isinstance(value, str):
        return []
    text = value.strip().lower()
    if hexadecimal := _HEX.fullmatch(text):
        digits = hexadecimal[1] if len(hexadecimal[1]) > 4 else "".join(2 * digit for digit in hexadecimal[1])
        return [byte / 255 for byte in bytes.fromhex(digits)]
    from PIL import ImageColor  # The server starts without it.

    try:
        return [byte / 255 for byte in ImageColor.getrgb(text)]
    except ValueError:
        return []


def _numbers(value: Any, forms: Sequence[Sequence[str]]) -> list[Any]:
    """Empty if the value is in none of the forms."""
    if isinstance(value, dict):
        given = {str(key).lower(): number for key, number in value.items()}
        return next(([given[axis] for axis in form] for form in forms if given.keys() == set(form)), [])
    if isinstance(value, int | float):
        return [] if isinstance(value, bool) else [value]
    try:
        if isinstance(value, str):
            return [float(part) for part in re.split(r"\s*,\s*|\s+", value.strip("[]() "))]
        return list(value)
    except (TypeError, ValueError):
        return []

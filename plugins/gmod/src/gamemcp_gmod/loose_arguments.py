"""Other ways in which models write our arguments, where each has one meaning. The core reads vectors itself."""

import re
from collections.abc import Mapping
from typing import Any

_ANGLE_AXES = (("p", "y", "r"), ("pitch", "yaw", "roll"))
_HEX_COLOR = re.compile(r"#((?:[0-9a-fA-F]{2}){3,4})")
# Results call an entity's number `index`, and tools take it under either name.
_OTHER_NAMES = {"entindex": "index", "index": "entindex"}


def normalized(properties: Mapping[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments in the forms that the schema asks for. What cannot be read is left for validation to refuse."""
    result = {}
    for given_name, value in arguments.items():
        other = _OTHER_NAMES.get(given_name, "")
        name = other if given_name not in properties and other in properties and other not in arguments else given_name
        if name != "parent" or value != "":
            result[name] = _value(name, value)
        elif "index" in properties:
            # No parent, for an entity that may have one.
            result[name] = -1
    return result


def _value(name: str, value: Any) -> Any:
    if name == "on_player" and type(value) is int:
        return str(value)
    if name == "press" and isinstance(value, str) and value.isalnum():
        return [value]
    if name == "angles" and isinstance(value, dict):
        return next(([value[axis] for axis in axes] for axes in _ANGLE_AXES if set(axes) == value.keys()), value)
    if name.endswith("color") and isinstance(value, str) and (digits := _HEX_COLOR.fullmatch(value.strip())):
        # A player's colours run from 0 to 1.
        return [channel / (1 if name == "color" else 255) for channel in bytes.fromhex(digits[1])]
    return value

"""The forms in which models send a vector or a colour, turned into the text that the editor takes."""

from collections.abc import Mapping
from typing import Any

_NUMBERS_AS_TEXT = {"position", "angles", "scale", "from", "to", "tint"}
_AXES = (("x", "y", "z"), ("pitch", "yaw", "roll"), ("r", "g", "b"), ("r", "g", "b", "a"))


def as_editor_takes(schema: Mapping[str, Any], arguments: Any) -> Any:
    """Only where the schema asks for text, at any depth."""
    if isinstance(arguments, list) and isinstance(schema.get("items"), Mapping):
        return [as_editor_takes(schema["items"], item) for item in arguments]
    if not isinstance(arguments, dict) or not isinstance(properties := schema.get("properties"), Mapping):
        return arguments
    converted = dict(arguments)
    for key, value in arguments.items():
        if isinstance(own := properties.get(key), Mapping):
            as_text = own.get("type") == "string" and key.lower() in _NUMBERS_AS_TEXT
            converted[key] = _joined(key.lower(), value) if as_text else as_editor_takes(own, value)
    return converted


def _joined(name: str, value: Any) -> Any:
    numbers = [value] * 3 if name == "scale" and not isinstance(value, list | dict) else value
    if isinstance(value, dict):
        numbers = next(([value[axis] for axis in axes] for axes in _AXES if value.keys() == set(axes)), None)
    if not isinstance(numbers, list) or not all(type(number) in (int, float) for number in numbers):
        return value
    if name == "tint":
        # Above 1 they may be bytes or a bright colour.
        return ",".join(map(str, [*numbers, 1][:4])) if len(numbers) in (3, 4) and max(numbers) <= 1 else value
    return ",".join(map(str, numbers)) if len(numbers) == 3 else value

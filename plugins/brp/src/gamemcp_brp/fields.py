"""Follows a caller's path, such as `translation.x`, through a value's JSON and its Rust type together."""

import re
from dataclasses import dataclass
from typing import Any, Final

from gamemcp import ToolError, did_you_mean
from gamemcp_brp.registry import Registry, Shape, without_modules

# Stands for a value that the game cannot write as JSON, such as one with an asset handle in it.
UNREADABLE: Final[Any] = type("Unreadable", (), {})()
_TOKEN = re.compile(r"\[[^\]]*\]|[^.\[\]]+")
_AXES = ("x", "y", "z", "w")
# These are flat lists of numbers in JSON, with the translation last.
_AFFINES = {"glam::Affine3A": (slice(9, 12), "glam::Vec3A"), "glam::Affine2": (slice(4, 6), "glam::Vec2")}


@dataclass(frozen=True)
class Step:
    """One level of a value.

    Attributes:
        key: Its place in the JSON above, or None where JSON has no level for it.
        access: Its part of Bevy's field path, or None where that cannot reach it.
    """

    key: str | int | slice | None
    access: str | None
    type: str
    value: Any


def follow(registry: Registry, type_path: str, value: Any, path: str) -> list[Step]:
    """The steps from the whole value, which is the first, to the field."""
    steps = [Step(None, "", type_path, value)]
    tokens = _TOKEN.findall(path.strip())
    while tokens:
        step, consumed = _step(registry.shape(steps[-1].type), steps[-1], tokens[0].strip())
        steps.append(step)
        del tokens[:consumed]
    return steps


def read(registry: Registry, type_path: str, value: Any, path: str) -> Step:
    step = follow(registry, type_path, value, path)[-1]
    if step.value is UNREADABLE:
        raise ToolError("unknown_field", f"{registry.short(type_path)} has no readable {path}.", executed=False)
    return step


def with_field(steps: list[Step], new: Any) -> Any:
    """The value of the first step, with that of the last replaced."""
    for above, step in zip(steps[-2::-1], steps[:0:-1], strict=True):
        if above.value is UNREADABLE:
            return UNREADABLE
        if step.key is not None:
            changed = above.value.copy()
            changed[step.key] = new
            new = changed
    return new


def _step(shape: Shape, above: Step, token: str) -> tuple[Step, bool]:
    """The next step, and whether it used the token up."""
    word, value = token.strip("[]\"'"), above.value
    if shape.kind in ("Newtype", "Option"):
        if value is None:
            raise _no_field(above, word, "It is null: set it whole.")
        return Step(None, ".0", shape.item, value), token == "0"
    if shape.kind == "Enum":
        if not isinstance(value, dict) or len(value) != 1 or (variant := next(iter(value))) not in shape.fields:
            raise _no_field(above, word, f"It is {value if isinstance(value, str) else 'an enum'}: set it whole.")
        return Step(variant, "", shape.fields[variant], value[variant]), word == variant
    if above.type in _AFFINES:
        if word != "translation":
            raise _no_field(above, word, "Only its translation can be named.")
        place, vector = _AFFINES[above.type]
        return Step(place, ".translation", vector, value[place] if isinstance(value, list) else UNREADABLE), True
    if shape.kind == "Map" or (shape.kind == "Unknown" and isinstance(value, dict) and word in value):
        return Step(word, None, shape.item, _part(value, word)), True
    if shape.kind == "Struct" and word in shape.fields:
        return Step(word, f".{word}", shape.fields[word], _part(value, word)), True
    index = int(word) if re.fullmatch("[0-9]{1,9}", word) else _AXES.index(word) if word in _AXES else None
    names = list(shape.fields)
    if index is not None and index < len(names) and (shape.kind == "Vector" or word == names[index]):
        return Step(index, f".{names[index]}", shape.fields[names[index]], _part(value, index)), True
    if index is not None and (shape.kind == "Unknown" or (shape.kind in ("List", "Array") and word not in _AXES)):
        if value is not UNREADABLE and _part(value, index) is UNREADABLE:
            raise _no_field(above, word, "There is no such item: set the whole list to add one.")
        return Step(index, f"[{index}]", shape.item, _part(value, index)), True
    known = names or (list(value) if isinstance(value, dict) else [])
    raise _no_field(above, word, f"{did_you_mean(word, known)} Its fields are: {', '.join(known) or 'none'}.".strip())


def _part(value: Any, key: str | int) -> Any:
    if isinstance(key, str):
        return value.get(key, UNREADABLE) if isinstance(value, dict) else UNREADABLE
    return value[key] if isinstance(value, list) and key < len(value) else UNREADABLE


def _no_field(above: Step, word: str, advice: str) -> ToolError:
    owner = without_modules(above.type) or "The value"
    return ToolError("unknown_field", f"{owner} has no field '{word[:100]}'. {advice}", executed=False)

"""Turns a caller's value into the JSON that Bevy takes for a type, or says which field is wrong.

The game refuses most wrong values by itself, though without naming the field. A missing field can make it panic.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from gamemcp import NextAction, ToolError, did_you_mean
from gamemcp_brp import examples
from gamemcp_brp.fields import UNREADABLE
from gamemcp_brp.registry import ENTITY, TRANSFORM, Registry, Shape, without_modules

MAX_DEPTH = 64
_LARGEST = {"f32": 3.4028235e38, "f64": 1.7976931348623157e308}
_COLOR = "bevy_color::color::Color"
_HEX_COLOR = re.compile(r"#([0-9a-fA-F]{2})([0-9a-fA-F]{2})([0-9a-fA-F]{2})([0-9a-fA-F]{2})?")


class _WrongError(Exception):
    """What is wrong with the value at hand, as the end of a sentence."""


class Converter:
    """For the values of one call.

    Args:
        entity_id: Gives the id of an entity that exists, for a name or an id.

    Attributes:
        doubt: The first fault within a type that reads its own JSON. Only the game can say whether it is one.
        shrinks: Whether a list, set or map loses items, which Bevy's change in place would leave there.
    """

    def __init__(self, registry: Registry, entity_id: Callable[[str], int]) -> None:
        self.doubt: ToolError | None = None
        self.shrinks = False
        self._registry = registry
        self._entity_id = entity_id
        self._depth = 0
        self._unsure = 0

    def convert(self, value: Any, path: str, place: str, current: Any = UNREADABLE) -> Any:
        """`place` names the value in errors. Fields that are left out keep what they have in `current`."""
        if self._depth > MAX_DEPTH:
            raise ToolError("too_large", f"The value is nested more than {MAX_DEPTH} deep.", executed=False)
        shape = self._registry.shape(path)
        own_format = "Deserialize" in shape.traits and shape.kind != "Value"
        self._depth += 1
        self._unsure += own_format
        try:
            return self._converted(_loosened(value, path, shape, place), path, shape, place, current)
        except _WrongError as fault:
            error = self._refusal(place, str(fault), path, current)
            if not self._unsure:
                raise error from None
            self.doubt = self.doubt or error
            return value
        finally:
            self._depth -= 1
            self._unsure -= own_format

    def _converted(self, value: Any, path: str, shape: Shape, place: str, current: Any) -> Any:
        if path == ENTITY:
            _expect(isinstance(value, str | int), "an entity's name or id")
            return self._entity_id(str(value))
        match shape.kind:
            case "Option":
                return None if value in (None, "null") else self.convert(value, shape.item, place, current)
            case "Newtype":
                return self.convert(value, shape.item, place, current)
            case "Struct":
                return self._struct(value, path, shape, place, current)
            case "Enum":
                return self._enum(value, shape, place, current)
            case "Vector" | "Tuple":
                if isinstance(value, dict) and shape.kind == "Vector" and value.keys() <= shape.fields.keys():
                    kept = dict(zip(shape.fields, current, strict=False)) if isinstance(current, list) else {}
                    value = [(kept | value)[axis] for axis in shape.fields if axis in kept | value]
                _expect(isinstance(value, list) and len(value) == len(shape.fields), f"a list of {len(shape.fields)}")
                return self._items(value, list(shape.fields.values()), place, current)
            case "List" | "Array" | "Set":
                _expect(isinstance(value, list), "a list")
                if shape.kind == "Array":
                    _expect(len(value) == examples.array_length(path), f"a list of {examples.array_length(path)}")
                self.shrinks |= not isinstance(current, list) or shape.kind == "Set" or len(value) < len(current)
                return self._items(value, [shape.item] * len(value), place, current)
            case "Map":
                _expect(isinstance(value, dict), "an object")
                self.shrinks = True
                return {key: self.convert(item, shape.item, f"{place}.{key}") for key, item in value.items()}
        return _scalar(value, path)

    def _items(self, items: list[Any], types: list[str], place: str, current: Any) -> list[Any]:
        before = dict(enumerate(current)) if isinstance(current, list) else {}
        return [
            self.convert(item, types[index], f"{place}[{index}]", before.get(index, UNREADABLE))
            for index, item in enumerate(items)
        ]

    def _struct(self, value: Any, path: str, shape: Shape, place: str, current: Any) -> Any:
        if not shape.fields and value in (None, {}):
            return examples.example(self._registry, path)
        _expect(isinstance(value, dict), "an object")
        if path == TRANSFORM and not isinstance(current, dict):
            current = examples.IDENTITY_TRANSFORM
        result = dict(current) if isinstance(current, dict) else {}
        for name, item in value.items():
            if name not in shape.fields:
                raise _WrongError(f"has no field '{name[:100]}'.{did_you_mean(name, shape.fields)}")
            result[name] = self.convert(item, shape.fields[name], f"{place}.{name}", result.get(name, UNREADABLE))
        if isinstance(current, dict) or ("Default" in shape.traits and not self._unsure):
            return result
        for name, part in shape.fields.items():
            if name not in result and self._registry.shape(part).kind == "Option":
                result[name] = None
        if missing := [name for name in shape.fields if name not in result]:
            raise _WrongError(f"lacks {', '.join(missing)}.")
        return result

    def _enum(self, value: Any, shape: Shape, place: str, current: Any) -> Any:
        _expect(isinstance(value, str) or (isinstance(value, dict) and len(value) == 1), 'Variant or {"Variant": …}')
        given, payload = (value, None) if isinstance(value, str) else next(iter(value.items()))
        name = given if given in shape.fields else {name.lower(): name for name in shape.fields}.get(given.lower())
        if name is None:
            known = ", ".join(list(shape.fields)[:20])
            raise _WrongError(f"has no variant '{given[:100]}'.{did_you_mean(given, shape.fields)} It has: {known}.")
        if self._registry.shape(shape.fields[name]).kind == "Unit":
            _expect(payload in (None, {}), f'just "{name}"')
            return name
        before = current.get(name, UNREADABLE) if isinstance(current, dict) else UNREADABLE
        return {name: self.convert(payload, shape.fields[name], f"{place}.{name}", before)}

    def _refusal(self, place: str, fault: str, path: str, current: Any) -> ToolError:
        try:
            valid = examples.example(self._registry, path)
        except examples.NoExampleError:
            valid = current
        sample = "" if valid is UNREADABLE else f" A valid {without_modules(path)}: {json.dumps(valid)[:1500]}"
        describe = NextAction("brp_types", "See its fields.", {"name": re.split(r"[.\[]", place)[0]})
        message = f"{place} {fault}{sample}"
        return ToolError("invalid_argument", message, next_actions=[describe], executed=False, details={"path": place})


def from_text(value: Any) -> Any:
    """Some clients send every value as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _loosened(value: Any, path: str, shape: Shape, place: str) -> Any:
    """Other spellings that have one meaning."""
    if shape.kind in ("Option", "Newtype") or path in (ENTITY, "char", *examples.TEXTS):
        return value
    if shape.kind == "Vector" and isinstance(value, str) and not value.lstrip().startswith(("[", "{")):
        value = f"[{value}]" if "," in value else value
    if shape.kind != "Unknown":
        value = from_text(value)
    if shape.kind == "Vector" and place.endswith("scale") and _is_number(value):
        return [value] * len(shape.fields)
    if path == _COLOR:
        if isinstance(value, str) and (digits := _HEX_COLOR.fullmatch(value)):
            value = [int(pair, 16) / 255 for pair in digits.groups("ff")]
        if isinstance(value, list) and len(value) in (3, 4):
            return {"Srgba": dict(zip(("red", "green", "blue", "alpha"), [*value, 1.0], strict=False))}
    return value


def _scalar(value: Any, path: str) -> Any:
    if path in _LARGEST:
        _expect(_is_number(value) and abs(value) <= _LARGEST[path], "a number")
    elif integer := examples.INTEGER.fullmatch(path):
        bits = 64 if integer[2] == "size" else int(integer[2])
        least, most = (0, 2**bits - 1) if integer[1] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        is_valid = _is_number(value) and least <= value <= most and value == int(value)
        _expect(is_valid, f"a whole number from {least} to {most}")
        return int(value)
    elif path == "bool":
        _expect(isinstance(value, bool), "true or false")
    elif path in examples.TEXTS:
        _expect(isinstance(value, str), "text")
    return value


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _expect(holds: bool, what: str) -> None:
    if not holds:
        raise _WrongError(f"must be {what}.")

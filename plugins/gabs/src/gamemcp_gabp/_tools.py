"""Describing a Python function as a GABP tool."""

import inspect
import types
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ._wire import TOOL_NAME

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    descriptor: dict[str, Any]
    threaded: bool


def describe(name: str, function: Callable[..., Any], tags: Iterable[str]) -> dict[str, Any]:
    """The tool's entry in `tools/list`."""
    if not TOOL_NAME.fullmatch(name):
        raise ValueError(f"a tool is named in lower case with a slash, like inventory/get, not {name!r}")
    hints = typing.get_type_hints(function, include_extras=True)
    properties: dict[str, Any] = {}
    required = []
    for parameter in inspect.signature(function).parameters.values():
        schema = properties[parameter.name] = _schema(hints.get(parameter.name))
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        elif type(parameter.default) in _JSON_TYPES:
            schema["default"] = parameter.default
    return {
        "name": name,
        "title": name.replace("/", " ").replace("_", " ").capitalize(),
        "description": inspect.getdoc(function) or name,
        "inputSchema": {
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        },
        "outputSchema": {},
        "tags": sorted(set(tags)),
    }


def _schema(hint: Any) -> dict[str, Any]:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        notes = " ".join(note for note in parts[1:] if isinstance(note, str))
        return _schema(parts[0]) | ({"description": notes} if notes else {})
    if origin is typing.Literal:
        return {"enum": list(parts)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [{"type": "null"} if part is types.NoneType else _schema(part) for part in parts]}
    if origin is list and parts:
        return {"type": "array", "items": _schema(parts[0])}
    return {"type": kind} if (kind := _JSON_TYPES.get(origin or hint)) else {}

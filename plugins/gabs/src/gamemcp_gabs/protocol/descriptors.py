"""Reading the entries of a game's `tools/list`, and naming them as GABS does."""

import hashlib
import re
from collections.abc import Container, Mapping
from typing import Any

from gamemcp_gabs.protocol.connection import as_object

_LONGEST_WAIT = 3600
_DOTNET_TYPES = {
    **dict.fromkeys(["Byte", "Int16", "Int32", "Int64", "UInt16", "UInt32", "UInt64"], "integer"),
    **dict.fromkeys(["Single", "Double", "Decimal"], "number"),
    "Boolean": "boolean",
    "String": "string",
}


def mirrored_name(game_id: str, gabp_name: str, longest: int, taken: Container[str] = ()) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", f"{game_id}_{gabp_name}").strip("_") or "tool"
    if not name[0].isalpha():
        name = f"tool_{name}"
    if len(name) <= longest and name not in taken:
        return name
    digest = hashlib.sha1(f"{game_id}/{gabp_name}".encode(errors="replace")).hexdigest()[:8]
    room = longest - len(digest) - 1
    return f"{name[:room].rstrip('_-')}_{digest}" if room > 0 else digest[:longest]


def aliases(game_id: str, gabp_name: str) -> list[str]:
    dotted = gabp_name.replace("/", ".")
    names = [gabp_name, dotted, f"{game_id}/{gabp_name}", f"{game_id}.{dotted}", dotted.replace(".", "_")]
    return list(dict.fromkeys(names))


def predates_arguments(descriptor: Mapping[str, Any]) -> bool:
    """A bridge that describes a tool only by `parameters` may look for its arguments only under that name too."""
    return isinstance(descriptor.get("parameters"), list) and not as_object(descriptor.get("inputSchema"))


def input_schema(descriptor: Mapping[str, Any]) -> dict[str, Any]:
    if not predates_arguments(descriptor):
        return as_object(descriptor.get("inputSchema"))
    properties: dict[str, Any] = {}
    required = []
    for parameter in map(as_object, descriptor["parameters"]):
        if isinstance(name := parameter.get("name"), str):
            kind = str(parameter.get("type"))
            # Any other type, such as Nullable`1 or List`1, is left for the game to judge.
            schema = properties[name] = {"type": _DOTNET_TYPES[kind]} if kind in _DOTNET_TYPES else {}
            schema["description"] = str(parameter.get("description") or kind)
            if parameter.get("defaultValue") is not None:
                schema["default"] = parameter["defaultValue"]
            if parameter.get("required"):
                required.append(name)
    return {"type": "object", "properties": properties, "required": required}


def asked_wait(arguments: Mapping[str, Any]) -> float | None:
    """A tool that is told to wait, by `timeout` in seconds or by `timeoutMs`, is waited for that long."""
    waits = [
        min(value, _LONGEST_WAIT * per_second) / per_second
        for key, per_second in (("timeout", 1), ("timeoutMs", 1000))
        if isinstance(value := arguments.get(key), int | float) and value > 0
    ]
    return max(waits, default=None)

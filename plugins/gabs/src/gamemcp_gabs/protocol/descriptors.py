"""Reading the entries of a game's `tools/list`, and naming them as GABS does."""

import hashlib
import re
from collections.abc import Container, Mapping
from typing import Any

from gamemcp_gabs.protocol.connection import as_object

_LONGEST_WAIT = 3600
_REQUIRED_FIELDS = {"name", "title", "description", "inputSchema", "outputSchema"}
# Nullable`1, an enum and a class do not say by their names what they take, so they are left for the game to judge.
_DOTNET_TYPES = {
    "integer": re.compile(r"S?Byte|U?Int(16|32|64)|int|long|integer"),
    "number": re.compile(r"Single|Double|Decimal|float|double|number"),
    "boolean": re.compile(r"Boolean|bool|boolean"),
    "string": re.compile(r"String|Char|Guid|string"),
    # Byte[] may also come as base64.
    "array": re.compile(r"(?!Byte\[\]$).+\[\]|(I?(ReadOnly)?(List|Collection)|IEnumerable|HashSet)`1|JArray|array"),
    "object": re.compile(r"I?(ReadOnly)?Dictionary`2|JObject"),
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


def may_read_parameters(descriptor: Mapping[str, Any]) -> bool:
    """GABS sends arguments as `parameters`. A bridge that leaves the specification may look nowhere else."""
    return "parameters" in descriptor or not descriptor.keys() >= _REQUIRED_FIELDS


def input_schema(descriptor: Mapping[str, Any]) -> dict[str, Any]:
    given = as_object(descriptor.get("inputSchema"))
    listed = descriptor.get("parameters")
    entries = map(as_object, listed if isinstance(listed, list) else [])
    parameters = {entry["name"]: entry for entry in entries if isinstance(entry.get("name"), str)}
    if isinstance(listed, list) and not given:
        properties = {name: _from_dotnet(parameter) for name, parameter in parameters.items()}
        required = [name for name, parameter in parameters.items() if parameter.get("required")]
        return {"type": "object", "properties": properties, "required": required}
    declared = as_object(given.get("properties"))
    if listed == [] and not declared:
        # So Lib.GAB lists a tool that was registered by hand, whatever arguments its handler reads.
        return given | {"additionalProperties": True}
    mended = {name: _from_dotnet(entry) for name, entry in parameters.items() if _is_a_guess(declared.get(name))}
    return given | {"properties": declared | mended} if mended else given


def _is_a_guess(schema: Any) -> bool:
    """Lib.GAB calls an enum or a date an object, and a dictionary an array. Enforcing that would refuse good calls."""
    fields = as_object(schema)
    return fields.get("type") in ("object", "array") and fields.keys() <= {"type", "description", "default"}


def _from_dotnet(parameter: Mapping[str, Any]) -> dict[str, Any]:
    name = str(parameter.get("type") or "unknown")
    kind = next((kind for kind, names in _DOTNET_TYPES.items() if names.fullmatch(name)), None)
    schema: dict[str, Any] = {"type": kind} if kind else {}
    note = f"(.NET type: {name})" if kind in (None, "array", "object") else ""
    if description := f"{parameter.get('description') or ''} {note}".strip():
        schema["description"] = description
    if parameter.get("defaultValue") is not None:
        schema["default"] = parameter["defaultValue"]
    return schema


def asked_wait(arguments: Mapping[str, Any]) -> float | None:
    """A tool that is told to wait, by `timeout` in seconds or by `timeoutMs`, is waited for that long."""
    waits = [
        min(value, _LONGEST_WAIT * per_second) / per_second
        for key, per_second in (("timeout", 1), ("timeoutMs", 1000))
        if isinstance(value := arguments.get(key), int | float) and value > 0
    ]
    return max(waits, default=None)

"""Takes the forms that clients and models really send, where the schema leaves them one meaning."""

import json
import re
from collections.abc import Iterable
from typing import Any

from gamemcp._registry.schema import Schema

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBERS = re.compile(rf"[(\[]?\s*{_NUMBER}(?:\s*,\s*{_NUMBER}|\s+{_NUMBER}){{1,3}}\s*[)\]]?")
_AXES = ("xy", "xyz", "xyzw", "rgb", "rgba")
_LONGEST_VECTOR_TEXT = 200


def variants(schema: Schema) -> list[Schema]:
    return [leaf for variant in schema["anyOf"] for leaf in variants(variant)] if "anyOf" in schema else [schema]


def children(schemas: Iterable[Schema], step: str | int) -> list[Schema]:
    found = (s.get("items") if isinstance(step, int) else s.get("properties", {}).get(step) for s in schemas)
    return [leaf for child in found if child is not None for leaf in variants(child)]


def as_declared(value: Any, *schemas: Schema) -> Any:
    """The value with JSON text decoded, and each vector in the form that its schema declares."""
    kinds = {schema.get("type") for schema in schemas}
    if isinstance(value, str) and schemas and "string" not in kinds:
        value = _decoded(value.strip(), value)
    if isinstance(value, dict) and "array" in kinds and "object" not in kinds:
        value = _as_list(value)
    elif isinstance(value, list) and "object" in kinds and "array" not in kinds:
        value = _as_object(value, schemas)
    if schemas and isinstance(value, dict):
        return {name: as_declared(item, *children(schemas, name)) for name, item in value.items()}
    if schemas and isinstance(value, list):
        item_schemas = children(schemas, 0)
        return [as_declared(item, *item_schemas) for item in value]
    return value


def _decoded(text: str, otherwise: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if len(text) <= _LONGEST_VECTOR_TEXT and _NUMBERS.fullmatch(text):
            return [float(number) for number in re.findall(_NUMBER, text)]
        return otherwise


def _as_list(value: dict[str, Any]) -> Any:
    lowered = {name.lower(): item for name, item in value.items()}
    axes = next((axes for axes in _AXES if len(axes) == len(value) and set(axes) == lowered.keys()), None)
    return [lowered[axis] for axis in axes] if axes else value


def _as_object(value: list[Any], schemas: Iterable[Schema]) -> Any:
    declared = [set(schema.get("properties", ())) for schema in schemas]
    for axes in _AXES:
        if len(axes) == len(value) and (set(axes) in declared or (axes == "rgb" and set("rgba") in declared)):
            return dict(zip(axes, value, strict=True))
    return value


def form_of(schema: Schema) -> str:
    """How a value is written, for an error: `[number, number, number]`."""
    if "enum" in schema:
        return " or ".join(map(json.dumps, schema["enum"][:12]))
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(map(form_of, schema["anyOf"])))
    if schema.get("type") == "array":
        least, most, item = schema.get("minItems", 0), schema.get("maxItems"), form_of(schema["items"])
        if most is not None and most <= 4:
            return " or ".join(f"[{', '.join([item] * count)}]" for count in range(max(least, 1), most + 1))
        bounds = [f"at least {least}"] * bool(least) + [f"at most {most}"] * (most is not None)
        return f"[{item}, ...]" + (f" with {' and '.join(bounds)} items" if bounds else "")
    if names := list(schema.get("properties", ())):
        return f"{{{', '.join(names[:12])}}}"
    return str(schema.get("type"))

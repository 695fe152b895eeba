"""A valid value for a type, and the list of its fields, from its shape alone."""

import re
from typing import Any

from gamemcp_brp.registry import ENTITY, TRANSFORM, Registry, without_modules

INTEGER = re.compile(r"([iu])(8|16|32|64|128|size)")
TEXTS = ("alloc::string::String", "alloc::borrow::Cow<str>", "smol_str::SmolStr", "std::path::PathBuf", "&str")
IDENTITY_TRANSFORM = {"translation": [0.0, 0.0, 0.0], "rotation": [0.0, 0.0, 0.0, 1.0], "scale": [1.0, 1.0, 1.0]}
_MATRIX = re.compile(r"glam::D?(Mat|Affine)([234])A?")
_MAX_DEPTH = 12
_MAX_FIELDS = 80
# Types whose JSON the schema does not describe, and those for which zeros would be of no use.
_KNOWN: dict[str, Any] = {
    TRANSFORM: IDENTITY_TRANSFORM,
    ENTITY: "NAME OR ID",
    "f32": 1.0,
    "f64": 1.0,
    "bool": True,
    "char": "a",
    "glam::Quat": [0.0, 0.0, 0.0, 1.0],
    "glam::DQuat": [0.0, 0.0, 0.0, 1.0],
    "core::time::Duration": {"secs": 1, "nanos": 0},
    "core::ops::Range<f32>": {"start": 0.0, "end": 1.0},
    "core::ops::Range<u32>": {"start": 0, "end": 1},
    "uuid::Uuid": "00000000-0000-0000-0000-000000000001",
    "bevy_math::direction::Dir2": [0.0, 1.0],
    "bevy_math::direction::Dir3": [0.0, 1.0, 0.0],
    **dict.fromkeys(TEXTS, "text"),
}


class NoExampleError(Exception):
    """The type holds something that cannot be written as JSON, or whose form we do not know."""


def example(registry: Registry, path: str, depth: int = 0) -> Any:
    shape = registry.shape(path)
    if shape.kind == "Value" and "Deserialize" not in shape.traits:
        raise NoExampleError(path)
    if path in _KNOWN:
        return _KNOWN[path]
    if INTEGER.fullmatch(path) or path.startswith("core::num::NonZero"):
        return 1
    if matrix := _MATRIX.fullmatch(path):
        size = int(matrix[2])
        return [float(row == column) for column in range(size + (matrix[1] == "Affine")) for row in range(size)]

    def inner(part: str) -> Any:
        if depth > _MAX_DEPTH:
            raise NoExampleError(part)
        return example(registry, part, depth + 1)

    match shape.kind:
        case "Struct" if not shape.fields and "Deserialize" in shape.traits:
            return None
        case "Struct":
            return {name: inner(part) for name, part in shape.fields.items()}
        case "Vector" | "Tuple":
            return [inner(part) for part in shape.fields.values()]
        case "Newtype":
            return inner(shape.item)
        case "Option":
            return None
        case "List" | "Set":
            return []
        case "Array":
            return [inner(shape.item)] * array_length(path)
        case "Map":
            return {}
        case "Enum":
            for name, variant in shape.fields.items():
                try:
                    return name if registry.shape(variant).kind == "Unit" else {name: inner(variant)}
                except NoExampleError:
                    continue
    raise NoExampleError(path)


def array_length(path: str) -> int:
    return int(path.rpartition(";")[2].strip(" ]"))


def field_types(registry: Registry, path: str) -> dict[str, str]:
    """The paths that brp_set takes, with their types: outer ones first, and no more than a reader can use."""
    found: dict[str, str] = {}
    waiting = [("", path)]
    while waiting and len(found) < _MAX_FIELDS:
        prefix, current = waiting.pop(0)
        shape = registry.shape(current)
        if shape.kind == "Newtype":
            waiting.insert(0, (prefix, shape.item))
        elif shape.kind in ("Struct", "Tuple") and not _MATRIX.fullmatch(current):
            for name, part in shape.fields.items():
                found[prefix + name] = without_modules(part)
                waiting.append((f"{prefix}{name}.", part))
    return found

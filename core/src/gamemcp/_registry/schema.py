"""Rewrites JSON schemas into the subset that every MCP client accepts."""

import json
from collections.abc import Mapping
from typing import Any

Schema = dict[str, Any]

_MAX_DEPTH = 24
# Inlining references can multiply a small schema into a huge one.
_MAX_NODES = 20_000
_UNIONS = ("anyOf", "oneOf")
_KEPT = (
    *("type", "description", "default", "enum", "required", "pattern"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)


def portable_schema(schema: Mapping[str, Any]) -> Schema:
    """A plain object schema without references, tuples, constants, nullable unions or non-string enums.

    It may accept more than the original does. Arguments are still validated against the original.
    """
    root = _Rewriter(schema).rewrite(schema, 0)
    properties: Schema = {}
    for variant in [*root.pop("anyOf", []), root]:
        properties |= variant.get("properties", {})
    for key in ("description", "default", "enum", "items"):
        root.pop(key, None)
    return _typed({**root, "type": "object", "properties": properties})


def _typed(schema: Schema) -> Schema:
    """Gives every node a type or a choice of types, without which some clients refuse the tool."""
    if "anyOf" in schema:
        schema["anyOf"] = [_typed(variant) for variant in schema["anyOf"]]
    elif "type" not in schema and "properties" in schema:
        schema["type"] = "object"
    elif "type" not in schema:
        plain = [{"type": kind} for kind in ("string", "number", "boolean", "object")]
        schema["anyOf"] = [*plain, {"type": "array", "items": {"anyOf": plain}}]
    if schema.get("additionalProperties") == {}:
        schema["additionalProperties"] = True
    for child in (schema.get("items"), schema.get("additionalProperties"), *schema.get("properties", {}).values()):
        if isinstance(child, dict):
            _typed(child)
    return schema


class _Rewriter:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root = root
        self._nodes = 0
        self._open_references: list[str] = []

    def rewrite(self, node: Any, depth: int) -> Schema:
        self._nodes += 1
        if not isinstance(node, Mapping) or depth > _MAX_DEPTH or self._nodes > _MAX_NODES:
            return {}
        result = self._combined(node, depth)
        result |= {key: node[key] for key in _KEPT if node.get(key) is not None}
        if "const" in node:
            result["enum"] = [node["const"]]
        _settle_type(result)
        _settle_enum(result)
        if isinstance(properties := node.get("properties"), Mapping):
            rewritten = {name: self.rewrite(child, depth + 1) for name, child in properties.items()}
            result["properties"] = result.get("properties", {}) | rewritten
        if isinstance(extra := node.get("additionalProperties"), bool):
            result["additionalProperties"] = extra
        elif isinstance(extra, Mapping):
            result["additionalProperties"] = self.rewrite(extra, depth + 1)
        if not (isinstance(result.get("required"), list) and result["required"]):
            result.pop("required", None)
        if result.get("type") == "array" and "items" not in result:
            result["items"] = self._items(node, depth)
        return result

    def _combined(self, node: Mapping[str, Any], depth: int) -> Schema:
        """What `$ref`, `allOf`, `anyOf` and `oneOf` contribute."""
        result = self._referenced(node["$ref"], depth) if isinstance(node.get("$ref"), str) else {}
        for part in _as_list(node.get("allOf")):
            rewritten = self.rewrite(part, depth + 1)
            if "properties" in rewritten:
                rewritten["properties"] = result.get("properties", {}) | rewritten["properties"]
            result |= rewritten
        variants = [variant for key in _UNIONS for variant in _as_list(node.get(key))]
        return result | self._union(variants, depth)

    def _referenced(self, reference: str, depth: int) -> Schema:
        if reference in self._open_references or not reference.startswith("#"):
            return {"type": "object"}
        target: Any = self._root
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, Mapping) else None
        self._open_references.append(reference)
        result = self.rewrite(target, depth + 1)
        self._open_references.pop()
        return result

    def _union(self, variants: list[Any], depth: int) -> Schema:
        distinct: list[Schema] = []
        for variant in variants:
            rewritten = self.rewrite(variant, depth + 1)
            if rewritten.get("type") != "null" and rewritten not in distinct:
                distinct.append(rewritten)
        if len(distinct) > 1:
            return {"anyOf": distinct}
        return distinct[0] if distinct else {}

    def _items(self, node: Mapping[str, Any], depth: int) -> Schema:
        positions = _as_list(node.get("prefixItems")) or _as_list(node.get("items"))
        return self._union(positions, depth) if positions else self.rewrite(node.get("items"), depth + 1)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _settle_type(schema: Schema) -> None:
    if isinstance(schema.get("type"), list):
        kinds = [kind for kind in schema.pop("type") if kind != "null"]
        if len(kinds) == 1:
            schema["type"] = kinds[0]
        elif kinds:
            schema["anyOf"] = [{"type": kind, **({"items": {}} if kind == "array" else {})} for kind in kinds]


def _settle_enum(schema: Schema) -> None:
    values = [value for value in _as_list(schema.pop("enum", None)) if value is not None]
    if values and all(isinstance(value, str) for value in values):
        schema |= {"enum": values, "type": "string"}
    elif values:
        if all(type(value) in (int, float) for value in values):
            schema.setdefault("type", "number")
        choices = ", ".join(json.dumps(value) for value in values)
        schema["description"] = f"{schema.get('description', '')} One of {choices}.".strip()

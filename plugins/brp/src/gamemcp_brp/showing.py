"""The game's values as results show them: ids as text, 32-bit numbers without their noise, and in pages."""

import struct
from collections.abc import Iterable, Mapping, Sized
from typing import Any

from gamemcp import encode_json
from gamemcp_brp.registry import ENTITY, Registry

# Below the server's default limit, with room for the other fields and for events.
PAGE_BYTES = 22_000
_FLOAT = struct.Struct("f")


def shown(registry: Registry, path: str, value: Any) -> Any:
    return _tidied(_with_text_ids(registry, path, value))


def shown_components(registry: Registry, components: Mapping[str, Any]) -> dict[str, Any]:
    """By short name, without Name, which stands beside the id. One too large for a page gives way to a note."""
    result = {}
    for path, value in components.items():
        if path != registry.name:
            short = registry.short(path)
            too_large = f"(too large: read it with brp_get, components [{short}] and a path or an offset)"
            result[short] = shown(registry, path, value) if size(value) <= PAGE_BYTES else too_large
    return dict(sorted(result.items()))


def page(items: Iterable[Any]) -> list[Any]:
    """The first items, as many as fit in a page and at least one."""
    chosen: list[Any] = []
    room = PAGE_BYTES
    for item in items:
        room -= size(item)
        if room < 0 and chosen:
            break
        chosen.append(item)
    return chosen


def paging(everything: Sized, offset: int, count: int) -> dict[str, int]:
    """The fields that say how to read on."""
    end = offset + count
    return {"total": len(everything)} | ({"nextOffset": end} if end < len(everything) else {})


def paged_value(value: Any, offset: int) -> dict[str, Any]:
    """A value under `value`. Of a long list or object, one page of its items."""
    if not isinstance(value, list | dict) or (not offset and size(value) <= PAGE_BYTES):
        return {"value": value}
    if isinstance(value, list):
        items = page(value[offset:])
        return {"value": items, **paging(value, offset, len(items))}
    too_large = "(too large: name it in path)"
    pairs = page((key, item if size(item) <= PAGE_BYTES else too_large) for key, item in list(value.items())[offset:])
    return {"value": dict(pairs), **paging(value, offset, len(pairs))}


def size(value: Any) -> int:
    return len(encode_json(value)) + 1


def _with_text_ids(registry: Registry, path: str, value: Any) -> Any:
    if value is None or not registry.holds_entities(path):
        return value
    if path == ENTITY:
        return str(value)
    shape = registry.shape(path)
    if shape.kind in ("Newtype", "Option"):
        return _with_text_ids(registry, shape.item, value)
    if isinstance(value, dict):
        return {key: _with_text_ids(registry, shape.fields.get(key, shape.item), item) for key, item in value.items()}
    if isinstance(value, list):
        types = shape.fields
        return [_with_text_ids(registry, types.get(str(at), shape.item), item) for at, item in enumerate(value)]
    return value


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tidied(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_tidied(item) for item in value]
    # Bevy widens an f32, so that 0.1 arrives as 0.10000000149011612.
    if isinstance(value, float) and not value.is_integer() and _as_f32(value) == value:
        return next(short for digits in (6, 7, 8, 9) if _as_f32(short := float(f"{value:.{digits}g}")) == value)
    return value


def _as_f32(number: float) -> float:
    return float(_FLOAT.unpack(_FLOAT.pack(number))[0])

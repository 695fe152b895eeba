"""The answers of brp_types."""

import contextlib
from typing import Any

from gamemcp_brp import examples
from gamemcp_brp.protocol import Refusal
from gamemcp_brp.registry import Kind, Registry, without_modules
from gamemcp_brp.showing import PAGE_BYTES, page, paging, shown, size
from gamemcp_brp.world import World

_LISTED = 300
_LIBRARIES = ("bevy_", "glam", "core", "alloc", "std", "uuid", "smallvec", "smol_str", "wgpu", "(", "[")


def listing(registry: Registry, kind: Kind, match: str, offset: int) -> dict[str, Any]:
    paths = [path for path in registry.of_kind(kind) if match.casefold() in path.casefold()]
    paths.sort(key=lambda path: (path.startswith(_LIBRARIES) or "::" not in path, path.partition("::")[0], path))
    chosen = page((path.partition("::")[0], registry.short(path)) for path in paths[offset : offset + _LISTED])
    by_crate: dict[str, list[str]] = {}
    for crate, short in chosen:
        by_crate.setdefault(crate, []).append(short)
    return {"byCrate": by_crate, **paging(paths, offset, len(chosen))}


async def describe(world: World, name: str, kind: Kind) -> dict[str, Any]:
    registry = world.registry
    # Of several with one name, the one of the kind asked for is meant.
    path = registry.find(name, kind if registry.knows(name, kind) else "type")
    shape = registry.shape(path)
    kinds: list[Kind] = ["component", "resource", "event"]
    result: dict[str, Any] = {"type": registry.short(path), "path": path}
    result["is"] = [kind for kind in kinds if path in registry.of_kind(kind)]
    if fields := examples.field_types(registry, path):
        result["fields"] = fields
    while shape.kind == "Newtype":
        result["holds"], shape = without_modules(shape.item), registry.shape(shape.item)
    if shape.kind == "Enum":
        result["variants"] = {name: _payload(registry, variant) for name, variant in shape.fields.items()}
    if info := registry.schemas.get(path, {}).get("componentInfo"):
        result["mutable"] = info["mutable"]
        result["requires"] = [registry.short(other) for other in info.get("requiredComponentTypes", ())]
    if live := [value for value in await _live_values(world, path) if size(value) < PAGE_BYTES // 2]:
        return result | {"example": shown(registry, path, live[0]), "exampleFrom": "the game"}
    try:
        return result | {"example": examples.example(registry, path), "exampleFrom": "its schema"}
    except examples.NoExampleError as error:
        why = (
            f"we know no JSON for its {without_modules(str(error))}" if registry.schemas else "Bevy 0.15 has no schema"
        )
        return result | {"note": f"There is no example: the game has no value of it to show, and {why}."}


async def _live_values(world: World, path: str) -> list[Any]:
    with contextlib.suppress(Refusal):
        if path in world.registry.resources:
            return [await world.resource(path)]
        if path in world.registry.components:
            rows = sorted(await world.query([path]), key=lambda row: world.spawn_order(row["entity"]))
            return [row["components"][path] for row in rows[:20] if path in row["components"]]
    return []


def _payload(registry: Registry, variant: str) -> Any:
    shape = registry.shape(variant)
    if shape.kind == "Newtype":
        return without_modules(shape.item)
    return {name: without_modules(part) for name, part in shape.fields.items()} or None

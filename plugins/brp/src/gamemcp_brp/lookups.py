"""The answers of brp_query and brp_get."""

import fnmatch
from collections.abc import Mapping, Sequence
from typing import Any

from gamemcp import NextAction, ToolError
from gamemcp_brp import fields
from gamemcp_brp.changes import absent_resource, is_absent_resource
from gamemcp_brp.conditions import Filter
from gamemcp_brp.protocol import Refusal
from gamemcp_brp.registry import Registry
from gamemcp_brp.showing import page, paged_value, paging, shown, shown_components
from gamemcp_brp.world import World, is_internal, label

# Each row that lists its entity's types costs a request.
MOST_LISTED = 100
_WHY_UNREADABLE = "cannot be written as JSON, as is usual with an asset handle in it. brp_set can still set a field."


async def find_entities(
    world: World,
    components: Sequence[str],
    having: Sequence[str],
    without: Sequence[str],
    optional: Sequence[str],
    name: str | None,
    where: str | Mapping[str, Any] | None,
    limit: int,
    offset: int,
) -> dict[str, Any]:
    registry = world.registry
    required, having, without, optional = (
        [registry.find(name, "component") for name in names] for names in (components, having, without, optional)
    )
    conditions = Filter(registry, where)
    optional += conditions.components
    if name is not None and registry.name is not None:
        having.append(registry.name)
    try:
        rows = await world.query(required, optional=[registry.name, *optional], having=having, without=without)
    except Refusal as refusal:
        # Before 0.17, one value that is not JSON fails the whole query.
        advice = "If a type cannot be written as JSON, give it under 'with'."
        raise ToolError(refusal.code, f"{refusal.message} {advice}", executed=False) from None
    if name is not None:
        pattern = name.casefold().replace("[", "[[]")
        pattern = pattern if "*" in pattern else f"*{pattern}*"
        rows = [
            row for row in rows if fnmatch.fnmatchcase((world.name_in(row["components"]) or "").casefold(), pattern)
        ]
    rows = conditions.apply(rows)
    if not required and not optional:
        return await _with_types(world, rows, min(limit, MOST_LISTED), offset)
    rows.sort(key=lambda row: world.spawn_order(row["entity"]))
    chosen = rows[offset : offset + limit]
    entities = page(
        label(row["entity"], world.name_in(row["components"]))
        | {"components": shown_components(registry, row["components"])}
        for row in chosen
    )
    result = {"entities": entities, **paging(rows, offset, len(entities))}
    if unreadable := {registry.short(path) for row in chosen for path in required if path not in row["components"]}:
        result["note"] = f"{', '.join(sorted(unreadable))} {_WHY_UNREADABLE}"
    return result


async def _with_types(world: World, rows: list[Any], limit: int, offset: int) -> dict[str, Any]:
    names = {row["entity"]: world.name_in(row["components"]) for row in rows}
    ids = sorted(names, key=lambda entity: (names[entity] is None, world.spawn_order(entity)))
    lists = await world.component_lists(chosen := ids[offset : offset + limit])
    described = page(
        None
        if entity not in lists or is_internal(lists[entity])
        else label(entity, names[entity]) | {"has": type_names(world.registry, lists[entity])}
        for entity in chosen
    )
    entities = [row for row in described if row is not None]
    left_out = {"internalLeftOut": count} if (count := len(described) - len(entities)) else {}
    return {"entities": entities, **left_out, **paging(ids, offset, len(described))}


def type_names(registry: Registry, paths: Sequence[str]) -> list[str]:
    return sorted(registry.short(path) for path in paths if path != registry.name)


async def read_entity(world: World, target: str, components: Sequence[str], path: str, offset: int) -> dict[str, Any]:
    registry = world.registry
    wanted = [registry.find(name, "component") for name in components]
    reading = await world.read(target, wanted or None)
    if len(wanted) == 1 and (path or offset):
        short = registry.short(wanted[0])
        if wanted[0] in reading.unreadable:
            raise ToolError("not_supported", f"{short} {_WHY_UNREADABLE}", cause="game")
        if not reading.has(wanted[0]):
            look = NextAction("brp_get", "See what it has.", {"entity": target})
            raise ToolError("component_absent", f"{target} has no {short}.", cause="state", next_actions=[look])
        return reading.label | _field(registry, wanted[0], reading.components[wanted[0]], path, offset)
    values = list(shown_components(registry, reading.components).items())
    result: dict[str, Any] = {**reading.label, "components": dict(chosen := page(values[offset:]))}
    if len(chosen) < len(values):
        result |= paging(values, offset, len(chosen))
    absent = [path for path in wanted if not reading.has(path)]
    for key, paths in {"absent": absent, "unreadable": reading.unreadable, "notReflected": reading.unreflected}.items():
        if paths:
            result[key] = sorted(map(registry.short, paths))
    return result


async def read_resource(world: World, name: str, path: str, offset: int) -> dict[str, Any]:
    resource = world.resource_type(name)
    try:
        value = await world.resource(resource)
    except Refusal as refusal:
        raise (absent_resource(name) if is_absent_resource(refusal) else refusal) from None
    return {"resource": world.registry.short(resource), **_field(world.registry, resource, value, path, offset)}


def _field(registry: Registry, type_path: str, value: Any, path: str, offset: int) -> dict[str, Any]:
    step = fields.read(registry, type_path, value, path)
    return paged_value(shown(registry, step.type, step.value), offset)

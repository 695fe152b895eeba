"""The answer of brp_tree."""

from typing import Any

from gamemcp_brp.lookups import MOST_LISTED, type_names
from gamemcp_brp.showing import page, paging
from gamemcp_brp.world import World, is_internal, label


async def outline(world: World, target: str | None, depth: int, offset: int) -> dict[str, Any]:
    """Rows in reading order, each with its depth. One without a name is told by its types."""
    registry, everything = world.registry, await world.everything()
    parents = {entity: components.get(registry.parent) for entity, components in everything.items()}
    names = {entity: world.name_in(components) for entity, components in everything.items()}
    # The parent's own list has the order, which matters for UI.
    listed = await world.query([registry.children]) if registry.children else []
    children: dict[int, list[int]] = {row["entity"]: row["components"][registry.children] for row in listed}
    result: dict[str, Any] = {}
    if target is None:
        roots = [entity for entity, parent in parents.items() if parent not in everything]
        roots.sort(key=lambda root: (names[root] is None and root not in children, world.spawn_order(root)))
    else:
        roots = [world.existing(target, everything)]
        above = [parents[roots[0]]]
        while above[-1] in everything and len(above) <= len(everything):
            above.append(parents[above[-1]])
        result["ancestors"] = [label(entity, names[entity]) for entity in above[:-1][:MOST_LISTED]]
    order: list[tuple[int, int]] = []
    waiting = [(root, 0) for root in reversed(roots)]
    while waiting:
        order.append(entry := waiting.pop())
        if entry[1] < depth:
            waiting += [(child, entry[1] + 1) for child in reversed(children.get(entry[0], ())) if child in everything]
    chosen = order[offset : offset + MOST_LISTED]
    lists = await world.component_lists([entity for entity, _ in chosen if names[entity] is None])

    def row(entity: int, level: int) -> dict[str, Any] | None:
        if is_internal(lists.get(entity, ())):
            return None
        found: dict[str, Any] = {"depth": level, **label(entity, names[entity])}
        if entity in lists:
            found["has"] = type_names(registry, lists[entity])
        return found | ({"children": len(children[entity])} if children.get(entity) else {})

    rows = page(row(*entry) for entry in chosen)
    entities = [row for row in rows if row is not None]
    left_out = {"internalLeftOut": count} if (count := len(rows) - len(entities)) else {}
    return result | {"entities": entities, **left_out, **paging(order, offset, len(rows))}

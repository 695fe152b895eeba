"""Tools that change the running game."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AliasChoices, Field

from gamemcp import tool
from gamemcp_brp.tools.arguments import (
    BrpContext,
    Components,
    Entity,
    FieldPath,
    Name,
    Names,
    OptionalEntity,
    Parent,
    Resource,
    Value,
    usage,
)

if TYPE_CHECKING:
    from gamemcp_brp.changes import Changes

_ENTITY_OR_RESOURCE = "Give either an entity and its {}, or a resource{}."


@asynccontextmanager
async def _changes(ctx: BrpContext) -> AsyncIterator[Changes]:
    from gamemcp_brp.changes import Changes

    mutability = await ctx.game.mutability()
    async with mutability.world.changing:
        yield Changes(mutability.world, mutability, partial(ctx.require, "unsafe"))


@tool(
    "set",
    requires=["write"],
    idempotent=True,
    group="change",
    keywords="my rust project ecs mutate tweak edit move teleport pause unpause slow speed tune adjust cheat "
    "live without recompiling hot",
)
async def set_value(
    ctx: BrpContext,
    value: Annotated[Value, Field(description="Vectors are lists. An object changes only the fields that it has.")],
    entity: OptionalEntity = None,
    component: Annotated[Name | None, Field(description="Its type, such as Transform.")] = None,
    resource: Resource = None,
    path: FieldPath = "",
) -> dict[str, Any]:
    """Change a component or a resource, or one field of it, in the user's own running Bevy game. Gives the previous
    value. The game's source is not changed."""
    if (entity is None) != (component is None) or (entity is None) == (resource is None):
        raise usage(_ENTITY_OR_RESOURCE.format("component", ""))
    async with _changes(ctx) as changes:
        if entity is not None and component is not None:
            return await changes.set_component(entity, component, path, value)
        return await changes.set_resource(resource or "", path, value)


@tool(
    requires=["write"],
    destructive=False,
    group="change",
    keywords="my rust project ecs create new add instantiate bundle extra enemy duplicate place live test "
    "dummy without recompiling",
)
async def spawn(
    ctx: BrpContext,
    components: Components = {},  # noqa: B006
    name: Annotated[Name | None, Field(description="A name to find it by.")] = None,
    parent: Parent = None,
) -> dict[str, Any]:
    """Spawn an entity in the user's own running Bevy game. brp_types shows valid values. It cannot make meshes or
    materials."""
    async with _changes(ctx) as changes:
        return await changes.spawn(components, name, parent)


@tool(
    requires=["write"],
    idempotent=True,
    group="change",
    keywords="my rust project ecs marker tag give bundle missing enable overwrite restore live without recompiling",
)
async def insert(
    ctx: BrpContext,
    entity: OptionalEntity = None,
    components: Components = {},  # noqa: B006
    resource: Resource = None,
    value: Annotated[Value, Field(description="The resource's value.")] = None,
) -> dict[str, Any]:
    """Add components to an entity, or add a resource, in the user's own running Bevy game. One that is there already
    is replaced whole, and given back as previous."""
    is_for_entity = entity is not None and components and resource is None and value is None
    if not is_for_entity and (resource is None or entity is not None or components):
        raise usage(_ENTITY_OR_RESOURCE.format("components", " and its value"))
    async with _changes(ctx) as changes:
        if entity is not None:
            return await changes.insert(entity, components)
        return await changes.insert_resource(resource or "", value)


@tool(
    requires=["write"],
    group="change",
    keywords="my rust project ecs detach strip disable marker tag take off drop clear live without recompiling",
)
async def remove(
    ctx: BrpContext,
    entity: OptionalEntity = None,
    components: Annotated[Names, Field(description="The types to take off it.")] = [],  # noqa: B006
    resource: Resource = None,
) -> dict[str, Any]:
    """Remove components from an entity, or remove a resource, in the user's own running Bevy game. brp_insert puts
    back what it gives as previous. Bevy panics if a system needs a resource that is gone."""
    if (entity is None) == bool(components) or (entity is None) == (resource is None):
        raise usage(_ENTITY_OR_RESOURCE.format("components", ""))
    async with _changes(ctx) as changes:
        if entity is not None:
            return await changes.remove(entity, components)
        return await changes.remove_resource(resource or "")


@tool(
    requires=["write"],
    group="change",
    keywords="my rust project ecs delete destroy kill rid stray leftover enemy recursive cleanup live "
    "without recompiling",
)
async def despawn(ctx: BrpContext, entity: Entity) -> dict[str, Any]:
    """Despawn an entity and its descendants in the user's own running Bevy game. Gives its components as previous,
    for brp_spawn; those of its descendants are not kept."""
    async with _changes(ctx) as changes:
        return await changes.despawn(entity)


@tool(
    requires=["write"],
    idempotent=True,
    group="change",
    keywords="my rust project ecs detach child childof hierarchy follow carry nest unparent orphan mount move under",
)
async def reparent(
    ctx: BrpContext,
    entities: Annotated[
        Names, Field(min_length=1, validation_alias=AliasChoices("entities", "entity"), description="Names or ids.")
    ],
    parent: Parent = None,
) -> dict[str, Any]:
    """Put entities under a parent in the user's own running Bevy game, or with no parent make them roots. Their
    Transform stays as it is, and is now relative to the new parent."""
    async with _changes(ctx) as changes:
        return await changes.reparent(entities, parent)


@tool(
    requires=["write"],
    group="change",
    keywords="my rust project ecs fire emit observer signal raise dispatch simulate handler reader writer "
    "provoke reproduce",
)
async def send(
    ctx: BrpContext,
    event: Annotated[
        Name, Field(validation_alias=AliasChoices("event", "message"), description="The event's or message's type.")
    ],
    value: Annotated[Value, Field(description="Its fields, if it has any.")] = None,
) -> dict[str, Any]:
    """Trigger an event (Bevy 0.18 and later) or write a message (0.19) in the user's own running Bevy game."""
    async with _changes(ctx) as changes:
        return await changes.send(event, value)

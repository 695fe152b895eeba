"""Tools that look at the game."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from gamemcp import tool
from gamemcp_brp.tools.arguments import BrpContext, FieldPath, Name, Names, Offset, OptionalEntity, Resource, usage

Where = Annotated[
    Annotated[str, Field(max_length=2000)] | dict[str, Any] | None,
    WithJsonSchema({"type": "string"}),
    Field(description="Such as: Health.current < 50 and Transform.translation.y > 2. Also or, ==, != and contains."),
]


@tool(
    read_only=True,
    group="read",
    verdict=["total"],
    keywords="my rust project attach connect ecs list filter count many which enemies missing "
    "disappeared duplicate spawned twice leak remote protocol",
)
async def query(
    ctx: BrpContext,
    components: Annotated[Names, Field(description="Types that each entity must have. Their values are shown.")] = [],  # noqa: B006
    having: Annotated[Names, Field(alias="with", description="Types that it must have, not shown.")] = [],  # noqa: B006
    without: Annotated[Names, Field(description="Types that it must lack.")] = [],  # noqa: B006
    optional: Annotated[Names, Field(description="Types to show where present.")] = [],  # noqa: B006
    name: Annotated[Name | None, Field(description="Part of its name, or a pattern with *.")] = None,
    where: Where = None,
    limit: Annotated[int, Field(ge=1, le=1000)] = 50,
    offset: Offset = 0,
) -> dict[str, Any]:
    """Find entities in the user's own running Bevy game, by components, name or value. Types go by short name, such as
    Transform. With no types given, each row lists the types that its entity has."""
    from gamemcp_brp.lookups import find_entities

    return await find_entities(
        await ctx.game.world(), components, having, without, optional, name, where, limit, offset
    )


@tool(
    read_only=True,
    group="read",
    verdict=["value"],
    keywords="my rust project ecs inspect read state position health score velocity current wrong stuck "
    "invisible debug field remote protocol",
)
async def get(
    ctx: BrpContext,
    entity: OptionalEntity = None,
    components: Annotated[Names, Field(description="Only these types. By default all.")] = [],  # noqa: B006
    resource: Resource = None,
    path: FieldPath = "",
    offset: Offset = 0,
) -> dict[str, Any]:
    """Read the components of one entity in the user's own running Bevy game, or a resource such as a score. With a
    path, just that field of one component or of the resource."""
    from gamemcp_brp import lookups

    if resource is not None and entity is None and not components:
        return await lookups.read_resource(await ctx.game.world(), resource, path, offset)
    if entity is None or resource is not None:
        raise usage("Give either an entity, perhaps with components, or a resource.")
    if path and len(components) != 1:
        raise usage("A path needs exactly one type in components.")
    return await lookups.read_entity(await ctx.game.world(), entity, components, path, offset)


@tool(
    read_only=True,
    group="read",
    keywords="my rust project ecs parent children scene graph outline ui nodes nested structure "
    "orphan follow root gltf inspector",
)
async def tree(
    ctx: BrpContext,
    entity: OptionalEntity = None,
    depth: Annotated[int, Field(ge=0, le=100, description="Levels of children to show.")] = 4,
    offset: Offset = 0,
) -> dict[str, Any]:
    """Show the hierarchy of the user's own running Bevy game: all of it, or one entity's ancestors and descendants."""
    from gamemcp_brp.hierarchy import outline

    return await outline(await ctx.game.world(), entity, depth, offset)


@tool(
    read_only=True,
    group="read",
    recorded=False,
    keywords="my rust project ecs schema reflect registry format json shape struct enum variants registered "
    "unknown derive invalid guide",
)
async def types(
    ctx: BrpContext,
    name: Annotated[Name | None, Field(description="One type, to get its fields and a valid value.")] = None,
    kind: Annotated[
        Literal["component", "resource", "event", "type"], Field(description="What to list.")
    ] = "component",
    match: Annotated[str, Field(max_length=200, description="List only paths that contain this.")] = "",
    offset: Offset = 0,
) -> dict[str, Any]:
    """List the components, resources or events that the user's own Bevy game has, its own first. Or describe one type,
    with the field paths and a valid value for brp_set, brp_insert and brp_spawn."""
    from gamemcp_brp import type_guide

    if name is None:
        return type_guide.listing((await ctx.game.world()).registry, kind, match, offset)
    if match or offset:
        raise usage("Give either a name, or match and offset.")
    return await type_guide.describe(await ctx.game.world(), name, kind)

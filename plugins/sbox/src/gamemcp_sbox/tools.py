"""The tools for a scene and the editor."""

from __future__ import annotations

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from gamemcp import Context, Result, ToolError, tool
from gamemcp_sbox.convars import hide_secret_readings, hide_secret_value, note_secrets
from gamemcp_sbox.game import Sbox
from gamemcp_sbox.project_tools import sbox_check_references, sbox_diff_scenes, sbox_find_usages, sbox_merge_scenes
from gamemcp_sbox.settings import INSTANCE_HELP

Json = dict[str, Any]
SavedScene = Annotated[
    str | None,
    Field(description="Read this saved .scene or .prefab, with no editor: a path, or a name in the project."),
]
Instance = Annotated[int | str | None, Field(description=INSTANCE_HELP)]
ObjectId = Annotated[str | None, Field(alias="id", description="The object's GUID.")]
ObjectName = Annotated[str | None, Field(description="Its whole name, in any case, if you lack the id.")]
HasTag = Annotated[str | None, Field(alias="hasTag", description="A tag, its own or inherited.")]
HasComponent = Annotated[str | None, Field(alias="hasComponent", description="Part of a component's type name.")]
EnabledOnly = Annotated[bool, Field(alias="enabledOnly", description="Skip objects whose own flag is off.")]
MaxResults = Annotated[int, Field(alias="maxResults", description="1 to 500.")]
Order = Literal["name", "distance", "componentCount"]


def _in_any_case(order: Any) -> Any:
    return next((known for known in get_args(Order) if known.lower() == str(order).lower()), order)


@tool(
    read_only=True,
    keep_name=True,
    group="scene",
    keywords="s&box sbox overview statistics count level map rundown glance gist stats totals breakdown census "
    "big size complexity contents loaded current summarize orient tour recap many describe",
)
async def get_scene_summary(ctx: Context[Sbox], scene: SavedScene = None, instance: Instance = None) -> Json:
    """Overview of the scene open in the s&box editor: object counts, tags, component types, prefabs, network modes
    and root objects. Start here. Every s&box result names its source and scene; null means the source cannot know."""
    async with ctx.game.query(ctx, scene, instance) as query:
        return await query.summary()


@tool(
    read_only=True,
    keep_name=True,
    group="scene",
    keywords="sbox search locate list entities where tagged lookup named called matching query enemies players "
    "lights cameras props spawnpoints rigidbody collider modelrenderer inactive hidden networked lost missing "
    "having attached",
)
async def find_game_objects(
    ctx: Context[Sbox],
    name: Annotated[str | None, Field(alias="nameContains")] = None,
    tag: HasTag = None,
    component: HasComponent = None,
    path: Annotated[str | None, Field(alias="pathContains", description="Such as 'Units/'.")] = None,
    enabled_only: EnabledOnly = False,
    network_root: Annotated[bool | None, Field(alias="isNetworkRoot")] = None,
    prefab_instance: Annotated[bool | None, Field(alias="isPrefabInstance", description="Instance roots.")] = None,
    limit: MaxResults = 50,
    order: Annotated[Order | None, BeforeValidator(_in_any_case), Field(alias="sortBy")] = None,
    x: Annotated[float | None, Field(alias="sortOriginX")] = None,
    y: Annotated[float | None, Field(alias="sortOriginY")] = None,
    z: Annotated[float | None, Field(alias="sortOriginZ")] = None,
    scene: SavedScene = None,
    instance: Instance = None,
) -> Json:
    """Search the s&box scene for GameObjects, disabled ones included. Filters combine and ignore case. Gives ids,
    paths, tags, components and world positions in inches. Sorting by distance needs sortOriginX, Y and Z."""
    origin = None if x is None or y is None or z is None else (x, y, z)
    if origin is None and (order == "distance" or (x, y, z) != (None, None, None)):
        raise ToolError("invalid_argument", "Distances need all of sortOriginX, sortOriginY and sortOriginZ.")
    async with ctx.game.query(ctx, scene, instance) as query:
        nodes = await query.matching(
            name=name,
            component=component,
            path=path,
            enabled_only=enabled_only,
            tag=tag,
            network_root=network_root,
            prefab_instance=prefab_instance,
        )
        return await query.listing(nodes, limit, order=order, origin=origin)


@tool(
    read_only=True,
    keep_name=True,
    group="scene",
    keywords="sbox inspect transform position rotation scale parent examine info coordinates location facing "
    "orientation size angles attached owner enabled active everything dump selected guid setup specific",
)
async def get_game_object_details(
    ctx: Context[Sbox],
    object_id: ObjectId = None,
    name: ObjectName = None,
    recursive: Annotated[bool, Field(alias="includeChildrenRecursive")] = False,
    scene: SavedScene = None,
    instance: Instance = None,
) -> Json:
    """One s&box GameObject in full: world and local transform (inches, degrees), components, tags, parent, children,
    prefab and network mode. If several share the name, the first is described and otherMatches lists the rest."""
    _need_id_or_name(object_id, name)
    async with ctx.game.query(ctx, scene, instance) as query:
        return await query.details(object_id, name, recursive)


@tool(
    read_only=True,
    keep_name=True,
    group="scene",
    keywords="sbox inspector values fields variables health state hp speed damage mass stats settings parameters "
    "attributes config tuning rigidbody collider modelrenderer playercontroller script exposed serialized runtime "
    "current color material",
)
async def get_component_properties(
    ctx: Context[Sbox],
    type_name: Annotated[str, Field(alias="componentType", min_length=1, description="Part of its type name.")],
    object_id: ObjectId = None,
    name: ObjectName = None,
    scene: SavedScene = None,
    instance: Instance = None,
) -> Json:
    """The property values of one component on an s&box GameObject, such as a unit's health. propertyValues says
    whether they are all the live ones, or only those that a scene saves."""
    _need_id_or_name(object_id, name)
    async with ctx.game.query(ctx, scene, instance) as query:
        return await query.properties(object_id, name, type_name)


def _need_id_or_name(object_id: str | None, name: str | None) -> None:
    if not object_id and not name:
        raise ToolError("invalid_argument", "Give the object's id or name. find_game_objects lists both.")


@tool(
    read_only=True,
    keep_name=True,
    group="scene",
    keywords="sbox outline structure children nested parents organized layout graph scenegraph branches subtree "
    "descendants folders grouped expand toplevel layers under family",
)
async def get_scene_hierarchy(
    ctx: Context[Sbox],
    root_only: Annotated[bool, Field(alias="rootOnly", description="Only the top level, with child counts.")] = False,
    include_disabled: Annotated[bool, Field(alias="includeDisabled")] = True,
    root_id: Annotated[str | None, Field(alias="rootId", description="Only the subtree of this GUID.")] = None,
    scene: SavedScene = None,
    instance: Instance = None,
) -> str:
    """The s&box scene as an indented tree of names, ids, tags and components. For a large scene use rootOnly,
    rootId or find_game_objects."""
    async with ctx.game.query(ctx, scene, instance) as query:
        return await query.hierarchy(root_id, root_only=root_only, include_disabled=include_disabled)


@tool(
    read_only=True,
    keep_name=True,
    group="scene",
    keywords="sbox nearby near around close range distance spatial closest proximity vicinity surrounding "
    "neighbors adjacent beside next sphere area blast explosion aoe overlap spot point coordinates origin units "
    "reach",
)
async def find_game_objects_in_radius(
    ctx: Context[Sbox],
    x: float,
    y: float,
    z: float,
    radius: Annotated[float, Field(ge=0)] = 1000,
    tag: HasTag = None,
    component: HasComponent = None,
    enabled_only: EnabledOnly = False,
    limit: MaxResults = 50,
    scene: SavedScene = None,
    instance: Instance = None,
) -> Json:
    """The s&box GameObjects within a radius of a world position, nearest first. Inches; +x is forward, +z up."""
    async with ctx.game.query(ctx, scene, instance) as query:
        nodes = await query.matching(component=component, enabled_only=enabled_only, tag=tag)
        return await query.nearby(nodes, (x, y, z), radius, limit)


@tool(
    read_only=True,
    keep_name=True,
    group="scene",
    keywords="sbox how many copies spawned usage clones duplicates placed occurrences template blueprint reused "
    "unused tally instantiated times dependents users often popular based where",
)
async def get_prefab_instances(
    ctx: Context[Sbox],
    prefab_path: Annotated[str | None, Field(alias="prefabPath", description="Part of the prefab's path.")] = None,
    enabled_only: EnabledOnly = False,
    limit: MaxResults = 100,
    scene: SavedScene = None,
    instance: Instance = None,
) -> Json:
    """The instances of a prefab in the s&box scene, each counted once, by its root. Without prefabPath: every
    prefab in use, with its count."""
    async with ctx.game.query(ctx, scene, instance) as query:
        return await query.instances(prefab_path, enabled_only, limit)


@tool(
    read_only=True,
    keep_name=True,
    group="console",
    keywords="sbox cvar concmd settings variables available exist cheats debug options toggles switches "
    "autocomplete cvarlist cmdlist lookup discover called browse registered defaults reference supported",
)
async def list_console_commands(
    ctx: Context[Sbox],
    wanted: Annotated[str | None, Field(alias="filter", description="Part of the name, in any case.")] = None,
    instance: Instance = None,
) -> Json:
    """The s&box editor's convars and console commands, with value, help, flags and declaring type. Use it to find
    names for run_console_command."""
    async with ctx.game.editor.visit(ctx.tool_name, instance) as source:
        entries, skipped = await source.convars(wanted or "")
    entries = [hide_secret_value(entry) for entry in entries]
    return source.provenance(source.info) | {
        "summary": f"Found {len(entries)} console entries.",
        "entries": entries,
        "skippedAssemblies": skipped,
    }


@tool(
    requires="unsafe",
    keep_name=True,
    group="console",
    keywords="sbox execute set cvar concmd cheat cmd type enter terminal toggle enable disable noclip god "
    "timescale debug overlay wireframe invoke fire tweak change exec turn tilde",
)
async def run_console_command(
    ctx: Context[Sbox],
    command: Annotated[str, Field(pattern=r"\S", max_length=10_000, description="Such as 'sv_cheats 1'.")],
    instance: Instance = None,
) -> str:
    """Run a command in the s&box editor's console and get what it printed. A convar's name alone reads it; with a
    value, sets it."""
    note_secrets(ctx.game.host, command)
    async with ctx.game.editor.visit(ctx.tool_name, instance, changes=True) as source:
        output = hide_secret_readings(await source.run(command.strip()))
    return "\n".join([output, "", *source.provenance_lines(source.info)])


@tool(
    argument_requires={"playSeconds": "write"},
    destructive=False,
    group="code",
    timeout=480,
    verdict=["ok"],
    keywords="s&box did my edit work compile build errors hotload hot reload c# script saved changed broke "
    "exception crash null reference test try run smoke playtest screenshot diagnostics",
)
async def sbox_verify_edit(
    ctx: Context[Sbox],
    play_seconds: Annotated[float, Field(alias="playSeconds", ge=0, le=120, description="Needs sbox.write.")] = 0,
    instance: Instance = None,
) -> Result:
    """Call after saving C# or Razor in an s&box project. Waits for the editor's build and hot reload, and gives the
    errors with file and line. With playSeconds it then plays, and adds new exceptions and a picture."""
    from gamemcp_sbox.editor.verify import verify_edit

    async with ctx.game.editor.visit(ctx.tool_name, instance, changes=bool(play_seconds)) as source:
        return await verify_edit(ctx, source, play_seconds)


TOOLS = [
    get_scene_summary,
    find_game_objects,
    get_game_object_details,
    get_component_properties,
    sbox_verify_edit,
    sbox_find_usages,
    sbox_check_references,
    get_scene_hierarchy,
    sbox_diff_scenes,
    run_console_command,
    find_game_objects_in_radius,
    get_prefab_instances,
    list_console_commands,
    sbox_merge_scenes,
]

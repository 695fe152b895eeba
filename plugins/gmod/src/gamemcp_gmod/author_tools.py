"""The tools that read an addon's files on the host and ask the game about them. Their work is imported on first use."""

from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import Context, tool
from gamemcp_gmod.connection import Connection

# Reading 32 MB of Lua for the first time takes minutes on a slow machine. By then the call has become a job.
_LARGEST_ADDON_SECONDS = 600

LuaFile = Annotated[
    str | None,
    Field(max_length=1000, description="A Lua file: its path on disk, or as an error or include() names it."),
]
Addon = Annotated[str | None, Field(max_length=1000, description="Or a whole addon or gamemode, by its folder's name.")]


@tool(
    group="code",
    timeout=_LARGEST_ADDON_SECONDS,
    verdict=["clean"],
    keywords="hot refresh hotload apply edit change saved swep weapon sent entity stool toolgun effect gamemode "
    "autorefresh stale picked rerun iterate try fix live nothing changed "
    "old code still running without restarting update",
)
async def gmod_reload(
    ctx: Context[Connection],
    path: LuaFile = None,
    addon: Addon = None,
    realm: Annotated[
        Literal["server", "client", "both"] | None, Field(description="Left out, it is worked out from the addon.")
    ] = None,
    watch_seconds: Annotated[float, Field(ge=0, le=30, description="How long to wait for errors afterwards.")] = 0.5,
) -> dict[str, Any]:
    """After editing Lua, reload a file or an addon in the realms where it runs, and get the new errors.

    Weapons, entities, tools, effects and gamemodes are registered again, and live ones updated. `clean` is the verdict.
    """
    from gamemcp_gmod.reloading import reload

    return await reload(ctx.game, path, addon, realm, watch_seconds)


@tool(
    read_only=True,
    group="code",
    timeout=_LARGEST_ADDON_SECONDS,
    verdict=["problem_count"],
    keywords="lint static typo misspelled undefined nil global function method wrong realm clientside serverside "
    "hallucinated invented exist api verify audit review glualint before publishing",
)
async def gmod_check_names(
    ctx: Context[Connection],
    path: LuaFile = None,
    addon: Addon = None,
    limit: Annotated[int, Field(ge=1, le=500, description="The most problems, and doubts, to list.")] = 50,
) -> dict[str, Any]:
    """Find the functions, methods and globals that a file or an addon uses but that do not exist where it runs.

    It runs nothing, and asks the running game what exists. `doubts` may be fine: shared functions that one realm
    alone calls, and methods of other addons' objects.
    """
    from gamemcp_gmod.names import check

    return await check(ctx.game, path, addon, limit)


@tool(
    read_only=True,
    group="code",
    verdict=["exists_in"],
    keywords="api wiki documentation signature exist function method library constant enum realm defined where "
    "overridden detoured members parameters arguments spelling available clientside serverside",
)
async def gmod_lookup(
    ctx: Context[Connection],
    name: Annotated[
        str,
        Field(pattern=r"^\w+([.:]\w+)*$", max_length=200, description="Such as util.TraceLine, Player:Give or IN_USE."),
    ],
) -> dict[str, Any]:
    """Ask the running game in which realms a Lua name exists, and get its type, source, members or similar names."""
    from gamemcp_gmod.names import look_up

    return await look_up(ctx.game, name)


TOOLS = (gmod_reload, gmod_check_names, gmod_lookup)

"""The tools that run on the host, and so work while the game is down. Their work is imported on first use."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import Context, tool
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.launch_arguments import LaunchArguments, Name, Wait

UntilReady = Annotated[bool, Field(description="Wait until the game answers again.")]
# A last ping, reading the log or a kill come after the wait itself.
_AFTER_WAIT = 25


def _asked_wait(arguments: Mapping[str, Any]) -> float:
    return float(arguments["wait_timeout_seconds"]) + _AFTER_WAIT


@tool(
    read_only=True,
    group="host",
    timeout=130,
    keywords="running connected health switches permissions alive responding reachable online offline dead "
    "crashed frozen ping bridge ready unsafe enabled allowed timeout working disconnected hung",
)
async def host_status(ctx: Context[Connection]) -> dict[str, Any]:
    """See whether Garry's Mod is running and answering, on which map, and which in-game switches are on.

    Call it first, and after any failure to reach the game.
    """
    from gamemcp_gmod.status import report

    return await report(ctx.game)


@tool(
    group="host",
    destructive=False,
    argument_requires={"extra_args": ["unsafe"]},
    tags=["launch"],
    verdict=["bridge_ready", "startup_errors"],
    asked_wait=_asked_wait,
    keywords="start open boot srcds fire spin startup bootup play steam sandbox flatgrass construct darkrp ttt "
    "singleplayer multiplayer listen windowed relaunch session slots",
)
async def host_launch(ctx: Context[Connection], args: LaunchArguments) -> dict[str, Any]:
    """Start Garry's Mod, or its dedicated server, and wait until tools work. Reports Lua errors from start-up.

    If it is running already, use host_changelevel.
    """
    from gamemcp_gmod.launching import launch

    return await launch(ctx, args)


@tool(
    group="host",
    asked_wait=lambda given: given["graceful_seconds"] + _AFTER_WAIT,
    keywords="quit exit stop kill shut down shutdown terminate srcds leave done finished off process frozen hung "
    "unresponsive taskkill wrap session bye",
)
async def host_close(
    ctx: Context[Connection],
    force: Annotated[bool, Field(description="End it at once. Changed settings are lost.")] = False,
    graceful_seconds: Annotated[float, Field(ge=0, le=600, description="How long it gets to quit by itself.")] = 10,
) -> dict[str, Any]:
    """Close the Garry's Mod that host_launch started. It is asked to quit, and ended by force if it does not.

    One that was started otherwise needs the grant gmod.close_any.
    """
    from gamemcp_gmod.closing import close

    return await close(ctx, graceful_seconds=None if force else graceful_seconds, may_kill=True)


@tool(
    group="host",
    asked_wait=_asked_wait,
    verdict=["bridge_ready", "startup_errors"],
    keywords="switch load restart level reset flatgrass construct bigcity gamemode darkrp ttt sandbox swap change "
    "different another next rotate reload fresh bsp hop travel remount maplist",
)
async def host_changelevel(
    ctx: Context[Connection],
    map: Name,
    gamemode: Annotated[Name | None, Field(description="Also change gamemode, which restarts the server.")] = None,
    hard_reset: Annotated[bool, Field(description="Restart the server, which drops remote players.")] = False,
    wait_for_ready: UntilReady = True,
    wait_timeout_seconds: Wait = 120,
) -> dict[str, Any]:
    """Load a map in the running game and wait until tools work again. All Lua starts afresh, new addons included.

    While other people are playing it needs mcp_allow_world_control 1 in the game.
    """
    from gamemcp_gmod.restarting import change_level

    request = {"map": map, "hard_reset": hard_reset} | ({"gamemode": gamemode} if gamemode else {})
    return await change_level(ctx, request, wait_timeout_seconds if wait_for_ready else None)


@tool(
    group="host",
    asked_wait=_asked_wait,
    keywords="refresh restart rebuild custom tools bridge rescan reregister plugin handler reinitialize stale",
)
async def mcp_reload(
    ctx: Context[Connection], wait_for_ready: UntilReady = True, wait_timeout_seconds: Wait = 30
) -> dict[str, Any]:
    """Reload the MCP addon and its tool files, after one was added or deleted. It ends jobs, drawings and lights.

    For your own addon's files, use gmod_reload.
    """
    from gamemcp_gmod.restarting import reload_addon

    return await reload_addon(ctx, wait_timeout_seconds if wait_for_ready else None)


@tool(
    read_only=True,
    group="host",
    keywords="console.log crash output warnings missing material spew ctd desktop segfault died disconnect kicked "
    "overflow edict precache vphysics crazy startup tail dump condebug shader checkerboard purple postmortem "
    "logfile spam",
)
async def engine_log(
    ctx: Context[Connection],
    since: Annotated[int | None, Field(ge=0, description="An earlier cursor, for newer lines only.")] = None,
    limit: Annotated[int, Field(ge=1, le=2000, description="The most lines, keeping the newest.")] = 200,
    filter: Annotated[str, Field(description="Only messages that contain this, in any case.")] = "",
    kind: Annotated[
        Literal["error", "engine", "map_change"] | None, Field(description="Only Lua errors, map changes or the rest.")
    ] = None,
) -> dict[str, Any]:
    """Read the end of the game's console.log: engine warnings and both realms' output. It works after a crash too."""
    from gamemcp_gmod.console_log import read_log

    install = await ctx.game.find_install()
    return await ctx.game.host.in_thread(read_log, install.console_log, since, limit, filter, kind)


TOOLS = (host_status, host_launch, host_close, host_changelevel, mcp_reload, engine_log)

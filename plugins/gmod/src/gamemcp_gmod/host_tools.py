"""The tools that run on the host, and so work while the game is down. Their work is imported on first use."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from gamemcp import Arguments, Context, tool

if TYPE_CHECKING:
    from gamemcp_gmod.game import Gmod

# Such a name becomes part of a console command, where a space, quote or semicolon would start another.
_NAME = r"[A-Za-z0-9_$][A-Za-z0-9_$-]*(\.[A-Za-z0-9_$-]+)*"
Name = Annotated[str, Field(pattern=f"^{_NAME}$", max_length=96)]
Wait = Annotated[float, Field(gt=0, le=3600, description="The most seconds to wait.")]
UntilReady = Annotated[bool, Field(description="Wait until the game answers again.")]


class LaunchArguments(Arguments):
    map: str = Field(default="gm_construct", pattern=f"^({_NAME})?$", max_length=96, description="Empty for the menu.")
    gamemode: Name = "sandbox"
    maxplayers: int | None = Field(default=None, ge=1, le=128, description="Fixed until the game quits. Bots need 2+.")
    console: bool = Field(default=True, description="Enable the developer console.")
    windowed: bool | None = Field(default=None, description="Left out, the game's own setting holds.")
    width: int | None = Field(default=None, ge=320, le=16384, description="In pixels.")
    height: int | None = Field(default=None, ge=240, le=16384, description="In pixels.")
    extra_args: list[str] = Field(default=[], max_length=200, description="More arguments. Needs gmod.unsafe.")
    skip_bootstrap: bool = Field(default=False, description="Load the map at once, before workshop content mounts.")
    max_wait: float = Field(default=60, ge=0, le=3600, description="The most seconds to wait for workshop content.")
    background: bool = Field(default=False, description="On Windows, give the focus back while waiting for the game.")
    wait_for_bridge: bool = Field(default=True, description="Wait until the game is ready for tools.")
    wait_timeout_seconds: Wait = 180


def _asked_wait(arguments: Mapping[str, Any]) -> float:
    # A last ping, and reading the log, come after the wait itself.
    return float(arguments["wait_timeout_seconds"]) + 15


@tool(
    read_only=True,
    group="host",
    timeout=130,
    keywords="running connected health switches permissions alive responding reachable online offline dead "
    "crashed frozen ping bridge ready unsafe enabled allowed timeout working disconnected hung",
)
async def host_status(ctx: Context[Gmod]) -> dict[str, Any]:
    """See whether Garry's Mod is running and answering, on which map, and which in-game switches are on.

    Call it first, and after any failure to reach the game.
    """
    from gamemcp_gmod.status import report

    return await report(ctx.game)


@tool(
    group="host",
    destructive=False,
    argument_requires={"extra_args": ["unsafe"]},
    asked_wait=_asked_wait,
    keywords="start open boot srcds fire spin startup bootup play steam sandbox flatgrass construct darkrp ttt "
    "singleplayer multiplayer listen windowed relaunch session slots",
)
async def host_launch(ctx: Context[Gmod], args: LaunchArguments) -> dict[str, Any]:
    """Start Garry's Mod, or its dedicated server, and wait until tools work. Reports Lua errors from start-up.

    If it is running already, use host_changelevel.
    """
    from gamemcp_gmod.launching import launch

    return await launch(ctx, args)


@tool(
    group="host",
    asked_wait=lambda given: given["graceful_seconds"] + 15,
    keywords="quit exit stop kill shut down shutdown terminate srcds leave done finished off process frozen hung "
    "unresponsive taskkill wrap session bye",
)
async def host_close(
    ctx: Context[Gmod],
    force: Annotated[bool, Field(description="End it at once. Changed settings are lost.")] = False,
    graceful_seconds: Annotated[float, Field(ge=0, le=600, description="How long it gets to quit by itself.")] = 10,
) -> dict[str, Any]:
    """Close this install of Garry's Mod, whoever started it. It is asked to quit, and ended by force if it does not."""
    from gamemcp_gmod.closing import close

    return await close(ctx.game, graceful_seconds=None if force else graceful_seconds, may_kill=True)


@tool(
    group="host",
    asked_wait=_asked_wait,
    keywords="switch load restart level reset flatgrass construct bigcity gamemode darkrp ttt sandbox swap change "
    "different another next rotate reload fresh bsp hop travel remount maplist",
)
async def host_changelevel(
    ctx: Context[Gmod],
    map: Name,
    gamemode: Annotated[Name | None, Field(description="Also change gamemode, which restarts the server.")] = None,
    hard_reset: Annotated[bool, Field(description="Restart the server, which drops remote players.")] = False,
    wait_for_ready: UntilReady = True,
    wait_timeout_seconds: Wait = 120,
) -> dict[str, Any]:
    """Load a map in the running game and wait until tools work again. All Lua starts afresh, new addons included."""
    from gamemcp_gmod.restarting import change_level

    request = {"map": map, "hard_reset": hard_reset} | ({"gamemode": gamemode} if gamemode else {})
    return await change_level(ctx, request, wait_timeout_seconds if wait_for_ready else None)


@tool(
    group="host",
    asked_wait=_asked_wait,
    keywords="refresh restart rebuild custom tools bridge rescan reregister plugin handler reinitialize stale",
)
async def mcp_reload(
    ctx: Context[Gmod], wait_for_ready: UntilReady = True, wait_timeout_seconds: Wait = 30
) -> dict[str, Any]:
    """Reload the MCP addon and its tool files, after one was added or deleted. It ends jobs, drawings and lights.

    For your own addon's files, use reload_file_sv or reload_file_cl.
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
    ctx: Context[Gmod],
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

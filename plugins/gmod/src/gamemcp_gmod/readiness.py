"""Waiting for the game to answer after a launch, a map change or a reload."""

from collections.abc import Awaitable, Callable
from typing import Any

import anyio

from gamemcp import Context, NextAction, ToolError
from gamemcp_gmod.bridge import RealmBridge
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.definitions import Realm

Ping = dict[str, Any]
Objection = Callable[[Realm, Ping], str | None]

READ_LOG = NextAction("engine_log", "See how far it came.", {"limit": 60})
SWITCHED_OFF = "mcp_enable is 0: ask the user to run 'mcp_enable 1' in the game's console"
_RETRY_SECONDS = 0.1
# A ping that ends this near the deadline was cut short by it, and shows nothing.
_LAST_MOMENT = 0.25
_SILENT = "realm does not answer"


async def try_ping(bridge: RealmBridge) -> Ping | None:
    try:
        return await bridge.ping()
    except ToolError:
        return None


def until_playable(realm: Realm, ping: Ping) -> str | None:
    if problem := ping.get("bootstrap_error"):
        raise ToolError("map_not_loaded", str(problem), cause="game", details={"last_ping": ping})
    if ping.get("bootstrap_pending"):
        return "the map is still loading"
    return None if ping.get("enabled") else SWITCHED_OFF


async def wait_until_ready(
    ctx: Context[Connection],
    seconds: float,
    objection: Objection,
    between_tries: Callable[[], Awaitable[None]] | None = None,
) -> dict[str, Any]:
    """Ping until every realm that the game has answers and `objection` finds nothing to wait for."""
    game, started = ctx.game, anyio.current_time()
    pings: dict[str, Ping] = {}
    waiting_for = f"the server {_SILENT}"

    async def obstacle() -> str | None:
        for realm, bridge in game.realms.items():
            if realm == "client" and game.is_dedicated():
                continue
            if (ping := await try_ping(bridge)) is None:
                return f"the {realm} {_SILENT}"
            pings["last_ping" if realm == "server" else "client_ping"] = ping | {"reachable": True}
            if reason := objection(realm, ping):
                return reason
        return None

    with anyio.move_on_after(seconds):
        reported = None
        while (reason := await obstacle()) is not None:
            cut_short = anyio.current_time() - started > seconds - _LAST_MOMENT
            # Opening the console to type the switch pauses the game, which silences it.
            if not (reason.endswith(_SILENT) and (cut_short or waiting_for == SWITCHED_OFF)):
                waiting_for = reason
            if waiting_for != reported:
                reported = waiting_for
                await ctx.progress(anyio.current_time() - started, seconds, f"Waiting: {waiting_for}.")
            if between_tries is not None:
                await between_tries()
            await anyio.sleep(_RETRY_SECONDS)
        return {"bridge_ready": True, "wait_seconds": round(anyio.current_time() - started, 2), **pings}
    raise ToolError(
        "not_ready",
        f"Garry's Mod is not ready after {seconds:g} s: {waiting_for}. It was left as it is.",
        cause="state",
        next_actions=[NextAction("host_status", "See whether it is ready by now."), READ_LOG],
        details={"bridge_ready": False, **pings},
    )

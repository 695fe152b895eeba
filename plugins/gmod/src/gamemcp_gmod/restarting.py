"""Changing the map and reloading the addon."""

from collections.abc import Mapping
from typing import Any

from gamemcp import Context, ToolError
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.console_log import errors_since, log_size
from gamemcp_gmod.definitions import Realm
from gamemcp_gmod.readiness import Ping, try_ping, until_playable, wait_until_ready
from gamemcp_gmod.results import checked

_REQUEST_SECONDS = 10


async def change_level(
    ctx: Context[Connection], request: Mapping[str, Any], wait_seconds: float | None
) -> dict[str, Any]:
    game = ctx.game
    log = (await game.find_install()).console_log
    cursor = log_size(log)
    result = {**request, **await _disrupt(game, "_changelevel", request)}
    if wait_seconds is None:
        return result | {"bridge_ready": False}
    result |= await wait_until_ready(ctx, wait_seconds, until_playable)
    wanted, loaded = request["map"].lower().removesuffix(".bsp"), str(result["last_ping"].get("map"))
    if loaded.lower() != wanted:
        raise ToolError("map_not_loaded", f"The game is on {loaded}, not {wanted}. See engine_log.", cause="game")
    return result | {"startup_errors": await game.host.in_thread(errors_since, log, cursor)}


async def reload_addon(ctx: Context[Connection], wait_seconds: float | None) -> dict[str, Any]:
    game = ctx.game
    before = {"server": await game.realms["server"].ping(), "client": await try_ping(game.realms["client"])}
    await _disrupt(game, "_reload", {})
    if wait_seconds is None:
        return {"ok": True, "bridge_ready": False}

    def until_restarted(realm: Realm, ping: Ping) -> str | None:
        earlier = before[realm]
        same = earlier is not None and all(ping.get(key) == earlier.get(key) for key in ("boot_id", "generation"))
        return f"the {realm} realm has not reloaded yet" if same else None

    result = {"ok": True, **await wait_until_ready(ctx, wait_seconds, until_restarted)}
    for realm, key in (("server", "last_ping"), ("client", "client_ping")):
        if key in result:
            result[f"{realm}_generation"] = result.pop(key).get("generation")
    return result


async def _disrupt(game: Connection, function_id: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Make a call that restarts the addon's bridge, which may wipe the call's own answer."""
    try:
        return checked(await game.realms["server"].call(function_id, arguments, timeout=_REQUEST_SECONDS))
    except ToolError as error:
        if error.code != "interrupted" or error.executed is False:
            raise
        return {"ok": True}

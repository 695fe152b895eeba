"""What state the game is in."""

import contextlib
import time
from typing import Any

import anyio

from gamemcp import ToolError
from gamemcp_gmod.addon_install import addon_state
from gamemcp_gmod.bridge import RealmBridge
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.engine_processes import find_engines
from gamemcp_gmod.readiness import SWITCHED_OFF
from gamemcp_gmod.secret_values import note_arguments
from gamemcp_gmod.wire import objects_in

_RECENT_SECONDS = 300
_PING_FIELDS = (
    *("enabled", "map", "maxplayers", "singleplayer", "bootstrap_pending", "bootstrap_error", "boot_id"),
    *("guests", "held_setting"),
)


async def report(game: Connection) -> dict[str, Any]:
    """The result of `host_status`."""
    install = await game.find_install()
    answers: dict[str, dict[str, Any]] = {}

    async def ask(bridge: RealmBridge) -> None:
        started = time.perf_counter()
        try:
            ping = await bridge.ping()
            answers[bridge.realm] = ping | {
                "reachable": True,
                "latency_ms": round((time.perf_counter() - started) * 1000),
            }
        except ToolError as error:
            answers[bridge.realm] = {"reachable": False, "hint": error.message}

    async with anyio.create_task_group() as tasks:
        for bridge in game.realms.values():
            tasks.start_soon(ask, bridge)
        engines = await game.host.in_thread(find_engines, install)
    server, client = answers["server"], answers["client"]
    process: dict[str, Any] = {"running": bool(engines) or server["reachable"], "game_dir": install.game_dir}
    command = None
    if engines:
        process |= {"pid": engines[-1].pid, "uptime_seconds": round(time.time() - engines[-1].started)}
        command = engines[-1].command_line()
        note_arguments(game.host.secrets, command)
    if game.last_launch_args is not None:
        process["last_launch_args"] = game.last_launch_args
    link = {key: server[key] for key in ("reachable", "latency_ms", *_PING_FIELDS, "hint") if key in server}
    if server["reachable"] and not server.get("enabled"):
        link["hint"] = f"{SWITCHED_OFF}."
    link |= {
        "dedicated": game.is_dedicated(),
        "client": {key: client[key] for key in ("reachable", "has_focus", "hint") if key in client},
        "tools": sum(len(objects_in(bridge.manifest().get("functions"))) for bridge in game.realms.values()),
        "capabilities": _capabilities(server, client),
    }
    with contextlib.suppress(ToolError):
        if await game.host.in_thread(addon_state, install) == "outdated":
            link["note"] = "The installed addon differs from this game-mcp's. Ask the user to run: gamemcp setup gmod"
    return {"ok": True, "gmod": process, "bridge": link, "engine_log": _log_state(game, command)}


async def summary(game: Connection) -> dict[str, Any]:
    """The game's entry in `games_status`."""
    try:
        full = await report(game)
    except ToolError as error:
        return {"status": "disconnected", "detail": error.message}
    process, link = full["gmod"], full["bridge"]
    fields: dict[str, Any] = {
        "status": "connected" if link["reachable"] else "running" if process["running"] else "stopped"
    }
    fields |= {"pid": process.get("pid"), "map": link.get("map"), "enabled": link.get("enabled")}
    fields |= {"switches": {item["convar"]: item["current"] for item in link["capabilities"]} or None}
    return {key: value for key, value in (fields | {"detail": link.get("hint")}).items() if value is not None}


def _capabilities(*pings: dict[str, Any]) -> list[dict[str, Any]]:
    """From live answers only: a manifest's values go stale."""
    granted: dict[str, Any] = {}
    for ping in reversed(pings):
        if isinstance(ping.get("capabilities"), dict):
            granted |= ping["capabilities"]
    return [{"id": name, "convar": f"mcp_allow_{name}", "current": granted[name]} for name in sorted(granted)]


def _log_state(game: Connection, command: list[str] | None) -> dict[str, Any]:
    path = game.install.console_log
    present = path.is_file()
    recent = present and time.time() - path.stat().st_mtime < _RECENT_SECONDS
    state = {"path": path, "present": present, "recently_written": recent}
    if command:
        state |= {"condebug": "-condebug" in command, "capturing": present and "-condebug" in command}
    if not state.get("capturing", present):
        state["note"] = "engine_log needs -condebug in the game's launch options. host_launch adds it."
    return state

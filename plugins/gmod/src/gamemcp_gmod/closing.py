"""Ending the game."""

from typing import Any

import anyio

from gamemcp import Context, NextAction, ToolError, processes
from gamemcp.processes import Process
from gamemcp_gmod import windows
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.install import Install
from gamemcp_gmod.launch_record import find_running
from gamemcp_gmod.readiness import try_ping

_KILL_SECONDS = 10


async def close(ctx: Context[Connection], *, graceful_seconds: float | None, may_kill: bool) -> dict[str, Any]:
    """Ask the game to quit within `graceful_seconds`, unless that is None. Then, if allowed, end it by force."""
    game = ctx.game
    install = await game.find_install()
    running = await game.host.in_thread(find_running, game.host, install)
    if not running.ours and not running.others:
        return await _nothing_to_end(game)
    if not running.ours:
        ctx.require("close_any", f"Ending a Garry's Mod that game-mcp did not start (pid {running.others[-1].pid})")
    # Even with the grant, a game of ours is the one that is meant.
    targets = running.ours or running.others
    names = await game.host.in_thread(_names, targets)
    saved_before = _config_time(install)
    method = "killed"
    if graceful_seconds is not None:
        method = "clean" if await _ask_to_quit(game, targets, graceful_seconds) else "killed_after_timeout"
    if method != "clean" and not may_kill:
        force = NextAction("games_kill", "End it by force.", {"gameId": game.id})
        message = f"Garry's Mod was asked to quit but still runs after {graceful_seconds:g} s."
        raise ToolError("still_running", message, cause="game", next_actions=[force])
    # Oldest first, so that a launch script cannot restart its server.
    await processes.end(targets, force=True, seconds=_KILL_SECONDS)
    after = await game.host.in_thread(find_running, game.host, install)
    if running.ours and after.ours:
        names |= await game.host.in_thread(_names, after.ours)
        await processes.end(after.ours, force=True, seconds=_KILL_SECONDS)
    if survivors := [row for process, row in names.items() if process.alive() is not False]:
        message = "Garry's Mod survived being killed. Ask the user to end it."
        raise ToolError("still_running", message, cause="game", details={"remaining": survivors})
    for bridge in game.realms.values():
        await bridge.close()
    result = {"ok": True, "closed": True, "method": method, "config_saved": _config_time(install) != saved_before}
    result["ended"] = list(names.values())
    if after.others:
        result["left_running"] = list((await game.host.in_thread(_names, after.others)).values())
    if method != "clean":
        result["note"] = "Switches and settings changed since the launch were not saved."
    return result


async def _nothing_to_end(game: Connection) -> dict[str, Any]:
    install = game.install
    if install.hides_processes or await try_ping(game.realms["server"]):
        raise ToolError(
            "process_not_visible",
            f"No process of {install.root} can be seen from here: the game runs under another system or user, "
            "such as Windows beside WSL. Ask the user to close it.",
            cause="environment",
            executed=False,
        )
    return {"ok": True, "closed": False, "reason": f"Garry's Mod is not running from {install.root}."}


def _names(found: list[Process]) -> dict[Process, dict[str, Any]]:
    return {process: {"pid": process.pid, "name": process.name()} for process in found}


async def _ask_to_quit(game: Connection, targets: list[Process], seconds: float) -> bool:
    """Whether they have all gone in time."""
    # The engine ignores the usual request to close a window. It ends its own helpers once it has been closed.
    had_windows = [await game.host.in_thread(windows.close_windows, process.pid) for process in targets]
    if any(had_windows):
        return await _ended(targets, seconds)
    return not (await processes.end(targets, seconds=seconds)).remaining


async def _ended(targets: list[Process], seconds: float) -> bool:
    deadline = anyio.current_time() + seconds
    return all([await process.wait(deadline - anyio.current_time()) for process in targets])


def _config_time(install: Install) -> int | None:
    path = install.game_dir / "cfg" / "server.vdf"
    return path.stat().st_mtime_ns if path.is_file() else None

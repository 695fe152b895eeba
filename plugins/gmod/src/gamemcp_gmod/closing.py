"""Ending the game."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import anyio

from gamemcp import NextAction, ToolError
from gamemcp.processes import Process
from gamemcp_gmod import windows
from gamemcp_gmod.engine_processes import find_engines
from gamemcp_gmod.install import Install
from gamemcp_gmod.readiness import try_ping

if TYPE_CHECKING:
    from gamemcp_gmod.game import Gmod

_KILL_SECONDS = 10


async def close(game: Gmod, *, graceful_seconds: float | None, may_kill: bool) -> dict[str, Any]:
    """Ask the game to quit within `graceful_seconds`, unless that is None. Then, if allowed, end it by force."""
    install = await game.find_install()
    engines = await game.host.in_thread(find_engines, install)
    if not engines:
        if install.hides_processes or await try_ping(game.realms["server"]):
            raise ToolError(
                "process_not_visible",
                f"No process of {install.root} can be seen from here: the game runs under another system or user, "
                "such as Windows beside WSL. Ask the user to close it.",
                cause="environment",
                details={"executed": False},
            )
        return {"ok": True, "closed": False, "reason": f"Garry's Mod is not running from {install.root}."}
    saved_before = _config_time(install)
    method = "killed"
    if graceful_seconds is not None:
        await game.host.in_thread(_ask_to_quit, engines)
        method = "clean" if await _ended(engines, graceful_seconds) else "killed_after_timeout"
    if method != "clean":
        if not may_kill:
            force = NextAction("games_kill", "End it by force.", {"gameId": game.id})
            message = f"Garry's Mod was asked to quit but still runs after {graceful_seconds:g} s."
            raise ToolError("still_running", message, cause="game", next_actions=[force])
        # Oldest first, so that a launch script cannot restart its server.
        for engine in engines:
            engine.kill()
        if not await _ended(engines, _KILL_SECONDS):
            raise ToolError("still_running", "Garry's Mod survived being killed. Ask the user to end it.", cause="game")
    for bridge in game.realms.values():
        await bridge.close()
    result = {"ok": True, "closed": True, "method": method, "config_saved": _config_time(install) != saved_before}
    if method != "clean":
        result["note"] = "Switches and settings changed since the launch were not saved."
    return result


def _ask_to_quit(engines: list[Process]) -> None:
    for engine in engines:
        if engine.alive() is not False and not windows.close_windows(engine.pid):
            try:
                engine.terminate()
            except OSError:
                # Windows refuses this for a server with no window. The wait that follows reports it.
                continue


async def _ended(engines: list[Process], seconds: float) -> bool:
    deadline = anyio.current_time() + seconds
    return all([await engine.wait(deadline - anyio.current_time()) for engine in engines])


def _config_time(install: Install) -> int | None:
    path = install.game_dir / "cfg" / "server.vdf"
    return path.stat().st_mtime_ns if path.is_file() else None

"""Starting the game."""

import json
import os
import secrets
from typing import Any

import anyio

from gamemcp import Context, NextAction, ToolError, files, processes
from gamemcp_gmod import windows
from gamemcp_gmod.addon_install import addon_state, rival_addons
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.console_log import errors_since, log_size
from gamemcp_gmod.engine_processes import find_engines
from gamemcp_gmod.install import Install
from gamemcp_gmod.launch_arguments import LaunchArguments
from gamemcp_gmod.launch_record import MARK_OPTION, remember
from gamemcp_gmod.readiness import READ_LOG, try_ping, until_playable, wait_until_ready
from gamemcp_gmod.secret_values import note_arguments
from gamemcp_gmod.starting import Starter, starter

# Workshop content mounts after the first map has loaded, so the game starts on one that it always has.
_BOOTSTRAP = ("sandbox", "gm_construct")
# On Windows the launcher exits and the engine appears as a new process a little later.
_HANDOVER_SECONDS = 15
# For the game to notice that it has been given the focus.
_FOCUS_SECONDS = 0.3


async def launch(ctx: Context[Connection], args: LaunchArguments) -> dict[str, Any]:
    game = ctx.game
    note_arguments(game.host.secrets, args.extra_args)
    install = await game.find_install()
    how = await game.host.in_thread(starter, install, game.host.settings.launch_via, game.host.steam_dir)
    await game.host.in_thread(_check_launchable, install, args)
    bootstrap = bool(args.map) and not args.skip_bootstrap and not install.dedicated
    command = _command_line(args, dedicated=install.dedicated, bootstrap=bootstrap)
    focus = windows.focused_window() if args.background else None
    async with game.launching:
        if await game.host.in_thread(find_engines, install) or await try_ping(game.realms["server"]):
            change = NextAction("host_changelevel", "Load another map.", {"map": args.map or _BOOTSTRAP[1]})
            message = "Garry's Mod is running already. Use it, or close it first with host_close."
            raise ToolError("already_running", message, cause="state", next_actions=[change], executed=False)
        cursor = log_size(install.console_log)
        process = await game.host.in_thread(_start, game, how, command, args if bootstrap else None)
    game.last_launch_args = command
    result: dict[str, Any] = {"ok": True, "pid": process.pid, "args": command, "bootstrap": bootstrap}
    result["via"] = how.via
    if not process.survives_client:
        result["warning"] = processes.ENDS_WITH_CLIENT
    waits = args.wait_for_bridge and bool(args.map)
    if args.background:
        result["background_focus"] = {"requested": True, "captured_window": waits and focus is not None}
        if not (waits and focus):
            result["background_focus"]["note"] = "The focus is given back only on Windows, while waiting for a map."
    if not waits:
        return result | {"bridge_ready": False, "note": "Tools work once a map has loaded: see host_status."}
    watch = _LaunchWatch(game, process, focus, through_steam=how.via == "steam")
    try:
        result |= await wait_until_ready(ctx, args.wait_timeout_seconds, until_playable, watch.look)
    except ToolError as error:
        error.details["startup_errors"] = await game.host.in_thread(errors_since, install.console_log, cursor)
        raise
    if engines := await game.host.in_thread(find_engines, install):
        result["pid"] = engines[-1].pid
        if result.get("client_ping", {}).get("has_focus"):
            await _free_mouse(game, [engine.pid for engine in engines], focus)
    return result | {"startup_errors": await game.host.in_thread(errors_since, install.console_log, cursor)}


async def _free_mouse(game: Connection, pids: list[int], users_window: int | None) -> None:
    """Started from the background, the game can believe that it has the focus and hold the mouse, until it has it."""
    if await game.host.in_thread(windows.give_focus_to, pids) and users_window is not None:
        await anyio.sleep(_FOCUS_SECONDS)
        await game.host.in_thread(windows.take_focus_from, pids, users_window)


def _check_launchable(install: Install, args: LaunchArguments) -> None:
    if (
        args.wait_for_bridge
        and args.map
        and addon_state(install) in ("missing", "foreign")
        and not rival_addons(install)
    ):
        message = "The addon is not installed, so the game would never answer. Ask the user to run: gamemcp setup gmod"
        raise ToolError("addon_missing", message, cause="config", executed=False)
    if any("\0" in argument for argument in args.extra_args):
        raise ToolError("invalid_argument", "extra_args cannot hold a NUL character.", executed=False)
    if install.dedicated:
        unusable = [name for name in ("windowed", "width", "height") if getattr(args, name) is not None]
        if unusable or not args.map:
            message = (
                f"A dedicated server has no window and no menu. Leave out {', '.join(unusable) or 'the empty map'}."
            )
            raise ToolError("invalid_argument", message, executed=False)


def _command_line(args: LaunchArguments, *, dedicated: bool, bootstrap: bool) -> list[str]:
    gamemode, level = _BOOTSTRAP if bootstrap else (args.gamemode, args.map.removesuffix(".bsp"))
    # Without -norestart the server's launch script brings it back whenever it ends.
    command = ["-game", "garrysmod", "-norestart" if dedicated else "-novid", "+sv_lan", "1", "-condebug"]
    if dedicated:
        command += ["+sv_hibernate_think", "1"]
    if args.console:
        command.append("-console")
    if args.windowed is not None:
        command.append("-windowed" if args.windowed else "-fullscreen")
    for option, value in (("-w", args.width), ("-h", args.height), ("+maxplayers", args.maxplayers)):
        if value is not None:
            command += [option, str(value)]
    # The engine runs these in order, and some settings count only before a map loads.
    return [*command, "+gamemode", gamemode, *args.extra_args, *(["+map", level] if level else [])]


def _start(game: Connection, how: Starter, arguments: list[str], bootstrap: LaunchArguments | None) -> processes.Launch:
    install, mark = game.install, secrets.token_hex(8)
    # Stored first, so that a server that dies now still knows the game for its own.
    remember(game.host, install, mark, None)
    intent = install.mailbox / "launch_intent.json"
    intent.unlink(missing_ok=True)
    if bootstrap is not None:
        target = {"target_map": bootstrap.map.removesuffix(".bsp"), "target_gamemode": bootstrap.gamemode}
        files.write_atomic(intent, json.dumps(target | {"max_wait_seconds": bootstrap.max_wait}), sync=False)
    try:
        # On Windows the dedicated server reads its own console window, and quits if its input is redirected.
        started = processes.launch(
            [*how.command, MARK_OPTION, mark, *arguments],
            cwd=install.root,
            env={**os.environ, **how.environment},
            console=install.dedicated,
        )
    except OSError as error:
        intent.unlink(missing_ok=True)
        message = f"Cannot start {how.command[0]}: {error.strerror}. Verify the game's files in Steam."
        raise ToolError("spawn_failed", message, cause="environment", executed=False) from None
    # What a launch through Steam leads to is Steam itself. The mark finds the game.
    remember(game.host, install, mark, None if how.via == "steam" else started)
    return started


class _LaunchWatch:
    """Notices a game that dies while it loads, and one that takes the focus."""

    def __init__(self, game: Connection, launcher: processes.Launch, focus: int | None, *, through_steam: bool) -> None:
        self._game = game
        self._launcher = launcher
        self._focus = focus
        self._last_seen = anyio.current_time()
        self._next_look = 0.0
        # Steam may first update itself or the game, or ask the user something.
        self._awaiting_steam = through_steam
        self._outlives_game = False

    async def look(self) -> None:
        game, now = self._game, anyio.current_time()
        if now < self._next_look or game.install.hides_processes:
            return
        self._next_look = now + 0.5
        engines = await game.host.in_thread(find_engines, game.install)
        status = self._launcher.poll()
        if self._focus is not None:
            await game.host.in_thread(windows.take_focus_from, [engine.pid for engine in engines], self._focus)
        if engines and self._awaiting_steam:
            self._awaiting_steam, self._outlives_game = False, True
        if engines or (status is None and not self._outlives_game) or (self._awaiting_steam and status == 0):
            self._last_seen = now
        elif status or now - self._last_seen > _HANDOVER_SECONDS:
            (game.install.mailbox / "launch_intent.json").unlink(missing_ok=True)
            how = f", with status {status}" if status else ""
            message = f"Garry's Mod exited while starting{how}. Check that Steam is running."
            raise ToolError("game_exited", message, cause="game", next_actions=[READ_LOG])

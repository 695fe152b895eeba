"""`gamemcp setup gmod` and `gamemcp doctor`."""

from pathlib import Path
from typing import Any

from gamemcp import Check, Setup, ToolError
from gamemcp_gmod import texts
from gamemcp_gmod.addon_install import addon_folder, addon_state, install_addon, rival_addons
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.install import Install
from gamemcp_gmod.results import checked
from gamemcp_gmod.status import report

_RUN_SETUP = "Run: gamemcp setup gmod"


def set_up(install: Install, user: Setup) -> None:
    user.say(f"Garry's Mod is in {install.game_dir}")
    state, folder = addon_state(install), addon_folder(install)
    if state != "foreign":
        for rival in rival_addons(install):
            _set_aside(rival, install, user)
    if state == "current":
        user.say(f"The addon in {folder} is up to date.")
    else:
        try:
            backups = install_addon(install)
        except OSError as error:
            message = f"Cannot write {folder}: {error.strerror}. Mend that and run this again."
            raise ToolError("addon_not_installed", message, cause="environment") from None
        for backup in backups:
            user.say(f"You had edited one of the addon's files. Your version is now {backup}")
        if state == "missing":
            user.say(f"Installed the addon in {folder}. If the game is running, restart it.")
        else:
            user.say(f"Updated the addon in {folder}. If the game is running, load the map again.")
    user.say(f"\n{texts.SWITCHES}\n")


def _set_aside(rival: Path, install: Install, user: Setup) -> None:
    target = install.game_dir / "addons_disabled" / rival.name
    user.say(f"{rival} is another MCP addon. The two would clash: both define MCP and answer the same requests.")
    if target.exists() or not user.confirm(f"Move it to {target}?"):
        raise ToolError(
            "addon_clash",
            f"Ours was not installed. Move {rival} out of addons and run this again, or keep it: game-mcp works with "
            "it too, without the gmod_* tools.",
            cause="environment",
        )
    try:
        target.parent.mkdir(exist_ok=True)
        rival.rename(target)
    except OSError as error:
        message = f"Cannot move {rival}: {error.strerror}. Close the game and run this again."
        raise ToolError("addon_clash", message, cause="environment") from None


async def examine(game: Connection) -> list[Check]:
    try:
        install = await game.find_install()
    except ToolError as error:
        # Someone who installed every plugin need not own this game.
        status: Any = "warn" if game.host.settings.game_dir is None else "fail"
        return [Check("install", status, "Garry's Mod was not found.", error.message)]
    checks = [Check("install", "ok", str(install.game_dir)), await game.host.in_thread(_addon_check, install)]
    state = await report(game)
    log, link = state["engine_log"], state["bridge"]
    if "note" in log:
        checks.append(Check("console log", "warn", "The console is not being logged.", log["note"]))
    else:
        checks.append(Check("console log", "ok", str(log["path"])))
    if not link["reachable"]:
        return [*checks, Check("server realm", "warn", link["hint"], "Start the game and load a map.")]
    checks.append(Check("server realm", "ok", f"{link.get('map')}, {link['latency_ms']} ms"))
    if link["client"]["reachable"]:
        checks.append(Check("client realm", "ok", "It answers."))
    elif not link["dedicated"]:
        checks.append(Check("client realm", "warn", link["client"]["hint"], "Wait until you have spawned."))
    return [*checks, await _tool_check(game), _switch_check(link["capabilities"])]


def _addon_check(install: Install) -> Check:
    folder, rivals = addon_folder(install), rival_addons(install)
    try:
        state = addon_state(install)
    except ToolError as error:
        return Check("addon", "fail", "It is newer than this game-mcp.", error.message)
    if rivals and state == "missing":
        return Check("addon", "warn", f"{rivals[0]} is in use, which lacks the gmod_* tools.", _RUN_SETUP)
    if rivals:
        return Check("addon", "fail", f"{rivals[0]} clashes with {folder}.", _RUN_SETUP)
    if state == "foreign":
        return Check("addon", "fail", f"{folder} was not installed by game-mcp.", f"Move it away. {_RUN_SETUP}")
    if state == "current":
        return Check("addon", "ok", str(folder))
    return Check("addon", "fail", f"It is {state}.", _RUN_SETUP)


async def _tool_check(game: Connection) -> Check:
    try:
        checked(await game.realms["server"].call("game_state", timeout=10))
    except ToolError as error:
        fix = "In the game's console, run: mcp_enable 1" if error.code == "bridge_disabled" else _RUN_SETUP
        return Check("tools", "fail", error.message, fix)
    return Check("tools", "ok", "game_state_sv answers.")


def _switch_check(capabilities: list[dict[str, Any]]) -> Check:
    values = [f"{item['convar']} {int(bool(item['current']))}" for item in capabilities]
    return Check("switches", "ok", ", ".join(values))

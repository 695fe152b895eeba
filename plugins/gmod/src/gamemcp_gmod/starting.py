"""The command that starts an install as Steam would. It reads the disk, so call it in a thread."""

import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from gamemcp import ToolError, steam
from gamemcp_gmod.install import GAME_APP, Install

_SCOUT_APP, _SOLDIER_APP = 1070560, 1391110
_FLATPAK = "com.valvesoftware.Steam"


class Starter(NamedTuple):
    """What goes before the game's arguments. `via` is `steam`, `steam_runtime` or `direct`."""

    command: list[str]
    via: str
    environment: dict[str, str]


def starter(install: Install, launch_via: str, steam_dir: Path | None) -> Starter:
    launcher = install.launcher()
    if launch_via == "steam" and install.dedicated:
        raise _no_launcher("Steam does not start dedicated servers. Remove the setting gmod.launch_via.")
    if launch_via == "steam" or (launch_via == "auto" and _only_steam_can_start(install, steam_dir)):
        return Starter([*_steam_command(install, steam_dir), "-applaunch", str(GAME_APP)], "steam", {})
    if launcher is None:
        wanted = install.program or "program that starts Garry's Mod on this system"
        raise _no_launcher(f"{install.root} has no {wanted}. Check gmod.game_dir and gmod.program.")
    if install.dedicated:
        return Starter([str(launcher)], "direct", {})
    # With these the game knows that it need not restart itself through Steam.
    environment = dict.fromkeys(("SteamAppId", "SteamGameId"), str(GAME_APP))
    needs_runtime = launch_via == "auto" and sys.platform == "linux" and launcher.suffix != ".exe"
    runtime = _runtime(steam_dir) if needs_runtime else []
    if runtime:
        environment |= {"STEAM_COMPAT_APP_ID": str(GAME_APP), "STEAM_COMPAT_INSTALL_PATH": str(install.root)}
    return Starter([*runtime, str(launcher)], "steam_runtime" if runtime else "direct", environment)


def _runtime(steam_dir: Path | None) -> list[str]:
    """The game is built against Steam's libraries: in their container if that is installed, else by search path."""
    scout, soldier = steam.find_app(_SCOUT_APP, steam_dir), steam.find_app(_SOLDIER_APP, steam_dir)
    if scout and soldier:
        outer, inner = soldier / "_v2-entry-point", scout / "scout-on-soldier-entry-point-v2"
        if outer.is_file() and inner.is_file():
            return [str(outer), "--verb=waitforexitandrun", "--", str(inner), "--"]
    scripts = (root / "ubuntu12_32/steam-runtime/run.sh" for root in steam.roots(steam_dir))
    return next(([str(script)] for script in scripts if script.is_file()), [])


def _only_steam_can_start(install: Install, steam_dir: Path | None) -> bool:
    """Under Proton, or inside the sandbox of a Flatpak or Snap Steam."""
    if sys.platform != "linux" or install.program or install.dedicated or not _is_steams_copy(install, steam_dir):
        return False
    place = install.root.resolve().as_posix()
    return install.launcher() is None or _FLATPAK in place or "/snap/steam/" in place


def _is_steams_copy(install: Install, steam_dir: Path | None) -> bool:
    folder = steam.find_app(GAME_APP, steam_dir)
    return folder is not None and folder.resolve() == install.root.resolve()


def _steam_command(install: Install, steam_dir: Path | None) -> list[str]:
    if not _is_steams_copy(install, steam_dir):
        raise _no_launcher(
            f"Steam would not start {install.root}, which is not its copy. Set gmod.launch_via to direct."
        )
    roots = steam.roots(steam_dir)
    if _FLATPAK in install.root.resolve().parts:
        return ["flatpak", "run", _FLATPAK]
    names = ("steam.exe", "Steam.AppBundle/Steam/Contents/MacOS/steam_osx", "steam.sh")
    found = next((str(root / name) for root in roots for name in names if (root / name).is_file()), None)
    # A system's own `steam` command prepares what steam.sh needs.
    installed = shutil.which("steam") if steam_dir is None and sys.platform == "linux" else None
    if (command := installed or found) is None:
        raise _no_launcher("Steam's own program was not found. Ask the user to start the game from Steam.")
    return [command]


def _no_launcher(message: str) -> ToolError:
    return ToolError("launcher_not_found", message, cause="environment", executed=False)

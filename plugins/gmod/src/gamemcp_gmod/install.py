"""Where the game is, and which program starts it."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from gamemcp import ToolError

GAME_APP, _SERVER_APP = 4000, 4020
_WINDOWS_LAUNCHERS = ("gmod_win64.exe", "bin/win64/gmod.exe", "gmod.exe", "hl2.exe", "srcds_win64.exe", "srcds.exe")
_MAC_LAUNCHERS = ("hl2.sh", "hl2_osx", "GarrysMod_Signed.app/Contents/MacOS/gmod", "srcds_run")
_LINUX_LAUNCHERS = ("hl2.sh", "srcds_run_x64", "srcds_run")


@dataclass(frozen=True)
class Install:
    """One copy of Garry's Mod or of its dedicated server. `game_dir` is its `garrysmod` folder.

    Attributes:
        program: The user's choice of launcher, below `root`.
    """

    game_dir: Path
    program: str | None = None

    @property
    def root(self) -> Path:
        return self.game_dir.parent

    @property
    def data(self) -> Path:
        return self.game_dir / "data"

    @property
    def mailbox(self) -> Path:
        """The folder that the host and the addon talk through."""
        return self.data / "mcp"

    @property
    def console_log(self) -> Path:
        return self.game_dir / "console.log"

    def launcher(self) -> Path | None:
        """The program that starts it on this system: the game if there is one, else the dedicated server."""
        by_platform = {"win32": _WINDOWS_LAUNCHERS, "darwin": _MAC_LAUNCHERS}
        names = by_platform.get(sys.platform, _LINUX_LAUNCHERS + (_WINDOWS_LAUNCHERS if _in_wsl() else ()))
        names = (self.program.replace("\\", "/"),) if self.program else names
        return next((self.root / name for name in names if (self.root / name).is_file()), None)

    @property
    def dedicated(self) -> bool:
        launcher = self.launcher()
        return launcher is not None and launcher.name.startswith("srcds")

    @property
    def hides_processes(self) -> bool:
        """WSL can start a Windows game and share its files, but cannot see or end its processes."""
        launcher = self.launcher()
        return _in_wsl() and launcher is not None and launcher.suffix == ".exe"


def locate(game_dir: Path | None, steam_dir: Path | None, program: str | None = None) -> Install:
    """The configured install, or else Steam's. Raises ToolError if there is none."""
    if game_dir is not None:
        return Install(_configured(game_dir), program)
    from gamemcp import steam

    for app in (GAME_APP, _SERVER_APP):
        if (folder := steam.find_app(app, steam_dir)) and (folder / "garrysmod").is_dir():
            return Install(folder / "garrysmod", program)
    raise ToolError(
        "game_not_found",
        "Garry's Mod is in none of Steam's libraries. Install it, or name its garrysmod folder: "
        "gamemcp setup gmod --set gmod.game_dir=PATH",
        cause="config",
        executed=False,
    )


def _configured(folder: Path) -> Path:
    # Steam's "Browse local files" opens the folder above, which on Windows differs only in letter case.
    if (folder / "garrysmod").is_dir():
        return folder / "garrysmod"
    if not folder.is_dir():
        message = f"gmod.game_dir is {folder}, which is not a folder. Set it to the game's garrysmod folder."
        raise ToolError("game_not_found", message, cause="config", executed=False)
    return folder


def _in_wsl() -> bool:
    # Asked without gamemcp.processes, which would load psutil.
    return sys.platform == "linux" and "WSL_DISTRO_NAME" in os.environ

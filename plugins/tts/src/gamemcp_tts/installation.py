"""The installed game and its process. These read the disk and the process table, so call them in a thread."""

import contextlib
from pathlib import Path

import psutil

from gamemcp import ToolError, processes, steam

APP_ID = 286160
_PROCESS_NAMES = ("Tabletop Simulator.exe", "Tabletop Simulator.x86_64", "Tabletop Simulator")


def find_folder(steam_dir: Path | None) -> Path:
    if (folder := steam.find_app(APP_ID, steam_dir)) is None:
        message = "Tabletop Simulator is in no Steam library here. Install it, or set steam_dir to Steam's folder."
        raise ToolError("not_installed", message, cause="environment", details={"executed": False})
    return folder.resolve()


def running(folder: Path) -> list[processes.Process]:
    """Only what runs from the game's own folder, so that a namesake is never ended."""
    found = []
    for process in processes.find(_PROCESS_NAMES):
        with contextlib.suppress(psutil.Error, OSError):
            handle = psutil.Process(process.pid)
            # Under Proton the executable is Wine's.
            if any(Path(place()).resolve().is_relative_to(folder) for place in (handle.exe, handle.cwd)):
                found.append(process)
    return found


def is_open() -> bool:
    """By name alone, wherever it is installed."""
    return bool(processes.find(_PROCESS_NAMES))


def launch() -> None:
    try:
        processes.launch(steam.open_command(f"steam://rungameid/{APP_ID}"))
    except OSError as error:
        message = f"Cannot ask Steam to start the game: {error}. Check that Steam is installed, or start it by hand."
        raise ToolError("spawn_failed", message, cause="environment", details={"executed": False}) from None

"""The installed game and its processes. These read the disk and the process table, so call them in a thread."""

import contextlib
import json
from pathlib import Path

import psutil

from gamemcp import ToolError, files, processes, steam
from gamemcp.processes import Process
from gamemcp_tts.settings import STEAM_APP_ID

_PROCESS_NAMES = ("Tabletop Simulator.exe", "Tabletop Simulator.x86_64", "Tabletop Simulator")


def find_folder(steam_dir: Path | None) -> Path:
    if (folder := steam.find_app(STEAM_APP_ID, steam_dir)) is None:
        message = "Tabletop Simulator is in no Steam library here. Install it, or set steam_dir to Steam's folder."
        raise ToolError("not_installed", message, cause="environment", executed=False)
    return folder.resolve()


def running(folder: Path) -> list[Process]:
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
        processes.launch(steam.open_command(f"steam://rungameid/{STEAM_APP_ID}"))
    except OSError as error:
        message = f"Cannot ask Steam to start the game: {error}. Check that Steam is installed, or start it by hand."
        raise ToolError("spawn_failed", message, cause="environment", executed=False) from None


def remember_launched(record: Path, launched: list[Process]) -> None:
    """Steam is the game's parent, so only our having seen it appear says that a process is ours."""
    files.write_atomic(record, json.dumps({"version": 1, "processes": [[one.pid, one.started] for one in launched]}))


def recall_launched(record: Path) -> list[Process]:
    """Those that still run."""
    try:
        stored = [Process(int(pid), float(started)) for pid, started in json.loads(record.read_bytes())["processes"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return [process for process in stored if process.alive() is not False]


def with_descendants(roots: list[Process]) -> list[Process]:
    return list({process.pid: process for root in roots for process in (root, *root.descendants())}.values())

"""The running processes of one install. A name alone never matches: another copy of the game has the same."""

import contextlib
import re
import sys
from pathlib import Path

import psutil

from gamemcp import processes
from gamemcp_gmod.install import Install

_NAMES = frozenset(
    {
        *("gmod.exe", "gmod_win64.exe", "hl2.exe", "srcds.exe", "srcds_win64.exe"),
        *("gmod", "gmod_linux", "hl2_linux", "hl2_osx", "hl2.sh"),
        *("srcds", "srcds_linux", "srcds_run", "srcds_run_x64"),
    }
)
# Below the install's root. Any other folder there could be a second install.
_PROGRAM_FOLDERS = re.compile(r"\.|bin|bin/(win|linux|osx)(32|64)|[^/]+\.app/contents/macos")


def find_engines(install: Install) -> list[processes.Process]:
    """Its engines and their launch scripts, oldest first, without the embedded browser's children. It blocks."""
    root = install.root.resolve()
    found = [process for process in processes.find(_NAMES) if _runs_from(process, root)]
    return sorted(found, key=lambda process: (process.started, process.pid))


def find_servers(install: Install) -> list[processes.Process]:
    """Its dedicated servers, without the scripts and launchers that started them. It blocks."""
    found = [engine for engine in find_engines(install) if engine.name().lower().startswith("srcds")]
    pids = {server.pid for server in found}
    return [server for server in found if pids.isdisjoint(child.pid for child in server.descendants())]


def _runs_from(process: processes.Process, root: Path) -> bool:
    command = process.command_line()
    if any(argument.startswith("--type=") for argument in command):
        return False
    for program in _programs(process, command):
        if program.name.lower() in _NAMES and program.parent.is_relative_to(root):
            return _PROGRAM_FOLDERS.fullmatch(program.parent.relative_to(root).as_posix().lower()) is not None
    return False


def _programs(process: processes.Process, command: list[str]) -> list[Path]:
    """The file that the process runs: its image or, where that is an interpreter or Wine, its script."""
    with contextlib.suppress(psutil.Error, OSError):
        handle = psutil.Process(process.pid)
        image = Path(handle.exe())
        if image.name.lower() in _NAMES or sys.platform == "win32":
            return [image.resolve()]
        # Under Proton, drive Z: is the root of the file system.
        words = [re.sub(r"^[Zz]:", "", word).replace("\\", "/") for word in command[:2]]
        return [Path(handle.cwd(), word).resolve() for word in words]
    return []

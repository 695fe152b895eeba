"""The installed files of a SteamManaged game. These read the disk."""

import difflib
import os
import re
from pathlib import Path

from gamemcp import files, steam
from gamemcp_gabs import system

_SEARCH_DEPTH = 3
_NOT_THE_GAME = re.compile(r"crash.?(handler|report|pad)|unins|setup|install|redist|vcrun|anticheat|helper|updater")
_LINUX_SUFFIXES = ("", ".sh", ".x86", ".x86_64", ".x64", ".aarch64", ".bin", ".appimage")


def find_program(app_id: str, steam_dir: Path | None) -> Path:
    """The app's likeliest executable or macOS bundle. Raises LookupError, saying what to do."""
    if not (app_id.isascii() and app_id.isdigit()):
        raise LookupError(f"'{app_id}' is not a Steam app id, which is a number.")
    library_file = os.environ.get("GABS_STEAM_LIBRARYFOLDERS")
    folder = steam.find_app(app_id, steam_dir, library_file=Path(library_file) if library_file else None)
    if folder is None:
        raise LookupError(f"Steam app {app_id} is in no Steam library. Install it, or set steam_dir.")
    level = [folder]
    programs: list[Path] = []
    for _ in range(_SEARCH_DEPTH):
        children = [child for parent in level if os.access(parent, os.R_OK) for child in parent.iterdir()]
        programs += [child for child in children if _could_be_the_game(child)]
        level = [child for child in children if child.is_dir() and child.suffix != ".app"]
    if not programs:
        raise LookupError(f"{folder} has no program for this system. Use DirectPath, or SteamAppId under Proton.")
    return max(sorted(programs), key=lambda program: _likelihood(program, folder))


def write_app_id(folder: Path, app_id: str) -> bool:
    """Keeps the game from restarting itself through Steam, and so losing its environment. True if it was needed."""
    path = folder / "steam_appid.txt"
    if path.exists():
        if path.read_text(encoding="utf-8-sig", errors="replace").strip() == app_id:
            return False
        files.back_up(path)
    files.write_atomic(path, f"{app_id}\n")
    return True


def _could_be_the_game(path: Path) -> bool:
    if _NOT_THE_GAME.search(path.name.lower()):
        return False
    if system.NAME == "windows":
        return path.suffix.lower() == ".exe" and path.is_file()
    if path.suffix == ".app":
        return system.NAME == "macos"
    return path.suffix.lower() in _LINUX_SUFFIXES and path.is_file() and os.access(path, os.X_OK)


def _likelihood(program: Path, folder: Path) -> float:
    """Highest for a program that is named like its install folder and lies near the top."""
    name, wanted = (re.sub(r"[\W_]", "", text.lower()) for text in (program.stem, folder.name))
    resemblance = difflib.SequenceMatcher(None, name, wanted).ratio()
    depth = len(program.relative_to(folder).parts)
    return resemblance - 0.15 * depth - 0.4 * bool(re.search("launcher|server|editor", name.replace(wanted, "")))

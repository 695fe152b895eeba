"""Finding Steam, its libraries and the games in them. These read the disk, so call them in a thread.

Pass `host.steam_dir` as `root`: when it is set, nowhere else is searched.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from gamemcp._base.wsl import in_wsl, windows_drives, wsl_path

__all__ = ["find_app", "open_command", "roots"]


def roots(root: Path | None = None) -> list[Path]:
    """Steam's own folders on this machine. Under WSL, those on the Windows drives too."""
    candidates = [root] if root is not None else _usual_roots()
    return list(dict.fromkeys(path.resolve() for path in candidates if path.is_dir()))


def _libraries(root: Path | None = None) -> list[Path]:
    """Every folder that Steam installs games into, each of which has a `steamapps`."""
    found = []
    for steam in roots(root):
        found.append(steam)
        for folder in ("config", "steamapps"):
            found += _read_libraries(steam / folder / "libraryfolders.vdf")
    return list(dict.fromkeys(path.resolve() for path in found if (path / "steamapps").is_dir()))


def _read_libraries(library_file: Path) -> list[Path]:
    """The folders that one `libraryfolders.vdf` lists, in the old or the new format. None if it is unreadable."""
    folders = _child(_read_vdf(library_file), "libraryfolders")
    entries = [value for key, value in folders.items() if key.isdigit()] if isinstance(folders, Mapping) else []
    paths = [entry if isinstance(entry, str) else _child(entry, "path") for entry in entries]
    return [_local_path(path) for path in paths if isinstance(path, str)]


def find_app(app_id: int | str, root: Path | None = None, *, library_file: Path | None = None) -> Path | None:
    """The folder that an app is installed in, or None. With `library_file`, only its libraries are searched."""
    for library in _libraries(root) if library_file is None else _read_libraries(library_file):
        manifest = _read_vdf(library / "steamapps" / f"appmanifest_{app_id}.acf")
        folder = _child(_child(manifest, "appstate"), "installdir")
        if isinstance(folder, str) and (path := library / "steamapps" / "common" / folder).is_dir():
            return path
    return None


def open_command(url: str) -> list[str]:
    """The command that hands a launcher URL, such as `steam://rungameid/4000`, to the desktop.

    Run it with `processes.launch`. Unlike a system call, it passes its environment on to a launcher that it starts.
    """
    platform: str = sys.platform
    if platform == "win32":
        return ["rundll32.exe", "url.dll,FileProtocolHandler", url]
    return ["open" if platform == "darwin" else "explorer.exe" if in_wsl() else "xdg-open", url]


def _usual_roots() -> Iterator[Path]:
    home = Path.home()
    if sys.platform == "win32":
        import contextlib
        import winreg

        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Software\Valve\Steam") as key:
            yield Path(winreg.QueryValueEx(key, "SteamPath")[0])
        yield Path(os.environ.get("PROGRAMFILES(X86)", r"C:\Program Files (x86)"), "Steam")
    elif sys.platform == "darwin":
        yield home / "Library/Application Support/Steam"
    else:
        for base in (home, home / ".var/app/com.valvesoftware.Steam", home / "snap/steam/common"):
            yield from (base / ".steam/steam", base / ".local/share/Steam")
        for drive in windows_drives():
            yield from (drive / "Program Files (x86)/Steam", drive / "Program Files/Steam", drive / "Steam")


def _local_path(text: str) -> Path:
    return wsl_path(PureWindowsPath(text)) if in_wsl() and PureWindowsPath(text).drive else Path(text)


def _read_vdf(path: Path) -> Any:
    import vdf

    try:
        return vdf.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, SyntaxError):
        return None


def _child(node: Any, name: str) -> Any:
    """Keys in Valve's files ignore letter case."""
    return (
        next((value for key, value in node.items() if key.lower() == name), None) if isinstance(node, Mapping) else None
    )

"""Finding the engine's folder, and sbox-cli in it. These read the disk, so call them in a thread."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gamemcp import ToolError, steam

ENGINE_VARIABLE = "FACEPUNCH_ENGINE"
# The game and the editor, which share a folder.
_STEAM_APPS = (590830, 2129370)
_CLI_FOLDER = "bin/managed"


def find_engine(cli: Path | None, steam_dir: Path | None) -> Path | None:
    """The engine that `sbox.cli` lies in, or else the installed one."""
    around = [] if cli is None else [cli, *cli.parents[2:3]]
    return next((folder for folder in (*around, *_installed(steam_dir)) if _is_engine(folder)), None)


def find_cli(cli: Path | None, steam_dir: Path | None) -> Path:
    """The program to run. Raises ToolError if there is none."""
    if cli is not None:
        if found := cli if cli.is_file() else _cli_in(cli):
            return found
        raise _not_found(f"sbox.cli is {cli}, which is neither a program nor the folder of s&box. Correct it.")
    engines = []
    for folder in _candidates(steam_dir):
        if found := _cli_in(folder):
            return found
        if _is_engine(folder):
            engines.append(folder)
    if engines:
        raise _not_found(f"The s&box in {engines[0]} has no sbox-cli, which came with release 26.10.13. Update it.")
    raise _not_found(f"s&box was not found on this machine. Set sbox.cli to its {_CLI_FOLDER}/sbox-cli.exe.")


def local_path(path: str) -> Path:
    """A path from the editor, as it is spelled here. Under Wine, Z: is the root; under WSL, drives are in /mnt."""
    path = path.replace("\\", "/")
    if sys.platform == "win32" or path[1:3] != ":/":
        return Path(path)
    return Path(path[2:] if path[0] in "Zz" else f"/mnt/{path[0].lower()}{path[2:]}")


def _not_found(message: str) -> ToolError:
    return ToolError("not_connected", message, cause="config")


def _is_engine(folder: Path) -> bool:
    return (folder / _CLI_FOLDER).is_dir()


def _cli_in(engine: Path) -> Path | None:
    return next(filter(Path.is_file, (engine / _CLI_FOLDER / name for name in ("sbox-cli", "sbox-cli.exe"))), None)


def _candidates(steam_dir: Path | None) -> Iterator[Path]:
    yield from _installed(steam_dir)
    if steam_dir is None:
        yield from _running()


def _installed(steam_dir: Path | None) -> Iterator[Path]:
    """With the `steam_dir` setting, nowhere else is searched."""
    if steam_dir is None:
        yield from (Path(named.strip('"')) for named in (os.environ.get(ENGINE_VARIABLE), _user_variable()) if named)
    yield from filter(None, (steam.find_app(app, steam_dir) for app in _STEAM_APPS))


def _user_variable() -> str | None:
    """The launcher stores it for the user, and a client that was started before then has not inherited it."""
    value = None
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            value = str(winreg.QueryValueEx(key, ENGINE_VARIABLE)[0])
    return value


def _running() -> Iterator[Path]:
    import psutil

    for process in psutil.process_iter(["name"]):
        if (process.info["name"] or "").lower().removesuffix(".exe") == "sbox-dev":
            with suppress(psutil.Error):
                # Another user's editor is out of reach, and its programs are not ours to run.
                if process.username() == psutil.Process().username():
                    yield Path(process.exe()).parent

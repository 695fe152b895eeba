"""Putting the addon into the game, and telling whether it is there."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

from gamemcp import ToolError, files
from gamemcp_gmod.definitions import DEFINITIONS, REALMS
from gamemcp_gmod.install import Install

# Linux mounts only addon folders in lower case.
FOLDER = "game_mcp"
RECEIPT = "installed_by_game_mcp.json"
RECEIPT_VERSION = 1
_SOURCE = Path(__file__).with_name("addon")
_LOADER = "lua/autorun/mcp.lua"

State = Literal["missing", "foreign", "outdated", "current"]


def addon_folder(install: Install) -> Path:
    return install.game_dir / "addons" / FOLDER


def addon_files() -> dict[str, bytes]:
    """The whole addon, by path."""
    shipped = {path.relative_to(_SOURCE).as_posix(): path.read_bytes() for path in sorted(_SOURCE.rglob("*.lua"))}
    return shipped | {"lua/mcp/definitions.lua": _definitions_file()}


def addon_state(install: Install) -> State:
    folder = addon_folder(install)
    if not folder.exists() or (folder.is_dir() and not _has_content(folder)):
        return "missing"
    if not (folder / RECEIPT).is_file():
        return "foreign"
    wanted = addon_files()
    complete = _read_receipt(folder).keys() == wanted.keys()
    return "current" if complete and all(_read(folder / name) == wanted[name] for name in wanted) else "outdated"


def rival_addons(install: Install) -> list[Path]:
    """Other addons with the same loader. The game mounts only one of them, and mixes the rest of their files."""
    loaders = sorted((install.game_dir / "addons").glob(f"*/{_LOADER}"))
    return [loader.parents[2] for loader in loaders if loader.parents[2].name != FOLDER]


def install_addon(install: Install) -> list[Path]:
    """Bring our folder up to date. Files that the user added stay; ours that they edited are backed up.

    Returns:
        The backups.
    """
    folder = addon_folder(install)
    if addon_state(install) == "foreign":
        message = f"{folder} exists and game-mcp did not install it, so it is left alone. Move it, then run this again."
        raise ToolError("addon_folder_taken", message, cause="environment")
    wanted, previous = addon_files(), _read_receipt(folder)
    hashes = {name: _digest(content) for name, content in wanted.items()}
    # Claim the folder first: an install that is cut short must still count as ours.
    _write_receipt(folder, previous)
    backups = []
    for name in sorted(wanted.keys() | previous.keys()):
        path, present = folder / name, _read(folder / name)
        if present == wanted.get(name):
            continue
        if present is not None and _digest(present) != previous.get(name):
            backups.append(files.back_up(path))
        if name in wanted:
            files.write_atomic(path, wanted[name], sync=False)
        else:
            path.unlink(missing_ok=True)
    _write_receipt(folder, hashes)
    for realm in REALMS:
        # They list the tools of the addon that ran last.
        (install.mailbox / f"manifest_{realm}.json").unlink(missing_ok=True)
    return backups


def _definitions_file() -> bytes:
    realms: dict[str, dict[str, Any]] = {realm: {} for realm in REALMS}
    for definition in DEFINITIONS:
        for realm in definition.realms:
            realms[realm][definition.id] = {
                "description": definition.describe(realm),
                "schema": definition.schema,
                "requires": [definition.requires] if definition.requires else [],
                "arg_requires": {name: ["unsafe"] for name in definition.code_arguments},
                "timeout": definition.timeout,
                "asyncable": definition.asyncable,
                "read_only": definition.read_only,
            }
    heading = "-- The built-in tools' descriptions and schemas, as JSON. `gamemcp setup gmod` writes this file."
    return f"{heading}\nreturn [==[\n{json.dumps(realms, indent=1)}\n]==]\n".encode()


def _read_receipt(folder: Path) -> dict[str, str]:
    """The files that we installed, with their hashes. Empty if the receipt is missing or damaged."""
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        version, listed = receipt["version"], dict(receipt["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    if version != RECEIPT_VERSION:
        message = f"A newer game-mcp installed {folder}. Upgrade game-mcp, or delete that folder to go back."
        raise ToolError("addon_too_new", message, cause="environment")
    inside = folder.resolve()
    return {name: digest for name, digest in listed.items() if (folder / name).resolve().is_relative_to(inside)}


def _write_receipt(folder: Path, hashes: dict[str, str]) -> None:
    files.write_atomic(folder / RECEIPT, json.dumps({"version": RECEIPT_VERSION, "files": hashes}, indent=1) + "\n")


def _has_content(folder: Path) -> bool:
    return any(not path.name.startswith(f".{RECEIPT}") for path in folder.iterdir())


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

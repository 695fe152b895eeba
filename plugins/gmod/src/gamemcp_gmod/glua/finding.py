"""From a file or an addon, as a caller names it, to its project. These read the disk, so call them in a thread."""

import os
from pathlib import Path

from gamemcp import ToolError, did_you_mean, files
from gamemcp_gmod.glua.project import MAX_FILES, Project

_MOUNTED = ("lua", "gamemodes")


def find_project(game_dir: Path, path: str | None, addon: str | None) -> tuple[Project, str | None]:
    """The project, and the name of the one file that was asked for, if one was."""
    if (path is None) == (addon is None):
        raise ToolError("invalid_argument", "Pass either path or addon.", executed=False)
    addons = sorted((game_dir / "addons").glob("*/"))
    spelled = files.caller_path(path or addon or "")
    if spelled.suffix.lower() != ".lua":
        return Project(_files_of(game_dir, _addon_folder(game_dir, addons, spelled))), None
    root, name = _locate(game_dir, addons, spelled)
    if root == game_dir and (game_dir / "gamemodes" / name).is_file():
        root = game_dir / "gamemodes" / name.partition("/")[0]
    paths = _files_of(game_dir, root)
    # As the disk spells it, where that ignores letter case.
    name = name if name in paths else next((each for each in paths if each.lower() == name.lower()), name)
    if name not in paths:
        raise _not_found(spelled)
    return Project(paths), name


def _addon_folder(game_dir: Path, addons: list[Path], spelled: Path) -> Path:
    folders = [*addons, *sorted((game_dir / "gamemodes").glob("*/"))]
    for folder in folders:
        if str(spelled).lower() == folder.name.lower() or (game_dir / spelled).resolve() == folder.resolve():
            return folder
    hint = did_you_mean(spelled.name, [folder.name for folder in folders])
    message = f"'{spelled}' is not a folder of {game_dir / 'addons'} or of its gamemodes.{hint}"
    raise ToolError("file_not_found", message, executed=False)


def _locate(game_dir: Path, addons: list[Path], spelled: Path) -> tuple[Path, str]:
    """An addon is often a link to a repository, so a file is also known by where it really is."""
    roots = [*addons, game_dir]
    bases = [root / folder for root in roots for folder in ("", *_MOUNTED)]
    found: dict[tuple[Path, str], None] = {}
    for candidate in dict.fromkeys(base / spelled for base in [*bases, game_dir / "addons"]):
        if os.path.isfile(candidate):  # noqa: PTH113 - it is false, not an error, for a name that is too long
            found |= dict.fromkeys(_mounted_as(roots, candidate))
    if not found:
        raise _not_found(spelled)
    if len(found) > 1:
        choices = ", ".join(root.name for root, _ in found)
        message = f"Several addons have {spelled}: {choices}. The game loads only one of them, so rename the others."
        raise ToolError("invalid_path", message, executed=False)
    return next(iter(found))


def _mounted_as(roots: list[Path], file: Path) -> list[tuple[Path, str]]:
    for root in roots:
        for folder in _MOUNTED:
            for base, inside in (
                (root / folder, Path(os.path.normpath(file))),
                ((root / folder).resolve(), file.resolve()),
            ):
                if inside.is_relative_to(base):
                    return [(root, inside.relative_to(base).as_posix())]
    return []


def _files_of(game_dir: Path, root: Path) -> dict[str, Path]:
    if root == game_dir:
        folders = [(root / "lua", root / "lua")]
    elif root.parent == game_dir / "gamemodes":
        folders = [(root, root.parent)]
    else:
        folders = [(root / folder, root / folder) for folder in _MOUNTED]
    found: dict[str, Path] = {}
    for top, base in folders:
        seen = set()
        for folder, subfolders, names in os.walk(top, followlinks=True):
            if (real := os.path.realpath(folder)) in seen or len(found) > MAX_FILES:
                subfolders.clear()
                continue
            seen.add(real)
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for path in (Path(folder, name) for name in sorted(names) if name.lower().endswith(".lua")):
                if path.is_file():
                    found.setdefault(path.relative_to(base).as_posix(), path)
    return found


def _not_found(spelled: Path) -> ToolError:
    message = (
        f"{spelled} is not a Lua file in the lua or gamemodes folder of the game or of one of its addons. "
        "For a file inside a workshop archive, use reload_file_sv or _cl."
    )
    return ToolError("file_not_found", message, executed=False)

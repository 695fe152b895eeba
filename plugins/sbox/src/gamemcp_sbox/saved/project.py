"""Finding files in a project. The engine ignores letter case in paths, so this does too."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from gamemcp import Context, ToolError, did_you_mean, files

SUFFIXES = (".scene", ".prefab")
_SKIPPED_FOLDERS = {"bin", "obj", "node_modules"}
_LISTED = 30


def project_folder(given: str | Path | None) -> Path:
    """The project that a setting or argument means. Its .sbproj file or its Assets folder will do."""
    if given is None:
        raise ToolError(
            "project_not_set",
            'No s&box project is set. To set one, run: gamemcp setup sbox --set sbox.project="FOLDER"',
            cause="config",
        )
    path = Path(given).absolute()
    if path.suffix.lower() == ".sbproj" or (path.name.lower() == "assets" and has_project_file(path.parent)):
        path = path.parent
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        message = f"The s&box project {path} is not a folder. Give the folder that has the .sbproj file."
        raise ToolError("project_not_found", message, cause="config")
    return path


def places(ctx: Context[Any], given: str) -> list[Path]:
    """Where a caller's path may lead. The current folder comes last, for the command line."""
    return [ctx.readable(given), files.caller_path(given).absolute()]


def given_project(ctx: Context[Any], given: str) -> Path:
    candidates = places(ctx, given)
    return next(chain(filter(has_project_file, candidates), filter(os.path.exists, candidates), candidates))


def has_project_file(folder: Path) -> bool:
    return any(name.endswith(".sbproj") for name in _entries(folder))


def _entries(folder: Path) -> dict[str, Path]:
    try:
        return {entry.name.casefold(): entry for entry in sorted(folder.iterdir())}
    except OSError:
        return {}


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)


def child(folder: Path, name: str) -> Path | None:
    return _entries(folder).get(name.casefold())


def assets_roots(project: Path) -> list[Path]:
    """The project's own assets, then those of its libraries. Old projects keep assets at their top."""
    libraries = child(project, "Libraries")
    mounted = [child(library, "Assets") for library in _entries(libraries).values()] if libraries else []
    return [child(project, "Assets") or project, *filter(None, mounted)]


def roots_around(file: Path) -> list[Path]:
    """The assets roots of the project that a file lies in, if it shows signs of lying in one."""
    projects = [folder for folder in file.parents if has_project_file(folder)]
    if not projects:
        projects = [folder.parent for folder in file.parents if folder.name.lower() == "assets"][:1]
    return [root for project in projects for root in assets_roots(project)]


class Assets:
    """Looks up resource paths under some roots. It remembers the folders it has listed, so use one for one job."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self.roots = tuple(dict.fromkeys(roots))
        self._listings: dict[Path, dict[str, Path]] = {}

    def find(self, resource: str) -> Path | None:
        """Only listed names are followed, so `..` in a file's reference cannot lead out of the roots."""
        steps = PurePosixPath(resource.replace("\\", "/").lstrip("/").casefold()).parts
        for root in self.roots:
            path: Path | None = root
            for step in steps:
                path = path and self._listing(path).get(step)
            if path is not None and _is_file(path):
                return path
        return None

    def _listing(self, folder: Path) -> dict[str, Path]:
        if folder not in self._listings:
            self._listings[folder] = _entries(folder)
        return self._listings[folder]


def scene_files(project: Path) -> Iterator[Path]:
    """Every scene and prefab of the project and its libraries."""
    for folder, subfolders, names in os.walk(project):
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name.lower() not in _SKIPPED_FOLDERS)
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(SUFFIXES))


def scene_names(project: Path) -> list[str]:
    """The first few scenes, as `scene` arguments."""
    scenes = [file for file in scene_files(project) if file.suffix.lower() == ".scene"]
    return [file.relative_to(project).as_posix() for file in scenes[:_LISTED]]


def locate(ctx: Context[Any], scene: str, configured: str | Path | None) -> Path:
    """The file that a `scene` argument means."""
    path = files.caller_path(scene)
    elsewhere = next(filter(_is_file, places(ctx, scene)), None)
    found = None
    if not path.is_absolute() and configured is not None:
        project = project_folder(configured)
        found = Assets([*assets_roots(project), project]).find(path.as_posix()) or _by_name(project, path)
        if found is None and elsewhere is None:
            names = scene_names(project)
            hint = did_you_mean(path.stem, [PurePosixPath(name).stem for name in names])
            message = f"The project {project} has no scene or prefab '{scene[:200]}'.{hint} See savedScenes."
            raise ToolError("file_not_found", message, details={"savedScenes": names})
    if (found := found or elsewhere) is None:
        advice = "" if path.is_absolute() else " To use bare names, the user must set sbox.project."
        message = (
            f"There is no file {str(ctx.readable(scene))[:500]}. Give the full path of a .scene or .prefab.{advice}"
        )
        raise ToolError("file_not_found", message)
    return found.resolve()


def _by_name(project: Path, name: Path) -> Path | None:
    """A scene comes before a prefab of the same name."""
    texts = {file: file.as_posix().casefold() for file in scene_files(project)}
    for suffix in ("", *SUFFIXES):
        ending = f"/{name.as_posix().casefold()}{suffix}"
        matches = [file for file, text in texts.items() if text.endswith(ending)]
        if len(matches) > 1:
            candidates = [file.relative_to(project).as_posix() for file in matches[:_LISTED]]
            message = f"'{name.as_posix()}' could mean {' or '.join(candidates)}. Give one of those."
            raise ToolError("ambiguous_scene", message, details={"candidates": candidates})
        if matches:
            return matches[0]
    return None

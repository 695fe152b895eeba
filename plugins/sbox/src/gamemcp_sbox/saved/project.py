"""Finding files in a project. The engine ignores letter case in paths, so this does too."""

import os
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import Any

from gamemcp import Context, ToolError, did_you_mean, files
from gamemcp_sbox.saved.resources import Assets, is_file

SUFFIXES = (".scene", ".prefab")
_SKIPPED_FOLDERS = {"bin", "obj", "node_modules", "exports"}
_LISTED = 30
_NAME = attrgetter("name")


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
    return any(entry.name.lower().endswith(".sbproj") for entry in _entries(folder))


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=_NAME)
    except OSError:
        return []


def children(folder: Path, name: str) -> list[Path]:
    """There may be several, in different letter case."""
    return [Path(entry.path) for entry in _entries(folder) if entry.name.casefold() == name.casefold()]


def assets_roots(project: Path) -> list[Path]:
    """The project's own assets, then those of its libraries. Old projects keep assets at their top."""
    libraries = [Path(entry.path) for folder in children(project, "Libraries") for entry in _entries(folder)]
    mounted = [root for library in libraries for root in children(library, "Assets")]
    return [*(children(project, "Assets") or [project]), *mounted]


def engine_roots(engine: Path | None) -> list[Path]:
    """The assets that every game can use."""
    if engine is None:
        return []
    addons = [root for name in ("base", "citizen") for root in children(engine / "addons" / name, "Assets")]
    return [engine / "core", *addons]


def cloud_roots(project: Path | None) -> list[Path]:
    """Where the editor keeps the packages that it has downloaded."""
    return [project / ".sbox/cloud"] if project and (project / ".sbox/cloud").is_dir() else []


def _projects_around(file: Path) -> list[Path]:
    """Innermost first: a library is a project within a project."""
    projects = [folder for folder in file.parents if has_project_file(folder)]
    return projects or [folder.parent for folder in file.parents if folder.name.lower() == "assets"][:1]


def project_around(file: Path) -> Path | None:
    """The project that a file lies in, if a .sbproj file shows one. For a library's file, the one that holds that."""
    projects = (folder for folder in file.parents if has_project_file(folder))
    project = next(projects, None)
    return next(projects, project) if project and project.parent.name.lower() == "libraries" else project


def roots_around(file: Path) -> list[Path]:
    """The assets roots of the project that a file lies in, if it shows signs of lying in one."""
    return [root for project in _projects_around(file) for root in assets_roots(project)]


def expect_project(folder: Path) -> Path:
    """Keeps a whole disk from being read for a slip."""
    if (
        has_project_file(folder)
        or folder.name.lower() == "assets"
        or children(folder, "Assets")
        or children(folder, "scenes")
    ):
        return folder
    message = f"{folder} has no .sbproj file, Assets folder or scenes. Give the folder of an s&box project."
    raise ToolError("project_not_found", message)


def walk(project: Path, listed: list[str] | None = None) -> Iterator[os.DirEntry[str]]:
    """Every file of the project and its libraries, less hidden folders and build output.

    Args:
        listed: Each folder that is gone through is added to it.
    """
    pending = [(str(project), False)]
    followed = {os.path.realpath(project)}
    while pending:
        folder, in_assets = pending.pop()
        below = []
        if listed is not None:
            listed.append(folder)
        for entry in _entries(folder):
            if not entry.is_dir():
                yield entry
                continue
            name = entry.name.lower()
            if name[0] == "." or (name in _SKIPPED_FOLDERS and not in_assets):
                continue
            # A library is often linked in. A link may also lead back up.
            if entry.is_symlink():
                target = os.path.realpath(entry.path)
                if target in followed or Path(folder).resolve().is_relative_to(target):
                    continue
                followed.add(target)
            below.append((entry.path, in_assets or name == "assets"))
        pending += reversed(below)


def scene_files(project: Path) -> Iterator[Path]:
    """Every scene and prefab of the project and its libraries."""
    return (Path(entry.path) for entry in walk(project) if entry.name.lower().endswith(SUFFIXES))


def scene_names(project: Path) -> list[str]:
    """The first few scenes, as `scene` arguments."""
    scenes = [file for file in scene_files(project) if file.suffix.lower() == ".scene"]
    return [file.relative_to(project).as_posix() for file in scenes[:_LISTED]]


def locate(ctx: Context[Any], scene: str, configured: str | Path | None) -> Path:
    """The file that a `scene` argument means."""
    path = files.caller_path(scene)
    elsewhere = next(filter(is_file, places(ctx, scene)), None)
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

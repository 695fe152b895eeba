"""Where a path that a caller gave leads, and whether it may be written."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path

from gamemcp import files
from gamemcp._base.errors import ToolError
from gamemcp._base.folders import Folders
from gamemcp._capabilities.grants import Grantee, Grants, read_only_refusal


class Paths:
    """The one reading of a caller's path.

    Args:
        read_folders: Where a relative path is looked for. The first is the workspace.
        users_workspace: Another folder than that only while a scenario runs.
        own_paths: The config file in use and the plugins' code.
    """

    def __init__(
        self,
        read_folders: Sequence[Path],
        users_workspace: Path,
        folders: Folders,
        own_paths: Iterable[Path],
        grants: Grants,
        read_only: bool,
    ) -> None:
        self._read_folders = read_folders
        self._workspace = read_folders[0]
        self._users_workspace = users_workspace
        self._folders = folders
        self._own_paths = list(own_paths)
        self._grants = grants
        self._read_only = read_only

    def readable(self, path: str | Path) -> Path:
        given = files.caller_path(path)
        if given.is_absolute():
            places = [self._workspace / self._portable(given), given]
        else:
            places = [folder / given for folder in self._read_folders]
        return _resolved(next(filter(os.path.exists, places), places[0]))

    def writable(self, game: Grantee, path: str | Path) -> Path:
        if self._read_only:
            raise read_only_refusal("Writing a file")
        target = _resolved(self._workspace / self._portable(files.caller_path(path)))
        workspace = self._workspace.resolve()
        in_workspace = target.is_relative_to(workspace)
        if self._is_protected(target, workspace if in_workspace else None):
            raise ToolError(
                "protected_path",
                f"{target} belongs to game-mcp's own config, logs or code, which no tool may write. "
                f"Choose a path in the workspace, {workspace}.",
                executed=False,
            )
        if not in_workspace:
            self._grants.require(game, "write", f"Writing {target}, outside the workspace {workspace},")
        return target

    def _portable(self, path: Path) -> Path:
        """Relative if it lies in the user's workspace, so that a scenario's scratch workspace can stand in for that."""
        if not path.is_relative_to(self._workspace):
            for users in (self._users_workspace, self._users_workspace.resolve()):
                if path.is_relative_to(users):
                    return path.relative_to(users)
        return path

    def _is_protected(self, target: Path, workspace: Path | None) -> bool:
        installed = [*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts"))]
        installed += [site.getusersitepackages(), str(Path(sys.prefix, "pyvenv.cfg")), str(Path(files.__file__).parent)]
        folders = self._folders
        for own in [folders.config, folders.grants_file, folders.state, *self._own_paths, *map(Path, installed)]:
            own = own.resolve()
            # The default workspace lies inside the config folder on Windows, on macOS and under GAMEMCP_HOME.
            if (
                own == folders.config.resolve()
                and workspace not in (None, own)
                and _within(self._workspace.resolve(), own)
            ):
                continue
            if _within(target, own):
                return True
        return False


def _resolved(path: Path) -> Path:
    try:
        return path.resolve()
    except (OSError, ValueError, RuntimeError) as error:
        raise ToolError("invalid_path", f"{str(path)[:200]!r} is not a usable path: {error}.", executed=False) from None


def _within(path: Path, folder: Path) -> bool:
    """Ignores letter case, as the disks of Windows and macOS do."""
    return Path(str(path).casefold()).is_relative_to(str(folder).casefold())

"""The one check for a path that a caller asks us to write."""

import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from gamemcp import files
from gamemcp._errors import ToolError
from gamemcp._folders import Folders
from gamemcp._game import Game
from gamemcp._grants import Grants, read_only_refusal


class WriteGuard:
    def __init__(
        self, workspace: Path, folders: Folders, own_paths: Iterable[Path], grants: Grants, *, read_only: bool
    ) -> None:
        """`own_paths` are the config file in use and the plugins' code."""
        self._workspace = workspace
        self._folders = folders
        self._own_paths = list(own_paths)
        self._grants = grants
        self._read_only = read_only

    def check(self, game: Game, path: str | Path) -> Path:
        if self._read_only:
            raise read_only_refusal("Writing a file")
        try:
            target = (self._workspace / files.caller_path(path)).resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise ToolError("invalid_path", f"{str(path)[:200]!r} is not a usable path: {error}.") from None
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

    def _is_protected(self, target: Path, workspace: Path | None) -> bool:
        installed = [*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts"))]
        installed += [site.getusersitepackages(), str(Path(sys.prefix, "pyvenv.cfg")), str(Path(__file__).parent)]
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


def _within(path: Path, folder: Path) -> bool:
    """Ignores letter case, as the disks of Windows and macOS do."""
    return Path(str(path).casefold()).is_relative_to(str(folder).casefold())

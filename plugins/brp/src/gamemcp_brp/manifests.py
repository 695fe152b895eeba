"""Reading a project's manifests and source without Cargo."""

import glob
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gamemcp import ToolError

_MOST_PACKAGES = 200
_MAX_SOURCE_FILES = 20_000


def find_project(start: Path) -> Path | None:
    """The nearest folder, from `start` upwards, whose Cargo.toml uses Bevy. Raises ToolError at a malformed one."""
    return next((folder for folder in (start, *start.parents) if _uses_bevy(folder)), None)


def is_in_project(start: Path) -> bool:
    try:
        return find_project(start) is not None
    except ToolError:
        return False


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")


def bevy_was_fetched() -> bool:
    """Whether the user has ever built with Bevy on this machine."""
    return any(cargo_home().glob("registry/cache/*/bevy_ecs-*"))


def _uses_bevy(folder: Path) -> bool:
    return any(
        name == "bevy" or _table(dependency).get("package") == "bevy"
        for manifest in manifests(folder)
        for table in (manifest, manifest.get("workspace"), *_table(manifest.get("target")).values())
        for section in ("dependencies", "dev-dependencies")
        for name, dependency in _table(_table(table).get(section)).items()
    )


def manifests(folder: Path) -> Iterator[dict[str, Any]]:
    """The folder's own, and those of its workspace's members."""
    yield (own := _manifest(folder))
    patterns = _table(own.get("workspace")).get("members")
    for pattern in patterns if isinstance(patterns, list) else ():
        members = glob.iglob(str(pattern), root_dir=folder)  # noqa: PTH207 - Path.glob refuses "." and absolute paths
        yield from (_manifest(folder / member) for member in islice(members, _MOST_PACKAGES))


def _manifest(folder: Path) -> dict[str, Any]:
    if not os.path.isfile(file := folder / "Cargo.toml"):  # noqa: PTH113 - Path.is_file raises in a closed folder
        return {}
    # Cargo reads TOML 1.1, which tomllib does not.
    import tomlkit.exceptions

    try:
        return tomlkit.parse(file.read_text(encoding="utf-8-sig")).unwrap()
    except (OSError, ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
        reason = "it is not UTF-8 text" if isinstance(error, UnicodeDecodeError) else error
        raise ToolError("config_invalid", f"{file} cannot be read: {reason}. Mend it.", cause="config") from None


def _table(value: Any) -> dict[str, Any]:
    """Cargo itself reports a value of the wrong kind."""
    return value if isinstance(value, dict) else {}


def rust_files(folder: Path) -> list[Path]:
    found: list[Path] = []
    for root, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("target", "assets") and not name.startswith(".")]
        found += [Path(root, name) for name in files if name.endswith(".rs")]
        if len(found) > _MAX_SOURCE_FILES:
            return []
    return found

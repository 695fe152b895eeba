"""Reading a project's manifests and source without Cargo."""

import os
import tomllib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

_MOST_PACKAGES = 200
_MAX_SOURCE_FILES = 20_000


def find_project(start: Path) -> Path | None:
    """The nearest folder, from `start` upwards, whose Cargo.toml uses Bevy."""
    return next((folder for folder in (start, *start.parents) if _uses_bevy(folder)), None)


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")


def bevy_was_fetched() -> bool:
    """Whether the user has ever built with Bevy on this machine."""
    return any(cargo_home().glob("registry/cache/*/bevy_ecs-*"))


def _uses_bevy(folder: Path) -> bool:
    return any(
        "bevy" in table.get(section, {})
        for manifest in manifests(folder)
        for table in (manifest, manifest.get("workspace", {}))
        for section in ("dependencies", "dev-dependencies")
    )


def manifests(folder: Path) -> Iterator[dict[str, Any]]:
    """The folder's own, and those of its workspace's members."""
    yield (own := _manifest(folder))
    for pattern in own.get("workspace", {}).get("members", ()):
        members = folder.glob(pattern) if "*" in pattern else [folder / pattern]
        yield from map(_manifest, islice(members, _MOST_PACKAGES))


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return tomllib.loads((folder / "Cargo.toml").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}


def rust_files(folder: Path) -> list[Path]:
    found: list[Path] = []
    for root, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("target", "assets") and not name.startswith(".")]
        found += [Path(root, name) for name in files if name.endswith(".rs")]
        if len(found) > _MAX_SOURCE_FILES:
            return []
    return found

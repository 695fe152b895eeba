"""Saved scenes as a source, kept in memory while their files stay as they are."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gamemcp import Context
from gamemcp_sbox.model import Component, Node, Scene, Source
from gamemcp_sbox.saved import project
from gamemcp_sbox.saved.documents import blaming
from gamemcp_sbox.saved.loader import SavedScene, load
from gamemcp_sbox.saved.properties import saved_properties
from gamemcp_sbox.saved.resources import Assets

_SCENES_KEPT = 4
# What the others may hold while one more is read, which at the limits takes over a gigabyte itself.
_BYTES_KEPT_BESIDE = 256 * 2**20
_MISSING_NAMED = 20


class Store:
    def __init__(self, configured: Path | None, find_engine: Callable[[], Path | None] = lambda: None) -> None:
        self._find_engine = cache(find_engine)
        self._configured = configured
        self._scenes: dict[tuple[Path, tuple[Path, ...]], SavedScene] = {}
        self._lock = threading.Lock()

    def locate(self, ctx: Context[Any], scene: str) -> Path:
        return project.locate(ctx, scene, self._configured)

    def open(self, path: Path, *, beside: Sequence[Path] = ()) -> SavedScene:
        """A file in no project takes its prefabs from that of the files `beside` it, or the configured one."""
        assets = self.assets([path, *beside])
        key = (path, assets.roots)
        with self._lock:
            saved = self._scenes.pop(key, None)
            if (
                saved is None
                or not all(version.is_current() for version in saved.versions)
                or any(assets.resolve(reference) != found for reference, found in saved.prefabs.items())
            ):
                # The old version is let go first, so that both are not in memory at once.
                del saved
                while sum(kept.memory_bytes for kept in self._scenes.values()) > _BYTES_KEPT_BESIDE:
                    del self._scenes[next(iter(self._scenes))]
                saved = load(path, assets)
            self._scenes[key] = saved
            if len(self._scenes) > _SCENES_KEPT:
                del self._scenes[next(iter(self._scenes))]
        return saved

    def assets(self, files: Sequence[Path]) -> Assets:
        """Those of the first of the files that lies in a project."""
        engine = project.engine_roots(self._find_engine())
        for file in files:
            if roots := project.roots_around(file):
                return Assets(roots, [*project.cloud_roots(project.project_around(file)), *engine])
        # With no sign of a project, any folder above the file may be the root.
        guesses = [folder for file in files for folder in file.parents]
        roots = project.assets_roots(project.project_folder(self._configured)) if self._configured else []
        return Assets(roots, [*guesses, *engine])


def missing_prefab_warnings(saved: SavedScene) -> list[str]:
    if not saved.missing:
        return []
    more = len(saved.missing) - _MISSING_NAMED
    names = ", ".join(saved.missing[:_MISSING_NAMED]) + (f" and {more} more" if more > 0 else "")
    return [f"{saved.path.name} uses prefabs that were not found, so each instance is one empty object: {names}."]


class FileSource(Source):
    name = "file"
    unknown = frozenset(["isNetworkRoot"])

    def __init__(self, ctx: Context[Any], store: Store, scene: str) -> None:
        super().__init__()
        self._ctx = ctx
        self._store = store
        self._wanted = scene
        self._path = Path()

    async def read_scene(self) -> Scene:
        saved: SavedScene = await self._ctx.game.host.in_thread(
            lambda: self._store.open(self._store.locate(self._ctx, self._wanted))
        )
        self._path = saved.path
        self.warnings += missing_prefab_warnings(saved)
        return saved.scene

    async def properties(self, node: Node, component: Component) -> dict[str, Any]:
        with blaming(self._path):
            return {"propertyValues": "saved", "properties": saved_properties(component), "unreadable": None}

"""Finding references that lead nowhere."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gamemcp import Context, ToolError
from gamemcp_sbox.model import Node, descend
from gamemcp_sbox.reports import Json, identity
from gamemcp_sbox.saved import project
from gamemcp_sbox.saved.documents import blaming
from gamemcp_sbox.saved.loader import SavedScene, load
from gamemcp_sbox.saved.properties import saved_properties

_ASSET_SUFFIXES = (
    *(".vmdl", ".vmat", ".vtex", ".vsnd", ".vpcf", ".vmap", ".vanmgrph", ".shader", ".sound", ".sndscape"),
    *(".surface", ".clothing", ".decal", ".sprite", ".terrain", ".tmat", ".png", ".jpg"),
)
_NO_ID = "00000000-0000-0000-0000-000000000000"


def check_references(ctx: Context[Any], configured: str | Path | None, scene: str | None, limit: int) -> Json:
    if scene:
        files = [project.locate(ctx, scene, configured)]
        roots = project.roots_around(files[0]) or list(files[0].parents)
        if configured is not None:
            roots += project.assets_roots(project.project_folder(configured))
        subject = files[0]
    else:
        subject = project.project_folder(configured)
        roots = project.assets_roots(subject)
        if not project.has_project_file(subject) and roots[0] == subject and not _is_assets_root(subject):
            message = f"{subject} has no .sbproj file, Assets folder or scenes. Give the folder of an s&box project."
            raise ToolError("project_not_found", message)
        files = list(project.scene_files(subject))
    check = _Check(project.Assets(roots))
    for file in files:
        check.read(file.resolve())
    return {
        "source": "file",
        "checked": str(subject),
        "files": len(files),
        "brokenCount": len(check.broken),
        "broken": check.broken[:limit],
        # These may be the engine's own, or come from the cloud.
        "assetsNotInProjectCount": len(check.outside),
        "assetsNotInProject": [{"asset": asset, "firstUsedIn": file} for asset, file in check.outside.items()][:limit],
        "staleOverrides": check.stale,
    }


def _is_assets_root(folder: Path) -> bool:
    return folder.name.lower() == "assets" or project.child(folder, "scenes") is not None


class _Check:
    def __init__(self, assets: project.Assets) -> None:
        self.broken: list[Json] = []
        self.outside: dict[str, str] = {}
        self.stale = 0
        self._assets = assets
        self._existing: dict[str, bool] = {}

    def read(self, file: Path) -> None:
        try:
            saved = load(file, self._assets)
            with blaming(file):
                self.broken += list(self._problems(saved))
            self.stale += saved.stale_overrides
        except (ToolError, OSError) as error:
            self.broken.append({"kind": "unreadable_file", "file": str(file), "message": str(error)})

    def _problems(self, saved: SavedScene) -> Iterator[Json]:
        scene = saved.scene
        nodes = [*scene.nodes, *descend(scene.ignored)]
        counts = Counter(node.id for node in nodes)
        known = {*counts, *(component.id for node in nodes for component in node.components), *saved.unloaded_ids}

        def problem(kind: str, node: Node, target: str, **where: str) -> Json:
            about = identity(node) | {"path": scene.path_of(node)}
            return {"kind": kind, "file": str(saved.path), "object": about, **where, "target": target}

        for node in scene.nodes:
            if node.prefab_missing:
                yield problem("missing_prefab", node, node.prefab or "")
            if counts.pop(node.id, 0) > 1:
                yield problem("duplicate_id", node, node.id)
            for component in node.components:
                for name, kind, target in _references(saved_properties(component)):
                    if kind == "asset":
                        if not self._exists(target):
                            self.outside.setdefault(target, str(saved.path))
                    elif not (self._exists(target) if kind in ("prefab", "scene") else target in known):
                        yield problem(f"missing_{kind}", node, target, component=component.type, property=name)

    def _exists(self, resource: str) -> bool:
        if resource not in self._existing:
            # An asset may be there in compiled form alone.
            self._existing[resource] = bool(self._assets.find(resource) or self._assets.find(f"{resource}_c"))
        return self._existing[resource]


def _references(value: Any, name: str = "") -> Iterator[tuple[str, str, str]]:
    """The property, the kind and the target of each reference within a value."""
    if isinstance(value, str):
        lowered = value.lower()
        if lowered.endswith(project.SUFFIXES):
            yield name, lowered.rpartition(".")[2], value
        elif lowered.endswith(_ASSET_SUFFIXES) and "://" not in value:
            yield name, "asset", value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _references(item, f"{name}[{index}]")
    elif isinstance(value, dict) and value.get("_type") in ("gameobject", "component"):
        if prefab := value.get("prefab"):
            yield name, "prefab", str(prefab)
        elif (target := value.get("component_id") or value.get("go")) and target != _NO_ID:
            yield name, "component" if value.get("component_id") else "object", str(target)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _references(item, f"{name}.{key}" if name else key)

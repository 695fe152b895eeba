"""From a saved file to a scene, with its prefab instances expanded."""

import gc
import itertools
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from gamemcp_sbox.model import MAX_DEPTH, SHAPE_ERRORS, Node, Scene, SceneInfo, as_text, sorted_tags
from gamemcp_sbox.saved.documents import Version, blaming, invalid, too_deep
from gamemcp_sbox.saved.instance import TRANSFORM_KEYS, Instance, read_component
from gamemcp_sbox.saved.project import Assets
from gamemcp_sbox.saved.properties import own_values
from gamemcp_sbox.transforms import IDENTITY, UNKNOWN, Transform, parse_transform, to_world

Json = Mapping[str, Any]

MAX_PARTS = 2_000_000
MAX_PREFAB_NESTING = 32
NETWORK_MODES = {0: "Never", 1: "Object", 2: "Snapshot"}
_SNAPSHOT = 2
_BONE, _ATTACHMENT, _PROCEDURAL_BONE, _ABSOLUTE, _PHYSICS_BONE = 4, 8, 1024, 4096, 8192


@dataclass
class SavedScene:
    """A scene with what was learnt while loading it.

    Attributes:
        settings: The file's keys other than its objects.
        versions: Each file that was read.
        missing: The prefabs that were not found.
        unloaded_ids: The ids of what lies inside instances of those.
        stale_overrides: How many patch entries were skipped.
    """

    path: Path
    scene: Scene
    settings: dict[str, Any]
    versions: list[Version]
    missing: list[str]
    unloaded_ids: set[str]
    stale_overrides: int


@dataclass
class _Prefab:
    path: Path
    root: Json
    size: int
    template: Node | None = None


def load(path: Path, assets: Assets) -> SavedScene:
    with _collector_paused():
        saved = _Loader(assets).load(path)
    # Left to the collector, about ten earlier versions of a large scene would pile up before one was freed.
    weakref.finalize(saved.scene, _break_cycles, saved.scene.nodes).atexit = False
    return saved


def _break_cycles(nodes: Sequence[Node]) -> None:
    for node in nodes:
        node.parent = None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes no garbage, yet the collector's passes over the growing scene would double its time.

    Only a thread that found it on switches it, and then ends by switching it on: overlapping loads cannot leave it off.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        # The passes that are due are made now, once, and not during the next query.
        gc.collect(1)


class _Loader:
    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._versions: list[Version] = []
        self._prefabs: dict[str, _Prefab | None] = {}
        self._unloaded_ids: set[str] = set()
        self._prefab_parts = 0
        self._stale = 0
        self._unnamed = itertools.count(1)

    def load(self, path: Path) -> SavedScene:
        document = self._read(path)
        objects = document.pop("GameObjects", None)
        if not isinstance(objects, list):
            objects = [document.pop("RootObject")]
        with blaming(path):
            self._survey(objects, [path])
            roots = [self._build(data) for data in objects]
            _settle(path, roots, IDENTITY, (), 1)
            scene = Scene(SceneInfo(path.stem, str(path), playing=False), roots)
            missing = sorted({_prefab_path(name) for name, prefab in self._prefabs.items() if prefab is None})
        return SavedScene(path, scene, own_values(document), self._versions, missing, self._unloaded_ids, self._stale)

    def _read(self, path: Path) -> dict[str, Any]:
        self._versions.append(Version(path))
        return self._versions[-1].read()

    def _survey(self, objects: Sequence[Json], files: list[Path]) -> int:
        """Read the prefabs in use and count the parts, so that a loop or an explosion is refused before any work."""
        size = 0
        pending = list(objects)
        while pending:
            data = pending.pop()
            size += 1 + len(data.get("Components") or ())
            if not (name := data.get("__Prefab")):
                pending += data.get("Children") or ()
                continue
            if name not in self._prefabs:
                self._prefabs[name] = self._open_prefab(name, files)
            if (prefab := self._prefabs[name]) is not None:
                size += prefab.size - 1
            pending += [added["Data"] for added in (data.get("__PrefabInstancePatch") or {}).get("AddedObjects") or ()]
        if size > MAX_PARTS:
            problem = f"expands to more than {MAX_PARTS:,} objects and components, which is the limit."
            raise invalid(files[-1], problem, "too_large")
        return size

    def _open_prefab(self, name: str, files: list[Path]) -> _Prefab | None:
        if (found := self._assets.find(_prefab_path(name))) is None:
            return None
        path = found.resolve()
        if path in files:
            loop = " > ".join(file.name for file in [*files[files.index(path) :], path])
            raise invalid(path, f"includes itself ({loop}). Remove one of those instances.", "prefab_cycle")
        if len(files) > MAX_PREFAB_NESTING:
            problem = f"has prefabs nested more than {MAX_PREFAB_NESTING} deep, which is the limit."
            raise invalid(files[0], problem, "nested_too_deep")
        with blaming(path):
            root = self._read(path)["RootObject"]
            size = self._survey([root], [*files, path])
        # Each prefab is expanded once for itself, so a chain of variants costs many times what it adds to the scene.
        self._prefab_parts += size
        if self._prefab_parts > MAX_PARTS:
            problem = f"uses prefabs with more than {MAX_PARTS:,} objects and components in all, which is the limit."
            raise invalid(files[0], problem, "too_large")
        return _Prefab(path, root, size)

    def _build(self, data: Json) -> Node:
        # Files from before versions say Id.
        object_id = as_text(data.get("__guid") or data.get("Id") or f"unsaved/{next(self._unnamed)}")
        if name := data.get("__Prefab"):
            return self._instantiate(name, object_id, data)
        components, children = data.get("Components"), data.get("Children")
        return Node(
            object_id,
            list(map(read_component, components)) if components else [],
            list(map(self._build, children)) if children else [],
            data,
        )

    def _instantiate(self, name: str, object_id: str, stub: Json) -> Node:
        saved_ids = stub.get("__PrefabIdToInstanceId") or {}
        if (prefab := self._prefabs[name]) is None:
            self._unloaded_ids.update(saved_ids.values())
            return Node(object_id, [], [], _known_keys(stub, object_id), _prefab_path(name), prefab_missing=True)
        if prefab.template is None:
            with blaming(prefab.path):
                prefab.template = self._build(prefab.root)
        instance = Instance(prefab.template, object_id, saved_ids)
        if (patch := stub.get("__PrefabInstancePatch")) is not None:
            instance.apply_patch(patch, self._build)
        else:
            instance.apply_old_format(stub)
        self._stale += instance.stale
        root = instance.finish()
        root.prefab = _prefab_path(name)
        return root


@lru_cache(maxsize=1024)
def _prefab_path(name: str) -> str:
    """As the engine spells it. Prefabs once ended in .object."""
    path = name.replace("\\", "/").lstrip("/").lower()
    return f"{path.removesuffix('.object')}.prefab" if path.endswith(".object") else path


def _known_keys(stub: Json, object_id: str) -> Json:
    """What an instance says about its own root, for when its prefab is missing."""
    if (patch := stub.get("__PrefabInstancePatch")) is None:
        return {"Position": "0,0,0", "Rotation": "0,0,0,1", "Scale": "1,1,1", "Enabled": False} | own_values(stub)
    saved_ids = stub.get("__PrefabIdToInstanceId") or {}
    overrides = patch.get("PropertyOverrides") or ()
    return {o["Property"]: o.get("Value") for o in overrides if saved_ids.get(o["Target"]["IdValue"]) == object_id}


@lru_cache(maxsize=1024)
def _with_tags(inherited: tuple[str, ...], own: str) -> tuple[str, ...]:
    return sorted_tags([*inherited, *own.split(",")])


def _settle(path: Path, nodes: list[Node], above: Transform | None, inherited: tuple[str, ...], depth: int) -> None:
    """Read each object's keys, now that no patch can change them, and work out what it inherits.

    `above` is the parent's world transform, or None if an animation decides that.
    """
    if depth > MAX_DEPTH:
        raise too_deep(path)
    for node in nodes:
        get = (node.data or {}).get
        try:
            node.name = "GameObject" if (name := get("Name")) is None else as_text(name)
            node.enabled = get("Enabled") is True
            node.network_mode = NETWORK_MODES.get(get("NetworkMode", _SNAPSHOT))
            node.tags = tags = _with_tags(inherited, own) if (own := get("Tags")) else inherited
            node.local = local = parse_transform(get("Position"), get("Rotation"), get("Scale"))
            flags = get("Flags") or 0
            if flags and _is_animated(flags) and local == IDENTITY:
                node.local, world = UNKNOWN, None
            else:
                world = local if depth == 1 or flags & _ABSOLUTE else above and to_world(above, local)
            node.world, node.pose_not_saved = world or UNKNOWN, world is None
        except SHAPE_ERRORS as error:
            problem = f"has a bad name, tag, flag or transform on the object {node.id[:100]} ({str(error)[:200]})."
            raise invalid(path, f"{problem} Mend it there, or in the prefab that it comes from.") from None
        if node.prefab_missing:
            _forget_defaults(node)
        if node.children:
            _settle(path, node.children, world, tags, depth + 1)


def _is_animated(flags: int) -> bool:
    """The editor saves an identity transform for these. Older ones saved the pose."""
    return not flags & _PHYSICS_BONE and bool(flags & _ATTACHMENT or flags & (_BONE | _PROCEDURAL_BONE) == _BONE)


def _forget_defaults(node: Node) -> None:
    """What the instance does not say would come from the missing prefab, so it is unknown."""
    data = node.data or {}
    position, rotation, scale = (key in data for key in TRANSFORM_KEYS)
    node.local, node.world = (
        (parts[0] if position else None, parts[1] if rotation else None, parts[2] if scale else None)
        for parts in (node.local or UNKNOWN, node.world or UNKNOWN)
    )
    node.name = node.name if "Name" in data else PurePosixPath(node.prefab or "").stem
    node.enabled = node.enabled if "Enabled" in data else None
    node.tags = node.tags if "Tags" in data else None
    node.network_mode = node.network_mode if "NetworkMode" in data else None

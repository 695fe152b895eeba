"""From a saved file to a scene, with its prefab instances expanded."""

import itertools
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from gamemcp_sbox.model import MAX_DEPTH, SHAPE_ERRORS, Node, Scene, SceneInfo, as_text, sorted_tags
from gamemcp_sbox.saved.documents import Version, blaming, collector_paused, invalid, parse_scene, too_deep
from gamemcp_sbox.saved.instance import TRANSFORM_KEYS, Instance, read_component
from gamemcp_sbox.saved.properties import own_values
from gamemcp_sbox.saved.resources import Assets, Reference, read_reference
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
        prefabs: The path and the file that each reference to a prefab led to.
        parts: How many objects and components it has.
    """

    path: Path
    scene: Scene
    settings: dict[str, Any]
    versions: list[Version]
    prefabs: dict[Reference, tuple[str, Path | None]]
    parts: int

    @property
    def memory_bytes(self) -> int:
        """A rough guess, from what the largest scenes took."""
        return 500 * self.parts + 3 * sum(version.size for version in self.versions)

    @property
    def missing(self) -> list[str]:
        return sorted({name for name, file in self.prefabs.values() if file is None})


@dataclass
class _Prefab:
    path: Path
    root: Json
    size: int
    template: Node | None = None


def load(path: Path, assets: Assets, content: bytes | None = None) -> SavedScene:
    """`content` is another version of the file, to read in its place."""
    with collector_paused():
        saved = _Loader(assets).load(path, content)
    # Left to the collector, about ten earlier versions of a large scene would pile up before one was freed.
    weakref.finalize(saved.scene, _break_cycles, saved.scene.nodes).atexit = False
    return saved


def _break_cycles(nodes: Sequence[Node]) -> None:
    for node in nodes:
        node.parent = None


class _Loader:
    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._versions: list[Version] = []
        self._prefabs: dict[Reference, _Prefab | None] = {}
        self._resolved: dict[Reference, tuple[str, Path | None]] = {}
        self._prefab_parts = 0
        self._unnamed = itertools.count(1)

    def load(self, path: Path, content: bytes | None) -> SavedScene:
        document = self._read(path) if content is None else parse_scene(path, content)
        objects = document.pop("GameObjects", None)
        if not isinstance(objects, list):
            objects = [document.pop("RootObject")]
        with blaming(path):
            parts = self._survey(objects, [path])
            roots = [self._build(data) for data in objects]
            _settle(path, roots, IDENTITY, (), 1)
            scene = Scene(SceneInfo(path.stem, str(path), playing=False), roots)
        return SavedScene(path, scene, own_values(document), self._versions, self._resolved, parts)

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
            if not (named := data.get("__Prefab")):
                pending += data.get("Children") or ()
                continue
            name = read_reference(named)
            if name not in self._prefabs:
                self._prefabs[name] = self._open_prefab(name, files)
            if (prefab := self._prefabs[name]) is not None:
                size += prefab.size - 1
            pending += [added["Data"] for added in (data.get("__PrefabInstancePatch") or {}).get("AddedObjects") or ()]
        if size > MAX_PARTS:
            problem = f"expands to more than {MAX_PARTS:,} objects and components, which is the limit."
            raise invalid(files[-1], problem, "too_large")
        return size

    def _open_prefab(self, name: Reference, files: list[Path]) -> _Prefab | None:
        self._resolved[name] = self._assets.resolve(name)
        if (found := self._resolved[name][1]) is None:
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
            return self._instantiate(read_reference(name), object_id, data)
        components, children = data.get("Components"), data.get("Children")
        return Node(
            object_id,
            list(map(read_component, components)) if components else [],
            list(map(self._build, children)) if children else [],
            data,
        )

    def _instantiate(self, name: Reference, object_id: str, stub: Json) -> Node:
        saved_ids = stub.get("__PrefabIdToInstanceId") or {}
        if (prefab := self._prefabs[name]) is None:
            return Node(object_id, [], [], _known_keys(stub, object_id), self._resolved[name][0], prefab_missing=True)
        if prefab.template is None:
            with blaming(prefab.path):
                prefab.template = self._build(prefab.root)
        instance = Instance(prefab.template, object_id, saved_ids)
        if (patch := stub.get("__PrefabInstancePatch")) is not None:
            instance.apply_patch(patch, self._build)
        else:
            instance.apply_old_format(stub)
        root = instance.finish()
        root.prefab = self._resolved[name][0]
        return root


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

"""What one JSON file holds and refers to, gathered in a single pass.

A project has millions of values, so places are plain tuples, and are put into words only when they are reported.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from gamemcp_sbox.model import as_text
from gamemcp_sbox.saved.resources import NO_ID, Reference, read_reference, resource_path

# An object's id, its name and its parent.
Owner = tuple[str, str, Any]
# The way to a value within a component or a file: the way to its container, and its key or index there.
Trail = tuple[Any, str | int] | None
# The object, the component's type, and the way. In a patch, the second is the instance and the id of the part.
Site = tuple[Owner | None, "str | tuple[SavedInstance, str] | None", Trail]

_PATH = re.compile(r"""[^:*"<>|?{}\n]{1,400}\.[a-z][a-z0-9_]{0,15}""")
_OWN_TAGS = (None, "Tags")
_LISTS_OF_NUMBERS = (int, float)


@dataclass(eq=False, slots=True)
class SavedInstance:
    """An instance of a prefab. Its patch speaks in the prefab's ids.

    Attributes:
        ids: The instance's id for each of the prefab's.
        targets: The part that each entry of the patch names.
    """

    owner: Owner
    prefab: Reference
    ids: dict[str, str]
    targets: list[str] = field(default_factory=list)
    removed: set[str] = field(default_factory=set)
    moved: set[str] = field(default_factory=set)
    overrides: list[Any] = field(default_factory=list)


class Facts:
    """Attributes:
    has_objects: It is a scene or a prefab.
    references: Each resource that is named, with the places.
    components: Each component type that is attached, as the file spells it.
    linked_types: Each component type that a property refers to.
    tags: Each text that is a tag, or several with commas.
    links: Each reference to an object or component: its id, its kind, its place, and the patch that it is in.
    parents: The id of each object and component, with that of the object above it.
    type_of: The type of each component, by its id.
    packages: The cloud packages that the editor found in use when it saved the file.
    """

    def __init__(self, document: dict[str, Any], has_objects: bool) -> None:
        self.has_objects = has_objects
        self.references: dict[Reference, list[Site]] = {}
        self.components: dict[str, list[Site]] = defaultdict(list)
        self.linked_types: dict[str, list[Site]] = defaultdict(list)
        self.tags: dict[str, list[Site]] = defaultdict(list)
        self.links: list[tuple[str, str, Site, SavedInstance | None]] = []
        self.parents: dict[str | None, str | None] = {}
        self.type_of: dict[str | None, str] = {}
        self.duplicates: list[Owner] = []
        self.instances: list[SavedInstance] = []
        self.packages = [as_text(package) for package in document.pop("__references", None) or ()]
        self._texts: dict[str, list[Site]] = defaultdict(list)
        self._patch: SavedInstance | None = None
        if has_objects:
            objects = document.pop("GameObjects", None)
            for data in objects if isinstance(objects, list) else [document.pop("RootObject")]:
                self._object(data, None)
            self.parents[document.get("__guid")] = None
        elif document.get("__type") == "CollisionRules":
            self._collision_rules(document)
        self._values(document, None, None, None)
        for text, sites in self._texts.items():
            for reference in _paths_in(text):
                self.references.setdefault(reference, []).extend(sites)
        self._texts.clear()

    def _object(self, data: dict[str, Any], parent: Owner | None) -> None:
        # Files from before versions say Id.
        object_id = data.get("__guid") or data.get("Id")
        owner = (object_id or "", data.get("Name") or "GameObject", parent)
        if prefab := data.get("__Prefab"):
            owner = self._instance(data, read_reference(prefab), owner)
        if object_id in self.parents and object_id and self._patch is None:
            self.duplicates.append(owner)
        self.parents[object_id] = parent and parent[0]
        if (tags := data.get("Tags")) and type(tags) is str:
            self.tags[tags].append((owner, None, _OWN_TAGS))
        if not prefab:
            for component in data.get("Components") or ():
                self._component(component, owner)
            for child in data.get("Children") or ():
                self._object(child, owner)

    def _component(self, data: dict[str, Any], owner: Owner) -> None:
        type_name, component_id = as_text(data.pop("__type")), data.pop("__guid", None)
        self.parents[component_id] = owner[0]
        self.type_of[component_id] = type_name
        self.components[type_name].append((owner, type_name, None))
        self._values(data, owner, type_name, None)

    def _instance(self, data: dict[str, Any], prefab: Reference, owner: Owner) -> Owner:
        ids = dict(data.get("__PrefabIdToInstanceId") or {})
        patch = data.get("__PrefabInstancePatch") or {}
        overrides = patch.get("PropertyOverrides") or []
        names = (
            o.get("Value") for o in overrides if o["Property"] == "Name" and ids.get(o["Target"]["IdValue"]) == owner[0]
        )
        owner = (
            owner[0],
            next(names, None) or data.get("Name") or prefab.path.rpartition("/")[2].removesuffix(".prefab"),
            owner[2],
        )
        instance = SavedInstance(owner, prefab, ids, overrides=overrides)
        self.instances.append(instance)
        self.references.setdefault(prefab, []).append((owner, None, None))
        outer, self._patch = self._patch, instance
        for override in overrides:
            target, name, value = as_text(override["Target"]["IdValue"]), override["Property"], override.get("Value")
            instance.targets.append(target)
            if name not in ("Position", "Rotation", "Name"):
                self._values({name: value}, owner, (instance, target), None)
        for entries, noted in (("RemovedObjects", instance.removed), ("MovedObjects", instance.moved)):
            noted.update(as_text(entry["Id"]["IdValue"]) for entry in patch.get(entries) or ())
            instance.targets += noted
        for addition in patch.get("AddedObjects") or ():
            (self._component if addition["Id"]["Type"] == "Component" else self._object)(addition["Data"], owner)
        self._patch = outer
        self._values(data.get("__PrefabVariables") or {}, owner, None, None)
        return owner

    def _collision_rules(self, document: dict[str, Any]) -> None:
        for tag in document.get("Defaults") or ():
            self.tags[tag].append((None, None, (None, "Defaults")))
        for index, pair in enumerate(document.get("Pairs") or ()):
            self.tags[f"{pair.get('a')},{pair.get('b')}"].append((None, None, ((None, "Pairs"), index)))

    def _values(self, data: dict[str, Any], owner: Owner | None, component: Any, trail: Trail) -> None:
        for key, value in data.items():
            if not value:
                continue
            kind = type(value)
            if kind is str:
                # Vectors and colours have dots too, but end in a digit.
                if "." in value and (value[-1] > "9" or "/" in value):
                    self._texts[value].append((owner, component, (trail, key)))
                elif "Tag" in key:
                    self.tags[value].append((owner, component, (trail, key)))
            elif kind is dict:
                self._dictionary(value, owner, component, (trail, key))
            elif kind is list:
                self._list(value, owner, component, (trail, key), "Tag" in key)

    def _list(self, items: list[Any], owner: Owner | None, component: Any, trail: Trail, of_tags: bool) -> None:
        if type(items[0]) in _LISTS_OF_NUMBERS:
            return
        for index, value in enumerate(items):
            kind = type(value)
            if kind is str:
                if "." in value and (value[-1] > "9" or "/" in value):
                    self._texts[value].append((owner, component, (trail, index)))
                elif of_tags:
                    self.tags[value].append((owner, component, (trail, index)))
            elif kind is dict:
                self._dictionary(value, owner, component, (trail, index))
            elif kind is list and value:
                self._list(value, owner, component, (trail, index), False)

    def _dictionary(self, data: dict[str, Any], owner: Owner | None, component: Any, trail: Trail) -> None:
        if data.get("_type") in ("gameobject", "component"):
            site = (owner, component, trail)
            if prefab := data.get("prefab"):
                self.references.setdefault(read_reference(prefab), []).append(site)
            elif (target := data.get("component_id") or data.get("go")) and target != NO_ID:
                kind = "component" if data.get("component_id") else "object"
                self.links.append((as_text(target), kind, site, self._patch))
            if type_name := data.get("component_type"):
                self.linked_types[as_text(type_name)].append(site)
        elif "Path" in data and len(data) == 2 and _is_resource(data):
            self.references.setdefault(read_reference(data), []).append((owner, component, trail))
        else:
            self._values(data, owner, component, trail)


@lru_cache(maxsize=8192)
def _paths_in(text: str) -> tuple[Reference, ...]:
    """A few components hold a list of paths in one text."""
    return tuple(Reference(path) for part in text.split(", ") if _PATH.fullmatch(path := resource_path(part)))


def _is_resource(data: dict[str, Any]) -> bool:
    guid, path = data.get("Id"), data["Path"]
    if not isinstance(guid, str) or len(guid) != len(NO_ID):
        return False
    return bool(_PATH.fullmatch(resource_path(path))) if path and isinstance(path, str) else not path and guid != NO_ID


def property_name(trail: Trail) -> str:
    steps = []
    while trail is not None:
        trail, step = trail
        steps.append(f"[{step}]" if isinstance(step, int) else f".{step}")
    return "".join(reversed(steps)).removeprefix(".")


def object_path(owner: Owner | None) -> list[str]:
    names = []
    while owner is not None:
        _, name, owner = owner
        names.append(str(name))
    return names[::-1]

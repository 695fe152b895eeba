"""Making one instance of a prefab: copy it, apply what the instance changed, and give out the instance's ids."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from gamemcp_sbox.model import Component, Node, as_text, descend
from gamemcp_sbox.saved.properties import own_values, remap

Json = Mapping[str, Any]
Part = Node | Component
P = TypeVar("P", bound=Part)

TRANSFORM_KEYS = ("Position", "Rotation", "Scale")


def read_component(data: Json) -> Component:
    type_name = data["__type"].rpartition(".")[2]
    return Component(type_name, data.get("__guid"), data.get("__enabled", True) is True, data)


class Instance:
    """A copy of an expanded prefab. Until `finish`, its parts have the prefab's ids.

    An entry of the patch that names a part which the prefab no longer has is skipped, as in the editor.
    """

    def __init__(self, template: Node, instance_id: str, saved_ids: Mapping[str, str]) -> None:
        self._instance_id = instance_id
        self._ids = {old: as_text(new) for old, new in saved_ids.items()}
        self._parts: dict[str | None, Part] = {}
        self._owners: dict[Part, Node] = {}
        # Where each added, moved or removed part ends up: its new owner, if any, and what it follows.
        self._placements: dict[Part, tuple[Node | None, Part | None]] = {}
        self._root = self._copy(template)

    def _copy(self, template: Node) -> Node:
        components = [
            Component(part.type, part.id, part.enabled, part.data, (*part.id_maps, self._ids))
            for part in template.components
        ]
        children = [self._copy(child) for child in template.children]
        node = Node(template.id, components, children, template.data, template.prefab, template.prefab_missing)
        self._register(node)
        return node

    def _register(self, node: Node) -> None:
        self._parts[node.id] = node
        for component in node.components:
            self._parts[component.id] = component
            self._owners[component] = node
        for child in node.children:
            self._owners[child] = node

    def apply_old_format(self, stub: Json) -> None:
        """Before patches, an instance held its root's keys itself, and values for the prefab's variables."""
        inherited = self._root.data or {}
        kept = {key: value for key, value in inherited.items() if key not in (*TRANSFORM_KEYS, "Enabled")}
        self._root.data = kept | own_values(stub)
        values = stub.get("__PrefabVariables") or {}
        for variable in inherited.get("__variables") or ():
            if values.get(variable["Id"]) is not None:
                for target in variable.get("Targets") or ():
                    self._override(self._parts.get(target["Id"]), target["Property"], values[variable["Id"]])

    def apply_patch(self, patch: Json, build: Callable[[Json], Node]) -> None:
        for removal in patch.get("RemovedObjects") or ():
            self._remove(self._find(removal["Id"]))
        # All are registered before any is attached, since the parent of one may be another.
        added = [(self._add(addition, build), addition) for addition in patch.get("AddedObjects") or ()]
        for part, addition in added:
            self._place(part, addition.get("Parent"), addition.get("PreviousElement"))
        for move in patch.get("MovedObjects") or ():
            self._place(self._find(move["Id"]), move.get("NewParent"), move.get("NewPreviousElement"))
        if self._placements:
            self._rearrange()
        for override in patch.get("PropertyOverrides") or ():
            self._override(self._find(override["Target"]), override["Property"], override.get("Value"))

    def finish(self) -> Node:
        """A part that the file gives no id gets a new one each time the editor loads it, and a stand-in here."""
        ids = self._ids
        ids[self._root.id] = self._instance_id
        for part in (self._root, *self._owners):
            if (old := part.id) is not None:
                part.id = ids.get(old) or ids.setdefault(old, f"{self._instance_id}/{old}")
        return self._root

    def _find(self, reference: Json | None) -> Part | None:
        return None if reference is None else self._parts.get(as_text(reference["IdValue"]))

    def _remove(self, part: Part | None) -> None:
        if part is not None and part is not self._root:
            self._parts.pop(part.id, None)
            self._placements[part] = (None, None)

    def _add(self, addition: Json, build: Callable[[Json], Node]) -> Part:
        part: Part
        if addition["Id"]["Type"] == "Component":
            part = read_component(addition["Data"])
            self._parts[part.id] = part
            parts: list[Part] = [part]
        else:
            part = build(addition["Data"])
            parts = []
            for node in descend([part]):
                self._register(node)
                parts += [node, *node.components]
        for new in parts:
            # What the instance added has an id of its own already.
            if new.id is not None:
                self._ids.setdefault(new.id, new.id)
            if isinstance(new, Component):
                new.id_maps += (self._ids,)
        return part

    def _place(self, part: Part | None, parent: Json | None, previous: Json | None) -> None:
        owner = self._find(parent)
        if part is None or part is self._root:
            return
        if isinstance(owner, Node):
            self._placements[part] = (owner, self._find(previous))
        else:
            self._remove(part)

    def _rearrange(self) -> None:
        arrivals: dict[Node, list[Part]] = {self._owners[part]: [] for part in self._placements if part in self._owners}
        for part, (owner, _) in self._placements.items():
            if owner is not None:
                arrivals.setdefault(owner, []).append(part)
                self._owners[part] = owner
        for owner, parts in arrivals.items():
            owner.children = self._ordered(owner.children, [part for part in parts if isinstance(part, Node)])
            owner.components = self._ordered(owner.components, [part for part in parts if isinstance(part, Component)])

    def _ordered(self, present: list[P], arriving: list[P]) -> list[P]:
        """Each arrival goes behind the sibling that it names, or else to the front."""
        staying = [part for part in present if part not in self._placements]
        siblings = {*staying, *arriving}
        followers: defaultdict[Part | None, list[P]] = defaultdict(list)
        for part in arriving:
            previous = self._placements[part][1]
            followers[previous if previous in siblings else None].append(part)
        ordered = []
        pending = [*reversed(staying), *followers.pop(None, ())]
        while pending:
            ordered.append(pending.pop())
            pending += followers.pop(ordered[-1], ())
        # Those that name each other are left.
        return ordered + [part for parts in followers.values() for part in parts]

    def _override(self, part: Part | None, name: str, value: Any) -> None:
        if part is None:
            return
        data = part.data or {}
        if isinstance(part, Component):
            if len(part.id_maps) > 1:
                # The new value is written in this prefab's ids, so the rest must be brought to those first.
                data, part.id_maps = remap(data, part.id_maps[:-1]), part.id_maps[-1:]
            if name == "__enabled":
                part.enabled = value is True
        part.data = {**data, as_text(name): value}

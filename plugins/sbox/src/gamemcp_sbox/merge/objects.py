"""Merging two trees of objects by id, so that an object may be moved on one side and edited on the other."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from gamemcp_sbox.merge.values import ABSENT, Place, Side, ValueMerge, merge_order

# The key of what holds the top objects, and of a prefab's root, whatever its id.
TOP = ""
ROOT = "RootObject"
# Stands for an object's children, to keep their place among its keys.
_CHILDREN: Any = "(children)"
_ID_MAP = "__PrefabIdToInstanceId"


class Tree:
    """One version of a file, flat.

    Attributes:
        data: Each object's own keys, parents first. The file's own are under TOP.
        keys: The key of each of the document's objects, by `id()`.
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self.data: dict[str, dict[str, Any]] = {}
        self.parent: dict[str, str] = {}
        self.children: defaultdict[str, list[str]] = defaultdict(list)
        self.keys: dict[int, str] = {}
        self._seen: Counter[str] = Counter()
        self.data[TOP] = {key: _CHILDREN if key in ("GameObjects", ROOT) else value for key, value in document.items()}
        if ROOT in document:
            self._add(document[ROOT], TOP, ROOT)
        for data in document.get("GameObjects") or ():
            self._add(data, TOP)

    def _add(self, data: dict[str, Any], parent: str, key: str | None = None) -> None:
        key = key or str(data.get("__guid") or data.get("Id") or f"{parent}/{data.get('Name')}")
        self._seen[key] += 1
        if self._seen[key] > 1:
            key = f"{key}#{self._seen[key]}"
        self.keys[id(data)] = key
        self.data[key] = data | {"Children": _CHILDREN} if isinstance(data.get("Children"), list) else data
        self.parent[key] = parent
        self.children[parent].append(key)
        for child in data.get("Children") or ():
            self._add(child, key)

    def ancestors(self, key: str) -> Iterator[str]:
        while key != TOP:
            yield (key := self.parent[key])

    def path(self, key: str) -> str:
        return "/".join(self._name(above) for above in reversed([key, *self.ancestors(key)]) if above != TOP)

    def _name(self, key: str) -> str:
        data = self.data[key]
        ids = data.get(_ID_MAP) or {}
        for override in (data.get("__PrefabInstancePatch") or {}).get("PropertyOverrides") or ():
            if override["Property"] == "Name" and ids.get(override["Target"]["IdValue"]) == key:
                return str(override.get("Value"))
        prefab = data.get("__Prefab") or "GameObject"
        prefab = str(prefab.get("Path") if isinstance(prefab, dict) else prefab)
        return str(data.get("Name") or prefab.rpartition("/")[2].removesuffix(".prefab"))


class TreeMerge(ValueMerge):
    """Attributes:
    document: The merged file.
    keys: The key of each of its objects, by `id()`.

    Args:
        linked: The ids that each side refers to.
    """

    def __init__(self, base: Tree, ours: Tree, theirs: Tree, linked: dict[Side, set[str]], prefer: Side) -> None:
        super().__init__(prefer)
        self.keys: dict[int, str] = {}
        self._trees = base, ours, theirs
        self._linked = linked
        self._preferred = ours if prefer == "ours" else theirs
        kept = dict.fromkeys([*ours.parent, *theirs.parent])
        for key in (*self._deleted(ours, theirs), *self._deleted(theirs, ours)):
            del kept[key]
        self._children: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for key, parent in self._parents(kept).items():
            self._children[parent][key] = None
        self.document = self._build(TOP)

    def _deleted(self, deleter: Tree, keeper: Tree) -> list[str]:
        """What one side deleted stays deleted, unless the other changed it or put something into it."""
        base, ours, _ = self._trees
        top_of: dict[str, str] = {}
        changes: dict[str, str] = {}
        for key, parent in keeper.parent.items():
            moved = base.parent.get(key) != parent
            if key in base.parent and key not in deleter.parent:
                top = top_of[key] = top_of.get(parent, key)
                if moved or keeper.data[key] != base.data[key]:
                    changes.setdefault(top, f"{'moved' if moved else 'changed'} {keeper.path(key)}")
            elif parent in top_of and moved:
                changes.setdefault(top_of[parent], f"added {keeper.path(key)}")
        for top, change in changes.items():
            sides = ("deleted", change) if deleter is ours else (change, "deleted")
            self.conflict(Place(top), ABSENT, *sides)
        return [key for key, top in top_of.items() if top not in changes or self._preferred is deleter]

    def _parents(self, kept: dict[str, None]) -> dict[str, str]:
        base, ours, theirs = self._trees
        parents = {}
        for key in kept:
            before, mine, yours = base.parent.get(key), ours.parent.get(key), theirs.parent.get(key)
            if mine is not None and yours is not None and before != mine != yours != before:
                self._parent_conflict(key)
                parents[key] = self._preferred.parent[key]
            else:
                parents[key] = mine if mine is not None and (yours is None or yours == before) else yours or TOP
        # An object whose new parent has gone, or that would be inside itself, goes where the preferred side has it.
        while lost := _unrooted(parents):
            for key in lost:
                if key not in self._preferred.parent:
                    if parents[key] not in parents:
                        del parents[key]
                    continue
                above = next(above for above in self._preferred.ancestors(key) if above == TOP or above in parents)
                if above != parents[key] and parents[key] in parents:
                    self._parent_conflict(key)
                parents[key] = above
        return parents

    def _parent_conflict(self, key: str) -> None:
        places = (tree.path(tree.parent[key]) or None if key in tree.parent else ABSENT for tree in self._trees)
        self.conflict(Place(key, None, "Parent"), *places)

    def _build(self, key: str) -> dict[str, Any]:
        base, ours, theirs = self._trees
        before, mine, yours = base.data.get(key), ours.data.get(key), theirs.data.get(key)
        if mine is None or yours is None or yours in (mine, before) or mine == before:
            data = dict((yours if mine is None or (mine == before and yours is not None) else mine) or {})
        else:
            data = self.record(Place(key or None), before, *self._with_agreed_ids(before or {}, mine, yours))
        versions = base.children[key], ours.children[key], theirs.children[key]
        order, opposed = (
            merge_order(*versions, self._children[key], self.prefer) if self._children[key] else ([], False)
        )
        if opposed:
            names = ([tree.path(child).rpartition("/")[2] for child in tree.children[key]] for tree in self._trees)
            self.conflict(Place(key or None, None, "order of Children"), *names)
        children = [self._build(child) for child in order]
        if key == TOP:
            data |= {ROOT: children[0]} if ROOT in data else {"GameObjects": children}
        elif children or data.get("Children") is _CHILDREN:
            data["Children"] = children
        self.keys[id(data)] = key
        return data

    def _with_agreed_ids(
        self, base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]
    ) -> list[dict[str, Any]]:
        """When a prefab gains a part, each side's editor makes up its own id for it. One that is not used gives way."""
        if not (ours.get(_ID_MAP) and theirs.get(_ID_MAP)):
            return [ours, theirs]
        mine, yours = dict(ours[_ID_MAP]), dict(theirs[_ID_MAP])
        for part in (mine.keys() & yours.keys()) - (base.get(_ID_MAP) or {}).keys():
            if yours[part] not in self._linked["theirs"]:
                yours[part] = mine[part]
            elif mine[part] not in self._linked["ours"]:
                mine[part] = yours[part]
        return [ours | {_ID_MAP: mine}, theirs | {_ID_MAP: yours}]


def _unrooted(parents: dict[str, str]) -> list[str]:
    """The objects whose parent has gone, and those that form a loop."""
    walked: dict[str, str] = {}
    lost = []
    for start in parents:
        key, way = start, []
        while key in parents and key not in walked:
            walked[key] = start
            way.append(key)
            key = parents[key]
        if key != TOP and key not in parents:
            lost += way[-1:]
        elif walked.get(key) == start and way:
            lost += way[way.index(key) :]
    return lost

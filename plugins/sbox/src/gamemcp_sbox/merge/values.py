"""Merging JSON values, and lists whose items have an identity."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

Side = Literal["ours", "theirs"]
K = TypeVar("K", bound=Hashable)

# A key or an item that one version lacks.
ABSENT: Any = object()
_PATCH_LISTS = ("AddedObjects", "RemovedObjects", "MovedObjects")


@dataclass(frozen=True)
class Place:
    """Where a value is: in which object, by its key, in which component, and under which name."""

    object: str | None = None
    component: str | None = None
    property: str = ""

    def within(self, key: str) -> "Place":
        return replace(self, property=f"{self.property}.{key}" if self.property else key)


@dataclass(frozen=True)
class Conflict:
    place: Place
    base: Any
    ours: Any
    theirs: Any


def identities(name: str, items: Any) -> list[Hashable] | None:
    """What tells the items of a list apart, or None if they have only their order. `name` is the list's key."""
    if not isinstance(items, list):
        return None
    try:
        if name == "__references":
            keys = list(items)
        elif name == "PropertyOverrides":
            keys = [(item["Target"]["IdValue"], item["Property"]) for item in items]
        elif name in _PATCH_LISTS:
            keys = [item["Id"]["IdValue"] for item in items]
        elif name == "Components":
            # Old files give components no id.
            keys = [item.get("__guid") or item["__type"] for item in items]
        else:
            keys = [item["__guid"] for item in items]
        return numbered(keys)
    except (AttributeError, LookupError, TypeError):
        return None


def numbered(keys: Sequence[Any]) -> list[Hashable]:
    """A key that occurs again is told apart by its count."""
    seen: Counter[Any] = Counter()
    found: list[Hashable] = []
    for key in keys:
        seen[key] += 1
        found.append(key if seen[key] == 1 else (key, seen[key]))
    return found


def merge_order(
    base: Sequence[K], ours: Sequence[K], theirs: Sequence[K], kept: Collection[K], prefer: Side
) -> tuple[list[K], bool]:
    """The kept keys, each behind the one that it followed. Also whether the two sides gave them opposing orders."""
    shared = {*base} & {*ours} & {*theirs} & {*kept}
    before, mine, yours = ([key for key in keys if key in shared] for keys in (base, ours, theirs))
    opposed = before != mine != yours != before
    theirs_leads = prefer == "theirs" if opposed else mine == before != yours
    leader, other = (theirs, ours) if theirs_leads else (ours, theirs)
    placed, in_other = {key for key in leader if key in kept}, {*other}
    followers: defaultdict[K | None, list[K]] = defaultdict(list)
    anchor = None
    for key in other:
        if key in placed:
            anchor = key
        elif key in kept:
            followers[anchor].append(key)
    # What the other side added comes after what the leader added at the same place.
    order: list[K] = []
    waiting = followers[None]
    for key in leader:
        if key in placed and key in in_other:
            order += [*waiting, key]
            waiting = followers[key]
        elif key in placed:
            order.append(key)
    order += waiting
    return order + [key for key in kept if key not in placed and key not in in_other], opposed


class ValueMerge:
    """Attributes:
    conflicts: Each was settled for the side that is preferred.
    """

    def __init__(self, prefer: Side) -> None:
        self.prefer = prefer
        self.conflicts: list[Conflict] = []

    def conflict(self, place: Place, base: Any, ours: Any, theirs: Any) -> Any:
        self.conflicts.append(Conflict(place, base, ours, theirs))
        return ours if self.prefer == "ours" else theirs

    def whole(self, place: Place, base: Any, ours: Any, theirs: Any) -> Any:
        """Merge a value that has no parts."""
        if theirs in (ours, base):
            return ours
        return theirs if ours == base else self.conflict(place, base, ours, theirs)

    def record(self, place: Place, base: Any, ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
        """Merge a dictionary key by key."""
        base = base if isinstance(base, dict) else {}
        merged = {}
        for key in {**ours, **theirs}:
            versions = base.get(key, ABSENT), ours.get(key, ABSENT), theirs.get(key, ABSENT)
            if (value := self._value(place, key, *versions)) is not ABSENT:
                merged[key] = value
        return {key: merged[key] for key in merge_order([*base], [*ours], [*theirs], merged, "ours")[0]}

    def _value(self, above: Place, key: str, base: Any, ours: Any, theirs: Any) -> Any:
        if theirs in (ours, base):
            return ours
        if ours == base:
            return theirs
        place = (
            above
            if key in ("__PrefabInstancePatch", "Data", "Value") and above.component is None
            else above.within(key)
        )
        if (
            isinstance(ours, dict)
            and isinstance(theirs, dict)
            and all(_has_parts(key, side) for side in (ours, theirs))
        ):
            return self.record(place, base, ours, theirs)
        if key == "LastSaved" and above == Place():
            return ours
        if key == "Tags" and isinstance(ours, str) and isinstance(theirs, str):
            return _merge_tags(base if isinstance(base, str) else "", ours, theirs)
        lists = [base if isinstance(base, list) else [], ours, theirs]
        keys = [identities(key, items) for items in lists]
        if None in keys:
            return self.conflict(place, base, ours, theirs)
        return self._items(
            above, key, *(dict(zip(k or (), items, strict=True)) for k, items in zip(keys, lists, strict=True))
        )

    def _items(
        self, above: Place, name: str, base: dict[Any, Any], ours: dict[Any, Any], theirs: dict[Any, Any]
    ) -> list[Any]:
        merged = {}
        for key, item in {**theirs, **ours}.items():
            versions = base.get(key, ABSENT), ours.get(key, ABSENT), theirs.get(key, ABSENT)
            place = _item_place(above, name, item)
            if versions[0] in versions[1:] or versions[1] == versions[2] or ABSENT in versions[1:]:
                value = self.whole(place, *versions)
            elif name == "MovedObjects":
                value = self.conflict(place, *versions)
            else:
                value = self.record(place, *versions)
            if value is not ABSENT:
                merged[key] = value
        order, opposed = merge_order([*base], [*ours], [*theirs], merged, self.prefer)
        # The order within a patch means nothing.
        if opposed and name == "Components":
            self.conflict(above.within("order of Components"), [*base], [*ours], [*theirs])
        return [merged[key] for key in order]


def _item_place(above: Place, name: str, item: Any) -> Place:
    if name == "Components":
        return Place(above.object, str(item.get("__type")).rpartition(".")[2])
    if name == "PropertyOverrides":
        return Place(above.object, None, str(item["Property"]))
    return above.within(name)


def _has_parts(key: str, value: dict[str, Any]) -> bool:
    """Half of one reference and half of another is neither, and a mesh's or a graph's lists depend on each other."""
    if key in ("__PrefabInstancePatch", "Data", "SceneProperties", "GameObjectSystems", "__properties", "Metadata"):
        return key != "Data" or "__guid" in value
    return not (
        "_type" in value or "$compiler" in value or "IdValue" in value or {"Id", "Path"} == value.keys()
    ) and not any(isinstance(part, list) for part in value.values())


def _merge_tags(base: str, ours: str, theirs: str) -> str:
    before, mine, yours = (list(dict.fromkeys(filter(None, text.split(",")))) for text in (base, ours, theirs))
    return ",".join(tag for tag in dict.fromkeys(mine + yours) if tag not in before or (tag in mine and tag in yours))

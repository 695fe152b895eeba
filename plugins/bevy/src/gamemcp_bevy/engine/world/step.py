"""The one operation on a world, which replaces entities and singletons, and its indexes."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gamemcp_bevy.engine.world.component import Record, Singleton
from gamemcp_bevy.engine.world.entity import Entity

_BYTES_A_NAME = 300
_BYTES_A_CHARACTER = 7
"""What a record takes in memory for each character of its JSON."""


@dataclass(frozen=True, slots=True)
class Patch:
    """New values by name or key; None means absent."""

    entities: dict[str, Entity | None] = field(default_factory=dict)
    singletons: dict[str, Singleton | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """One entry in the undo history. Both patches have the same keys.

    Attributes:
        world_ids: `World.id` before and after a step that puts another world in place, as clearing and loading do.
        at: When it was first taken.
    """

    label: str
    before: Patch
    after: Patch
    world_ids: tuple[str, str] | None = None
    at: float = field(default_factory=time.time)

    @cached_property
    def size(self) -> int:
        """About how many bytes are in memory only so that it can be undone."""
        replaced: list[Record | None] = list(self.before.singletons.values())
        for name, old in self.before.entities.items():
            if old is not None:
                new = self.after.entities[name] or Entity(name)
                replaced += [old.transform] * (old.transform is not new.transform)
                replaced += [held for key, held in old.components.items() if held is not new.components.get(key)]
        records = {id(record): record for record in replaced if record is not None}
        written = sum(len(record.model_dump_json()) for record in records.values())
        return _BYTES_A_NAME * len(self.before.entities) + _BYTES_A_CHARACTER * written


class Index:
    """A key to many names. Sets are dicts here, so that their order is the same in every run."""

    def __init__(self, names: dict[str, dict[str, None]] | None = None) -> None:
        self._names = names or {}

    def copy(self) -> "Index":
        return Index({key: dict(names) for key, names in self._names.items()})

    def __getitem__(self, key: str) -> Mapping[str, None]:
        return self._names.get(key, {})

    def add(self, keys: Iterable[str], name: str) -> None:
        for key in keys:
            self._names.setdefault(key, {})[name] = None

    def remove(self, keys: Iterable[str], name: str) -> None:
        for key in set(keys):
            del self._names[key][name]
            if not self._names[key]:
                del self._names[key]


class Links:
    """Who is whose child, who refers to whom, and who has which component."""

    def __init__(self) -> None:
        self.children = Index()
        self.referrers = Index()
        self.holders = Index()

    def copy(self) -> "Links":
        other = Links()
        other.children, other.referrers, other.holders = (
            i.copy() for i in (self.children, self.referrers, self.holders)
        )
        return other

    def add(self, entity: Entity) -> None:
        self.children.add([entity.parent] if entity.parent else [], entity.name)
        self.referrers.add(entity.references(), entity.name)
        self.holders.add(entity.components, entity.name)

    def remove(self, entity: Entity) -> None:
        self.children.remove([entity.parent] if entity.parent else [], entity.name)
        self.referrers.remove(entity.references(), entity.name)
        self.holders.remove(entity.components, entity.name)

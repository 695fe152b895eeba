"""The one operation on a world, which replaces entities and singletons, and its indexes."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gamemcp_bevy.engine.world.component import Singleton
from gamemcp_bevy.engine.world.entity import Entity


@dataclass(frozen=True, slots=True)
class Patch:
    """New values by name or key; None means absent."""

    entities: dict[str, Entity | None] = field(default_factory=dict)
    singletons: dict[str, Singleton | None] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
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


class Index:
    """A key to many names. Sets are dicts here, so that their order is the same in every run."""

    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}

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

    def add(self, entity: Entity) -> None:
        self.children.add([entity.parent] if entity.parent else [], entity.name)
        self.referrers.add(entity.references(), entity.name)
        self.holders.add(entity.components, entity.name)

    def remove(self, entity: Entity) -> None:
        self.children.remove([entity.parent] if entity.parent else [], entity.name)
        self.referrers.remove(entity.references(), entity.name)
        self.holders.remove(entity.components, entity.name)

"""The world: its contents, its history, and the only way to change either."""

import itertools
import secrets
import threading
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol, TypeVar, cast

from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.component import Component, Singleton
from gamemcp_bevy.engine.world.entity import Entity
from gamemcp_bevy.engine.world.step import Links, Patch, Step
from gamemcp_bevy.engine.world.transaction import Transaction, no_such_entity
from gamemcp_bevy.shared.limits import MAX_UNDO_BYTES, MAX_UNDO_STEPS

C = TypeVar("C", bound=Component)
S = TypeVar("S", bound=Singleton)


class Recorder(Protocol):
    """Told of each change before it happens; by raising, it prevents the change."""

    def record(self, change: Step | str) -> None:
        """Store a step, or one of the words "undo", "redo" and "reset"."""

    def rewrite(self, world: "World") -> None:
        """Store these contents and this history in place of all that came before."""


class World:
    """Hold `lock` while reading from any thread but the one that edits.

    Attributes:
        id: Tells this world from those that were here before a clear or a load. Undo brings their ids back.
    """

    def __init__(self, assets: AssetStore | None = None) -> None:
        self.lock = threading.RLock()
        self.assets = assets or AssetStore()
        self.recorder: Recorder | None = None
        self.id = ""
        self.version = 0
        self.undo_steps: deque[Step] = deque(maxlen=MAX_UNDO_STEPS)
        self.redo_steps: list[Step] = []
        self._entities: dict[str, Entity] = {}
        self._singletons: dict[str, Singleton] = {}
        self._links = Links()
        self._revisions: Counter[str] = Counter()
        self._memos: dict[str, dict[str, Any]] = {}
        self._watchers: dict[object, set[str]] = {}

    @property
    def entities(self) -> Mapping[str, Entity]:
        return self._entities

    @property
    def singletons(self) -> Mapping[str, Singleton]:
        return self._singletons

    def entity(self, name: str) -> Entity:
        """The entity of that name, or a refusal that suggests near names."""
        if name not in self._entities:
            raise no_such_entity(name, self._entities)
        return self._entities[name]

    def singleton(self, kind: type[S]) -> S | None:
        return cast("S | None", self._singletons.get(kind.key))

    def children(self, name: str) -> list[str]:
        return sorted(self._links.children[name])

    def having(self, kind: type[C]) -> list[tuple[Entity, C]]:
        """Entities with that component, by name. The cost does not depend on the others."""
        holders = (self._entities[name] for name in sorted(self._links.holders[kind.key]))
        return [(entity, cast("C", entity.components[kind.key])) for entity in holders]

    def is_shown(self, entity: Entity) -> bool:
        """Whether the entity and all its ancestors are visible."""
        while entity.visible and entity.parent in self._entities:
            entity = self._entities[entity.parent]
        return entity.visible

    def contents(self) -> Patch:
        """A snapshot, which later edits leave alone."""
        with self.lock:
            return Patch(dict(self._entities), dict(self._singletons))

    def copy(self) -> "World":
        """The same contents and assets, with no history and no journal."""
        other = World(self.assets)
        with self.lock:
            other._entities, other._singletons = dict(self._entities), dict(self._singletons)
            other._links, other._revisions, other.version = self._links.copy(), self._revisions.copy(), 1
        other.id = self.id
        return other

    def copy_at(self, moment: float) -> "World":
        """A copy as it was at a `time.time()`, as far back as the undo history goes."""
        with self.lock:
            other = self.copy()
            for step in itertools.takewhile(lambda step: step.at >= moment, reversed(self.undo_steps)):
                other.revert(step)
            return other

    def with_own_history(self) -> "World":
        """A copy with the undo steps since the last clear or load."""
        other = self.copy()
        other.undo_steps.extendleft(itertools.takewhile(lambda step: not step.world_ids, reversed(self.undo_steps)))
        return other

    def revision(self, key: str) -> int:
        """Rises when the singleton of that key, or an entity with that component, changes."""
        return self._revisions[key]

    def memo(self, name: str) -> dict[str, Any]:
        """Room for values derived from an entity, freed with it. Check that they still hold."""
        return self._memos.setdefault(name, {}) if name in self._entities else {}

    def changed_names(self, watcher: object) -> set[str]:
        """Entities added, changed or deleted since this watcher last asked; at first, all."""
        names = self._watchers.get(watcher)
        self._watchers[watcher] = set()
        return set(self._entities) if names is None else names

    def unwatch(self, watcher: object) -> None:
        self._watchers.pop(watcher, None)

    @contextmanager
    def edit(self, label: str, *, new_world: bool = False) -> Iterator[Transaction]:
        """One undo step, applied whole when the block ends, or not at all if anything raises.

        Args:
            new_world: What results is another world, which gets an `id` of its own.
        """
        with self.lock:
            version = self.version
            transaction = Transaction(self._entities, self._singletons, self._links)
            yield transaction
            if self.version != version:
                raise RuntimeError("edits cannot be nested: pass the transaction on")
            if step := transaction.finish(label):
                self.perform(replace(step, world_ids=(self.id, secrets.token_hex(4))) if new_world else step)
                self.limit_history()

    def limit_history(self) -> None:
        """Forget the oldest steps, until the rest fit in their share of memory."""
        excess = sum(step.size for step in self.undo_steps) - MAX_UNDO_BYTES
        while excess > 0 and len(self.undo_steps) > 1:
            excess -= self.undo_steps.popleft().size

    def continue_with(self, other: "World", label: str) -> None:
        """Take on another world's contents and history. Undoing all of that, and one step more, leads back here."""
        with self.lock:
            start, joined = other.copy_at(0), other.copy()
            joined.undo_steps.extend(self.undo_steps)
            step = self._step_to(start, label) or Step(label, Patch(), Patch())
            if self.undo_steps or step.after != Patch():
                joined.undo_steps.append(replace(step, world_ids=(self.id, start.id), at=0))
            joined.undo_steps.extend(other.undo_steps)
            joined.redo_steps.extend(other.redo_steps)
            change = self._step_to(other, label)
            if self.recorder is not None:
                self.recorder.rewrite(joined)
            if change:
                self.apply(change.after)
            self.id, self.undo_steps, self.redo_steps = other.id, joined.undo_steps, joined.redo_steps

    def perform(self, step: Step) -> None:
        """Take a step that has already been checked."""
        self._record(step)
        self._take(step)
        self.undo_steps.append(step)
        self.redo_steps.clear()

    def undo(self) -> Step | None:
        with self.lock:
            if not self.undo_steps:
                return None
            self._record("undo")
            step = self.undo_steps.pop()
            self.revert(step)
            self.redo_steps.append(step)
            return step

    def redo(self) -> Step | None:
        with self.lock:
            if not self.redo_steps:
                return None
            self._record("redo")
            step = self.redo_steps.pop()
            self._take(step)
            self.undo_steps.append(step)
            return step

    def reset(self) -> None:
        """Empty the world and forget its history."""
        with self.lock:
            self._record("reset")
            self.apply(Patch(dict.fromkeys(self._entities), dict.fromkeys(self._singletons)))
            self.undo_steps.clear()
            self.redo_steps.clear()

    def apply(self, patch: Patch) -> None:
        """Change the contents with no check, history or journal. Edits go through `edit`."""
        for name, entity in patch.entities.items():
            if previous := self._entities.pop(name, None):
                self._links.remove(previous)
                self._revisions.update(previous.components.keys())
            if entity is None:
                self._memos.pop(name, None)
            else:
                self._entities[name] = entity
                self._links.add(entity)
                self._revisions.update(entity.components.keys())
        for key, singleton in patch.singletons.items():
            self._revisions[key] += 1
            self._singletons.pop(key, None)
            if singleton is not None:
                self._singletons[key] = singleton
        for names in self._watchers.values():
            names.update(patch.entities)
        self.version += 1

    def revert(self, step: Step) -> None:
        """Go back to before a step, with no history or journal."""
        self.apply(step.before)
        if step.world_ids:
            self.id = step.world_ids[0]

    def _take(self, step: Step) -> None:
        self.apply(step.after)
        if step.world_ids:
            self.id = step.world_ids[1]

    def _step_to(self, other: "World", label: str) -> Step | None:
        transaction = Transaction(self._entities, self._singletons, self._links)
        transaction.replace_all(other.contents())
        return transaction.finish(label)

    def _record(self, change: Step | str) -> None:
        if self.recorder is not None:
            self.recorder.record(change)

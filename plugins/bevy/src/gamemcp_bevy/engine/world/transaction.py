"""An edit being put together. Nothing reaches the world until all of it has been checked."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar, cast

from gamemcp import ToolError, did_you_mean
from gamemcp_bevy.engine.world.component import Singleton
from gamemcp_bevy.engine.world.entity import Entity
from gamemcp_bevy.engine.world.step import Links, Patch, Step
from gamemcp_bevy.shared.limits import MAX_ENTITIES, MAX_NAME_LENGTH, MAX_PARENT_DEPTH

S = TypeVar("S", bound=Singleton)
_NAMES_SEARCHED_FOR_A_HINT = 2_000


def no_such_entity(name: str, known: Iterable[str]) -> ToolError:
    hint = did_you_mean(name, itertools.islice(known, _NAMES_SEARCHED_FOR_A_HINT)) or " See gen_scene_info."
    return ToolError("entity_not_found", f"No entity is named {name!r}.{hint}")


def check_entity_count(count: int) -> None:
    if count > MAX_ENTITIES:
        raise ToolError(
            "too_many_entities",
            f"That would make {count:,} entities and the limit is {MAX_ENTITIES:,}. Delete some first.",
        )


class Transaction:
    """Get one from `World.edit`. Its reads see its own writes; the world's reads do not."""

    def __init__(self, entities: Mapping[str, Entity], singletons: Mapping[str, Singleton], links: Links) -> None:
        self._entities = entities
        self._singletons = singletons
        self._links = links
        self._patch = Patch()
        # Only ever added to, so what it yields is checked against the current value.
        self._staged_links = Links()

    def find(self, name: str) -> Entity | None:
        return self._patch.entities.get(name, self._entities.get(name))

    def entity(self, name: str) -> Entity:
        """Like `find`, but refuses a missing name."""
        entity = self.find(name)
        if entity is None:
            raise no_such_entity(name, self._entities)
        return entity

    def add(self, entity: Entity) -> None:
        """Add a new entity. Its parent may be added later in the same transaction."""
        if self.find(entity.name) is not None:
            raise ToolError(
                "duplicate_name",
                f"An entity named {entity.name!r} already exists. "
                "Choose another name, or change it with gen_modify_entity.",
            )
        self.put(entity)

    def put(self, entity: Entity) -> None:
        """Add an entity or replace the one of that name."""
        self._patch.entities[entity.name] = entity
        self._staged_links.add(entity)

    def delete(self, name: str) -> list[str]:
        """Delete an entity with its descendants and return their names.

        Whatever refers to them is cleaned up when the transaction ends.
        """
        names = [self.entity(name).name]
        for doomed in names:
            self._patch.entities[doomed] = None
            names.extend(self.children(doomed))
        return names

    def children(self, name: str) -> list[str]:
        candidates = {**self._links.children[name], **self._staged_links.children[name]}
        return [c for c in candidates if (child := self.find(c)) and child.parent == name]

    def singleton(self, kind: type[S]) -> S | None:
        current = self._patch.singletons.get(kind.key, self._singletons.get(kind.key))
        return cast("S | None", current)

    def set(self, singleton: Singleton) -> None:
        self._patch.singletons[singleton.key] = singleton

    def unset(self, kind: type[Singleton]) -> None:
        self._patch.singletons[kind.key] = None

    def replace_all(self, contents: Patch) -> None:
        """Make the world hold exactly these contents."""
        for name in [*self._entities, *self._patch.entities]:
            self._patch.entities[name] = None
        for key in [*self._singletons, *self._patch.singletons]:
            self._patch.singletons[key] = None
        self.merge(contents)

    def merge(self, contents: Patch) -> None:
        """Add these contents, refusing names that are taken."""
        for entity in filter(None, contents.entities.values()):
            self.add(entity)
        self._patch.singletons.update(contents.singletons)

    def finish(self, label: str) -> Step | None:
        """Check the whole edit and return it, or None if it touched nothing."""
        self._clean_references()
        after = self._patch
        if not after.entities and not after.singletons:
            return None
        before = Patch(
            {name: self._entities.get(name) for name in after.entities},
            {key: self._singletons.get(key) for key in after.singletons},
        )
        self._check_count(before)
        for entity in filter(None, after.entities.values()):
            self._check_entity(entity, before.entities[entity.name])
        for key, singleton in after.singletons.items():
            if singleton is not None:
                self._check_references(f"The world's {key}", singleton.references())
        return Step(label, before, after)

    def _clean_references(self) -> None:
        deleted = {name for name, entity in self._patch.entities.items() if entity is None}
        if not deleted:
            return
        referrers = {
            referrer
            for name in deleted
            for links in (self._links, self._staged_links)
            for referrer in links.referrers[name]
        }
        for entity in filter(None, map(self.find, sorted(referrers))):
            kept = {
                key: value if deleted.isdisjoint(value.references()) else value.without(deleted)
                for key, value in entity.components.items()
            }
            self.put(replace(entity, components={k: c for k, c in kept.items() if c is not None}))
        for key, singleton in {**self._singletons, **self._patch.singletons}.items():
            if singleton is not None and not deleted.isdisjoint(singleton.references()):
                self._patch.singletons[key] = singleton.without(deleted)

    def _check_count(self, before: Patch) -> None:
        count = len(self._entities)
        count += sum(entity is not None for entity in self._patch.entities.values())
        count -= sum(entity is not None for entity in before.entities.values())
        check_entity_count(count)

    def _check_entity(self, entity: Entity, previous: Entity | None) -> None:
        if not 0 < len(entity.name) <= MAX_NAME_LENGTH:
            raise ToolError("invalid_name", f"The name {entity.name!r} needs 1 to {MAX_NAME_LENGTH} characters.")
        self._check_references(repr(entity.name), entity.references())
        if entity.parent is None:
            return
        depth = self._depth(entity)
        if previous is not None and previous.parent != entity.parent:
            level = [entity.name]
            while depth <= MAX_PARENT_DEPTH and (level := [child for name in level for child in self.children(name)]):
                depth += 1
        if depth > MAX_PARENT_DEPTH:
            raise ToolError(
                "too_deep",
                f"{entity.name!r} would nest entities more than {MAX_PARENT_DEPTH} levels deep. "
                "Choose a parent nearer the top.",
            )

    def _depth(self, entity: Entity) -> int:
        chain = [entity.name]
        while entity.parent is not None and len(chain) <= MAX_PARENT_DEPTH:
            if entity.parent in chain:
                loop = " -> ".join([*chain, entity.parent])
                raise ToolError("parent_cycle", f"Parents would form a cycle: {loop}. Choose another parent.")
            self._check_references(f"The parent of {entity.name!r}", [entity.parent])
            entity = self.entity(entity.parent)
            chain.append(entity.name)
        return len(chain)

    def _check_references(self, owner: str, names: Iterable[str]) -> None:
        for name in names:
            if self.find(name) is None:
                missing = no_such_entity(name, self._entities)
                raise ToolError(missing.code, f"{owner} names a missing entity. {missing.message}")

"""Working on a copy of a world in many steps, which then become one, and telling hand edits from generated work."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pydantic_core import to_json

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.transforms import transform_of, world_matrix
from gamemcp_bevy.engine.world import Entity, Transaction, World
from gamemcp_bevy.engine.world.components.worldgen import Generated
from gamemcp_bevy.engine.world.step import Patch


@contextmanager
def drafting(world: World, label: str) -> Iterator[World]:
    """Yields a copy. What differs in it at the end is applied to the world as one undo step."""
    before = world.contents()
    draft = World(world.assets)
    draft.apply(before)
    yield draft
    names = [
        name for name in {**before.entities, **draft.entities} if before.entities.get(name) != draft.entities.get(name)
    ]
    keys = [key for key, singleton in draft.singletons.items() if before.singletons.get(key) != singleton]
    with world.edit(label) as edit:
        _refuse_if_changed(world, before, names, keys)
        for name in names:
            if name in draft.entities:
                edit.put(draft.entities[name])
        for name in names:
            if name not in draft.entities and edit.find(name):
                edit.delete(name)
        for key in keys:
            edit.set(draft.singletons[key])


def delete_alone(world: World, edit: Transaction, name: str) -> None:
    """Delete an entity, and leave what was attached to it where it stands."""
    for child in map(edit.entity, edit.children(name)):
        edit.put(replace(child, parent=None, transform=transform_of(world_matrix(world, child))))
    edit.delete(name)


def stamped(entity: Entity, slot: str = "") -> Entity:
    """Marked as the generator's own work, as it stands."""
    return entity.having(Generated(digest=_digest(entity), position=entity.transform.position, slot=slot))


def edited_names(world: World) -> set[str]:
    """Generated entities that have been changed since, or that other things now depend on."""
    depended_on = {name for entity in world.entities.values() for name in (entity.parent, *entity.references())}
    depended_on.update(name for singleton in world.singletons.values() for name in singleton.references())
    return {e.name for e, made in world.having(Generated) if e.name in depended_on or made.digest != _digest(e)}


def _digest(entity: Entity) -> str:
    # Without defaults, so that a field added in a later release does not make every entity look edited.
    records = {"transform": entity.transform, **entity.components}
    content = [entity.parent, entity.visible]
    content += [
        f"{key}{records[key].model_dump_json(exclude_defaults=True)}"
        for key in sorted(records.keys() - {Generated.key})
    ]
    return hashlib.blake2b(to_json(content), digest_size=6).hexdigest()


def _refuse_if_changed(world: World, before: Patch, names: list[str], keys: list[str]) -> None:
    changed = [name for name in names if world.entities.get(name) is not before.entities.get(name)]
    changed += [key for key in keys if world.singletons.get(key) is not before.singletons.get(key)]
    if changed:
        message = f"{changed[0]!r} was edited by another call meanwhile, so nothing was changed. Try again."
        raise ToolError("world_changed", message, cause="state")

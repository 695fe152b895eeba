"""Worlds and changes to them as JSON, for every kind of component alike."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_json

from gamemcp import ToolError
from gamemcp_bevy.engine.world.component import Component, Record, Singleton, Stored
from gamemcp_bevy.engine.world.entity import Entity, Transform
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.engine.world.transaction import check_entity_count
from gamemcp_bevy.engine.world.world import World

FORMAT = "gamemcp-world"
VERSION = 2
"""Version 2 added components and fields, all with defaults, so version 1 reads as it is."""

Json = dict[str, Any]
T = TypeVar("T", bound=Stored)


class _EntityChange(Record):
    transform: Json = {}  # noqa: RUF012 (pydantic copies defaults)
    parent: str | None = None
    visible: bool = True
    components: dict[str, Json | None] = {}  # noqa: RUF012 (pydantic copies defaults)


class _PatchJson(Record):
    entities: dict[str, Any]
    singletons: dict[str, Json | None]


def to_document(world: World, *, with_entities: bool = True) -> Json:
    """The whole world. Equal worlds give equal JSON, whatever edits led to them."""
    contents = world.contents() if with_entities else Patch(singletons=dict(world.singletons))
    return {"format": FORMAT, "version": VERSION, **encode_patch(contents, Patch())}


def from_document(document: object) -> Patch:
    """Read a document, for `Transaction.replace_all` or `merge`, which check its links.

    Its entities are taken out of it as they are read, so that a large world is never in memory twice.
    """
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ToolError("invalid_world", f'This is not a world: its "format" is not "{FORMAT}".')
    check_version(document.get("version"), VERSION, "world")
    if isinstance(document.get("entities"), dict):
        check_entity_count(len(document["entities"]))
    return decode_patch({key: document.pop(key, None) for key in ("entities", "singletons")}, {}, consume=True)


def check_version(found: object, supported: int, what: str) -> None:
    if not isinstance(found, int) or found < 1:
        raise ToolError("invalid_world", f"This {what} has no valid version number.")
    if found > supported:
        raise ToolError(
            "newer_version",
            f"This {what} has format version {found}, and this game-mcp reads up to {supported}. "
            "Upgrade game-mcp to open it.",
        )


def entities_as_json(world: World) -> Iterator[tuple[str, Json]]:
    """Those of `to_document`, one at a time."""
    return ((name, _encode_entity(world.entities[name], Entity(name))) for name in sorted(world.entities))


def encode_patch(after: Patch, before: Patch) -> Json:
    """Only what differs from `before`, so that moving a large mesh does not write it again."""
    return {
        "entities": {
            name: entity and _encode_entity(entity, before.entities.get(name) or Entity(name))
            for name, entity in sorted(after.entities.items())
        },
        "singletons": {key: s and s.to_json() for key, s in sorted(after.singletons.items())},
    }


def patch_as_text(after: Patch, before: Patch) -> Iterator[bytes]:
    """The JSON of `encode_patch`, an entity at a time, so that a large world is never in memory twice."""
    yield b'{"entities":{'
    for number, (name, entity) in enumerate(sorted(after.entities.items())):
        change = entity and _encode_entity(entity, before.entities.get(name) or Entity(name))
        yield (b"," if number else b"") + to_json(name) + b":" + to_json(change)
    yield b'},"singletons":%b}' % to_json(encode_patch(Patch(singletons=after.singletons), before)["singletons"])


def decode_patch(data: object, before: Mapping[str, Entity], *, consume: bool = False) -> Patch:
    patch = Patch()
    place = "the world"
    try:
        encoded = _PatchJson.model_validate(data)
        if consume and isinstance(data, dict):
            data.clear()
        for name in list(encoded.entities):
            change = encoded.entities.pop(name)
            place = f"the entity {name!r}"
            base = before.get(name) or Entity(name)
            patch.entities[name] = None if change is None else _decode_entity(change, base)
        for key, value in encoded.singletons.items():
            place = f"the world's {key}"
            patch.singletons[key] = _decode_stored(Singleton.registry, key, value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise ToolError("invalid_world", f"In {place}, {field}: {first['msg']}.") from error
    return patch


def _encode_entity(entity: Entity, base: Entity) -> Json:
    change: Json = {}
    if entity.transform is not base.transform and entity.transform != base.transform:
        change["transform"] = entity.transform.to_json()
    if entity.parent != base.parent:
        change["parent"] = entity.parent
    if entity.visible != base.visible:
        change["visible"] = entity.visible
    components = {
        key: component.to_json() if (component := entity.components.get(key)) else None
        for key in sorted({*entity.components, *base.components})
        if entity.components.get(key) is not base.components.get(key)
    }
    if components:
        change["components"] = components
    return change


def _decode_entity(data: Any, base: Entity) -> Entity:
    change = _EntityChange.model_validate(data)
    components = {
        **base.components,
        **{k: _decode_stored(Component.registry, k, v) for k, v in change.components.items()},
    }
    return Entity(
        base.name,
        Transform.of(change.transform) if "transform" in data else base.transform,
        change.parent if "parent" in data else base.parent,
        change.visible if "visible" in data else base.visible,
        {key: component for key, component in components.items() if component is not None},
    )


def _decode_stored(registry: Mapping[str, type[T]], key: str, value: Json | None) -> T | None:
    if key not in registry:
        raise ToolError(
            "invalid_world",
            f"This world holds {key!r} data, which this game-mcp does not know. Try upgrading it.",
        )
    return None if value is None else registry[key].shared(value)

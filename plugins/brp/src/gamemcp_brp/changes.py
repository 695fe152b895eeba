"""Changing a running game without making it panic.

It panics on a change in place to a missing entity or an immutable component, on a value that lacks a field, on a
missing child, and on a loop in the hierarchy. Bevy 0.15 also panics on any value that it cannot read.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from gamemcp import NextAction, ToolError
from gamemcp_brp import fields
from gamemcp_brp.fields import UNREADABLE, Step
from gamemcp_brp.mutability import Mutability
from gamemcp_brp.protocol import Refusal
from gamemcp_brp.registry import HIERARCHY, TRANSFORM
from gamemcp_brp.showing import PAGE_BYTES, shown, shown_components, size
from gamemcp_brp.values import Converter, from_text
from gamemcp_brp.world import Reading, World, is_internal, label

RESOURCE_ABSENT = ("not present", "not registered")
_REINSERTED = "The whole value was inserted anew: insert hooks ran, and fields hidden from reflection were reset."
_OBSERVED_BY = "bevy_ecs::observer::distributed_storage::ObservedBy"
_NEEDS_DESERIALIZE = (
    "Before 0.17, Bevy can insert only types that derive serde's Deserialize and have #[reflect(Deserialize)]. "
    "Its own get that from its feature 'serialize'."
)
_SET_PROJECT = "If it is the game's own, set brp.project, so that its source can show that it is mutable."
_SMALLEST_INTEGER_TYPE = 127


class Changes:
    """The changes of one call. Use it while holding `world.changing`.

    Args:
        require_unsafe: Refuses the call, for the reason given, unless the user accepts the risk of a panic.
    """

    def __init__(self, world: World, mutability: Mutability, require_unsafe: Callable[[str], None]) -> None:
        self._world = world
        self._registry = world.registry
        self._mutability = mutability
        self._require_unsafe = require_unsafe
        self._everything: dict[int, Any] = {}
        self._converter = Converter(world.registry, lambda target: world.existing(target, self._everything))

    async def set_component(self, target: str, name: str, path: str, value: Any) -> dict[str, Any]:
        component = self._registry.find(name, "component")
        _refuse_hierarchy([component])
        # All that may take a frame comes before the check, which is then as fresh as it can be.
        is_mutable = await self._mutability.is_known_mutable(component)
        await self._look_up_entities([component])
        reading = await self._world.read(target, [component])
        short = self._registry.short(component)
        if not reading.has(component):
            raise _absent(reading, [short], NextAction("brp_insert", "Add it.", {"entity": str(reading.id)}))
        steps, new = self._edited(component, reading.components.get(component, UNREADABLE), path, value)
        result = {**reading.label, "component": short, **self._outcome(steps, new, path)}
        if is_mutable and (edit := self._in_place(steps, new)):
            await self._send("world.mutate_components", {"entity": reading.id, "component": component, **edit})
            return result
        whole = {component: self._whole(steps, new, is_mutable=is_mutable)}
        await self._check_insertable(whole, reading, "" if is_mutable else _SET_PROJECT)
        await self._send("world.insert_components", {"entity": reading.id, "components": whole})
        return result | {"note": _REINSERTED}

    async def set_resource(self, name: str, path: str, value: Any) -> dict[str, Any]:
        resource = self._world.resource_type(name)
        await self._look_up_entities([resource])
        # From 0.19 a resource is a component, and may be immutable too.
        is_mutable = self._world.dialect.minor < 19 or await self._mutability.is_known_mutable(resource)
        exists, current = await self._resource(resource)
        if not exists:
            raise absent_resource(self._registry.short(resource))
        steps, new = self._edited(resource, current, path, value)
        result = {"resource": self._registry.short(resource), **self._outcome(steps, new, path)}
        if is_mutable and (edit := self._in_place(steps, new)):
            await self._send("world.mutate_resources", {"resource": resource, **edit})
            return result
        await self._send("world.insert_resources", {"resource": resource, "value": self._whole(steps, new)})
        return result | {"note": _REINSERTED}

    async def insert(self, target: str, components: Mapping[str, Any]) -> dict[str, Any]:
        values = await self._components(components)
        reading = await self._world.read(target, list(values))
        await self._check_insertable(values, reading)
        await self._send("world.insert_components", {"entity": reading.id, "components": values})
        return {**reading.label, "inserted": self._shorts(values), **self._kept(reading, values)}

    async def insert_resource(self, name: str, value: Any) -> dict[str, Any]:
        resource = self._world.resource_type(name)
        converted = await self._whole_value(resource, value)
        _, previous = await self._resource(resource)
        await self._send("world.insert_resources", {"resource": resource, "value": converted})
        return {"inserted": self._registry.short(resource), **self._previous(resource, previous)}

    async def remove(self, target: str, names: Sequence[str]) -> dict[str, Any]:
        components = [self._registry.find(name, "component") for name in names]
        _refuse_hierarchy(components)
        reading = await self._world.read(target, components)
        if absent := [path for path in components if not reading.has(path)]:
            raise _absent(reading, self._shorts(absent))
        await self._send("world.remove_components", {"entity": reading.id, "components": components})
        return {**reading.label, "removed": self._shorts(components), **self._kept(reading, components)}

    async def remove_resource(self, name: str) -> dict[str, Any]:
        resource = self._world.resource_type(name)
        exists, previous = await self._resource(resource)
        if not exists:
            raise absent_resource(self._registry.short(resource))
        await self._send("world.remove_resources", {"resource": resource})
        return {"removed": self._registry.short(resource), **self._previous(resource, previous)}

    async def spawn(self, components: Mapping[str, Any], name: str | None, parent: str | None) -> dict[str, Any]:
        values = await self._components({**components, **({"Name": name} if name else {})})
        parent_id = (await self._world.read(parent, [])).id if parent else None
        await self._check_insertable(values, None)
        entity = (await self._send("world.spawn_entity", {"components": values}))["entity"]
        result: dict[str, Any] = {**label(entity, self._world.name_in(values)), "spawned": self._shorts(values)}
        if parent_id is not None:
            try:
                await self.reparent([str(entity)], str(parent_id))
            except ToolError as error:
                message = f"Entity {entity} was spawned, but could not be given its parent. {error.message}"
                raise ToolError(error.code, message, cause=error.cause, executed=True, details=result) from None
            result["parent"] = str(parent_id)
        return result

    async def despawn(self, target: str) -> dict[str, Any]:
        everything = await self._world.everything()
        reading = await self._world.read(str(self._world.existing(target, everything)))
        if is_internal([*reading.unreflected, *reading.unreadable, *reading.components]):
            message = f"Entity {reading.id} is one of Bevy's own systems, observers or resources."
            raise ToolError("invalid_argument", message, executed=False)
        doomed = self._with_descendants(reading.id, everything)
        if self._world.dialect.minor < 16:
            # Despawning leaves the children, and the parent's list of them, as they were.
            await self._send("world.reparent_entities", {"entities": [reading.id], "parent": None})
            for entity in reversed(doomed[1:]):
                await self._send("world.despawn_entity", {"entity": entity})
        await self._send("world.despawn_entity", {"entity": reading.id})
        if reading.components.pop(_OBSERVED_BY, None) is not None:
            reading.unreadable.append(_OBSERVED_BY)  # Its observers have gone with it.
        own = [path for path in (*reading.components, *reading.unreadable) if path not in HIERARCHY]
        result = {**reading.label, "despawned": len(doomed), **self._kept(reading, own)}
        if (parent := self._parent_of(reading.id, everything)) is not None:
            result["parent"] = str(parent)
        return result

    async def reparent(self, targets: Sequence[str], parent: str | None) -> dict[str, Any]:
        everything = await self._world.everything()
        entities = [self._world.existing(target, everything) for target in targets]
        above = new_parent = self._world.existing(parent, everything) if parent else None
        for _ in everything:
            if above is None:
                break
            if above in entities:
                message = "An entity cannot be put under itself or under one of its own descendants."
                raise ToolError("invalid_argument", message, executed=False)
            above = self._parent_of(above, everything)
        await self._send("world.reparent_entities", {"entities": entities, "parent": new_parent})
        moved = [
            label(entity, self._world.name_in(everything[entity]))
            | {"previousParent": _text(self._parent_of(entity, everything))}
            for entity in entities
        ]
        return {"moved": moved, "parent": _text(new_parent)}

    async def send(self, name: str, value: Any) -> dict[str, Any]:
        self._world.dialect.name("world.trigger_event")
        type_path = self._registry.find(name, "event" if self._registry.knows(name, "event") else "type")
        short, dialect = self._registry.short(type_path), self._world.dialect
        kind = "event" if "Event" in self._registry.shape(type_path).traits else "message"
        if kind == "message" and not dialect.has("world.write_message"):
            message = (
                f"{short} lacks #[reflect(Event)]. If it is a message, it needs #[reflect(Message)] and Bevy 0.19, "
                f"and the game uses {dialect.version}."
            )
            raise ToolError("not_supported", message, cause="game", executed=False)
        method = "world.trigger_event" if kind == "event" else "world.write_message"
        await self._send(method, {kind: type_path, "value": await self._whole_value(type_path, value)})
        return {"sent": short, "as": kind}

    async def _send(self, method: str, params: Mapping[str, Any]) -> Any:
        try:
            return await self._world.change(method, params)
        except Refusal as refusal:
            if refusal.code != "game_refused":
                raise
            if "bevy_reflect::Dynamic" in refusal.reason:
                message = f"{_NEEDS_DESERIALIZE} Part of the call may have been done."
                raise ToolError("not_supported", message, cause="game", executed="unknown") from None
            refusal.executed = False
            refusal.next_actions = [NextAction("brp_types", "See a valid value for the type.")]
            raise self._converter.doubt or refusal from None

    async def _look_up_entities(self, types: Iterable[str]) -> None:
        if any(map(self._registry.holds_entities, types)):
            self._everything = await self._world.everything()

    async def _whole_value(self, path: str, value: Any) -> Any:
        await self._look_up_entities([path])
        is_struct = self._registry.shape(path).kind == "Struct"
        return self._converter.convert({} if value is None and is_struct else value, path, self._registry.short(path))

    async def _components(self, given: Mapping[str, Any]) -> dict[str, Any]:
        values = {self._registry.find(name, "component"): value for name, value in given.items()}
        _refuse_hierarchy(values)
        return {path: await self._whole_value(path, value) for path, value in values.items()}

    async def _resource(self, path: str) -> tuple[bool, Any]:
        """Whether it exists, and its value."""
        try:
            return True, await self._world.resource(path)
        except Refusal as refusal:
            return not is_absent_resource(refusal), UNREADABLE

    def _edited(self, type_path: str, current: Any, path: str, value: Any) -> tuple[list[Step], Any]:
        steps = fields.follow(self._registry, type_path, current, path)
        place = f"{self._registry.short(type_path)}.{path.strip('. ')}".rstrip(".")
        last = steps[-1]
        if not self._registry.schemas and not isinstance(last.value, str):
            value = from_text(value)
            if isinstance(value, dict) and isinstance(last.value, dict) and len(last.value) > 1:
                value = last.value | value
        return steps, self._converter.convert(value, last.type, place, last.value)

    def _in_place(self, steps: list[Step], new: Any) -> dict[str, Any] | None:
        """The path and value for a change in place, if that would give exactly the new value."""
        if self._converter.shrinks:
            return None
        reach = next((place for place, step in enumerate(steps) if step.access is None), len(steps))
        if reach > 1 and steps[reach - 1].access == "":
            reach -= 1  # A path cannot end at an enum's variant.
        if (value := fields.with_field(steps[reach - 1 :], new)) is UNREADABLE:
            return None
        return {"path": "".join(step.access or "" for step in steps[:reach]), "value": value}

    def _whole(self, steps: list[Step], new: Any, *, is_mutable: bool = True) -> Any:
        if (whole := fields.with_field(steps, new)) is not UNREADABLE:
            return whole
        advice = "Lists and maps in it cannot be set whole: set one item."
        if not is_mutable:
            advice = _SET_PROJECT
        message = f"{self._registry.short(steps[0].type)} can be neither read nor safely changed in place. {advice}"
        raise ToolError("not_supported", message, cause="game", executed=False)

    async def _check_insertable(self, values: Mapping[str, Any], reading: Reading | None, advice: str = "") -> None:
        if self._world.dialect.minor == 15:
            await self._check_without_schema(values, reading)
        elif self._world.dialect.minor == 16:
            for path in values:
                if "Deserialize" not in self._registry.shape(path).traits:
                    message = f"{self._registry.short(path)} cannot be inserted. {_NEEDS_DESERIALIZE} {advice}".strip()
                    raise ToolError("not_supported", message, cause="game", executed=False)

    async def _check_without_schema(self, values: Mapping[str, Any], reading: Reading | None) -> None:
        """On Bevy 0.15, a value is known to be readable only if it is like one that the game has."""
        for path, value in values.items():
            if path == TRANSFORM:
                continue  # Its shape is known, and has been checked.
            if reading is not None and path in reading.components and _is_like(value, reading.components[path]):
                continue
            known = [row["components"][path] for row in await self._world.query([path])]
            if path == self._registry.name and isinstance(value, str) and all(isinstance(it, str) for it in known):
                continue
            if not any(_is_like(value, model) for model in known):
                sample = f" (one of the game's is {json.dumps(known[0])[:500]})" if known else ""
                self._require_unsafe(
                    f"Bevy 0.15 panics on a value that it cannot read, and this {self._registry.short(path)} is unlike "
                    f"any in the game{sample}. Sending it anyway"
                )

    def _parent_of(self, entity: int, everything: Mapping[int, Any]) -> int | None:
        parent: int | None = everything.get(entity, {}).get(self._registry.parent)
        return parent

    def _with_descendants(self, entity: int, everything: Mapping[int, Any]) -> list[int]:
        children: dict[int | None, list[int]] = {}
        for child in everything:
            children.setdefault(self._parent_of(child, everything), []).append(child)
        family = [entity]
        for member in family:
            family += children.pop(member, [])
        return family

    def _shorts(self, paths: Iterable[str]) -> list[str]:
        return [self._registry.short(path) for path in paths]

    def _outcome(self, steps: list[Step], new: Any, path: str) -> dict[str, Any]:
        last = steps[-1]
        echo = {"value": shown(self._registry, last.type, new)} if size(new) < PAGE_BYTES // 4 else {}
        return ({"path": path} if path else {}) | echo | self._previous(last.type, last.value)

    def _previous(self, type_path: str, value: Any) -> dict[str, Any]:
        return {} if value is UNREADABLE else {"previous": shown(self._registry, type_path, value)}

    def _kept(self, reading: Reading, paths: Iterable[str]) -> dict[str, Any]:
        """What a change destroyed, in the form that brp_insert and brp_spawn take."""
        paths = list(paths)
        previous = shown_components(self._registry, {p: v for p, v in reading.components.items() if p in paths})
        lost = self._shorts([*(path for path in paths if path in reading.unreadable), *reading.unreflected])
        return ({"previous": previous} if previous else {}) | ({"notKept": lost} if lost else {})


def is_absent_resource(refusal: Refusal) -> bool:
    return any(words in refusal.reason for words in RESOURCE_ABSENT)


def absent_resource(short: str) -> ToolError:
    add = NextAction("brp_insert", "Add it.", {"resource": short})
    return ToolError(
        "resource_absent", f"The game has no {short} now.", cause="state", next_actions=[add], executed=False
    )


def _absent(reading: Reading, names: Sequence[str], *actions: NextAction) -> ToolError:
    look = NextAction("brp_get", "See what it has.", {"entity": str(reading.id)})
    message = f"{reading.name or reading.id} has no {' or '.join(names)}."
    return ToolError("component_absent", message, cause="state", next_actions=[*actions, look], executed=False)


def _refuse_hierarchy(components: Iterable[str]) -> None:
    if any(path in HIERARCHY for path in components):
        move = NextAction("brp_reparent", "It changes both ends of the link.")
        message = "Parents and children cannot be changed as components. Use brp_reparent."
        raise ToolError("invalid_argument", message, next_actions=[move], executed=False)


def _is_like(value: Any, model: Any) -> bool:
    """Whether whatever type gave `model` is sure to take `value`. Text may be a variant, so it must be equal."""
    if isinstance(model, dict):
        return (
            isinstance(value, dict)
            and value.keys() == model.keys()
            and all(_is_like(value[k], model[k]) for k in model)
        )
    if isinstance(model, list):
        return isinstance(value, list) and len(value) == len(model) and all(map(_is_like, value, model))
    if type(model) is float:
        return type(value) in (int, float)
    if type(model) is int and type(value) is int:
        return value == model or (model < 2**31 and min(model, 0) <= value <= max(model, _SMALLEST_INTEGER_TYPE))
    return type(value) is type(model) and (isinstance(model, bool) or value == model)


def _text(entity: int | None) -> str | None:
    return None if entity is None else str(entity)

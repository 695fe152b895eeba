"""Reading one running game. Every request costs a frame, so those that a call needs go out together."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio

from gamemcp import NextAction, ToolError, did_you_mean
from gamemcp_brp.bridge import Greeting
from gamemcp_brp.protocol import COMPONENT_NOT_PRESENT, DISCOVER, ENTITY_NOT_FOUND, Refusal, result_of
from gamemcp_brp.registry import Registry

Request = Callable[[str, Mapping[str, Any]], Awaitable[Any]]

# An id has the generation in its high half. Either that is at least 1, or the index in the low half is inverted.
_LEAST_ID = 2**31
_LOW_HALF = 2**32 - 1
_AS_LOGGED = re.compile(r"([0-9]{1,10})v([0-9]{1,9})")
_UNUSED_IN_0_15 = re.compile(r"Component `(.*)` isn't used in the world")
_INTERNAL = re.compile(r"bevy_ecs::(\w+::)+(Observer|SystemIdMarker|IsResource)$")
_REMEMBERED_ENTITIES = 2000


@dataclass
class Reading:
    """An entity's components by whole path. `unreadable` are there, but cannot be written as JSON."""

    id: int
    name: str | None
    components: dict[str, Any]
    unreadable: list[str]
    unreflected: list[str] = field(default_factory=list)

    @property
    def label(self) -> dict[str, str]:
        return label(self.id, self.name)

    def has(self, component: str) -> bool:
        return component in self.components or component in self.unreadable


def label(entity: int, name: str | None) -> dict[str, str]:
    return {"entity": str(entity)} if name is None else {"entity": str(entity), "name": name}


def is_internal(components: Iterable[str]) -> bool:
    """Whether an entity is one of those in which Bevy keeps its systems, observers and resources."""
    return any(map(_INTERNAL.match, components))


async def together(*works: Callable[[], Awaitable[Any]]) -> list[Any]:
    """Each one's result or, in its place, its ToolError."""
    outcomes: list[Any] = [None] * len(works)

    async def run(place: int) -> None:
        outcomes[place] = await _outcome(works[place])

    async with anyio.create_task_group() as group:
        for place in range(1, len(works)):
            group.start_soon(run, place)
        if works:
            await run(0)
    return outcomes


async def _outcome(work: Callable[[], Awaitable[Any]]) -> Any:
    try:
        return await work()
    except ToolError as error:
        return error


def checked(outcomes: list[Any]) -> list[Any]:
    for outcome in outcomes:
        if isinstance(outcome, ToolError):
            raise outcome
    return outcomes


@dataclass
class _NameQuery:
    done: anyio.Event = field(default_factory=anyio.Event)
    names: dict[int, str] | None = None


class World:
    """Lasts as long as one link does.

    Attributes:
        changing: Held from the check before a change until it is made, so that no call of ours comes between.
    """

    def __init__(self, request: Request, greeting: Greeting) -> None:
        self.greeting = greeting
        self.dialect = greeting.dialect
        self.registry = Registry(greeting.components, (), {})
        self.changing = anyio.Lock()
        self._request = request
        self._name_query: _NameQuery | None = None
        # Guesses, which let a read go out in the same frame as the request that confirms it.
        self._last_names: dict[str, int] = {}
        self._last_components: dict[int, list[str]] = {}
        self._components_in_use: set[str] = set()

    async def load_types(self) -> None:
        if self.dialect.has("registry.schema"):
            asks = (partial(self.call, method) for method in ("world.list_resources", "registry.schema"))
            resources, schemas = checked(await together(*asks))
            # From 0.19, every resource is listed as a component too.
            components = set(self.greeting.components).difference(resources if self.dialect.minor >= 19 else ())
            self.registry = Registry(components, resources, schemas)

    async def call(self, method: str, params: Any = None) -> Any:
        return result_of(await self._request(self.dialect.name(method), {"params": params}))

    async def change(self, method: str, params: Any) -> Any:
        try:
            return await self.call(method, params)
        finally:
            self._name_query = None

    async def next_frame(self) -> None:
        await self._request(DISCOVER, {})

    async def query(
        self,
        components: Iterable[str] = (),
        *,
        optional: Iterable[str | None] = (),
        having: Iterable[str] = (),
        without: Iterable[str] = (),
    ) -> list[Any]:
        """Bevy's rows. It is not strict: the types are known to exist, and one that nothing uses yet is no fault."""
        required, having, without = list(dict.fromkeys(components)), list(having), list(without)
        option = [path for path in dict.fromkeys(optional) if path is not None and path not in required]
        while True:
            params = {
                "data": {"components": required, "option": option},
                "filter": {"with": having, "without": without},
            }
            try:
                return list(await self.call("world.query", params))
            except Refusal as refusal:
                if not (unused := _UNUSED_IN_0_15.search(refusal.reason)):
                    raise
                if unused[1] not in option + without:
                    return []
                option, without = ([path for path in paths if path != unused[1]] for paths in (option, without))

    def name_in(self, components: Mapping[str, Any]) -> str | None:
        name = components.get(self.registry.name or "")
        # Without its `serialize` feature, Bevy 0.15 gives the struct behind a name.
        return name["name"] if isinstance(name, dict) else name

    def spawn_order(self, entity: int) -> int:
        return -(entity & _LOW_HALF) if self.dialect.minor >= 17 else entity & _LOW_HALF

    async def names(self) -> dict[int, str]:
        """The named entities as of now. Calls that overlap share one request."""
        if self.registry.name is None:
            return {}
        while (shared := self._name_query) is not None:
            await shared.done.wait()
            if shared.names is not None:
                return shared.names
        self._name_query = own = _NameQuery()
        try:
            rows = await self.query([self.registry.name])
            own.names = {row["entity"]: self.name_in(row["components"]) or "" for row in rows}
            self._last_names = {name: entity for entity, name in own.names.items()}
            return own.names
        finally:
            if self._name_query is own:
                self._name_query = None
            own.done.set()

    async def everything(self) -> dict[int, Any]:
        """Every entity's components, of which only its name and its parent are there."""
        rows = await self.query(optional=[self.registry.name, self.registry.parent])
        return {row["entity"]: row["components"] for row in rows}

    def existing(self, target: str, everything: Mapping[int, Any]) -> int:
        """The id for a name or an id, given the result of `everything`."""
        if (entity := self._as_id(target)) is None:
            names = {entity: self.name_in(components) for entity, components in everything.items()}
            return _named(target, {entity: name for entity, name in names.items() if name is not None})
        if entity not in everything:
            raise Refusal({"code": ENTITY_NOT_FOUND})
        return entity

    async def read(self, target: str, components: Sequence[str] | None = None) -> Reading:
        """Some or all components of an entity, given by name or id."""
        if (entity := self._as_id(target)) is not None:
            return await self._read(entity, components)
        if (guess := self._last_names.get(target)) is None:
            return await self._read(_named(target, await self.names()), components)
        # The name may have passed to another entity, or be shared by now.
        if (under_way := self._name_query) is None:
            names, reading = await together(self.names, partial(self._read, guess, components))
        else:
            reading = await _outcome(partial(self._read, guess, components))
            await under_way.done.wait()
            names = under_way.names or await self.names()
        if (entity := _named(target, checked([names])[0])) != guess:
            return await self._read(entity, components)
        return checked([reading])[0]  # type: ignore[no-any-return]

    async def component_lists(self, entities: Sequence[int]) -> dict[int, list[str]]:
        """The types on each entity that still exists."""
        lists = await together(*(partial(self.call, "world.list_components", {"entity": id}) for id in entities))
        checked([outcome for outcome in lists if not isinstance(outcome, Refusal)])
        return {entity: found for entity, found in zip(entities, lists, strict=True) if isinstance(found, list)}

    def resource_type(self, name: str) -> str:
        self.dialect.name("world.get_resources")
        return self.registry.find(name, "resource")

    async def resource(self, path: str) -> Any:
        return (await self.call("world.get_resources", {"resource": path}))["value"]

    async def _read(self, entity: int, components: Sequence[str] | None) -> Reading:
        if components is not None:
            return await self._get(entity, components)
        guess = self._last_components.get(entity) or list(self._components_in_use)
        listing = partial(self.call, "world.list_components", {"entity": entity})
        listed, reading = checked(await together(listing, partial(self._get, entity, guess)))
        reflected = [path for path in listed if path in self.registry.components]
        if not set(reflected) <= set(guess):
            reading = await self._get(entity, reflected)
        if len(self._last_components) >= _REMEMBERED_ENTITIES:
            self._last_components.clear()
        self._last_components[entity] = reflected
        self._components_in_use.update(reflected)
        reading.unreflected = [path for path in listed if path not in self.registry.components]
        return reading  # type: ignore[no-any-return]

    async def _get(self, entity: int, components: Sequence[str]) -> Reading:
        wanted = {*components, *filter(None, [self.registry.name])}
        answer = await self.call("world.get_components", {"entity": entity, "components": list(wanted)})
        unreadable = [path for path, error in answer["errors"].items() if error["code"] != COMPONENT_NOT_PRESENT]
        return Reading(entity, self.name_in(answer["components"]), answer["components"], sorted(unreadable))

    def _as_id(self, target: str) -> int | None:
        if logged := _AS_LOGGED.fullmatch(target):
            index, generation = int(logged[1]) & _LOW_HALF, int(logged[2])
            return generation << 32 | (_LOW_HALF - index if self.dialect.minor >= 17 else index)
        is_id = re.fullmatch("[0-9]{10,20}", target) and _LEAST_ID <= int(target) < 2**64
        return int(target) if is_id else None


def _named(name: str, names: Mapping[int, str]) -> int:
    found = [entity for entity, known in names.items() if known == name]
    found = found or [entity for entity, known in names.items() if known.casefold() == name.strip().casefold()]
    if len(found) == 1:
        return found[0]
    if found:
        ids = ", ".join(map(str, found[:10]))
        look = NextAction("brp_query", "Tell them apart.", {"name": name})
        message = f"{len(found)} entities are named '{name}'. Give one's id: {ids}."
        raise ToolError("ambiguous_entity", message, next_actions=[look], executed=False)
    nearest = did_you_mean(name, list(dict.fromkeys(names.values()))[:2000])
    look = NextAction("brp_query", "Find it by its components. An entity has a name only if the game gave it one.")
    raise ToolError(
        "entity_not_found", f"No entity is named '{name[:200]}'.{nearest}", next_actions=[look], executed=False
    )

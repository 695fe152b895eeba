"""What a watch can follow: an entity, a resource, or a stream of events.

Bevy's streams say nothing while all is well, repeat an error every frame, and are cut when their reader lags.
"""

import contextlib
import json
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import anyio

from gamemcp import ToolError
from gamemcp_brp import fields
from gamemcp_brp.bridge import stream
from gamemcp_brp.changes import is_absent_resource
from gamemcp_brp.protocol import Refusal, result_of
from gamemcp_brp.registry import Registry
from gamemcp_brp.showing import shown
from gamemcp_brp.watches import ABSENT, Source, Watch, brief
from gamemcp_brp.world import Reading, World

_POLL_SECONDS = 0.05
_REOPEN_SECONDS = 0.1
_PRESENT = "(present)"


async def source_for(
    world: World, entity: str | None, components: Sequence[str], resource: str | None, event: str | None, path: str
) -> tuple[str, Source]:
    """A description and a source, once the names and the path are known to be good."""
    registry, field = world.registry, f".{path.strip('. ')}".rstrip(".")
    if resource is not None:
        type_path = world.resource_type(resource)
        with contextlib.suppress(Refusal):
            fields.read(registry, type_path, await world.resource(type_path), path)
        return registry.short(type_path) + field, partial(_follow_resource, world, type_path, path)
    chosen = [registry.find(name, "component") for name in components]
    reading = await world.read(entity, chosen or None) if entity is not None else None
    owner = f"{reading.name or 'entity'} ({reading.id})" if reading else ""
    if event is not None:
        world.dialect.name("world.observe+watch")
        type_path = registry.find(event, "event")
        _check_reportable(registry, type_path)
        return f"{owner} {registry.short(type_path)}".strip(), partial(_follow_event, world, type_path, reading)
    assert reading is not None
    for component in chosen:
        if component in reading.unreadable:
            message = f"{registry.short(component)} cannot be written as JSON, so its changes cannot be seen."
            raise ToolError("not_supported", message, cause="game", executed=False)
        fields.follow(registry, component, reading.components.get(component, fields.UNREADABLE), path)
    description = f"{owner} {', '.join(map(registry.short, chosen))}{field}".strip()
    return description, _EntitySource(world, reading, chosen or None, path)


def _check_reportable(registry: Registry, event: str) -> None:
    if "Serialize" in registry.shape(event).traits:
        return
    for part in registry.parts(event):
        if registry.shape(part).kind in ("Value", "Unknown") and "Serialize" not in registry.shape(part).traits:
            message = f"{registry.short(event)} may hold a {registry.short(part)}, and Bevy panics on reporting that."
            raise ToolError("not_supported", message, cause="game", executed=False)


class _EntitySource:
    """The given components or, with None, all that the entity has and gains."""

    def __init__(self, world: World, first: Reading, components: Sequence[str] | None, path: str) -> None:
        self._world = world
        self._entity = first.id
        self._owner = first.label
        self._chosen = components
        self._watched = list(first.components if components is None else components)
        self._path = path
        self._values_stream = anyio.CancelScope()

    async def __call__(self, watch: Watch) -> None:
        if self._chosen is not None:
            return await self._follow_values(watch)
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(self._follow_list, watch)
                await self._follow_values(watch)
        except* ToolError as errors:
            raise errors.exceptions[0] from None

    async def _follow_values(self, watch: Watch) -> None:
        async def catch_up() -> None:
            reading = await self._world.read(str(self._entity), self._chosen)
            if self._chosen is None:
                self._mark(watch, [*reading.unreadable, *reading.unreflected], _PRESENT)
            self._take(watch, reading.components, [path for path in self._watched if not reading.has(path)])
            watch.started.set()

        def on_result(result: Any) -> None:
            self._take(watch, result["components"], result["removed"])

        while True:
            params = {"entity": self._entity, "components": list(self._watched)}
            with anyio.CancelScope() as self._values_stream:
                await _follow(self._world, watch, "world.get_components+watch", params, on_result, catch_up)

    async def _follow_list(self, watch: Watch) -> None:
        def on_result(result: Any) -> None:
            self._mark(watch, [path for path in result["removed"] if path not in result["added"]], ABSENT)
            reflected = self._world.registry.components
            self._mark(watch, [path for path in result["added"] if path not in reflected], _PRESENT)
            if gained := [path for path in result["added"] if path in reflected and path not in self._watched]:
                self._watched += gained
                self._values_stream.cancel()  # It opens again, with these too.

        await _follow(self._world, watch, "world.list_components+watch", {"entity": self._entity}, on_result)

    def _take(self, watch: Watch, values: dict[str, Any], absent: Sequence[str]) -> None:
        for component in self._watched:
            if component in values or component in absent:
                _update(watch, self._world.registry, component, values.get(component, ABSENT), self._path, self._owner)

    def _mark(self, watch: Watch, components: Sequence[str], state: str) -> None:
        for component in components:
            watch.update(self._world.registry.short(component), state, self._owner)


async def _follow_resource(world: World, resource: str, path: str, watch: Watch) -> None:
    """Bevy has no stream for resources, so it is read again and again."""
    while True:
        try:
            _update(watch, world.registry, resource, await world.resource(resource), path, {})
        except Refusal as refusal:
            if not is_absent_resource(refusal):
                raise
            _update(watch, world.registry, resource, ABSENT, path, {})
        except ToolError as error:
            _unless_stalled(watch, error)
        watch.started.set()
        await anyio.sleep(_POLL_SECONDS)


async def _follow_event(world: World, event: str, target: Reading | None, watch: Watch) -> None:
    registry, owner = world.registry, target.label if target else {}

    async def let_old_ones_pass() -> None:
        # The game's observer outlives a watch, and begins the next with all that it gathered meanwhile.
        for _ in range(2):
            await world.next_frame()
        watch.started.set()

    def on_result(result: Any) -> None:
        for raw in result if watch.started.is_set() else ():
            short, value = registry.short(event), shown(registry, event, raw)
            watch.report("event", short, f"{short} {brief(value)}", owner | {"value": value})

    params = {"event": event} | ({"entity": target.id} if target else {})
    await _follow(world, watch, "world.observe+watch", params, on_result, let_old_ones_pass)


async def follow_method(world: World, method: str, params: Any, watch: Watch) -> None:
    """A `+watch` method of the game's own. It may change things, so it is never sent again."""
    async with stream(world.greeting.endpoint, method, params) as messages:
        watch.started.set()
        async for message in messages:
            value = result_of(json.loads(message))
            watch.report("event", method, f"{method} {brief(value)}", {"value": value})


async def _follow(
    world: World,
    watch: Watch,
    method: str,
    params: Any,
    on_result: Callable[[Any], None],
    on_open: Callable[[], Awaitable[None]] | None = None,
) -> None:
    """Read a stream until it gives an error, opening it again whenever the game cuts it."""
    name = world.dialect.name(method)

    async def opened() -> None:
        try:
            await (on_open or world.next_frame)()
        except ToolError as error:
            _unless_stalled(watch, error)

    while True:
        try:
            async with stream(world.greeting.endpoint, name, params) as messages, anyio.create_task_group() as group:
                group.start_soon(opened)
                async for message in messages:
                    on_result(result_of(json.loads(message)))
        except* ToolError as errors:
            raise errors.exceptions[0] from None
        text = f"The game cut the watch of {watch.description}, which had fallen behind. Some changes may be missing."
        watch.report("watch_gap", "", text, {})
        await anyio.sleep(_REOPEN_SECONDS)


def _unless_stalled(watch: Watch, error: ToolError) -> None:
    """A running watch waits out a breakpoint or a long load."""
    if error.code not in ("unresponsive", "timeout") or not watch.started.is_set():
        raise error


def _update(watch: Watch, registry: Registry, type_path: str, value: Any, path: str, owner: dict[str, str]) -> None:
    if value is not ABSENT:
        try:
            step = fields.read(registry, type_path, value, path)
            value = shown(registry, step.type, step.value)
        except ToolError:
            value = ABSENT  # Such as a field of the variant that an enum has left.
    watch.update(f"{registry.short(type_path)}.{path.strip('. ')}".rstrip("."), value, owner)

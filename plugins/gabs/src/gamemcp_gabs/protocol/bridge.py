"""The core's bridge contract over GABP: requests, events and attention."""

import asyncio
import contextlib
import json
import math
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskStatus

from gamemcp import Bridge, ToolError
from gamemcp_gabp import _wire as wire
from gamemcp_gabs.config.model import Entry
from gamemcp_gabs.protocol.connection import Connection, Connections, as_object, refusal
from gamemcp_gabs.protocol.results import MAX_NESTING, is_too_deep
from gamemcp_gabs.state.records import Endpoint, new_id

HANDSHAKE_SECONDS = 10.0
CHECK_SECONDS = 3.0
# How long an answer to attention/current is trusted, from a game that also announces every change.
_ATTENTION_TRUST_SECONDS = 1.0
_MOST_DEPARTURES = 10
_EVENT_REDIAL_SECONDS = 0.2
# A call that waits for its turn gives up this much before its deadline, to be able to say that it did not run.
_TURN_MARGIN_SECONDS = 0.1


def cause_of(error: ToolError) -> str:
    """Why a request failed, for a report that is not about that request."""
    return (error.__cause__ if isinstance(error.__cause__, ToolError) else error).message


class GabpBridge(Bridge):
    """Reconnecting is left to the `Watcher`, which knows whether the game is still there and still ours.

    Args:
        entry: Gives the game's entry in the config, if it has one.

    Attributes:
        on_end: Called when a link that was ready has ended.
        screen: Given each message before it is used, to take secrets out of it.
        connections: Every open one, with those that linger.
        connection: The current connection, once the game has welcomed it.
        departures: Ways in which the game has left the specification.
    """

    def __init__(self, entry: Callable[[], Entry | None]) -> None:
        super().__init__(connect_timeout=HANDSHAKE_SECONDS)
        self.launch_id: str | None = None
        self.connection: Connection | None = None
        self.connections = Connections()
        self.methods: frozenset[str] = frozenset()
        self.departures: set[str] = set()
        self._endpoint: Endpoint | None = None
        self._entry = entry
        self.on_end: Callable[[], None] = lambda: None
        self.screen: Callable[[wire.Message], None] = lambda _message: None
        self._call_slots = anyio.Semaphore(1, max_value=1, fast_acquire=True)
        self._announces_attention = False
        self._attention_changes = 0
        self._calm_until = -math.inf

    async def aim(self, launch_id: str | None, endpoint: Endpoint | None) -> None:
        """Leave any earlier launch, and dial this one from now on."""
        if launch_id != self.launch_id:
            self.launch_id, self._endpoint = launch_id, endpoint
            await self.close()
            self.last_error = None
            self.departures.clear()

    def new_request_id(self) -> str:
        return new_id()

    async def run_link(self, ready: Callable[[], None]) -> None:
        if self.launch_id is None or self._endpoint is None:
            raise ToolError("not_connected", f"{self.game.id} is not running.", cause="state")
        dial = partial(self.connections.open, self.game.id, self._endpoint, self.launch_id, self._receive)
        connection = await dial()
        try:
            async with anyio.create_task_group() as group:
                if connection.is_lib_gab and self._channels(connection):
                    await group.start(self._keep_event_link, dial, connection)
                else:
                    await self._subscribe(connection)
                self.connection, self.methods = connection, frozenset(connection.offers("methods"))
                self._calm_until = -math.inf
                ready()
                raise await asyncio.shield(connection.ended)
        finally:
            connection.close()
            if self.connection is connection:
                self.connection = None
                self.on_end()

    async def send(self, request_id: Any, method: str, params: Mapping[str, Any]) -> None:
        if self.connection is None:
            raise anyio.ClosedResourceError
        self.connection.send(request_id, method, params)

    def request_failed(self, error: ToolError, *, may_have_run: bool) -> ToolError:
        failure = super().request_failed(error, may_have_run=may_have_run)
        failure.__cause__ = error
        return failure

    async def call_tool(self, params: Mapping[str, Any]) -> Any:
        """Calls take turns, unless the game or the config says how many may overlap."""
        entry = self._entry()
        limit = self.connection.limit("maxConcurrentRequests") if self.connection else None
        size = limit or (entry.concurrent_calls if entry else 1)
        if self.connection is not None and size != self._call_slots.max_value:
            self._call_slots = anyio.Semaphore(size, max_value=size, fast_acquire=True)
        slots = self._call_slots
        try:
            slots.acquire_nowait()
        except anyio.WouldBlock:
            with anyio.CancelScope(deadline=anyio.current_effective_deadline() - _TURN_MARGIN_SECONDS) as waiting:
                await slots.acquire()
            if waiting.cancelled_caught:
                message = (
                    f"{self.game.name} takes {size} at a time, and was busy with earlier calls until the deadline."
                )
                raise self.request_failed(ToolError("timeout", message, cause="game"), may_have_run=False) from None
        try:
            return await self.request("tools/call", params)
        finally:
            slots.release()

    async def check(self) -> None:
        """GABP has no ping. Any answer to a cheap request will do, a refusal too."""
        try:
            await self.request("attention/current" if self.reports_attention else "tools/list", timeout=CHECK_SECONDS)
        except ToolError as error:
            if "gabpCode" not in error.details:
                raise

    @property
    def reports_attention(self) -> bool:
        return "attention/current" in self.methods and "attention/ack" in self.methods

    async def attention(self) -> dict[str, Any] | None:
        if not self.reports_attention or anyio.current_time() < self._calm_until:
            return None
        changes = self._attention_changes
        item = as_object(as_object(await self.request("attention/current")).get("attention"))
        if item and item.get("state") != "cleared":
            return item
        if self._announces_attention and changes == self._attention_changes:
            self._calm_until = anyio.current_time() + _ATTENTION_TRUST_SECONDS
        return None

    async def _keep_event_link(
        self, dial: Callable[[], Awaitable[Connection]], calls: Connection, *, task_status: TaskStatus[None]
    ) -> None:
        """Lib.GAB can write an event into the middle of a long answer, so events get a connection of their own."""
        events = None
        with anyio.move_on_after(CHECK_SECONDS), contextlib.suppress(ToolError):
            events = await dial()
        try:
            await self._subscribe(events or calls)
            task_status.started()
            while events is not None:
                if (error := await asyncio.shield(events.ended)).code == "protocol_error":
                    self.game.events.emit("warning", f"Some events were lost. {error.message}")
                self._announces_attention, self._calm_until = False, -math.inf
                while events.ended.done():
                    await anyio.sleep(_EVENT_REDIAL_SECONDS)
                    with contextlib.suppress(ToolError):
                        events = await dial()
                        await self._subscribe(events)
        finally:
            if events is not None:
                events.close()

    def _channels(self, connection: Connection) -> list[str]:
        wanted = entry.event_channels if (entry := self._entry()) else None
        offered = connection.offers("events")
        return [name for name in offered if wanted is None or name in wanted or name in wire.ATTENTION_CHANNELS]

    async def _subscribe(self, connection: Connection) -> None:
        self._announces_attention = False
        if channels := self._channels(connection):
            # A game that is slow to confirm still gets its calls.
            with anyio.move_on_after(CHECK_SECONDS):
                response = await connection.ask("events/subscribe", {"channels": channels})
                subscribed = as_object(response.get("result")).get("subscribed")
                self._announces_attention = isinstance(subscribed, list) and "attention/opened" in subscribed

    def _receive(self, message: wire.Message) -> None:
        if (problem := wire.departure(message)) and len(self.departures) < _MOST_DEPARTURES:
            self.departures.add(problem)
        too_deep = any(map(is_too_deep, message.values()))
        if not too_deep:
            self.screen(message)
        if message["type"] == "event":
            if too_deep:
                message["payload"] = f"A payload nested more than {MAX_NESTING} deep was left out."
            self._record_event(str(message.get("channel")), message.get("payload"))
        elif message["type"] == "response":
            if too_deep:
                text = f"The answer is nested more than {MAX_NESTING} deep, so it cannot be passed on."
                self.reject(message["id"], ToolError("protocol_error", text, cause="game", executed=True))
            elif message.get("error") is not None:
                self.reject(message["id"], refusal(message["error"]))
            else:
                self.resolve(message["id"], message.get("result"))

    def _record_event(self, channel: str, payload: Any) -> None:
        if channel in wire.ATTENTION_CHANNELS:
            self._attention_changes += 1
            self._calm_until = -math.inf
        fields = as_object(payload)
        worded = (payload, *(fields.get(key) for key in ("message", "text", "summary")))
        text = next((value for value in worded if isinstance(value, str)), None)
        severe = str(fields.get("level") or fields.get("severity")).lower() in ("error", "fatal")
        kind = "error" if severe and channel != "attention/cleared" else channel
        data = {"channel": channel[:200]} | ({} if text is payload else {"payload": payload})
        self.game.events.emit(kind, json.dumps(payload, ensure_ascii=False)[:200] if text is None else text, **data)

"""Running watches. Each emits events at a bounded rate, and says once that it has ended."""

from __future__ import annotations

import json
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import anyio

from gamemcp import EventLog, ToolError

MAX_WATCHES = 32
BURST = 10
EVENTS_PER_SECOND = 2
_TEXT_CHARACTERS = 300
ABSENT = "(absent)"


@dataclass
class _Held:
    """The newest event about one subject, waiting for its turn."""

    kind: str
    text: str
    data: dict[str, Any]
    skipped: int


@dataclass
class Watch:
    """`current` has the latest value of each subject."""

    id: int
    description: str
    events: EventLog
    current: dict[str, Any] = field(default_factory=dict)
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    started: anyio.Event = field(default_factory=anyio.Event)
    failure: ToolError | None = None
    _held: dict[str, _Held] = field(default_factory=dict)
    _allowance: float = BURST
    _counted_at: float = -math.inf

    def update(self, subject: str, value: Any, owner: dict[str, str]) -> None:
        """Bevy reports a component whenever a system might have changed it, so equal values are dropped here."""
        if subject in self.current and self.current[subject] == value:
            return
        self.current[subject] = value
        if self.started.is_set():
            about = f"{owner.get('name') or owner.get('entity', '')} {subject}".strip()
            if value == ABSENT:
                self.report("removed", subject, f"{about} was removed", owner)
            else:
                self.report("change", subject, f"{about} = {brief(value)}", owner | {"value": value})

    def report(self, kind: str, subject: str, text: str, data: dict[str, Any]) -> None:
        earlier = self._held.get(subject)
        self._held[subject] = _Held(kind, text, data, earlier.skipped + 1 if earlier else 0)
        self.release()

    def release(self, *, everything: bool = False) -> None:
        now = anyio.current_time()
        self._allowance = min(BURST, self._allowance + (now - self._counted_at) * EVENTS_PER_SECOND)
        self._counted_at = now
        while self._held and (everything or self._allowance >= 1):
            held = self._held.pop(subject := next(iter(self._held)))
            self._allowance -= 1
            skipped = {"skipped": held.skipped} if held.skipped else {}
            self.events.emit(held.kind, held.text, watch=self.id, subject=subject, **held.data, **skipped)


Source = Callable[[Watch], Awaitable[None]]


class Watches:
    def __init__(self, events: EventLog, spawn: Callable[..., None]) -> None:
        self._events = events
        self._spawn = spawn
        self._running: dict[int, Watch] = {}
        self._latest = 0

    def listing(self) -> list[dict[str, Any]]:
        return [{"watch": watch.id, "of": watch.description} for watch in self._running.values()]

    async def start(self, description: str, source: Source, is_live: Callable[[], bool]) -> Watch:
        """Returns once later changes are sure to be seen. `is_live` says whether the link is still the same one."""
        watch = next((watch for watch in self._running.values() if watch.description == description), None)
        if watch is None:
            if len(self._running) >= MAX_WATCHES:
                message = f"{MAX_WATCHES} watches are running, which is the limit. End some with brp_watch's stop."
                raise ToolError("too_large", message, cause="state", executed=False)
            self._latest += 1
            watch = self._running[self._latest] = Watch(self._latest, description, self._events)
            self._spawn(self._run, watch, source, is_live)
        try:
            await watch.started.wait()
        finally:
            if not watch.started.is_set():
                watch.scope.cancel()
        if watch.failure is not None:
            raise watch.failure
        return watch

    def stop(self, which: str) -> list[int]:
        ids = [id for id in self._running if which in ("all", str(id))]
        if not ids and which != "all":
            message = f"There is no watch {which}. Those running are: {list(self._running) or 'none'}."
            raise ToolError("invalid_argument", message, executed=False)
        for id in ids:
            self._running.pop(id).scope.cancel()
        return ids

    async def _run(self, watch: Watch, source: Source, is_live: Callable[[], bool]) -> None:
        reason = "the game has gone"

        async def follow() -> None:
            nonlocal reason
            try:
                await source(watch)
                reason = "the game ended it"
            except ToolError as error:
                watch.failure = error
                gone = error.code == "entity_not_found"
                reason = "the entity was despawned" if gone else error.message.rstrip(".")
            group.cancel_scope.cancel()

        try:
            with watch.scope:
                async with anyio.create_task_group() as group:
                    group.start_soon(follow)
                    while is_live():
                        await anyio.sleep(1 / EVENTS_PER_SECOND / 2)
                        watch.release()
                    group.cancel_scope.cancel()
        finally:
            self._running.pop(watch.id, None)
            watch.release(everything=True)
            if not watch.started.is_set():
                watch.failure = watch.failure or ToolError(
                    "connection_lost", "The watch could not start.", cause="game"
                )
                watch.started.set()
            elif not watch.scope.cancel_called:
                self._events.emit("watch_ended", f"The watch of {watch.description} ended: {reason}.", watch=watch.id)


def brief(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)[:_TEXT_CHARACTERS]

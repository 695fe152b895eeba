"""What every link to a game shares: connecting, reconnecting, deadlines, cancellation and matching answers."""

import itertools
import random
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import anyio

from gamemcp._base.errors import NextAction, ToolError, describe, sole_exception
from gamemcp._base.events import EventLog

# A request gives up this much before its call's deadline, because it can say more about what happened.
_DEADLINE_MARGIN = 0.05
_FIRST_RETRY = 0.1
_LONGEST_RETRY = 2.0


class BridgeOwner(Protocol):
    """What a bridge needs of its game."""

    id: str
    name: str
    events: EventLog
    host: Any

    def spawn(self, work: Callable[..., Awaitable[Any]], *args: Any) -> None: ...


@dataclass
class _Pending:
    done: anyio.Event = field(default_factory=anyio.Event)
    result: Any = None
    error: ToolError | None = None


@dataclass
class _Link:
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    settled: anyio.Event = field(default_factory=anyio.Event)
    ended: anyio.Event = field(default_factory=anyio.Event)
    ready: bool = False
    error: ToolError | None = None


class Bridge(ABC):
    """A link to a running game. Subclasses write `run_link` and `send`, and call `resolve` or `reject` with answers.

    It connects on first use, and again on the first use after the link was lost. A request is sent at most once.

    Args:
        connect_timeout: Seconds for `run_link` to call `ready`.
        request_timeout: Seconds for an answer, where neither the request nor its call has a deadline.
        auto_reconnect: After losing the link, keep trying in the background with back-off, until `close`.

    Attributes:
        game: The game that adopted this bridge.
        last_error: Why the latest link ended or could not be made.
    """

    game: BridgeOwner

    def __init__(
        self, *, connect_timeout: float = 5.0, request_timeout: float = 30.0, auto_reconnect: bool = False
    ) -> None:
        self.connect_timeout = connect_timeout
        self.request_timeout = request_timeout
        self.auto_reconnect = auto_reconnect
        self.last_error: ToolError | None = None
        self._link: _Link | None = None
        self._retrying: anyio.CancelScope | None = None
        self._pending: dict[Hashable, _Pending] = {}
        self._ids = itertools.count(1)

    # To override.

    @abstractmethod
    async def run_link(self, ready: Callable[[], None]) -> None:
        """Live as long as one connection does: dial, call `ready()` once the game has answered, then read answers.

        Returning or raising ends the link and fails the requests in flight. Raise `ToolError` to word the cause.
        """

    @abstractmethod
    async def send(self, request_id: Any, method: str, params: Mapping[str, Any]) -> None:
        """Write one request. Calls overlap. Raise `ToolError` to fail just this one; an I/O error ends the link."""

    def new_request_id(self) -> Hashable:
        """An id that this bridge has never used."""
        return next(self._ids)

    def withdraw(self, request_id: Any) -> bool:
        """Called when nobody waits for a request any more. Return True if it is now sure never to run."""
        return False

    async def check(self) -> None:
        """Raise `ToolError` unless the game answers now. Override it where the protocol has a cheap request."""
        await self.connect()

    def request_failed(self, error: ToolError, *, may_have_run: bool) -> ToolError:
        """The error for a request that a lost link or a deadline ended. `error` has only the cause."""
        outcome = "The call may have run: check before repeating it." if may_have_run else "The call did not run."
        status = NextAction("games_status", "See whether the game is running.", {"gameId": self.game.id})
        return ToolError(
            error.code,
            f"{error.message} {outcome}",
            cause=error.cause,
            next_actions=error.next_actions or [status],
            executed="unknown" if may_have_run else False,
            details=error.details,
        )

    # Provided.

    @property
    def state(self) -> Literal["disconnected", "connecting", "connected"]:
        if self._link is None:
            return "disconnected"
        return "connected" if self._link.ready else "connecting"

    @property
    def in_flight(self) -> int:
        """How many requests wait for an answer."""
        return len(self._pending)

    async def connect(self) -> None:
        """Make the link if there is none. Concurrent callers share one attempt."""
        await self._connected_link()

    async def request(
        self, method: str, params: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Any:
        """Send a request and wait for its answer, until `timeout` seconds or the call's deadline, whichever is first.

        Raises:
            ToolError: The game refused, or the link failed. Then `executed` says whether it may have run.
        """
        deadline = anyio.current_effective_deadline() - _DEADLINE_MARGIN
        link = await self._connected_link(deadline)
        started = anyio.current_time()
        if timeout is not None or deadline == float("inf"):
            deadline = min(deadline, started + (self.request_timeout if timeout is None else timeout))
        request_id = self.new_request_id()
        pending = self._pending[request_id] = _Pending()
        try:
            with anyio.CancelScope(deadline=deadline):
                try:
                    await self.send(request_id, method, params or {})
                except (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError) as error:
                    self._end(link, self._link_error(error, link))
                await pending.done.wait()
        finally:
            withdrawn = self._pending.pop(request_id, None) is not None and self.withdraw(request_id)
        if not pending.done.is_set():
            message = f"{self.game.name} did not answer within {max(0, deadline - started):.1f} s."
            raise self.request_failed(ToolError("timeout", message, cause="game"), may_have_run=not withdrawn)
        if pending.error is not None:
            raise pending.error
        return pending.result

    def resolve(self, request_id: Any, result: Any) -> None:
        """Deliver an answer. One that nobody waits for is dropped."""
        if (pending := self._pending.pop(request_id, None)) is not None:
            pending.result = result
            pending.done.set()

    def reject(self, request_id: Any, error: ToolError) -> None:
        """Fail one request."""
        if (pending := self._pending.pop(request_id, None)) is not None:
            pending.error = error
            pending.done.set()

    def _fail_in_flight(self, error: ToolError) -> None:
        """Fail every waiting request, adding whether it may have run."""
        for request_id in list(self._pending):
            self.reject(request_id, self.request_failed(error, may_have_run=not self.withdraw(request_id)))

    async def close(self) -> None:
        """End the link and any reconnecting. The next request connects again."""
        if self._retrying is not None:
            self._retrying.cancel()
        if (link := self._link) is not None:
            self._end(link, ToolError("disconnected", f"The link to {self.game.name} was closed.", cause="state"))
            await link.ended.wait()

    async def _connected_link(self, deadline: float = float("inf")) -> _Link:
        link = self._link
        if link is not None and link.ready:
            return link
        if link is None:
            link = self._link = _Link()
            link.scope.deadline = anyio.current_time() + self.connect_timeout
            self.game.spawn(self._run, link)
        with anyio.CancelScope(deadline=deadline):
            await link.settled.wait()
        if link.error is not None or not link.ready:
            slow = ToolError("timeout", f"Still connecting to {self.game.name} at the deadline.", cause="game")
            raise self.request_failed(link.error or slow, may_have_run=False)
        return link

    async def _run(self, link: _Link) -> None:
        def ready() -> None:
            link.ready = True
            link.scope.deadline = float("inf")
            link.settled.set()

        cause: Exception | None = None
        closed_by_us = False
        try:
            with link.scope:
                await self.run_link(ready)
            closed_by_us = link.error is not None and link.error.code == "disconnected"
            if link.scope.cancelled_caught:
                cause = TimeoutError(f"no answer within {self.connect_timeout:g} s")
        except Exception as error:
            cause = error
        finally:
            self._end(link, self._link_error(cause, link))
            link.ended.set()
        if link.ready and self.auto_reconnect and not closed_by_us and self._retrying is None:
            await self._retry()

    async def _retry(self) -> None:
        delay = _FIRST_RETRY
        with anyio.CancelScope() as self._retrying:
            try:
                while self.auto_reconnect and self.state != "connected":
                    await anyio.sleep(delay * random.uniform(0.75, 1.25))
                    delay = min(delay * 2, _LONGEST_RETRY)
                    try:
                        await self.connect()
                    except ToolError:
                        continue
            finally:
                self._retrying = None

    def _end(self, link: _Link, error: ToolError) -> None:
        if self._link is link:
            self._link = None
            link.error = self.last_error = error
            link.scope.cancel()
            link.settled.set()
            self._fail_in_flight(error)

    def _link_error(self, cause: Exception | None, link: _Link) -> ToolError:
        sole = None if cause is None else sole_exception(cause)
        if isinstance(sole, ToolError):
            return sole
        closed = sole is None or isinstance(sole, anyio.EndOfStream | anyio.IncompleteRead | anyio.BrokenResourceError)
        reason = "it closed the connection" if closed or sole is None else describe(sole)
        if link.ready:
            return ToolError("connection_lost", f"The link to {self.game.name} was lost: {reason}.", cause="game")
        message = f"{self.game.name} is not answering: {reason}. Check that it is running."
        return ToolError("not_connected", message, cause="environment")

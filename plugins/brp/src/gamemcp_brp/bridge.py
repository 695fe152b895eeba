"""The link to the game.

Requests that overlap each have a connection, so that many share one frame. One more stays open, and tells us when the
game has gone and what we learnt of its types is void.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import anyio

from gamemcp import Bridge, Endpoint, NextAction, ToolError
from gamemcp_brp.protocol import DISCOVER, Dialect, only_reads

if TYPE_CHECKING:
    from gamemcp_brp.http import Pool

LINK_ERRORS = (OSError, anyio.EndOfStream, anyio.BrokenResourceError)
_MOST_AT_ONCE = 64
_DECODED_IN_THREAD_BYTES = 4 * 2**20


@dataclass(frozen=True, eq=False)
class Greeting:
    """What the game said when the link was made."""

    endpoint: Endpoint
    dialect: Dialect
    components: list[str]


class BrpBridge(Bridge):
    """A request's `params` are `{"params": ANY}`, as a method may take any JSON. It gives the whole JSON-RPC answer."""

    def __init__(self, locate: Callable[[], Endpoint], answer_seconds: float) -> None:
        super().__init__(connect_timeout=answer_seconds + 5, request_timeout=answer_seconds)
        self.greeting: Greeting | None = None
        self._locate = locate
        self._may_have_run: set[Any] = set()
        self._slots = anyio.Semaphore(_MOST_AT_ONCE, fast_acquire=True)
        self._pool: Pool | None = None

    async def run_link(self, ready: Callable[[], None]) -> None:
        from gamemcp_brp import http

        endpoint = self._locate()
        greeting = None
        self._pool = pool = http.Pool(endpoint)
        try:
            async with http.connection(endpoint) as link:

                async def ask(method: str) -> dict[str, Any]:
                    await link.send(http.encode(method, None))
                    return http.decode(await link.body())

                with anyio.fail_after(self.request_timeout):
                    try:
                        dialect = Dialect.from_discovery(await ask(DISCOVER))
                        components = list((await ask(dialect.name("world.list_components")))["result"])
                    except (KeyError, TypeError, ToolError):
                        raise http.NotBrpError("it speaks JSON-RPC, but has none of Bevy's methods") from None
                self.greeting = greeting = Greeting(endpoint, dialect, components)
                ready()
                while True:
                    with anyio.move_on_after(http.IDLE_SECONDS):
                        return await link.closed()
                    await ask(DISCOVER)
        except http.NotBrpError as error:
            raise _not_brp(endpoint, error) from None
        except TimeoutError:
            message = f"{_address(endpoint)} accepts connections, but gave no answer in {self.request_timeout:g} s."
            raise ToolError("timeout", message, cause="game") from None
        except LINK_ERRORS as error:
            if greeting is None:
                raise _no_game(endpoint, self.game.id, accepted=not isinstance(error, OSError)) from None
        finally:
            if self.greeting is greeting:
                self.greeting = None
            pool.close()

    async def request(
        self, method: str, params: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Any:
        # A running game answers within a frame, so the call's whole deadline is too long to wait.
        return await super().request(method, params, timeout=timeout or self.request_timeout)

    async def send(self, request_id: Any, method: str, params: Mapping[str, Any]) -> None:
        from gamemcp_brp import http

        assert self._pool is not None
        pool, endpoint = self._pool, self._pool.endpoint
        request = http.encode(method, params.get("params"))
        connected = False
        try:
            async with self._slots:
                link, connected = await pool.take(), True
                if not only_reads(method):
                    self._may_have_run.add(request_id)
                try:
                    await link.send(request)
                    body = await link.body()
                finally:
                    pool.give_back(link)
            is_large = len(body) > _DECODED_IN_THREAD_BYTES
            answer = await self.game.host.in_thread(http.decode, body) if is_large else http.decode(body)
        except (*LINK_ERRORS, http.NotBrpError) as error:
            failure = ToolError("connection_lost", "The game closed the connection.", cause="game")
            if isinstance(error, http.NotBrpError):
                failure = _not_brp(endpoint, error)
            elif not connected:
                failure = _no_game(endpoint, self.game.id, accepted=False)
            raise self.request_failed(failure, may_have_run=connected and not only_reads(method)) from None
        self._may_have_run.discard(request_id)
        self.resolve(request_id, answer)

    def withdraw(self, request_id: Any) -> bool:
        unsent = request_id not in self._may_have_run
        self._may_have_run.discard(request_id)
        return unsent

    async def check(self) -> None:
        if self.state == "connected":
            await self.request(DISCOVER)
        else:
            await self.connect()


@asynccontextmanager
async def stream(endpoint: Endpoint, method: str, params: Any) -> AsyncIterator[AsyncIterator[bytes]]:
    """The undecoded messages of a `+watch` method, which is queued in the game by the time this is entered."""
    from gamemcp_brp import http

    try:
        async with http.connection(endpoint) as link:
            await link.send(http.encode(method, params))
            yield link.messages()
    except TimeoutError:
        raise
    except (*LINK_ERRORS, http.NotBrpError):
        raise ToolError("connection_lost", "The game closed the connection.", cause="game") from None


def _address(endpoint: Endpoint) -> str:
    return f"{endpoint.host}:{endpoint.port}"


def _no_game(endpoint: Endpoint, game_id: str, *, accepted: bool) -> ToolError:
    start = NextAction("games_start", "Build and run the project.", {"gameId": game_id})
    seen = "closed the connection without an answer" if accepted else "is not open"
    message = (
        f"{_address(endpoint)} {seen}. Start the Bevy game, with both RemotePlugin and RemoteHttpPlugin added: "
        "'gamemcp setup brp' prints the lines. The setting brp.url names another port."
    )
    return ToolError("not_connected", message, cause="environment", next_actions=[start])


def _not_brp(endpoint: Endpoint, reason: Exception) -> ToolError:
    message = f"{_address(endpoint)} is not the Bevy Remote Protocol: {reason}. Set brp.url to the game's port."
    return ToolError("not_brp", message, cause="config")

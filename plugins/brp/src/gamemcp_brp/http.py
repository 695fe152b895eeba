"""HTTP connections to the game.

It is httptools on bare sockets: a full client costs more per request than a few frames leave for dozens of them.
"""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any, cast

import anyio
import httptools

from gamemcp import Endpoint, ToolError

# A screenshot of a 4K window, whose pixels come as JSON numbers, is about 130 MB.
MAX_ANSWER_BYTES = 256 * 2**20
# Bevy closes a connection that has been idle for 30 s.
IDLE_SECONDS = 10
# `localhost` has two addresses, and Windows takes two seconds to refuse a connection to the wrong one.
_NEXT_ADDRESS_SECONDS = 0.25
_MAX_HEAD_BYTES = 2**16


class NotBrpError(Exception):
    """What answered does not speak the protocol."""


class _Answer:
    """What has arrived of one answer. The parser calls the `on_` methods."""

    def __init__(self) -> None:
        self.status: int | None = None
        self.body = bytearray()
        self.is_complete = False
        self.keeps_connection = False
        self._parser = httptools.HttpResponseParser(self)

    def feed(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            raise NotBrpError("its answer is not HTTP") from None

    def on_headers_complete(self) -> None:
        self.status = self._parser.get_status_code()
        self.keeps_connection = self._parser.should_keep_alive()

    def on_body(self, data: bytes) -> None:
        self.body += data

    def on_message_complete(self) -> None:
        self.is_complete = True


class Connection(asyncio.Protocol):
    """Make one with `connect`. What arrives is parsed at once, so a request wakes its task only once."""

    def __init__(self, endpoint: Endpoint) -> None:
        host = f"[{endpoint.host}]" if ":" in endpoint.host else endpoint.host
        self._head = b"POST / HTTP/1.1\r\nHost: %b\r\nContent-Type: application/json\r\n" % host.encode()
        self._answer = _Answer()
        self._transport: asyncio.Transport
        self._received = 0
        self._failure: Exception | None = None
        self._news: asyncio.Future[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        try:
            self._answer.feed(data)
            _check_size(self._answer.body)
        except (NotBrpError, ToolError) as error:
            self._failure = error
            self.close()
        if not self._wake():
            # A slow reader of a watch must hold the game back, not fill our memory.
            self._transport.pause_reading()

    def connection_lost(self, error: Exception | None) -> None:
        self._failure = self._failure or (anyio.BrokenResourceError() if error else anyio.EndOfStream())
        self._wake()

    async def send(self, body: bytes) -> None:
        """Post a request, and wait for the head of its answer."""
        self._answer = answer = _Answer()
        self._received = 0
        if self._failure is not None:
            raise self._failure
        self._transport.write(b"%bContent-Length: %d\r\n\r\n%b" % (self._head, len(body), body))
        while answer.status is None:
            if self._received > _MAX_HEAD_BYTES:
                raise NotBrpError("the head of its answer does not end")
            await self._receive()
        if answer.status != 200:
            raise NotBrpError(f"it answered with HTTP status {answer.status}")

    async def body(self) -> bytearray:
        while not self._answer.is_complete:
            await self._receive()
        body, self._answer.body = self._answer.body, bytearray()
        return body

    async def messages(self) -> AsyncIterator[bytes]:
        """The messages of a watch, until the game ends it."""
        answer, searched = self._answer, 0
        while True:
            if answer.body.find(b"\n", searched) >= 0:
                *lines, answer.body = answer.body.split(b"\n")
                searched = 0
                for line in lines:
                    if line.startswith(b"data:"):
                        yield bytes(line[len(b"data:") :])
            elif answer.is_complete:
                return
            else:
                searched = len(answer.body)
                await self._receive()

    async def closed(self) -> None:
        """Wait, between requests, until the game closes the connection."""
        with contextlib.suppress(anyio.EndOfStream):
            await self._receive()

    @property
    def is_reusable(self) -> bool:
        return self._answer.is_complete and self._answer.keeps_connection and self._failure is None

    def close(self) -> None:
        self._transport.abort()

    async def _receive(self) -> None:
        """Wait for more of the answer."""
        if self._failure is not None:
            raise self._failure
        self._transport.resume_reading()
        self._news = asyncio.get_running_loop().create_future()
        await self._news
        # What came before the connection closed is still to be read.
        if isinstance(self._failure, NotBrpError | ToolError):
            raise self._failure

    def _wake(self) -> bool:
        if self._news is None or self._news.done():
            return False
        self._news.set_result(None)
        return True


async def connect(endpoint: Endpoint) -> Connection:
    loop = asyncio.get_running_loop()
    made = await loop.create_connection(
        lambda: Connection(endpoint), endpoint.host, endpoint.port, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS
    )
    return made[1]


@contextlib.asynccontextmanager
async def connection(endpoint: Endpoint) -> AsyncIterator[Connection]:
    with contextlib.closing(await connect(endpoint)) as made:
        yield made


class Pool:
    """Connections that have had their answer, kept for the next requests."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._idle: dict[Connection, asyncio.TimerHandle] = {}
        self._is_closed = False

    async def take(self) -> Connection:
        while self._idle:
            idle, expiry = self._idle.popitem()
            expiry.cancel()
            if idle.is_reusable:
                return idle
            idle.close()
        return await connect(self.endpoint)

    def give_back(self, used: Connection) -> None:
        if used.is_reusable and not self._is_closed:
            self._idle[used] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._drop, used)
        else:
            used.close()

    def close(self) -> None:
        self._is_closed = True
        for idle in list(self._idle):
            self._drop(idle)

    def _drop(self, idle: Connection) -> None:
        self._idle.pop(idle).cancel()
        idle.close()


def encode(method: str, params: Any) -> bytes:
    request = {"jsonrpc": "2.0", "id": 1, "method": method} | ({} if params is None else {"params": params})
    try:
        return json.dumps(request, allow_nan=False).encode()
    except ValueError:
        raise ToolError("invalid_argument", "NaN and infinity cannot be sent to the game.", executed=False) from None


def decode(body: bytes | bytearray) -> dict[str, Any]:
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        raise NotBrpError("its answer is not JSON") from None
    if not isinstance(answer, dict) or not ("result" in answer or isinstance(answer.get("error"), dict)):
        raise NotBrpError("its answer is not JSON-RPC")
    return answer


def _check_size(body: bytearray) -> None:
    if len(body) > MAX_ANSWER_BYTES:
        message = f"The game sent more than {MAX_ANSWER_BYTES >> 20} MB, which is the limit. Ask for less."
        raise ToolError("reply_too_large", message, cause="game")

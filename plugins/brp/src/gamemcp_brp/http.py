"""HTTP connections to the game.

It is h11 on bare sockets: a full client costs more per request than a few frames leave for dozens of them.
"""

import contextlib
import functools
import json
from collections.abc import AsyncIterator
from typing import Any

import anyio
import h11
from anyio.abc import SocketStream

from gamemcp import Endpoint, ToolError

# A screenshot of a 4K window, whose pixels come as JSON numbers, is about 130 MB.
MAX_ANSWER_BYTES = 256 * 2**20
# Bevy closes a connection that has been idle for 30 s.
IDLE_SECONDS = 10
_READ_BYTES = 2**20


class NotBrpError(Exception):
    """What answered does not speak the protocol."""


class Connection:
    def __init__(self, stream: SocketStream, endpoint: Endpoint) -> None:
        self._stream = stream
        self._host = f"[{endpoint.host}]" if ":" in endpoint.host else endpoint.host
        self._state = h11.Connection(h11.CLIENT)

    async def send(self, body: bytes) -> None:
        """Post a request, and wait for the head of its answer."""
        if self._state.our_state is h11.DONE:
            self._state.start_next_cycle()
        events = (_head(self._host, len(body)), h11.Data(body), h11.EndOfMessage())
        await self._stream.send(b"".join(self._state.send(event) or b"" for event in events))
        first = await self._stream.receive(_READ_BYTES)
        # h11 would wait for the end of a head that another protocol's greeting never has.
        if not b"HTTP/".startswith(first[:5]):
            raise NotBrpError("its answer is not HTTP")
        self._state.receive_data(first)
        head = await self._next_event()
        if not isinstance(head, h11.Response) or head.status_code != 200:
            raise NotBrpError(f"it answered with HTTP status {getattr(head, 'status_code', 'none')}")

    async def body(self) -> bytearray:
        body = bytearray()
        while isinstance(event := await self._next_event(), h11.Data):
            body += event.data
            _check_size(body)
        return body

    async def messages(self) -> AsyncIterator[bytes]:
        """The messages of a watch, until the game ends it."""
        waiting = bytearray()
        while isinstance(event := await self._next_event(), h11.Data):
            waiting += event.data
            _check_size(waiting)
            if b"\n" in event.data:
                *lines, waiting = waiting.split(b"\n")
                for line in lines:
                    if line.startswith(b"data:"):
                        yield bytes(line[len(b"data:") :])

    async def closed(self) -> None:
        """Wait, between requests, until the game closes the connection."""
        with contextlib.suppress(anyio.EndOfStream):
            await self._stream.receive()

    @property
    def is_reusable(self) -> bool:
        return self._state.our_state is h11.DONE and self._state.their_state is h11.DONE

    async def close(self) -> None:
        await anyio.aclose_forcefully(self._stream)

    async def _next_event(self) -> Any:
        try:
            while (event := self._state.next_event()) is h11.NEED_DATA:
                self._state.receive_data(await self._stream.receive(_READ_BYTES))
        except h11.RemoteProtocolError:
            raise NotBrpError("its answer is not HTTP") from None
        return event


@contextlib.asynccontextmanager
async def connection(endpoint: Endpoint) -> AsyncIterator[Connection]:
    async with await anyio.connect_tcp(endpoint.host, endpoint.port) as stream:
        yield Connection(stream, endpoint)


class Pool:
    """Connections that have had their answer, kept for the next requests."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._idle: list[tuple[float, Connection]] = []
        self._is_closed = False

    async def take(self) -> Connection:
        while self._idle:
            since, idle = self._idle.pop()
            if anyio.current_time() - since < IDLE_SECONDS:
                return idle
            await idle.close()
        return Connection(await anyio.connect_tcp(self.endpoint.host, self.endpoint.port), self.endpoint)

    async def give_back(self, used: Connection) -> None:
        if used.is_reusable and not self._is_closed:
            self._idle.append((anyio.current_time(), used))
        else:
            await used.close()

    async def close(self) -> None:
        self._is_closed = True
        while self._idle:
            await self._idle.pop()[1].close()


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


@functools.lru_cache(maxsize=256)
def _head(host: str, length: int) -> h11.Request:
    headers = [("Host", host), ("Content-Type", "application/json"), ("Content-Length", str(length))]
    return h11.Request(method="POST", target="/", headers=headers)


def _check_size(body: bytearray) -> None:
    if len(body) > MAX_ANSWER_BYTES:
        message = f"The game sent more than {MAX_ANSWER_BYTES >> 20} MB, which is the limit. Ask for less."
        raise ToolError("reply_too_large", message, cause="game")

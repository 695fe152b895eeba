"""The game's end of the JSON-lines bridge."""

import inspect
import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

import anyio
from anyio.abc import SocketAttribute, SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from gamemcp._base.errors import ToolError, sole_exception
from gamemcp._base.results import encode_json
from gamemcp._transport.json_lines import MAX_LINE_BYTES, PROTOCOL
from gamemcp.sockets import serve_connections

_GONE = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError)


class FakeGame(anyio.AsyncContextManagerMixin):
    """Listens on a free loopback port while it is entered with `async with`.

    Args:
        methods: A function, plain or async, for each method. It gets the params as keywords, and may raise
            `ToolError`.
        token: What `hello` must bring.
        port: A port to listen on again, to stand for a game that has restarted.

    Attributes:
        port: Where it listens.
        requests: The method and params of each request so far, without `hello`.
        cancelled: The ids of the requests that the server gave up on.
    """

    def __init__(self, methods: Mapping[str, Callable[..., Any]], *, token: str | None = None, port: int = 0) -> None:
        self.port = port
        self.requests: list[tuple[str, dict[str, Any]]] = []
        self.cancelled: list[int] = []
        self._methods = methods
        self._token = token
        self._connections: dict[SocketStream, anyio.Lock] = {}

    @asynccontextmanager
    async def __asynccontextmanager__(self) -> AsyncIterator[Self]:
        listener = await anyio.create_tcp_listener(local_host="127.0.0.1", local_port=self.port)
        self.port = listener.extra(SocketAttribute.local_port)
        try:
            async with listener, anyio.create_task_group() as group:
                group.start_soon(serve_connections, listener, self._serve)
                yield self
                group.cancel_scope.cancel()
        except BaseExceptionGroup as errors:
            error = sole_exception(errors)
            raise error from error.__cause__

    async def emit(self, kind: str, text: str, **data: Any) -> None:
        """Send an event to every connected server."""
        await self.send_raw(encode_json({"event": kind, "text": text, **data}) + b"\n")

    async def send_raw(self, data: bytes) -> None:
        """Send any bytes, to see how garbage is taken."""
        for stream in list(self._connections):
            await self._send(stream, data)

    async def disconnect(self) -> None:
        """Drop every connection, as a crash would, but keep listening."""
        for stream in list(self._connections):
            await stream.aclose()

    async def _serve(self, stream: SocketStream) -> None:
        self._connections[stream] = anyio.Lock()
        lines = BufferedByteReceiveStream(stream)
        try:
            async with anyio.create_task_group() as group:
                with suppress(*_GONE):
                    while True:
                        message = json.loads(await lines.receive_until(b"\n", MAX_LINE_BYTES))
                        if "cancel" in message:
                            self.cancelled.append(message["cancel"])
                        else:
                            group.start_soon(self._answer, stream, message)
                group.cancel_scope.cancel()
        finally:
            del self._connections[stream]

    async def _answer(self, stream: SocketStream, request: dict[str, Any]) -> None:
        try:
            answer = {"result": await self._run(request["method"], request["params"])}
        except ToolError as error:
            answer = {"error": error.as_json()}
        await self._send(stream, encode_json({"id": request["id"], **answer}) + b"\n")

    async def _run(self, method: str, params: dict[str, Any]) -> Any:
        if method == "hello":
            if params.get("token") != self._token:
                raise ToolError("bad_token", "The token is wrong.", cause="config")
            return {"protocol": PROTOCOL}
        self.requests.append((method, params))
        if method not in self._methods:
            raise ToolError("unknown_method", f"The game has no method '{method}'.")
        result = self._methods[method](**params)
        return await result if inspect.isawaitable(result) else result

    async def _send(self, stream: SocketStream, data: bytes) -> None:
        if (lock := self._connections.get(stream)) is not None:
            with suppress(*_GONE):
                async with lock:
                    await stream.send(data)

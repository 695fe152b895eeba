"""Serving a port, for a game that connects to us, and reading an HTTP answer of bounded size."""

import socket
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import anyio
from anyio.abc import SocketAttribute, SocketStream
from anyio.streams.stapled import MultiListener

from gamemcp._base.errors import ToolError

if TYPE_CHECKING:
    import httpx2

__all__ = ["read_body", "serve_connections"]

_RETRY_SECONDS = 0.05


async def read_body(response: "httpx2.Response", limit: int, subject: str) -> bytes:
    """The unpacked body of a streamed response. Raises ToolError as soon as it is known to exceed `limit` bytes.

    Args:
        subject: Who sent it, as the subject of a sentence.
    """
    message = f"{subject} sent more than {limit / 2**20:g} MB, which is the limit. Ask for less."
    too_large = ToolError("reply_too_large", message, cause="environment")
    announced = response.headers.get("content-length", "")
    if announced.isdecimal() and int(announced) > limit:
        raise too_large
    body = bytearray()
    async for part in response.aiter_bytes():
        body += part
        if len(body) > limit:
            raise too_large
    return bytes(body)


async def serve_connections(
    listener: MultiListener[SocketStream], handle: Callable[[SocketStream], Awaitable[None]]
) -> None:
    """Run `handle` in a task for each connection, and then close the connection. Goes on until it is cancelled.

    Unlike `listener.serve`, it outlives a failed accept, and can be cancelled while a peer is connecting.

    Args:
        listener: From `anyio.create_tcp_listener`. The caller closes it.
        handle: An exception from it ends all connections and is raised here, in a group.
    """

    async def serve(stream: SocketStream) -> None:
        async with stream:
            await handle(stream)

    async def accept_forever(listening: socket.socket) -> None:
        while True:
            if (stream := await _accept(listening)) is not None:
                group.start_soon(serve, stream)

    async with anyio.create_task_group() as group:
        for address in listener.listeners:
            group.start_soon(accept_forever, address.extra(SocketAttribute.raw_socket))


async def _accept(listening: socket.socket) -> SocketStream | None:
    # asyncio's own accept, cancelled as a peer arrives, raises inside the loop and leaves that peer hanging.
    await anyio.wait_readable(listening)
    try:
        connection, _ = listening.accept()
    except OSError:
        # Windows and macOS fail an accept whose peer has already gone, and programs probe by hanging up at once.
        await anyio.sleep(_RETRY_SECONDS)
        return None
    try:
        return await SocketStream.from_socket(connection)
    except (OSError, ValueError):
        connection.close()
        return None

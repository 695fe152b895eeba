"""Holding the editor port, and serving the gateway protocol to other programs."""

import contextlib
import math
import re
from collections.abc import Callable

import anyio
from anyio.abc import SocketStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from anyio.streams.stapled import MultiListener

from gamemcp.sockets import serve_connections
from gamemcp_tts.link import wire
from gamemcp_tts.link.hub import Client, Hub
from gamemcp_tts.link.wire import Message
from gamemcp_tts.settings import TtsSettings

SILENCE_SECONDS = 12.0
MAX_BACKLOG_BYTES = wire.MAX_MESSAGE_BYTES
_MAX_QUEUED_FRAMES = 1000
_FAREWELL_SECONDS = 1.0
_HTTP_REQUEST = re.compile(rb"[A-Z]+ \S+ HTTP/")


class Gateway:
    """Serves ports that are already bound, until a client asks for `shutdown`."""

    def __init__(self, settings: TtsSettings) -> None:
        self.hub = Hub(settings.host, settings.command_port)
        self.released = anyio.Event()
        self._hello = {
            "type": "hello",
            "version": 1,
            "editorPort": settings.editor_port,
            "commandPort": settings.command_port,
            "server": wire.OUR_NAME,
        }

    async def serve(self, editor: MultiListener[SocketStream], control: MultiListener[SocketStream] | None) -> None:
        async with anyio.create_task_group() as group:
            group.start_soon(serve_connections, editor, self._hear_game)
            if control is not None:
                group.start_soon(serve_connections, control, self._serve_client)
            await self.released.wait()
            await self.say_farewell()
            group.cancel_scope.cancel()

    async def say_farewell(self) -> None:
        """Tell other game-mcp servers that the port was given up on purpose, or one of them would take it."""
        ours = [client for client in self.hub.clients[1:] if str(client.id).startswith(wire.OUR_NAME)]
        for client in ours:
            client.deliver({"type": "shutdown"})
        with anyio.move_on_after(_FAREWELL_SECONDS):
            while any(client in self.hub.clients for client in ours):
                await anyio.sleep(0.01)

    async def _hear_game(self, stream: SocketStream) -> None:
        try:
            if (message := await wire.receive_from_game(stream)) is not None:
                self.hub.dispatch(message)
        except wire.TooLargeError as error:
            self.hub.report_too_large(error.address)

    async def _serve_client(self, stream: SocketStream) -> None:
        await _Connection(stream, self.hub, self.released.set).serve(self._hello)


class _Connection:
    """One client. Reading, writing and forwarding run apart, so that a slow one of them holds up nothing else."""

    def __init__(self, stream: SocketStream, hub: Hub, release: Callable[[], None]) -> None:
        self._stream = stream
        self._hub = hub
        self._release = release
        self._client = Client(self._deliver)
        self._outbox, self._unsent = anyio.create_memory_object_stream[bytes](math.inf)
        self._backlog = 0
        self._reading = anyio.CancelScope(deadline=anyio.current_time() + SILENCE_SECONDS)

    async def serve(self, hello: Message) -> None:
        queue, queued = anyio.create_memory_object_stream[Message](_MAX_QUEUED_FRAMES)
        self._deliver(hello)
        async with anyio.create_task_group() as group:
            group.start_soon(self._write)
            group.start_soon(self._forward, queued)
            try:
                with queue, self._outbox, self._reading, contextlib.suppress(wire.TooLargeError):
                    await self._read(queue)
            finally:
                self._hub.leave(self._client)
            # A command from a client that hung up at once still goes out.
            group.cancel_scope.deadline = anyio.current_time() + SILENCE_SECONDS

    async def _read(self, queue: MemoryObjectSendStream[Message]) -> None:
        async for line in wire.lines(self._stream):
            if _HTTP_REQUEST.match(line):
                # Any web page can post to a loopback port, and its body must not be taken for frames.
                return
            frame = wire.decode(line)
            match frame:
                case None:
                    self._deliver({"type": "error", "message": "Invalid JSON"})
                case {"type": "heartbeat"}:
                    self._reading.deadline = anyio.current_time() + SILENCE_SECONDS
                    self._deliver({"type": "heartbeat"})
                case {"type": "register"}:
                    self._hub.register(self._client, frame)
                case {"type": "executeLua" | "command"}:
                    await queue.send(frame)
                case {"type": "shutdown"}:
                    self._release()
                case _:
                    self._deliver({"type": "error", "message": "Unknown control message type"})

    async def _forward(self, queued: MemoryObjectReceiveStream[Message]) -> None:
        with queued:
            async for frame in queued:
                await self._hub.forward(self._client, frame)

    async def _write(self) -> None:
        with self._unsent, contextlib.suppress(*wire.STREAM_ERRORS):
            async for line in self._unsent:
                await self._stream.send(line)
                self._backlog -= len(line)

    def _deliver(self, frame: Message) -> None:
        if self._backlog > MAX_BACKLOG_BYTES:
            self._reading.cancel()
            return
        with contextlib.suppress(*wire.STREAM_ERRORS, RecursionError):
            line = wire.encode(frame)
            self._outbox.send_nowait(line)
            self._backlog += len(line)

"""Choosing the way to the game: join a gateway, be one, or hold the editor port alone.

Whichever it is, the bridge above sees the same gateway frames.
"""

import contextlib
import os
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Literal

import anyio
from anyio.abc import SocketStream
from anyio.streams.stapled import MultiListener

from gamemcp import NextAction, ToolError
from gamemcp_tts.link import wire
from gamemcp_tts.link.gateway import Gateway
from gamemcp_tts.link.hub import Client
from gamemcp_tts.link.wire import Message
from gamemcp_tts.settings import TtsSettings

HEARTBEAT_SECONDS = 2.0
HELLO_SECONDS = 5.0
_ATTEMPTS = 3


class Route:
    """Makes one link at a time, and remembers between them whether the port may be taken.

    Attributes:
        released: The port was given up, by us or by an editor, so it is not taken until this is cleared.
        keeps_fetches_private: Asking for the scripts does not make an editor rewrite its files.
    """

    post: Callable[[Message], Awaitable[None]]

    def __init__(self, settings: TtsSettings, on_frame: Callable[[Message], None]) -> None:
        self.role: Literal["client", "host", "direct"] | None = None
        self.released = False
        self.keeps_fetches_private = True
        self.gateway: Gateway | None = None
        self._settings = settings
        self._on_frame = on_frame
        client_id = f"{wire.OUR_NAME}-{os.getpid()}-{secrets.token_hex(3)}"
        self._registration = {"type": "register", "clientId": client_id, "routeTag": wire.ROUTE_TAG}

    async def run(self, ready: Callable[[], None]) -> None:
        """Lives as long as the link does."""
        settings = self._settings
        try:
            # More than once, as another program may become the gateway between our looking and our binding.
            for attempt in range(_ATTEMPTS):
                await anyio.sleep(0.05 * attempt)
                if settings.mode != "direct" and await self._join(ready):
                    return
                self._check_may_hold()
                if await self._hold(ready):
                    return
            raise _port_taken(settings.gateway_port, "Close it, or set tts.mode to direct.")
        finally:
            self.role = self.gateway = None

    async def _join(self, ready: Callable[[], None]) -> bool:
        try:
            stream = await wire.dial(self._settings.host, self._settings.gateway_port)
        except ConnectionRefusedError:
            return False
        writing = anyio.Lock(fast_acquire=True)

        async def post(frame: Message) -> None:
            async with writing:
                await stream.send(wire.encode(frame))

        async with stream:
            frames = (wire.decode(line) or {} async for line in wire.lines(stream))
            if not await self._greet(frames, post):
                return False
            self.role, self.post = "client", post
            ready()
            try:
                await self._follow(frames)
            finally:
                # Only our own gateway says when it goes on request. An editor's may just have been released.
                self.released |= not self.keeps_fetches_private
        raise ToolError("connection_lost", "The gateway closed the connection.", cause="environment")

    async def _greet(self, frames: AsyncIterator[Message], post: Callable[[Message], Awaitable[None]]) -> bool:
        """False if the peer hung up, as a gateway does while it shuts down."""
        with anyio.move_on_after(HELLO_SECONDS):
            hello = await anext(frames, None)
            if hello is None:
                return False
            if hello.get("type") == "hello":
                self.keeps_fetches_private = hello.get("server") == wire.OUR_NAME
                await post(self._registration)
                async for frame in frames:
                    if frame.get("type") == "registered":
                        return True
                    if frame.get("type") == "error":
                        message = f"The gateway refused us: {wire.text_of(frame, 'message')[:200]}. Restart it."
                        raise ToolError("gateway_refused", message, cause="environment")
                return False
        raise _port_taken(self._settings.gateway_port, "It is no gateway. Close it, or set tts.mode to direct.")

    async def _follow(self, frames: AsyncIterator[Message]) -> None:
        async with anyio.create_task_group() as group:
            group.start_soon(self._beat)
            async for frame in frames:
                if frame.get("type") == "shutdown":
                    self.released = True
                    break
                self._on_frame(frame)
            group.cancel_scope.cancel()

    async def _beat(self) -> None:
        while True:
            await anyio.sleep(HEARTBEAT_SECONDS)
            await self.post({"type": "heartbeat"})

    def _check_may_hold(self) -> None:
        settings = self._settings
        if settings.mode == "client" or not settings.is_local:
            why = "tts.mode is client" if settings.is_local else "tts.host is another machine"
            message = f"No gateway answers at {settings.host}:{settings.gateway_port}, and {why}. Start the gateway."
            raise ToolError("no_gateway", message, cause="environment")
        if self.released:
            raise _released()

    async def _hold(self, ready: Callable[[], None]) -> bool:
        """False if the gateway's port is taken."""
        settings = self._settings
        async with contextlib.AsyncExitStack() as stack:
            control = None
            if settings.mode == "auto" and (control := await self._listen(stack, settings.gateway_port)) is None:
                return False
            if (editor := await self._listen(stack, settings.editor_port)) is None:
                advice = "It is probably an editor without a gateway. Close it, or switch it to gateway mode."
                raise _port_taken(settings.editor_port, advice)
            self.gateway = gateway = Gateway(settings)
            ourselves = Client(self._on_frame)
            gateway.hub.register(ourselves, self._registration)
            self.role, self.post = "host" if control else "direct", partial(gateway.hub.forward, ourselves)
            self.keeps_fetches_private = True
            ready()
            await gateway.serve(editor, control)
            self.released = True
        raise _released()

    async def _listen(self, stack: contextlib.AsyncExitStack, port: int) -> MultiListener[SocketStream] | None:
        try:
            # anyio binds exclusively on Windows, where a shared bind would succeed and then hear nothing.
            listener = await anyio.create_tcp_listener(local_host=self._settings.host, local_port=port)
        except OSError:
            return None
        return await stack.enter_async_context(listener)


def _port_taken(port: int, advice: str) -> ToolError:
    return ToolError("port_in_use", f"Another program holds port {port}. {advice}", cause="environment")


def _released() -> ToolError:
    return ToolError(
        "port_released",
        "The editor port was released, or the editor that shared it has closed, and no gateway answers now. Unless the "
        "user wants the port for another program, call games_connect to take it.",
        cause="state",
        next_actions=[NextAction("games_connect", "Take the editor port.", {"gameId": "tts"})],
    )

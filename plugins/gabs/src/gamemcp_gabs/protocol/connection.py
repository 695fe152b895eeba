"""One TCP connection to a game, from dialling to the welcome and on to its end."""

import asyncio
import contextlib
import socket
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, cast

import anyio

from gamemcp import ToolError, __version__
from gamemcp_gabp import _wire as wire
from gamemcp_gabs import system
from gamemcp_gabs.launch.ports import LOOPBACK, dial_seconds
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.state.records import Endpoint

# A frame that stops coming for this long was cut. One that trickles for ten times as long has the wrong length.
FRAME_SILENCE_SECONDS = 3.0
# How long a connection that we have finished with is held open for the answers that it is owed.
LINGER_SECONDS = 8.0
_LIB_GAB_LINGER_SECONDS = 600.0
_LAST_ANSWER_SECONDS = 1.0
_LIB_GAB_CHANNELS = {"system/status", "system/log"}
_SPEC_AND_LIB_GAB_BAD_TOKEN = (wire.BAD_TOKEN, -31000)
_SPEC_AND_LIB_GAB_NO_TOOL = (wire.TOOL_NOT_FOUND, -31002)


class Connection(asyncio.Protocol):
    """A protocol rather than a stream: a frame is written whole or not at all, and an answer needs no reader task.

    Lib.GAB aborts its game when it cannot send an answer. So a connection that is over for us lingers until the game
    has answered all that it was asked.

    Attributes:
        welcome: The game's answer to `session/hello`.
        ended: Gives the reason once the connection is over.
        closed: Done once the socket is, which may be later.
    """

    def __init__(self, game_id: str, deliver: Callable[[wire.Message], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self.welcome: dict[str, Any] = {}
        self.ended: asyncio.Future[ToolError] = self._loop.create_future()
        self.closed: asyncio.Future[None] = self._loop.create_future()
        self._unanswered: dict[str, str] = {}
        self._is_garbled = False
        self._game_id = game_id
        self._deliver = deliver
        self._reader = wire.FrameReader()
        self._asked: dict[str, asyncio.Future[wire.Message]] = {}
        self._frame_began: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._transport: asyncio.Transport

    async def greet(self, endpoint: Endpoint, launch_id: str) -> None:
        client = {"name": "game-mcp", "version": __version__}
        hello = {"token": endpoint.token, "bridgeVersion": __version__, "platform": system.NAME, "launchId": launch_id}
        response = await self.ask("session/hello", hello | {"clientInfo": client})
        if response.get("error") is None:
            self.welcome = as_object(response.get("result"))
        elif as_object(response["error"]).get("code") in _SPEC_AND_LIB_GAB_BAD_TOKEN:
            message = (
                f"The bridge on port {endpoint.port} refused the token. It may be left from an earlier launch, or "
                "have its token from a launcher that kept an old environment: end both, then start the game again."
            )
            raise outcome("stale_bridge_credential", self._game_id, message)
        else:
            raise refusal(response["error"])

    def offers(self, kind: str) -> list[str]:
        """The `methods` or `events` that the game advertised."""
        listed = as_object(self.welcome.get("capabilities")).get(kind)
        return (
            list(dict.fromkeys(name for name in listed if name and isinstance(name, str)))
            if isinstance(listed, list)
            else []
        )

    @property
    def is_lib_gab(self) -> bool:
        """It does not name itself, but every game on it has these channels, and no limits."""
        return set(self.offers("events")) >= _LIB_GAB_CHANNELS and not self.limit("maxConcurrentRequests")

    @property
    def awaits_a_call(self) -> bool:
        return "tools/call" in self._unanswered.values()

    def limit(self, name: str) -> int | None:
        value = as_object(as_object(self.welcome.get("capabilities")).get("limits")).get(name)
        return value if type(value) is int and value > 0 else None

    def send(self, request_id: str, method: str, params: Mapping[str, Any]) -> None:
        try:
            frame = wire.encode_frame(wire.envelope("request", request_id, method=method, params=params))
        except (ValueError, RecursionError) as error:
            raise _not_sent("invalid_argument", f"The arguments cannot be sent: {error}.") from None
        if (limit := self.limit("maxMessageSize")) and len(frame) - frame.index(b"{") > limit:
            raise _not_sent("invalid_argument", f"{self._game_id} takes at most {limit} bytes in one call.")
        if self._transport.get_write_buffer_size() > wire.MAX_FRAME_BYTES:
            raise _not_sent("game_busy", f"{self._game_id} has stopped reading its calls. Check games_status.")
        self._unanswered[request_id] = method
        self._transport.write(frame)

    async def ask(self, method: str, params: Mapping[str, Any]) -> wire.Message:
        """The whole response to a request of the handshake."""
        request_id = wire.envelope("request")["id"]
        answer: asyncio.Future[wire.Message] = self._loop.create_future()
        self._asked[request_id] = answer
        self.send(request_id, method, params)
        either: list[asyncio.Future[Any]] = [answer, self.ended]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise self.ended.result()
        return answer.result()

    def close(self) -> None:
        self._end("connection_lost", "it was closed")

    def abort(self) -> None:
        """Close the socket now, whatever is unanswered."""
        self.close()
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._unanswered.clear()
        self.closed.set_result(None)
        cut = " in the middle of a frame" if self._reader.mid_frame else ""
        self._end("connection_lost", f"the game closed it{cut}")
        if self._timer is not None:
            self._timer.cancel()

    def data_received(self, data: bytes) -> None:
        if self._is_garbled:
            return
        try:
            for message in self._reader.feed(data):
                self._frame_began = None
                self._route(message)
        except wire.FrameError as error:
            self._give_up_on(str(error))
        if self.ended.done():
            if not self._unanswered:
                self._transport.abort()
        elif self._reader.mid_frame:
            if sys.platform == "linux":
                # Lib.GAB's socket holds a body back until its header is acknowledged, which would take 40 ms.
                self._transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            self._frame_began = self._frame_began or time.monotonic()
            left = min(FRAME_SILENCE_SECONDS, self._frame_began + 10 * FRAME_SILENCE_SECONDS - time.monotonic())
            self._set_timer(left, lambda: self._give_up_on("a cut frame"))
        elif self._timer is not None:
            self._timer.cancel()

    def _route(self, message: wire.Message) -> None:
        if message.get("v", wire.VERSION) != wire.VERSION:
            raise wire.FrameError(f"a message of version {str(message['v'])[:20]!r}, not {wire.VERSION}")
        if message.get("type") == "response":
            if not isinstance(message.get("id"), str):
                raise wire.FrameError("a response without an id")
            self._unanswered.pop(message["id"], None)
            if (asked := self._asked.pop(message["id"], None)) is not None:
                asked.set_result(message)
                return
        elif message.get("type") not in ("event", "request"):
            raise wire.FrameError("a message that is neither a response nor an event")
        if not self.ended.done():
            self._deliver(message)

    def _give_up_on(self, sent: str) -> None:
        self._is_garbled = True
        self._end("protocol_error", f"the game sent {sent}")

    def _end(self, code: str, reason: str) -> None:
        if self.ended.done():
            return
        self.ended.set_result(ToolError(code, f"The link to {self._game_id} was dropped: {reason}.", cause="game"))
        # In a garbled stream the answers cannot be seen, and a bridge that serves one client would be kept waiting.
        may_abort = self.limit("maxConcurrentRequests") or (self._is_garbled and not self.is_lib_gab)
        if may_abort or not self._unanswered:
            self._transport.abort()
            return
        self._set_timer(
            LINGER_SECONDS if self.welcome and not self.is_lib_gab else _LIB_GAB_LINGER_SECONDS, self._transport.abort
        )
        if not self.awaits_a_call:
            # Any other request is answered before the game reads on, so it can be told now that we have left.
            with contextlib.suppress(OSError):
                self._transport.write_eof()

    def _set_timer(self, seconds: float, action: Callable[[], None]) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, action)


class Connections:
    """Makes one game's connections, and keeps each until its socket is closed."""

    def __init__(self) -> None:
        self._open: set[Connection] = set()

    async def open(
        self, game_id: str, endpoint: Endpoint, launch_id: str, deliver: Callable[[wire.Message], None]
    ) -> Connection:
        connection = Connection(game_id, deliver)
        refused = outcome("not_connected", game_id, f"Nothing listens on port {endpoint.port}.")
        try:
            with anyio.fail_after(dial_seconds()):
                loop = asyncio.get_running_loop()
                transport, _ = await loop.create_connection(lambda: connection, LOOPBACK, endpoint.port)
        except OSError:
            raise refused from None
        self._open.add(connection)
        connection.closed.add_done_callback(lambda _closed: self._open.discard(connection))
        try:
            # Dialling a closed port in the system's own range can connect the socket to itself.
            if transport.get_extra_info("sockname") == transport.get_extra_info("peername"):
                raise refused
            await connection.greet(endpoint, launch_id)
        except BaseException:
            connection.close()
            raise
        return connection

    async def finish(self) -> None:
        """For the end of the server: give the game a last, bounded time to answer."""
        remaining = list(self._open)
        try:
            for connection in remaining:
                connection.close()
            if remaining:
                seconds = LINGER_SECONDS if any(item.awaits_a_call for item in remaining) else _LAST_ANSWER_SECONDS
                await asyncio.wait([connection.closed for connection in remaining], timeout=seconds)
        finally:
            for connection in remaining:
                connection.abort()


def as_object(value: Any) -> dict[str, Any]:
    """Bridges are sloppy, and one odd field should not cost the whole answer."""
    return value if isinstance(value, dict) else {}


def refusal(error: Any) -> ToolError:
    """A GABP error, with its own code and data."""
    fields = error if isinstance(error, dict) else {"message": error}
    message = str(fields.get("message") or "The game refused the call without saying why.")
    details = {"gabpCode": fields.get("code")} | ({} if fields.get("data") is None else {"data": fields["data"]})
    if fields.get("code") in _SPEC_AND_LIB_GAB_NO_TOOL:
        return ToolError("tool_not_found", message, executed=False, details=details)
    if fields.get("code") == wire.INVALID_PARAMS:
        return ToolError("invalid_argument", message, details=details)
    return ToolError("game_error", message, cause="game", details=details)


def _not_sent(code: str, message: str) -> ToolError:
    return ToolError(code, message, cause="game" if code == "game_busy" else "call", executed=False)

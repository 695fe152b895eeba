"""The ready-made bridge: one JSON object per line, over TCP. docs/plugins.md describes the protocol."""

import json
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import anyio
from anyio.abc import SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from gamemcp._base.errors import CauseClass, NextAction, ToolError
from gamemcp._base.results import encode_json
from gamemcp._transport.bridge import Bridge

PROTOCOL = 1
MAX_LINE_BYTES = 256 * 1024 * 1024
_HELLO_ID = 0
_CHECK_SECONDS = 2.0


@dataclass(frozen=True)
class Endpoint:
    """Where a game listens, and the token that it expects in `hello`."""

    host: str
    port: int
    token: str | None = None


class JsonLinesBridge(Bridge):
    """Talks to a game that listens on a TCP port. Give it the port, or override `locate`.

    Attributes:
        greeting: The game's answer to the latest `hello`.
    """

    def __init__(
        self,
        port: int | None = None,
        *,
        host: str = "127.0.0.1",
        token: str | None = None,
        connect_timeout: float = 5.0,
        request_timeout: float = 30.0,
        auto_reconnect: bool = False,
    ) -> None:
        super().__init__(
            connect_timeout=connect_timeout, request_timeout=request_timeout, auto_reconnect=auto_reconnect
        )
        self.greeting: Any = None
        self._endpoint = None if port is None else Endpoint(host, port, token)
        self._hello: dict[str, Any] = {}
        # Lines not yet written, by request id. A request cancelled while here has surely not run.
        self._outbox: dict[Any, bytes] = {}
        self._outbox_filled: anyio.Event | None = None

    async def locate(self) -> Endpoint:
        """Where to connect. Called before each connection, so an override can find or launch the game."""
        if self._endpoint is None:
            raise TypeError("JsonLinesBridge needs a port, or an override of locate()")
        return self._endpoint

    async def check(self) -> None:
        await self.connect()
        await self.request("hello", self._hello, timeout=_CHECK_SECONDS)

    async def run_link(self, ready: Callable[[], None]) -> None:
        endpoint = await self.locate()
        try:
            stream = await anyio.connect_tcp(endpoint.host, endpoint.port)
        except OSError as error:
            message = f"Nothing accepts connections at {endpoint.host}:{endpoint.port}. Start {self.game.name}."
            raise ToolError("not_connected", message, cause="environment") from error
        async with stream, anyio.create_task_group() as group:
            self._hello = {"protocol": PROTOCOL, "token": endpoint.token}
            await stream.send(_line({"id": _HELLO_ID, "method": "hello", "params": self._hello}))
            group.start_soon(self._write_lines, stream)
            lines = BufferedByteReceiveStream(stream)
            while True:
                self._receive(await self._read_message(lines), ready)

    async def send(self, request_id: Any, method: str, params: Mapping[str, Any]) -> None:
        self._post(request_id, {"id": request_id, "method": method, "params": params})

    def withdraw(self, request_id: Any) -> bool:
        if self._outbox.pop(request_id, None) is not None:
            return True
        if self.state == "connected":
            self._post(("cancel", request_id), {"cancel": request_id})
        return False

    def _post(self, key: Any, message: Mapping[str, Any]) -> None:
        self._outbox[key] = _line(message)
        if self._outbox_filled is not None:
            self._outbox_filled.set()

    async def _write_lines(self, stream: SocketStream) -> None:
        """The only writer, so that a cancelled call never leaves half a line on the wire."""
        while True:
            if not self._outbox:
                self._outbox_filled = anyio.Event()
                await self._outbox_filled.wait()
            lines, self._outbox = self._outbox, {}
            if lines:
                await stream.send(b"".join(lines.values()))

    async def _read_message(self, lines: BufferedByteReceiveStream) -> dict[str, Any]:
        try:
            while not (line := await lines.receive_until(b"\n", MAX_LINE_BYTES)).strip():
                pass
            message = json.loads(line)
        except anyio.DelimiterNotFound:
            raise self._garbled(f"a line of more than {MAX_LINE_BYTES >> 20} MB") from None
        except (ValueError, RecursionError):
            raise self._garbled(f"a line that is not JSON ({line[:60]!r})") from None
        if not isinstance(message, dict):
            raise self._garbled("a line that is not a JSON object")
        return message

    def _receive(self, message: dict[str, Any], ready: Callable[[], None]) -> None:
        if "event" in message:
            self.game.events.emit(str(message.pop("event")), str(message.pop("text", "")), **message)
            return
        request_id = message.get("id")
        if not isinstance(request_id, int | float):
            raise self._garbled("a message with neither an event nor a numeric id")
        error = None if message.get("error") is None else _game_error(message["error"])
        if request_id == _HELLO_ID:
            if error is not None:
                raise error
            self.greeting = message.get("result")
            ready()
        elif error is not None:
            self.reject(request_id, error)
        else:
            self.resolve(request_id, message.get("result"))

    def _garbled(self, what: str) -> ToolError:
        return ToolError("protocol_error", f"{self.game.name} sent {what}, so the link was dropped.", cause="game")


def _line(message: Mapping[str, Any]) -> bytes:
    return encode_json(message) + b"\n"


def _game_error(error: Any) -> ToolError:
    fields = dict(error) if isinstance(error, dict) else {"message": error}
    cause = fields.pop("causeClass", None)
    actions = fields.pop("nextActions", None)
    return ToolError(
        str(fields.pop("code", "game_error")),
        str(fields.pop("message", "The game refused the call without saying why.")),
        cause=cause if cause in typing.get_args(CauseClass) else "game",
        next_actions=[
            NextAction(str(action["tool"]), str(action.get("reason", "")), action.get("arguments") or {})
            for action in (actions if isinstance(actions, list) else ())
            if isinstance(action, dict) and "tool" in action and isinstance(action.get("arguments") or {}, dict)
        ],
        details=fields,
    )

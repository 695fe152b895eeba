"""The game's end of game-mcp's JSON-lines bridge, on the standard library alone. Copy it into your game.

    bridge = GameBridge({"state": lambda: {"score": score}})
    bridge.poll()  # Each frame. Methods run here, on the game's own thread.

It listens only when game-mcp launched the game, or when it is given a port and a token.
"""

import hmac
import json
import os
import select
import socket
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

MAX_CLIENTS = 16
MAX_HELLO_BYTES = 4096
MAX_BUFFERED_BYTES = 64 * 1024 * 1024


class Refusal(Exception):
    """Raise it in a method to refuse the call. The assistant reads the message."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass
class _Client:
    trusted: bool = False
    closing: bool = False
    received: bytearray = field(default_factory=bytearray)
    unsent: bytearray = field(default_factory=bytearray)

    @property
    def longest_line(self) -> int:
        return MAX_BUFFERED_BYTES if self.trusted else MAX_HELLO_BYTES


class GameBridge:
    """`methods` has a function for each method. It gets the params as keywords, and returns JSON data."""

    def __init__(self, methods: Mapping[str, Callable[..., Any]], port: int = 0, token: str = "") -> None:
        self._methods = methods
        self._token = token or os.environ.get("GAME_BRIDGE_TOKEN", "")
        self._clients: dict[socket.socket, _Client] = {}
        self._listener: socket.socket | None = None
        if (port := port or int(os.environ.get("GAME_BRIDGE_PORT", 0))) and self._token:
            self._listener = socket.create_server(("127.0.0.1", port))
            self._listener.setblocking(False)

    @property
    def listening(self) -> bool:
        return self._listener is not None

    def emit(self, kind: str, text: str, **data: Any) -> None:
        """Send an event, which the assistant sees with its next result."""
        for client in self._clients.values():
            if client.trusted:
                client.unsent += _line({**data, "event": kind, "text": text})

    def poll(self, seconds: float = 0) -> None:
        """Answer what has come, waiting up to `seconds` for something to."""
        if self._listener is None:
            time.sleep(seconds)
            return
        writing = [connection for connection, client in self._clients.items() if client.unsent]
        readable = select.select([self._listener, *self._clients], writing, [], seconds)[0]
        for connection, client in list(self._clients.items()):
            try:
                if connection in readable:
                    self._read(connection, client)
                if client.unsent:
                    del client.unsent[: connection.send(client.unsent)]
            except BlockingIOError:
                pass
            except (OSError, ValueError, RecursionError):
                client.closing = True
            if client.closing or len(client.unsent) > MAX_BUFFERED_BYTES:
                self._drop(connection)
        if self._listener in readable:
            self._accept(self._listener)

    def _accept(self, listener: socket.socket) -> None:
        try:
            connection, _ = listener.accept()
            connection.setblocking(False)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:
            return
        self._clients[connection] = _Client()
        if len(self._clients) > MAX_CLIENTS:
            self._drop(next(each for each, client in self._clients.items() if not client.trusted))

    def _drop(self, connection: socket.socket) -> None:
        del self._clients[connection]
        connection.close()

    def _read(self, connection: socket.socket, client: _Client) -> None:
        data = connection.recv(1 << 20)
        client.closing = not data
        client.received += data
        if b"\n" in data:
            *lines, client.received = client.received.split(b"\n")
            for line in lines:
                client.closing |= len(line) > client.longest_line
                if line.strip() and not client.closing:
                    self._handle(client, json.loads(line))
        if len(client.received) > client.longest_line:
            client.closing = True

    def _handle(self, client: _Client, request: Any) -> None:
        if not isinstance(request, dict) or not isinstance(params := request.get("params", {}), dict):
            raise ValueError("not a request")
        method = request.get("method")
        # A line with no method is a cancellation, which comes too late here.
        if client.trusted and method is None:
            return
        try:
            answer = _line({"id": request.get("id"), "result": self._run(client, str(method), params)})
        except Refusal as refusal:
            answer = _line({"id": request.get("id"), "error": {"code": refusal.code, "message": str(refusal)}})
        except Exception as error:
            traceback.print_exc()
            answer = _line({"id": request.get("id"), "error": {"code": "game_error", "message": repr(error)}})
        client.unsent += answer

    def _run(self, client: _Client, method: str, params: dict[str, Any]) -> Any:
        if method == "hello":
            client.trusted = hmac.compare_digest(ascii(params.get("token")), ascii(self._token))
        if not client.trusted:
            client.closing = True
            raise Refusal("bad_token", "The token is wrong.")
        if method == "hello":
            return {"protocol": 1}
        if method not in self._methods:
            raise Refusal("unknown_method", f"The game has no method '{method}'.")
        return self._methods[method](**params)


def _line(message: Mapping[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"

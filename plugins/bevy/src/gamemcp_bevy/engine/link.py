"""The engine's end of the link: JSON lines on a loopback port, for whoever knows the token."""

import contextlib
import hmac
import json
import logging
import socket
import threading
from collections import deque
from typing import Any, BinaryIO

from pydantic_core import to_json

from gamemcp import ToolError
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.formats.files import noting_reads
from gamemcp_bevy.engine.registry import COMMANDS, Json

PROTOCOL = 1
_LONGEST_HELLO = 4096
_HELLO_SECONDS = 30

logger = logging.getLogger(__name__)


class Link:
    """Serves one server at a time: a new connection that says hello takes the place of the last."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._server: socket.socket | None = None
        self._sending = threading.RLock()
        self._early_events: deque[Json] = deque(maxlen=100)

    def serve(self, engine: Engine) -> None:
        """Start answering, on other threads."""
        threading.Thread(target=self._accept, args=(engine,), daemon=True).start()

    def emit(self, kind: str, text: str) -> None:
        with self._sending:
            if self._server is None:
                self._early_events.append({"event": kind, "text": text})
            else:
                self._send(self._server, {"event": kind, "text": text})

    def _accept(self, engine: Engine) -> None:
        while True:
            with contextlib.suppress(ConnectionError):
                peer, _ = self._listener.accept()
                threading.Thread(target=self._converse, args=(engine, peer), daemon=True).start()

    def _converse(self, engine: Engine, peer: socket.socket) -> None:
        running: dict[Any, Call] = {}
        with peer, peer.makefile("rb") as lines, contextlib.suppress(OSError, ValueError, RecursionError):
            if not self._greet(peer, lines):
                return
            for line in lines:
                message = json.loads(line)
                if "cancel" not in message:
                    self._dispatch(Call(engine), peer, message, running)
                elif call := running.get(message["cancel"]):
                    call.cancelled.set()
                del line, message  # A large request would otherwise stay until the next has been parsed.

    def _greet(self, peer: socket.socket, lines: BinaryIO) -> bool:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer.settimeout(_HELLO_SECONDS)
        match json.loads(lines.readline(_LONGEST_HELLO)):
            case {"id": request_id, "method": "hello", "params": {"token": str(token)}} if hmac.compare_digest(
                token.encode(), self._token.encode()
            ):
                peer.settimeout(None)
                with self._sending:
                    self._server = peer
                    self._send(peer, {"id": request_id, "result": {"protocol": PROTOCOL}})
                    while self._early_events:
                        self._send(peer, self._early_events.popleft())
                return True
            case {"id": request_id}:
                refusal = ToolError("unauthorized", "The first message must be hello, with the right token.")
                self._send(peer, {"id": request_id, "error": refusal.as_json()})
        return False

    def _dispatch(self, call: Call, peer: socket.socket, request: Json, running: dict[Any, Call]) -> None:
        command = COMMANDS.get(request["method"])

        def answer() -> None:
            try:
                if command is None:
                    raise ToolError("unknown_method", f"The engine has no command {request['method']!r}.")
                with noting_reads() as files:
                    result = command.run(call, request.get("params") or {})
                reads = {"files_read": list(files)} if files and command.is_a_tool else {}
                self._send(peer, {"id": request["id"], "result": result | reads})
            except BaseException as error:  # A Rust panic is not an Exception.
                self._send(peer, {"id": request["id"], "error": _describe(error, request["method"])})
            finally:
                running.pop(request["id"], None)

        if command is not None and command.background:
            running[request["id"]] = call
            threading.Thread(target=answer, daemon=True).start()
        else:
            answer()

    def _send(self, peer: socket.socket, message: Json) -> None:
        line = to_json(message, inf_nan_mode="strings") + b"\n"
        with self._sending, contextlib.suppress(OSError):
            peer.sendall(line)


def _describe(error: BaseException, method: str) -> Json:
    if isinstance(error, MemoryError):
        logger.error("%s ran out of memory", method, exc_info=error)
        message = "The engine ran out of memory. Close other programs, or try a smaller file, picture or world."
        error = ToolError("out_of_memory", message, cause="environment")
    elif not isinstance(error, ToolError):
        logger.error("%s failed", method, exc_info=error)
        message = f"{method} hit a bug in the engine ({type(error).__name__}: {error}). games_status names its log."
        error = ToolError("engine_error", message, cause="game")
    return error.as_json()

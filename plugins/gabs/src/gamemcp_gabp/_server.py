"""The GABP server that lives inside a game."""

import base64
import contextlib
import functools
import hmac
import inspect
import itertools
import os
import queue
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar

from . import _wire as wire
from ._peer import Peer
from ._tools import Tool, describe

F = TypeVar("F", bound=Callable[..., Any])
Work = Callable[[], Any]

# A client that is told no limit has to make its calls one at a time.
_CONCURRENT_REQUESTS = 64
_METHODS = (
    *("session/hello", "tools/list", "tools/call", "events/subscribe", "events/unsubscribe"),
    *("resources/list", "resources/read", "attention/current", "attention/ack"),
)


class GabpError(Exception):
    """Raise it in a tool to refuse a call. `data` is any JSON, and reaches the caller."""

    def __init__(self, message: str, data: Any = None, *, code: int = wire.TOOL_FAILED) -> None:
        super().__init__(message)
        self.data = data
        self.code = code


def image(data: bytes, mime_type: str = "image/png") -> dict[str, str]:
    """An encoded picture, to put anywhere in a tool's result."""
    return {"type": "image", "mimeType": mime_type, "data": base64.b64encode(data).decode()}


class Server:
    """Offers a game's tools, resources and events on a loopback port.

    Tools and resources run inside `pump`, on the thread that calls it, so they may touch the game's state freely.

    Args:
        name: The game's name.
        version: The game's version.
        channels: The channels that `emit` will use.
    """

    def __init__(self, name: str, version: str = "1.0", *, channels: Iterable[str] = ()) -> None:
        self._app = {"name": name, "version": version}
        self._sequences = {channel: itertools.count() for channel in (*channels, *wire.ATTENTION_CHANNELS)}
        self._tools: dict[str, Tool] = {}
        self._resources: dict[str, tuple[dict[str, str], Work]] = {}
        self._attention: dict[str, Any] | None = None
        self._alerts = itertools.count(1)
        self._waiting: queue.SimpleQueue[Work] = queue.SimpleQueue()
        self._peers: set[Peer] = set()
        self._lock = threading.RLock()
        self._listener: socket.socket | None = None
        self._token = b""

    def tool(self, name: str, *, tags: Iterable[str] = (), threaded: bool = False) -> Callable[[F], F]:
        """Offer a function, at any time. Its docstring and typed parameters describe it; it returns any JSON.

        Args:
            name: Such as `inventory/get`.
            tags: `read-only` marks a tool that changes nothing.
            threaded: Run each call at once in a thread of its own, instead of inside `pump`.
        """

        def register(function: F) -> F:
            self._tools[name] = Tool(function, describe(name, function, tags), threaded)
            return function

        return register

    def resource(self, uri: str, *, mime_type: str = "text/plain") -> Callable[[F], F]:
        """Offer a function without parameters as a resource. It returns text, bytes or any JSON."""

        def register(function: F) -> F:
            about = {"name": function.__name__, "description": inspect.getdoc(function) or ""}
            self._resources[uri] = ({"uri": uri, "mimeType": mime_type, **about}, function)
            return function

        return register

    def emit(self, channel: str, payload: Any) -> None:
        """Send an event to whoever subscribed. Any thread may call it, and it never waits for a client."""
        if channel not in self._sequences:
            raise ValueError(f"{channel!r} is not one of the channels that the Server was given")
        with self._lock:
            event = wire.envelope("event", channel=channel, seq=next(self._sequences[channel]), payload=payload)
            frame = wire.encode_frame(event)
            for peer in self._peers:
                if channel in peer.channels:
                    peer.send(frame)

    def ask_attention(
        self, summary: str, *, severity: Literal["info", "warning", "error", "fatal"] = "error", blocking: bool = True
    ) -> None:
        """Open the attention item, or add to the open one. If blocking, it holds calls until it is acknowledged."""
        with self._lock:
            sequence = next(self._alerts)
            earlier = self._attention or {}
            self._attention = {
                "attentionId": earlier.get("attentionId", f"attention-{sequence}"),
                "state": "open",
                "severity": severity,
                "blocking": blocking or earlier.get("blocking", False),
                "stateInvalidated": blocking or earlier.get("blocking", False),
                "summary": summary,
                "openedAtSequence": earlier.get("openedAtSequence", sequence),
                "latestSequence": sequence,
                "totalUrgentEntries": earlier.get("totalUrgentEntries", 0) + 1,
            }
            self.emit("attention/updated" if earlier else "attention/opened", self._attention)

    def start(self, port: int | None = None, token: str | None = None) -> int | None:
        """Listen, by default as GABP_SERVER_PORT and GABP_TOKEN say. Gives the port, or None if there is none."""
        if port is None:
            if not os.environ.get("GABP_SERVER_PORT"):
                return None
            port = int(os.environ["GABP_SERVER_PORT"])
        self._token = (token or os.environ.get("GABP_TOKEN", "")).encode()
        if not self._token:
            raise ValueError("a port needs a token: pass one, or set GABP_TOKEN")
        self._listener = socket.create_server(("127.0.0.1", port))
        threading.Thread(target=self._accept, args=[self._listener], name="gabp-accept", daemon=True).start()
        return int(self._listener.getsockname()[1])

    def pump(self, wait: float = 0) -> None:
        """Run the calls that have arrived. Call it once a frame. It waits up to `wait` seconds for the first."""
        with contextlib.suppress(queue.Empty):
            self._waiting.get(timeout=wait)()
            for _ in range(self._waiting.qsize()):
                self._waiting.get_nowait()()

    def close(self) -> None:
        """Stop listening, and hang up on every client."""
        if self._listener is not None:
            # On Linux only a shutdown wakes the thread that waits in accept().
            with contextlib.suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)
            self._listener.close()
        with self._lock:
            for peer in self._peers:
                peer.close()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, _ = listener.accept()
            except ConnectionError:
                continue
            except OSError:
                return
            threading.Thread(target=self._serve, args=[connection], name="gabp-read", daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        peer = Peer(connection)
        with self._lock:
            self._peers.add(peer)
        try:
            for message in peer.messages():
                self._schedule(peer, message)
                if not peer.authenticated:
                    break
        finally:
            with self._lock:
                self._peers.discard(peer)
            peer.close()

    def _schedule(self, peer: Peer, message: wire.Message) -> None:
        answer = functools.partial(self._answer, peer, message)
        params = message.get("params")
        method = message.get("method") if peer.authenticated and isinstance(params, dict) else None
        tool = self._tools.get(str(message["params"].get("name"))) if method == "tools/call" else None
        if tool is not None and tool.threaded:
            threading.Thread(target=answer, name="gabp-call", daemon=True).start()
        elif tool is not None or method == "resources/read":
            self._waiting.put(answer)
        else:
            answer()

    def _answer(self, peer: Peer, message: wire.Message) -> None:
        reply = functools.partial(wire.envelope, "response", str(message.get("id") or ""))
        try:
            try:
                frame = wire.encode_frame(reply(result=self._result(peer, message)))
            except GabpError as refusal:
                data = {} if refusal.data is None else {"data": refusal.data}
                error = {"code": refusal.code, "message": str(refusal) or "Refused.", **data}
                frame = wire.encode_frame(reply(error=error))
        except Exception as bug:
            error = {"code": wire.TOOL_FAILED, "message": f"{type(bug).__name__}: {bug}"}
            frame = wire.encode_frame(reply(error=error | {"data": {"traceback": traceback.format_exc()}}))
        peer.send(frame)

    def _result(self, peer: Peer, message: wire.Message) -> Any:
        if problem := wire.departure(message):
            raise GabpError(f"Not a GABP request: {problem}.", code=wire.INVALID_REQUEST)
        method, params = message.get("method"), message.get("params") or {}
        if method == "session/hello":
            return self._welcome(peer, str(params.get("token")))
        if not peer.authenticated:
            raise GabpError("Send session/hello first.", code=wire.NO_SESSION)
        match method:
            case "tools/list":
                return {"tools": [tool.descriptor for tool in list(self._tools.values())]}
            case "tools/call":
                # GABS sends the arguments as `parameters`.
                return self._call(params["name"], params.get("arguments") or params.get("parameters") or {})
            case "events/subscribe":
                known = [channel for channel in params.get("channels", ()) if channel in self._sequences]
                peer.channels.update(known)
                return {"subscribed": known}
            case "events/unsubscribe":
                known = [channel for channel in params.get("channels", ()) if channel in peer.channels]
                peer.channels.difference_update(known)
                return {"unsubscribed": known}
            case "resources/list":
                return {"resources": [about for about, _ in list(self._resources.values())]}
            case "resources/read":
                return self._read(str(params.get("uri")))
            case "attention/current":
                return {"attention": self._attention}
            case "attention/ack":
                return self._acknowledge(params["attentionId"])
        raise GabpError(f"There is no method {method}.", code=wire.METHOD_NOT_FOUND)

    def _welcome(self, peer: Peer, token: str) -> dict[str, Any]:
        peer.authenticated = hmac.compare_digest(token.encode(errors="replace"), self._token)
        if not peer.authenticated:
            raise GabpError("That is not this game's token.", code=wire.BAD_TOKEN)
        offered = {"methods": _METHODS, "events": list(self._sequences), "resources": list(self._resources)}
        capabilities = {**offered, "limits": {"maxConcurrentRequests": _CONCURRENT_REQUESTS}}
        welcome = {"agentId": self._app["name"], "app": self._app, "capabilities": capabilities, "schemaVersion": "1.0"}
        # `observed` is not in the specification, so only a launcher that asks for it is sent it.
        return welcome | ({"observed": _launch_context()} if "GABS_FORWARD_ENV" in os.environ else {})

    def _call(self, name: str, arguments: Any) -> Any:
        if name not in self._tools:
            raise GabpError(f"There is no tool {name}.", code=wire.TOOL_NOT_FOUND)
        function = self._tools[name].function
        try:
            inspect.signature(function).bind(**arguments)
        except TypeError as error:
            raise GabpError(f"{name}: {error}.", code=wire.INVALID_PARAMS) from None
        return function(**arguments)

    def _read(self, uri: str) -> dict[str, Any]:
        if uri not in self._resources:
            raise GabpError(f"There is no resource {uri}.", code=wire.RESOURCE_NOT_FOUND)
        about, function = self._resources[uri]
        content = function()
        if isinstance(content, bytes):
            return {"content": base64.b64encode(content).decode(), "mimeType": about["mimeType"], "encoding": "base64"}
        return {"content": content, "mimeType": about["mimeType"]}

    def _acknowledge(self, attention_id: str) -> dict[str, Any]:
        with self._lock:
            item = self._attention
            if item is not None and item["attentionId"] == attention_id:
                self._attention = None
                self.emit("attention/cleared", item | {"state": "cleared"})
            cleared = item is not self._attention
            return {"acknowledged": cleared, "attentionId": attention_id, "currentAttention": self._attention}


def _launch_context() -> dict[str, Any]:
    """What reached this process, for the launcher to compare with what it sent."""
    lists = f"{os.environ['GABS_FORWARD_ENV']},{os.environ.get('GABS_ABSENT_ENV', '')}"
    names = [name for name in lists.split(",") if name]
    return {
        "argv": sys.orig_argv or sys.argv,
        "cwd": str(Path.cwd()),
        "envValues": {name: os.environ[name] for name in names if name in os.environ},
        "envAbsent": [name for name in names if name not in os.environ],
    }

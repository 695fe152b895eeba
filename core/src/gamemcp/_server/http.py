"""MCP over HTTP: streamable HTTP at /mcp and legacy SSE at /sse."""

import contextlib
import hmac
import socket
import sys
from collections.abc import Iterator
from typing import Any

import anyio
import uvicorn
from mcp.server import Server
from mcp.server.sse import SseServerTransport
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from gamemcp import files
from gamemcp._base.errors import ToolError, config_error
from gamemcp._runtime.runtime import Runtime
from gamemcp._server.stdio import MAX_MESSAGE_BYTES
from gamemcp._server.tokens import choose_token, is_loopback, token_file

_LOOPBACK_NAMES = ["127.0.0.1", "localhost", "::1"]
_MESSAGES_PATH = "/messages/"


async def serve_http(
    server: Server[Any], runtime: Runtime, host: str, port: int, stop: anyio.Event, *, no_token: bool
) -> None:
    """Serve until `stop` is set. Port 0 picks a free one; the address is printed on stderr."""
    if no_token and not is_loopback(host):
        raise config_error(
            f"{host} can be reached from other machines, so it needs a bearer token. "
            "Leave out --no-token, or serve on 127.0.0.1."
        )
    token, origin = (None, "not needed") if no_token else await choose_token(runtime)
    with _listen(host, port) as listener, contextlib.ExitStack() as cleanup:
        if token is not None:
            runtime.secrets.add(token, "http_token")
            for_relays = token_file(runtime.folders, listener.getsockname()[1])
            files.write_atomic(for_relays, token, private=True, sync=False)
            cleanup.callback(for_relays.unlink, missing_ok=True)
        config = uvicorn.Config(
            _Application(server, host, token),
            # Not "auto", which would depend on what plugins have installed.
            http="h11",
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=1,
            # Clients reuse a connection for five idle seconds, so closing it at that moment would fail a call.
            timeout_keep_alive=75,
        )
        web = _Uvicorn(config)
        base = f"http://{_in_url(host)}:{listener.getsockname()[1]}"
        print(f"The bearer token is {origin}.", file=sys.stderr)
        print(f"Serving MCP at {base}/mcp (legacy SSE at {base}/sse)", file=sys.stderr, flush=True)
        async with anyio.create_task_group() as group:
            group.start_soon(web.serve, [listener])
            await stop.wait()
            web.should_exit = True


class _Uvicorn(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again once it has stopped, before the games are closed."""
        yield


class _Application:
    def __init__(self, server: Server[Any], host: str, token: str | None) -> None:
        security = _security(host)
        self._server = server
        self._token = token
        self._guard = TransportSecurityMiddleware(security)
        self._sse = SseServerTransport(_MESSAGES_PATH, security, MAX_MESSAGE_BYTES)
        self._streamable = server.streamable_http_app(
            transport_security=security, max_request_body_size=MAX_MESSAGE_BYTES
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := await self._refusal(Request(scope))) is not None:
            await refusal(scope, receive, send)
        elif scope.get("path") == "/sse" and scope.get("method") == "GET":
            async with self._sse.connect_sse(scope, receive, send) as (incoming, outgoing):
                await self._server.run(incoming, outgoing, self._server.create_initialization_options())
        elif scope.get("path") == _MESSAGES_PATH:
            await self._sse.handle_post_message(scope, receive, send)
        else:
            await self._streamable(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        if (refusal := await self._guard.validate_request(request)) is not None or not self._token:
            return refusal
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.encode("latin-1"), self._token.encode()):
            return None
        message = "Send the header 'Authorization: Bearer TOKEN'. The server says at its start where its token is."
        return PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})


def _security(host: str) -> TransportSecuritySettings:
    names = [*_LOOPBACK_NAMES, host]
    if not is_loopback(host):
        import psutil

        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
        for addresses in psutil.net_if_addrs().values():
            names += [item.address for item in addresses if item.family in (socket.AF_INET, socket.AF_INET6)]
    hosts = [f"{_in_url(name)}{port}" for name in names for port in ("", ":*")]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{name}" for name in hosts])


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        message = (
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another port, or use --connect to share it."
        )
        raise ToolError("listen_failed", message, cause="environment") from None
    # Accepted sockets inherit this. Without it an answer written in two parts waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

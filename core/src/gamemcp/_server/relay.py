"""`serve --connect`: a stdio server that passes everything to a game-mcp server running on HTTP."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

import anyio
import httpx2
import mcp_types as types
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server, ServerRequestContext

from gamemcp._base.errors import ToolError, describe, sole_exception
from gamemcp._base.folders import Folders
from gamemcp._base.logging import is_verbose
from gamemcp._base.version import __version__
from gamemcp._server.handlers import Page, log_messages
from gamemcp._server.protocol import Announcer, AnnouncingServer
from gamemcp._server.tokens import is_loopback, token_file

T = TypeVar("T")
Request = ServerRequestContext[Any]

_CONNECT_SECONDS = 10.0
_RELISTEN_SECONDS = 2.0


@asynccontextmanager
async def open_relay(url: str, token: str | None) -> AsyncIterator[Server[Any]]:
    """The shared server is spoken to without a session, so it can restart under a relay that keeps running."""
    if "://" not in url:
        url = f"http://{url}"
    if urlsplit(url).path in ("", "/"):
        url = f"{url.rstrip('/')}/mcp"
    address = urlsplit(url)
    if not token and is_loopback(address.hostname or ""):
        with suppress(OSError, ValueError):
            token = token_file(Folders.find(), address.port or 80).read_text(encoding="utf-8")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=timeout, trust_env=False))
        transport = streamable_http_client(
            url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
        )
        try:
            client = await stack.enter_async_context(Client(transport, cache=None, validate_tool_results=False))
        except Exception as error:
            message = (
                f"No game-mcp server answers at {url} ({describe(error)}). Start one with 'gamemcp serve --http PORT'. "
                "If it runs as another user or on another machine, set GAMEMCP_HTTP_TOKEN here to its token."
            )
            raise ToolError("not_connected", message, cause="environment") from None
        relay = _Relay(client, url)
        group = await stack.enter_async_context(anyio.create_task_group())
        group.start_soon(relay.pass_on_changes)
        server = relay.make_server()
        if is_verbose():
            server.middleware.append(log_messages)
        yield server
        group.cancel_scope.cancel()


class _Relay:
    def __init__(self, client: Client, url: str) -> None:
        self._client = client
        self._url = url
        self._announcer = Announcer()

    def make_server(self) -> Server[Any]:
        client, passed = self._client, self._passed
        return AnnouncingServer(
            "game-mcp",
            version=__version__,
            instructions=client.instructions,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=lambda _ctx, _page: passed(client.list_resources()),
            on_list_resource_templates=lambda _ctx, _page: passed(client.list_resource_templates()),
            on_read_resource=lambda _ctx, params: passed(client.read_resource(params.uri)),
            on_list_prompts=lambda _ctx, _page: passed(client.list_prompts()),
            on_get_prompt=lambda _ctx, params: passed(client.get_prompt(params.name, params.arguments)),
            on_subscriptions_listen=self._announcer.listen,
        )

    async def pass_on_changes(self) -> None:
        while True:
            # The stream ends in many ways when the shared server stops. Calls report that; here it is just retried.
            with suppress(Exception):
                async with self._client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        await self._announcer.announce()
            await anyio.sleep(_RELISTEN_SECONDS)

    async def _list_tools(self, ctx: Request, _page: Page) -> types.ListToolsResult:
        self._announcer.note_listing(ctx)
        return await self._passed(self._client.list_tools())

    async def _call_tool(self, ctx: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        progress = ctx.session.report_progress
        return await self._passed(self._client.call_tool(params.name, params.arguments, progress_callback=progress))

    async def _passed(self, request: Awaitable[T]) -> T:
        try:
            return await request
        except Exception as caught:
            error = sole_exception(caught)
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED:
                raise error from None
            message = f"The shared server at {self._url} did not answer ({describe(error)}). A call may have run."
            raise MCPError(types.INTERNAL_ERROR, f"{message} Check that it is still running.") from None

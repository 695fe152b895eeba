"""What the server and the relay both need from the SDK, for clients of either protocol era."""

from collections import OrderedDict
from contextlib import suppress
from typing import Any

import anyio
from mcp import MCPError, ServerSession
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

_MAX_SESSIONS = 256
_SEND_SECONDS = 1.0


class AnnouncingServer(Server[Any]):
    """Tells handshake clients that the tool list can change, which the SDK leaves off by default."""

    def create_initialization_options(
        self,
        notification_options: NotificationOptions | None = None,
        experimental_capabilities: dict[str, dict[str, Any]] | None = None,
        extensions: dict[str, dict[str, Any]] | None = None,
    ) -> InitializationOptions:
        options = notification_options or NotificationOptions(tools_changed=True)
        return super().create_initialization_options(options, experimental_capabilities, extensions)


class Announcer:
    """Says that the tool list changed: on a handshake client's session, and on a newer one's listen stream."""

    def __init__(self) -> None:
        self._bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._bus)
        self._sessions: OrderedDict[str | None, ServerSession] = OrderedDict()

    def note_listing(self, ctx: ServerRequestContext[Any]) -> None:
        """Remember a client that has listed the tools. The SDK has no public signal for its leaving, hence the cap."""
        if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            request = ctx.request
            key = request and (request.headers.get("mcp-session-id") or request.query_params.get("session_id"))
            self._sessions[key or None] = ctx.session
            while len(self._sessions) > _MAX_SESSIONS:
                self._sessions.popitem(last=False)

    async def announce(self) -> None:
        await self._bus.publish(ToolsListChanged())
        for session in list(self._sessions.values()):
            with (
                anyio.move_on_after(_SEND_SECONDS),
                suppress(MCPError, OSError, anyio.BrokenResourceError, anyio.ClosedResourceError),
            ):
                await session.send_tool_list_changed()

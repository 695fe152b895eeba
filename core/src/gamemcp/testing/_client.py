"""MCP clients for tests: one with the server in this process, one with it in a child process."""

from __future__ import annotations

import base64
import json
import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gamemcp._base.errors import sole_exception
from gamemcp._base.results import Media
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import Runtime, open_runtime

if TYPE_CHECKING:
    import mcp
    import mcp_types

Era = Literal["auto", "legacy"]


@dataclass(frozen=True)
class Reply:
    """A tool's result as the client received it.

    Attributes:
        text: The first text block.
        value: The same decoded, if it is JSON.
        media: Its pictures and sounds.
        events: The events that rode on it.
        dropped: How many more events there were.
        structured: Its structured content, if any.
    """

    text: str
    value: Any
    is_error: bool
    media: list[Media]
    events: list[dict[str, Any]]
    dropped: int
    structured: Any


class Client:
    """Wraps a connected `mcp.Client`, which is there as `mcp` for everything but calls.

    Attributes:
        runtime: The server's insides, if it runs in this process.
    """

    def __init__(self, client: mcp.Client, runtime: Runtime | None = None) -> None:
        self.mcp = client
        self.runtime = runtime

    async def call(self, tool: str, arguments: Mapping[str, Any] | None = None, /, **more: Any) -> Reply:
        """Call a tool, with its arguments as a mapping, as keywords or both."""
        return _reply(await self.mcp.call_tool(tool, {**(arguments or {}), **more}))

    async def ok(self, tool: str, arguments: Mapping[str, Any] | None = None, /, **more: Any) -> Any:
        """The value of a call that must succeed."""
        reply = await self.call(tool, arguments, **more)
        if reply.is_error:
            raise AssertionError(f"{tool} failed: {reply.text}")
        return reply.value

    async def fails(self, tool: str, arguments: Mapping[str, Any] | None = None, /, **more: Any) -> Any:
        """The value of a call that must fail, and not through a bug: usually `code`, `causeClass` and `message`."""
        reply = await self.call(tool, arguments, **more)
        if not reply.is_error or (isinstance(reply.value, dict) and reply.value.get("code") == "internal_error"):
            raise AssertionError(f"{tool} should have been refused, but gave: {reply.text}")
        return reply.value

    async def listed(self) -> list[str]:
        """The names in `tools/list`."""
        return [tool.name for tool in (await self.mcp.list_tools()).tools]


@asynccontextmanager
async def connect(
    home: Path,
    *,
    only: Sequence[str] | None = (),
    plugins: Mapping[str, object] | None = None,
    settings: Mapping[str, Any] | None = None,
    allow: Sequence[str] = (),
    tools: str = "starter",
    read_only: bool = False,
    era: Era = "legacy",
) -> AsyncIterator[Client]:
    """A client of a server in this process. The arguments are those of `gamemcp.Options`.

    Args:
        home: A folder of the test's own, for all config and state.
        only: The installed plugins to load: none unless named, and all for None.
        era: `legacy` is the handshake protocol, and `auto` the newest.
    """
    import mcp

    from gamemcp._server.handlers import make_server

    options = Options(
        home=home,
        only=only,
        plugins=plugins or {},
        settings=settings or {},
        allow=allow,
        tools=tools,
        read_only=read_only,
    )
    async with (
        open_runtime(options) as runtime,
        mcp.Client(await make_server(runtime), mode=era, cache=None, validate_tool_results=False) as client,
    ):
        yield Client(client, runtime)


@asynccontextmanager
async def spawn(
    home: Path | None, *arguments: str, env: Mapping[str, str] | None = None, era: Era = "legacy"
) -> AsyncIterator[Client]:
    """A client of `python -m gamemcp serve ARGUMENTS`, over stdio. The server's stderr is this process's.

    Args:
        home: A folder of the test's own, for all config and state. None uses the user's.
        env: Variables to add to this process's.
    """
    import mcp

    variables = {**os.environ, **({"GAMEMCP_HOME": str(home)} if home else {}), **(env or {})}
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "gamemcp", "serve", *arguments], env=variables
    )
    try:
        transport = mcp.stdio_client(server, errlog=sys.__stderr__ or sys.stderr)
        async with mcp.Client(transport, mode=era, cache=None, validate_tool_results=False) as client:
            yield Client(client)
    except BaseExceptionGroup as errors:
        error = sole_exception(errors)
        raise error from error.__cause__


def _reply(result: mcp_types.CallToolResult) -> Reply:
    texts = [block.text for block in result.content if block.type == "text"]
    media = [
        Media(base64.b64decode(block.data), block.mime_type)
        for block in result.content
        if block.type == "image" or block.type == "audio"
    ]
    riding: dict[str, Any] = next((json.loads(text) for text in texts[1:] if text.startswith('{"events":')), {})
    try:
        value = json.loads(texts[0])
    except ValueError:
        value = texts[0]
    events, dropped = riding.get("events", []), riding.get("dropped", 0)
    return Reply(texts[0], value, result.is_error, media, events, dropped, result.structured_content)

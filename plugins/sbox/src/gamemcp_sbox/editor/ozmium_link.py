"""Ozmium's server: requests are posted, and answers come on one stream of server-sent events."""

import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack
from typing import Any

import anyio
import httpx2

from gamemcp import ToolError
from gamemcp_sbox.editor.link import MAX_REPLY_BYTES, Link, Request, no_handler, reading_reply, reply_too_large

# It reports most failures as ordinary text.
_FAILURE = re.compile(
    r"(Error|Failed|Could not|Command failed|Unknown|Invalid|Provide)\b"
    r"|No (active|editor|GameObject|object|component|Light|Collider|SkyBox2D|matching|selection)\b"
    r"|(Object|Asset|Prefab|Model|Material|Component|Property|Parent|Source|Target|UndoSystem|Selection|Save|FrameTo)"
    r"\b.{0,300} not (found|available)"
    r"|Property '.*' is read-only|\w+ is not available|Moved \d+ objects\. Errors:"
)
_NO_HANDLER = re.compile(r"Internal error: Tool '.*' not found")


class OzmiumLink(Link):
    kind = "ozmium"
    server_name = "SboxMcpServer"

    def __init__(self, client: httpx2.AsyncClient, url: str, connect_seconds: float) -> None:
        super().__init__(client, url, connect_seconds)
        # It writes to the stream without a lock, so two answers at once would be mixed.
        self._turn = anyio.Lock()
        self._stream = AsyncExitStack()
        self._session: tuple[httpx2.URL, AsyncIterator[httpx2.ServerSentEvent]] | None = None

    async def list_tools(self) -> list[Mapping[str, Any]]:
        answer = await self._request("tools/list", {})
        with reading_reply():
            return list(answer["result"]["tools"])

    async def close(self) -> None:
        async with self._turn:
            await self._end_session()

    async def _exchange(self, request: Request) -> Any:
        async with self._turn:
            try:
                endpoint, events = self._session = self._session or await self._start_session()
                request.may_have_arrived = True
                headers = {"Content-Type": "application/json"}
                post = self._client.stream(
                    "POST", endpoint, content=request.body, headers=headers, timeout=self._timeout
                )
                # The answer comes on the stream, so whatever body this has is left unread.
                async with post as response:
                    # 400 means that it was restarted, and has forgotten the session.
                    request.may_have_arrived = response.status_code != httpx2.codes.BAD_REQUEST
                    response.raise_for_status()
                while True:
                    data = await _next_event(events, "message")
                    with reading_reply():
                        if (answer := json.loads(data)).get("id") == request.id:
                            return answer
            except BaseException:
                # A late answer may still be written to this stream, so the next call gets another.
                await self._end_session()
                raise

    async def _start_session(self) -> tuple[httpx2.URL, AsyncIterator[httpx2.ServerSentEvent]]:
        opening = self._client.sse(self.url, timeout=self._timeout, max_event_size=MAX_REPLY_BYTES)
        source = await self._stream.enter_async_context(opening)
        source.response.raise_for_status()
        events = aiter(source)
        announced = httpx2.URL(self.url).join(await _next_event(events, "endpoint"))
        # Only the path is taken: requests go to the server that the user named, whatever it announces.
        return httpx2.URL(self.url).copy_with(raw_path=announced.raw_path), events

    async def _end_session(self) -> None:
        self._session = None
        with anyio.CancelScope(shield=True):
            await self._stream.aclose()

    def _failure(self, tool: str, text: str, flagged: bool) -> ToolError | None:
        if flagged and _NO_HANDLER.match(text):
            return no_handler(tool)
        if flagged or _FAILURE.match(text):
            return ToolError("editor_error", f"The editor's {tool} failed: {text[:2000]}", cause="game")
        return None


async def _next_event(events: AsyncIterator[httpx2.ServerSentEvent], kind: str) -> str:
    try:
        async for event in events:
            if event.event == kind:
                return event.data
    except httpx2.SSEError as error:
        # Only the text tells this from a wrong content type.
        if "byte limit" in str(error):
            raise reply_too_large() from None
        raise
    raise httpx2.RemoteProtocolError("the event stream ended")

"""Ozmium's server: requests are posted, and answers come on one stream of server-sent events."""

import json
import re
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import httpx2

from gamemcp import ToolError
from gamemcp_sbox.editor.link import (
    HANDSHAKE,
    HANDSHAKE_ID,
    MAX_REPLY_BYTES,
    Link,
    encode_request,
    no_handler,
    reading_reply,
    reply_too_large,
)
from gamemcp_sbox.model import as_text

_SERVER_NAME = "SboxMcpServer"
_HANDSHAKE_SECONDS = 4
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
    is_ozmium = True
    _session: tuple[httpx2.AsyncClient, httpx2.URL]

    def __init__(self, url: str, dial_seconds: float) -> None:
        super().__init__(dial_seconds + _HANDSHAKE_SECONDS)
        self.url = url
        self._timeout = httpx2.Timeout(None, connect=dial_seconds)

    def __str__(self) -> str:
        return self.url

    @property
    def address(self) -> dict[str, Any]:
        return {"url": self.url}

    async def list_tools(self) -> list[Mapping[str, Any]]:
        answer = await self.exchange("tools/list", {})
        with reading_reply():
            return list(answer["result"]["tools"])

    async def run_link(self, ready: Callable[[], None]) -> None:
        # No connection is reused: on one that the editor had just closed, a write's fate would be unknown.
        limits = httpx2.Limits(max_keepalive_connections=0)
        # A compressed stream would be unpacked a chunk at a time, however large, before its size could be checked.
        headers = {"Accept-Encoding": "identity"}
        # Loading certificates takes longer than all the rest, and plain HTTP has no use for them.
        verify = not self.url.startswith("http:")
        client = httpx2.AsyncClient(
            limits=limits, headers=headers, timeout=self._timeout, verify=verify, trust_env=False
        )
        connected = False
        try:
            async with client, client.sse(self.url, max_event_size=MAX_REPLY_BYTES) as source:
                source.response.raise_for_status()
                if source.response.headers.get("Content-Encoding", "identity") != "identity":
                    raise self._stranger("compresses its stream")
                events = aiter(source)
                announced = httpx2.URL(self.url).join(await _next_event(events, "endpoint"))
                # Only the path is taken: requests go to the server that the user named, whatever it announces.
                self._session = client, httpx2.URL(self.url).copy_with(raw_path=announced.raw_path)
                await self._shake_hands(events)
                connected = True
                ready()
                while True:
                    data = await _next_event(events, "message")
                    with reading_reply():
                        self.deliver(json.loads(data))
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            if connected:
                raise self._lost(error) from None
            raise ToolError("not_connected", f"No Ozmium server answers at {self.url}.", cause="environment") from None

    async def send(self, request_id: Any, method: str, params: Mapping[str, Any]) -> None:
        body = encode_request(request_id, method, params)
        client = self._session[0]
        # The client closes when the link is ending, which then fails the request with the true cause.
        if client.is_closed:
            return
        self.unanswered = request_id
        try:
            await self._post(body)
        except httpx2.HTTPError as error:
            if client.is_closed:
                return
            # 400 means that it was restarted, and has forgotten the session.
            forgotten = isinstance(error, httpx2.HTTPStatusError) and error.response.status_code == 400
            unsent = forgotten or isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise self.request_failed(self._lost(error), may_have_run=not unsent) from None

    async def _shake_hands(self, events: AsyncIterator[httpx2.ServerSentEvent]) -> None:
        await self._post(encode_request(HANDSHAKE_ID, "initialize", HANDSHAKE))
        data = await _next_event(events, "message")
        with reading_reply():
            name = as_text(json.loads(data)["result"]["serverInfo"]["name"])
        if name != _SERVER_NAME:
            raise self._stranger(f"calls itself '{name[:100]}'")

    async def _post(self, body: bytes) -> None:
        """The answer comes on the stream, so whatever body this one has is left unread."""
        client, endpoint = self._session
        async with client.stream("POST", endpoint, content=body, headers={"Content-Type": "application/json"}) as reply:
            reply.raise_for_status()

    def _lost(self, error: Exception) -> ToolError:
        reason = str(error).partition("\n")[0].rstrip(".") or "it was closed"
        message = f"The link to {self.url} failed: {reason}. The editor may have crashed."
        return ToolError("connection_lost", message, cause="game")

    def _stranger(self, sign: str) -> ToolError:
        return ToolError("not_connected", f"The server at {self.url} is not Ozmium: it {sign}.", cause="config")

    def failure(self, tool: str, text: str, flagged: bool) -> ToolError | None:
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

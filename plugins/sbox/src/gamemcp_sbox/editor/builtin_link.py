"""The editor's own server: one POST for each request, answered in JSON."""

import json
from collections.abc import Mapping
from typing import Any

from gamemcp import ToolError, sockets
from gamemcp_sbox.editor.link import MAX_REPLY_BYTES, STATUS, Link, Request, no_handler, reading_reply

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def editor_failure(tool: str, text: str) -> ToolError:
    if text.startswith("Unknown tool "):
        return no_handler(tool)
    if text.startswith("TimeoutException: The editor main thread"):
        message = "The s&box editor is blocked, probably by a dialog. Ask the user to look at it."
        return ToolError("timeout", message, cause="game", next_actions=[STATUS])
    lines = [line for line in text.removeprefix("Exception: ").splitlines() if not line.startswith("at ")]
    return ToolError("editor_error", f"The editor's {tool} failed: {' '.join(lines)[:2000]}", cause="game")


class BuiltinLink(Link):
    kind = "builtin"
    server_name = "sbox-editor"

    async def list_tools(self) -> list[Mapping[str, Any]]:
        # tools/list has only a handful. An empty search has them all.
        reply = await self.call("search_tools")
        with reading_reply():
            return list(reply.json()["tools"])

    async def _exchange(self, request: Request) -> Any:
        request.may_have_arrived = True
        post = self._client.stream("POST", self.url, content=request.body, headers=_HEADERS, timeout=self._timeout)
        async with post as response:
            response.raise_for_status()
            body = await sockets.read_body(response, MAX_REPLY_BYTES, "The s&box editor")
        with reading_reply():
            answer = json.loads(body)
            if answer["id"] != request.id:
                raise ValueError("it answers another request")
        return answer

    def _failure(self, tool: str, text: str, flagged: bool) -> ToolError | None:
        return editor_failure(tool, text) if flagged else None

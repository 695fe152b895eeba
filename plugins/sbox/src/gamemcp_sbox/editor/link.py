"""Calling tools on an MCP server inside the editor.

The SDK's client is not used: it cannot say whether a failed request left this process, and it overlaps requests.
"""

import base64
import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import anyio
import httpx2

from gamemcp import Media, NextAction, ToolError, __version__
from gamemcp_sbox.model import SHAPE_ERRORS, as_text

MAX_REQUEST_BYTES = 8 * 2**20
MAX_REPLY_BYTES = 256 * 2**20
# A request gives up this much before its call does, because it can say more about what happened.
_DEADLINE_MARGIN = 0.05
STATUS = NextAction("games_status", "See whether the editor answers.", {"gameId": "sbox"})
SEARCH = NextAction("games_tool_names", "See which tools the editor has now.", {"gameId": "sbox"})


@dataclass
class Request:
    id: int
    body: bytes
    may_have_arrived: bool = False


@dataclass(frozen=True)
class Reply:
    texts: list[str]
    media: list[Media]

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    def json(self) -> Any:
        return json.loads(self.texts[0])


@contextmanager
def reading_reply() -> Iterator[None]:
    """Turns what an answer of the wrong shape raises into an error."""
    try:
        yield
    except SHAPE_ERRORS as error:
        reason = f"{type(error).__name__}: {error}"[:200]
        message = f"The editor's answer could not be read ({reason}). If it happens again, run: gamemcp doctor"
        raise ToolError("bad_reply", message, cause="game") from None


def no_handler(tool: str) -> ToolError:
    message = f"The editor has no handler for its tool '{tool}'. A hot reload or a compile error may have removed it."
    return ToolError("tool_unavailable", message, cause="game", next_actions=[SEARCH], executed=False)


def reply_too_large() -> ToolError:
    message = f"The editor's answer is over {MAX_REPLY_BYTES >> 20} MB. Ask for less, or pass scene."
    return ToolError("reply_too_large", message, cause="game")


def new_client() -> httpx2.AsyncClient:
    # No connection is reused: on one that the editor had just closed, a write's fate would be unknown.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx2.AsyncClient(limits=limits, trust_env=False)


class Link(ABC):
    """One server. A request is sent at most once, and waits until its call's deadline."""

    kind: ClassVar[str]
    server_name: ClassVar[str]

    def __init__(self, client: httpx2.AsyncClient, url: str, connect_seconds: float) -> None:
        self.url = url
        self._client = client
        self._timeout = httpx2.Timeout(None, connect=connect_seconds)
        self._ids = itertools.count(1)

    @abstractmethod
    async def _exchange(self, request: Request) -> Any:
        """Send a request and give the message that answers it."""

    @abstractmethod
    def _failure(self, tool: str, text: str, flagged: bool) -> ToolError | None:
        """The error that a tool's text stands for, if any. `flagged` is whether the server called it one."""

    @abstractmethod
    async def list_tools(self) -> list[Mapping[str, Any]]:
        """The definition of every tool."""

    async def close(self) -> None:  # noqa: B027
        """Release what is held between requests."""

    async def introduce(self) -> None:
        """Raise unless the server is the kind that this link speaks to."""
        client = {"name": "game-mcp", "version": __version__}
        answer = await self._request(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        )
        with reading_reply():
            name = as_text(answer["result"]["serverInfo"]["name"])
        if name != self.server_name:
            raise ToolError("not_connected", f"{self.url} is '{name[:100]}', not an s&box server.", cause="config")

    async def call(self, tool: str, arguments: Mapping[str, Any] | None = None, *, changes: bool = False) -> Reply:
        """Call a tool. `changes` says that it may change something, so a failure must tell whether it ran."""
        try:
            answer = await self._request("tools/call", {"name": tool, "arguments": arguments or {}})
            with reading_reply():
                if "error" in answer:
                    reply, flagged = Reply([as_text(answer["error"]["message"])], []), True
                else:
                    reply, flagged = _read_content(answer["result"]["content"]), bool(answer["result"].get("isError"))
            if (failure := self._failure(tool, reply.texts[0] if reply.texts else "", flagged)) is not None:
                raise failure
        except ToolError as error:
            if not changes or error.code == "editor_error":
                raise
            raise _with_outcome(error, False if error.executed is False else "unknown") from None
        return reply

    async def _request(self, method: str, params: Mapping[str, Any]) -> Any:
        request_id = next(self._ids)
        body = json.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}).encode()
        if len(body) > MAX_REQUEST_BYTES:
            message = f"The editor takes requests of up to {MAX_REQUEST_BYTES >> 20} MB. Send less at a time."
            raise ToolError("request_too_large", message, executed=False)
        request = Request(request_id, body)
        try:
            with anyio.CancelScope(deadline=anyio.current_effective_deadline() - _DEADLINE_MARGIN):
                return await self._exchange(request)
            code, message = "timeout", "The s&box editor did not answer in time. A dialog or a compile may block it."
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL):
            request.may_have_arrived = False
            code, message = "not_connected", f"Nothing answers at {self.url}."
        except httpx2.HTTPError as error:
            reason = str(error).rstrip(".") or "it was closed"
            code, message = "connection_lost", f"The link to {self.url} failed: {reason}. The editor may have crashed."
        executed = None if request.may_have_arrived else False
        raise ToolError(code, message, cause="game", next_actions=[STATUS], executed=executed)


def _read_content(blocks: list[Any]) -> Reply:
    texts = [as_text(block["text"]) for block in blocks if block["type"] == "text"]
    images = [block for block in blocks if block["type"] == "image"]
    return Reply(texts, [Media(base64.b64decode(image["data"]), as_text(image["mimeType"])) for image in images])


def _with_outcome(error: ToolError, executed: Literal[False, "unknown"]) -> ToolError:
    """The same failure, saying whether the call ran."""
    outcome = "The call may have run, or may yet: check before repeating it." if executed else "The call did not run."
    return ToolError(
        error.code, f"{error.message} {outcome}", cause=error.cause, next_actions=error.next_actions, executed=executed
    )

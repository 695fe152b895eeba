"""Calling tools on an MCP server inside the editor.

The SDK's client is not used: it cannot say whether a failed request left this process, and it overlaps requests.
"""

import base64
import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import anyio

from gamemcp import Bridge, Media, NextAction, ToolError, __version__
from gamemcp_sbox.model import SHAPE_ERRORS, as_text

MAX_REQUEST_BYTES = 8 * 2**20
MAX_REPLY_BYTES = 64 * 2**20
# A wait gives up this much before its call does, because it can say more about what happened.
_DEADLINE_MARGIN = 0.1
STATUS = NextAction("games_status", "See whether the editor answers.", {"gameId": "sbox"})
SEARCH = NextAction("games_tool_names", "See which tools the editor has now.", {"gameId": "sbox"})
HANDSHAKE_ID = 0
HANDSHAKE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "game-mcp", "version": __version__},
}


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


def encode_request(request_id: int, method: str, params: Mapping[str, Any]) -> bytes:
    try:
        request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        body = json.dumps(request, allow_nan=False).encode()
    except ValueError:
        raise ToolError("invalid_argument", "The editor takes no NaN or infinity.", executed=False) from None
    if len(body) > MAX_REQUEST_BYTES:
        message = f"The editor takes requests of up to {MAX_REQUEST_BYTES >> 20} MB. Send less at a time."
        raise ToolError("request_too_large", message, executed=False)
    return body


class Link(Bridge):
    """One server, which gets one request at a time.

    The editor answers in order anyway, and Ozmium mixes up answers that overlap. Waiting on our side, a call that runs
    out of time is sure never to run, and sbox-cli's limit on unanswered requests is out of reach.

    Attributes:
        unanswered: The id of the request that the server may have been given, until it answers.
    """

    is_ozmium: ClassVar[bool] = False

    def __init__(self, connect_seconds: float) -> None:
        super().__init__(connect_timeout=connect_seconds, request_timeout=60)
        self.unanswered: int | None = None
        self._turn = anyio.Lock()

    @property
    @abstractmethod
    def address(self) -> dict[str, Any]:
        """The fields that say which server this is."""

    @abstractmethod
    def failure(self, tool: str, text: str, flagged: bool) -> ToolError | None:
        """The error that a tool's text stands for, if any. `flagged` is whether the server called it one."""

    @abstractmethod
    async def list_tools(self) -> list[Mapping[str, Any]]:
        """The definition of every tool."""

    def deliver(self, message: Any) -> None:
        """Hand on a message from the server, if it is the answer that is awaited."""
        if self.unanswered is not None and message.get("id") == self.unanswered:
            self.resolve(self.unanswered, message)
            self.unanswered = None

    def withdraw(self, request_id: Any) -> bool:
        return bool(request_id != self.unanswered)

    def request_failed(self, error: ToolError, *, may_have_run: bool) -> ToolError:
        """Whether a call ran is said by `call`, which knows if that matters."""
        advice = " A dialog or a compile may block the editor." if error.code == "timeout" else ""
        executed = None if may_have_run else False
        message = error.message + advice
        return ToolError(error.code, message, cause=error.cause, next_actions=[STATUS], executed=executed)

    async def call(self, tool: str, arguments: Mapping[str, Any] | None = None, *, changes: bool = False) -> Reply:
        """Call a tool. `changes` says that it may change something, so a failure must tell whether it ran."""
        try:
            answer = await self.exchange("tools/call", {"name": tool, "arguments": arguments or {}})
            with reading_reply():
                if "error" in answer:
                    reply, flagged = Reply([as_text(answer["error"]["message"])], []), True
                else:
                    reply, flagged = _read_content(answer["result"]["content"]), bool(answer["result"].get("isError"))
            if (failure := self.failure(tool, reply.texts[0] if reply.texts else "", flagged)) is not None:
                raise failure
        except ToolError as error:
            if changes and error.code != "editor_error":
                raise with_outcome(error) from None
            raise
        return reply

    async def exchange(self, method: str, params: Mapping[str, Any]) -> Any:
        """Send a request when its turn has come, and give the message that answers it."""
        with anyio.CancelScope(deadline=anyio.current_effective_deadline() - _DEADLINE_MARGIN) as waiting:
            await self._turn.acquire()
        if waiting.cancelled_caught:
            message = "The s&box editor was still busy with earlier calls. Wait for those, then call again."
            raise ToolError("timeout", message, cause="game", next_actions=[STATUS], executed=False)
        try:
            return await self.request(method, params)
        finally:
            if self.unanswered is not None:
                self.unanswered = None
                # Only hanging up makes the editor drop a call that it has not begun. The child ends by itself.
                with anyio.move_on_after(0, shield=True):
                    await self.close()
            self._turn.release()


def _read_content(blocks: list[Any]) -> Reply:
    texts = [as_text(block["text"]) for block in blocks if block["type"] == "text"]
    images = [block for block in blocks if block["type"] == "image"]
    return Reply(texts, [Media(base64.b64decode(image["data"]), as_text(image["mimeType"])) for image in images])


def with_outcome(error: ToolError) -> ToolError:
    """The failure of a call that changes things, saying whether it ran."""
    unsent = error.executed is False
    outcome = "The call did not run." if unsent else "The call may have run: check before repeating it."
    message = f"{error.message} {outcome}"
    return ToolError(
        error.code, message, cause=error.cause, next_actions=error.next_actions, executed=False if unsent else "unknown"
    )

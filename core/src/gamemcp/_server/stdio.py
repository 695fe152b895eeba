"""MCP over stdin and stdout: one JSON-RPC message per line."""

import codecs
import json
from collections import deque
from typing import Any, Self

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from gamemcp._server.pipes import Pipes, open_pipes

MAX_MESSAGE_BYTES = 64 * 1024 * 1024
# After stdin closes, requests already received get this long, so that `echo ... | gamemcp serve` has an answer.
_LAST_ANSWERS_SECONDS = 1.0


async def serve_stdio(server: Server[Any], source: int, sink: int) -> None:
    """Serve until the client closes `source`."""
    async with open_pipes(source, sink) as pipes:
        messages = _Messages(pipes)
        await server.run(messages, messages, server.create_initialization_options())


class _Messages:
    """Both the read stream and the write stream that the SDK takes."""

    def __init__(self, pipes: Pipes) -> None:
        self._pipes = pipes
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._skipping = False
        self._ended = False
        self._unanswered: set[Any] = set()

    async def receive(self) -> SessionMessage:
        while self._lines or not self._ended:
            if not self._lines:
                self._split(await self._pipes.read())
            elif (message := self._decode(self._lines.popleft())) is not None:
                return SessionMessage(message)
        with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
            while self._unanswered:
                await anyio.sleep(0.01)
        raise anyio.EndOfStream

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            self._unanswered.discard(message.id)
        self._write(message)

    def _write(self, message: types.JSONRPCMessage) -> None:
        self._pipes.write(message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    def _split(self, chunk: bytes) -> None:
        self._ended = not chunk
        *complete, rest = (chunk or b"\n").split(b"\n")
        if complete:
            if self._skipping:
                del complete[0]
            elif self._partial:
                complete[0] = bytes(self._partial + complete[0])
            self._lines += complete
            self._partial, self._skipping = bytearray(), False
        if not self._skipping:
            self._partial += rest
        if len(self._partial) > MAX_MESSAGE_BYTES:
            self._partial, self._skipping = bytearray(), True
            self._refuse(None, types.INVALID_REQUEST, f"A message may take {MAX_MESSAGE_BYTES >> 20} MB at most.")

    def _decode(self, line: bytes) -> types.JSONRPCMessage | None:
        # Windows PowerShell starts what it pipes with a byte order mark.
        if not (line := line.removeprefix(codecs.BOM_UTF8).strip()):
            return None
        try:
            message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
        except ValidationError as error:
            self._explain(line, error)
            return None
        if isinstance(message, types.JSONRPCRequest):
            self._unanswered.add(message.id)
        elif isinstance(message, types.JSONRPCNotification):
            if not message.method.startswith("notifications/") and "id" in json.loads(line):
                self._refuse(None, types.INVALID_REQUEST, "Invalid request: id must be a string or an integer.")
                return None
            if message.method == "notifications/cancelled":
                self._unanswered.discard(_usable_id((message.params or {}).get("requestId")))
        return message

    def _explain(self, line: bytes, error: ValidationError) -> None:
        try:
            decoded = json.loads(line)
        except (ValueError, RecursionError):
            decoded = None
        request_id = _usable_id(decoded.get("id")) if isinstance(decoded, dict) else None
        problem = error.errors()[0]
        if problem["type"] == "json_invalid":
            self._refuse(request_id, types.PARSE_ERROR, f"{problem['msg']}. Send one JSON object per line.")
        else:
            field = ".".join(map(str, problem["loc"][1:])) or "the message"
            self._refuse(request_id, types.INVALID_REQUEST, f"Invalid JSON-RPC request: {field}: {problem['msg']}.")

    def _refuse(self, request_id: int | str | None, code: int, message: str) -> None:
        self._write(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=types.ErrorData(code=code, message=message)))

    async def aclose(self) -> None:
        """The pipes belong to `serve_stdio`."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.aclose()


def _usable_id(value: Any) -> int | str | None:
    return value if type(value) is int or (isinstance(value, str) and value.isprintable()) else None

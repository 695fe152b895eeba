"""The two wire formats: one JSON message per connection with the game, and JSON lines with a gateway."""

import json
import re
import sys
from collections.abc import AsyncIterator, Mapping
from enum import IntEnum
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, SocketStream

Message = dict[str, Any]

GLOBAL = "-1"
ROUTE_TAG = "MCP"
TAG_PREFIX = re.compile(r"<@([A-Z][A-Z0-9_]{0,31})@>")
# In a gateway's hello and at the start of a clientId, it says that the other side knows our additions.
OUR_NAME = "game-mcp"
MAX_MESSAGE_BYTES = 256 * 1024 * 1024
TOO_LARGE = f"The game's answer is over {MAX_MESSAGE_BYTES >> 20} MB, which is the limit"
STREAM_ERRORS = (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError)
_SEND_SECONDS = 10
_RECEIVE_SECONDS = 60
_PIECE_BYTES = 1024 * 1024
# The numbers that say what a message is lie at one of its ends. Within a string, these quotes would be escaped.
_END_BYTES = 200
_ADDRESS = re.compile(rb'"(messageID|returnID)"\s*:\s*(\d{1,18})')
_FOUR_BYTE_CHARACTER = re.compile(rb"[\xf0-\xf4][\x80-\xbf]{3}")


class FromGame(IntEnum):
    OPENED = 0
    LOADED = 1
    PRINT = 2
    ERROR = 3
    CUSTOM = 4
    RETURN = 5
    SAVED = 6
    CREATED = 7


class ToGame(IntEnum):
    GET_SCRIPTS = 0
    SAVE_AND_PLAY = 1
    CUSTOM = 2
    EXECUTE = 3


class TooLargeError(Exception):
    """A message was thrown away for its size. `address` has its messageID and returnID, as far as they were seen."""

    def __init__(self, ends: bytes = b"") -> None:
        super().__init__(TOO_LARGE)
        self.address = {name.decode(): int(number) for name, number in _ADDRESS.findall(ends)}


def encode(message: Mapping[str, Any]) -> bytes:
    """One line of pure ASCII, which no reader can split in the middle of a character."""
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def decode(data: bytes | bytearray) -> Message | None:
    """None for anything but a JSON object."""
    try:
        message = json.loads(_narrow_text(data), strict=False)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


def _narrow_text(data: bytes | bytearray) -> str:
    """With emoji as JSON escapes: one of them anywhere would make all of the text four times as large."""
    if not data.isascii():
        data = _FOUR_BYTE_CHARACTER.sub(_escaped, data)
    return data.decode("utf-8-sig", errors="replace")


def _escaped(character: re.Match[bytes]) -> bytes:
    return json.dumps(character[0].decode(errors="replace"))[1:-1].encode()


def text_of(message: Mapping[str, Any], key: str) -> str:
    """A field that should be text, whatever the peer sent."""
    value = message.get(key)
    return "" if value is None else str(value)


async def dial(host: str, port: int) -> SocketStream:
    """Raises ConnectionRefusedError when nothing takes the connection, so nothing was sent."""
    # Windows spends two seconds retrying a closed port, though an open one on loopback answers at once.
    seconds = 0.5 if sys.platform == "win32" and host.startswith("127.") else 5
    for _ in range(3):
        with anyio.move_on_after(seconds) as waiting:
            try:
                return await anyio.connect_tcp(host, port)
            except OSError:
                break
        # Waking late means that this process stood still, which says nothing about the port.
        if anyio.current_time() - waiting.deadline < 0.05:
            break
    raise ConnectionRefusedError(f"connection refused at {host}:{port}")


async def send_to_game(host: str, port: int, message: Mapping[str, Any]) -> None:
    with anyio.fail_after(_SEND_SECONDS):
        async with await dial(host, port) as stream:
            await stream.send(encode(message))


async def receive_from_game(stream: ByteReceiveStream) -> Message | None:
    """The message of one connection. None if it is empty, garbled or never finished. Raises TooLargeError."""
    data = bytearray()
    is_too_large = False
    with anyio.move_on_after(_RECEIVE_SECONDS):
        while piece := await _next_piece(stream):
            data += piece
            if is_too_large := is_too_large or len(data) > MAX_MESSAGE_BYTES:
                del data[_END_BYTES:-_END_BYTES]
    if is_too_large:
        raise TooLargeError(bytes(data))
    return decode(data)


async def lines(stream: ByteReceiveStream) -> AsyncIterator[bytearray]:
    """The lines that are not blank, until the connection ends. Raises TooLargeError."""
    line = bytearray()
    while piece := await _next_piece(stream):
        continuation, *beginnings = piece.split(b"\n")
        line += continuation
        if len(line) > MAX_MESSAGE_BYTES:
            raise TooLargeError
        for beginning in beginnings:
            if line.strip():
                yield line
            line = bytearray(beginning)


async def _next_piece(stream: ByteReceiveStream) -> bytes:
    """Empty at the end. A peer that resets the connection may still have sent all that it meant to."""
    try:
        # anyio reads ahead on an accepted socket without bound, unless we take as much at a time as it does.
        return await stream.receive(_PIECE_BYTES)
    except (anyio.EndOfStream, *STREAM_ERRORS):
        return b""

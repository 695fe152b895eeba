"""GABP's frames and envelopes, for both ends of a link."""

import bisect
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

Message = dict[str, Any]

VERSION = "gabp/1"
MAX_FRAME_BYTES = 64 * 1024 * 1024
MAX_HEADER_BYTES = 4096
TOOL_NAME = re.compile(r"[a-z][a-z0-9_-]*(/[a-z][a-z0-9_-]*)+")
ATTENTION_CHANNELS = ("attention/opened", "attention/updated", "attention/cleared")

INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
NO_SESSION = -32100
BAD_TOKEN = -32101
RESOURCE_NOT_FOUND = -32300
TOOL_NOT_FOUND = -32400
TOOL_FAILED = -32402

_MOST_TANGLED = 256
_METHOD = re.compile(r"[a-z]+(/[a-z]+)+")
_START_OF_HEADER = re.compile(rb"([A-Za-z][\t\r\n -~]*)?")
_END_OF_HEADER = b"\r\n\r\n"
_ATTENTION_FIELDS = (
    *("attentionId", "state", "severity", "blocking", "stateInvalidated", "summary"),
    *("openedAtSequence", "latestSequence", "totalUrgentEntries"),
)
# ASCII only, because Lib.GAB takes Content-Length for a count of characters.
_to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=True, allow_nan=False).encode


class FrameError(ValueError):
    """The bytes are not GABP. The message names what arrived, to follow "it sent"."""


def envelope(kind: str, message_id: Any = None, /, **fields: Any) -> Message:
    return {"v": VERSION, "id": message_id or str(uuid.uuid4()), "type": kind, **fields}


def encode_frame(message: Mapping[str, Any]) -> bytes:
    body = _to_json(message).encode("ascii")
    if len(body) > MAX_FRAME_BYTES:
        raise FrameError(f"a message of more than {MAX_FRAME_BYTES >> 20} MB")
    return b"Content-Length: %d\r\nContent-Type: application/json\r\n\r\n%b" % (len(body), body)


class FrameReader:
    """Turns the bytes of one connection, however they are split, into messages.

    Lib.GAB writes a header and its body separately and takes no lock, so two threads can send header, header, body,
    body, with the bodies in either order. A body is a JSON object, so only its own length makes it whole.
    """

    def __init__(self) -> None:
        self._buffer = bytearray()
        # What the headers so far have announced, shortest first, and how many of those do not fit the next body.
        self._lengths: list[int] = []
        self._too_short = 0

    @property
    def mid_frame(self) -> bool:
        return bool(self._lengths or self._buffer)

    def feed(self, data: bytes) -> Iterator[Message]:
        """The messages that `data` completes. After a `FrameError` the connection cannot be read any further."""
        self._buffer += data
        while self._buffer:
            if not self._lengths or self._buffer[0] in b"Cc":
                if (announced := self._take_header()) is None:
                    return
                if len(self._lengths) == _MOST_TANGLED:
                    raise FrameError(f"more than {_MOST_TANGLED} frame headers without a body")
                bisect.insort(self._lengths, announced)
            elif len(self._buffer) < self._lengths[self._too_short]:
                return
            elif (message := self._take_body()) is not None:
                yield message

    def _take_body(self) -> Message | None:
        """Try the shortest length that has not been tried."""
        try:
            message = _decode(self._buffer[: self._lengths[self._too_short]])
        except FrameError:
            self._too_short += 1
            if self._too_short == len(self._lengths):
                raise
            return None
        del self._buffer[: self._lengths.pop(self._too_short)]
        self._too_short = 0
        return message

    def _take_header(self) -> int | None:
        if self._buffer[0] in b"\r\n":
            self._buffer = self._buffer.lstrip(b"\r\n")
        end = self._buffer.find(_END_OF_HEADER, 0, MAX_HEADER_BYTES)
        header = bytes(self._buffer[: MAX_HEADER_BYTES if end < 0 else end])
        if not _START_OF_HEADER.fullmatch(header):
            raise FrameError(f"bytes that are not a frame header ({header[:40]!r})")
        if end < 0:
            if len(header) == MAX_HEADER_BYTES:
                raise FrameError(f"a frame header of more than {MAX_HEADER_BYTES} bytes")
            return None
        del self._buffer[: end + len(_END_OF_HEADER)]
        return _content_length(header.decode("ascii"))


def _content_length(header: str) -> int:
    fields = (line.partition(":") for line in header.split("\r\n"))
    lengths = {value.strip() for name, _, value in fields if name.strip().lower() == "content-length"}
    if len(lengths) != 1:
        raise FrameError("a frame with two Content-Lengths" if lengths else "a frame without a Content-Length")
    length = lengths.pop()
    if not length.isdigit() or int(length) == 0:
        raise FrameError(f"a Content-Length that is not a positive number ({length[:40]!r})")
    if int(length) > MAX_FRAME_BYTES:
        raise FrameError(f"a Content-Length of {length[:40]}, above the limit of {MAX_FRAME_BYTES >> 20} MB")
    return int(length)


def _decode(body: bytearray) -> Message:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise FrameError(f"a frame that is not JSON, or has the wrong length ({bytes(body[:40])!r})") from None
    if not isinstance(message, dict):
        raise FrameError("a frame that is not a JSON object")
    return message


def departure(message: Message) -> str | None:
    """How a message leaves the specification, if it does. A null field counts as absent, as Lib.GAB means it."""
    if message.get("v") != VERSION:
        return f"v must be {VERSION}"
    if not isinstance(message.get("id"), str):
        return "a message needs an id"
    match message.get("type"):
        case "request":
            return _request_departure(message.get("method"), message.get("params") or {})
        case "response":
            both = message.get("result") is not None and message.get("error") is not None
            neither = "result" not in message and "error" not in message
            return "a response needs either a result or an error" if both or neither else None
        case "event":
            return _event_departure(message)
    return "type must be request, response or event"


def _request_departure(method: Any, params: Any) -> str | None:
    if not (isinstance(method, str) and _METHOD.fullmatch(method)):
        return "a method is named like tools/list"
    if not isinstance(params, dict):
        return "params must be an object"
    if method == "tools/call" and not TOOL_NAME.fullmatch(str(params.get("name"))):
        return "a tool is named like inventory/get"
    if method == "attention/ack" and not params.get("attentionId"):
        return "attention/ack needs an attentionId"
    return None


def _event_departure(message: Message) -> str | None:
    if message.get("method") is not None:
        return "an event has no method"
    if not isinstance(message.get("channel"), str) or "seq" not in message or "payload" not in message:
        return "an event needs a channel, a seq and a payload"
    if message["channel"] in ATTENTION_CHANNELS:
        item = message["payload"] if isinstance(message["payload"], dict) else {}
        if missing := [name for name in _ATTENTION_FIELDS if name not in item]:
            return f"an attention item needs {', '.join(missing)}"
    return None

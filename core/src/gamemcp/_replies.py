"""Shapes a result for an MCP client: text within the size limit, pictures that fit, and waiting events."""

import io
import json
import secrets
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import anyio.to_thread

from gamemcp._errors import NextAction, ToolError
from gamemcp._game import Game
from gamemcp._results import Media, Result, encode_json

MAX_REPLY_BYTES = 1_000_000
MAX_STORED_BYTES = 64 * 1024 * 1024
MAX_STORED_RESULTS = 64
_ENVELOPE_BYTES = 4000
_LEAST_MEDIA_BYTES = 100_000
_PREVIEW_BYTES = 8000


@dataclass(frozen=True)
class Reply:
    texts: list[str]
    media: list[Media]
    structured: dict[str, Any] | None
    is_error: bool


def result_text(result: Result) -> bytes:
    return result.value.encode(errors="replace") if isinstance(result.value, str) else encode_json(result.value)


def take_events(games: Iterable[Game]) -> dict[str, Any] | None:
    """The events that no result has carried yet, marked with their game if there are several."""
    games = list(games)
    events: list[dict[str, Any]] = []
    dropped = 0
    for game in games:
        taken, left_out = game.events._take_undelivered()
        events += taken if len(games) == 1 else [{**event, "gameId": game.id} for event in taken]
        dropped += left_out
    return {"events": events, "dropped": dropped} if events else None


def fit_text(text: str, budget: int) -> str:
    """The longest start of `text`, or nearly, that takes at most `budget` bytes as a JSON string."""
    text = text[:budget]
    while (size := len(encode_json(text))) > budget:
        text = text[: len(text) * budget // size]
    return text


class Replies:
    def __init__(self, max_result_bytes: int) -> None:
        self.max_result_bytes = max_result_bytes
        self._stored: OrderedDict[str, str] = OrderedDict()

    async def shape(self, result: Result, games: Iterable[Game], *, structured: bool) -> Reply:
        encoded = result_text(result)
        plain_text = isinstance(result.value, str)
        if len(encoded) > self.max_result_bytes:
            encoded, plain_text = encode_json(self._truncated(encoded.decode(), result)), False
        texts = [encoded.decode()]
        if events := take_events(games):
            texts.append(encode_json(events).decode())
        if result.media:
            return await _with_media(texts, result)
        content = None
        if structured:
            value = texts[0] if plain_text else json.loads(encoded)
            content = value if isinstance(value, dict) else {"value": value}
            if events:
                # The result's own fields win: games_events has `events` of its own.
                content = {"events": events["events"], "eventsDropped": events["dropped"], **content}
        return Reply(texts, [], content, result.is_error)

    def stored(self, handle: str) -> str:
        if handle not in self._stored:
            message = f"No result has the handle '{handle[:100]}'. Only the latest are kept: make the call again."
            raise ToolError("result_not_found", message)
        self._stored.move_to_end(handle)
        return self._stored[handle]

    def _truncated(self, text: str, result: Result) -> dict[str, Any]:
        handle = f"result_{secrets.token_hex(5)}"
        self._stored[handle] = text
        while len(self._stored) > 1 and (
            len(self._stored) > MAX_STORED_RESULTS or sum(map(len, self._stored.values())) > MAX_STORED_BYTES
        ):
            self._stored.popitem(last=False)
        read = NextAction("games_read_result", "Read it in parts, or pick from it with `query`.", {"handle": handle})
        summary: dict[str, Any] = {"truncated": True, "handle": handle, "totalCharacters": len(text)}
        if result.is_error and isinstance(result.value, Mapping):
            kept = ("code", "causeClass", "message")
            summary |= {key: fit_text(str(result.value[key]), 200) for key in kept if key in result.value}
        summary["nextActions"] = [read.as_json()]
        room = self.max_result_bytes - len(encode_json(summary)) - len(',"preview":')
        return summary | {"preview": fit_text(text, min(room, _PREVIEW_BYTES))}


async def _with_media(texts: list[str], result: Result) -> Reply:
    room = MAX_REPLY_BYTES - _ENVELOPE_BYTES - len(encode_json(texts))
    # Base64 takes four characters for three bytes.
    share = max(room * 3 // 4, _LEAST_MEDIA_BYTES) // len(result.media)
    media = []
    for item in result.media:
        fitted = item if len(item.data) <= share else await anyio.to_thread.run_sync(_shrunk, item, share)
        if fitted is None:
            texts.append(f"Left out: {len(item.data)} bytes of {item.mime_type}, too large to send.")
        else:
            media.append(fitted)
    return Reply(texts, media, None, result.is_error)


def _shrunk(item: Media, budget: int) -> Media | None:
    from PIL import Image

    try:
        picture = Image.open(io.BytesIO(item.data)).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    while min(picture.size) > 1:
        buffer = io.BytesIO()
        picture.save(buffer, "JPEG", quality=88)
        if buffer.tell() <= budget:
            return Media(buffer.getvalue(), "image/jpeg")
        factor = min(0.9, (budget / buffer.tell()) ** 0.5)
        picture = picture.resize((max(1, int(picture.width * factor)), max(1, int(picture.height * factor))))
    return None

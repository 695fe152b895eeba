"""Shapes a result for an MCP client: text within the size limit, pictures that fit, and waiting events."""

import io
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import anyio.to_thread

from gamemcp._base.long_results import LongResults
from gamemcp._base.results import Media, Result, encode_json
from gamemcp._plugins.game import Game

MAX_REPLY_BYTES = 1_000_000
_ENVELOPE_BYTES = 4000
_LEAST_MEDIA_BYTES = 100_000
_MAX_STRUCTURED_DEPTH = 64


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
        taken, left_out = game.events.take_unread()
        events += taken if len(games) == 1 else [{**event, "gameId": game.id} for event in taken]
        dropped += left_out
    return {"events": events, "dropped": dropped} if events else None


async def shape_reply(result: Result, games: Iterable[Game], long_results: LongResults, *, structured: bool) -> Reply:
    encoded = result_text(result)
    plain_text = isinstance(result.value, str)
    if len(encoded) > long_results.limit:
        encoded, plain_text = encode_json(long_results.keep(encoded.decode(), result)), False
    texts = [encoded.decode()]
    if events := take_events(games):
        texts.append(encode_json(events).decode())
    if result.media:
        return await _with_media(texts, result)
    content = None
    if structured:
        value = texts[0] if plain_text else json.loads(encoded, parse_int=_exact_in_javascript)
        content = value if isinstance(value, dict) else {"value": value}
        if events:
            # The result's own fields win: games_events has `events` of its own.
            riding = json.loads(texts[1], parse_int=_exact_in_javascript)
            content = {"events": riding["events"], "eventsDropped": events["dropped"], **content}
    return Reply(texts, [], None if _is_deep(content) else content, result.is_error)


def _exact_in_javascript(digits: str) -> int | str:
    """Clients show the model structured content after JavaScript has read it, which rounds a Steam id."""
    return int(digits) if len(digits) < 20 and abs(int(digits)) < 2**53 else digits


def _is_deep(content: Any) -> bool:
    """Too deep for the SDK to send as structured content. The text has it all the same."""
    level = [content]
    for _ in range(_MAX_STRUCTURED_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [child for items in inner for child in items]):
            return False
    return True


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

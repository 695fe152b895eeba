"""Results that were too long to send whole."""

import secrets
import sys
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from gamemcp._base.errors import NextAction, ToolError
from gamemcp._base.results import Result, encode_json

MAX_STORED_BYTES = 64 * 1024 * 1024
MAX_STORED_RESULTS = 64
_PREVIEW_BYTES = 8000
_PART_FIELDS_BYTES = 200


class LongResults:
    """Keeps the latest of them, by handle.

    Attributes:
        limit: The most bytes of a result that are sent at once.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._stored: OrderedDict[str, str] = OrderedDict()

    def keep(self, text: str, result: Result) -> dict[str, Any]:
        """Store a result's text, and give what is sent in its place."""
        handle = f"result_{secrets.token_hex(5)}"
        self._stored[handle] = text
        while len(self._stored) > 1 and (
            len(self._stored) > MAX_STORED_RESULTS or sum(map(sys.getsizeof, self._stored.values())) > MAX_STORED_BYTES
        ):
            self._stored.popitem(last=False)
        read = NextAction("games_read_result", "Read it in parts, or pick from it with `query`.", {"handle": handle})
        summary: dict[str, Any] = {"truncated": True, "handle": handle, "totalCharacters": len(text)}
        if result.is_error and isinstance(result.value, Mapping):
            kept = ("code", "causeClass", "message")
            summary |= {key: _fit_text(str(result.value[key]), 200) for key in kept if key in result.value}
        summary["nextActions"] = [read.as_json()]
        room = self.limit - len(encode_json(summary)) - len(',"preview":')
        return summary | {"preview": _fit_text(text, min(room, _PREVIEW_BYTES))}

    def text(self, handle: str) -> str:
        if handle not in self._stored:
            message = f"No result has the handle '{handle[:100]}'. Only the latest are kept: make the call again."
            raise ToolError("result_not_found", message)
        self._stored.move_to_end(handle)
        return self._stored[handle]

    def part(self, handle: str, offset: int, length: int | None) -> dict[str, Any]:
        """As much of the text from `offset` as one result can hold."""
        text, budget = self.text(handle), self.limit - _PART_FIELDS_BYTES
        part = _fit_text(text[offset : offset + min(length or budget, budget)], budget)
        end = offset + len(part)
        following = end if end < len(text) else None
        return {"text": part, "offset": offset, "nextOffset": following, "totalCharacters": len(text)}


def _fit_text(text: str, budget: int) -> str:
    """The longest start of `text`, or nearly, that takes at most `budget` bytes as a JSON string."""
    text = text[:budget]
    while (size := len(encode_json(text))) > budget:
        text = text[: len(text) * budget // size]
    return text

"""What a tool hands back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pydantic_core

from gamemcp._base.errors import ToolError


@dataclass(frozen=True)
class Media:
    """An encoded picture, or a sound if `mime_type` starts with `audio/`. Large pictures are shrunk on the way out."""

    data: bytes
    mime_type: str = "image/png"


@dataclass(frozen=True)
class Result:
    """The outcome of a call. A handler may return just the value instead.

    Attributes:
        value: A string, which is sent as plain text, or anything that can be written as JSON.
        media: Pictures and sounds to send with it.
        is_error: Marks a failure that has a shape of its own. Otherwise raise `ToolError`.
    """

    value: Any
    media: Sequence[Media] = ()
    is_error: bool = False

    def __post_init__(self) -> None:
        if not all(isinstance(item, Media) for item in self.media):
            raise TypeError("media must hold Media objects")

    @property
    def error_code(self) -> str | None:
        """The failure's code, or None for a success."""
        if not self.is_error:
            return None
        return str(self.value.get("code", "error"))[:100] if isinstance(self.value, Mapping) else "error"


def failure(error: ToolError) -> Result:
    return Result(error.as_json(), is_error=True)


def encode_json(value: Any) -> bytes:
    """Compact UTF-8 JSON. Integers stay exact; NaN and the infinities, which JSON lacks, become strings."""
    try:
        return pydantic_core.to_json(value, inf_nan_mode="strings", bytes_mode="base64", fallback=str)
    except (pydantic_core.PydanticSerializationError, UnicodeEncodeError):
        # Games with UTF-16 strings can send half a surrogate pair, and on Windows pydantic stops at a depth of 99.
        plain = json.loads(json.dumps(value, default=str), parse_constant=str)
        return json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def as_plain_json(value: Any) -> Any:
    """The value as a client would read it: only dicts, lists and scalars."""
    return json.loads(encode_json(value))

"""Remembers the latest calls, in memory only, for `games_save_scenario`."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gamemcp import Result, encode_json

RECENT_CALLS = 200
_ARGUMENT_BYTES = 256_000


@dataclass(frozen=True)
class RecentCall:
    """A finished call. `arguments` is None if they were too large to keep."""

    tool: str
    arguments: bytes | None
    error_code: str | None


class Recorder:
    def __init__(self) -> None:
        self.calls: deque[RecentCall] = deque(maxlen=RECENT_CALLS)

    def record(self, name: str, arguments: Mapping[str, Any], result: Result) -> None:
        if not (result.is_error and isinstance(result.value, Mapping) and result.value.get("executed") is False):
            encoded = encode_json(arguments)
            self.calls.append(RecentCall(name, encoded if len(encoded) <= _ARGUMENT_BYTES else None, result.error_code))

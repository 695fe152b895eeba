"""A call in progress."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Source = Literal["mcp", "cli"]
ProgressSink = Callable[[float, float | None, str | None], Awaitable[None]]


@dataclass
class Call:
    """What an outermost call shares with the calls that it makes."""

    source: Source
    on_progress: ProgressSink | None = None
    progress: dict[str, Any] | None = None
    asked_wait: float = 0.0
    # The games whose waiting events ride on the result. A dict, to keep their order.
    games: dict[Any, None] = field(default_factory=dict)

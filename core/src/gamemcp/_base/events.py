"""What a game said between calls."""

import itertools
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from gamemcp._base.results import as_plain_json, encode_json

Event = dict[str, Any]

CAPACITY = 2000
MAX_TEXT = 4000
MAX_DATA_BYTES = 16_000
_RIDING_COUNT = 50
_RIDING_BYTES = 8000
# The order of ordinary lines can matter, so a few copies stay apart. Errors and warnings merge at once.
_SEPARATE_COPIES = 5
_CLOCK_FIELDS = frozenset(["time", "timestamp", "frame", "tick", "seq", "sequence", "count"])


class EventLog:
    """A game's latest 2,000 console lines, errors and other events. Any thread may add to it.

    A repeated event takes the place of its last copy, with a `count` of how many it stands for.

    Attributes:
        mask: Hides secrets in a JSON value. The core sets it.
    """

    def __init__(self) -> None:
        self.mask: Callable[[Any], Any] = lambda value: value
        self._events: OrderedDict[int, tuple[bytes, Event]] = OrderedDict()
        self._copies: dict[bytes, list[int]] = {}
        self._lock = threading.Lock()
        self._latest = 0
        self._last_dropped = 0
        self._delivered = 0

    def emit(self, kind: str, text: str, /, **data: Any) -> None:
        """Record an event. It rides on the game's next result, and `games_events` reads it.

        Args:
            kind: Such as `print` or `error`. When too many are waiting, errors are the last to be left out.
            text: Cut at 4,000 characters.
            data: More JSON fields, 16 KB at most.
        """
        if data:
            size = len(encode_json(data))
            data = self.mask(as_plain_json(data)) if size <= MAX_DATA_BYTES else {"omittedBytes": size}
        if len(text := self.mask(text)) > MAX_TEXT:
            text = f"{text[:MAX_TEXT]}… ({len(text) - MAX_TEXT} more characters)"
        identity = encode_json([kind, text, {key: data[key] for key in data if key not in _CLOCK_FIELDS}])
        with self._lock:
            self._latest += 1
            own = {"seq": self._latest, "time": round(time.time(), 3), "kind": kind[:100], "text": text}
            event = {**own, **data, **own}
            copies = self._copies.setdefault(identity, [])
            if len(copies) == (1 if kind in ("error", "warning") else _SEPARATE_COPIES):
                event["count"] = _count(self._events.pop(copies.pop())[1]) + _count(event)
            copies.append(self._latest)
            self._events[self._latest] = (identity, event)
            if len(self._events) > CAPACITY:
                self._last_dropped, (dropped, _) = self._events.popitem(last=False)
                del self._copies[dropped][0]
                if not self._copies[dropped]:
                    del self._copies[dropped]

    @property
    def cursor(self) -> int:
        """The `seq` of the latest event."""
        return self._latest

    def since(self, cursor: int) -> tuple[list[Event], int]:
        """The events after `cursor`, oldest first, and how many more had already been dropped."""
        with self._lock:
            newer = list(itertools.takewhile(lambda seq: seq > cursor, reversed(self._events)))
            return [self._events[seq][1] for seq in reversed(newer)], max(0, self._last_dropped - cursor)

    def mark_read(self, after: int, until: int) -> None:
        """The caller has seen the events between two cursors, so they need not ride on a result."""
        if after <= self._delivered < until:
            self._delivered = until

    def take_unread(self) -> tuple[list[Event], int]:
        """A bounded choice of the events that no result has carried yet, and the count of the rest."""
        if self._delivered == self._latest:
            return [], 0
        waiting, lost = self.since(self._delivered)
        self._delivered = waiting[-1]["seq"]
        chosen: list[Event] = []
        room = _RIDING_BYTES
        for event in sorted(waiting, key=lambda event: (event["kind"] != "error", -event["seq"]))[:_RIDING_COUNT]:
            room -= len(encode_json(event))
            if room < 0 and chosen:
                break
            chosen.append(self.mask(event))
        chosen.sort(key=lambda event: event["seq"])
        return chosen, lost + len(waiting) - len(chosen)


def _count(event: Event) -> int:
    count = event.get("count")
    return count if isinstance(count, int) else 1

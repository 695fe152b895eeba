"""What a game said between calls."""

import itertools
import threading
import time
from collections import deque
from typing import Any

from gamemcp._results import as_plain_json, encode_json

Event = dict[str, Any]

CAPACITY = 2000
MAX_TEXT = 4000
MAX_DATA_BYTES = 16_000
_RIDING_COUNT = 50
_RIDING_BYTES = 8000


class EventLog:
    """A game's latest 2,000 console lines, errors and other events. Any thread may add to it."""

    def __init__(self) -> None:
        self._events: deque[Event] = deque(maxlen=CAPACITY)
        self._lock = threading.Lock()
        self._latest = 0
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
            data = as_plain_json(data) if size <= MAX_DATA_BYTES else {"omittedBytes": size}
        if len(text) > MAX_TEXT:
            text = f"{text[:MAX_TEXT]}… ({len(text) - MAX_TEXT} more characters)"
        with self._lock:
            self._latest += 1
            own = {"seq": self._latest, "time": round(time.time(), 3), "kind": kind[:100], "text": text}
            self._events.append({**own, **data, **own} if data else own)

    @property
    def cursor(self) -> int:
        """The `seq` of the latest event."""
        return self._latest

    def since(self, cursor: int) -> tuple[list[Event], int]:
        """The events after `cursor`, oldest first, and how many more had already been dropped."""
        with self._lock:
            wanted = max(0, self._latest - cursor)
            events = list(itertools.islice(reversed(self._events), wanted))
        events.reverse()
        return events, wanted - len(events)

    def _mark_delivered(self, cursor: int) -> None:
        self._delivered = max(self._delivered, cursor)

    def _take_undelivered(self) -> tuple[list[Event], int]:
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
            chosen.append(event)
        chosen.sort(key=lambda event: event["seq"])
        return chosen, lost + len(waiting) - len(chosen)

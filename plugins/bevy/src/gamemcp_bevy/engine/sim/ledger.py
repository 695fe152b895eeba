"""What has happened in one run of play: the clock, scores, inventory, states and events."""

from collections import Counter, deque
from typing import Any, Literal, NamedTuple

STEP_SECONDS = 1 / 60
HEALTH = "health"
MAX_TIMELINE = 300
_REPEATS_LISTED = 5
_LONGEST_DETAIL = 200


class Event(NamedTuple):
    kind: str
    entity: str
    detail: str = ""


class Ending(NamedTuple):
    outcome: Literal["won", "lost"]
    text: str
    source: str


class Ledger:
    """Attributes:
    scores: By category. That of health is the change from full health.
    timeline: The latest events. After a few alike, the last of them counts the rest as `repeats`.
    ending: How the game ended, and the words for it.
    earlier_seconds: Played before the last restart or change of world.
    """

    def __init__(self) -> None:
        self.steps = 0
        self.scores: Counter[str] = Counter()
        self.inventory: Counter[str] = Counter()
        self.categories_held: set[str] = set()
        self.states: dict[tuple[str, str], bool] = {}
        self.timeline: deque[dict[str, Any]] = deque(maxlen=MAX_TIMELINE)
        self.listed = 0
        self.ending: Ending | None = None
        self.earlier_seconds = 0.0
        self._unheard: list[Event] = []
        self._counts: Counter[Event] = Counter()
        self._latest: dict[Event, dict[str, Any]] = {}

    @property
    def seconds(self) -> float:
        return self.steps * STEP_SECONDS

    @property
    def total_seconds(self) -> float:
        return round(self.earlier_seconds + self.seconds, 2)

    def carry_on_from(self, other: "Ledger") -> None:
        self.timeline, self.listed, self.earlier_seconds = other.timeline, other.listed, other.total_seconds

    def emit(self, kind: str, entity: str, detail: str = "", **facts: Any) -> None:
        """Record an event, which links may then act on."""
        event = Event(kind, entity, detail)
        self._unheard.append(event)
        self._counts[event] += 1
        if (repeats := self._counts[event] - _REPEATS_LISTED) > 0:
            self._latest[event] |= {"repeats": repeats, "until": self.total_seconds}
            return
        entry = self._latest[event] = {"time": self.total_seconds, "event": kind, "entity": entity, **facts}
        if detail:
            entry["detail"] = detail[:_LONGEST_DETAIL]
        self.timeline.append(entry)
        self.listed += 1

    def count(self, kind: str, entity: str) -> int:
        return self._counts[Event(kind, entity)]

    def take_events(self) -> list[Event]:
        events, self._unheard = self._unheard, []
        return events

    def set_state(self, entity: str, key: str, value: bool) -> None:
        if self.state(entity, key) != value:
            self.states[entity, key] = value
            self.emit("state_changed", entity, key, value=value)

    def state(self, entity: str, key: str) -> bool:
        return self.states.get((entity, key), False)

    def has(self, item: str) -> bool:
        return item in self.inventory or item in self.categories_held

    def score(self, category: str | None) -> int:
        """Of one category, or of all but health."""
        return self.scores[category] if category else self.scores.total() - self.scores[HEALTH]

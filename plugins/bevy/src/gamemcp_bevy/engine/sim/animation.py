"""The clock of behaviours and waves, which runs whether or not anyone is playing."""

from gamemcp_bevy.engine.geometry.behaviors import posed_entities, runs_once
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.behaviors import Behaviors, BehaviorsPaused, NamedBehavior

SECONDS_KEY = "animation_seconds"
"""In a frame's extras: the time for waves."""


class Animation:
    def __init__(self, world: World) -> None:
        self._world = world
        self._seconds = 0.0
        self._epoch = 0.0
        self._revision = -1
        self._running: dict[tuple[str, str], NamedBehavior] = {}
        self._started: dict[tuple[str, str], float] = {}
        self._posed: dict[str, Entity] = {}

    def advance(self, seconds: float, previous: Frame) -> Frame:
        """A new frame. What others moved in the previous one is followed by orbits and gazes."""
        if self._revision != self._world.revision(Behaviors.key):
            self._revision = self._world.revision(Behaviors.key)
            self._note_starts()
        if self._world.singleton(BehaviorsPaused) is None:
            self._seconds += seconds
        moved = {name: entity for name, entity in previous.entities.items() if entity is not self._posed.get(name)}
        self._posed = posed_entities(self._world, self._seconds - self._epoch, moved=moved, started=self._started)
        return Frame(dict(self._posed), extras={SECONDS_KEY: self._seconds})

    def _note_starts(self) -> None:
        """What repeats shares one clock, so that phases mean the same for all. What runs once has its own."""
        running = {
            (e.name, item.id): item for e, behaviors in self._world.having(Behaviors) for item in behaviors.items
        }
        continuing = {key for key, item in running.items() if self._running.get(key) is item}
        if not continuing:
            self._epoch = self._seconds
        self._started = {
            key: self._started[key] if key in continuing else self._seconds - self._epoch
            for key, item in running.items()
            if runs_once(item.behavior)
        }
        self._running = running

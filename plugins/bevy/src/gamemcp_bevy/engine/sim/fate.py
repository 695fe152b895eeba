"""What becomes of the player: damage, death, winning, losing, and leaving for another world."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.ledger import HEALTH, Ending
from gamemcp_bevy.engine.sim.overlay import full_health
from gamemcp_bevy.engine.sim.stage import Stage


class Departure(NamedTuple):
    """`world` is None for a restart."""

    world: str | None
    source: str


@dataclass
class _Poison:
    amount: int
    since: float
    seconds: float
    dealt: int = 0


class Fate:
    """Attributes:
    departure: Where play is to go on after this step.
    killer: What last killed the player.
    """

    def __init__(self, stage: Stage) -> None:
        self.departure: Departure | None = None
        self.killer: str | None = None
        self._stage = stage
        self._ledger = stage.ledger
        self._poisons: dict[str, _Poison] = {}
        self._respawns = 0

    def change_health(self, avatar: Avatar | None, source: str, amount: int) -> None:
        scores = self._ledger.scores
        scores[HEALTH] = min(scores[HEALTH] + amount, 0)
        health = full_health(self._stage.world) + scores[HEALTH]
        self._ledger.emit("health_changed", source, amount=amount, total=max(health, 0))
        if health <= 0:
            self.kill(avatar, source)

    def hurt(self, avatar: Avatar | None, source: str, amount: int, seconds: float) -> None:
        """A second dose from the same source begins anew, and does not add to the first."""
        self._end_poisons_of_an_earlier_life(avatar)
        if seconds:
            self._poisons[source] = _Poison(amount, self._ledger.seconds, seconds)
        else:
            self.change_health(avatar, source, -amount)

    def kill(self, avatar: Avatar | None, source: str) -> None:
        if avatar is not None:
            self.killer = source
            self._ledger.emit("died", avatar.name, source, position=vectors.rounded(avatar.position))
            avatar.deaths += 1
            avatar.respawn()

    def end(self, avatar: Avatar | None, ending: Ending) -> None:
        """The first ending stands."""
        if self._ledger.ending is None:
            self._ledger.ending = ending
            self._ledger.emit(ending.outcome, avatar.name if avatar else ending.source, ending.text, by=ending.source)

    def go_on(self, world: str | None, source: str) -> None:
        self.departure = self.departure or Departure(world, source)

    def update(self, avatar: Avatar | None) -> None:
        for source, poison in list(self._poisons.items()):
            self._end_poisons_of_an_earlier_life(avatar)
            share = min((self._ledger.seconds - poison.since) / poison.seconds, 1)
            if source in self._poisons and (due := math.floor(poison.amount * share + 1e-9) - poison.dealt):
                poison.dealt += due
                self.change_health(avatar, source, -due)
            if share == 1:
                self._poisons.pop(source, None)

    def _end_poisons_of_an_earlier_life(self, avatar: Avatar | None) -> None:
        if avatar and (respawns := avatar.deaths + len(avatar.falls)) != self._respawns:
            self._poisons, self._respawns = {}, respawns

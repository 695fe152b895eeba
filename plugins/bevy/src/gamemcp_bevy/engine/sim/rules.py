"""When triggers and links fire."""

import math
from collections import deque

from gamemcp_bevy.engine.geometry.solidity import lineage
from gamemcp_bevy.engine.sim.actions import Actions
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS, Event
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.zones import Spot, area_spot, hears_collisions, proximity_spot, trigger_spot, triggers_of
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.interactions import Links, Triggers
from gamemcp_bevy.engine.world.components.interface import Hud
from gamemcp_bevy.shared.tools.interactions import Trigger
from gamemcp_bevy.shared.values.conditions import parse_condition

_SLACK = STEP_SECONDS / 2


class Rules:
    def __init__(self, stage: Stage, actions: Actions) -> None:
        self._stage = stage
        self._ledger = stage.ledger
        self._actions = actions
        self._fired_at: dict[tuple[str, int], float] = {}
        self._timers: dict[tuple[str, int, Trigger], float] = {}
        self._timers_revision = -1

    def crossed(self, spot: Spot, *, inwards: bool) -> None:
        """The player has entered or left a zone."""
        entity = self._stage.world.entities[spot.entity]
        for number, trigger in triggers_of(entity, "area_enter" if inwards else "area_exit"):
            if trigger_spot(entity, trigger) == spot:
                self._fire(entity, number, trigger)
        for name, own in (("proximity", proximity_spot(entity)), ("area", area_spot(entity))):
            if spot == own:
                self._ledger.emit(f"{name}_{'entered' if inwards else 'exited'}", entity.name)

    def stays_near(self, spot: Spot, *, is_new: bool) -> None:
        entity = self._stage.world.entities[spot.entity]
        for number, trigger in triggers_of(entity, "proximity"):
            if trigger.radius == spot.radius:
                self._fire(entity, number, trigger, explains=is_new)

    def stays_in(self, name: str) -> None:
        """The player touches an entity, or is in its area."""
        entity = self._stage.world.entities[name]
        for number, trigger in triggers_of(entity, "area_stay"):
            self._fire(entity, number, trigger, explains=False)

    def listeners(self, name: str) -> list[str]:
        """Those that are told when this entity is hit: itself and its ancestors, if they ask."""
        world = self._stage.world
        return [holder.name for holder in lineage(world, world.entities[name]) if hears_collisions(holder)]

    def collided(self, name: str, other: str) -> None:
        entity = self._stage.world.entities[name]
        self._ledger.emit("collided", name, other)
        for number, trigger in triggers_of(entity, "collision"):
            self._fire(entity, number, trigger)

    def clicked(self, entity: Entity, distance: float) -> None:
        self._ledger.emit("clicked", entity.name)
        for number, trigger in triggers_of(entity, "click"):
            if distance <= trigger.max_distance:
                self._fire(entity, number, trigger)

    def run_timers(self) -> None:
        stage, now = self._stage, self._ledger.seconds
        if self._timers_revision != (revision := stage.world.revision(Triggers.key)):
            wanted = [
                (e.name, *timer)
                for e, _ in stage.having(Triggers)
                if stage.is_on(e)
                for timer in triggers_of(e, "timer")
            ]
            self._timers = {key: self._timers.get(key, now - STEP_SECONDS + (key[2].interval or 0)) for key in wanted}
            self._timers_revision = revision
        for key, due in list(self._timers.items()):
            name, number, trigger = key
            if now >= due - _SLACK and (entity := stage.world.entities.get(name)):
                self._timers[key] = max(due + (trigger.interval or 0), now)
                self._fire(entity, number, trigger)
        for entity, hud in stage.having(Hud):
            if hud.element_type == "timer" and hud.start and abs(now - hud.start) < _SLACK and stage.is_on(entity):
                self._ledger.emit("timer_expired", entity.name)

    def run_links(self) -> None:
        """Follow each event through all that it sets off. A link fires once in a chain, so a loop ends."""
        for first in self._ledger.take_events():
            chain, fired = deque([first]), set[tuple[str, int]]()
            while chain:
                self._hear(chain.popleft(), fired)
                chain.extend(self._ledger.take_events())

    def _hear(self, event: Event, fired: set[tuple[str, int]]) -> None:
        entities = self._stage.world.entities
        links = entities[event.entity].get(Links) if event.entity in entities else None
        for number, link in enumerate(links.items if links else ()):
            if link.source_event not in (event.kind, f"{event.kind}:{event.detail}") or link.target_id not in entities:
                continue
            if link.condition and not parse_condition(link.condition).holds(self._ledger, event.entity, link.target_id):
                self._ledger.emit("condition_false", event.entity, link.condition)
            elif (event.entity, number) in fired:
                self._ledger.emit("link_loop", event.entity, f"{link.source_event} -> {link.target_id}")
            elif event.entity in entities:
                fired.add((event.entity, number))
                self._actions.run_link(event.entity, link)

    def _fire(self, entity: Entity, number: int, trigger: Trigger, *, explains: bool = True) -> None:
        name, now = entity.name, self._ledger.seconds
        waited = now - self._fired_at.get((name, number), -math.inf)
        if (trigger.once and waited < math.inf) or name not in self._stage.world.entities:
            return
        # A hazard that cooled down could be walked through by someone who had just died in it.
        is_fatal_touch = trigger.action == "kill" and trigger.trigger_type != "click"
        if trigger.trigger_type != "timer" and not is_fatal_touch and waited < trigger.cooldown - _SLACK:
            if trigger.trigger_type == "click":
                self._ledger.emit("cooling_down", name)
        elif trigger.requires_item and not self._ledger.has(trigger.requires_item):
            if explains:
                self._ledger.emit("needs_item", name, trigger.requires_item)
        else:
            self._fired_at[name, number] = now
            self._ledger.emit("triggered", name, f"{trigger.trigger_type}: {trigger.action}")
            self._actions.run_trigger(name, trigger)

"""What is worth doing for an objective: the things to collect, press, enter or ask."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from gamemcp_bevy.engine.geometry.solidity import family, lineage, volumes
from gamemcp_bevy.engine.sim.ledger import HEALTH
from gamemcp_bevy.engine.sim.planning.hazards import health_lost
from gamemcp_bevy.engine.sim.simulation import Simulation
from gamemcp_bevy.engine.sim.wiring import ON_CONTACT, Effect, effects_in, effects_of
from gamemcp_bevy.engine.sim.zones import dialogue_of
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.characters import Dialogue
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door, Teleporter
from gamemcp_bevy.engine.world.components.interface import Hud
from gamemcp_bevy.shared.tools.play import Step
from gamemcp_bevy.shared.values.conditions import Condition, parse_condition

ENDS = ("win", "load_world")
OPENS = ("open", "toggle_state", "set_state", "animate")
_CHANGES = ("enable", "disable", "destroy", "spawn", "teleport", "close", "clear_state", *OPENS)
_LONGEST_WAIT = 600


@dataclass(frozen=True)
class Objective:
    """To win, unless it has an entity to get to or a condition to bring about."""

    text: str
    entity: str | None = None
    condition: Condition | None = None

    @classmethod
    def of(cls, text: str, world: World) -> "Objective":
        if text == "win":
            return cls(text)
        is_condition = text not in world.entities and any(sign in text for sign in ".:<>=")
        return cls(text, condition=parse_condition(text)) if is_condition else cls(text, entity=text)

    def is_met(self, play: Simulation, done: frozenset["Errand"]) -> bool:
        if self.condition:
            return self.condition.holds(play.ledger, "", "")
        if self.entity:
            return Errand(self.entity) in done or self.entity in play.ledger.inventory
        return play.ledger.ending is not None and play.ledger.ending.outcome == "won"


@dataclass(frozen=True)
class Errand:
    """Going to an entity and perhaps clicking it and answering it, or else waiting for its timer."""

    entity: str
    clicks: bool = False
    choices: tuple[int, ...] = ()
    seconds: float = 0.0

    def steps(self, *, over_doors: bool = False) -> list[Step]:
        if self.seconds:
            return [Step(action="wait", seconds=self.seconds)]
        return [
            Step(action="walk_to", entity=self.entity, run=True, over_doors=over_doors or None),
            *([Step(action="click", entity=self.entity)] if self.clicks else []),
            *(Step(action="choose", choice=str(number)) for number in self.choices),
        ]


class Needs:
    """Works back from an objective, through a world's wiring, to all that might bear on it.

    Attributes:
        effects: Those that matter.
        tests: What their conditions and the objective's ask about, each with the entity whose state is meant.
        is_one_way: No condition asks for something to be absent, so that doing more never undoes one.
    """

    def __init__(self, world: World, objective: Objective) -> None:
        self._objective = objective
        self._items = {door.requires_key for _, door in world.having(Door) if door.requires_key}
        self._watched = {objective.entity} if objective.entity else set()
        self._watched.update(entity.name for entity, _ in world.having(Teleporter))
        self.effects: list[Effect] = []
        self.tests: list[Condition] = []
        self.is_one_way = True
        if objective.condition:
            self._note(objective.condition, "", "")
        rest = effects_in(world)
        while True:
            self._watched.update(e.name for e, item in world.having(Collectible) if self._is_wanted(e.name, item))
            if not (more := [effect for effect in rest if self._matters(world, effect)]):
                break
            rest = [effect for effect in rest if effect not in more]
            self.effects += more
            for effect in more:
                self._watched.add(effect.source)
                if effect.condition:
                    self._note(effect.condition, effect.source, effect.target)

    def errands(self, play: Simulation) -> list[Errand]:
        """Those that could be set about now, wherever they are."""
        stage, world, found = play.stage, play.stage.world, []
        if self._objective.entity and self._objective.entity in world.entities:
            found.append(Errand(self._objective.entity))
        for entity, item in world.having(Collectible):
            if world.is_shown(entity) and self._is_wanted(play.actions.originals.get(entity.name, entity.name), item):
                found.append(Errand(entity.name))
        found += [Errand(e.name, clicks=True) for e, door in world.having(Door) if door.trigger == "click"]
        for effect in self.effects:
            if source := world.entities.get(effect.source):
                found += _errands_for(play, source, effect)
        return [errand for errand in dict.fromkeys(found) if stage.is_on(world.entities[errand.entity])]

    def effects_from(self, name: str) -> list[Effect]:
        return [effect for effect in self.effects if effect.source == name]

    def scores_asked(self) -> dict[str, int]:
        """For each category in a condition, or "" for the sum, a score beyond which nothing more changes."""
        limits: dict[str, int] = defaultdict(int)
        for test in self.tests:
            if test.kind not in ("state", "has"):
                limits[test.subject] = max(limits[test.subject], abs(test.number) + 1)
        return limits

    def _note(self, condition: Condition, source: str, target: str) -> None:
        self.is_one_way &= _only_asks_for_more(condition)
        for test in condition.tests():
            if test.kind == "state":
                test = test._replace(subject={"source": source, "target": target}.get(test.subject, test.subject))
                self._watched.add(test.subject)
            elif test.kind == "has":
                self._items.add(test.subject)
            self.tests.append(test)

    def counts_for_score(self, category: str) -> bool:
        return any(asked == category or (not asked and category != HEALTH) for asked in self.scores_asked())

    def _is_wanted(self, name: str, item: Collectible) -> bool:
        return bool(self._items & {name, item.category}) or (item.value != 0 and self.counts_for_score(item.category))

    def _matters(self, world: World, effect: Effect) -> bool:
        if effect.action in ENDS:
            return effect.action == "load_world" or self._objective.text == "win"
        if effect.action == "add_score":
            return self.counts_for_score(effect.detail) and not health_lost(effect)
        if effect.action not in _CHANGES or (target := world.entities.get(effect.target)) is None:
            return False
        if effect.action == "teleport":
            return effect.cause not in ON_CONTACT or effect.target != effect.source  # The planner knows portals.
        related = [*family(world, target), *lineage(world, target)]
        if target.get(Door) or any(entity.name in self._watched for entity in related):
            return True
        return changes_the_ground(world, effect)


def changes_the_ground(world: World, effect: Effect) -> bool:
    """Whether it brings, takes away or moves something that is solid or dangerous."""
    slides = effect.action == "animate" and effect.trigger is not None and effect.trigger.destination is not None
    if not (slides or effect.action in ("enable", "disable", "destroy", "spawn")):
        return False
    members = [member for member in family(world, world.entities[effect.target]) if not member.get(Collectible)]
    return any(volumes(world, member) or any(map(health_lost, effects_of(member))) for member in members)


def _only_asks_for_more(condition: Condition) -> bool:
    return condition.kind in ("AND", "OR", "state", "has", ">=", ">") and all(
        map(_only_asks_for_more, condition.operands)
    )


def _errands_for(play: Simulation, entity: Entity, effect: Effect) -> Iterator[Errand]:
    cause, _, detail = effect.cause.partition(":")
    world, hud = play.stage.world, entity.get(Hud)
    if cause in ("click", "clicked"):
        yield Errand(entity.name, clicks=True)
    elif cause in (*ON_CONTACT, "area_exit", "area_exited", "proximity_exited", "checkpoint", "opened", "teleported"):
        if not (cause == "opened" and (door := entity.get(Door)) and door.trigger != "proximity"):
            yield Errand(entity.name)
    elif cause == "collected" and world.is_shown(entity):
        yield Errand(entity.name)
    elif cause.startswith("dialogue_") and (dialogue := dialogue_of(world, entity)):
        choices = (
            _answers(dialogue, detail if cause == "dialogue_node" else None) if cause != "dialogue_started" else ()
        )
        if choices is not None:
            yield Errand(entity.name, clicks=dialogue.trigger == "click", choices=choices)
    elif cause == "timer" and effect.trigger and (effect.trigger.interval or 0) <= _LONGEST_WAIT:
        yield Errand(entity.name, seconds=(effect.trigger.interval or 0) + 0.1)
    elif cause == "timer_expired" and hud and 0 <= (left := hud.start - play.ledger.seconds) <= _LONGEST_WAIT:
        yield Errand(entity.name, seconds=math.ceil(left) + 0.1)


def _answers(dialogue: Dialogue, wanted: str | None) -> tuple[int, ...] | None:
    """The fewest choices that lead to a node, to any with "", or with None to the end."""
    nodes = {node.id: node for node in dialogue.nodes}
    waiting: deque[tuple[str | None, tuple[int, ...]]] = deque([(dialogue.start_node, ())])
    while waiting:
        at, choices = waiting.popleft()
        if at == wanted or wanted == "":
            return choices
        if node := nodes.pop(at or "", None):
            following = [choice.next_node_id or None for choice in node.choices] or [None]
            waiting += [(next_id, (*choices, number)) for number, next_id in enumerate(following, 1)]
    return None

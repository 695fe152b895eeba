"""The search for a win. It plays for real: it runs errands, and starts again from where a choice cut something off."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from gamemcp_bevy.engine.sim.failure import StepFailedError
from gamemcp_bevy.engine.sim.planning.goals import goals_for
from gamemcp_bevy.engine.sim.planning.hazards import moves
from gamemcp_bevy.engine.sim.playtest import Playtest
from gamemcp_bevy.engine.sim.simulation import Simulation
from gamemcp_bevy.engine.sim.solving.causes import Causes
from gamemcp_bevy.engine.sim.solving.errands import ENDS, Errand, Needs, Objective, changes_the_ground
from gamemcp_bevy.engine.sim.wiring import Effect
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door
from gamemcp_bevy.engine.world.components.physics import ForceField
from gamemcp_bevy.shared.tools.interactions import DOOR_STATE
from gamemcp_bevy.shared.tools.play import MAX_ATTEMPTS, MAX_SECONDS, MAX_STEPS, Step

Json = dict[str, Any]
MAX_SECONDS_PLAYED = 2 * MAX_SECONDS
"""By one search, in all its runs."""
_LONGEST_WALK = 900
"""Seconds, for a second try at a way that takes longer than a step usually may."""
_PAUSES = (0.0, 0.6, 1.3, 2.1)
"""Before an errand that went wrong is tried again: what moves may then be elsewhere."""


@dataclass
class Search:
    """`script` is the way to the objective or else, as far as it got."""

    objective: Objective
    status: Literal["solved", "unsolvable", "gave_up"]
    script: list[Step]
    attempts: int
    done: frozenset[Errand] = frozenset()
    facts: Json = field(default_factory=dict)

    def report(self, play: Simulation, run: Json) -> Json:
        """Joined to the result of running the script afresh, which has the last word."""
        is_met = self.status == "solved" and run["completed"] and self.objective.is_met(play, self.done)
        if self.status == "solved" and not is_met:
            self.status, self.facts = (
                "gave_up",
                {"gave_up_because": "A script won once, and not when it was run again."},
            )
        script = [step.model_dump(mode="json", exclude_none=True) for step in self.script]
        found = {"search": self.status, **self.facts, "script": script, "attempts": self.attempts}
        return {"completed": is_met, **found} | {key: value for key, value in run.items() if key != "completed"}


@dataclass(frozen=True)
class _Progress:
    script: tuple[Step, ...]
    done: frozenset[Errand] = frozenset()
    level: int = 0


class Solver:
    def __init__(self, start: Callable[[], Playtest], goal: str, opening: Sequence[Step] = ()) -> None:
        """`start` gives a new playtest at the very beginning, and `opening` is played before the search takes over."""
        self._start = start
        self._test = start()
        self._objective = Objective.of(goal, self._test.play.stage.world)
        self._at = _Progress(tuple(opening))
        self._needs_by_level: dict[str | None, Needs] = {}
        self._tried: dict[object, set[Errand]] = defaultdict(set)
        self._failures: dict[str, Json] = {}
        self._attempts = 0
        self._seconds = 0.0
        self._doubt: str | None = None
        self._is_thorough = False

    def solve(self) -> Search:
        if not self._test.run(self._at.script)["completed"]:
            return self._found("gave_up", gave_up_because="The steps before the goal failed.")
        forks: list[tuple[_Progress, object, set[Errand]]] = []
        furthest, options = self._at, self._options()
        while not self._objective.is_met(self._test.play, self._at.done):
            furthest = max(furthest, self._at, key=lambda at: (at.level, len(at.done)))
            if limit := self._limit_reached():
                self._at = furthest
                return self._found("gave_up", gave_up_because=f"{limit} That does not mean that it cannot be won.")
            state = self._state(options)
            errand = self._choose(options, self._tried[state])
            if errand is None and not self._is_thorough:
                options = self._options(thorough=True)
                errand = self._choose(options, self._tried[state])
            if errand is None:
                forks = [fork for fork in forks if fork[2] - self._tried[fork[1]]]
                if not forks:
                    return self._explain(furthest)
                self._go_back_to(forks.pop()[0])
                options = self._options()
                continue
            self._tried[state].add(errand)
            before, others = self._at, set(options) - {errand}
            if self._run(errand, over_doors=options[errand]):
                options = self._options()
                if not (self._needs.is_one_way and all(e in options or not self._is_pending(e) for e in others)):
                    forks.append((before, state, others))
        return self._found("solved")

    @property
    def _needs(self) -> Needs:
        level = self._test.play.level
        if level.name not in self._needs_by_level:
            self._needs_by_level[level.name] = Needs(level.world, self._objective)
        return self._needs_by_level[level.name]

    def _options(self, *, thorough: bool = False) -> dict[Errand, bool]:
        """The errands that are pending and in reach, each with whether the way leads over a door."""
        play, planner, found = self._test.play, self._test.planner, {}
        self._is_thorough = thorough
        if play.avatar is None or play.ledger.ending:
            return {}
        shut = planner.shut_doors()
        for errand in filter(self._is_pending, self._needs.errands(play)):
            if errand.seconds:
                found[errand] = False
                continue
            goals = goals_for(play.stage, play.stage.world.entities[errand.entity])
            for over_doors in (False, True) if thorough and shut else (False,):
                plan = planner.plan(goals, shut, over_doors=over_doors, thorough=thorough)
                if plan and plan.search.found:
                    found[errand] = over_doors
                    break
                if plan and plan.search.gave_up:
                    self._doubt = f"No way to {errand.entity!r} was found. {plan.search.gave_up}"
        return found

    def _is_pending(self, errand: Errand) -> bool:
        """Whether running it could change something."""
        play, needs = self._test.play, self._needs
        entity = play.stage.world.entities.get(errand.entity)
        if entity is None or not play.stage.is_on(entity):
            return False
        effects = needs.effects_from(entity.name)
        if errand.clicks and (door := entity.get(Door)) and door.trigger == "click":
            return not play.ledger.state(entity.name, DOOR_STATE) and not play.doors.missing_key(door)
        if effects and not entity.get(Collectible) and not any(self._may_fire(effect) for effect in effects):
            return errand.entity == self._objective.entity
        if errand not in self._at.done or entity.get(Collectible):
            return True
        shut = self._test.planner.shut_doors()
        return any(
            effect.condition is not None
            or effect.target in shut
            or effect.action in ("add_score", "teleport")
            or (effect.action == "toggle_state" and not needs.is_one_way)
            or (effect.action == "animate" and changes_the_ground(play.stage.world, effect))
            for effect in effects
        )

    def _may_fire(self, effect: Effect) -> bool:
        # A link may ask about a state that the same click is about to set.
        tests = effect.condition.tests() if effect.condition else ()
        asks_itself = any(test.kind == "state" and test.subject in ("source", effect.source) for test in tests)
        return asks_itself or effect.is_ready(self._test.play.ledger)

    def _choose(self, options: dict[Errand, bool], tried: set[Errand]) -> Errand | None:
        play = self._test.play

        def rank(errand: Errand) -> tuple[bool, bool, bool, float]:
            effects = self._needs.effects_from(errand.entity)
            ends = errand.entity == self._objective.entity or any(
                effect.action in ENDS and effect.is_ready(play.ledger) for effect in effects
            )
            distance = math.dist(play.stage.position(errand.entity), play.avatar.position) if play.avatar else 0
            return not ends, bool(errand.seconds), errand in self._at.done, distance

        return min((errand for errand in options if errand not in tried), key=rank, default=None)

    def _state(self, options: dict[Errand, bool]) -> object:
        """All that decides what can happen next. What is in reach stands for where the player is."""
        play = self._test.play
        ledger, stage = play.ledger, play.stage
        scores = [max(min(ledger.score(c or None), most), -most) for c, most in self._needs.scores_asked().items()]
        targets = sorted({e.target for e in self._needs.effects if changes_the_ground(play.level.world, e)})
        ground = [(stage.world.entities[name].visible, stage.world.entities[name].transform) for name in targets]
        states = frozenset(key for key, is_set in ledger.states.items() if is_set)
        held = frozenset(ledger.inventory)
        return play.level.name, held, states, frozenset(stage.off), tuple(scores), tuple(ground), frozenset(options)

    def _run(self, errand: Errand, *, over_doors: bool) -> bool:
        """If it cannot be done, all is as it was."""
        before, world = self._at, self._test.play.stage.world
        steps = errand.steps(over_doors=over_doors)
        is_lively = any(
            moves(self._test.play.stage, entity) for entity in world.entities.values() if not entity.get(Player)
        )
        pauses = deque(_PAUSES if is_lively else _PAUSES[:1])
        while pauses:
            pause = pauses.popleft()
            self._attempts += 1
            test, play = self._test, self._test.play
            script = [Step(action="wait", seconds=pause), *steps] if pause else steps
            started, played = play.ledger.total_seconds, []
            try:
                for step in script:
                    if test.play is play and not play.ledger.ending:
                        test.perform(step)
                        played.append(step)
                if (left := test.play.actions.seconds_of_sliding_left()) > 0 and not test.play.ledger.ending:
                    played.append(Step(action="wait", seconds=round(min(left + 0.1, 600), 2)))
                    test.perform(played[-1])
            except StepFailedError as failure:
                self._seconds += test.play.ledger.total_seconds - started
                self._failures[errand.entity] = failure.facts
                self._go_back_to(before)
                if failure.facts["problem"] == "out_of_time" and steps[0].seconds is None:
                    steps[0] = steps[0].model_copy(update={"seconds": _LONGEST_WALK})
                    pauses.appendleft(pause)
                continue
            self._seconds += test.play.ledger.total_seconds - started
            self._failures.pop(errand.entity, None)
            is_new_level = test.play is not play
            done = (
                frozenset([errand] * (errand.entity == self._objective.entity))
                if is_new_level
                else before.done | {errand}
            )
            self._at = _Progress((*before.script, *played), done, before.level + is_new_level)
            return True
        return False

    def _go_back_to(self, at: _Progress) -> None:
        self._test, self._at = self._replayed(at), at

    def _replayed(self, at: _Progress) -> Playtest:
        test = self._start()
        test.run(at.script)
        self._seconds += test.play.ledger.total_seconds
        return test

    def _limit_reached(self) -> str | None:
        if self._attempts >= MAX_ATTEMPTS:
            return f"It tried {MAX_ATTEMPTS} errands, which is the limit."
        if self._seconds > MAX_SECONDS_PLAYED:
            return f"It played for {MAX_SECONDS_PLAYED:,} s in all, which is the limit."
        return f"A script has at most {MAX_STEPS} steps." if len(self._at.script) > MAX_STEPS - 20 else None

    def _explain(self, furthest: _Progress) -> Search:
        self._go_back_to(furthest)
        play = self._test.play
        if play.avatar is None or play.ledger.ending:
            return self._found(
                "unsolvable", unreachable={"entity": None, "reason": "Play ends before the goal is met."}
            )
        cause = Causes(lambda: self._replayed(furthest), self._needs, self._failures).of_objective(self._objective)
        is_unsure = cause.pop("unsure", False)
        doubt = self._doubt or ("Trying failed where there seems to be a way." if is_unsure else None)
        pushes = any(force.affects_player for _, force in play.stage.having(ForceField))
        crates = any(not play.stage.world.entities[name].get(Collectible) for name in play.stage.physics.loose)
        if "from" in cause and (pushes or crates):
            doubt = "It does not plan with force fields or loose bodies, and this world has some. Give those steps."
        if doubt:
            return self._found("gave_up", gave_up_because=doubt, unreachable=cause)
        return self._found("unsolvable", unreachable=cause)

    def _found(self, status: Literal["solved", "unsolvable", "gave_up"], **facts: Any) -> Search:
        return Search(self._objective, status, list(self._at.script), self._attempts, self._at.done, facts)

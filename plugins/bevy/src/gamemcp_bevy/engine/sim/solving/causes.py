"""Why an objective cannot be met: from the objective back, to the first thing that cannot be reached."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gamemcp_bevy.engine.geometry.navigation.routes import route_between
from gamemcp_bevy.engine.geometry.solidity import box_volume, lineage
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.ledger import Ledger
from gamemcp_bevy.engine.sim.planning.breaks import Break, find_break
from gamemcp_bevy.engine.sim.planning.goals import goals_for
from gamemcp_bevy.engine.sim.planning.planner import Plan
from gamemcp_bevy.engine.sim.planning.regions import Region
from gamemcp_bevy.engine.sim.planning.ways import GOAL, Hop
from gamemcp_bevy.engine.sim.playtest import Playtest
from gamemcp_bevy.engine.sim.solving.errands import ENDS, OPENS, Needs, Objective, changes_the_ground
from gamemcp_bevy.engine.sim.wiring import Effect
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door
from gamemcp_bevy.shared.tools.play import Step
from gamemcp_bevy.shared.values.conditions import Condition

Json = dict[str, Any]
_MOST_CHANGES_TRIED = 10


class Causes:
    """At a dead end. Each answer has `entity`, `reason` and `needed_for`, and may have `blocked_by` and `short_by`."""

    def __init__(self, replay: Callable[[], Playtest], needs: Needs, failures: dict[str, Json]) -> None:
        """`replay` gives the dead end afresh, and `failures` says how errands went wrong there, by entity."""
        self._replay, self._needs, self._failures = replay, needs, failures
        self._test = replay()
        self._play = self._test.play
        self._world = self._play.stage.world

    def of_objective(self, objective: Objective) -> Json:
        if objective.condition:
            return self._of_condition(objective.condition, objective.text, "", [])
        if objective.entity and objective.entity in self._world.entities:
            return self._of_entity(objective.entity, [])
        ends = sorted((e for e in self._needs.effects if e.action in ENDS), key=lambda effect: effect.action != "win")
        return self._of_any(ends, []) or _cause(None, "Nothing in this world wins it or leads on.", [])

    def _of_any(self, effects: Iterable[Effect], chain: list[str]) -> Json | None:
        """Why the first of these effects, which is not itself waiting for the answer, has not come about."""
        for effect in effects:
            if effect.source in chain[:-1] or len(chain) > 50:
                continue
            inner = chain if chain[-1:] == [effect.source] else [*chain, effect.source]
            if effect.condition and not effect.is_ready(self._play.ledger):
                is_in_reach = self._plan(effect.source, self._test.planner.shut_doors())
                if not self._play.stage.is_on(self._world.entities[effect.source]) or (
                    is_in_reach and is_in_reach.search.found
                ):
                    return self._of_condition(effect.condition, effect.source, effect.target, inner)
            if effect.cause.startswith(("state_changed", "enabled", "disabled", "destroyed", "opened")):
                others = (
                    e
                    for e in self._needs.effects
                    if e.target == effect.source and e is not effect and e.source != e.target
                )
                if cause := self._of_any(others, inner):
                    return cause
            return self._of_entity(effect.source, inner[:-1])
        return None

    def _of_entity(self, name: str, chain: list[str]) -> Json:
        entity, shut = self._world.entities[name], self._test.planner.shut_doors()
        if not self._play.stage.is_on(entity) or (entity.get(Collectible) and not self._world.is_shown(entity)):
            line = {holder.name for holder in lineage(self._world, entity)}
            bringing = (e for e in self._needs.effects if e.target in line and e.action in ("enable", "spawn"))
            reason = f"{name!r} is hidden, used up or switched off, and nothing brings it into play."
            return self._of_any(bringing, [*chain, name]) or _cause(name, reason, chain)
        plan = self._plan(name, shut)
        if plan is None:
            return _cause(name, "The player has no ground to set out from.", chain)
        if plan.search.found:
            if failure := self._failures.get(name):
                reason = f"There is a way to {name!r}, but each try failed. {failure['reason']}"
                return _cause(name, reason, chain, blocked_by=failure.get("blocked_by"), unsure=True)
            return _cause(name, f"{name!r} can be reached, but using it does not bring about what is needed.", chain)
        as_it_stands, plan = plan, self._plan(name, ()) or plan
        broken = None if plan.search.found or plan.search.gave_up else find_break(plan.ways, plan.search, plan.goal)
        door = self._first_door(plan, shut, broken)
        if broken and door in chain and not as_it_stands.search.gave_up:
            # The nearest place happens to lie beyond the door that this is to open, which would not help.
            broken = find_break(as_it_stands.ways, as_it_stands.search, as_it_stands.goal)
        elif door:
            return self._of_door(door, name, chain)
        if broken is None:
            return _cause(name, f"No way to {name!r} was found among the places that were tried.", chain, unsure=True)
        if cause := self._of_any(self._changes_that_help(name, broken), [*chain, name]):
            return cause
        first = broken.entity or name
        facts = {"from": vectors.rounded(broken.start), "blocked_by": broken.blocked_by, "short_by": broken.short_by}
        return _cause(first, broken.reason, chain if first == name else [*chain, name], **facts)

    def _of_door(self, name: str, behind: str, chain: list[str]) -> Json:
        door = self._world.entities[name].get(Door)
        assert door is not None
        if name in chain:
            return _cause(
                behind, f"{behind!r} is behind the door {name!r}, which it is needed to open.", chain, blocked_by=name
            )
        openers = [effect for effect in self._needs.effects if effect.target == name and effect.action in OPENS]
        if door.trigger != "link" and (key := self._play.doors.missing_key(door)):
            reason = f"The door {name!r} needs {key!r}, and no collectible has that name or category."
            return self._of_item(key, [*chain, behind, name]) or _cause(
                behind, reason, chain, blocked_by=name, needs=key
            )
        if self._play.ledger.count("opened", name):
            reason = f"The door {name!r} opens, but has shut again before the player is through."
            return _cause(behind, reason, chain, blocked_by=name)
        reason = f"The door {name!r} is shut, and nothing opens it."
        return self._of_any(openers, [*chain, behind, name]) or _cause(behind, reason, chain, blocked_by=name)

    def _of_item(self, item: str, chain: list[str]) -> Json | None:
        return self._of_first(
            [e.name for e, c in self._world.having(Collectible) if item in (e.name, c.category)], chain
        )

    def _of_first(self, names: list[str], chain: list[str]) -> Json | None:
        if not names:
            return None
        if names[0] in chain:
            doors = [name for name in chain[chain.index(names[0]) :] if self._world.entities[name].get(Door)]
            reason = f"{names[0]!r} is behind {(doors or chain)[-1]!r}, which needs it."
            return _cause(names[0], reason, chain[: chain.index(names[0])], blocked_by=(doors or chain)[-1])
        return self._of_entity(names[0], chain)

    def _of_condition(self, condition: Condition, source: str, target: str, chain: list[str]) -> Json:
        ledger, effects = self._play.ledger, self._needs.effects
        test = next((test for test in condition.tests() if not test.holds(ledger, source, target)), None)
        if test is None:
            return _cause(source, f"No order of doing things makes the condition of {source!r} true.", chain[:-1])
        if test.kind == "has":
            reason = f"{source!r} needs {test.subject!r}, and no collectible has that name or category."
            return self._of_item(test.subject, chain) or _cause(source, reason, chain[:-1], needs=test.subject)
        if test.kind == "state":
            subject = {"source": source, "target": target}.get(test.subject, test.subject)
            setters = (e for e in effects if e.target == subject and e.action in OPENS and e.detail in ("", test.key))
            reason = f"{source!r} needs {subject}.{test.key}, and nothing sets that."
            return self._of_any(setters, chain) or _cause(source, reason, chain[:-1], needs=f"{subject}.{test.key}")
        left = [
            entity.name
            for entity, item in self._world.having(Collectible)
            if item.value > 0 and test.subject in ("", item.category) and entity.name not in ledger.inventory
        ]
        score = ledger.score(test.subject or None)
        reason = f"{source!r} needs a score {test.kind} {test.number}, and {score} is all that there is to get."
        return self._of_first(left, chain) or _cause(source, reason, chain[:-1])

    def _plan(self, name: str, shut: tuple[str, ...], test: Playtest | None = None) -> Plan | None:
        stage = (test or self._test).play.stage
        return (test or self._test).planner.plan(goals_for(stage, stage.world.entities[name]), shut, over_doors=True)

    def _first_door(self, plan: Plan, shut: tuple[str, ...], broken: Break | None) -> str | None:
        """The first shut door on a way that takes every door as open, as far as that goes."""
        assert self._play.avatar is not None
        if not (plan.search.found or broken):
            return None
        grid, at, trail = plan.ways.grid, self._play.avatar.feet, list[Triple]()
        last_walk = [Hop(broken.place, GOAL, spot=grid.spot_at(broken.start))] if broken else []
        for hop in plan.search.hops_to(broken.place if broken else GOAL) + last_walk:
            ends = (
                hop.leap[:2] if hop.leap else hop.ride[:2] if hop.ride else (hop.spot and grid.point_of(hop.spot),) * 2
            )
            start, end = (point if isinstance(point, tuple) else None for point in ends)
            first, last = grid.spot_at(at, 3), start and grid.spot_at(start)
            if first is not None and last is not None and grid.islands[first] == grid.islands[last]:
                trail += route_between(grid, first, last).points
            at = (plan.ways.portals[hop.target].leads_to if hop.target in plan.ways.portals else end) or at
            trail.append(end or at)
        trail.append(broken.start if broken else plan.goal.region.centre)
        points = np.vstack(
            [
                np.linspace(a, b, 2 + int(5 * vectors.ground_distance(a, b)))
                for a, b in itertools.pairwise([trail[0], *trail])
            ]
        )
        met = []
        for name in shut:
            region = Region.of_box(box_volume(self._world, self._world.entities[name]).matrix)
            if len(
                hits := np.flatnonzero(
                    region.touched_from(points, self._play.avatar.height, self._play.avatar.radius, 0)
                )
            ):
                met.append((int(hits[0]), name))
        return min(met)[1] if met else None

    def _changes_that_help(self, name: str, broken: Break) -> Iterable[Effect]:
        """Those that have not come about, and that would mend the break: each is forced on a run of its own."""
        ledger = self._play.ledger
        changes = [e for e in self._needs.effects if changes_the_ground(self._world, e) and not _has_fired(e, ledger)]
        for effect in changes[:_MOST_CHANGES_TRIED]:
            test = self._replay()
            if effect.trigger:
                test.play.actions.run_trigger(effect.source, effect.trigger)
            elif effect.link:
                test.play.actions.run_link(effect.source, effect.link)
            test.run([Step(action="wait", seconds=min(test.play.actions.seconds_of_sliding_left() + 0.1, 600))])
            if test.play.avatar and (plan := self._plan(name, (), test)) and not plan.search.gave_up:
                later = None if plan.search.found else find_break(plan.ways, plan.search, plan.goal)
                if later is None or (later.entity, later.blocked_by) != (broken.entity, broken.blocked_by):
                    yield effect


def _has_fired(effect: Effect, ledger: Ledger) -> bool:
    events = {"enable": "enabled", "disable": "disabled", "destroy": "destroyed", "spawn": "spawned"}
    return ledger.count(events.get(effect.action, ""), effect.target) > 0


def _cause(entity: str | None, reason: str, chain: list[str], **facts: Any) -> Json:
    known = {key: value for key, value in facts.items() if value is not None}
    return {"entity": entity, "reason": reason, **known, "needed_for": chain[::-1]}

"""What the player can get to with its real jump, for evaluation, refinement and navigation.

Doors count as open, and bridges and barriers that play switches count either way: the order of things is the
playtester's business.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.bounds import family_bounds
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.session import new_simulation
from gamemcp_bevy.engine.sim.wiring import ON_CONTACT, effects_in
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.interactions import Collectible, Teleporter
from gamemcp_bevy.engine.world.components.navigation import Connection
from gamemcp_bevy.engine.world.components.physics import Colliders
from gamemcp_bevy.engine.world.components.worldgen import Prop
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.engine.worldgen import reach
from gamemcp_bevy.engine.worldgen.findings import Finding
from gamemcp_bevy.shared.requirements import can_play

# The planner needs rapier3d, so it is imported once that is known to be there.
if TYPE_CHECKING:
    from gamemcp_bevy.engine.sim.planning.planner import Plan, Planner

_NARROWEST_PLATFORM = 0.8
_MOST_PLATFORMS_TRIED = 10
_MOST_BREAKS_TRACED = 10
_STAND_IN = "\0player"


class Way(NamedTuple):
    """`hops` are its jumps, drops and rides. `problem` is None if it gets there."""

    hops: tuple[Connection, ...] = ()
    problem: str | None = None
    blocker: str | None = None


class Reach:
    """In a world that has no player, it is that of the default one."""

    def __init__(self, world: World, start: Triple, points: Sequence[Triple] = ()) -> None:
        """`points` are those that will be asked about, so that one grid serves for all."""
        self._world = world
        self._start = start
        self._points = list(points)
        self._breaks_traced = 0

    def way_to(self, goal: str | Triple, start: Triple | None = None) -> Way:
        from gamemcp_bevy.engine.sim.planning.breaks import find_break
        from gamemcp_bevy.engine.sim.planning.goals import goals_for, point_goal

        failed = None
        for planner in self._planners():
            stage = planner.play.stage
            goals = goals_for(stage, stage.world.entities[goal]) if isinstance(goal, str) else [point_goal(goal)]
            plan = planner.plan(goals, (), may_wade=False, start=start or self._start, also=self._points)
            if plan and plan.search.found:
                return Way(tuple(_connections(plan)))
            failed = failed or plan
        self._breaks_traced += 1
        if failed and failed.search.gave_up:
            return Way(problem=f"No way to it was found, though there may be one. {failed.search.gave_up}")
        if failed is None or self._breaks_traced > _MOST_BREAKS_TRACED:
            return Way(problem="No walk or jump from the start was found that comes within reach of it.")
        broken = find_break(failed.ways, failed.search, failed.goal)
        return Way(problem=broken.reason, blocker=broken.blocked_by)

    def _planners(self) -> Iterator["Planner"]:
        yield self._as_built
        yield from self._once_switched

    @cached_property
    def _as_built(self) -> "Planner":
        return self._planner({})

    @cached_property
    def _once_switched(self) -> list["Planner"]:
        changed: dict[str, Entity | None] = {}
        for effect in effects_in(self._world):
            target = self._world.entities[effect.target]
            slid_to = effect.trigger.destination if effect.trigger and effect.action == "animate" else None
            if effect.action == "enable" and not target.visible:
                changed[target.name] = replace(target, visible=True)
            elif effect.action in ("disable", "destroy") and effect.source != target.name and not target.get(Player):
                changed.setdefault(target.name, replace(target.lacking(Colliders), visible=False))
            elif slid_to and target.parent is None:
                changed[target.name] = replace(target, transform=target.transform.changed(position=slid_to))
        return [self._planner(changed)] if changed else []

    def _planner(self, changed: dict[str, Entity | None]) -> "Planner":
        from gamemcp_bevy.engine.sim.planning.planner import Planner

        world = self._world.copy()
        if not world.having(Player):
            changed[_STAND_IN] = Entity(_STAND_IN, Transform(position=vectors.raised(self._start, 1))).having(Player())
        world.apply(Patch(changed))
        return Planner(new_simulation(world))


def judged(world: World, player: Reach, goals: Sequence[reach.Goal]) -> dict[str, Way]:
    """The player's way to each goal for which walking does not settle the matter, and to whatever wins."""
    ways = {}
    for goal in goals:
        entity = world.entities.get(goal.name) if goal.is_entity else None
        if not goal.reached or (entity and (entity.get(Collectible) or entity.get(Teleporter))):
            ways[goal.name] = player.way_to(entity.name if entity else goal.point)
    return ways | {name: player.way_to(name) for name in ends_of(world) if name not in ways}


def reached_in(world: World) -> set[str]:
    """The regions and things that can be got to."""
    found = _survey(world)
    if found is None:
        return set()
    player, goals = found
    ways = judged(world, player, goals) if can_play() else {}
    walked = {goal.name for goal in goals if goal.reached and goal.name not in ways}
    return walked | {name for name, way in ways.items() if way.problem is None}


def allowing_for_jumps(world: World, findings: list[Finding]) -> tuple[list[Finding], list[str]]:
    """Findings that were made for someone who only walks, corrected for the world's player. Also gives notes."""
    floating = [finding for finding in findings if finding.kind == "floating" and _tops(world, finding)]
    if not world.having(Player) or not (floating or reach.goal_points(world) or ends_of(world)):
        return findings, []
    if not can_play():
        kept = [finding for finding in findings if finding not in floating]
        return kept, ["Jumps were not tried, as rapier3d is missing. What could be a platform is allowed to float."]
    tops = [top for finding in floating for top in _tops(world, finding)]
    if (found := _survey(world, tops)) is None:
        return findings, []
    player, goals = found
    ways = judged(world, player, goals)
    kept = [f for f in findings if f.kind != "unreachable" or f.entities[0] not in ways]
    kept += [Finding("unreachable", (name,), w.problem, blocker=w.blocker) for name, w in ways.items() if w.problem]
    lowest = sorted(tops, key=lambda top: top[1])[:_MOST_PLATFORMS_TRIED]
    if any(way.hops for way in ways.values()) or any(player.way_to(top).problem is None for top in lowest):
        names = ", ".join(finding.entities[0] for finding in floating[:10])
        notes = [f"These float, and are taken for platforms since the player jumps here: {names}."] * bool(floating)
        return [finding for finding in kept if finding not in floating], notes
    return kept, []


def _survey(world: World, also: Sequence[Triple] = ()) -> tuple[Reach, list[reach.Goal]] | None:
    ends = [reach.place_of(world, world.entities[name]) for name in ends_of(world)]
    if not (points := [*reach.goal_points(world), *ends, *also]):
        return None
    try:
        grid = reach.grid_with_teleporters(world, points, connections=())
    except ToolError:
        return None
    if (start := reach.start_of(world, grid)) is None:
        return None
    walked = reach.reachable_from(grid, start)
    goals = [*reach.region_goals(world, grid, walked), *reach.entity_goals(world, grid, walked)]
    return Reach(world, start, points), goals


def ends_of(world: World) -> list[str]:
    """What the player must come to in order to win or go on."""
    causes = ("click", "clicked", "collected", *ON_CONTACT)
    return sorted({e.source for e in effects_in(world) if e.action in ("win", "load_world") and e.cause in causes})


def _tops(world: World, finding: Finding) -> list[Triple]:
    """The middle of the top of the first thing in it that is wide enough to land on."""
    for entity in map(world.entities.__getitem__, finding.entities):
        box = family_bounds(world, entity)
        if box and min(box.size[::2]) >= _NARROWEST_PLATFORM and not entity.get(Prop):
            return [(box.center[0], box.high[1], box.center[2])]
    return []


def _connections(plan: "Plan") -> Iterator[Connection]:
    """From ground to ground: what lies between, on moving platforms and through portals, is one connection."""
    ways, start = plan.ways, None
    for hop in plan.search.hops_to()[:-1]:
        ends = hop.leap or hop.ride
        start = ends.start if ends and isinstance(ends.start, tuple) and hop.source < len(ways.islands) else start
        end = ways.portals[hop.source].leads_to if hop.source in ways.portals else ends and ends.end
        if start and isinstance(end, tuple) and hop.target < len(ways.islands):
            yield Connection(start=start, end=end, bidirectional=False)

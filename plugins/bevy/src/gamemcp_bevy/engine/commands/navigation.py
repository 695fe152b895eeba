"""Building, checking and overriding the navigation grid."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import noted
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.navigation import Grid, Route, grid_of
from gamemcp_bevy.engine.geometry.navigation.chart import LEGEND, chart
from gamemcp_bevy.engine.geometry.navigation.grid import grid_around
from gamemcp_bevy.engine.geometry.navigation.routes import route_across
from gamemcp_bevy.engine.geometry.navigation.spots import NOBODY, Verdict
from gamemcp_bevy.engine.geometry.raster import Flags
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.reachability import Reach, Way, ends_of, judged
from gamemcp_bevy.engine.registry import Json, command, pictures
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.navigation import MAX_OVERRIDES, Agent, AreaOverride, Connection, Navigation
from gamemcp_bevy.engine.worldgen.reach import (
    Goal,
    entity_goals,
    goal_points,
    grid_with_teleporters,
    place_of,
    reachable_from,
    region_goals,
    start_of,
)
from gamemcp_bevy.shared.requirements import can_play
from gamemcp_bevy.shared.tools.navigation import (
    BUILD_NAVMESH,
    EDIT_NAVMESH,
    VALIDATE_NAVIGABILITY,
    BuildNavmesh,
    EditNavmesh,
    ValidateNavigability,
)

_MOST_POINTS_LISTED = 200
_MOST_BREAKS_TRACED = 10
_MOST_OF_THE_GROUND = 50


@command(BUILD_NAVMESH)
def gen_build_navmesh(call: Call, args: BuildNavmesh) -> Json:
    agent = Agent(**dict(args))
    grid = grid_of(call.world, agent)
    stored = call.world.singleton(Navigation) or Navigation()
    with call.world.edit("set the navigation agent") as edit:
        if agent != stored.agent:
            edit.set(stored.changed(agent=agent))
    return {**agent.to_json(), "grid": [grid.layout.columns, grid.layout.rows], **_census(grid)}


@command(VALIDATE_NAVIGABILITY)
def gen_validate_navigability(call: Call, args: ValidateNavigability) -> Json:
    world = call.world
    checks_all = args.to is None or args.check_all_regions
    sought = [*goal_points(world), *(place_of(world, world.entities[name]) for name in ends_of(world))] * checks_all
    wanted = [*sought, *filter(None, (args.start, args.to))] if sought or args.to else []
    grid = grid_with_teleporters(world, wanted, connections=())
    start = args.start or start_of(world, grid)
    if start is None:
        raise ToolError(
            "no_ground", "No surface is level and free enough to stand on. See gen_build_navmesh.", cause="state"
        )
    player, ways = Reach(world, start, wanted), {}
    made, false_connections = _checked_connections(world, grid, player)
    if world.having(Player) and can_play():
        walked = reachable_from(grid, start)
        if checks_all:
            ways = judged(world, player, [*region_goals(world, grid, walked), *entity_goals(world, grid, walked)])
        last = args.to and grid.spot_at(args.to)
        if last is not None and not walked[last]:
            made += player.way_to(grid.point_of(last)).hops
        made += [hop for way in ways.values() for hop in way.hops]
    grid = grid.connected_by(list(dict.fromkeys([*grid.connections, *made])))
    reachable = reachable_from(grid, start)
    coverage = round(100 * int(reachable.sum()) / max(int(grid.walkable.sum()), 1), 1)
    result: Json = {"navigable": True, "from": _rounded(start), "coverage_percent": coverage, **_census(grid)}
    routes, marks = [], {"from": start}
    warnings = [*_warn_if_on_top(grid, "from", start), *_warn_if_on_top(grid, "to", args.to), *false_connections]
    if args.to is not None:
        routes.append(route_across(grid, start, args.to))
        marks["to"] = args.to
        result |= {"navigable": routes[0].reached, **_describe(routes[0])}
    elif not reachable.any():
        result |= {"navigable": False, **_describe(route_across(grid, start, start))}
    if checks_all:
        regions = list(region_goals(world, grid, reachable))
        things = _things(world, grid, reachable, ways) if args.to is None else []
        cut_off = [goal for goal in (*regions, *things) if not goal.reached]
        traced = {*cut_off[:_MOST_BREAKS_TRACED], *(regions if args.check_all_regions else ())}
        found = {goal: route_across(grid, start, goal.point) for goal in (*regions, *things) if goal in traced}
        for goal, route in found.items():
            if (way := ways.get(goal.name)) and way.problem and not goal.reached:
                found[goal] = replace(route, problem=way.problem, blocker=way.blocker or route.blocker)
        routes += found.values()
        marks |= {goal.name: goal.point for goal in (*regions, *found)}
        result |= {
            "navigable": result["navigable"] and not cut_off,
            "disconnected_regions": [goal.name for goal in regions if not goal.reached],
            "unreachable_entities": [goal.name for goal in things if not goal.reached][:MOST_NAMES_LISTED],
            "routes": {goal.name: _describe(route, with_path=False) for goal, route in found.items()},
        }
        if coverage < _MOST_OF_THE_GROUND:
            warnings.append(f"Only {coverage:g}% of the walkable area can be reached from the start.")
            result["navigable"] &= bool(regions or things or args.to)
        if args.check_all_regions and not regions:
            warnings.append("There is no blockout with walkable regions to check.")
    png, shows = chart(grid, reachable, routes, marks)
    return result | {"warnings": warnings, "map": {"x_z_to_x_z": shows, "legend": LEGEND}} | pictures(png)


@command(EDIT_NAVMESH)
def gen_edit_navmesh(call: Call, args: EditNavmesh) -> Json:
    stored, notes = call.world.singleton(Navigation) or Navigation(), list[str]()
    if args.action == "remove_connection":
        changed = stored.changed(connections=[link for link in stored.connections if not _is_meant(link, args)])
        if changed == stored:
            ends = [[_rounded(link.start), _rounded(link.end)] for link in stored.connections[:10]]
            raise ToolError(
                "connection_not_found", f"No connection ends within {args.radius:g} m of there. There are: {ends}."
            )
    elif args.connection_target is not None:
        _check_count(len(stored.connections) + 1, "connections", "Remove some with remove_connection.")
        grid = grid_around(call.world, [args.position, args.connection_target])
        for end in (end for end in (args.position, args.connection_target) if grid.spot_at(end) is None):
            raise ToolError(
                "not_walkable", f"There is nowhere to stand at {list(end)}. Move that end, or use allow_area."
            )
        link = Connection(start=args.position, end=args.connection_target, bidirectional=args.bidirectional)
        changed = stored.changed(connections=(*stored.connections, link))
        _, notes = _checked_connections(call.world, grid, Reach(call.world, args.position), only=link)
    else:
        area = AreaOverride(position=args.position, radius=args.radius, walkable=args.action == "allow_area")
        replaced = area.changed(walkable=not area.walkable)
        areas = (*(other for other in stored.areas if other not in (area, replaced)), area)
        _check_count(len(areas), "areas", "Undo some, and use fewer with a larger radius.")
        changed = stored.changed(areas=areas)
    with call.world.edit(args.action.replace("_", " ")) as edit:
        edit.set(changed)
    return {
        "action": args.action,
        "areas": len(changed.areas),
        "connections": len(changed.connections),
        **noted(*notes),
    }


def _check_count(count: int, what: str, advice: str) -> None:
    if count > MAX_OVERRIDES:
        raise ToolError("too_many", f"The grid can have {MAX_OVERRIDES:,} {what}. {advice}")


def _checked_connections(
    world: World, grid: Grid, player: Reach, only: Connection | None = None
) -> tuple[list[Connection], list[str]]:
    """The hand-made connections, each way, that the player can really make, and a warning for each other."""
    stored = [only] if only else list((world.singleton(Navigation) or Navigation()).connections)
    if not can_play():
        return stored, ["Connections were taken on trust, as rapier3d is missing."] * bool(stored)
    made, warnings = [], []
    for link in stored:
        for start, end in [(link.start, link.end), (link.end, link.start)][: 1 + link.bidirectional]:
            first, last = grid.spot_at(start), grid.spot_at(end)
            if first is None or last is None:
                problem: str | None = "It has an end with nowhere to stand."
            else:
                problem = player.way_to(grid.point_of(last), grid.point_of(first)).problem
            if problem:
                warnings.append(f"The connection from {_rounded(start)} to {_rounded(end)} does not count. {problem}")
            else:
                made.append(Connection(start=start, end=end, bidirectional=False))
    return made, warnings[:MOST_NAMES_LISTED]


def _things(world: World, grid: Grid, reachable: Flags, ways: dict[str, Way]) -> list[Goal]:
    """The entities to get to. Where the player's own way has been tried, that decides."""
    things = {goal.name: goal for goal in entity_goals(world, grid, reachable)}
    for name, way in ways.items():
        if name in things or name in ends_of(world):
            things[name] = Goal(name, place_of(world, world.entities[name]), way.problem is None, is_entity=True)
    return list(things.values())


def _is_meant(link: Connection, args: EditNavmesh) -> bool:
    return any(
        math.dist(one, args.position) <= args.radius
        and math.dist(other, args.connection_target or other) <= args.radius
        for one, other in ((link.start, link.end), (link.end, link.start))
    )


def _warn_if_on_top(grid: Grid, label: str, point: Triple | None) -> Iterator[str]:
    """A point inside a house goes to its roof, and the answer would then puzzle."""
    if point is None or (spot := grid.spot_at(point)) is None or grid.spots.blame[spot] == NOBODY:
        return
    has_ground_below = spot > 0 and grid.spots.cell[spot - 1] == grid.spots.cell[spot]
    if has_ground_below and grid.spots.height[spot] - point[1] > grid.agent.agent_height:
        owner, place = grid.owners[grid.spots.blame[spot]], _rounded(grid.point_of(spot))
        yield f"'{label}' has no room to stand, so it was taken to mean the top of {owner!r}, at {place}."


def _census(grid: Grid) -> Json:
    counts = [np.count_nonzero(grid.spots.verdict == verdict) for verdict in Verdict]
    area = grid.layout.cell_size**2
    return {
        "square_metres": {verdict.name.lower(): round(float(counts[verdict]) * area, 1) for verdict in Verdict},
        "component_count": len(grid.island_sizes()),
    }


def _describe(route: Route, *, with_path: bool = True) -> Json:
    described: Json = {"path_found": route.reached, "path_length": round(route.length, 2) if route.reached else None}
    if with_path:
        described["path"] = [_rounded(point) for point in route.points[:_MOST_POINTS_LISTED]]
        described |= {"path_points": len(route.points), "connection_legs": route.links}
    if not route.reached:
        breaks_at = _rounded(route.points[-1]) if route.points else None
        described |= {"breaks_at": breaks_at, "problem": route.problem, "blocker": route.blocker}
    return described


def _rounded(point: Triple) -> list[float]:
    return [round(value, 2) + 0.0 for value in point]

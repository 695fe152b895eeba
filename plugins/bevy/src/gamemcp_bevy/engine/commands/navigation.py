"""Building, checking and overriding the navigation grid."""

import math
from collections.abc import Iterator

import numpy as np

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.navigation import Grid, Route, grid_of
from gamemcp_bevy.engine.geometry.navigation.chart import LEGEND, chart
from gamemcp_bevy.engine.geometry.navigation.grid import grid_around
from gamemcp_bevy.engine.geometry.navigation.routes import route_across
from gamemcp_bevy.engine.geometry.navigation.spots import NOBODY, Verdict
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.registry import Json, command, pictures
from gamemcp_bevy.engine.world.components.navigation import Agent, AreaOverride, Connection, Navigation
from gamemcp_bevy.engine.worldgen.reach import (
    entity_goals,
    goal_points,
    grid_with_teleporters,
    reachable_from,
    region_goals,
    start_of,
)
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
    sought = goal_points(world) if args.to is None or args.check_all_regions else []
    grid = grid_with_teleporters(world, [*sought, *filter(None, (args.start, args.to))] if sought or args.to else [])
    start = args.start or start_of(world, grid)
    if start is None:
        raise ToolError(
            "no_ground", "No surface is level and free enough to stand on. See gen_build_navmesh.", cause="state"
        )
    reachable = reachable_from(grid, start)
    coverage = round(100 * int(reachable.sum()) / max(int(grid.walkable.sum()), 1), 1)
    result: Json = {"navigable": True, "from": _rounded(start), "coverage_percent": coverage, **_census(grid)}
    routes, marks = [], {"from": start}
    warnings = [*_warn_if_on_top(grid, "from", start), *_warn_if_on_top(grid, "to", args.to)]
    if args.to is not None:
        routes.append(route_across(grid, start, args.to))
        marks["to"] = args.to
        result |= {"navigable": routes[0].reached, **_describe(routes[0])}
    elif not reachable.any():
        result |= {"navigable": False, **_describe(route_across(grid, start, start))}
    if args.to is None or args.check_all_regions:
        regions = list(region_goals(world, grid, reachable))
        things = list(entity_goals(world, grid, reachable)) if args.to is None else []
        cut_off = [goal for goal in (*regions, *things) if not goal.reached]
        traced = {*cut_off[:_MOST_BREAKS_TRACED], *(regions if args.check_all_regions else ())}
        ways = {goal: route_across(grid, start, goal.point) for goal in (*regions, *things) if goal in traced}
        routes += ways.values()
        marks |= {goal.name: goal.point for goal in (*regions, *ways)}
        result |= {
            "navigable": result["navigable"] and not cut_off,
            "disconnected_regions": [goal.name for goal in regions if not goal.reached],
            "unreachable_entities": [goal.name for goal in things if not goal.reached][:MOST_NAMES_LISTED],
            "routes": {goal.name: _describe(route, with_path=False) for goal, route in ways.items()},
        }
        if coverage < _MOST_OF_THE_GROUND:
            warnings.append(f"Only {coverage:g}% of the walkable area can be reached from the start.")
            result["navigable"] &= bool(regions or things or args.to)
        if args.check_all_regions and not regions:
            warnings.append("There is no blockout with walkable regions to check.")
    warnings += [
        f"The connection from {_rounded(link.start)} to {_rounded(link.end)} has an end with nowhere to stand."
        for link in grid.connections
        if None in (grid.spot_at(link.start), grid.spot_at(link.end))
    ][:MOST_NAMES_LISTED]
    png, shows = chart(grid, reachable, routes, marks)
    return result | {"warnings": warnings, "map": {"x_z_to_x_z": shows, "legend": LEGEND}} | pictures(png)


@command(EDIT_NAVMESH)
def gen_edit_navmesh(call: Call, args: EditNavmesh) -> Json:
    stored = call.world.singleton(Navigation) or Navigation()
    if args.action == "remove_connection":
        changed = stored.changed(connections=[link for link in stored.connections if not _is_meant(link, args)])
        if changed == stored:
            ends = [[_rounded(link.start), _rounded(link.end)] for link in stored.connections[:10]]
            raise ToolError(
                "connection_not_found", f"No connection ends within {args.radius:g} m of there. There are: {ends}."
            )
    elif args.connection_target is not None:
        grid = grid_around(call.world, [args.position, args.connection_target])
        for end in (end for end in (args.position, args.connection_target) if grid.spot_at(end) is None):
            raise ToolError(
                "not_walkable", f"There is nowhere to stand at {list(end)}. Move that end, or use allow_area."
            )
        link = Connection(start=args.position, end=args.connection_target, bidirectional=args.bidirectional)
        changed = stored.changed(connections=(*stored.connections, link))
    else:
        area = AreaOverride(position=args.position, radius=args.radius, walkable=args.action == "allow_area")
        replaced = area.changed(walkable=not area.walkable)
        changed = stored.changed(areas=(*(other for other in stored.areas if other not in (area, replaced)), area))
    with call.world.edit(args.action.replace("_", " ")) as edit:
        edit.set(changed)
    return {"action": args.action, "areas": len(changed.areas), "connections": len(changed.connections)}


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
        owner, place = grid.owners[grid.spots.blame[spot]], _rounded(triple(grid.points[spot]))
        yield f"'{label}' has no room to stand, so it was taken to mean the top of {owner!r}, at {place}."


def _census(grid: Grid) -> Json:
    counts = np.bincount(grid.spots.verdict, minlength=len(Verdict))
    area = grid.layout.cell_size**2
    return {
        "square_metres": {verdict.name.lower(): round(float(counts[verdict]) * area, 1) for verdict in Verdict},
        "component_count": len(np.unique(grid.islands[grid.walkable])),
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

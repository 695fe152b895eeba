"""Where an agent can and cannot walk, with no engine."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.navigation import find_path, grid_of
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.appearance import Shape
from gamemcp_bevy.engine.world.components.navigation import Agent, AreaOverride, Connection, Navigation

WEST, EAST = (-8, 0, 0), (8, 0, 0)


def solid(name, position, size, kind="Cuboid", turn=0):
    shape = Shape(kind=kind, dimensions=dict(zip("xyz", size, strict=True)))
    return Entity(name, Transform(position=position, rotation_degrees=(0, turn, 0))).having(shape)


def yard(*things, size=(20, 10), **navigation):
    world = World()
    with world.edit("build") as edit:
        edit.add(Entity("ground").having(Shape(kind="Plane", dimensions={"x": size[0], "z": size[1]})))
        for thing in things:
            edit.add(thing)
        edit.set(Navigation(**navigation))
    return world


def wall(height=3, thickness=0.05):
    return solid("wall", (0, height / 2, 0), (thickness, height, 10))


def doorway(width):
    side = (10 - width) / 2
    return [solid(f"side {s}", (0, 1.5, s * (width + side) / 2), (0.3, 3, side)) for s in (-1, 1)]


def test_open_ground_is_crossed_in_one_straight_line():
    route = find_path(yard(), (-8, 1, -3), (8, 0, 4))
    assert route.reached
    assert len(route.points) == 2
    assert route.length == pytest.approx(math.hypot(16, 7), abs=0.6)


@pytest.mark.parametrize("thickness", [0.01, 3])
def test_a_wall_stops_the_route_and_is_named(thickness):
    route = find_path(yard(wall(thickness=thickness)), WEST, EAST)
    assert (route.reached, route.blocker) == (False, "wall")
    assert -thickness / 2 - 1 < route.points[-1][0] <= -thickness / 2 - 0.3


@pytest.mark.parametrize(("radius", "fits"), [(0.3, True), (0.8, False)])
def test_a_doorway_lets_through_only_an_agent_that_fits(radius, fits):
    assert find_path(yard(*doorway(1.2)), WEST, EAST, Agent(agent_radius=radius)).reached is fits


@pytest.mark.parametrize(("height", "fits"), [(1.4, True), (1.8, False)])
def test_a_low_beam_lets_through_only_a_short_agent(height, fits):
    world = yard(solid("beam", (0, 1.6, 0), (0.1, 0.2, 10)))
    assert find_path(world, WEST, EAST, Agent(agent_height=height)).reached is fits


@pytest.mark.parametrize("thickness", [0.05, 3])
@pytest.mark.parametrize(("height", "passes"), [(0.4, True), (0.45, False)])
def test_a_step_is_taken_up_to_the_step_height(height, passes, thickness):
    assert find_path(yard(wall(height, thickness)), WEST, EAST).reached is passes


@pytest.mark.parametrize(
    ("degrees", "limit", "climbs"), [(30, 45, True), (44, 45, True), (50, 45, False), (30, 25, False)]
)
def test_a_ramp_is_climbed_up_to_the_greatest_slope(degrees, limit, climbs):
    rise = 4 * math.tan(math.radians(degrees))
    ramp = solid("ramp", (0, rise / 2, 0), (10, rise, 4), "Wedge", turn=-90)
    world = yard(ramp, solid("top", (6, rise / 2, 0), (8, rise, 10)))
    route = find_path(world, WEST, (8, rise, 0), Agent(max_slope=limit))
    assert route.reached is climbs
    assert climbs or route.blocker == "ramp"


def test_stairs_with_treads_narrower_than_a_cell_are_climbed():
    stairs = [solid(f"step {n}", (n * 0.32, n * 0.15, 0), (0.32, n * 0.3, 2)) for n in range(1, 11)]
    world = yard(*stairs, solid("landing", (5.36, 1.5, 0), (4, 3, 4)))
    assert find_path(world, WEST, (6, 3, 0)).points[-1][1] == pytest.approx(3)


def test_a_bridge_and_the_ground_under_it_are_separate_floors():
    world = yard(solid("deck", (0, 3, 0), (4, 0.2, 10)))
    assert find_path(world, WEST, (0, 0, 0)).reached
    assert "3.1 m above" in find_path(world, WEST, (0, 3.1, 0)).problem
    assert find_path(world, (0, 3.1, -4), (0, 3.1, 4)).reached


def test_nothing_stands_inside_a_solid():
    grid = grid_of(yard(solid("keep", (0, 2, 0), (6, 5, 6))))
    x, y, z = grid.points_of(grid.walkable).T
    assert not ((np.abs(x) < 3) & (np.abs(z) < 3) & (y < 4)).any()


def test_a_long_reach_ends_beside_a_wide_goal_and_not_on_top():
    route = find_path(yard(solid("keep", (0, 1, 0), (6, 2, 6))), WEST, (0, 1, 0), reach=4)
    assert route.reached
    assert route.points[-1][1] == pytest.approx(0)


def test_areas_block_and_allow_and_the_later_one_wins():
    block = AreaOverride(position=(0, 0, 0), radius=6, walkable=False)
    assert "gen_edit_navmesh" in find_path(yard(areas=(block,)), WEST, EAST).problem
    assert find_path(yard(areas=(block, block.changed(walkable=True))), WEST, EAST).reached
    assert find_path(yard(wall(), areas=(block.changed(walkable=True, radius=1),)), WEST, EAST).reached


def test_an_allowed_area_spans_a_gap():
    far_side = solid("far side", (16, -0.5, 0), (8, 1, 10))
    assert "no ground" in find_path(yard(far_side), WEST, (16, 0, 0)).problem
    plank = AreaOverride(position=(11, 0, 0), radius=2, walkable=True)
    assert find_path(yard(far_side, areas=(plank,)), WEST, (16, 0, 0)).reached


def test_a_one_way_connection_is_taken_one_way():
    world = yard(wall(), connections=(Connection(start=(-2, 0, 3), end=(2, 0, 3), bidirectional=False),))
    route = find_path(world, WEST, EAST)
    assert (route.reached, route.links) == (True, (1,))
    assert not find_path(world, EAST, WEST).reached


def test_the_grid_follows_edits():
    world = yard(wall())
    assert not find_path(world, WEST, EAST).reached
    with world.edit("open") as edit:
        edit.delete("wall")
    assert find_path(world, WEST, EAST).reached


def test_a_world_too_wide_for_one_grid_still_has_routes():
    world = yard(size=(50_000, 50_000))
    with pytest.raises(ToolError, match="cell_size of 25"):
        grid_of(world)
    assert find_path(world, WEST, EAST).reached


@given(st.lists(st.tuples(st.floats(-6, 6), st.floats(-5, 5), st.floats(0.05, 4), st.floats(0, 180)), max_size=8))
def test_no_route_passes_through_an_obstacle(boxes):
    world = yard(*(solid(f"box {n}", (x, 1, z), (w, 2, 0.3), turn=t) for n, (x, z, w, t) in enumerate(boxes)))
    legs = itertools.pairwise(find_path(world, (-9.5, 0, 0), (9.5, 0, 0)).points)
    walked = np.vstack([np.zeros((0, 3)), *(np.linspace(a, b, 200) for a, b in legs)])
    for x, z, width, turn in boxes:
        sin, cos = math.sin(math.radians(turn)), math.cos(math.radians(turn))
        dx, dz = walked[:, 0] - x, walked[:, 2] - z
        assert not ((np.abs(dx * cos - dz * sin) < width / 2) & (np.abs(dx * sin + dz * cos) < 0.15)).any()


def test_a_wide_world_is_searched_whole_when_the_way_round_is_long():
    world = yard(solid("rampart", (0, 2, 0), (1, 4, 200)), size=(330, 330))
    assert find_path(world, WEST, EAST).length == pytest.approx(202, abs=3)

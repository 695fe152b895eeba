"""Rooms and corridors, with no engine."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gamemcp_bevy.engine.geometry.depth import depth_of, visible_triangles
from gamemcp_bevy.engine.geometry.navigation import find_path, grid_of
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.engine.world.components.staging import Camera, Light
from gamemcp_bevy.engine.world.components.worldgen import Blockout, Prop, Slab
from gamemcp_bevy.engine.worldgen.blockout import apply_blockout
from gamemcp_bevy.engine.worldgen.findings import examine
from gamemcp_bevy.engine.worldgen.likeness import compare
from gamemcp_bevy.engine.worldgen.regions import fill_regions
from gamemcp_bevy.shared.values.blockout import Spec
from tests.bevy.generating import generated, planned


def is_one_walk(world):
    """Whether every door, and nearly all of the floor, can be walked to from every other."""
    grid = grid_of(world)
    doors = {
        grid.islands[grid.spot_at((x, 0, z))] for door, _ in world.having(Door) for x, _, z in [door.transform.position]
    }
    floor = grid.islands[grid.walkable & (np.abs(grid.spots.height) < 0.1)]
    return len(doors) == 1 and (floor == doors.pop()).mean() > 0.97


@pytest.mark.parametrize(
    ("prompt", "side", "kinds"),
    [
        ("dungeon with corridors", 50, {"sconce", "altar", "barrel"}),
        ("space station interior", 50, {"wall_light", "reactor", "console"}),
        ("inside a house with 5 rooms and chests", 36, {"bookshelf", "chest"}),
        ("a crypt with lava and crystals", 50, {"crystal"}),
        ("a dungeon", 20, {"sconce"}),
    ],
)
def test_an_interior_has_furnished_lit_rooms_that_can_all_be_reached(prompt, side, kinds):
    world = generated(prompt, side)
    rooms = world.singleton(Blockout).spec.regions
    assert len(rooms) >= 5
    assert {prop.kind for _, prop in world.having(Prop)} >= kinds
    lights = [entity.transform.position[::2] for entity, _ in world.having(Light)]
    assert all(any(room.bounds.holds(*light) for light in lights) for room in rooms)
    assert is_one_walk(world)
    assert examine(world) == ([], [])
    assert compare(world, prompt).missing == []


def test_walls_leave_no_way_but_the_doors():
    world = generated("a dungeon with 2 rooms")
    first, second = ((x, 0, z) for x, z in (room.bounds.center for room in world.singleton(Blockout).spec.regions))
    beside = (second[0] + 2.8, 0, second[2])
    assert not find_path(world, first, beside).problem
    with world.edit("brick up") as edit:
        for entity, _ in world.having(Door):
            edit.put(entity.lacking(Door))
    assert find_path(world, first, beside).problem


@settings(max_examples=12)
@given(
    st.lists(st.tuples(*[st.floats(-24, 24)] * 2, *[st.floats(4, 13)] * 2), min_size=2, max_size=6),
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.floats(0.5, 7)), max_size=4),
)
def test_any_rooms_are_all_joined(boxes, ways):
    spec = Spec(interior="dungeon")
    for x, z, width, depth in boxes:
        room = {"id": f"r{len(spec.regions)}", "bounds": {"center": (x, z), "size": (width, depth)}}
        try:
            spec = Spec(interior="dungeon", regions=[*spec.regions, room])
        except ValueError:  # It overlaps another.
            continue
    assume((count := len(spec.regions)) > 1)
    paths = [{"from": f"r{a % count}", "to": f"r{b % count}", "width": width} for a, b, width in ways]
    world, spec = World(), Spec(interior="dungeon", regions=spec.regions, paths=paths)
    apply_blockout(world, spec, outlines=False, terrain=True, paths=True)
    fill_regions(world, dict.fromkeys(spec.by_id), "everything")
    assert is_one_walk(world)


def test_the_largest_interior_keeps_its_lights_within_bounds():
    world, spec = World(), planned("a space station with 64 rooms", side=500)
    apply_blockout(world, spec, outlines=False, terrain=True, paths=True)
    assert len(spec.regions) == 64
    assert 64 <= len(world.having(Light)) <= 300
    assert sum(math.prod(slab.size[::2]) for _, slab in world.having(Slab) if slab.part == "floor") > 64 * 36


def test_a_ceiling_is_seen_from_below_and_not_from_above():
    world = generated("a dungeon with 1 room")
    for height, target, metres in ((10, 0, 10), (1, 5, 2.6)):
        camera = Camera(position=(0, height, 0), look_at=(0, target, 0), fov_degrees=5)
        assert np.median(depth_of(visible_triangles(world, camera), camera, 5, 5)) == pytest.approx(metres, abs=0.05)

"""Where behaviours put things over time, with no engine."""

from dataclasses import replace

import numpy as np
import pytest

from gamemcp_bevy.engine.geometry.behaviors import posed_entities, posed_matrix
from gamemcp_bevy.engine.sim.animation import Animation
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.behaviors import Behaviors

CORNER = [(0, 0, 0), (3, 0, 0), (3, 0, 0), (3, 0, 4)]


def moving(name, *behaviors, parent=None, **transform):
    items = [{"id": str(number), "behavior": behavior} for number, behavior in enumerate(behaviors)]
    return Entity(name, Transform(**transform), parent).having(Behaviors(items=items))


def world_of(*entities):
    world = World()
    with world.edit("build") as edit:
        for entity in entities:
            edit.add(entity)
    return world


def matrix_at(world, seconds, name="it"):
    return posed_matrix(world, posed_entities(world, seconds), name)


@pytest.mark.parametrize(
    ("behavior", "positions"),
    [
        ({"type": "orbit"}, {0: (5, 0, 0), 2.5: (0, 0, -5), 10: (5, 0, 0)}),
        ({"type": "orbit", "center_point": (1, 2, 3), "radius": 2, "speed": -90, "phase": 180}, {1: (1, 2, 1)}),
        ({"type": "orbit", "axis": (0, 0, 2)}, {2.5: (0, 5, 0)}),
        ({"type": "orbit", "axis": (1, 0, 0)}, {0: (0, 5, 0), 2.5: (0, 0, 5)}),
        ({"type": "orbit", "tilt": 30, "radius": 2}, {2.5: (0, 1, -(3**0.5))}),
        ({"type": "bob"}, {0: (1, 1, 1), 0.5: (1, 1.5, 1), 1.5: (1, 0.5, 1)}),
        (
            {"type": "bob", "axis": (3, 0, 0), "amplitude": 2, "frequency": 1, "phase": 90},
            {0: (3, 1, 1), 0.5: (-1, 1, 1)},
        ),
        ({"type": "path_follow", "waypoints": CORNER}, {1: (2, 0, 0), 4.75: (1.5, 0, 2), 7: (2, 0, 0)}),
        ({"type": "path_follow", "waypoints": CORNER, "mode": "ping_pong", "speed": 1}, {8: (3, 0, 3), 15: (1, 0, 0)}),
        ({"type": "path_follow", "waypoints": CORNER, "mode": "once"}, {99: (3, 0, 4)}),
        (
            {"type": "bounce", "height": 4, "gravity": 8, "damping": 0.25, "surface_y": 2},
            {0: (1, 2, 1), 1: (1, 6, 1), 2.5: (1, 3, 1), 3.25: (1, 2.25, 1), 9: (1, 2, 1)},
        ),
        ({"type": "bounce", "height": 4, "gravity": 8, "damping": 1}, {1001: (1, 4, 1)}),
        ({"type": "bounce", "damping": 0}, {5: (1, 0, 1)}),
    ],
)
def test_positions_over_time(behavior, positions):
    world = world_of(moving("it", behavior, position=(1, 1, 1)))
    for seconds, position in positions.items():
        assert matrix_at(world, seconds)[:3, 3] == pytest.approx(position, abs=1e-9)


def test_spin_and_pulse_build_on_the_stored_transform():
    spin = {"type": "spin", "axis": (0, 0, 1), "speed": 45}
    pulse = {"type": "pulse", "min_scale": 1, "max_scale": 3, "frequency": 0.125}
    world = world_of(moving("it", spin, pulse, rotation_degrees=(0, 90, 0), scale=(2, 2, 2)))
    assert pytest.approx(np.array([(0, 0, -6), (-6, 0, 0), (0, 6, 0)]), abs=1e-6) == matrix_at(world, 2)[:3, :3].T


def test_a_walker_faces_its_way_and_a_bob_adds_to_the_walk():
    walk = {"type": "path_follow", "waypoints": CORNER, "orient_to_path": True}
    matrix = matrix_at(world_of(moving("it", {"type": "bob"}, walk)), 0.5)
    assert matrix[:3, 3] == pytest.approx((1, 0.5, 0))
    assert -matrix[:3, 2] == pytest.approx((1, 0, 0), abs=1e-6)


def test_moons_and_gazes_follow_what_moves_across_parents():
    world = world_of(
        Entity("tripod", Transform(position=(3, 4, 9), rotation_degrees=(0, 70, 0))),
        moving("a_telescope", {"type": "look_at", "target": "moon"}, parent="tripod"),
        moving("moon", {"type": "orbit", "center": "planet", "radius": 1, "speed": 0}),
        moving("planet", {"type": "orbit"}),
    )
    assert matrix_at(world, 2.5, "moon")[:3, 3] == pytest.approx((1, 0, -5))
    towards = np.array((1, 0, -5)) - (3, 4, 9)
    assert -matrix_at(world, 2.5, "a_telescope")[:3, 2] == pytest.approx(towards / np.linalg.norm(towards))


def test_a_long_ring_of_orbits_is_posed():
    ring = [moving(str(n), {"type": "orbit", "center": str((n + 1) % 2000)}) for n in range(2000)]
    assert len(posed_entities(world_of(*ring), 1)) == 2000


def test_what_runs_once_starts_when_added_and_what_repeats_keeps_in_step():
    world = world_of(moving("first", {"type": "orbit"}))
    animation = Animation(world)
    animation.advance(61, Frame())
    with world.edit("add") as edit:
        edit.add(moving("second", {"type": "orbit"}))
        edit.add(moving("walker", {"type": "path_follow", "waypoints": CORNER, "mode": "once"}))
    posed = animation.advance(1, Frame()).entities
    assert posed["first"].transform == posed["second"].transform
    assert posed["walker"].transform.position == pytest.approx((2, 0, 0))


def test_an_orbit_follows_an_entity_that_play_has_moved():
    world = world_of(Entity("player"), moving("fairy", {"type": "orbit", "center": "player", "speed": 0}))
    played = Frame({"player": replace(world.entity("player"), transform=Transform(position=(0, 0, 7)))})
    assert Animation(world).advance(0, played).entities["fairy"].transform.position == pytest.approx((5, 0, 7))

"""Bodies, colliders, joints, forces and gravity, against formulas where there are any."""

import math

import pytest
from pytest import approx

from tests.bevy.playing import STANDING, body, box, ground, hold, level, needs_physics, play, track, wait

pytestmark = needs_physics


async def weightless(bevy):
    await bevy.ok("gen_set_gravity", preset="zero")


async def velocity(bevy, name, seconds):
    return (await track(bevy, name, seconds, field="velocity"))[0]


@pytest.mark.parametrize(("preset", "gravity"), [("earth", 9.81), ("moon", 1.62), ("mars", 3.72), ("jupiter", 24.79)])
async def test_fall_time_is_within_two_percent(bevy, preset, gravity):
    await ground(bevy)
    await bevy.ok("gen_set_gravity", preset=preset)
    await body(bevy, "ball", [0, 30.5, 0])
    await bevy.ok("gen_add_trigger", entity_id="ball", trigger_type="collision", action="add_score")
    landing = (await play(bevy, wait(7)))["timeline"][0]
    assert (landing["event"], landing["detail"]) == ("collided", "ground")
    assert landing["time"] == approx(math.sqrt(2 * 30 / gravity), rel=0.02)


@pytest.mark.parametrize("restitution", [0, 0.5, 0.8])
async def test_a_bounce_rises_by_the_square_of_restitution(bevy, restitution):
    await ground(bevy)
    await body(bevy, "ball", [0, 5.5, 0], restitution=restitution)
    heights = [y - 0.5 for _, y, _ in await track(bevy, "ball", 2.5, 75)]
    assert max(heights[31:]) == approx(5 * restitution**2, rel=0.05, abs=0.02)


async def test_drag_gravity_scale_and_body_type_change_a_fall(bevy):
    settings = {
        "feather": {"linear_damping": 2},
        "balloon": {"gravity_scale": -0.5},
        "rock": {"body_type": "static"},
        "lift": {"body_type": "kinematic"},
    }
    for x, (name, physics) in enumerate(settings.items()):
        await body(bevy, name, [3 * x, 0, 0], **physics)
    seen = (await play(bevy, wait(4), watch=list(settings)))["steps"][0]["watch"]
    assert seen["feather"]["velocity"][1] == approx(-9.81 / 2, rel=0.03)
    assert seen["balloon"]["position"][1] == approx(0.5 * 9.81 / 2 * 4**2, rel=0.01)
    assert seen["rock"]["position"][1] == seen["lift"]["position"][1] == 0


@pytest.mark.parametrize("friction", [0, 0.2, 0.8])
async def test_a_pushed_crate_slides_as_its_mass_and_friction_say(bevy, friction):
    await ground(bevy)
    await body(bevy, "crate", [0, 0.5, 0], "Cuboid", mass=4, friction=friction, lock_rotation=True)
    await bevy.ok("gen_add_force", position=[0, 0, 0], direction=[1, 0, 0], strength=20, radius=50, falloff="none")
    assert (await velocity(bevy, "crate", 1))[0] == approx(max(20 / 4 - friction * 9.81, 0), abs=0.1)


async def test_rotation_can_be_locked_or_damped(bevy):
    await box(bevy, "slope", [0, 0, 0], (60, 1, 20), rotation_degrees=[0, 0, -15])
    for z, physics in enumerate([{}, {"angular_damping": 10}, {"lock_rotation": True}]):
        await body(bevy, f"ball {z}", [0, 1.04, 3 * z], **physics)
    free, damped, locked = (await play(bevy, wait(2), watch=["ball 0", "ball 1", "ball 2"]))["steps"][0][
        "watch"
    ].values()
    assert math.hypot(*free["velocity"]) == approx(5 / 7 * 9.81 * math.sin(math.radians(15)) * 2, rel=0.03)
    assert 0.3 < math.hypot(*damped["velocity"]) < 1.2
    assert (locked["rotation_degrees"], math.hypot(*locked["velocity"])) == ([0, 0, 0], approx(0, abs=0.01))


async def test_every_primitive_comes_to_rest_on_a_plane_and_on_terrain(bevy):
    shapes = "Cuboid Sphere Cylinder Cone Capsule Torus Pyramid Tetrahedron Icosahedron Wedge Plane".split()
    for x, shape in enumerate(shapes):
        await body(bevy, shape, [3 * x - 15, 12, 0], shape, restitution=0, linear_damping=0.5, angular_damping=5)
    await ground(bevy)
    seen = (await play(bevy, wait(5), watch=shapes))["steps"][0]["watch"]
    assert all(0 <= seen[shape]["position"][1] < 1.05 for shape in shapes), seen
    await bevy.ok("gen_add_terrain", size=[60, 60], resolution=32, height_scale=3, position=[0, 4, 0], seed=1)
    seen = (await play(bevy, wait(5), watch=shapes))["steps"][0]["watch"]
    assert [shape for shape in shapes if not 4 < seen[shape]["position"][1] < 8] == []


@pytest.mark.parametrize(
    ("collider", "height"),
    [
        ({"shape": "box"}, 1),
        ({"shape": "box", "size": [1, 3, 1]}, 3),
        ({"shape": "box", "offset": [0, -1, 0]}, 3),
        ({"shape": "sphere", "size": [4, 4, 4]}, 4),
        ({"shape": "capsule", "size": [1, 5, 1]}, 5),
        ({"shape": "cylinder", "size": [3, 0.5, 3]}, 0.5),
        ({"shape": "mesh"}, 1),
        ({"shape": "mesh", "size": [1, 2, 1]}, 2),
    ],
)
async def test_a_collider_sets_the_height_at_which_a_scaled_body_rests(bevy, collider, height):
    await ground(bevy)
    await body(bevy, "thing", [0, 6, 0], "Cuboid", restitution=0, lock_rotation=True)
    await bevy.ok("gen_modify_entity", name="thing", scale=[2, 2, 2])
    await bevy.ok("gen_add_collider", entity_id="thing", **collider)
    assert (await track(bevy, "thing", 3))[0][1] == approx(height, abs=0.02)


@pytest.mark.parametrize(("shape", "is_held"), [("box", True), ("cylinder", True), ("mesh", False)])
async def test_only_a_mesh_collider_keeps_the_hole_in_a_ring(bevy, shape, is_held):
    await bevy.ok("gen_spawn_primitive", name="ring", shape="Torus")
    await bevy.ok("gen_add_collider", entity_id="ring", shape=shape)
    await body(bevy, "ball", [0, 2, 0], restitution=0)
    assert ((await track(bevy, "ball", 2))[0][1] > 0) == is_held


async def test_a_hidden_entity_is_solid_only_by_a_collider_that_is_no_trigger(bevy):
    await level(bevy)
    await box(bevy, "wall", [0, 1, -3], (9, 2, 1))
    await bevy.ok("gen_modify_entity", name="wall", visible=False)
    reached = [(await play(bevy, hold("W", 1)))["position"][2]]
    for is_trigger in (False, True):
        await bevy.ok("gen_add_collider", entity_id="wall", is_trigger=is_trigger, replace=True)
        reached.append((await play(bevy, hold("W", 1)))["position"][2])
    assert reached == approx([-5, -2.18, -5], abs=0.05)


async def test_children_are_part_of_their_parents_body(bevy):
    await ground(bevy)
    await body(bevy, "top", [0, 6, 0], "Cuboid", restitution=0, lock_rotation=True)
    await box(bevy, "leg", [0, -2, 0], parent="top")
    assert (await track(bevy, "leg", 3))[0] == approx([0, 0.5, 0], abs=0.02)


async def hang(bevy, joint_type, at=(2, 10, 0), **joint):
    await box(bevy, "post", [0, 10, 0], (0.2, 0.2, 0.2))
    await body(bevy, "bob", at, mass=2)
    await bevy.ok("gen_add_joint", entity_a="post", entity_b="bob", joint_type=joint_type, **joint)


async def test_a_hinge_stays_within_its_limits(bevy):
    await hang(bevy, "revolute", axis=[0, 0, 1], limits=[-40, 10])
    places = await track(bevy, "bob", 4, 120)
    angles = [math.degrees(math.atan2(y - 10, x)) for x, y, _ in places]
    assert min(angles) == approx(-40, abs=1)
    assert max(angles) <= 10
    assert all(math.dist(place, [0, 10, 0]) == approx(2, abs=0.02) and abs(place[2]) < 0.01 for place in places)


async def test_a_hinge_turns_about_its_axis_alone_and_a_ball_joint_about_any(bevy):
    await hang(bevy, "revolute")
    assert (await track(bevy, "bob", 1))[0] == approx([2, 10, 0], abs=0.02)
    await bevy.ok("gen_add_joint", entity_a="bob", entity_b="post", joint_type="spherical")
    assert min(y for _, y, _ in await track(bevy, "bob", 2, 60)) == approx(8, abs=0.03)
    await bevy.ok("gen_add_joint", entity_a="bob", entity_b="post", joint_type="spherical", limits=[-30, 30])
    assert min(y for _, y, _ in await track(bevy, "bob", 2, 60)) == approx(9, abs=0.05)


async def test_a_weld_holds_and_anchors_pull_together(bevy):
    await hang(bevy, "fixed")
    assert (await track(bevy, "bob", 1))[0] == approx([2, 10, 0], abs=0.02)
    await bevy.ok("gen_add_joint", entity_a="post", entity_b="bob", anchor_a=[0, 0, 3], anchor_b=[0, 1, 0])
    assert (await track(bevy, "bob", 2))[0] == approx([0, 9, 3], abs=0.02)


async def test_a_slider_runs_along_its_axis_to_its_limit_or_against_its_stiffness(bevy):
    await hang(bevy, "prismatic", axis=[3, 4, 0], limits=[-5, 0])
    assert (await track(bevy, "bob", 3))[0] == approx([-1, 6, 0], abs=0.03)
    await bevy.ok("gen_add_joint", entity_a="post", entity_b="bob", joint_type="prismatic", stiffness=40, damping=15)
    assert (await track(bevy, "bob", 4))[0] == approx([2, 10 - 2 * 9.81 / 40, 0], abs=0.02)


async def test_a_spring_stretches_by_hookes_law_and_swings_until_damped(bevy):
    await hang(bevy, "spring", at=(0, 8, 0), stiffness=20, damping=10)
    stretch = 2 * 9.81 / 20
    assert (await track(bevy, "bob", 5))[0][1] == approx(8 - stretch, abs=0.02)
    spring = {"entity_a": "post", "entity_b": "bob", "joint_type": "spring", "stiffness": 20, "damping": 0}
    await bevy.ok("gen_add_joint", spring)
    assert min(y for _, y, _ in await track(bevy, "bob", 2, 60)) == approx(8 - 2 * stretch, abs=0.06)
    await bevy.ok("gen_add_joint", spring, limits=[0, 2.5])
    assert min(y for _, y, _ in await track(bevy, "bob", 2, 60)) == approx(7.5, abs=0.06)


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ({"force_type": "directional", "falloff": "none"}, [0, 1, 0]),
        ({"force_type": "directional", "direction": [0, 0, 5]}, [0, 0, 0.5]),
        ({"force_type": "point_attract", "falloff": "quadratic"}, [-0.25, 0, 0]),
        ({"force_type": "point_repel"}, [0.5, 0, 0]),
        ({"force_type": "point_repel", "radius": 40}, [0, 0, 0]),
        ({"force_type": "vortex"}, [0, 0, -0.5]),
        ({"force_type": "vortex", "direction": [0, 0, 1]}, [0, 0.5, 0]),
        ({"force_type": "impulse"}, [1, 0, 0]),
        ({"force_type": "directional", "continuous": False, "falloff": "none"}, [0, 2, 0]),
    ],
)
async def test_force_fields_push_by_their_kind_and_falloff(bevy, field, expected):
    await weightless(bevy)
    await body(bevy, "ball", [50, 0, 0], mass=5)
    await bevy.ok("gen_add_force", {"position": [0, 0, 0], "radius": 100, **field})
    assert await velocity(bevy, "ball", 0.5) == approx(expected, abs=0.02)


@pytest.mark.parametrize("affects_player", [True, False])
async def test_a_jump_pad_launches_the_player_who_walks_onto_it(bevy, affects_player):
    await level(bevy)
    pad = {"position": [0, 0, -3], "force_type": "impulse", "direction": [0, 1, 0], "radius": 1.5}
    await bevy.ok("gen_add_force", pad, affects_player=affects_player)
    rise = (await play(bevy, hold("W", 1.62)))["position"][1] - STANDING
    assert rise == approx(10**2 / 2 / 9.81 * affects_player, abs=0.7)


async def test_gravity_is_the_zones_then_the_entitys_then_the_worlds(bevy):
    for name, x in (("plain", 0), ("own", 5), ("zoned", 100)):
        await body(bevy, name, [x, 0, 0], mass=3)
    await bevy.ok("gen_set_gravity", direction=[0, 0, 2], strength=4)
    for name in ("own", "zoned"):
        await bevy.ok("gen_set_gravity", entity_id=name, preset="mars", direction=[0, 1, 0])
    await bevy.ok("gen_set_gravity", zone_position=[100, 0, 0], zone_radius=20, preset="moon")
    seen = (await play(bevy, wait(1), watch=["plain", "own", "zoned"]))["steps"][0]["watch"]
    assert [each["velocity"] for each in seen.values()] == [
        approx(v, abs=0.01) for v in ([0, 0, 4], [0, 3.72, 0], [0, -1.62, 0])
    ]


@pytest.mark.parametrize("duration", [0, 1])
async def test_a_zone_takes_hold_over_its_transition(bevy, duration):
    await body(bevy, "ball", [0, 100 + 9.81 / 2, 0])
    await bevy.ok(
        "gen_set_gravity", zone_position=[0, 0, 0], zone_radius=100, preset="zero", transition_duration=duration
    )
    assert (await velocity(bevy, "ball", 3))[1] == approx(-9.81 * (1 + duration / 2), abs=0.3)


async def test_a_fast_small_body_does_not_pass_through_a_plane_and_a_lost_one_is_dropped(bevy):
    await ground(bevy)
    for name, x in (("pellet", 0), ("lost", 100)):
        await body(bevy, name, [x, 200, 0], restitution=0)
        await bevy.ok("gen_modify_entity", name=name, scale=[0.1] * 3)
    seen = (await play(bevy, wait(13), watch=["pellet", "lost"]))["steps"][0]["watch"]
    assert seen["pellet"]["position"][1] == approx(0.05, abs=0.01)
    assert seen["lost"]["visible"] is False

"""The player, its camera and NPCs, moving through a world."""

import math

import pytest
import trimesh
from pytest import approx

from gamemcp_bevy.engine.geometry.cameras import project
from tests.bevy.playing import (
    STANDING,
    Window,
    attempt,
    body,
    box,
    choose,
    click,
    events,
    ground,
    hold,
    level,
    needs_physics,
    play,
    track,
    wait,
    walk_to,
)

pytestmark = needs_physics


async def test_it_walks_and_runs_the_way_it_faces_at_its_speeds(bevy):
    await level(bevy, rotation=[0, 90, 0], walk_speed=2, run_speed=7)
    steps = (await play(bevy, hold("W", 1), hold("d shift", 1), hold("Left", 0.75), hold("S", 1)))["steps"]
    assert steps[0]["position"] == approx([-2, STANDING, 0], abs=0.05)
    assert steps[1]["position"] == approx([-2, STANDING, -7], abs=0.05)
    assert steps[3]["position"] == approx([-2, STANDING, -9], abs=0.05)


@pytest.mark.parametrize(("preset", "gravity"), [("earth", 9.81), ("mars", 3.72)])
async def test_a_jump_rises_as_its_speed_and_gravity_say(bevy, preset, gravity):
    await level(bevy, jump_force=6)
    await bevy.ok("gen_set_gravity", preset=preset)
    result = await play(bevy, wait(0.5), hold("Space", 6 / gravity))
    assert result["position"][1] - STANDING == approx(6**2 / 2 / gravity, rel=0.02)


async def test_a_ceiling_ends_a_jump(bevy):
    await level(bevy)
    await box(bevy, "ceiling", [0, 3, 0], (4, 1, 4))
    assert (await play(bevy, wait(0.3), {"action": "jump"}))["seconds"] < 0.9


@pytest.mark.parametrize(("height", "climbs"), [(0.1, True), (0.25, True), (0.38, True), (0.6, False)])
@pytest.mark.parametrize("speed", [1, 5, 12])
async def test_low_steps_are_climbed_and_high_ones_stop_it(bevy, height, climbs, speed):
    await level(bevy, walk_speed=speed)
    await box(bevy, "step", [0, height / 2, -6], (6, height, 10))
    _, y, z = (await play(bevy, wait(0.3), hold("W", 4 / speed)))["position"]
    assert y == approx(STANDING + height * climbs, abs=0.03)
    assert z < -3.3 if climbs else z == approx(-0.68, abs=0.03)


async def test_a_staircase_is_climbed_and_descended(bevy):
    await level(bevy)
    for step in range(1, 13):
        await box(bevy, f"step {step}", [0, step * 0.1, -5 - step * 0.3], (3, step * 0.2, 0.3))
    await box(bevy, "landing", [0, 1.2, -10.75], (3, 2.4, 4))
    steps = (await play(bevy, walk_to([0, 2.4, -11]), walk_to([0, 0, 0])))["steps"]
    assert [step["position"][1] for step in steps] == approx([2.4 + STANDING, STANDING], abs=0.03)


@pytest.mark.parametrize(("degrees", "climbs"), [(20, True), (43, True), (55, False)])
async def test_gentle_slopes_are_climbed_and_stood_on(bevy, degrees, climbs):
    await level(bevy)
    rise = 10 * math.tan(math.radians(degrees))
    ramp = {"name": "ramp", "shape": "Wedge", "position": [0, rise / 2, -6], "dimensions": {"x": 6, "y": rise, "z": 10}}
    await bevy.ok("gen_spawn_primitive", ramp)
    steps = (await play(bevy, hold("W", 1.5), wait(1), hold("W Space", 0.1), wait(4)))["steps"]
    assert steps[1]["position"][1] > 2 if climbs else steps[3]["position"][1] < 1.2
    if climbs:
        assert steps[1]["position"] == approx(steps[0]["position"], abs=0.03)


async def test_its_size_decides_what_it_fits_through(bevy):
    await level(bevy)
    await box(bevy, "beam", [0, 2, -2], (8, 1, 1))
    await box(bevy, "left", [-1.25, 1, -5], (2, 2, 1))
    await box(bevy, "right", [1.25, 1, -5], (2, 2, 1))
    reached = []
    for size in ({}, {"collision_height": 1.2}, {"collision_height": 1.2, "collision_radius": 0.2}):
        await bevy.ok("gen_spawn_player", **size)
        reached.append((await play(bevy, wait(0.5), hold("W", 2)))["position"][2])
    assert reached == approx([-1.2, -4.3, -10], abs=0.2)


async def test_it_crosses_terrain_from_a_start_under_the_ground(bevy):
    await bevy.ok("gen_add_terrain", size=[60, 60], resolution=48, height_scale=8, seed=3)
    await bevy.ok("gen_spawn_player")
    result = await play(bevy, walk_to([20, 15], run=True), walk_to([-15, 0, 20]), wait(1))
    assert result["position"][::2] == approx([-15, 20], abs=0.25)
    assert result["position"][1] > 1.5
    assert not result["falls"]


async def test_after_a_fall_it_is_back_at_the_spawn_point_or_the_last_checkpoint(bevy):
    await level(bevy, side=10)
    await bevy.ok("gen_set_spawn_point", position=[3, 0, 3], rotation=[0, 180, 0])
    await bevy.ok("gen_set_spawn_point", position=[-3, 1, 0], name="flag", is_default=False)
    off = walk_to([0, 0, 30])
    result = await attempt(bevy, wait(0.2), off, hold("W", 0.2), walk_to("flag"), off, keep_going=True)
    steps = [step["position"] for step in result["steps"]]
    assert [steps[0][::2], steps[1][::2], steps[4][::2]] == [[3, 3], [3, 3], [-3, 0]]
    assert steps[2][2] == approx(4, abs=0.05)
    assert [failure["problem"] for failure in result["failures"]] == ["fell", "fell"]
    assert result["falls"][0]["from"][2] == approx(5.2, abs=0.3)


async def test_a_gap_is_jumped_only_at_a_run(bevy):
    await level(bevy, side=6, jump_force=5)
    await box(bevy, "far side", [0, -0.5, -12], (4, 1, 4))
    assert (await play(bevy, walk_to([0, -2.5]), walk_to("far side", "jump", run=True)))["position"][2] < -10
    assert (await attempt(bevy, walk_to([0, -2.5]), walk_to("far side", "jump")))["failures"][0]["problem"] == "fell"


@pytest.mark.parametrize("goal", [[6, 0, 0], [0, 6, 0], [0, -6, 0]])
async def test_a_moving_platform_carries_it(bevy, goal):
    await box(bevy, "lift", [0, 0, 0], (3, 0.4, 3))
    path = {"type": "path_follow", "waypoints": [[0, 0, 0], goal], "mode": "once"}
    await bevy.ok("gen_add_behavior", entity="lift", behavior=path)
    await bevy.ok("gen_spawn_player", position=[0, 1.12, 0])
    x, y, z = (await play(bevy, wait(4)))["position"]
    assert [x, y - 0.2 - STANDING, z] == approx(goal, abs=0.15)


async def test_a_moving_wall_pushes_it_and_it_pushes_a_crate(bevy):
    await level(bevy)
    await box(bevy, "wall", [-2, 1, 0], (1, 2, 4))
    path = {"type": "path_follow", "waypoints": [[-2, 1, 0], [3, 1, 0]], "mode": "once"}
    await bevy.ok("gen_add_behavior", entity="wall", behavior=path)
    await body(bevy, "crate", [4.2, 0.5, -4], "Cuboid", lock_rotation=True)
    steps = (await play(bevy, wait(3), hold("W", 2), watch=["crate"]))["steps"]
    assert steps[0]["position"] == approx([3.82, STANDING, 0], abs=0.1)
    assert steps[1]["watch"]["crate"]["position"][2] < -6


async def test_each_camera_mode_looks_from_its_place_and_steers_up_the_screen(bevy):
    await level(bevy, camera_distance=8)

    def view():
        window = Window(bevy)
        first = window.run(0.3)
        x, _, z = window.run(0.4, "KeyW").entities["Player"].transform.position
        return first.camera, first.entities["Player"].visible, [x, z]

    eyes = STANDING + 0.72
    camera, is_drawn, moved = view()
    assert camera.position == approx(
        [0, eyes + 8 * math.sin(math.radians(20)), 8 * math.cos(math.radians(20))], abs=0.01
    )
    assert (is_drawn, moved) == (True, approx([0, -2], abs=0.05))
    await bevy.ok("gen_set_camera_mode", mode="first_person", fov=90)
    camera, is_drawn, moved = view()
    assert (camera.position, camera.fov_degrees) == (approx([0, eyes, 0], abs=0.01), 90)
    assert (is_drawn, moved) == (False, approx([0, -2], abs=0.05))
    await bevy.ok("gen_set_camera_mode", mode="top_down", pitch=-90, distance=20)
    camera, _, moved = view()
    assert (camera.position, moved) == (approx([0, eyes + 20, 0], abs=0.05), approx([0, -2], abs=0.05))
    await bevy.ok("gen_set_camera_mode", mode="fixed", fixed_position=[10, 5, 0], fixed_look_at=[0, 2, 0])
    camera, _, moved = view()
    assert (camera.position, camera.look_at, moved) == ((10, 5, 0), (0, 2, 0), approx([-2, 0], abs=0.05))


async def test_the_camera_stays_before_walls_turns_with_the_pointer_and_glides_between_modes(bevy):
    await level(bevy)
    await bevy.ok("gen_set_camera_mode", mode="third_person", transition_duration=2)
    await box(bevy, "wall", [0, 3, 2.5], (3, 6, 1))
    window = Window(bevy)
    assert window.run(0.3).camera.position[2] < 2
    camera = window.run(keys="MouseRight", motion=(400, 0)).camera
    assert project(camera, [10, 1, 0], 100, 100)[0][0] == approx(50, abs=4)
    start, halfway, end = (
        window.run(seconds, keys).camera.position[1] for seconds, keys in ((0, "KeyV"), (1, ""), (1.1, ""))
    )
    assert (halfway, end) == approx(((start + end) / 2, STANDING + 0.72 + 12 * math.sin(math.radians(60))), abs=0.2)


async def test_in_first_person_a_click_takes_the_pointer_and_escape_frees_it(bevy):
    await level(bevy, camera_mode="first_person")
    window = Window(bevy)
    assert not window.run().grabs_pointer
    assert window.run(keys="MouseLeft").grabs_pointer
    assert window.run(motion=(100, 0)).camera.look_at[0] > 0.5
    assert not window.run(keys="Escape").grabs_pointer


async def test_a_patrol_walks_its_points_in_a_loop_at_its_speed(bevy):
    await ground(bevy)
    points = [[4, 0, 0], [4, 0, 4], [0, 0, 4], [0, 0, 0]]
    await bevy.ok(
        "gen_add_npc", name="guard", position=[0, 0, 0], behavior="patrol", patrol_points=points, patrol_speed=2
    )
    assert await track(bevy, "guard", 10, 5) == [approx(point, abs=0.15) for point in [*points, points[0]]]


async def test_wandering_follows_the_seed_and_stays_near_home_and_on_the_ground(bevy):
    await box(bevy, "ledge", [0, -0.5, 0], (2, 1, 40))
    await bevy.ok("gen_add_npc", name="goat", position=[0, 0, 0], behavior="wander", wander_radius=3)
    first, again, other = [await track(bevy, "goat", 40, 20, seed=seed) for seed in (1, 1, 2)]
    assert first == again != other
    assert all(math.hypot(x, z) <= 3.01 and abs(y) < 0.1 for x, y, z in first)
    assert len({tuple(point) for point in first}) > 5


TREE = [
    {"id": "hi", "text": "Tea?", "choices": [{"text": "Yes, please", "next_node_id": "pour"}, {"text": "No"}]},
    {"id": "pour", "text": "Voilà.", "speaker": "Teapot"},
]


async def test_a_patrolling_npc_is_caught_up_with_and_waits_through_a_branching_dialogue(bevy):
    await level(bevy)
    points = [[8, 0, -5], [-8, 0, -5]]
    await bevy.ok("gen_add_npc", name="Zoë", position=[-8, 0, -5], behavior="patrol", patrol_points=points)
    await bevy.ok("gen_set_npc_dialogue", npc_id="Zoë", start_node="hi", nodes=TREE)
    link = {"source_id": "Zoë", "source_event": "dialogue_node:pour", "target_id": "Player"}
    await bevy.ok("gen_link_entities", link, target_action="add_score:2:cups")
    result = await play(bevy, walk_to("Zoë"), click("Zoë"), wait(2), choose("yes"), watch=["Zoë"])
    assert result["dialogue"] == {"speaker": "Teapot", "text": "Voilà.", "choices": []}
    assert result["scores"] == {"cups": 2}
    places = [step["watch"]["Zoë"]["position"] for step in result["steps"]]
    assert places[3] == approx(places[1], abs=0.01)
    result = await play(bevy, walk_to("Zoë"), hold("E", 0.1), choose(2))
    assert (len(events(result, "dialogue_ended")), result["score"]) == (1, 0)
    failure = (await attempt(bevy, walk_to("Zoë"), click("Zoë"), choose("coffee")))["failures"][0]
    assert failure["choices"] == ["Yes, please", "No"]


async def test_a_shared_dialogue_starts_within_its_radius_and_ends_on_leaving(bevy):
    await level(bevy)
    for name, x in (("twin", 15), ("other twin", 0)):
        await bevy.ok("gen_add_npc", name=name, position=[x, 0, -8], dialogue_id="tea")
    await bevy.ok(
        "gen_set_npc_dialogue", npc_id="twin", start_node="hi", nodes=TREE, trigger="proximity", trigger_radius=2
    )
    assert "dialogue" not in await play(bevy, walk_to([0, -5]))
    assert (await play(bevy, walk_to([0, -6])))["dialogue"]["speaker"] == "other twin"
    assert events(await play(bevy, walk_to([0, -6]), walk_to([0, 0])), "dialogue_ended")


async def test_an_npc_in_the_way_is_walked_round(bevy):
    await level(bevy)
    await bevy.ok("gen_add_npc", name="loiterer", position=[0, 0, -3])
    assert (await play(bevy, hold("W", 1)))["position"][2] == approx(-2.4, abs=0.1)
    await play(bevy, walk_to([0, -8]))


async def test_an_npc_can_be_a_model(bevy, tmp_path):
    await ground(bevy)
    trimesh.creation.box(bounds=[[-1, 0, -1], [1, 3, 1]]).export(file := tmp_path / "troll.glb")
    await bevy.ok("gen_add_npc", name="troll", position=[0, 2, 0], model=str(file))
    assert (await bevy.ok("gen_entity_info", name="troll"))["world_bounds"]["size"] == [1.2, 1.8, 1.2]
    assert await track(bevy, "troll", 2) == [approx([0, 0, 0], abs=0.05)]
    error = await bevy.fails("gen_add_npc", name="ghost", position=[0, 0, 0], model="wizard")
    assert "default_humanoid or a glTF file" in error["message"]


async def test_it_keeps_its_speed_on_vast_ground_and_rides_a_turntable(bevy):
    await level(bevy, side=5000, position=[0, 1, 900])
    assert (await play(bevy, hold("W Shift", 10)))["position"] == approx([0, STANDING, 800], abs=0.1)
    await box(bevy, "turntable", [3, 0, 900], (10, 0.2, 10))
    await bevy.ok("gen_add_behavior", entity="turntable", behavior={"type": "spin", "speed": 45})
    assert (await play(bevy, wait(4)))["position"][::2] == approx([6, 900], abs=0.4)

"""The window, on a virtual display, with a real pointer and keyboard."""

import importlib.util
import math

import pytest

from tests.bevy.gltf_files import puppet, write
from tests.bevy.helpers import GREEN, RED, centre, cube, document, engine_of, shoot, where
from tests.bevy.playing import box, key_quest, needs_physics
from tests.support import eventually


@pytest.fixture(scope="module")
def bevy_environment(display):
    return {"DISPLAY": display.name}


async def camera(bevy):
    return (await bevy.ok("gen_screenshot", width=160, height=120))["camera"]


async def moved_from(bevy, before):
    async def moved():
        return (now := await camera(bevy)) != before and now

    return await eventually(moved, 60)


async def test_the_window_follows_edits(bevy, display):
    await display.window()
    await cube(bevy, color=RED)
    await eventually(lambda: where(display.grab(), RED).mean() > 0.1, 120)
    await bevy.ok("gen_modify_entity", name="cube", color=GREEN)
    assert centre(where(await shoot(bevy), GREEN)) == pytest.approx((80, 60), abs=8)
    await eventually(lambda: where(display.grab(), GREEN).mean() > 0.1, 60)


async def test_a_model_s_clip_plays_in_the_window(bevy, display, tmp_path):
    await display.window()
    await bevy.ok("gen_set_camera", position=[2, 0, 10], look_at=[2, 0, 0])
    await bevy.ok("gen_load_gltf", path=write(tmp_path / "puppet.gltf", puppet()), animation="Run")
    for side in (slice(0, 110), slice(210, None)):
        await eventually(lambda side=side: where(display.grab(), RED)[:, side].mean() > 0.02, 120)


async def test_the_pointer_orbits_zooms_and_pans_until_the_camera_is_set(bevy, display):
    await display.window()
    display.xdotool("mousemove", 160, 120)
    await bevy.ok("gen_set_camera", position=[0, 0, 10])
    authored = await camera(bevy)

    async def drag(button):
        display.xdotool("mousedown", button)
        before = await camera(bevy)
        display.xdotool("mousemove_relative", 40, 0)
        await moved_from(bevy, before)
        display.xdotool("mouseup", button)
        return await camera(bevy)

    turned = await drag(1)
    assert turned["position"][0] < -1
    assert math.hypot(*turned["position"]) == pytest.approx(10, abs=0.01)
    display.xdotool("click", 4)
    assert math.hypot(*(await moved_from(bevy, turned))["position"]) < 9.5
    assert (await drag(3))["look_at"][0] < -0.5
    await bevy.ok("gen_set_camera", position=[0, 0, 10])
    assert await camera(bevy) == authored


@needs_physics
async def test_the_example_is_played_with_real_keys_and_clicks(bevy, display):
    await display.window()
    for tool, arguments in key_quest()[0]:
        if tool not in ("gen_set_sky", "gen_add_foliage"):  # They only make drawing slower.
            await bevy.ok(tool, arguments)
    await bevy.ok("gen_spawn_player", position=[2.5, 1, 9])
    built = document(bevy)

    async def until(condition):
        async def holds():
            return condition(state := await bevy.ok("gen_play", action="status")) and state

        return await eventually(holds, 120)

    display.xdotool("key", "p")
    await until(lambda state: state["state"] == "playing")
    display.xdotool("keydown", "w")
    await until(lambda state: state["position"][2] < 4.7)
    display.xdotool("keyup", "w", "key", "e")
    await until(lambda state: "dialogue" in state)
    display.xdotool("key", "1")
    await until(lambda state: "round steps" in state["dialogue"]["text"])
    display.xdotool("keydown", "a")
    await until(lambda state: state["hud"]["score"] == "10")
    display.xdotool("keyup", "a", "key", "Escape")
    await until(lambda state: state["state"] == "paused")
    assert document(bevy) == built

    await bevy.ok("gen_set_camera_mode", mode="first_person")
    await box(bevy, "bell", [2.5, 1.6, 7], (3, 3, 0.2), color=GREEN, unlit=True)
    await bevy.ok("gen_add_trigger", entity_id="bell", trigger_type="click", action="add_score", amount=3, once=True)
    display.xdotool("key", "r")
    await until(lambda state: state["state"] == "playing" and state["score"] == 0)
    await eventually(lambda: where(display.grab(), GREEN)[100:110, 100:220].all(), 120)
    assert (display.grab()[200:].min(axis=-1) > 200).sum() > 100, "the controls are not shown"
    await until(lambda state: state["score"] == 3 or display.xdotool("mousemove", 160, 120, "click", 1))
    display.xdotool("key", "Escape")
    await until(lambda state: state["state"] == "paused")


@needs_physics
async def test_the_top_down_and_fixed_cameras_show_their_side_and_w_leads_up_the_screen(bevy, display):
    await display.window()
    await box(bevy, "floor", [0, -0.5, 0], (1000, 1, 1000), color=GREEN, unlit=True)
    await bevy.ok("gen_set_environment", background_color=RED)
    await bevy.ok("gen_spawn_player")
    await bevy.ok("gen_play")

    async def walks_towards(axis):
        async def has_walked():
            return (await bevy.ok("gen_play", action="status"))["position"][axis] < -0.5

        display.xdotool("keydown", "w")
        await eventually(has_walked, 120)
        display.xdotool("keyup", "w")

    await bevy.ok("gen_set_camera_mode", mode="top_down", transition_duration=0)
    await eventually(lambda: where(display.grab(), GREEN)[:60].all(), 120)
    await walks_towards(2)
    await bevy.ok("gen_set_camera_mode", mode="fixed", fixed_position=[9, 2, 0], fixed_look_at=[0, 2, 0])
    await eventually(lambda: where(display.grab(), RED)[:100].all(), 120)
    await walks_towards(0)


async def test_losing_the_window_loses_nothing(bevy, display):
    await cube(bevy, color=RED)
    if importlib.util.find_spec("rapier3d"):
        await bevy.ok("gen_play")
    display.xdotool("windowclose", await display.window())

    async def gone():
        reply = await bevy.call("games_status", gameId="bevy")
        return '"window":"open' not in reply.text

    await eventually(gone, 60)
    assert where(await shoot(bevy), RED).any()
    await bevy.ok("games_start", gameId="bevy")
    await display.window()
    await eventually(lambda: where(display.grab(), RED).any(), 120)
    assert (await engine_of(bevy).request("status"))["entity_count"] == 1

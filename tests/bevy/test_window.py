"""The window, on a virtual display, with a real pointer."""

import math

import pytest

from tests.bevy.helpers import GREEN, RED, centre, cube, engine_of, shoot, where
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


async def test_losing_the_window_loses_nothing(bevy, display):
    await cube(bevy, color=RED)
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

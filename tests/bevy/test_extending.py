"""A feature that consists only of new files, those in `extension`, gets everything that built-in ones have."""

import base64
from pathlib import Path

import pytest

from tests.bevy.helpers import BLUE, GREEN, RED, centre, cube, engine_of, need_renderer, pixels, shoot, where


@pytest.fixture(scope="module")
def bevy_environment():
    return {"PYTHONPATH": str(Path(__file__).parent / "extension")}


@pytest.fixture
async def engine(bevy):
    await bevy.ok("gen_set_camera", position=[0, 0, 10])
    await cube(bevy, color=RED)
    return engine_of(bevy)


async def test_a_new_component_is_journalled_measured_drawn_cleaned_up_and_restored(bevy, engine):
    await engine.request("add_poster")
    await engine.stop(force=True)
    info = await bevy.ok("gen_entity_info", name="poster")
    assert (info["entity_type"], info["world_bounds"]["size"]) == ("poster", [2, 2, 0])
    assert where(await shoot(bevy), GREEN)[60, 80]
    await bevy.ok("gen_delete_entity", name="cube")
    assert not where(await shoot(bevy), GREEN).any()
    await bevy.ok("gen_undo")
    assert where(await shoot(bevy), GREEN)[60, 80]


async def test_a_singleton_changes_the_look(bevy, engine):
    await engine.request("add_mist")
    assert where(await shoot(bevy), BLUE)[60, 80]
    await bevy.ok("gen_undo")
    assert where(await shoot(bevy), RED)[60, 80]


async def test_a_director_moves_the_picture_and_not_the_document(bevy, engine):
    await engine.request("drift")
    picture = await shoot(bevy, wait_frames=120)
    assert centre(where(picture, RED))[0] == pytest.approx(109, abs=3)
    assert where(picture, GREEN)[:20, :20].all()
    assert (await bevy.ok("gen_entity_info", name="cube"))["position"] == [0, 0, 0]


async def test_another_world_is_drawn_apart_from_the_live_one(bevy, engine):
    need_renderer()
    await cube(bevy, "both", color=GREEN, position=[2, 0, 0])
    before = await shoot(bevy)
    aside = pixels(base64.b64decode((await engine.request("shoot_without_cube", timeout=120))["pictures"][0]))
    assert not where(aside, RED).any()
    assert where(aside, GREEN).any()
    assert abs(await shoot(bevy) - before).max() < 3

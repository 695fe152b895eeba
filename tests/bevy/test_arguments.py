"""The forms in which models really write arguments, and what a user with only Bevy is offered."""

import json
import time

import pytest

from gamemcp_bevy.server.tools import all_tools
from tests.bevy.helpers import cube, document

LOOP = {
    "gen_spawn_batch", "gen_add_terrain", "gen_set_sky", "gen_load_gltf", "gen_screenshot", "gen_spawn_player",
    "gen_playtest", "gen_undo", "gen_save_world", "gen_load_world", "gen_export_gltf",
}  # fmt: skip


@pytest.mark.parametrize(
    ("field", "plain", "loose"),
    [
        ("color", [1, 0, 0], ["#ff0000", "F00", "red", [255, 0, 0], {"r": 1, "g": 0, "b": 0}, "1,0,0", "[1, 0, 0]"]),
        ("color", [1, 0, 0, 0.2], ["#ff000033", [255, 0, 0, 0.2], [255, 0, 0, 51]]),
        ("emissive", [1, 0, 0], ["#ff0000"]),
        ("position", [1, 2, 3], [{"x": 1, "y": 2, "z": 3}, "1,2,3", "(1, 2, 3)", "1 2 3"]),
        ("scale", [2, 2, 2], [2, "2", [2]]),
        ("parent", None, [""]),
    ],
)
async def test_a_loose_form_means_the_same_as_the_plain_one(bevy, field, plain, loose):
    entities = [{"name": str(n), "shape": "Cone", field: form} for n, form in enumerate([plain, *loose])]
    await bevy.ok("gen_spawn_batch", entities=entities)
    first, *others = document(bevy)["entities"].values()
    assert others == [first] * len(loose)


@pytest.mark.parametrize(
    ("field", "forms", "advice"),
    [
        ("color", [[2, 0, 0], "reddish", [1, 0], 5, [300, 0, 0]], "[r, g, b] or [r, g, b, a], each 0 to 1"),
        ("position", [[1, 2], {"x": 1}, "here", 3, "1,2,3,4"], "write [x, y, z]"),
        ("scale", [[1, 2], True], "or one number"),
    ],
)
async def test_any_other_form_is_shown_the_right_one(bevy, field, forms, advice):
    for form in forms:
        assert (
            advice in (await bevy.fails("gen_spawn_primitive", {"name": "a", "shape": "Cone", field: form}))["message"]
        )


async def test_a_hex_colour_takes_a_list_and_a_size_one_number(bevy):
    await bevy.ok("gen_add_water", name="sea", color=[0, 0, 1], size=30, position={"x": 1, "z": 2})
    water = document(bevy)["entities"]["sea"]["components"]["water"]
    assert (water["color"], water["size"]) == ("#0000ff", [30, 30])


@pytest.mark.parametrize("word", ["name", "entity", "entity_id"])
async def test_a_target_goes_by_any_of_its_names(bevy, word):
    await cube(bevy)
    await bevy.ok("gen_modify_batch", entities=[{word: "cube", "scale": 2}])
    await bevy.ok("gen_add_behavior", {word: "cube", "behavior": {"type": "spin"}})
    await bevy.ok("gen_add_collectible", {word: "cube"})
    assert {"behaviors", "collectible"} <= (await bevy.ok("gen_entity_info", {word: "cube"})).keys()
    assert (await bevy.fails("gen_delete_entity", name="cube", entity="other"))["code"] == "unknown_argument"


def test_the_whole_loop_comes_within_the_first_21_kilobytes():
    room, listed = 21_000, set()
    for tool in all_tools():
        room -= len(json.dumps([tool.name, tool.description, tool.input_schema], separators=(",", ":"))) + 140
        listed |= {tool.name} if room >= 0 else set()
    assert listed >= LOOP


async def test_tools_that_need_another_server_are_not_available_without_it(bevy):
    game = bevy.runtime.game("bevy")
    waiting = {tool.name for tool in game.tools if tool.available and not tool.available(game)}
    assert waiting >= {"gen_generate_asset", "gen_asset_status", "gen_list_assets", "gen_preview_world"}


async def test_a_scenario_starts_from_the_world_as_it_was(bevy, tmp_path):
    game, began = bevy.runtime.game("bevy"), time.time()
    await cube(bevy, "before")
    since = time.time()
    await bevy.ok("gen_delete_entity", name="before")
    await cube(bevy, "after")
    assert await game.starting_point(None, tmp_path / "nothing", began) == []
    [load] = await game.starting_point(None, tmp_path / "start", since)
    await bevy.ok(load.tool, path=str(tmp_path / load.arguments["path"]))
    assert list(document(bevy)["entities"]) == ["before"]

"""The navigation tools, through a client."""

import pytest

from tests.bevy.generating import box, floor
from tests.bevy.helpers import centre, document, pixels

ACROSS = {"from": [-8, 0, 0], "to": [8, 0, 0]}


@pytest.fixture
async def walled(bevy):
    await floor(bevy)
    await box(bevy, "wall", [0, 1.5, 0], (0.4, 3, 20))
    return bevy


async def can_cross(client):
    return (await client.ok("gen_validate_navigability", ACROSS))["path_found"]


async def test_a_broken_way_says_where_and_shows_it_on_the_map(walled):
    reply = await walled.call("gen_validate_navigability", ACROSS)
    result, picture = reply.value, pixels(reply.media[0].data)
    assert (result["navigable"], result["blocker"], result["map"]["x_z_to_x_z"]) == (False, "wall", [-10, -10, 10, 10])
    assert result["breaks_at"] == pytest.approx([-0.75, 0, 0], abs=0.3)
    cross = centre((picture == (255, 0, 0)).all(axis=-1))
    assert [pixel / 720 * 20 - 10 for pixel in cross] == pytest.approx(result["breaks_at"][::2], abs=0.1)
    (west_red, west_green, _), (east_red, east_green, _) = picture[50, 50], picture[50, -50]
    assert west_green > 2 * west_red
    assert east_red > east_green


async def test_the_agent_is_kept_and_decides_what_fits(walled):
    await walled.ok("gen_modify_entity", name="wall", position=[0, 1.5, 1.5])
    result = await walled.ok("gen_validate_navigability", ACROSS)
    assert min(z for _, _, z in result["path"]) < -8.5
    assert 24 < result["path_length"] < 26
    built = await walled.ok("gen_build_navmesh", agent_radius=1.6, cell_size=0.25)
    assert built["grid"] == [80, 86]
    assert not await can_cross(walled)
    await walled.ok("gen_undo")
    assert await can_cross(walled)


async def test_deep_water_bars_the_way_until_it_is_bridged(bevy):
    await floor(bevy)
    await bevy.ok("gen_add_water", height=1, size=[4, 20])
    assert "water" in (await bevy.ok("gen_validate_navigability", ACROSS))["problem"]
    assert (await bevy.ok("gen_build_navmesh"))["square_metres"]["water"] == 80
    await bevy.ok("gen_build_navmesh", step_height=1.2)
    assert await can_cross(bevy)


async def test_overrides_and_connections_change_the_answer(walled):
    link = {"position": [-2, 0, 5], "connection_target": [2, 0, 5]}
    await walled.ok("gen_edit_navmesh", link, action="add_connection")
    assert (await walled.ok("gen_validate_navigability", ACROSS))["connection_legs"] == [1]
    await walled.ok("gen_edit_navmesh", action="remove_connection", position=[2, 0, 5])
    assert not await can_cross(walled)
    await walled.ok("gen_edit_navmesh", action="allow_area", position=[0, 0, 0])
    assert await can_cross(walled)
    await walled.ok("gen_edit_navmesh", action="block_area", position=[0, 0, 0])
    assert not await can_cross(walled)


async def test_the_whole_world_is_checked_from_the_player_through_doors_and_teleporters(walled):
    await walled.ok("gen_spawn_player", position=[-8, 1, 0], jump_force=4, run_speed=5)
    await box(walled, "coin", [8, 1, 0])
    await walled.ok("gen_add_collectible", entity_id="coin")
    result = await walled.ok("gen_validate_navigability")
    assert (result["navigable"], result["unreachable_entities"]) == (False, ["coin"])
    assert result["routes"]["coin"]["blocker"] == "wall"
    for tool, arguments in [
        ("gen_add_door", {"entity_id": "wall"}),
        ("gen_add_teleporter", {"position": [-5, 1, 5], "destination": [5, 1, 5]}),
    ]:
        await walled.ok(tool, arguments)
        assert (await walled.ok("gen_validate_navigability"))["navigable"]
        await walled.ok("gen_undo")


async def test_every_region_gets_a_route_and_a_cut_off_one_is_named(bevy):
    regions = [{"id": name, "bounds": {"center": [x, 0], "size": [10, 10]}} for name, x in (("a", -15), ("b", 15))]
    await bevy.ok("gen_apply_blockout", spec={"terrain": {"terrain_type": "flat"}, "regions": regions})
    result = await bevy.ok("gen_validate_navigability", check_all_regions=True)
    assert result["routes"]["b"]["path_length"] == pytest.approx(30, abs=1)
    await box(bevy, "wall", [5, 2, 0], (1, 4, 80))
    assert (await bevy.ok("gen_validate_navigability"))["disconnected_regions"] == ["b"]


async def test_refusals_name_the_cause_and_change_nothing(walled):
    before = document(walled)
    nowhere = {"action": "add_connection", "position": [0, 0, 50]}
    for tool, arguments, words in [
        ("gen_edit_navmesh", nowhere, "needs connection_target"),
        ("gen_edit_navmesh", nowhere | {"connection_target": [5, 0, 0]}, "nowhere to stand"),
        ("gen_edit_navmesh", nowhere | {"action": "remove_connection"}, "No connection"),
        ("gen_build_navmesh", {"step_height": 2}, "less than agent_height"),
    ]:
        assert words in (await walled.fails(tool, arguments))["message"]
    assert document(walled) == before
    await walled.ok("gen_modify_entity", name="floor", scale=[1000, 1, 1000])
    assert (await walled.fails("gen_build_navmesh"))["code"] == "grid_too_large"
    await walled.ok("gen_clear_scene")
    assert (await walled.fails("gen_validate_navigability"))["code"] == "no_ground"


async def test_the_player_walks_the_grids_routes_through_a_generated_world(bevy):
    pytest.importorskip("rapier3d")
    spec = await bevy.ok("gen_plan_layout", prompt="a village with a castle", size=[60, 60], seed=2)
    await bevy.ok("gen_apply_blockout", spec=spec)
    await bevy.ok("gen_populate_region", region_id="*")
    x, y, z = (await bevy.ok("gen_validate_navigability"))["from"]
    await bevy.ok("gen_spawn_player", position=[x, y + 1, z])
    stops = ("village_well_1", "forest_oak_1", "village_house_3", "castle_castle_1")
    result = await bevy.ok("gen_playtest", steps=[{"action": "walk_to", "entity": name} for name in stops])
    assert [step["ok"] for step in result["steps"]] == [True] * 4, result


async def test_a_point_inside_a_building_is_said_to_mean_its_roof(bevy):
    await floor(bevy)
    await box(bevy, "house", [0, 2, 0], (6, 4, 6))
    inside = await bevy.ok("gen_validate_navigability", {"from": [0, 0, 0], "to": [8, 0, 0]})
    assert [warning.partition(", at")[0] for warning in inside["warnings"]] == [
        "'from' has no room to stand, so it was taken to mean the top of 'house'"
    ]
    assert (await bevy.ok("gen_validate_navigability", {"from": [0, 4, 0], "to": [8, -5, 0]}))["warnings"] == []

"""The landscape, behaviour and sound tools as a client calls them, without drawing."""

import tomllib

import pytest

from tests.bevy.helpers import cube, document
from tests.support import ROOT

HUM = {"type": "hum", "frequency": 440}


async def ground(bevy, *points, **more):
    return (await bevy.ok("gen_query_ground", points=list(points), **more))["points"]


async def test_the_island_of_the_manual_is_the_same_every_time(bevy):
    scenario = tomllib.loads((ROOT / "docs/examples/scenarios/bevy-island.toml").read_text(encoding="utf-8"))
    worlds = []
    for _ in range(2):
        await bevy.ok("gen_clear_scene")
        for step in scenario["steps"]:
            await bevy.ok(step["tool"], step["arguments"])
        worlds.append(document(bevy))
    assert worlds[0] == worlds[1]
    summit, jetty, sea = await ground(bevy, [-20, 17, 1], [10.5, 67], [75, 75])
    assert (summit["entity"], summit["slope_degrees"], int(summit["height"])) == ("terrain", 0, 16)
    assert jetty["entity"] == "jetty"
    assert sea["water_depth"] == pytest.approx(-sea["height"], abs=1e-3)


async def test_the_island_scenario_fails_once_its_land_has_sunk(bevy):
    steps = tomllib.loads((ROOT / "docs/examples/scenarios/bevy-island.toml").read_text(encoding="utf-8"))["steps"]
    land = next(step for step in steps if step["tool"] == "gen_add_terrain")
    land["arguments"]["position"] = [0, -5, 0]
    assert "expected" in (await bevy.fails("games_batch", steps=steps))["message"]


async def test_terrain_reports_its_peak_and_is_replaced_by_name(bevy):
    first = await bevy.ok("gen_add_terrain", resolution=32, position=[200, 5, 0])
    x, y, z = first["highest"]
    assert (await ground(bevy, [x, z]))[0]["height"] == pytest.approx(y, abs=1e-3)
    second = await bevy.ok("gen_add_terrain", resolution=32)
    assert (second["name"], second["seed"] == first["seed"]) == ("terrain_2", False)
    await bevy.ok("gen_add_terrain", name="terrain_2", noise_type="flat", position=[0, 3, 0])
    assert [point["height"] for point in await ground(bevy, [0, 0], [0, 500])] == [3, None]


async def test_water_and_foliage_say_when_nothing_of_them_shows(bevy):
    await bevy.ok("gen_add_terrain", noise_type="flat", resolution=2, position=[0, 3, 0])
    assert "hidden under the terrain" in (await bevy.ok("gen_add_water"))["note"]
    assert (await bevy.ok("gen_add_foliage"))["count"] > 50
    assert await bevy.ok("gen_add_water", name="water", position=[0, 5, 0]) == {"name": "water", "height": 5}
    drowned = await bevy.ok("gen_add_foliage")
    assert (drowned["count"], list(drowned["left_out"])) == (0, ["water"])
    await bevy.ok("gen_add_water", name="water", position=[500, 5, 0], height=7)
    assert await ground(bevy, [500, 0]) == [{"x": 500, "z": 0, "height": None, "water_height": 7}]


async def test_a_world_holds_only_so_many_plants(bevy):
    meadow = {"foliage_type": "grass", "radius": 55, "density": 1}
    for _ in range(5):
        await bevy.ok("gen_add_foliage", meadow)
    assert "limit is 100,000" in (await bevy.fails("gen_add_foliage", meadow))["message"]
    assert (await bevy.ok("gen_add_foliage", meadow, name="grass_patch_2"))["count"] > 19_000
    await bevy.ok("gen_clear_scene")


async def test_the_ground_is_found_on_under_and_through_a_roof(bevy):
    await bevy.ok("gen_add_terrain", noise_type="flat", resolution=2)
    await cube(bevy, "roof", position=[0, 4, 0])
    assert [point["height"] for point in await ground(bevy, [0, 0], [0, 2, 0], [0, 4.5, 0])] == [4.5, 0, 4.5]
    assert (await ground(bevy, [0, 0], terrain_only=True))[0]["entity"] == "terrain"
    await bevy.ok("gen_modify_entity", name="roof", visible=False)
    assert (await ground(bevy, [0, 0]))[0]["height"] == 0


async def test_a_ray_stops_at_the_first_thing_that_it_may_hit(bevy):
    await cube(bevy, "near", position=[5, 0, 0])
    await cube(bevy, "handle", parent="near", position=[1, 0, 0])
    await cube(bevy, "far", position=[9, 0, 0])
    ray = {"origin": [0, 0, 0], "direction": [3, 0, 0]}
    hit = await bevy.ok("gen_raycast", ray)
    assert hit == {"hit": True, "entity": "near", "point": [4.5, 0, 0], "normal": [-1, 0, 0], "distance": 4.5}
    assert (await bevy.ok("gen_raycast", ray, ignore=["near"]))["entity"] == "far"
    assert await bevy.ok("gen_raycast", ray, max_distance=4) == {"hit": False}
    assert await bevy.ok("gen_raycast", origin=[0, 0, 0], target=[4, 0, 0]) == {"hit": False}


async def test_a_sky_replaces_the_environment_and_fog_arguments_turn_fog_on(bevy):
    await bevy.ok("gen_set_environment", ambient_light=1)
    sky = await bevy.ok("gen_set_sky", preset="night", fog_end=80)
    assert sky["fog_enabled"]
    assert (await bevy.ok("gen_set_environment"))["ambient_light"] == sky["ambient_intensity"] < 1
    assert not (await bevy.ok("gen_set_sky", fog_end=80, fog_enabled=False))["fog_enabled"]


async def test_behaviours_are_added_replaced_listed_and_removed(bevy):
    async def listed(**more):
        entities = (await bevy.ok("gen_list_behaviors", **more))["entities"]
        return [(e["entity"], b["id"], b["behavior_type"]) for e in entities for b in e["behaviors"]]

    await cube(bevy, "moon")
    await cube(bevy, "planet")
    await bevy.ok("gen_add_behavior", entity="moon", behavior={"type": "orbit", "center": "planet"})
    await bevy.ok("gen_add_behavior", entity="moon", behavior={"type": "bob"}, behavior_id="wobble")
    await bevy.ok("gen_add_behavior", entity="moon", behavior={"type": "spin"}, behavior_id="wobble")
    await bevy.ok("gen_add_behavior", entity="planet", behavior={"type": "pulse"})
    assert await listed() == [("moon", "b1", "orbit"), ("moon", "wobble", "spin"), ("planet", "b1", "pulse")]
    assert (await bevy.ok("gen_entity_info", name="moon"))["behaviors"][0]["center"] == "planet"
    await bevy.ok("gen_delete_entity", name="planet")
    assert await listed() == [("moon", "wobble", "spin")]
    await bevy.ok("gen_undo")
    assert (await bevy.ok("gen_remove_behavior", entity="moon", behavior_id="wobble"))["remaining"] == ["b1"]
    assert (await bevy.ok("gen_remove_behavior", entity="planet"))["count"] == 1
    assert await listed(entity="planet") == []


async def test_an_emitter_is_placed_moved_changed_and_removed_without_a_window(bevy):
    async def emitters():
        return (await bevy.ok("gen_audio_info"))["emitters"]

    await bevy.ok("gen_set_camera", position=[0, 0, 0], look_at=[0, 0, -1])
    assert not (await bevy.ok("gen_audio_emitter", name="hum", sound=HUM, position=[3, 0, 0]))["active"]
    left, right = (await emitters())[0]["gains_at_camera"]
    assert right > 3 * left > 0
    await cube(bevy, "fridge", position=[-30, 0, 0])
    await bevy.ok("gen_audio_emitter", name="hum", sound=HUM, entity="fridge", position=[3, 0, 0])
    assert [(e["attached_to"], e["gains_at_camera"]) for e in await emitters()] == [("fridge", [0, 0])]
    assert (await bevy.ok("gen_scene_info"))["entity_count"] == 1
    await bevy.ok("gen_modify_audio", name="hum", radius=90, volume=1, sound={"type": "fire"})
    (changed,) = await emitters()
    assert (changed["sound_type"], changed["volume"], changed["gains_at_camera"][0] > 0.3) == ("fire", 1, True)
    await bevy.ok("gen_modify_audio", name="hum", remove=True)
    assert await emitters() == []


async def test_an_emitter_named_like_an_entity_does_not_move_it(bevy):
    await cube(bevy, "campfire")
    for x in (2, 4):
        emitter = await bevy.ok("gen_audio_emitter", name="campfire", sound={"type": "fire"}, position=[x, 0, 0])
        assert emitter["position"] == [x, 0, 0]
    assert (await bevy.ok("gen_entity_info", name="campfire"))["position"] == [0, 0, 0]
    await bevy.ok("gen_modify_audio", name="campfire", remove=True)
    assert (await bevy.ok("gen_scene_info"))["entity_count"] == 1


async def test_ambience_is_replaced_and_its_layers_are_changed(bevy):
    await bevy.ok("gen_set_ambience", layers=[{"name": "old", "sound": {"type": "cave"}}], master_volume=0.3)
    await bevy.ok("gen_set_ambience", layers=[{"name": kind, "sound": {"type": kind}} for kind in ("rain", "wind")])
    await bevy.ok("gen_modify_audio", name="rain", volume=0.9)
    await bevy.ok("gen_modify_audio", name="wind", remove=True)
    info = await bevy.ok("gen_audio_info")
    assert (info["ambience_layers"], info["ambience"][0]["volume"], info["master_volume"]) == (["rain"], 0.9, 0.3)

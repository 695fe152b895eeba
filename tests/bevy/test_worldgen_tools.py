"""The generation tools, through a client."""

import json
from pathlib import Path

import pytest

from tests.bevy.generating import box, floor
from tests.bevy.helpers import document
from tests.bevy.playing import events, play, wait, walk_to

STORED = Path(__file__).parent / "stored" / "generated-camp"


def two_regions(**more):
    """As an assistant would write it for LocalGPT."""
    hero = {"position": [-20, 0, -7], "size": [6, 8, 6], "role": "landmark", "hint": "an old watchtower"}
    return {
        "terrain": {"terrain_type": "hills", "verticality": 0.2, "noise_seed": 7},
        "regions": [
            {"id": "village_center", "bounds": {"center": [-20, 0], "size": [26, 26]}, "hero_slots": [hero]},
            {"id": "forest_east", "bounds": {"center": [20, 0], "size": [24, 24]}, "region_type": "organic"},
        ],
        "size": [90, 90],
        "paths": [{"from": "village_center", "to": "forest_east", "style": "stone"}],
        **more,
    }


def entities(client, prefix=""):
    return {name: entity for name, entity in document(client)["entities"].items() if name.startswith(prefix)}


def position(entity):
    return entity["transform"]["position"]


@pytest.fixture
async def village(bevy):
    await bevy.ok("gen_apply_blockout", spec=two_regions())
    await bevy.ok("gen_populate_region", region_id="*")
    return bevy


async def test_a_prompt_becomes_a_plan_a_blockout_and_a_populated_world(bevy):
    spec = await bevy.ok("gen_plan_layout", prompt="a desert village with dragons", size=[60, 40], seed=3)
    assert spec["words"] == {
        "understood": {"desert": "biome desert", "village": "theme village"},
        "ignored": ["dragons"],
    }
    assert (spec["size"], entities(bevy)) == ([60, 40], {})
    applied = await bevy.ok("gen_apply_blockout", spec=spec)
    assert {"blockout_terrain", "blockout_village_outline", "blockout_path_village_to_forest"} <= set(
        applied["spawned"]
    )
    blocked_out = document(bevy)
    filled = await bevy.ok("gen_populate_region", region_id="village")
    assert len(entities(bevy, "village_house")) == filled["regions"]["village"]["kinds"]["house"] > 3
    assert not entities(bevy, "blockout_village_")
    assert entities(bevy, "blockout_forest_outline")
    await bevy.ok("gen_undo")
    assert document(bevy) == blocked_out


async def test_a_blockout_can_go_on_existing_ground_around_what_is_there(bevy):
    await floor(bevy, 100, 100, position=[0, 2, 0])
    await box(bevy, "shed", [20, 4, 0], (12, 4, 12))
    await bevy.ok("gen_set_sky", preset="overcast")
    flags = dict.fromkeys(["show_debug_volumes", "generate_terrain", "generate_paths"], False)
    assert (await bevy.ok("gen_apply_blockout", spec=two_regions(), **flags))["spawned"] == []
    await bevy.ok("gen_populate_region", region_id="forest_east")
    places = [position(entity) for entity in entities(bevy, "forest_east").values()]
    assert len(places) > 10
    assert (await bevy.ok("gen_scene_info"))["sky"]["preset"] == "overcast"
    assert all(y == 2 and max(abs(x - 20), abs(z)) > 6 for x, y, z in places)


async def test_populating_again_adds_nothing_unless_it_replaces(village):
    before = entities(village)
    assert "replace_existing" in (await village.ok("gen_populate_region", region_id="forest_east"))["note"]
    assert entities(village) == before
    hint = "autumn birches, glittering, at night"
    result = await village.ok("gen_populate_region", region_id="forest_east", style_hint=hint, replace_existing=True)
    assert result["style_hint"]["ignored"] == ["glittering", "night"]
    assert not entities(village, "forest_east_oak")
    assert entities(village)["forest_east_birch_1"]["components"]["prop"]["season"] == "autumn"


async def test_regenerating_touches_only_the_changed_region(village):
    before = entities(village)
    change = {"action": "set_density", "region_id": "forest_east", "density": 1}
    assert (await village.ok("gen_modify_blockout", action=change))["changed_regions"] == ["forest_east"]
    waiting = document(village)
    preview = await village.ok("gen_regenerate", preview_only=True)
    assert document(village) == waiting
    assert await village.ok("gen_regenerate") == preview | {"preview_only": False}
    after = entities(village)
    assert {name.partition("_")[0] for name in before | after if before.get(name) != after.get(name)} == {"forest"}
    assert len(after) > len(before) + 20
    assert (await village.ok("gen_regenerate"))["regions"] == {}


async def test_regenerating_keeps_what_was_edited_added_and_deleted(village):
    await village.ok("gen_populate_region", region_id="forest_east", style_hint="oaks", replace_existing=True)
    await village.ok("gen_modify_entity", name="forest_east_oak_1", position=[40, 9, 40])
    await village.ok("gen_modify_entity", name="forest_east_oak_2", color=[1, 0, 0])
    await box(village, "nest", [0, 4, 0], parent="forest_east_oak_3")
    felled = position(entities(village)["forest_east_oak_4"])
    await village.ok("gen_delete_entity", name="forest_east_oak_4")
    kept = {name: entities(village)[name] for name in ("nest", *(f"forest_east_oak_{n}" for n in (1, 2, 3)))}
    for _ in range(2):
        result = await village.ok("gen_regenerate", region_ids=["forest_east"])
        assert len(result["regions"]["forest_east"]["kept_edits"]) == 3
        assert {name: entities(village)[name] for name in kept} == kept
        assert felled not in map(position, entities(village, "forest_east").values())
    await village.ok("gen_regenerate", region_ids=["forest_east"], preserve_manual=False)
    assert position(entities(village)["forest_east_oak_4"]) == felled
    assert "material" not in entities(village)["forest_east_oak_2"]["components"]
    assert position(entities(village)["nest"])[0] > 5


async def test_a_moved_region_takes_its_hero_and_its_repainted_things_along(village):
    await village.ok("gen_modify_entity", name="village_center_tower_1", color=[1, 0, 0])
    move = {"action": "move_region", "region_id": "village_center", "new_center": [-20, 25]}
    result = await village.ok("gen_modify_blockout", action=move, auto_regenerate=True)
    assert "blockout_path_village_center_to_forest_east" in result["landscape_changed"]
    tower = entities(village)["village_center_tower_1"]
    assert (position(tower)[::2], tower["components"]["material"]["color"]) == ([-20, 18], [1, 0, 0, 1])
    assert all(12 <= position(entity)[2] <= 38 for entity in entities(village, "village_center").values())
    assert (await village.ok("gen_validate_navigability"))["navigable"]


async def test_regions_are_added_resized_and_removed(village):
    camp = {"id": "camp", "bounds": {"center": [0, -30], "size": [14, 14]}}
    await village.ok("gen_modify_blockout", action={"action": "add_region", "region": camp})
    assert list(entities(village, "blockout_camp")) == ["blockout_camp_outline"]
    await village.ok("gen_regenerate")
    few = len(entities(village, "camp_tent"))
    resize = {"action": "resize_region", "region_id": "camp", "center": [0, -30], "size": [40, 20]}
    await village.ok("gen_modify_blockout", action=resize, auto_regenerate=True)
    assert len(entities(village, "camp_tent")) > few > 0
    await village.ok("gen_modify_blockout", action={"action": "remove_region", "region_id": "forest_east"})
    assert not [name for name in entities(village) if "forest_east" in name]


async def test_a_new_blockout_replaces_the_old_but_for_hand_edits(village):
    await village.ok("gen_modify_entity", name="forest_east_oak_1", scale=[3, 3, 3])
    assert (await village.ok("gen_apply_blockout", spec={"palette": {"time_of_day": 0}}))["kept_edits"] == [
        "forest_east_oak_1"
    ]
    assert set(entities(village)) == {"blockout_terrain", "forest_east_oak_1"}
    assert (await village.ok("gen_scene_info"))["sky"]["preset"] == "night"


async def test_bulk_edits_go_by_role_tier_and_region(village):
    await box(village, "hedge", [20, 9, 0])
    await box(village, "twig", [0, 1, 0], parent="hedge")
    for name in ("hedge", "twig"):
        await village.ok("gen_set_role", entity=name, role="vegetation")
        assert (await village.ok("gen_set_tier", entity=name, tier="hero"))["role"] == "vegetation"
    await village.ok("gen_bulk_modify", role="vegetation", tier="hero", action={"type": "scale", "factor": 2})
    assert [entities(village)[name]["transform"]["scale"][0] for name in ("hedge", "twig")] == [2, 1]
    red = {"type": "recolor", "color": [1, 0, 0]}
    await village.ok("gen_bulk_modify", role="vegetation", region_id="forest_east", action=red)
    painted = {name for name, entity in entities(village).items() if "material" in entity["components"]}
    assert {"hedge", "forest_east_oak_1"} <= painted
    assert {name.partition("_")[0] for name in painted} == {"hedge", "twig", "forest"}
    for action, visible in (("hide", False), ("show", True)):
        await village.ok("gen_bulk_modify", role="structure", action={"type": action})
        assert (await village.ok("gen_entity_info", name="village_center_house_1"))["visible"] is visible
    count = len(entities(village))
    removed = await village.ok("gen_bulk_modify", tier="decorative", action={"type": "remove"})
    assert len(entities(village)) == count - removed["affected"] < count


async def test_refusals_name_the_cause_and_change_nothing(village):
    before = document(village)
    far = {"action": "move_region", "region_id": "forest_east", "new_center": [900, 0]}
    huge = [{"id": str(n), "bounds": {"size": [500, 500]}} for n in range(2)]
    for tool, arguments, words in [
        ("gen_populate_region", {"region_id": "forest_est"}, "Did you mean 'forest_east'"),
        ("gen_apply_blockout", {"spec": two_regions(paths=[{"from": "x", "to": "y"}])}, "no region's id"),
        ("gen_apply_blockout", {"spec": {"regions": [{"id": "a"}, {"id": "a"}]}}, "two regions"),
        ("gen_apply_blockout", {"spec": {"regions": huge}}, "limit is 400,000"),
        ("gen_apply_blockout", {"spec": {"regions": [{"id": str(n)} for n in range(65)]}}, "at most 64"),
        ("gen_plan_layout", {"prompt": "a", "size": [501, 50]}, "500"),
        ("gen_modify_blockout", {"action": far}, "off the terrain"),
        ("gen_modify_blockout", {"action": {"action": "add_region", "region": {"id": "forest_east"}}}, "already"),
        ("gen_bulk_modify", {"action": {"type": "remove"}}, "give a role"),
        ("gen_bulk_modify", {"role": "audio", "action": {"type": "remove"}}, "in use are"),
        ("gen_set_role", {"entity": "nobody", "role": "prop"}, "No entity"),
    ]:
        assert words in (await village.fails(tool, arguments))["message"]
    assert document(village) == before


async def test_without_a_blockout_the_error_says_how_to_get_one(bevy):
    assert "gen_plan_layout" in (await bevy.fails("gen_regenerate"))["message"]


async def test_a_stored_world_still_tells_hand_edits_from_generated_things(bevy):
    await bevy.ok("gen_load_world", path=str(STORED))
    assert (await bevy.ok("gen_regenerate", region_ids=["camp"]))["regions"]["camp"]["kept_edits"] == ["camp_tent_1"]
    navigation = (await bevy.ok("gen_scene_info"))["navigation"]
    assert (navigation["agent_radius"], navigation["areas"], navigation["connections"]) == (0.4, 1, 1)


async def test_a_prompt_that_is_not_understood_is_refused_with_a_layout_that_works(bevy):
    for prompt in ("race track", "a race track at night", "une piste de course"):
        error = await bevy.fails("gen_plan_layout", prompt=prompt)
        assert error["code"] == "prompt_not_understood"
    assert "'piste'" in error["message"]
    example, _ = json.JSONDecoder().raw_decode(error["message"], error["message"].index("{"))
    assert set((await bevy.ok("gen_apply_blockout", example))["regions"]) == {"start", "goal"}


async def test_a_player_walks_through_the_doors_to_every_room_of_a_dungeon(bevy):
    spec = await bevy.ok("gen_plan_layout", prompt="dungeon with corridors", size=[40, 40])
    await bevy.ok("gen_apply_blockout", spec=spec)
    await bevy.ok("gen_populate_region", region_id="*")
    await bevy.ok("gen_spawn_player")
    rooms = [region["bounds"]["center"] for region in spec["regions"][1:] if not region["hero_slots"]]
    result = await play(bevy, *(walk_to([x, 0, z]) for x, z in rooms))
    assert len({event["entity"] for event in events(result, "opened")}) >= len(rooms) > 2


async def test_rooms_can_be_given_directly_and_changed(bevy):
    rooms = [{"id": name, "bounds": {"center": [x, 0], "size": [8, 8]}} for name, x in (("bridge", 0), ("hold", 16))]
    await bevy.ok("gen_apply_blockout", spec={"interior": "station", "regions": rooms})
    await bevy.ok("gen_populate_region", region_id="*")
    await bevy.ok("gen_add_door", entity_id="blockout_hold_door_west", requires_key="card")
    lab = {"id": "lab", "bounds": {"center": [0, 5], "size": [8, 8]}}
    error = await bevy.fails("gen_modify_blockout", action={"action": "add_region", "region": lab})
    assert "'bridge' and 'lab' overlap" in error["message"]
    lab["bounds"]["center"] = [0, 8]
    await bevy.ok("gen_modify_blockout", action={"action": "add_region", "region": lab}, auto_regenerate=True)
    assert (await bevy.ok("gen_validate_navigability", {"from": [16, 0, 0], "to": [0, 0, 8]}))["navigable"]
    assert entities(bevy, "lab_")
    await bevy.ok("gen_apply_blockout", spec={"interior": "station", "regions": rooms})
    assert entities(bevy)["blockout_hold_door_west"]["components"]["door"]["requires_key"] == "card"


async def test_lava_burns(bevy):
    pool = {"id": "lava", "bounds": {"size": [20, 20]}}
    await bevy.ok("gen_apply_blockout", spec={"terrain": {"terrain_type": "flat"}, "regions": [pool]})
    await bevy.ok("gen_spawn_player", position=[0, 1.5, 0])
    assert (await play(bevy, wait(0.8)))["health"] < 100

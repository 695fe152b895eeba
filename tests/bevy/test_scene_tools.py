"""Meshes, batches, clearing, history and listing, without drawing."""

import json

import pytest

from gamemcp_bevy.engine.geometry.bounds import placed_parts
from gamemcp_bevy.engine.geometry.transforms import transform_points
from gamemcp_bevy.shared.values.meshes import MAX_VERTICES
from tests.bevy.helpers import GREEN, RED, cube, document, stored_world

TRIANGLE = {"name": "sail", "vertices": [[0, 0, 0], [2, 0, 0], [0, 3, 0]], "indices": [0, 1, 2]}


async def names(bevy, **filters):
    return [entity["name"] for entity in (await bevy.ok("gen_scene_info", **filters))["entities"]]


async def test_a_mesh_has_its_form_place_and_material(bevy):
    await cube(bevy, "boat", position=[10, 0, 0])
    look = {"color": RED, "double_sided": True, "reflectance": 0.1, "uvs": [[0, 0], [1, 0], [0, 1]]}
    await bevy.ok("gen_spawn_mesh", TRIANGLE, parent="boat", position=[0, 1, 0], scale=[2, 2, 2], **look)
    info = await bevy.ok("gen_entity_info", name="sail")
    assert (info["world_bounds"]["min"], info["world_bounds"]["max"]) == ([10, 1, 0], [14, 7, 0])
    assert info["mesh"] == {"vertex_count": 3, "triangle_count": 1, "has_uvs": True}
    assert (info["entity_type"], info["double_sided"], info["reflectance"]) == ("mesh", True, 0.1)


async def test_a_mesh_turns_and_takes_a_material_as_a_primitive_does(bevy):
    look = {"metallic": 1, "roughness": 0.2, "emissive": [0, 2, 0, 1], "alpha_mode": "add", "unlit": True}
    await bevy.ok("gen_spawn_mesh", TRIANGLE, rotation_degrees=[0, 0, 90], **look)
    world = stored_world(bevy)
    [(part, matrix)] = placed_parts(world, world.entity("sail"))
    assert transform_points(matrix, part.mesh.positions)[1] == pytest.approx([0, 2, 0])
    assert {name: getattr(part.surface, name) for name in look} == look | {"emissive": (0, 2, 0, 1)}


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("gen_spawn_mesh", {**TRIANGLE, "indices": [0, 1, 3]}, "indices[2] is 3, out of range"),
        ("gen_spawn_mesh", {**TRIANGLE, "indices": [0, -1, 2]}, "indices[1] is -1"),
        ("gen_spawn_mesh", {**TRIANGLE, "indices": [0, 1, 2, 0]}, "three numbers for each triangle"),
        ("gen_spawn_mesh", {**TRIANGLE, "normals": [[0, 1, 0]] * 4}, "4 normals for 3 vertices"),
        ("gen_spawn_mesh", {**TRIANGLE, "uvs": [[0, 1]]}, "1 uvs for 3 vertices"),
        ("gen_spawn_mesh", {**TRIANGLE, "vertices": [[0, 0, 0]] * (MAX_VERTICES + 1)}, "at most 100000"),
        ("gen_modify_batch", {"entities": [{"name": "cube", "color": RED}, {"name": "cub"}]}, "entities[1]"),
        ("gen_modify_batch", {"entities": [{"name": "cube", "parent": "cube"}]}, "cycle"),
        ("gen_delete_batch", {"names": ["cube", "ghost"]}, "names[1]"),
        ("gen_set_light", {"name": "lamp", "light_type": "point", "outer_angle": 1}, "outer_angle is for spot"),
        ("gen_screenshot", {"width": 5000}, "4096"),
        ("gen_screenshot", {"camera_angle": "entity_focus"}, "needs highlight_entity"),
        ("gen_screenshot", {"highlight_entity": "cub"}, "cube"),
        ("gen_add_terrain", {"resolution": 5000}, "513"),
        ("gen_add_terrain", {"name": "cube"}, "is not terrain"),
        ("gen_add_water", {"color": "bluish"}, "#2389da"),
        ("gen_add_path", {"points": [[0, 0, 0], [0, 5, 0]]}, "0.00 m apart"),
        ("gen_add_path", {"points": [[0, 0], [90_000, 0]]}, "20,000 m"),
        ("gen_add_foliage", {"foliage_type": "grass", "radius": 900}, "lower the radius"),
        ("gen_add_foliage", {"scale_range": [2, 1]}, "smaller scale first"),
        ("gen_set_sky", {"fog_start": 300}, "fog_end must be beyond"),
        ("gen_raycast", {"origin": [0, 0, 0]}, "direction or target"),
        ("gen_add_behavior", {"entity": "cube", "behavior": {"type": "dance"}}, "'orbit'"),
        ("gen_add_behavior", {"entity": "cube", "behavior": {"type": "spin", "sped": 3}}, "speed"),
        ("gen_add_behavior", {"entity": "cube", "behavior": {"type": "look_at", "target": "ghost"}}, "ghost"),
        ("gen_add_behavior", {"entity": "cube", "behavior": {"type": "orbit", "center": "cube"}}, "itself"),
        ("gen_remove_behavior", {"entity": "cube", "behavior_id": "b9"}, "It has: none"),
        ("gen_audio_emitter", {"name": "hum", "sound": {"type": "rain"}}, "'fire'"),
        ("gen_audio_emitter", {"name": "hum", "sound": {"type": "hum"}, "entity": "ghost"}, "ghost"),
        ("gen_modify_audio", {"name": "ghost", "volume": 1}, "gen_audio_info"),
        ("gen_set_ambience", {"layers": [{"name": "a", "sound": {"type": "rain"}}] * 2}, "different name"),
    ],
)
async def test_bad_input_is_explained_and_changes_nothing(bevy, tool, arguments, cause):
    await cube(bevy)
    before = document(bevy)
    error = await bevy.fails(tool, arguments)
    assert error["causeClass"] == "call"
    assert cause in error["message"]
    assert document(bevy) == before
    assert (await bevy.ok("gen_undo_info"))["undo_count"] == 1


async def test_batches_are_one_step_each(bevy):
    await cube(bevy, "a")
    await cube(bevy, "b", parent="a")
    await cube(bevy, "c")
    start = document(bevy)
    await bevy.ok("gen_modify_batch", entities=[{"name": "a", "color": GREEN}, {"name": "c", "position": [1, 2, 3]}])
    a, _, c = (await bevy.ok("gen_scene_info"))["entities"]
    assert (a["color"], c["position"]) == ([0, 1, 0, 1], [1, 2, 3])
    assert (await bevy.ok("gen_delete_batch", names=["a", "b", "a"]))["deleted"] == ["a", "b"]
    assert await names(bevy) == ["c"]
    await bevy.ok("gen_undo")
    history = await bevy.ok("gen_undo_info")
    assert (history["undo_count"], history["redo_count"]) == (4, 1)
    assert (history["next_undo"][0], history["next_redo"]) == ("modify a batch of 2", ["delete a batch of 3"])
    await bevy.ok("gen_undo")
    assert document(bevy) == start


@pytest.mark.parametrize("keep_camera", [True, False])
@pytest.mark.parametrize("keep_lights", [True, False])
async def test_clearing_keeps_what_was_asked_and_can_be_undone(bevy, keep_camera, keep_lights):
    await cube(bevy, "post", position=[4, 0, 0])
    await bevy.ok("gen_set_light", name="lamp", light_type="point", position=[0, 2, 0])
    await bevy.ok("gen_modify_entity", name="lamp", parent="post")
    await bevy.ok("gen_add_behavior", entity="lamp", behavior={"type": "orbit", "center": "post"})
    await bevy.ok("gen_set_camera")
    await bevy.ok("gen_set_sky")
    await bevy.ok("gen_set_ambience", layers=[{"name": "rain", "sound": {"type": "rain"}}])
    before = document(bevy)
    await bevy.ok("gen_clear_scene", keep_camera=keep_camera, keep_lights=keep_lights)
    info = await bevy.ok("gen_scene_info")
    assert [(e["name"], e["position"]) for e in info["entities"]] == [("lamp", [4, 2, 0])] * keep_lights
    assert ("camera" in info, "sky" in info, "ambience" in info) == (keep_camera, keep_lights, False)
    await bevy.ok("gen_undo")
    assert document(bevy) == before


async def test_the_listing_is_filtered_by_name_kind_parent_and_distance(bevy):
    await cube(bevy, "Wall", position=[30, 0, 0], dimensions={"x": 56})
    await cube(bevy, "wall_top", parent="Wall")
    await cube(bevy, "crate", position=[0, 0, 5])
    await bevy.ok("gen_set_light", name="lamp", light_type="point", position=[0, 9, 0])
    await bevy.ok("gen_add_behavior", entity="crate", behavior={"type": "spin"})
    assert await names(bevy, name_contains="WALL") == ["Wall", "wall_top"]
    assert await names(bevy, entity_type="Light") == ["lamp"]
    assert await names(bevy, entity_type="behaviors") == ["crate"]
    assert await names(bevy, parent="Wall") == ["wall_top"]
    assert await names(bevy, near=[0, 0, 6]) == ["crate", "Wall", "lamp", "wall_top"]
    assert await names(bevy, radius=3) == ["Wall"]


async def test_pages_fit_the_result_limit_and_cover_everything_once(bevy):
    spawned = [f"{number:04}" + "城" * 190 for number in range(700)]
    await bevy.ok("gen_spawn_batch", entities=[{"name": name, "shape": "Cuboid"} for name in spawned])
    await bevy.ok("gen_set_ambience", layers=[{"name": name, "sound": {"type": "rain"}} for name in spawned[:16]])
    listed, offset = [], 0
    while offset is not None:
        reply = await bevy.call("gen_scene_info", offset=offset, limit=500)
        assert len(reply.text.encode()) < 64_000
        listed += [entity["name"] for entity in json.loads(reply.text)["entities"]]
        offset = reply.value["next_offset"]
    assert listed == spawned

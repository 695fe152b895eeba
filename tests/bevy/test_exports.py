"""Exporting pictures and glTF."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from gamemcp_bevy.engine.formats.gltf.container import Container
from gamemcp_bevy.engine.formats.gltf.writing import Export
from tests.bevy.gltf_files import poster, validator_complaints, write
from tests.bevy.helpers import HEIGHT, RED, WIDTH, cube, document, need_renderer, pixels, stored_world, where
from tests.bevy.random_edits import Builder
from tests.support import shared_data


async def export(client, tool="gen_export_gltf", **arguments):
    return Path((await client.ok(tool, arguments))["path"])


async def build_a_table(client):
    await cube(client, "table", position=[1, 2, 3], rotation_degrees=[10, 20, 30], scale=[2, 1, 1], color=[0.5, 0.1, 0])
    for side in (-1, 1):
        await cube(client, f"leg {side}", parent="table", position=[side, -1, 0], emissive=[4, 2, 0], metallic=0.25)
    await client.ok("gen_set_light", name="lamp", light_type="spot", intensity=800, direction=[1, -1, 0], range=7)


async def test_gltf_has_the_hierarchy_materials_and_lights(bevy):
    await build_a_table(bevy)
    await cube(bevy, "hidden", position=[50, 0, 0])
    await bevy.ok("gen_modify_entity", name="hidden", visible=False)
    await bevy.ok("gen_add_behavior", entity="table", behavior={"type": "spin"})
    result = await bevy.ok("gen_export_gltf", path="ma scène/table #1.gltf")
    assert (result["meshes"], result["materials"], result["in_extras"]) == (2, 2, ["behaviors"])
    tree = json.loads(Path(result["path"]).read_bytes())
    nodes = {node["name"]: node for node in tree["nodes"]}
    assert [tree["nodes"][child]["name"] for child in nodes["table"]["children"]] == ["leg -1", "leg 1"]
    assert len(tree["accessors"]) <= 4, "the three cubes share their vertices"
    wood = tree["materials"][tree["meshes"][nodes["table"]["mesh"]]["primitives"][0]["material"]]
    assert wood["pbrMetallicRoughness"]["baseColorFactor"] == pytest.approx([0.214, 0.01, 0, 1], abs=1e-3)
    [lamp] = tree["extensions"]["KHR_lights_punctual"]["lights"]
    assert (lamp["type"], lamp["intensity"], lamp["range"]) == ("spot", pytest.approx(800 / (4 * math.pi)), 7)
    bounds = (await bevy.ok("gen_scene_info"))["bounds"]
    assert np.allclose(trimesh.load_scene(await export(bevy)).bounds, [bounds["min"], bounds["max"]], atol=1e-3)


@pytest.mark.parametrize("suffix", ["glb", "gltf"])
async def test_an_export_loads_again_as_it_was(bevy, tmp_path, suffix):
    await build_a_table(bevy)
    await bevy.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", poster()))
    before, bounds = Export(stored_world(bevy)), (await bevy.ok("gen_scene_info"))["bounds"]
    await bevy.ok("gen_load_world", path=str(await export(bevy, path=f"my copy.{suffix}")))
    assert (await bevy.ok("gen_scene_info"))["bounds"] == bounds
    old, new = (Container(export.glb(), None) for export in (before, Export(stored_world(bevy))))
    assert sorted(map(str, old.tree["materials"])) == sorted(map(str, new.tree["materials"]))
    assert old.image(0) == new.image(0)
    lamp = document(bevy)["entities"]["lamp"]
    assert lamp["transform"]["position"] == [0, 5, 0]
    assert lamp["components"]["light"]["intensity"] == pytest.approx(800)
    assert lamp["components"]["light"]["direction"] == [1, -1, 0]


async def test_khronos_validator_has_no_complaint(bevy, tmp_path):
    await bevy.ok("gen_set_light", name="only a light", light_type="spot", inner_angle=1.5708, outer_angle=1.5708)
    files = [await export(bevy)]
    await build_a_table(bevy)
    files += [await export(bevy, "gen_export_world", format="gltf"), await export(bevy, path="a b é.gltf")]
    for seed in range(3):
        with Builder(tmp_path / str(seed), seed) as builder:
            builder.build_everything()
            files.append(tmp_path / f"{seed}.glb")
            files[-1].write_bytes(Export(builder.world).glb())
    # The standard asks for skinned meshes at the top, though every program puts them with their skeleton.
    assert [
        message for message in validator_complaints(*files) if message["code"] != "NODE_SKINNED_MESH_NON_ROOT"
    ] == []
    assert validator_complaints(write(tmp_path / "no min and max.gltf", poster()))


async def test_khronos_validator_accepts_the_sample_worlds(bevy):
    files = []
    for name in ("zen-garden", "medieval-village"):
        await bevy.ok("gen_load_world", path=str(shared_data(f"worlds/{name}")))
        files.append(await export(bevy, "gen_export_world"))
    assert validator_complaints(*files) == []


async def test_exports_go_beside_the_saved_world_or_else_to_the_workspace(bevy):
    assert (await bevy.fails("gen_export_gltf"))["code"] == "empty_world"
    await cube(bevy)
    workspace = bevy.runtime.game("bevy").host.workspace
    assert (await export(bevy)).parent == workspace / "exports"
    assert (await export(bevy, path="plain")) == workspace / "plain.glb"
    assert (await export(bevy, "gen_export_world")).parent.parent == workspace / "exports"
    folder = await export(bevy, "gen_save_world", name="kept")
    for tool, arguments in [
        ("gen_export_world", {}),
        ("gen_export_world", {"format": "gltf"}),
        ("gen_export_html", {}),
    ]:
        await bevy.ok(tool, arguments)
    assert {file.name for file in (folder / "export").iterdir()} == {
        "scene.glb",
        "scene.gltf",
        "scene.bin",
        "index.html",
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "users_file"),
    [
        ("gen_export_html", {"path": "index.html"}, "index.html"),
        ("gen_export_gltf", {"path": "hero.glb"}, "hero.glb"),
        ("gen_export_gltf", {"path": "level.gltf"}, "level.bin"),
        ("gen_export_screenshot", {"path": "cover.png", "width": WIDTH, "height": HEIGHT}, "cover.png"),
        ("gen_render_depth", {"output_path": "depth.png", "resolution": [16, 16]}, "depth.png"),
    ],
)
async def test_only_our_own_unchanged_file_is_replaced_unasked(bevy, tool, arguments, users_file):
    if tool == "gen_export_screenshot":
        need_renderer()
    await cube(bevy)
    file = bevy.runtime.game("bevy").host.workspace / users_file
    file.parent.mkdir(parents=True, exist_ok=True)
    for _ in range(2):
        file.write_text("mine")
        assert users_file in (await bevy.fails(tool, arguments))["message"]
        assert file.read_text() == "mine"
        assert str(file) in (await bevy.ok(tool, arguments | {"overwrite": True}))["replaced"]
        assert str(file) in (await bevy.ok(tool, arguments))["replaced"]


async def test_a_world_built_after_a_clear_does_not_export_over_the_last_one(bevy):
    await cube(bevy)
    await bevy.ok("gen_save_world", name="land")
    await bevy.ok("gen_load_world", path="land")
    lands = await export(bevy, "gen_export_world")
    await bevy.ok("gen_clear_scene")
    await cube(bevy, "something else")
    assert await export(bevy, "gen_export_world") != lands


async def test_a_path_that_cannot_be_used_is_refused(bevy):
    await cube(bevy)
    assert ".glb or .gltf" in (await bevy.fails("gen_export_gltf", path="MEMORY.md"))["message"]
    file = await export(bevy)
    assert (await bevy.fails("gen_export_gltf", path=str(file / "inside.glb")))["code"] == "write_failed"
    assert (await bevy.fails("gen_save_world", name="w", path=str(file)))["code"] == "write_failed"
    assert "4096" in (await bevy.fails("gen_export_screenshot", path="a.png", width=5000))["message"]


@pytest.mark.parametrize(("name", "format"), [("shot", "PNG"), ("shots/é.JPG", "JPEG"), ("shot.webp", "WEBP")])
async def test_a_screenshot_is_written_in_the_format_of_its_name(bevy, name, format):
    need_renderer()
    await cube(bevy, color=RED)
    file = await export(bevy, "gen_export_screenshot", path=name, width=WIDTH, height=HEIGHT)
    with Image.open(file) as image:
        assert (image.format, image.size) == (format, (WIDTH, HEIGHT))
    assert where(pixels(file.read_bytes()), RED).mean() > 0.1

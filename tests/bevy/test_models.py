"""A model's file is kept whole: drawn, animated, saved and exported."""

import io
import json
import shutil
from pathlib import Path

import DracoPy
import numpy as np
import pytest
from PIL import Image

from gamemcp_bevy.engine.formats.gltf.container import Container
from gamemcp_bevy.engine.geometry.clips import movement_clips
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.sim.gait import GAITS_KEY
from gamemcp_bevy.engine.sim.session import new_simulation
from gamemcp_bevy.engine.world.components.models import Clip
from tests.bevy.gltf_files import (
    SQUARE,
    add_accessor,
    add_view,
    data_uri,
    poster,
    primitive_of,
    puppet,
    solid_image,
    validator_complaints,
    write,
)
from tests.bevy.helpers import (
    BLUE,
    GREEN,
    HEIGHT,
    RED,
    WIDTH,
    centre,
    need_renderer,
    pixels,
    shoot,
    stored_world,
    where,
)
from tests.bevy.playing import ground, needs_physics

PIXELS_A_METRE = HEIGHT / 2 / (12 * np.tan(np.radians(22.5)))


async def show(bevy, folder, tree, **more):
    await bevy.ok("gen_set_camera", position=[0, 0, 12], look_at=[0, 0, 0])
    return await bevy.ok("gen_load_gltf", path=write(folder / "model.gltf", tree), **more)


async def red_is_at(bevy, **more):
    """In metres."""
    x, y = centre(where(await shoot(bevy, **more), RED))
    return (x - WIDTH / 2) / PIXELS_A_METRE, (HEIGHT / 2 - y) / PIXELS_A_METRE


def near(*values):
    return pytest.approx(values, abs=0.15)


def contents(file):
    """All that a file says about the puppet, with data in place of indices."""
    tree = file.tree

    def rows(index):
        return file.accessor(index).round(5).tolist()

    def name(index):
        return tree["nodes"][index]["name"]

    def resolved(value):
        if not isinstance(value, dict):
            return value
        if "index" not in value:
            return {key: resolved(held) for key, held in value.items()}
        texture = tree["textures"][value["index"]]
        return {**value, "index": (file.image(texture["source"]), tree["samplers"][texture["sampler"]])}

    nodes = {}
    for node in (node for node in tree["nodes"] if node["name"] in ("rig", "bone", "body", "wires")):
        primitives = [
            {
                "mode": primitive.get("mode", 4),
                "attributes": {key: rows(index) for key, index in primitive["attributes"].items()},
                "targets": [rows(target["POSITION"]) for target in primitive.get("targets", ())],
                "material": "material" in primitive and resolved(tree["materials"][primitive["material"]]),
            }
            for primitive in (tree["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ())
        ]
        skin = tree["skins"][node["skin"]] if "skin" in node else None
        skeleton = skin and ([*map(name, skin["joints"])], rows(skin["inverseBindMatrices"]))
        nodes[node["name"]] = [*map(name, node.get("children", ()))], node.get("extras"), primitives, skeleton
    clips = {
        clip["name"]: [
            (name(channel["target"]["node"]), channel["target"]["path"], rows(keys["input"]), rows(keys["output"]))
            for channel in clip["channels"]
            for keys in [clip["samplers"][channel["sampler"]]]
        ]
        for clip in tree["animations"]
    }
    return nodes, clips, tree["asset"]["copyright"]


def with_everything():
    tree = puppet()
    tree["images"] = [{"uri": data_uri(solid_image((128, 128, 255 - shade)))} for shade in range(6)]
    tree["samplers"] = [{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}]
    tree["textures"] = [{"source": number, "sampler": 0} for number in range(6)]
    moved = {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 2]}}}
    tree["materials"][0] = {
        "name": "velvet",
        "pbrMetallicRoughness": {"baseColorTexture": moved, "metallicRoughnessTexture": {"index": 1}},
        "normalTexture": {"index": 2, "scale": 0.5},
        "occlusionTexture": {"index": 3},
        "emissiveTexture": {"index": 4},
        "emissiveFactor": [1, 1, 1],
        "extensions": {"KHR_materials_sheen": {"sheenColorTexture": {"index": 5}}},
    }
    primitive_of(tree)["attributes"]["TANGENT"] = add_accessor(tree, [[1, 0, 0, 1]] * 4)
    wires = [{"attributes": {"POSITION": add_accessor(tree, SQUARE)}, "mode": mode} for mode in (0, 1, 2, 3)]
    tree["meshes"].append({"primitives": wires})
    tree["nodes"].append({"name": "wires", "mesh": 1, "extras": {"voltage": 12}})
    tree["scenes"][0]["nodes"].append(3)
    return tree | {"extensionsUsed": ["KHR_materials_sheen", "KHR_texture_transform"]}


async def test_everything_survives_undo_saving_loading_and_two_exports(bevy, tmp_path):
    tree = with_everything()
    loaded = await show(bevy, tmp_path, tree)
    assert loaded["model"]["part_names"] == ["body", "wires"]
    assert loaded["model"]["animations"] == {"Idle": 1, "Rig|Walking": 1, "Run": 1, "Jump": 1, "Swell": 2}
    assert loaded["not_carried_over"] == []
    assert loaded["not_drawn"] == ["the extension KHR_materials_sheen", "the maps of material extensions"]
    (tmp_path / "model.gltf").unlink()
    for tool, arguments in [
        ("gen_undo", {}),
        ("gen_redo", {}),
        ("gen_save_world", {"name": "theatre"}),
        ("gen_clear_scene", {}),
        ("gen_load_world", {"path": "theatre"}),
    ]:
        await bevy.ok(tool, arguments)
    files = []
    for name in ("once.gltf", "twice.glb"):
        files.append(Path((await bevy.ok("gen_export_gltf", path=name))["path"]))
        exported = Container(files[-1].read_bytes(), files[-1].parent)
        assert contents(exported) == contents(Container(json.dumps(tree).encode(), None))
        await bevy.ok("gen_load_world", path=str(files[-1]))
    await shoot(bevy)
    # The standard asks for skinned meshes at the top, though every program puts them with their skeleton.
    assert {message["code"] for message in validator_complaints(*files)} <= {"NODE_SKINNED_MESH_NON_ROOT"}


async def test_two_of_a_model_share_its_data_and_move_apart(bevy, tmp_path):
    await show(bevy, tmp_path, puppet(), name="a", animation="Run")
    await bevy.ok("gen_duplicate_entity", name="a", new_name="b", offset=[0, 3, 0])
    await bevy.ok("gen_modify_entity", name="b", color=GREEN, animation="")
    picture = await shoot(bevy, animation_time=1)
    assert centre(where(picture, GREEN))[0] == pytest.approx(WIDTH / 2, abs=1)
    assert centre(where(picture, RED))[0] == pytest.approx(WIDTH / 2 + 4 * PIXELS_A_METRE, abs=2)
    file = Path((await bevy.ok("gen_export_gltf", path="pair.glb"))["path"])
    tree = Container(file.read_bytes(), None).tree
    assert [clip["name"] for clip in tree["animations"]][2::5] == ["Run", "b.Run"]
    colors = [material["pbrMetallicRoughness"]["baseColorFactor"][:3] for material in tree["materials"]]
    assert (colors, len(tree["skins"])) == ([RED, GREEN], 2)
    assert len({mesh["primitives"][0]["attributes"]["POSITION"] for mesh in tree["meshes"]}) == 1


async def test_clips_play_at_a_given_time_by_the_clock_and_stop(bevy, tmp_path):
    await show(bevy, tmp_path, puppet())
    assert "No model is playing" in (await bevy.fails("gen_screenshot", animation_time=1))["message"]
    assert "Swell" in (await bevy.fails("gen_modify_entity", name="model", animation="swel"))["message"]
    assert await red_is_at(bevy) == near(0, 0)
    await bevy.ok("gen_modify_entity", name="model", animation="run")
    assert await red_is_at(bevy, wait_frames=30) == near(2, 0)
    assert await red_is_at(bevy, animation_time=1.25) == near(1, 0)
    await bevy.ok("gen_modify_entity", name="model", animation="Swell", animation_loop=False, animation_speed=4)
    assert await red_is_at(bevy, wait_frames=15) == near(0, 1.5), "its morph target moves it, and its bone is back"
    assert await red_is_at(bevy, wait_frames=100) == near(0, 3)
    await bevy.ok("gen_modify_entity", name="model", animation="")
    assert await red_is_at(bevy) == near(0, 0)


async def test_what_bevy_alone_would_get_wrong_is_drawn(bevy, tmp_path):
    tree = puppet()
    del primitive_of(tree)["attributes"]["NORMAL"]
    tree["nodes"][2]["weights"] = [1]
    tree["nodes"].append({"name": "bone", "mesh": 0, "translation": [0, 99, 0]})
    tree["scenes"][0]["nodes"].append(3)
    await show(bevy, tmp_path, tree)
    assert await red_is_at(bevy) == near(0, 3)
    await bevy.ok("gen_clear_scene")
    tree = puppet()
    tree["nodes"][0] |= {"children": [1, *range(3, 300)], "translation": [2, 0, 0]}
    tree["nodes"] += [{}] * 297
    tree["skins"] = [{"joints": tree["nodes"][0]["children"]}]
    assert "256 joints" in (await show(bevy, tmp_path, tree))["not_drawn"][0]
    assert await red_is_at(bevy) == near(2, 0)


@pytest.mark.parametrize(("wrap", "expected"), [(10497, "rgrg"), (33071, "rggg"), (33648, "rggr")])
async def test_samplers_repeat_clamp_and_mirror_with_sharp_edges(bevy, tmp_path, wrap, expected):
    image, file = Image.new("RGB", (2, 1), "red"), io.BytesIO()
    image.putpixel((1, 0), (0, 255, 0))
    image.save(file, "PNG")
    tree = poster(file.getvalue()) | {"samplers": [{"wrapS": wrap, "magFilter": 9728}]}
    tree["textures"][0]["sampler"] = 0
    primitive_of(tree)["attributes"]["TEXCOORD_0"] = add_accessor(tree, [[0, 1], [2, 1], [2, 0], [0, 0]])
    await show(bevy, tmp_path, tree, scale=[4, 4, 4])
    picture = await shoot(bevy)
    red, green = (where(picture, color)[HEIGHT // 2] for color in (RED, GREEN))
    columns = (round(WIDTH / 2 + metres * PIXELS_A_METRE) for metres in (-3, -1, 1, 3))
    assert "".join("r" if red[x] else "g" if green[x] else "?" for x in columns) == expected
    assert (red | green).sum() >= 8 * PIXELS_A_METRE - 3, "no colour in between"


async def test_a_normal_map_catches_the_light(bevy, tmp_path):
    brightness = []
    for leaning in (40, 215):
        tree = poster(solid_image((leaning, 128, 220)))
        tree["materials"] = [{"pbrMetallicRoughness": {"metallicFactor": 0}, "normalTexture": {"index": 0}}]
        await bevy.ok("gen_clear_scene")
        await bevy.ok("gen_set_light", name="sun", direction=[-1, 0, -0.5])
        await show(bevy, tmp_path, tree)
        brightness.append((await shoot(bevy))[HEIGHT // 2, WIDTH // 2].mean())
    assert brightness[1] > brightness[0] + 40


@pytest.mark.parametrize("mode", [0, 1, 2, 3])
async def test_points_and_lines_are_drawn_and_stop_nobody(bevy, tmp_path, mode):
    tree = puppet() | {"nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}], "animations": []}
    points = np.column_stack([np.random.default_rng(1).uniform(-3, 3, (400, 2)), np.zeros(400)])
    tree["meshes"] = [{"primitives": [{"attributes": {"POSITION": add_accessor(tree, points)}, "mode": mode}]}]
    before = await shoot(bevy)
    assert (await show(bevy, tmp_path, tree))["model"]["triangles"] == 0
    assert (abs(await shoot(bevy) - before).max(axis=2) > 8).sum() > 100


def draco_poster():
    tree, uvs = poster(), np.array([[0.0, 1], [1, 1], [1, 0], [0, 0]])
    packed = DracoPy.encode(np.array(SQUARE, float), np.array([[0, 1, 2], [0, 2, 3]]), 14, tex_coord=uvs)
    ids = {a["attribute_type"]: a["unique_id"] for a in DracoPy.decode(packed).attributes}
    layout = {"bufferView": add_view(tree, packed), "attributes": {"POSITION": ids[0], "TEXCOORD_0": ids[3]}}
    primitive_of(tree)["extensions"] = {"KHR_draco_mesh_compression": layout}
    del primitive_of(tree)["attributes"]["NORMAL"]
    for accessor in tree["accessors"]:
        del accessor["bufferView"]
    return tree | {"extensionsRequired": ["KHR_draco_mesh_compression"]}


def meshopt_poster():
    meshopt, tree = pytest.importorskip("meshopt"), poster()
    packed = meshopt.encode_gltf_buffer(np.pad(np.int16(SQUARE) * 32767, [(0, 0), (0, 1)]), "ATTRIBUTES")
    layout = tree["bufferViews"][add_view(tree, packed)] | {"count": 4, "byteStride": 8, "mode": "ATTRIBUTES"}
    tree["buffers"][0] = {"byteLength": 32}
    tree["bufferViews"][0] |= {"byteStride": 8, "extensions": {"EXT_meshopt_compression": layout}}
    tree["accessors"][0] |= {"componentType": 5122, "normalized": True}
    return tree | {"extensionsRequired": ["EXT_meshopt_compression", "KHR_mesh_quantization"]}


def webp_poster():
    tree = poster(solid_image("red", "blue", "WEBP"))
    return tree | {"textures": [{"extensions": {"EXT_texture_webp": {"source": 0}}}]}


@pytest.mark.parametrize("make", [draco_poster, meshopt_poster, webp_poster])
async def test_compressed_files_are_read(bevy, tmp_path, make):
    assert (await show(bevy, tmp_path, make()))["world_bounds"]["size"] == near(2, 2, 0)
    assert await red_is_at(bevy) == near(0, 0.5)
    assert validator_complaints((await bevy.ok("gen_export_gltf", path=f"{make.__name__}.glb"))["path"]) == []


async def test_instances_become_nodes(bevy, tmp_path):
    tree = poster() | {"extensionsRequired": ["EXT_mesh_gpu_instancing"]}
    attributes = {"TRANSLATION": add_accessor(tree, [[0, 0, 0], [5, 0, 0]])}
    tree["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    assert (await show(bevy, tmp_path, tree))["world_bounds"]["size"] == [7, 2, 0]


async def test_pieces_keep_their_maps_and_name_what_they_lose(bevy, tmp_path):
    loaded = await show(bevy, tmp_path, with_everything(), segment=True)
    assert [line.split(" (")[0] for line in loaded["not_carried_over"]] == ["animations", "skins", "morph targets"]
    file = Path((await bevy.ok("gen_export_gltf", path="pieces.glb"))["path"])
    assert len(Container(file.read_bytes(), None).tree["images"]) == 6
    assert validator_complaints(file) == []


async def test_a_model_saved_by_the_first_release_is_drawn_as_it_was(bevy, tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored" / "world-v1", tmp_path / "old")
    await bevy.ok("gen_load_world", path=str(folder))
    others = [{"name": name, "visible": name == "poster"} for name in stored_world(bevy).entities]
    await bevy.ok("gen_modify_batch", entities=others)
    look = {"camera_angle": "entity_focus", "highlight_entity": "poster", "highlight_color": [0, 0, 0, 0]}
    picture = await shoot(bevy, **look)
    assert centre(where(picture, RED))[1] < centre(where(picture, BLUE))[1]


async def test_models_and_characters_are_fitted_to_a_height(bevy, tmp_path):
    tree = puppet()
    tree["nodes"][0]["scale"] = [50, 50, 50]
    file = write(tmp_path / "giant.gltf", tree)
    assert (await bevy.ok("gen_load_gltf", path=file, height=3))["world_bounds"]["size"] == [3, 3, 0]
    assert "not both" in (await bevy.fails("gen_load_gltf", path=file, height=3, scale=[2, 2, 2]))["message"]
    for name, size, height in [("a", {}, 1.8), ("b", {"height": 0.5}, 0.5), ("c", {"height": None}, 100)]:
        npc = await bevy.ok("gen_add_npc", size, name=name, position=[0, 0, 0], model=file)
        assert (npc["world_bounds"]["size"][1], npc["model_scaled_by"]) == pytest.approx((height, height / 100))
        assert npc["world_bounds"]["min"][1] == 0 or size == {"height": None}
    assert (await bevy.ok("gen_add_npc", name="d", position=[0, 0, 0], height=3.6))["world_bounds"]["max"][1] == 3.6
    for arguments, height in [({"model": file}, 1.8), ({"collision_height": 1}, 1)]:
        await bevy.ok("gen_spawn_player", arguments, position=[0, 5, 0])
        bounds = (await bevy.ok("gen_entity_info", name="Player"))["world_bounds"]
        assert (bounds["min"][1], bounds["max"][1]) == near(5 - height / 2, 5 + height / 2)
    await bevy.ok("gen_spawn_player", model="default_humanoid")
    assert "model" not in await bevy.ok("gen_entity_info", name="Player")


@needs_physics
async def test_characters_blend_their_clips_as_they_move(bevy, tmp_path):
    file = write(tmp_path / "puppet.gltf", puppet())
    await ground(bevy, 100)
    clips = (await bevy.ok("gen_spawn_player", model=file))["movement_clips"]
    assert clips == {"idle": "Idle", "walk": "Rig|Walking", "run": "Run", "jump": "Jump"}
    await bevy.ok(
        "gen_add_npc", name="guard", position=[9, 0, 0], model=file, behavior="patrol", patrol_points=[[40, 0, 0]]
    )
    play = new_simulation(stored_world(bevy), 0)

    def after(steps, **controls):
        vars(play.avatar).update(controls)
        for _ in range(steps):
            play.step()
        play.show(frame := Frame())
        return frame.extras[GAITS_KEY]["Player"].shares, frame

    assert after(40)[0] == {"idle": 1}
    assert after(6, direction=(1, 0, 0))[0] == pytest.approx({"idle": 0.5, "walk": 0.5})
    shares, frame = after(20, runs=True)
    assert (shares, frame.extras[GAITS_KEY]["guard"].shares) == ({"run": 1}, {"walk": 1})
    assert frame.entities["guard"].transform.rotation_degrees[1] % 360 == pytest.approx(90), "its +Z is along +X"
    assert after(20, jumps=True)[0] == {"jump": 1}
    assert after(130, direction=(0, 0, 0))[0] == {"idle": 1}


@needs_physics
async def test_a_playtest_s_picture_shows_the_player_s_clip(bevy, tmp_path):
    tree = puppet()
    tree["materials"][0]["doubleSided"] = True
    need_renderer()
    await ground(bevy)
    await bevy.ok("gen_spawn_player", model=write(tmp_path / "puppet.gltf", tree), jump_force=12)
    columns = []
    for steps in (
        [{"action": "wait", "seconds": 0.5}],
        [{"action": "wait", "seconds": 0.5}, {"action": "hold", "keys": ["Space"], "seconds": 0.4}],
    ):
        reply = await bevy.call("gen_playtest", steps=steps, width=WIDTH, height=HEIGHT, screenshot_at_end=True)
        assert not reply.is_error, reply.text
        columns.append(centre(where(pixels(reply.media[-1].data), RED))[0])
    assert columns[1] > columns[0] + 10, "its jump leans to its left, which from behind is our right"


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Survey Walk Run", "Survey Walk Run -"),
        (
            "2H_Melee_Idle Idle Jump_Start Jump_Land Jump_Idle Walking_Backwards Walking_A Running_A",
            "Idle Walking_A Running_A Jump_Idle",
        ),
        ("Armature|FastRun TrunkSwing", "- Armature|FastRun Armature|FastRun -"),
    ],
)
def test_clips_are_known_by_their_names(names, expected):
    found = movement_clips(tuple(Clip(name=name, seconds=1) for name in names.split()))
    assert " ".join(found.get(movement, "-") for movement in ("idle", "walk", "run", "jump")) == expected

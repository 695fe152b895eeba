"""gen_load_gltf, and the reader behind it."""

import copy
import json
import random

import numpy as np
import pytest
import trimesh

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.gltf.container import pack_glb
from gamemcp_bevy.engine.formats.gltf.drawing import drawn_file
from gamemcp_bevy.engine.formats.gltf.importing import import_gltf
from gamemcp_bevy.engine.formats.gltf.pieces import MAX_PIECES
from gamemcp_bevy.engine.formats.gltf.writing import Export
from gamemcp_bevy.engine.geometry.bounds import placed_parts, world_bounds
from gamemcp_bevy.engine.geometry.transforms import transform_points
from gamemcp_bevy.engine.world import Entity, World
from tests.bevy.gltf_files import add_accessor, data_uri, poster, primitive_of, puppet, red_over_blue, write
from tests.bevy.helpers import BLUE, RED, centre, cube, document, engine_of, shoot, where


def imported(tree, **options):
    world = World()
    with world.edit("load") as edit:
        data = tree if isinstance(tree, bytes) else json.dumps(tree).encode()
        import_gltf(data, world.assets, **options).add_to(edit, Entity("model"))
    return world


def only_part(tree):
    world = imported(tree)
    [(part, matrix)] = placed_parts(world, world.entity("model"))
    return part, transform_points(matrix, part.mesh.positions)


def workspace_of(client):
    return client.runtime.game("bevy").host.workspace


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
async def test_a_texture_is_drawn_the_right_way_up_after_its_file_is_gone(bevy, tmp_path, format):
    tree = poster() | {"images": [{"uri": "my%20textures\\affiche é.img"}]}
    (image := tmp_path / "my textures" / "affiche é.img").parent.mkdir()
    image.write_bytes(red_over_blue(format))
    await bevy.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", tree))
    image.unlink()
    picture = await shoot(bevy, camera_angle="front")
    assert centre(where(picture, RED))[1] < 50 < 70 < centre(where(picture, BLUE))[1]


async def test_a_model_is_placed_named_and_undone(bevy, tmp_path):
    await cube(bevy, "shelf", position=[0, 10, 0])
    file = write(tmp_path / "poster.gltf", poster())
    placing = {"parent": "shelf", "position": [5, 0, 0], "scale": [2, 1, 1], "rotation_degrees": [0, 90, 0]}
    loaded = await bevy.ok("gen_load_gltf", placing, path=file, name="art")
    assert loaded["world_bounds"] == {"min": [5, 9, -2], "max": [5, 11, 2], "size": [0, 2, 4]}
    assert (await bevy.fails("gen_load_gltf", path=file, name="art"))["code"] == "duplicate_name"
    assert [(await bevy.ok("gen_load_gltf", path=file))["name"] for _ in "ab"] == ["poster", "poster_2"]
    assert (await bevy.ok("gen_undo"))["entity_count"] == 3


async def test_a_bare_name_is_searched_for_in_the_workspace(bevy):
    first = write(workspace_of(bevy) / "props" / "old" / "Barrel.gltf", poster())
    for name in ("Barrel.gltf", "barrel", "props/old/Barrel.gltf", f'"{first}"'):
        assert (await bevy.ok("gen_load_gltf", path=name))["path"] == first
    assert "Barrel.gltf" in (await bevy.fails("gen_load_gltf", path="barel.gltf"))["message"]
    write(workspace_of(bevy) / "props" / "new" / "Barrel.gltf", poster())
    assert (await bevy.fails("gen_load_gltf", path="Barrel.gltf"))["code"] == "ambiguous_path"


async def test_segment_makes_each_connected_piece_an_entity(bevy, tmp_path):
    box, ball = trimesh.creation.box(), trimesh.creation.icosphere(2).apply_translation([4, 1, 0])
    box.unmerge_vertices()
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.util.concatenate([box, ball]), node_name="pair")
    scene.export(file := tmp_path / "toys.glb")
    loaded = await bevy.ok("gen_load_gltf", path=str(file), segment=True)
    assert loaded["children"] == ["toys_pair_1", "toys_pair_2"]
    assert np.allclose([loaded["world_bounds"][side] for side in ("min", "max")], scene.bounds)
    piece = await bevy.ok("gen_entity_info", name="toys_pair_2")
    assert (piece["position"], piece["model"]["triangles"]) == ([4, 1, 0], len(ball.faces))
    await bevy.ok("gen_modify_entity", name="toys_pair_2", color=RED)
    assert centre(where(await shoot(bevy, camera_angle="front"), RED))[0] > 100


def broken(**changes):
    return json.dumps(poster() | changes).encode()


def with_indices(indices):
    tree = poster()
    primitive_of(tree)["indices"] = add_accessor(tree, indices, "u2")
    return json.dumps(tree).encode()


BAD_FILES = {
    "empty": (b"", "neither a GLB"),
    "cut short": (pack_glb(poster(), [])[:200], "cut short"),
    "a pointer": (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    "old": (broken(asset={"version": "1.0"}), "only 2.x"),
    "index": (with_indices([0, 1, 9]), "index 9 is out of range for 4 vertices"),
    "cycle": (broken(nodes=[{"mesh": 0, "children": [0]}]), "its own ancestor"),
    "no mesh": (broken(nodes=[{}]), "no triangles"),
    "extension": (broken(extensionsRequired=["ACME_holograms"]), "ACME_holograms"),
    "basis": (broken(extensionsRequired=["KHR_texture_basisu"]), "KTX2 textures"),
    "ktx2": (broken(images=[{"uri": data_uri(b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(80))}]), "image 0 is a KTX2 file"),
    "bitmap": (broken(images=[{"uri": data_uri(red_over_blue("BMP"))}]), "image 0 is a BMP file"),
    "image": (broken(images=[{"uri": data_uri(red_over_blue()[:50])}]), "image 0"),
    "lost image": (broken(images=[{"uri": "gone.png"}]), "gone.png"),
    "climbing": (broken(images=[{"uri": "..%2Foutside.png"}]), "leads outside"),
    "absolute": (broken(images=[{"uri": "C:\\outside.png"}]), "leads outside"),
    "address": (broken(images=[{"uri": "https://example.invalid/a.png"}]), "one .glb"),
    "vast": (broken(accessors=[{"count": 10**12, "type": "VEC3", "componentType": 5126}] * 4), "5,000,000 vertices"),
}


@pytest.mark.parametrize(("data", "cause"), BAD_FILES.values(), ids=BAD_FILES)
async def test_a_bad_file_is_refused_and_changes_nothing(bevy, tmp_path, data, cause):
    await cube(bevy)
    before, engine = document(bevy), await engine_of(bevy).request("status")
    (tmp_path / "outside.png").write_bytes(red_over_blue())
    (file := tmp_path / "model" / "bad.glb").parent.mkdir()
    file.write_bytes(data)
    assert cause in (await bevy.fails("gen_load_gltf", path=str(file)))["message"]
    assert document(bevy) == before
    assert (await engine_of(bevy).request("status"))["pid"] == engine["pid"]


@pytest.mark.parametrize("path", ["/no/such/model.glb", "a\0b", "x" * 4000, "~nobody/a.glb", "."], ids=range(5))
async def test_a_missing_file_is_named(bevy, path):
    assert (await bevy.fails("gen_load_gltf", path=path))["code"] in ("file_not_found", "invalid_path")
    assert (await bevy.fails("gen_load_world", path=path))["code"] in ("world_not_found", "invalid_path")


def test_too_many_pieces_are_refused():
    tree = poster()
    scattered = np.random.default_rng(1).random((3 * MAX_PIECES + 3, 3))
    tree["meshes"] = [{"primitives": [{"attributes": {"POSITION": add_accessor(tree, scattered)}}]}]
    with pytest.raises(ToolError, match="without segment"):
        imported(tree, segment=True)


def test_nested_transforms_agree_with_trimesh():
    scene, chance, parent = trimesh.Scene(), np.random.default_rng(3), None
    for name in "abcde":
        matrix = trimesh.transformations.compose_matrix(
            scale=chance.uniform(0.5, 2, 3), angles=chance.uniform(-3, 3, 3), translate=chance.uniform(-5, 5, 3)
        )
        parent = scene.add_geometry(trimesh.creation.cone(1, 2), name, parent_node_name=parent, transform=matrix)
    assert np.allclose(world_bounds(imported(scene.export(file_type="glb"))), scene.bounds, atol=1e-4)


@pytest.mark.parametrize(("mode", "order"), [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
@pytest.mark.parametrize("mirror", [1, -1])
def test_triangles_face_outwards_in_lists_strips_fans_and_mirrors(mode, order, mirror):
    tree = poster()
    primitive_of(tree).update(mode=mode, indices=add_accessor(tree, order, "u1"))
    tree["nodes"][0]["scale"] = [mirror, 1, 1]
    part, points = only_part(tree)
    a, b, c = points[part.mesh.triangles].transpose(1, 0, 2)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 4]] * 2


def test_sparse_values_are_applied():
    tree = poster()
    rows, values = add_accessor(tree, [2], "u1"), add_accessor(tree, [[1, 7, 0]])
    sparse = {"count": 1, "indices": {"bufferView": rows, "componentType": 5121}, "values": {"bufferView": values}}
    tree["accessors"][0]["sparse"] = sparse
    assert only_part(tree)[1][2].tolist() == [1, 7, 0]


def test_a_skinned_mesh_follows_its_bones_and_not_its_node():
    tree = poster()
    bind = np.eye(4)
    bind[3, 1] = -1
    tree["skins"] = [{"joints": [1], "inverseBindMatrices": add_accessor(tree, [bind.ravel()])}]
    tree["nodes"] = [{"mesh": 0, "skin": 0, "translation": [99, 0, 0]}, {"translation": [0, 6, 0]}]
    tree["scenes"] = [{"nodes": [0, 1]}]
    joints, weights = add_accessor(tree, [[0] * 4] * 4, "u1"), add_accessor(tree, [[1, 0, 0, 0]] * 4)
    primitive_of(tree)["attributes"] |= {"JOINTS_0": joints, "WEIGHTS_0": weights}
    assert only_part(tree)[1].mean(axis=0).tolist() == [0, 5, 0]


def test_what_is_left_out_or_not_drawn_is_listed():
    tree = poster(red_over_blue(side=2500)) | {"extensionsUsed": ["ACME_physics"], "scenes": [{"nodes": [0]}, {}]}
    model = import_gltf(json.dumps(tree).encode(), World().assets)
    assert model.lost == ["the extension ACME_physics", "other scenes than the one it shows (1)"]
    assert model.not_drawn == ["texture detail beyond 2048 pixels a side"]


@pytest.mark.parametrize(("written", "lux"), [(3.1416, 1000), (683, 683)])
def test_a_sun_without_units_is_daylight(written, lux):
    tree = poster() | {
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": written}]}}
    }
    tree["nodes"][0]["extensions"] = {"KHR_lights_punctual": {"light": 0}}
    assert imported(tree).entity("model_sheet").components["light"].intensity == pytest.approx(lux, abs=0.1)


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


def test_any_damage_gives_a_model_or_a_refusal():
    chance = random.Random(7)
    tree = poster() | {"extensions": {"KHR_lights_punctual": {"lights": [{"type": "spot", "color": [1, 1, 0]}]}}}
    tree["nodes"][0] |= {"rotation": [0, 0, 0, 1], "scale": [1, 2, 3], "translation": [1, 2, 3]}
    tree["nodes"][0]["extensions"] = {"KHR_lights_punctual": {"light": 0}}
    tree["materials"][0] |= {"emissiveFactor": [1, 0, 0], "alphaMode": "MASK", "alphaCutoff": 0.2}
    tree["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = [1, 1, 1, 1]
    junk = [None, -1, 0, 1, 3, 10**20, 1e308, 0.5, float("nan"), "", "x", "\ud800", [], [0], {}, True, "VEC2", 5121]
    whole = trimesh.creation.box().export(file_type="glb")
    refused, animated = 0, puppet()
    for round in range(900):
        if round % 4:
            holder, key = chance.choice(list(places_in(damaged := copy.deepcopy(tree if round % 2 else animated))))
            holder[key] = chance.choice(junk)
        else:
            at = chance.randrange(len(whole))
            damaged = whole[:at] + chance.randbytes(2) + whole[at + 2 :]
        try:
            world = imported(damaged, segment=round % 3 == 0)
        except ToolError:
            refused += 1
            continue
        assert world_bounds(world) and Export(world).glb()
        for entity in world.entities.values():
            assert "model" not in entity.components or drawn_file(
                world.assets.read(entity.components["model"].file.asset)
            )
    assert 300 < refused < 850

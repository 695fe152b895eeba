"""Textures, sound files, dimensions, copies and props."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from gamemcp_bevy.engine.audio.recordings import decode
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.solidity import volumes
from gamemcp_bevy.engine.geometry.wrapping import wrapped
from gamemcp_bevy.shared.values import SHAPE_DIMENSIONS
from tests.bevy.gltf_files import red_over_blue, validator_complaints
from tests.bevy.helpers import BLUE, RED, WIDTH, centre, cube, document, shoot, stored_world, tone_file, where
from tests.bevy.playing import level, link, trigger


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
async def test_a_texture_is_upright_tiled_saved_and_exported(bevy, tmp_path, format):
    (file := tmp_path / "bricks é.img").write_bytes(red_over_blue(format))
    await cube(bevy, texture=str(file))
    file.unlink()
    picture = await shoot(bevy, camera_angle="front")
    assert centre(where(picture, RED))[1] < 45 and centre(where(picture, BLUE))[1] > 75
    await bevy.ok("gen_modify_entity", name="cube", tiling=3)
    await bevy.ok("gen_save_world", name=format)
    await bevy.ok("gen_clear_scene")
    await bevy.ok("gen_load_world", path=format)
    red = where(await shoot(bevy, camera_angle="front"), RED)[:, WIDTH // 2].astype(int)
    assert (np.diff(red) == 1).sum() >= 3
    world = stored_world(bevy)
    assert [volume.kind for volume in volumes(world, world.entity("cube"))] == ["Cuboid"]
    exported = await bevy.ok("gen_export_gltf", path=f"{format}.glb")
    assert (exported["not_exported"], validator_complaints(exported["path"])) == ([], [])
    assert b"\x89PNG" in Path(exported["path"]).read_bytes()
    await bevy.ok("gen_modify_entity", name="cube", texture="")
    assert not where(await shoot(bevy, camera_angle="front"), RED).any()


@pytest.mark.parametrize("kind", SHAPE_DIMENSIONS)
def test_no_triangle_of_a_shape_is_mirrored_or_smeared(kind):
    mesh = wrapped(primitive(kind), kind, (1.0, 1.0))
    a, b, c = mesh.uvs[mesh.triangles].transpose(1, 0, 2)
    (bu, bv), (cu, cv) = (b - a).T, (c - a).T
    assert (bu * cv - bv * cu < 0).all(), "counter-clockwise, with v running down"
    assert mesh.uvs.min() > -0.1 and mesh.uvs.max() < 1.1


async def test_bad_textures_and_dimensions_change_nothing(bevy, tmp_path):
    (tmp_path / "a.ktx2").write_bytes(b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(80))
    (tmp_path / "a.png").write_bytes(red_over_blue()[:50])
    await cube(bevy)
    await bevy.ok("gen_spawn_prop", kind="well")
    before = document(bevy)
    for name, change, cause in [
        ("cube", {"texture": "gone.png"}, "no file 'gone.png'"),
        ("cube", {"texture": str(tmp_path / "a.ktx2")}, "is a KTX2 file"),
        ("cube", {"texture": str(tmp_path / "a.png")}, "not a whole PNG"),
        ("cube", {"tiling": [2, 2]}, "no texture to tile"),
        ("cube", {"dimensions": {"radius": 2}}, "it takes x, y, z"),
        ("cube", {"animation": "walk"}, "no clips"),
        ("cube", {"animation_speed": 2}, "playing no clip"),
        ("well", {"dimensions": {"x": 2}}, "Use scale"),
        ("well", {"texture": "a.png"}, "takes no texture"),
    ]:
        assert cause in (await bevy.fails("gen_modify_entity", change, name=name))["message"]
    assert document(bevy) == before


async def test_dimensions_change_and_the_others_stay(bevy):
    await cube(bevy, dimensions={"x": 4})
    await bevy.ok("gen_modify_batch", entities=[{"name": "cube", "dimensions": {"y": 3}}])
    assert (await bevy.ok("gen_entity_info", name="cube"))["world_bounds"]["size"] == [4, 3, 1]


@pytest.mark.parametrize("suffix", ["wav", "ogg", "mp3", "flac"])
def test_sound_files_keep_their_pitch_and_length(tmp_path, suffix):
    samples = np.concatenate(list(decode(tone_file(tmp_path / f"a.{suffix}", 700).read_bytes(), "a")))
    assert len(samples) == pytest.approx(44_100, rel=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() * 44_100 / len(samples) == pytest.approx(700, abs=3)


async def test_a_sound_file_must_exist_and_be_sound(bevy, tmp_path):
    (tmp_path / "text.ogg").write_text("not sound")
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 8000)
    await cube(bevy, "key")
    before = document(bevy)
    for path, code in [
        ("sounds/key.ogg", "file_not_found"),
        (str(tmp_path / "text.ogg"), "invalid_sound"),
        (str(tmp_path / "empty.wav"), "invalid_sound"),
    ]:
        for tool, arguments in [
            ("gen_add_collectible", {"entity_id": "key", "pickup_sound": path}),
            ("gen_audio_emitter", {"name": "radio", "sound": {"type": "file", "path": path}}),
            ("gen_add_teleporter", {"position": [0, 0, 0], "destination": [9, 0, 0], "sound": path}),
            ("gen_add_trigger", {"entity_id": "key", "trigger_type": "click", "action": "play_sound", "sound": path}),
            (
                "gen_link_entities",
                {
                    "source_id": "key",
                    "source_event": "clicked",
                    "target_id": "key",
                    "target_action": f"play_sound:{path}",
                },
            ),
        ]:
            assert (await bevy.fails(tool, arguments))["code"] == code, tool
    assert "plays no file" in (await bevy.fails("gen_add_notification", text="a", sound="a.wav"))["message"]
    assert document(bevy) == before


async def test_sound_files_are_saved_with_the_world(bevy, tmp_path):
    file = tone_file(tmp_path / "key.ogg", 700)
    await cube(bevy, "key")
    await bevy.ok("gen_add_collectible", entity_id="key", pickup_sound=str(file))
    await bevy.ok("gen_audio_emitter", name="radio", position=[1, 0, 0], sound={"type": "file", "path": str(file)})
    [kept] = Path((await bevy.ok("gen_save_world", name="sounds"))["path"]).glob("assets/*.ogg")
    assert kept.read_bytes() == file.read_bytes()
    file.unlink()
    await bevy.ok("gen_modify_audio", name="radio", volume=0.1)
    await bevy.ok("gen_modify_audio", name="radio", remove=True)
    assert list(document(bevy)["entities"]) == ["key"]


async def test_a_copy_has_all_that_hangs_on_the_original_and_refers_to_its_own_members(bevy):
    await cube(bevy, "gate", position=[1, 0, 0])
    await cube(bevy, "gate_lever", parent="gate", color=RED)
    await cube(bevy, "moon", parent="gate_lever")
    await cube(bevy, "bell")
    await bevy.ok("gen_add_door", entity_id="gate")
    await bevy.ok("gen_add_behavior", entity="moon", behavior={"type": "orbit", "center": "gate"})
    await bevy.ok("gen_audio_emitter", name="hum", entity="gate", sound={"type": "hum"})
    await trigger(bevy, "gate_lever", "click", "show_text", text="gate")
    await link(bevy, "gate_lever", "clicked", "gate", "open")
    await link(bevy, "gate_lever", "clicked", "bell", "play_sound:chime")
    before = document(bevy)
    result = await bevy.ok("gen_duplicate_entity", name="gate", offset=[5, 0, 0], count=2)
    assert (result["copies"], result["entity_count"]) == (["gate_2", "gate_3"], 10)
    entities = document(bevy)["entities"]
    assert {name: entities[name] for name in before["entities"]} == before["entities"]
    gate, lever, moon = (entities[name] for name in ("gate_3", "gate_3_lever", "gate_3_moon"))
    assert (gate["transform"]["position"], lever["parent"], moon["parent"]) == ([11, 0, 0], "gate_3", "gate_3_lever")
    assert gate["components"]["door"] == entities["gate"]["components"]["door"]
    assert [item["target_id"] for item in lever["components"]["links"]["items"]] == ["gate_3", "bell"]
    assert lever["components"]["triggers"]["items"][0]["text"] == "gate"
    assert moon["components"]["behaviors"]["items"][0]["behavior"]["center"] == "gate_3"
    assert [emitter["name"] for emitter in (await bevy.ok("gen_audio_info"))["emitters"]] == ["hum", "hum_2", "hum_3"]
    await bevy.ok("gen_undo")
    assert document(bevy) == before


async def test_what_cannot_be_copied_is_refused(bevy):
    await level(bevy)
    for arguments, cause in [
        ({"name": "Player"}, "one player"),
        ({"name": "ground", "new_name": "Player"}, "already exists"),
        ({"name": "ground", "count": 3}, "need an offset"),
    ]:
        assert cause in (await bevy.fails("gen_duplicate_entity", arguments))["message"]


async def test_a_prop_stands_on_the_ground_or_where_it_is_put(bevy):
    await bevy.ok("gen_add_terrain", size=[20, 20], resolution=9, noise_type="flat", position=[0, 4, 0])
    first, second = [await bevy.ok("gen_spawn_prop", kind="oak", position=[3, 2], season="autumn") for _ in "ab"]
    assert (first["name"], second["name"], second["position"]) == ("oak", "oak_2", [3, 4, 2])
    assert "under the terrain" in (await bevy.ok("gen_spawn_prop", kind="house", position=[0, 1, 0]))["notes"][0]
    assert (await bevy.ok("gen_entity_info", name="oak"))["prop"]["season"] == "autumn"

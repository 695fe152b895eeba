"""Reading LocalGPT's world.ron."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.loading import load_world
from gamemcp_bevy.engine.formats.localgpt.ron import Named, parse_ron
from gamemcp_bevy.engine.world import World
from tests.bevy.gltf_files import poster, write
from tests.bevy.helpers import GREEN, RED, centre, cube, document, shoot, where
from tests.support import shared_data

YARD = Path(__file__).parent / "stored" / "localgpt-yard"
SIGN = 'café "sign"'


async def test_everything_that_fits_is_carried_over_and_the_rest_is_listed(bevy):
    loaded = await bevy.ok("gen_load_world", path=str(YARD))
    assert (loaded["entities"], loaded["behaviors"]) == (6, 3)
    lost = [line.partition(":")[0] for line in loaded["not_carried_over"]]
    assert lost == [f"{SIGN}.material.sheen", f"{SIGN}.behaviors[2]", "radio.audio", "tours"]
    entities, singletons = (document(bevy)[key] for key in ("entities", "singletons"))
    sign, sun = entities[SIGN], entities["sun"]["components"]
    assert (sign["parent"], sign["visible"], sign["transform"]["position"]) == ("ground", False, [1, 2, -3])
    assert sign["components"]["material"]["alpha_mode"] == "mask:0.25"
    assert sign["components"]["behaviors"]["items"][0]["behavior"]["center"] == "sun"
    assert entities["ground"]["components"]["shape"]["dimensions"] == {"x": 10, "z": 10}
    assert entities["cart"]["components"]["behaviors"]["items"][0]["behavior"]["mode"] == "ping_pong"
    assert (sun["light"]["direction"], sun["light"]["intensity"]) == ([0, -1, 1], 80_000)
    assert (sun["audio"]["items"][0]["sound"]["frequency"], sun["audio"]["items"][0]["radius"]) == (180, 25)
    assert singletons["ambience"]["layers"] == [
        {"name": "rain", "sound": {"type": "rain", "intensity": 0.9}, "volume": 0.6}
    ]
    assert (singletons["camera"]["fov_degrees"], singletons["environment"]["ambient_light"]) == (50, 0.4)
    assert singletons["haze"] == {"density": 0.02, "color": [0.1, 0.2, 0.3, 1]}


async def test_the_village_loads_whole_and_has_its_red_and_green_stalls_on_the_right(bevy):
    loaded = await bevy.ok("gen_load_world", path=str(shared_data("worlds/medieval-village")))
    assert (loaded["entities"], loaded["behaviors"], len(loaded["not_carried_over"])) == (38, 9, 2)
    roof = await bevy.ok("gen_entity_info", name="house_sw_roof")
    assert (roof["position"][1], roof["world_bounds"]["min"][1], roof["world_bounds"]["max"][1]) == (3.5, 3.5, 5.5)
    stalls = (await shoot(bevy))[40:70, 110:]
    assert centre(where(stalls, GREEN))[1] < centre(where(stalls, RED))[1]


async def test_the_garden_loads_whole_and_is_in_blossom(bevy):
    loaded = await bevy.ok("gen_load_world", path=str(shared_data("worlds/zen-garden/world.ron")))
    assert (loaded["entities"], loaded["behaviors"], len(loaded["not_carried_over"])) == (38, 8, 2)
    red, green, blue = (await shoot(bevy)).transpose(2, 0, 1)
    assert 0.05 < np.mean((red > green + 40) & (abs(green - blue) < 15)) < 0.4


async def test_models_load_from_the_worlds_folder_and_from_nowhere_else(bevy, tmp_path):
    outside = write(tmp_path / "outside.gltf", poster())
    write(tmp_path / "world" / "assets" / "meshes" / "poster.gltf", poster())
    paths = {"inside": "assets\\meshes\\poster.gltf", "above": "../outside.gltf", "absolute": outside}
    entities = ", ".join(f'(name: ("{name}"), mesh_asset: Some((path: r"{path}")))' for name, path in paths.items())
    (tmp_path / "world" / "world.ron").write_text(f'(region_files: Some(["../a.ron"]), entities: [{entities}])')
    lost = (await bevy.ok("gen_load_world", path=str(tmp_path / "world")))["not_carried_over"]
    assert ["leads outside" in line for line in lost] == [True] * 3
    assert [name for name, entity in document(bevy)["entities"].items() if entity] == ["inside"]


BAD_WORLDS = {
    "newer": ("(version: 3, meta: ())", "version 3"),
    "comma": ('(\n  meta: (name: "a")\n  entities: [])', "line 3: a comma"),
    "cut short": ("(entities: [(name: ", "ends too soon"),
    "deep": ("(entities: " + "[" * 100_000, "64 deep"),
    "other": ("(window: (width: 3))", "neither meta nor entities"),
    "nameless": ("(entities: [(id: (1))])", "'name' is missing"),
}


async def test_the_link_that_closes_a_loop_of_parents_is_dropped_and_named(bevy, tmp_path):
    parents = {"stool": 0, "rider": 2, "egg": 3, "hen": 2}
    entry = '(id: ({}), name: ("{}"), transform: (position: (2, 0, 0)), parent: Some(({})))'
    entities = ", ".join(entry.format(number, *pair) for number, pair in enumerate(parents.items()))
    (tmp_path / "world.ron").write_text(f"(entities: [{entities}])")
    lost = (await bevy.ok("gen_load_world", path=str(tmp_path)))["not_carried_over"]
    assert [line.split()[0] for line in lost] == ["stool.parent", "hen.parent"]
    loaded = document(bevy)["entities"]
    assert [loaded[name].get("parent") for name in parents] == [None, "egg", "hen", None]
    assert loaded["stool"]["transform"]["position"] == [2, 0, 0]


@pytest.mark.parametrize(("text", "cause"), BAD_WORLDS.values(), ids=BAD_WORLDS)
async def test_a_bad_world_is_refused_and_changes_nothing(bevy, tmp_path, text, cause):
    await cube(bevy)
    (tmp_path / "world.ron").write_text(text)
    assert cause in (await bevy.fails("gen_load_world", path=str(tmp_path)))["message"]
    assert list(document(bevy)["entities"]) == ["cube"]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    file = shutil.copytree(YARD, tmp_path / "ma cour é") / "world.ron"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert load_world(file, World().assets) == load_world(YARD / "world.ron", World().assets)


def test_the_notation_is_read():
    text = r"""{"a": [0x1F, -.5, 1e3, 007, true, None, 'c', "\t\x41\\", r"\n"], r#type: Some(Some(Up)), 1: V(1, 2,)}"""
    values = [31, -0.5, 1000, 7, True, None, "c", "\tA\\", "\\n"]
    assert parse_ron(text) == {"a": values, "type": "Up", "1": Named("V", [1, 2])}


def test_any_damage_gives_a_world_or_a_refusal(tmp_path):
    chance, text = random.Random(5), (YARD / "world.ron").read_text("utf-8")
    junk = [*"()[]{}:,\"'\\-/*# ", "", "None", "NaN", "1e999", "()", "Some(", "9" * 5000, "é", "\\u{d800}", "x: 1,"]
    refused = 0
    for _ in range(600):
        at = chance.randrange(len(text))
        damaged = text[:at] + chance.choice(junk) + text[at + chance.choice([0, 1, 3, 8]) :]
        (tmp_path / "world.ron").write_text(damaged, "utf-8")
        try:
            assert load_world(tmp_path / "world.ron", World().assets).lost
        except ToolError:
            refused += 1
    assert 100 < refused < 550

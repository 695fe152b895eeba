"""Gameplay in an export's extras, and loading it again."""

import json
from pathlib import Path

import pytest

from gamemcp_bevy.engine.formats.gltf.gameplay import NOT_EXPORTED
from gamemcp_bevy.engine.formats.gltf.writing import Export
from gamemcp_bevy.engine.formats.loading import load_world
from gamemcp_bevy.engine.geometry.bounds import entity_bounds
from gamemcp_bevy.engine.world import World
from tests.bevy.gltf_files import poster, puppet, validator_complaints, write
from tests.bevy.helpers import cube, document, tone_file
from tests.bevy.playing import attempt, key_quest, needs_physics, play
from tests.bevy.random_edits import Builder


@pytest.fixture
async def quest(bevy):
    """The example game, built and exported."""
    for tool, arguments in key_quest()[0]:
        await bevy.ok(tool, arguments)
    return Path((await bevy.ok("gen_export_gltf", path="quête.gltf", overwrite=True))["path"])


def ours(holder):
    return holder["extras"]["gamemcp"]


def having(tree, key):
    return [node for node in tree["nodes"] if key in node.get("extras", {}).get("gamemcp", {}).get("components", ())]


def edit_as_another_program(file, change):
    tree = json.loads(file.read_bytes())
    tree["asset"]["generator"] = "Some Editor 4"
    change(tree)
    file.write_text(json.dumps(tree))


async def test_an_export_has_the_gameplay_named_materials_and_no_mannequin(bevy, quest):
    tree = json.loads(quest.read_bytes())
    [door], [player] = having(tree, "door"), having(tree, "player")
    assert ours(door)["version"] == ours(tree["scenes"][0])["version"] == 1
    assert ours(door)["components"] == document(bevy)["entities"][door["name"]]["components"]
    assert ours(door)["components"]["door"]["requires_key"]
    assert having(tree, "collectible")
    assert player.keys().isdisjoint(("mesh", "children"))
    names = [material["name"] for material in tree["materials"]]
    assert len(set(names)) == len(names) > 3
    assert validator_complaints(quest) == []


@needs_physics
async def test_the_game_is_won_again_from_its_export(bevy, quest):
    built = document(bevy)
    assert (await bevy.ok("gen_load_world", path=str(quest)))["not_carried_over"] == []
    assert document(bevy) == built
    await bevy.ok("gen_clear_scene")
    added = await bevy.ok("gen_load_gltf", path=str(quest))
    assert (added["name"], added["entity_count"]) == ("quête", len(built["entities"]) + 1)
    await play(bevy, *key_quest()[1])


@needs_physics
async def test_what_another_program_changed_is_kept(bevy, quest):
    def change(tree):
        [door] = having(tree, "door")
        ours(door)["components"]["door"]["requires_key"] = "a key that nobody has"
        tree["nodes"].append({"name": "statue", "mesh": door["mesh"], "translation": [0, 40, 0]})
        tree["scenes"][0]["nodes"].append(len(tree["nodes"]) - 1)

    edit_as_another_program(quest, lambda tree: None)
    await bevy.ok("gen_load_world", path=str(quest))
    await play(bevy, *key_quest()[1])
    edit_as_another_program(quest, change)
    await bevy.ok("gen_load_world", path=str(quest))
    assert list(document(bevy)["entities"]["statue"]["components"]) == ["model"]
    assert not (await attempt(bevy, *key_quest()[1]))["completed"]


async def test_what_another_program_lost_is_named(bevy, tmp_path):
    for name in ("lever", "gate"):
        await cube(bevy, name)
    await bevy.ok(
        "gen_link_entities", source_id="lever", source_event="clicked", target_id="gate", target_action="disable"
    )
    tone_file(tmp_path / "ding.wav", 440)
    await bevy.ok("gen_add_collectible", entity_id="lever", pickup_sound=str(tmp_path / "ding.wav"))
    file = Path((await bevy.ok("gen_export_gltf", path="lost.gltf"))["path"])
    edit_as_another_program(file, lambda tree: tree["scenes"][0]["nodes"].pop(0))
    links, sounds = (await bevy.ok("gen_load_world", path=str(file)))["not_carried_over"]
    assert "gate" in links
    assert "sound_files" in sounds


@pytest.mark.parametrize(
    ("spoil", "code", "words"),
    [
        (lambda door: door.update(version=2), "newer_version", "Upgrade"),
        (lambda door: door["components"]["door"].update(open_angle="wide"), "invalid_world", "open_angle"),
        (lambda door: door.update(components=7), "invalid_gltf", "field"),
    ],
)
async def test_bad_extras_are_refused_and_the_model_can_still_be_had(bevy, quest, spoil, code, words):
    edit_as_another_program(quest, lambda tree: spoil(ours(having(tree, "door")[0])))
    before = document(bevy)
    error = await bevy.fails("gen_load_gltf", path=str(quest))
    assert (error["code"], words in error["message"], document(bevy)) == (code, True, before)
    assert (await bevy.ok("gen_load_gltf", path=str(quest), gameplay=False))["model"]


async def test_an_export_as_a_plain_model_brings_no_entities_into_the_next(bevy, quest):
    await bevy.ok("gen_clear_scene")
    [lost] = (await bevy.ok("gen_load_gltf", path=str(quest), height=1))["not_carried_over"]
    assert "gameplay" in lost
    names = set(document(bevy)["entities"])
    await bevy.ok("gen_load_world", path=(await bevy.ok("gen_export_gltf"))["path"])
    assert set(document(bevy)["entities"]) == names


async def test_models_keep_their_clips_and_still_ones_share_a_file(bevy, tmp_path):
    for name in "ab":
        await bevy.ok("gen_load_gltf", path=write(tmp_path / "puppet.gltf", puppet()), name=name, animation="Run")
        await bevy.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", poster()), name=f"poster {name}")
    await bevy.ok("gen_load_world", path=(await bevy.ok("gen_export_gltf"))["path"])
    files = {
        name: entity["components"]["model"]["file"]
        for name, entity in document(bevy)["entities"].items()
        if "model" in entity["components"]
    }
    assert files["a"]["clips"] == files["b"]["clips"] != []
    assert files["poster a"]["asset"] == files["poster b"]["asset"]


@pytest.mark.parametrize("seed", [0, 1])
def test_every_kind_of_component_comes_back(tmp_path, seed):
    def but_forms(records):
        return {key: value for key, value in records.items() if key not in {*NOT_EXPORTED, "model", "mesh", "texture"}}

    with Builder(tmp_path, seed) as builder:
        builder.build_everything()
        world, again = builder.world, World()
        (tmp_path / "all.glb").write_bytes(Export(world).glb())
        loaded = load_world(tmp_path / "all.glb", again.assets)
        again.apply(loaded.contents)
        assert (loaded.lost, again.singletons) == ([], but_forms(world.singletons))
        assert again.entities.keys() == world.entities.keys()
        for name, entity in world.entities.items():
            copy = again.entities[name]
            assert (copy.transform, copy.parent, copy.visible) == (entity.transform, entity.parent, entity.visible)
            assert but_forms(copy.components) == but_forms(entity.components)
            if box := entity_bounds(world, entity):
                assert entity_bounds(again, copy).size == pytest.approx(box.size, rel=1e-3, abs=1e-3)

"""What a prompt's words do to a plan, and whether a world is what they say."""

import pytest

from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Shape
from gamemcp_bevy.engine.world.components.worldgen import Lava, Prop
from gamemcp_bevy.engine.world.document import from_document, to_document
from gamemcp_bevy.engine.worldgen.blockout import apply_blockout
from gamemcp_bevy.engine.worldgen.effects import effects
from gamemcp_bevy.engine.worldgen.likeness import compare
from gamemcp_bevy.engine.worldgen.vocabulary import read
from tests.bevy.generating import generated, planned

VOLCANO = "a volcanic island with a ruined castle, dead trees, lava and crystals at night"


def words_of(prompt):
    return effects(read(prompt), planned(prompt))


def test_a_plan_says_what_each_word_did():
    assert words_of("A haunted Desert village with Spaceships, no lamps, at NIGHT") == {
        "understood": {
            "haunted": "state dead",
            "desert": "biome desert",
            "village": "theme village",
            "lamps": "left out",
            "night": "time 0.0",
        },
        "ignored": ["spaceships"],
    }


@pytest.mark.parametrize(
    ("prompt", "ignored"),
    [
        (VOLCANO, []),
        ("dungeon with corridors", []),
        ("space station interior", []),
        ("a castle dungeon with four rooms, torches, treasure and lava", []),
        ("a desert race track", ["race", "track"]),
        ("a desert village. swamp", ["desert"]),
        ("a village at dawn or dusk", ["dawn"]),
        ("3 towers near a lake", ["3", "near"]),
        ("a ruined forest", ["ruined"]),
        ("a ruined tent and a ruined tower", []),
        ("a snowy dungeon with a windmill at noon", ["snowy", "windmill", "noon"]),
        ("a village with a dungeon and doors", ["dungeon", "doors"]),
        ("a village with no hills", ["no hills"]),
        ("a village with no well", []),
        ("a castle, a farm to the north", []),
        ("north", ["north"]),
    ],
)
def test_every_word_that_had_no_effect_is_listed(prompt, ignored):
    assert words_of(prompt)["ignored"] == ignored


@pytest.mark.parametrize(
    ("hint", "understood"),
    [
        ("no lamps or any barrels, and carts", {"lamps": "left out", "barrels": "left out", "carts": "kind cart"}),
        ("neither lamps nor carts", {"lamps": "left out", "carts": "left out"}),
        ("fires and bushes", {"bushes": "kind bush"}),
        ("spring, no lake, autumn", {"autumn": "season autumn"}),
        ("to the North-East, or southwestern", {"north east": "side northeast", "southwestern": "side southwest"}),
    ],
)
def test_lists_plurals_and_compass_points_are_read_as_meant(hint, understood):
    assert read(hint).report(("kind", "side", "season"))["understood"] == understood


@pytest.mark.parametrize(
    "prompt", ["a ruined castle and a village", "castle ruins, a village", "a village by the ruins of a castle"]
)
def test_only_what_is_called_ruined_is(prompt):
    assert {region.id for region in planned(prompt).regions if region.ruined} == {"castle"}


def test_a_world_is_judged_by_what_stands_in_it():
    world = generated(VOLCANO)
    assert compare(world, VOLCANO).report() == {
        "found": ["volcanic", "island", "ruined", "castle", "dead trees", "lava", "crystals", "night"],
        "missing": [],
        "not_checked": [],
    }
    assert compare(world, "a dungeon, a lake and a race track at noon, no crystals").report() == {
        "found": [],
        "missing": ["dungeon", "lake", "noon", "no crystals"],
        "not_checked": ["race", "track"],
    }
    stored = World()
    stored.apply(from_document(to_document(world)))
    assert stored.entities == world.entities
    castle = world.entities["castle_castle_1"]
    with world.edit("spoil") as edit:
        edit.put(castle.having(castle.get(Prop).changed(ruined=False)))
        for name in ["blockout_sea", *(entity.name for entity, _ in world.having(Lava))]:
            edit.delete(name)
    assert compare(world, VOLCANO).missing == ["island", "ruined", "lava"]
    with world.edit("raze") as edit:
        edit.delete(castle.name)
    assert "castle" in compare(world, VOLCANO).missing


def test_a_plan_and_empty_names_count_for_nothing():
    world = World()
    apply_blockout(world, planned("a castle and a village"), outlines=True, terrain=True, paths=True)
    with world.edit("add") as edit:
        edit.add(Entity("village"))
        edit.add(Entity("Windmill 2").having(Shape(kind="Cuboid")))
    likeness = compare(world, "a castle, a village and a windmill")
    assert (likeness.missing, likeness.found, likeness.by_name) == (["castle", "village"], ["windmill"], ["windmill"])

"""Planning and placement, with no engine."""

import itertools
import math
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamemcp_bevy.engine.geometry.bounds import placed_parts
from gamemcp_bevy.engine.geometry.ground import terrain_at, water_at
from gamemcp_bevy.engine.geometry.props import model_of
from gamemcp_bevy.engine.geometry.routes import on_a_path
from gamemcp_bevy.engine.geometry.transforms import transform_points
from gamemcp_bevy.engine.world.components.worldgen import Blockout, Prop, Tags
from gamemcp_bevy.engine.world.document import to_document
from gamemcp_bevy.engine.worldgen.blockout import replace_region
from gamemcp_bevy.engine.worldgen.findings import examine
from gamemcp_bevy.engine.worldgen.regions import fill_regions
from gamemcp_bevy.engine.worldgen.vocabulary import _MEANINGS, read
from gamemcp_bevy.shared.values.blockout import Biome, PropKind, Region, RegionBounds
from tests.bevy.generating import generated, planned

WORLDS = {
    "a village in a forest": {"house", "hall", "well", "oak", "pine", "lamp"},
    "a desert market with an oasis and a pyramid on a plateau": {"stall", "cactus", "palm", "pyramid"},
    "a tundra camp in the mountains": {"tent", "campfire", "pine"},
    "a tropical island village with a lighthouse": {"house", "palm", "fern", "lighthouse"},
    "a swamp graveyard in a canyon": {"grave", "church", "willow", "reeds"},
    "volcanic ruins with crystals": {"ruin", "column", "dead_tree", "vent", "crystal"},
    "an arctic castle on a flat plain": {"castle", "pine", "ice"},
    "a savanna farm with a windmill": {"barn", "windmill", "crops", "acacia"},
}


def kinds_in(world):
    return {prop.kind for _, prop in world.having(Prop)}


def low_points(world, entity):
    """Where it is, on the map, below knee height."""
    points = np.vstack([transform_points(matrix, part.mesh.positions) for part, matrix in placed_parts(world, entity)])
    return points[points[:, 1] < entity.transform.position[1] + 0.5, ::2]


@pytest.mark.parametrize("prompt", WORLDS)
def test_a_world_has_its_things_on_dry_ground_apart_and_off_the_paths(prompt):
    world = generated(prompt, side=70)
    things = [entity for entity, _ in world.having(Prop)]
    assert kinds_in(world) >= WORLDS[prompt]
    assert {entity.get(Tags).tier for entity in things} == {"hero", "medium", "decorative"}
    x, y, z = np.transpose([entity.transform.position for entity in things])
    assert y == pytest.approx(terrain_at(world, np.c_[x, z]).height, abs=0.01)
    assert not (water_at(world, np.c_[x, z]).height > y).any()
    feet = [low_points(world, entity) for entity in things]
    radii = np.array([np.hypot(*(foot - place).T).max() for foot, place in zip(feet, np.c_[x, z], strict=True)])
    apart = np.hypot(x - x[:, None], z - z[:, None]) + np.diag(np.full(len(x), np.inf))
    assert (apart >= radii + radii[:, None] - 0.01).all()
    lesser = [foot for foot, entity in zip(feet, things, strict=True) if entity.get(Tags).tier != "hero"]
    assert not on_a_path(world, np.vstack(lesser)).any()
    assert examine(world) == ([], [])


def test_the_seed_decides_the_world():
    first, again, other = (to_document(generated("a village", seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_the_reading_says_what_each_word_did():
    report = read("A haunted Desert village with Spaceships, no lamps, at NIGHT").report()
    assert report["understood"] == {
        "haunted": "state dead",
        "desert": "biome desert",
        "village": "theme village",
        "lamps": "left out",
        "night": "time 0.0",
    }
    assert report["ignored"] == ["spaceships"]


@pytest.mark.parametrize(
    ("prompt", "understood"),
    [
        ("no lamps or any barrels, and carts", {"lamps": "left out", "barrels": "left out", "carts": "kind cart"}),
        ("neither lamps nor carts", {"lamps": "left out", "carts": "left out"}),
        ("fires and bushes", {"bushes": "kind bush"}),
        ("to the North-East, or southwestern", {"north east": "side northeast", "southwestern": "side southwest"}),
    ],
)
def test_lists_plurals_and_compass_points_are_read_as_meant(prompt, understood):
    assert read(prompt).report()["understood"] == understood


@pytest.mark.parametrize(
    ("prompt", "gone"), [("a village with no lamps", {"lamp"}), ("a village without trees", {"oak", "pine", "birch"})]
)
def test_what_a_prompt_rules_out_is_left_out(prompt, gone):
    assert gone <= kinds_in(generated("a village"))
    assert gone.isdisjoint(kinds_in(generated(prompt)))


def test_places_keep_to_the_side_that_was_asked_for():
    regions = planned("a castle to the north, a southern farm and a lake in the east", side=100).by_id
    castle, farm, lake = (regions[name].bounds.center for name in ("castle", "farm", "lake"))
    assert castle[1] < 0 < farm[1]
    assert lake[0] > 0


def test_density_words_change_how_much_is_placed():
    sparse, usual, dense = (len(generated(f"a {word} forest").entities) for word in ("sparse", "", "dense"))
    assert sparse * 1.2 < usual < dense / 1.2


def test_every_kind_has_a_model_that_stands_on_its_origin():
    for kind, biome in zip(get_args(PropKind) * 3, itertools.cycle(get_args(Biome))):
        model = model_of(Prop(kind=kind, biome=biome, variant=len(biome) % 4))
        lowest = min(mesh.positions[:, 1].min() for mesh, _ in model.layers.values())
        assert -model.height < lowest < 0.05, kind


@given(
    st.text(),
    st.lists(st.sampled_from([*_MEANINGS, "no", "without"]), max_size=25),
    st.integers(20, 500),
    st.integers(0, 2**64 - 1),
)
def test_any_prompt_gives_regions_that_tile_the_world(noise, words, side, seed):
    spec = planned(" ".join([noise, *words]), side, seed)
    assert sum(math.prod(region.bounds.size) for region in spec.regions) == pytest.approx(side**2, rel=0.05)
    assert len(spec.paths) == len(spec.regions) - 1
    assert all(region.bounds.holds(*slot.position[::2]) for region in spec.regions for slot in region.hero_slots)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(sorted(_MEANINGS)), max_size=8), st.integers(20, 45), st.integers(0, 2**64 - 1))
def test_any_plan_is_built_with_nothing_floating_buried_or_overlapping(words, side, seed):
    world = generated(" ".join(words), side, seed)
    assert set(world.singleton(Blockout).fillings) == set(world.singleton(Blockout).spec.by_id)
    assert [finding for finding in examine(world)[0] if finding.kind != "unreachable"] == []


def test_a_region_put_among_others_moves_only_what_its_ground_and_paths_affect():
    world = generated("a forest on hills", side=70)
    before = dict(world.entities)
    pond = Region(id="pond", bounds=RegionBounds(center=(-12, 12), size=(16, 16)))
    replace_region(world, "pond", pond)
    outcome = fill_regions(world, {"pond": None}, "edits")
    assert outcome.reseated
    assert outcome.cleared
    touched = {name for name, entity in before.items() if world.entities.get(name) is not entity}
    assert touched <= {*outcome.reseated, *outcome.cleared, *outcome.landscape}
    assert len(touched) < len(before) / 2
    assert examine(world) == ([], [])

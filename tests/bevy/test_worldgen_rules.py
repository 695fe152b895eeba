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
from gamemcp_bevy.engine.geometry.scatter import scatter
from gamemcp_bevy.engine.geometry.transforms import transform_points, world_matrix
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.landscape import Foliage, Path, Terrain
from gamemcp_bevy.engine.world.components.worldgen import Blockout, Footpath, Lava, Prop, Tags
from gamemcp_bevy.engine.world.document import to_document
from gamemcp_bevy.engine.worldgen.blockout import replace_region
from gamemcp_bevy.engine.worldgen.findings import examine
from gamemcp_bevy.engine.worldgen.regions import fill_regions
from gamemcp_bevy.engine.worldgen.vocabulary import _MEANINGS
from gamemcp_bevy.shared.values.blockout import RUINABLE, Biome, PropKind, Region, RegionBounds
from tests.bevy.generating import generated, planned

WORLDS = {
    "a village in a forest": {"house", "hall", "well", "oak", "pine", "lamp"},
    "a desert market with an oasis and a pyramid on a plateau": {"stall", "cactus", "palm", "pyramid"},
    "a tundra camp in the mountains": {"tent", "campfire", "pine"},
    "a tropical island village with a lighthouse": {"house", "palm", "fern", "lighthouse"},
    "a swamp graveyard in a canyon": {"grave", "church", "willow", "reeds"},
    "volcanic ruins with crystals and lava": {"ruin", "temple", "column", "dead_tree", "vent", "crystal"},
    "an arctic castle on a flat plain": {"castle", "pine", "ice"},
    "a savanna farm with a windmill": {"barn", "windmill", "crops", "acacia"},
}


def kinds_in(world):
    return {prop.kind for _, prop in world.having(Prop)}


def low_points(world, entity):
    """Where it is, on the map, below knee height."""
    points = np.vstack(
        [transform_points(matrix, p.mesh.positions) for p, matrix in placed_parts(world, entity) if not p.scenery]
    )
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
    for kind, biome in zip(get_args(PropKind) * 2, itertools.cycle(get_args(Biome))):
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
    spec = planned(" ".join(["hills", noise, *words]), side, seed)
    if spec.interior:
        return
    assert sum(math.prod(region.bounds.size) for region in spec.regions) == pytest.approx(side**2, rel=0.05)
    assert 0 < len(spec.paths) < len(spec.regions)
    assert all(region.bounds.holds(*slot.position[::2]) for region in spec.regions for slot in region.hero_slots)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(sorted(_MEANINGS)), max_size=8), st.integers(20, 45), st.integers(0, 2**64 - 1))
def test_any_plan_is_built_with_nothing_floating_buried_or_overlapping(words, side, seed):
    world = generated(" ".join([*words, "hills"]), side, seed)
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


def crowding(points, cell):
    """The variance of the count in a cell over its mean: 1 for chance, less if even, and more for clumps."""
    edges = np.arange(-36, 37, cell)
    counts = np.histogram2d(*np.transpose(points), [edges, edges])[0]
    return counts.var() / counts.mean()


def test_plants_grow_in_clumps():
    world = generated("a flat tundra forest of pines", side=80)
    for role_kinds, cell in (({"pine"}, 8), ({"grass", "bush"}, 3)):
        places = [entity.transform.position[::2] for entity, prop in world.having(Prop) if prop.kind in role_kinds]
        assert crowding(places, cell) > 1.2
    even, clumped = (scatter(World(), Foliage(radius=60, generator=n), np.eye(4)).positions for n in (1, 2))
    assert len(clumped) == pytest.approx(len(even), rel=0.05)
    assert crowding(even[:, ::2], 9) < 0.5 < 1.2 < crowding(clumped[:, ::2], 9)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_houses_differ_and_roads_end_at_doors(seed):
    world = generated("a village", side=70, seed=seed)
    houses = [(entity, prop) for entity, prop in world.having(Prop) if prop.kind == "house"]
    assert len({round(model_of(prop).height, 2) for _, prop in houses}) >= 0.7 * len(houses) > 5
    doors = []
    for entity, prop in houses:
        matrix, (x, z) = world_matrix(world, entity), model_of(prop).door
        edges = transform_points(matrix, entity.get(Footpath).edges)[:, ::2]
        doors.append(transform_points(matrix, (x, 0, z))[::2])
        assert math.dist(edges[:2].mean(axis=0), doors[-1]) < 0.2
        assert on_a_path(world, edges[-2:].mean(axis=0)[None]).all()
    lanes = [path for entity, path in world.having(Path) if "_to_" not in entity.name]
    assert len(lanes) == 3
    assert all(min(math.dist(lane.points[-1][::2], door) for door in doors) < 4.5 for lane in lanes)


def test_every_road_to_a_castle_ends_at_its_gate():
    world = generated("a castle, a northern farm, a southern camp and an eastern market on a plain", side=100)
    castle = world.entities["castle_castle_1"]
    gate = transform_points(world_matrix(world, castle), (0, 0, 7))[::2]
    roads = [path for entity, path in world.having(Path) if "castle" in entity.name]
    assert len(roads) > 1
    assert all(min(math.dist(road.points[end][::2], gate) for end in (0, -1)) < 7 for road in roads)


@pytest.mark.parametrize("biome", ["temperate_forest", "desert", "tropical"])
def test_a_ruin_is_lower_than_its_building_and_has_no_lights(biome):
    for kind in RUINABLE:
        whole, ruin = (model_of(Prop(kind=kind, biome=biome, variant=5, ruined=ruined)) for ruined in (False, True))
        assert 0.5 < ruin.height < 0.85 * whole.height, kind
        assert "glow" not in ruin.layers


def test_a_volcano_has_a_crater_and_its_lava_runs_down_to_the_pool():
    world = generated("a volcanic island with a castle and lava")
    volcano = world.entities["blockout_terrain"].get(Terrain).volcano
    around = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]) * volcano.radius
    crater, rim, slope, foot = (terrain_at(world, volcano.center + around * out).height for out in (0, 0.17, 0.5, 0.95))
    assert (rim > crater + 0.3).all()
    assert (crater > slope + 8).all()
    assert (slope > foot + 5).all()
    flow, pool = (world.entities[f"blockout_{name}"].get(Lava) for name in ("lava_flow_1", "lava_pool"))
    assert math.dist(flow.points[0][::2], volcano.center) < 0.12 * volcano.radius
    assert flow.points[-1] == pool.points[0]
    nearest = min(math.dist(entity.transform.position[::2], pool.points[0][::2]) for entity, _ in world.having(Prop))
    assert nearest > 0.4 * pool.width


def test_the_houses_of_stored_worlds_keep_their_form():
    models = (model_of(Prop(kind="house", variant=variant)) for variant in range(4))
    sizes = [(round(model.radius, 3), round(model.height, 3)) for model in models]
    assert sizes == [(3.369, 4.909), (3.368, 4.791), (3.304, 4.906), (3.352, 6.984)]

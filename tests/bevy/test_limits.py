"""Below a limit, memory follows the size of the job. Past it, the refusal names it and changes nothing."""

import gc
import io
import json
import tracemalloc
import weakref
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile

from gamemcp import ToolError
from gamemcp_bevy.engine import link, memory
from gamemcp_bevy.engine.audio.mixing import heard
from gamemcp_bevy.engine.audio.recordings import decode
from gamemcp_bevy.engine.audio.signals import RATE, wav
from gamemcp_bevy.engine.formats import saves
from gamemcp_bevy.engine.formats.gltf.building import Builder
from gamemcp_bevy.engine.formats.gltf.primitives import TRIANGLES, Primitive
from gamemcp_bevy.engine.formats.loading import load_model, load_world
from gamemcp_bevy.engine.geometry import depth, mesh, rays
from gamemcp_bevy.engine.geometry.bounds import world_bounds
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.sim.session import new_simulation
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.components.appearance import CustomMesh
from gamemcp_bevy.engine.world.components.landscape import Path, Terrain
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.engine.world.journal import JOURNAL_FILE, read_world, write_journal
from gamemcp_bevy.engine.worldgen.site import Site
from tests.bevy.gltf_files import write
from tests.bevy.helpers import cube, document, stored_world
from tests.bevy.playing import box, level, needs_physics, wait

SIDE = 200


@contextmanager
def memory_under(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


@pytest.fixture
def small_batches(monkeypatch):
    """So that a small model is worked on as one of millions of triangles is."""
    monkeypatch.setattr(mesh, "ROWS_AT_ONCE", 2_000)
    monkeypatch.setattr(depth, "ROWS_AT_ONCE", 2_000)
    monkeypatch.setattr(rays, "_MOST_TRIANGLES_KEPT", 8_000)


def ramps(path, count=1):
    """A row of one finely divided square metre, 2 m apart, which rises by half a metre along X."""
    z, x = np.mgrid[0 : 1 : SIDE * 1j, 0 : 1 : SIDE * 1j].reshape(2, -1)
    attributes = {"POSITION": np.column_stack([x, x / 2, z]), "TEXCOORD_0": np.column_stack([x, z])}
    out = Builder()
    primitive = out.primitive(Primitive(attributes, mesh.grid_triangles(SIDE, SIDE), TRIANGLES, None), None)
    out.add("meshes", {"primitives": [primitive]})
    out.add("scenes", {"nodes": [out.add("nodes", {"mesh": 0, "translation": [0, 0, 2 * n]}) for n in range(count)]})
    path.write_bytes(out.glb())
    return path


@pytest.mark.parametrize(("segment", "times"), [(False, 6), (True, 10)])
def test_loading_a_model_takes_a_few_times_its_size(tmp_path, small_batches, segment, times):
    file = ramps(tmp_path / "a.glb")
    load_model(file, World().assets, segment=segment)  # Whatever is set up once.
    with memory_under(times * file.stat().st_size):
        load_model(file, World().assets, segment=segment)


def test_a_model_file_is_let_go_without_waiting_for_the_garbage_collector(tmp_path):
    file, assets = ramps(tmp_path / "a.glb"), AssetStore(tmp_path / "assets")
    load_model(file, assets)
    gc.disable()
    try:
        with memory_under(20 * file.stat().st_size):
            load_model(file, assets)
            assert tracemalloc.get_traced_memory()[0] < file.stat().st_size / 2
    finally:
        gc.enable()


@needs_physics
async def test_a_simulation_is_let_go_when_the_next_begins(bevy, monkeypatch):
    await level(bevy)
    world = stored_world(bevy)
    earlier = weakref.ref(new_simulation(world.copy()))
    monkeypatch.setattr(memory, "_next_collection", 0)
    gc.disable()
    try:
        new_simulation(world.copy())
        assert earlier() is None
    finally:
        gc.enable()


def test_earlier_terrains_are_not_all_kept():
    terrains = [Terrain(seed=seed, resolution=513, noise_type="flat") for seed in range(25)]
    meshes = [weakref.ref(terrain_mesh(terrain)) for terrain in terrains]
    assert (meshes[0](), meshes[-1]()) == (None, terrain_mesh(terrains[-1]))


def test_a_cache_keeps_one_result_that_is_too_large_beside_small_ones():
    make = memory.cached_up_to(1, lambda array: array.nbytes)(np.zeros)
    large, small = make(2**20), make(1)
    assert make(2**20) is large and make(1) is small
    make(2**21)
    assert make(2**20) is not large


def test_measuring_a_model_takes_no_more_memory_for_each_use_of_a_mesh(tmp_path, small_batches):
    world = World()
    world.apply(load_world(ramps(tmp_path / "a.glb", 10), world.assets).contents)
    assert world_bounds(world).size == pytest.approx((1, 0.5, 19))
    camera = Camera(position=(0.5, 3, 18.5), look_at=(0.5, 0, 18.499), fov_degrees=2)
    with memory_under(4_000_000):  # The corners of one ramp's triangles take 5.7 MB.
        assert rays.surface_at(world, [(0.2, 0.1), (0.8, 18.9)]).height == pytest.approx([0.1, 0.4])
        assert rays.cast_ray(world, (0.6, 3, 18.9), (0, -1, 0)).distance == pytest.approx(2.7)
        assert depth.depth_of(depth.visible_triangles(world, camera), camera, 3, 3) == pytest.approx(2.75, abs=0.03)


def test_normals_are_the_same_in_batches(monkeypatch):
    points, triangles = np.random.default_rng(1).random((400, 3)), mesh.grid_triangles(20, 20)
    whole = mesh.make_mesh(points, triangles)
    monkeypatch.setattr(mesh, "ROWS_AT_ONCE", 7)
    assert mesh.make_mesh(points, triangles).key == whole.key


@pytest.mark.parametrize("rate", [8_000, 44_100, 96_000])
def test_a_long_sound_is_resampled_in_blocks_that_join_without_a_seam(rate):
    def tone(rate):
        return np.sin(np.arange(20 * rate) * 2 * np.pi * 101 / rate) / 2

    soundfile.write(file := io.BytesIO(), tone(rate), rate, format="WAV")
    data = file.getvalue()
    with memory_under(5_000_000):  # The whole of it takes 7 MB, and working on it several times that.
        length = sum(map(len, decode(data, "a")))
    assert length == pytest.approx(20 * RATE, abs=5)
    samples = np.concatenate(list(decode(data, "a")))
    with memory_under(8 * length):
        played = wav(samples, 0)
    assert np.abs(soundfile.read(io.BytesIO(played))[0][:, 0] - tone(RATE)[:length]).max() < 1e-3


def with_meshes(count):
    world, rock = World(), CustomMesh(vertices=np.random.default_rng(1).random((300, 3)).tolist(), indices=[0, 1, 2])
    with world.edit("build") as edit:
        for number in range(count):
            edit.add(Entity(f"rock {number}").having(rock))
    return world


def test_a_large_world_is_journalled_and_counted_without_a_second_copy(tmp_path):
    world = with_meshes(40)
    saves.save_world(world, tmp_path, "rocks")
    size = (tmp_path / "world.json").stat().st_size
    with memory_under(2.5 * size):
        write_journal(tmp_path / JOURNAL_FILE, world)
        assert saves.summary_of(tmp_path / "world.json").entity_count == 40
    assert read_world(tmp_path).entities == world.entities


def test_a_world_too_large_to_load_again_is_not_saved(tmp_path, monkeypatch):
    saves.save_world(with_meshes(2), tmp_path / "a", "rocks")
    size = (tmp_path / "a" / "world.json").stat().st_size
    monkeypatch.setattr(saves, "MAX_FILE_BYTES", size)
    saves.save_world(with_meshes(2), tmp_path / "b", "rocks")
    with pytest.raises(ToolError, match="the most that can be loaded"):
        saves.save_world(with_meshes(2), tmp_path / "b", "rocks!")
    assert json.loads((tmp_path / "b" / "world.json").read_bytes())["name"] == "rocks"


def test_placing_a_thing_looks_only_at_the_paths_near_it():
    class Counted(list):
        reads = 0

        def __getitem__(self, index):
            self.reads += 1
            return super().__getitem__(index)

    world = World()
    with world.edit("build") as edit:
        for number in range(20):
            path = Path(points=[(100 * number, 0, -5), (100 * number, 0, 5)], width=2)
            edit.add(Entity(f"path {number}").having(path))
    site = Site(world, 0)
    site._pieces = pieces = Counted(site._pieces)
    assert site.survey(np.array([[304.0, 0.0]])).verge == pytest.approx([3], abs=0.1)
    assert 0 < pieces.reads <= len(pieces) / 20


def test_running_out_of_memory_is_not_called_a_bug():
    error = link._describe(MemoryError(), "gen_load_gltf")
    assert (error["code"], error["causeClass"]) == ("out_of_memory", "environment")


@pytest.mark.parametrize(
    ("tool", "arguments", "name_field", "limit", "what"),
    [
        ("gen_add_behavior", {"behavior": {"type": "spin"}}, "behavior_id", 32, "behaviours"),
        ("gen_audio_emitter", {"sound": {"type": "fire"}}, "name", 16, "emitters"),
    ],
)
async def test_one_too_many_on_an_entity(bevy, tool, arguments, name_field, limit, what):
    await cube(bevy)
    for number in range(limit):
        await bevy.ok(tool, {"entity": "cube", name_field: f"n{number}", **arguments})
    before = document(bevy)
    reply = await bevy.call(tool, {"entity": "cube", name_field: "more", **arguments})
    assert reply.is_error
    assert f"An entity can have {limit} {what}" in reply.text
    assert document(bevy) == before


@needs_physics
async def test_the_playtester_gives_a_long_way_more_time_in_a_world_where_nothing_moves(bevy, monkeypatch):
    from gamemcp_bevy.engine.sim import playtest
    from gamemcp_bevy.engine.sim.solving.solver import Solver

    monkeypatch.setitem(playtest._DEFAULT_SECONDS, "walk_to", 0.2)
    await level(bevy, side=20)
    await cube(bevy, "flag", position=[0, 0.5, -8])
    world = stored_world(bevy)
    search = Solver(lambda: playtest.Playtest(new_simulation(world.copy())), "flag").solve()
    assert (search.status, [step.seconds for step in search.script]) == ("solved", [900])


@needs_physics
async def test_a_search_that_weighs_too_many_hops_says_so(bevy, monkeypatch):
    from gamemcp_bevy.engine.sim.planning import ways
    from gamemcp_bevy.engine.sim.playtest import Playtest
    from gamemcp_bevy.engine.sim.solving.solver import Solver

    monkeypatch.setattr(ways, "MOST_HOPS_WEIGHED", 1)
    await level(bevy, side=4)
    for number in (1, 2, 3):
        await box(bevy, f"stone {number}", [0, -0.5, -12 * number], (2, 1, 2))
    world = stored_world(bevy)
    search = Solver(lambda: Playtest(new_simulation(world.copy())), "stone 3").solve()
    assert "hops, which is the limit" in search.facts["gave_up_because"]


async def test_one_area_too_many_on_the_grid(bevy, tmp_path):
    areas = [{"position": [x, 0, 0], "radius": 1, "walkable": False} for x in range(1_000)]
    world = {"format": "gamemcp-world", "version": 2, "entities": {}, "singletons": {"navigation": {"areas": areas}}}
    await bevy.ok("gen_load_world", path=write(tmp_path / "world.json", world))
    reply = await bevy.call("gen_edit_navmesh", {"action": "block_area", "position": [0, 0, 9]})
    assert "The grid can have 1,000 areas" in reply.text
    assert (await bevy.ok("gen_edit_navmesh", action="allow_area", position=[0, 0, 0], radius=1))["areas"] == 1_000


@needs_physics
async def test_a_search_gives_up_at_its_seconds_and_at_its_steps(bevy, monkeypatch):
    from gamemcp_bevy.engine.sim.playtest import Playtest
    from gamemcp_bevy.engine.sim.solving import solver

    await level(bevy, side=20)
    for name, x in (("left", -5), ("right", 5)):
        await cube(bevy, name, position=[x, 0.5, 0])
        await bevy.ok("gen_add_collectible", entity_id=name)
    found = (await bevy.runtime.call("gen_playtest", {"steps": [wait(0.02)] * 500, "goal": "score >= 2"})).value
    assert (found["search"], "at most 500 steps" in found["gave_up_because"]) == ("gave_up", True)
    monkeypatch.setattr(solver, "MAX_SECONDS_PLAYED", 0)
    world = stored_world(bevy)
    search = solver.Solver(lambda: Playtest(new_simulation(world.copy())), "score >= 2").solve()
    assert (search.status, "It played for" in search.facts["gave_up_because"]) == ("gave_up", True)


async def test_only_the_loudest_emitters_are_heard(bevy):
    for metres in range(1, 21):
        await cube(bevy, f"at {metres}", position=[0, 0, -metres])
        await bevy.ok("gen_audio_emitter", entity=f"at {metres}", name=f"{metres}", sound={"type": "fire"}, radius=50)
    voices = heard(stored_world(bevy), Camera(position=(0, 0, 0), look_at=(0, 0, -1)), {})
    assert {voice.name for voice in voices} == {f"at {metres}/{metres}" for metres in range(1, 17)}

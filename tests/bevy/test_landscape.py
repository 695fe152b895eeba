"""The forms of landscape and the queries on them, with no engine."""

from dataclasses import replace

import numpy as np
import pytest

from gamemcp_bevy.engine.geometry.bounds import placed_parts
from gamemcp_bevy.engine.geometry.ground import terrain_at
from gamemcp_bevy.engine.geometry.lighting import look_of
from gamemcp_bevy.engine.geometry.parts import parts_of
from gamemcp_bevy.engine.geometry.rays import Solids, surface_at
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.geometry.routes import centre_line
from gamemcp_bevy.engine.geometry.scatter import scatter
from gamemcp_bevy.engine.geometry.transforms import transform_points
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.appearance import Material, Shape
from gamemcp_bevy.engine.world.components.landscape import Foliage, Path, Sky, Terrain, Water
from gamemcp_bevy.shared.values import SHAPE_DIMENSIONS

HILLS = Terrain(resolution=48, seed=5)
TRAIL = Path(points=[(-40, 0, -30), (0, 0, 5), (35, 0, -20)])


def world_of(*components, **entities):
    world = World()
    with world.edit("build") as edit:
        for component in components:
            edit.add(Entity(component.key).having(component))
        for entity in entities.values():
            edit.add(entity)
    return world


def vertices(world, name):
    return np.vstack([transform_points(m, p.mesh.positions) for p, m in placed_parts(world, world.entity(name))])


def form(component):
    world = world_of(component)
    return [(part.mesh.key, part.surface) for part in parts_of(world, world.entity(component.key))]


@pytest.mark.parametrize(
    ("original", "changes"),
    [
        (HILLS, {"size": [(50, 80)], "resolution": [20], "height_scale": [5], "noise_octaves": [1], "seed": [6]}),
        (HILLS, {"noise_type": ["simplex", "flat"], "noise_frequency": [0.05]}),
        (
            HILLS,
            {"material": ["sand", "snow", "rock", "custom"], "landform": ["island", "mountains", "canyon", "plateau"]},
        ),
        (Water(), {"size": [(9, 9)], "color": ["#f00"], "opacity": [0.2], "wave_speed": [2], "wave_height": [0]}),
        (TRAIL, {"width": [3], "curved": [False], "raised": [1], "border": [True]}),
        (TRAIL, {"material": ["dirt", "wood", "cobblestone", "sand", "grass", "custom"]}),
        (Foliage(radius=9), {"radius": [14], "density": [0, 1], "scale_range": [(2, 3)], "seed": [2**64 - 1]}),
        (Foliage(radius=9), {"foliage_type": ["pine", "palm", "bush", "grass", "flower", "rock"]}),
    ],
)
def test_every_setting_gives_a_form_of_its_own(original, changes):
    variants = [original, *(original.changed(**{name: value}) for name in changes for value in changes[name])]
    assert len({tuple(form(variant)) for variant in variants}) == len(variants)


def test_a_stored_seed_gives_the_land_and_plants_that_it_always_gave():
    world = world_of(HILLS)
    assert terrain_at(world, [(0, 0), (-31, 17)]).height == pytest.approx([6.898, 10.329], abs=1e-3)
    assert scatter(world, Foliage(seed=3), np.eye(4)).positions[0] == pytest.approx([-9.919, 11.553, -27.238], abs=1e-3)


@pytest.mark.parametrize("noise_type", ["perlin", "simplex"])
@pytest.mark.parametrize("landform", ["hills", "mountains", "canyon", "plateau"])
def test_terrain_stays_within_its_size_and_height(landform, noise_type):
    points = terrain_mesh(HILLS.changed(landform=landform, noise_type=noise_type, size=(80, 120))).positions
    assert np.ptp(points, axis=0)[::2] == pytest.approx((80, 120))
    assert 0 <= points[:, 1].min() < points[:, 1].max() - 6 < 14


def test_an_island_has_sea_all_round():
    for seed in range(10):
        heights = terrain_mesh(HILLS.changed(landform="island", seed=seed)).positions[:, 1].reshape(48, 48)
        assert max(heights[[0, -1]].max(), heights[:, [0, -1]].max()) < -1
        assert heights.max() == pytest.approx(20)


def test_a_level_area_is_flat_to_its_corners():
    world = world_of(HILLS.changed(level_areas=[{"center": (10, -5), "size": (20, 8), "height": 7}]))
    assert terrain_at(world, [(0, -9), (20, -1), (10, -5)]).height == pytest.approx(7, abs=0.05)


def test_a_level_area_has_a_walkable_bank_unless_it_is_given_one():
    def steepest(bank):
        area = {"center": (0, 0), "size": (10, 10), "height": 8, "bank": bank}
        world = world_of(HILLS.changed(noise_type="flat", level_areas=[area]))
        return terrain_at(world, [(x, 0) for x in range(50)]).slope_degrees.max()

    assert steepest(None) < 30 < 60 < steepest(2)


def test_a_path_lies_on_the_ground_also_after_the_ground_moves():
    world = world_of(TRAIL, base=Entity("base"), land=Entity("land", parent="base").having(HILLS))
    for transform in (Transform(), Transform(position=(3, 40, 0), rotation_degrees=(0, 10, 0))):
        with world.edit("move") as edit:
            edit.put(replace(edit.entity("base"), transform=transform))
        middles = vertices(world, "path").reshape(-1, 3, 3).mean(axis=1)
        clearance = middles[:, 1] - terrain_at(world, middles[:, ::2]).height
        assert 0 < clearance.min() < clearance.max() < 0.1


def test_a_path_passes_through_its_points_and_bridges_water():
    assert all(np.linalg.norm(centre_line(TRAIL) - point, axis=1).min() < 1e-9 for point in TRAIL.points)
    world = world_of(HILLS, TRAIL, lake=Entity("lake", Transform(position=(0, 25, 0))).having(Water()))
    assert vertices(world, "path")[:, 1] == pytest.approx(25.3, abs=0.1)


def test_foliage_stands_on_the_ground_and_keeps_off_water_paths_and_slopes():
    road = Path(points=[(-50, 0, 0), (50, 0, 0)], width=6)
    world = world_of(HILLS, road, lake=Entity("lake", Transform(position=(0, 8, 0))).having(Water()))
    careless = Foliage(radius=70, density=1, avoid_paths=False, avoid_water=False, max_slope=90)

    def faults(foliage):
        feet = scatter(world, foliage, np.eye(4)).positions
        ground = terrain_at(world, feet[:, ::2])
        assert len(feet) > 100
        assert feet[:, 1] == pytest.approx(ground.height)
        return [(feet[:, 1] < 8).any(), (abs(feet[:, 2]) < 3).any(), (ground.slope_degrees > 15.01).any()]

    assert faults(careless) == [True, True, True]
    assert faults(careless.changed(avoid_water=True)) == [False, True, True]
    assert faults(careless.changed(avoid_paths=True)) == [True, False, True]
    assert faults(careless.changed(max_slope=15)) == [True, True, False]


def test_a_later_path_clears_its_way_and_moves_no_other_plant():
    world = world_of(HILLS, Foliage())
    before = {tuple(vertex) for vertex in vertices(world, "foliage")}
    with world.edit("pave") as edit:
        edit.add(Entity("trail").having(TRAIL))
    assert {tuple(vertex) for vertex in vertices(world, "foliage")} < before


def test_a_colour_replaces_that_of_foliage_rather_than_darkening_it():
    world = world_of(autumn=Entity("autumn").having(Foliage(radius=5), Material(color=(1, 0.3, 0))))
    crowns = parts_of(world, world.entity("autumn"))[1]
    assert crowns.surface.color == (1, 0.3, 0, 1)
    assert np.ptp(crowns.mesh.colors[:, :3], axis=1).max() == 0


def test_ground_heights_agree_with_rays_among_turned_shapes():
    random = np.random.default_rng(1)
    shapes = {}
    for kind in SHAPE_DIMENSIONS:
        position, turn = random.uniform(-6, 6, 3) + np.array((0, 14, 0)), random.uniform(0, 360, 3)
        transform = Transform(position=tuple(position), rotation_degrees=tuple(turn), scale=(3, 2, -4))
        shapes[kind] = Entity(kind, transform).having(Shape(kind=kind))
    world = world_of(HILLS, **shapes)
    points = random.uniform(-9, 9, (200, 2))
    ground, solids = surface_at(world, points), Solids(world)
    hits = [solids.cast((x, 99, z), (0, -2, 0)) for x, z in points]
    assert len(set(ground.owner)) > 5
    assert ground.owner == [hit.entity for hit in hits]
    assert ground.height == pytest.approx([hit.point[1] for hit in hits])
    assert ground.normal == pytest.approx(np.array([hit.normal for hit in hits]))


def test_every_setting_of_the_sky_changes_the_light():
    def look(**settings):
        world = World()
        with world.edit("sky") as edit:
            edit.set(Sky(**settings))
        return look_of(world)

    assert look(sun_altitude=0, sun_azimuth=0).sun.direction == pytest.approx((0, 0, 1))
    assert look(sun_altitude=30, sun_azimuth=90).sun.direction == pytest.approx((-0.866, -0.5, 0), abs=1e-3)
    assert look(sun_intensity=0.5).sun.intensity == 500
    shade = look(ambient_color="#f00", ambient_intensity=0.9)
    assert (shade.ambient_color, shade.ambient_light, shade.fog) == ((1, 0, 0, 1), 0.9, None)
    fog = look(fog_enabled=True, fog_color="#00f", fog_start=1, fog_end=9).fog
    assert (fog.color, fog.start, fog.end) == ((0, 0, 1, 1), 1, 9)
    assert look(preset="custom", sun_altitude=3).dome.horizon == pytest.approx(look(preset="sunset").dome.horizon)


def extreme_landscape(random):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    def size():
        return pick(0.01, 30, 100_000), pick(0.01, 30, 100_000)

    area = {"center": (pick(0, 1e6), 0), "size": size(), "height": pick(None, -1e6)}
    there_and_back = [(0, 0, 0), (pick(0.01, 9), pick(0, 1e6), 0), (0, 0, 0), (0, 5, 0), (0, 0, pick(1e-5, 4))]
    return [
        Terrain(
            size=size(),
            resolution=pick(2, 9),
            height_scale=pick(0, 10_000),
            noise_type=pick("flat", "simplex", "perlin"),
            noise_frequency=pick(1e-300, 10),
            landform=pick("hills", "island", "canyon", "plateau", "mountains"),
            level_areas=pick([], [area]),
        ),
        Water(size=size(), opacity=pick(0, 1), wave_height=pick(0, 10_000)),
        Path(points=there_and_back, width=pick(0.01, 100_000), curved=pick(True, False), border=True, material="wood"),
        Foliage(radius=pick(0.01, 12), density=pick(0, 1e-300, 1), scale_range=pick((0.01, 0.01), (1, 100))),
    ]


@pytest.mark.filterwarnings("error")
def test_whatever_is_accepted_can_be_built_and_probed():
    random = np.random.default_rng(7)
    placings = [
        Transform(),
        Transform(position=(1e6, -1e6, 1e6)),
        Transform(rotation_degrees=(90, 0, 0)),
        Transform(scale=(1e-6, -1e6, 1)),
    ]
    for _ in range(40):
        kinds = extreme_landscape(random)
        world = world_of(**{c.key: Entity(c.key, placings[random.integers(4)]).having(c) for c in kinds})
        for entity in world.entities.values():
            assert all(np.isfinite(part.mesh.colors).all() for part in parts_of(world, entity))
        assert np.isfinite(surface_at(world, [(0, 0), (1e6, 1e6)]).normal).all()
        Solids(world).cast((0, 9, 0), (0, -1, 0))

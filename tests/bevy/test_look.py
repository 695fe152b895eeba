"""What every world gets by default: reflections, bloom, lamps, a horizon, and small things up close."""

import numpy as np
import pytest

from gamemcp_bevy.engine.geometry.horizon import distant_land
from gamemcp_bevy.engine.geometry.relief import terrain_mesh
from gamemcp_bevy.engine.world.components.landscape import Terrain
from tests.bevy.gltf_files import poster, write
from tests.bevy.helpers import HEIGHT, RED, WIDTH, cube, shoot, where

MIDDLE = HEIGHT // 2, WIDTH // 2


async def ball(bevy, **material):
    await bevy.ok("gen_set_camera", position=[0, 0, 5], look_at=[0, 0, 0])
    await bevy.ok("gen_spawn_primitive", material, name="ball", shape="Sphere", dimensions={"radius": 1})
    return await shoot(bevy)


@pytest.mark.parametrize("side", [0.016, 0.002])
async def test_a_small_thing_is_drawn(bevy, side):
    await cube(bevy, scale=[side] * 3, color=RED)
    assert where(await shoot(bevy), RED)[MIDDLE]


@pytest.mark.parametrize("color", [(158, 191, 230), (255, 255, 255), (0, 0, 0), (0, 255, 0), (30, 20, 60)])
async def test_a_background_has_the_colour_that_it_was_given(bevy, color):
    await bevy.ok("gen_set_environment", background_color=[channel / 255 for channel in color])
    assert (await shoot(bevy))[MIDDLE].tolist() == pytest.approx(color, abs=4)


async def test_metal_mirrors_the_sky_above_and_the_ground_below(bevy):
    chrome = await ball(bevy, color=[1, 1, 1], metallic=1, roughness=0.1)
    assert chrome[MIDDLE[0] - 6, MIDDLE[1] + 12].mean() > chrome[MIDDLE[0] + 6, MIDDLE[1] + 12].mean() + 50
    await bevy.ok("gen_modify_entity", name="ball", color=[1, 0.78, 0.2])
    red, green, blue = (await shoot(bevy))[MIDDLE[0] - 6, MIDDLE[1] + 12]
    assert red > 190 and red > green + 20 and blue < 70, "gold, not olive"


async def test_a_glow_keeps_its_colour_and_blooms(bevy):
    await bevy.ok("gen_set_environment", background_color=[0, 0, 0])
    lava = await ball(bevy, color=[1, 0.3, 0], emissive=[5, 1.2, 0.1])
    red, green, blue = lava[MIDDLE]
    assert red > 235 and green < 190 and blue < 60, "orange, not peach"
    assert lava[MIDDLE[0], MIDDLE[1] + 34, 0] > 40
    await bevy.ok("gen_modify_entity", name="ball", emissive=[0, 0, 0], color=[1, 1, 1])
    assert (await shoot(bevy))[MIDDLE[0], MIDDLE[1] + 34, 0] < 15


async def test_a_model_s_strong_glow_blooms(bevy, tmp_path):
    glow = {"emissiveFactor": RED, "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}}
    await bevy.ok("gen_set_environment", background_color=[0, 0, 0])
    await bevy.ok("gen_set_camera", position=[0, 0, 5], look_at=[0, 0, 0])
    await bevy.ok("gen_load_gltf", path=write(tmp_path / "neon.gltf", poster() | {"materials": [glow]}))
    assert (await shoot(bevy))[MIDDLE[0], MIDDLE[1] + 34, 0] > 40


async def test_lamps_and_glowing_shapes_light_the_ground_at_night(bevy):
    await bevy.ok("gen_set_sky", preset="night")
    await bevy.ok("gen_set_camera", position=[0, 4, 8], look_at=[0, 0, 0])
    await cube(bevy, "ground", dimensions={"x": 40, "y": 0.01, "z": 40})
    dark = (await shoot(bevy))[MIDDLE]
    for tool, arguments in [
        ("gen_spawn_prop", {"kind": "lamp", "position": [2, 0]}),
        ("gen_spawn_primitive", {"name": "orb", "shape": "Sphere", "position": [2, 2, 0], "emissive": [4, 3, 1]}),
    ]:
        await bevy.ok(tool, arguments)
        assert (await shoot(bevy))[MIDDLE][0] > dark[0] + 60
        await bevy.ok("gen_undo")
    assert (await shoot(bevy))[MIDDLE].tolist() == dark.tolist()


async def test_land_runs_to_the_horizon_unless_it_would_hide_something(bevy):
    async def share_of_land(**more):
        picture = await shoot(bevy, **more)
        return (picture[..., 1] > picture[..., 2] + 15).mean()

    await bevy.ok("gen_add_terrain", size=[40, 40], height_scale=3, resolution=33)
    await bevy.ok("gen_set_camera", position=[0, 45, 45], look_at=[0, 0, 0])
    await bevy.ok("gen_set_sky")
    bounds = (await bevy.ok("gen_scene_info"))["bounds"]
    assert (await share_of_land(), bounds["size"][0]) == (1, 40)
    assert await share_of_land(camera_angle="top_down") < 0.8, "a map shows what there really is"
    await cube(bevy, position=[30, -5, 0], color=RED)
    assert where(await shoot(bevy), RED).any()
    await bevy.ok("gen_undo")
    await bevy.ok("gen_set_sky", horizon=False)
    assert await share_of_land() < 0.6


@pytest.mark.parametrize("resolution", [2, 33, 128])
def test_the_distant_land_meets_the_terrain_without_a_crack(resolution):
    terrain = Terrain(size=(60, 40), resolution=resolution, landform="mountains")
    land, own = distant_land(terrain), terrain_mesh(terrain).positions
    edges, uses = np.unique(np.sort(land.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0, return_counts=True)
    open_ends = land.positions[np.unique(edges[uses == 1])]
    rim = own[(np.abs(own[:, ::2]) == (30, 20)).any(axis=1)]
    assert sorted(open_ends[np.abs(open_ends[:, ::2]).max(axis=1) < 100].tolist()) == sorted(rim.tolist())
    assert (land.normals[:, 1] > 0).all()


async def test_a_cliff_has_detail_down_its_face_as_well_as_along_it(bevy):
    await bevy.ok(
        "gen_add_terrain", size=[60, 60], height_scale=30, landform="plateau", resolution=33, noise_type="flat"
    )
    await bevy.ok("gen_set_camera", position=[0, 13, 40], look_at=[0, 13, 0])
    face = (await shoot(bevy))[30:90, 50:110].mean(axis=2)
    down, along = (np.abs(np.diff(face, axis=axis)).mean() for axis in (0, 1))
    assert down > 1.5 and down > along / 2

"""Depth pictures, against known distances."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamemcp_bevy.engine.geometry.cameras import axes, pose, ray_direction
from gamemcp_bevy.engine.geometry.depth import depth_of, visible_triangles
from gamemcp_bevy.engine.geometry.rays import cast_ray
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.appearance import Shape
from tests.bevy.generating import box, floor
from tests.bevy.helpers import pixels

FROM_THE_FRONT = {"custom_position": [0, 0, 10], "custom_look_at": [0, 0, 0], "resolution": [101, 101]}


async def metres(client, **arguments):
    """The written picture, read back as its description says. NaN where it is empty."""
    reply = await client.call("gen_render_depth", {"add_noise": False, **arguments})
    assert Path(reply.value["path"]).read_bytes() == reply.media[0].data
    grey, (nearest, farthest) = pixels(reply.media[0].data)[..., 0], reply.value["depth_range"]
    return np.where(grey == 0, np.nan, nearest + (255 - grey) / 254 * (farthest - nearest))


async def test_a_ball_before_a_wall_is_curved_pixel_by_pixel(bevy):
    await box(bevy, "wall", [0, 0, -5.5], (10, 10, 1))
    await bevy.ok("gen_spawn_primitive", name="ball", shape="Sphere", dimensions={"radius": 2})
    depth = await metres(bevy, **FROM_THE_FRONT)
    slope = np.arange(20) / 50.5 * math.tan(math.radians(22.5))
    to_the_ball = (10 - np.sqrt(100 - 96 * (1 + slope**2))) / (1 + slope**2)
    assert depth[50, 50:70] == pytest.approx(to_the_ball, abs=0.05)
    assert depth[15, 15:85] == pytest.approx(15, abs=0.02)
    assert np.isnan(depth[0]).all()


async def test_the_planes_cut_off_what_is_outside_them(bevy):
    for name, z, side in (("near", 7, 1), ("middle", 0, 4), ("far", -10, 30)):
        await box(bevy, name, [0, 0, z - 0.05], (side, side, 0.1))
    depth = await metres(bevy, **FROM_THE_FRONT, near_plane=5, far_plane=15)
    assert depth[50, 50] == pytest.approx(10)
    assert np.isnan(depth[5, 5])


async def test_a_floor_that_passes_behind_the_camera_recedes_in_perspective(bevy):
    await floor(bevy, 100, 100, position=[0, -2, 0])
    depth = await metres(bevy, **FROM_THE_FRONT)
    rows = np.arange(60, 101)
    assert depth[rows, 50] == pytest.approx(2 / ((rows - 50) / 50.5 * math.tan(math.radians(22.5))), abs=0.15)


async def test_framed_angles_take_in_a_large_world_and_noise_is_slight(bevy):
    await box(bevy, "mesa", [0, 0, 0], (400, 100, 400))
    for angle in ("top_down", "front", "isometric"):
        clean = await metres(bevy, camera_angle=angle, resolution=[64, 48])
        assert np.nanmin(clean) > 200
    noisy = await metres(bevy, resolution=[64, 48], add_noise=True)
    assert 0 < np.nanmax(np.abs(noisy - clean)) < 0.03 * (np.nanmax(clean) - np.nanmin(clean))


async def test_refusals(bevy, tmp_path):
    assert (await bevy.fails("gen_render_depth"))["code"] == "nothing_in_view"
    await floor(bevy)
    assert "bevy.write" in (await bevy.fails("gen_render_depth", output_path=str(tmp_path / "d.png")))["message"]
    assert ".png" in (await bevy.fails("gen_render_depth", output_path="d.exe"))["message"]
    assert "custom" in (await bevy.fails("gen_render_depth", FROM_THE_FRONT, camera_angle="front"))["message"]


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_depth_agrees_with_rays(seed):
    random, world = np.random.default_rng(seed), World()
    with world.edit("scatter") as edit:
        for kind in ("Cuboid", "Cone", "Torus", "Wedge", "Plane"):
            place, turn, scale = (tuple(random.uniform(*limits, 3)) for limits in ((-3, 3), (0, 360), (1, 6)))
            edit.add(
                Entity(kind, Transform(position=place, rotation_degrees=turn, scale=scale)).having(Shape(kind=kind))
            )
    camera = pose(random.uniform(-4, 4, 3), (0, 0, 0), 80)
    depth = depth_of(visible_triangles(world, camera), camera, 8, 6, near=1e-4)
    for row, column in np.ndindex(depth.shape):
        direction = ray_direction(camera, column + 0.5, row + 0.5, 8, 6)
        hit = cast_ray(world, camera.position, direction)
        assert depth[row, column] == pytest.approx(hit.distance * (axes(camera)[2] @ direction) if hit else np.inf)

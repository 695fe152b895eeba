"""What Bevy draws, without a window."""

import math

import pytest

from gamemcp_bevy.shared.values import SHAPE_DIMENSIONS
from tests.bevy.helpers import BLUE, GREEN, HEIGHT, RED, WIDTH, centre, cube, engine_of, shoot, where


async def face_the_origin(bevy):
    """Gives the pixels that a metre spans at the origin."""
    await bevy.ok("gen_set_camera", position=[0, 0, 10], look_at=[0, 0, 0], fov_degrees=40)
    return HEIGHT / 2 / (10 * math.tan(math.radians(20)))


async def test_the_first_picture_is_readable_with_no_light_or_camera(bevy):
    await cube(bevy, color=RED, position=[300, 40, -70])
    picture = await shoot(bevy)
    red = where(picture, RED)
    assert 0.15 < red.mean() < 0.7
    assert centre(red) == pytest.approx((WIDTH / 2, HEIGHT / 2), abs=8)
    assert picture[~red].mean() > 100


async def test_a_cube_is_where_the_camera_says(bevy):
    metre = await face_the_origin(bevy)
    await cube(bevy, color=RED, position=[2, 1, 0], dimensions={"x": 2, "y": 2, "z": 0.01})
    red = where(await shoot(bevy), RED)
    assert centre(red) == pytest.approx((WIDTH / 2 + 2 * metre, HEIGHT / 2 - metre), abs=1)
    assert red.sum() == pytest.approx((2 * metre) ** 2, rel=0.1)


async def test_no_picture_is_stale(bevy):
    await face_the_origin(bevy)
    await cube(bevy, color=RED)
    for tool, arguments, shown in [
        ("gen_modify_entity", {"name": "cube", "color": GREEN}, [GREEN]),
        ("gen_undo", {}, [RED]),
        ("gen_modify_entity", {"name": "cube", "visible": False}, []),
        ("gen_modify_entity", {"name": "cube", "visible": True, "color": BLUE}, [BLUE]),
        ("gen_delete_entity", {"name": "cube"}, []),
        ("gen_undo", {}, [BLUE]),
    ]:
        await bevy.ok(tool, arguments)
        picture = await shoot(bevy, wait_frames=0)
        assert [color for color in (RED, GREEN, BLUE) if where(picture, color).any()] == shown


async def test_children_move_hide_and_leave_with_their_parent(bevy):
    metre = await face_the_origin(bevy)
    await cube(bevy, "parent", position=[-2, 0, 0])
    await cube(bevy, "child", color=RED, position=[0, 2, 0], parent="parent", dimensions={"z": 0.01})
    assert centre(where(await shoot(bevy), RED))[0] == pytest.approx(WIDTH / 2 - 2 * metre, abs=1)
    await bevy.ok("gen_modify_entity", name="parent", visible=False)
    assert not where(await shoot(bevy), RED).any()
    await bevy.ok("gen_modify_entity", name="child", parent="")
    await bevy.ok("gen_delete_entity", name="parent")
    assert centre(where(await shoot(bevy), RED))[0] == pytest.approx(WIDTH / 2, abs=1)


async def test_every_shape_is_drawn(bevy):
    metre = await face_the_origin(bevy)
    places = {shape: (2.2 * (i % 4) - 3.3, 2.2 * (i // 4) - 2.2) for i, shape in enumerate(SHAPE_DIMENSIONS)}
    look = {"color": RED, "rotation_degrees": [40, 20, 0], "scale": [0.7] * 3}
    shapes = [{"name": shape, "shape": shape, "position": [x, y, 0], **look} for shape, (x, y) in places.items()]
    await bevy.ok("gen_spawn_batch", entities=shapes)
    red = where(await shoot(bevy), RED)
    for shape, (x, y) in places.items():
        row, column = round(HEIGHT / 2 - y * metre), round(WIDTH / 2 + x * metre)
        assert red[row - 14 : row + 14, column - 14 : column + 14].sum() > 20, shape


@pytest.mark.parametrize("light_type", ["directional", "point", "spot"])
async def test_a_light_colours_what_it_shines_on(bevy, light_type):
    await face_the_origin(bevy)
    await cube(bevy, color=[1, 1, 1], dimensions={"x": 3, "y": 3})
    await bevy.ok("gen_set_environment", background_color=[0, 0, 0], ambient_light=0)
    await bevy.ok("gen_set_light", name="night", intensity=0, shadows=False)
    assert (await shoot(bevy)).max() < 15
    await bevy.ok("gen_set_light", name="lamp", light_type=light_type, color=GREEN, position=[0, 0, 3])
    assert where(await shoot(bevy), GREEN)[HEIGHT // 2, WIDTH // 2]


async def test_ambient_light_has_its_colour(bevy):
    await face_the_origin(bevy)
    await cube(bevy, color=[1, 1, 1])
    await bevy.ok("gen_set_light", name="night", intensity=0, shadows=False)
    await bevy.ok("gen_set_environment", ambient_light=1, ambient_color=RED)
    assert where(await shoot(bevy), RED)[HEIGHT // 2, WIDTH // 2]


async def test_the_environment_glow_and_transparency(bevy):
    await face_the_origin(bevy)
    await bevy.ok("gen_set_environment", background_color=BLUE)
    await cube(bevy, "glow", color=[0, 0, 0], emissive=GREEN, position=[0, 0, -2])
    await cube(bevy, "glass", color=[1, 1, 1, 0.02], scale=[2, 2, 1])
    picture = await shoot(bevy)
    assert where(picture, BLUE)[0, 0]
    assert where(picture, GREEN)[HEIGHT // 2, WIDTH // 2]


async def test_an_angle_frames_the_world_at_any_size(bevy):
    await cube(bevy, "north", color=RED, position=[0, 0, -3])
    await cube(bevy, "south", color=GREEN, position=[0, 0, 3])
    picture = await shoot(bevy, camera_angle="top_down", width=101, height=203)
    assert picture.shape == (203, 101, 3)
    assert centre(where(picture, RED))[1] < 60 < 140 < centre(where(picture, GREEN))[1]


async def test_equal_meshes_and_materials_are_shared_and_an_idle_engine_draws_nothing(bevy):
    cubes = [{"name": str(i), "shape": "Cuboid", "position": [i, 0, 0]} for i in range(50)]
    await bevy.ok("gen_spawn_batch", entities=cubes)
    await shoot(bevy)
    renderer = (await engine_of(bevy).request("status"))["renderer"]
    assert renderer["meshes_and_materials"] == 2
    await cube(bevy)
    assert (await engine_of(bevy).request("status"))["renderer"] == renderer


async def assert_each_shows(bevy, tool, name, changes):
    """Each change is made on top of those before it."""
    before = await shoot(bevy)
    for change in changes:
        await bevy.ok(tool, change, name=name)
        after = await shoot(bevy)
        assert (abs(after - before).max(axis=2) > 8).sum() > 10, change
        before = after


async def test_every_setting_of_a_material_shows(bevy):
    await face_the_origin(bevy)
    await bevy.ok("gen_spawn_primitive", name="ball", shape="Sphere", scale=[5, 5, 5], color=[0.6, 0.1, 0.1, 0.4])
    modes = [{"alpha_mode": mode} for mode in ("add", "multiply", "mask:0.3", "mask:0.5", "opaque")]
    others = [{"reflectance": 1}, {"roughness": 0.2}, {"metallic": 1}, {"emissive": GREEN}, {"unlit": True}]
    await assert_each_shows(bevy, "gen_modify_entity", "ball", modes + others)


async def test_every_setting_of_a_light_shows(bevy):
    await face_the_origin(bevy)
    await cube(bevy, "wall", dimensions={"x": 12, "y": 9, "z": 0.1})
    await cube(bevy, "obstacle", position=[0, 0, 1.5])
    await bevy.ok("gen_set_light", name="night", intensity=0, shadows=False)
    await bevy.ok("gen_set_light", name="lamp", light_type="spot", position=[1, 0, 4])
    changes = {"shadows": False, "outer_angle": 0.5, "inner_angle": 0.45, "direction": [0, 0.3, -1], "intensity": 9000}
    await assert_each_shows(bevy, "gen_set_light", "lamp", [*({k: v} for k, v in changes.items()), {"range": 3}])

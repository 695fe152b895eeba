"""Screenshot options, behaviours and landscape, as Bevy draws them."""

import numpy as np
import pytest

from tests.bevy.helpers import (
    BLUE,
    GREEN,
    HEIGHT,
    RED,
    WIDTH,
    centre,
    cube,
    document,
    need_renderer,
    pixels,
    shoot,
    where,
)

MIDDLE = (HEIGHT // 2, WIDTH // 2)


@pytest.fixture
async def facing_the_origin(bevy):
    await bevy.ok("gen_set_camera", position=[0, 0, 10], look_at=[0, 0, 0], fov_degrees=40)


@pytest.mark.usefixtures("facing_the_origin")
async def test_a_highlight_colours_a_family_in_one_picture_only(bevy):
    await cube(bevy, "cart", position=[-3, 0, 0])
    await cube(bevy, "wheel", parent="cart", position=[0, -2, 0])
    await cube(bevy, "other", position=[3, 0, 0])
    before = document(bevy)
    green = where(await shoot(bevy, highlight_entity="cart", highlight_color=GREEN), GREEN)
    assert centre(green) == pytest.approx((WIDTH / 2 - 49, HEIGHT / 2 + 16), abs=3)
    assert not where(await shoot(bevy), GREEN).any()
    assert document(bevy) == before


async def test_focus_finds_a_side_from_which_a_moving_entity_shows(bevy):
    await cube(bevy, "gem", color=GREEN)
    await bevy.ok("gen_add_behavior", entity="gem", behavior={"type": "orbit", "radius": 200, "speed": 0})
    await cube(bevy, "wall", position=[200, 0, 1], dimensions={"x": 40, "y": 40, "z": 0.2})
    picture = await shoot(bevy, camera_angle="entity_focus", highlight_entity="gem", highlight_color=[0, 0, 0, 0])
    assert where(picture, GREEN).mean() > 0.08
    assert where(picture, GREEN)[MIDDLE]
    await bevy.ok("gen_set_light", name="lamp", light_type="point", position=[0, 50, 0], shadows=False)
    assert where(await shoot(bevy, camera_angle="entity_focus", highlight_entity="lamp"), RED)[MIDDLE]


@pytest.mark.usefixtures("facing_the_origin")
async def test_annotations_name_what_is_in_view(bevy):
    await cube(bevy, "café", color=RED, position=[-2, 1, 0])
    await cube(bevy, "wall", position=[2, 0, 0], scale=[3, 3, 1])
    await cube(bevy, "behind_the_wall", position=[2.5, 0, -3])
    await cube(bevy, "behind_the_camera", position=[0, 0, 20])
    plain = await shoot(bevy)
    reply = await bevy.call("gen_screenshot", width=WIDTH, height=HEIGHT, include_annotations=True)
    wall, cafe = reply.value["annotations"]
    assert (wall["name"], cafe["name"]) == ("wall", "café")
    assert cafe["pixel"] == pytest.approx(centre(where(plain, RED)), abs=2)
    assert (pixels(reply.media[0].data) != plain).any(axis=2).sum() > 500


@pytest.mark.usefixtures("facing_the_origin")
async def test_a_mesh_shows_from_its_front_unless_it_is_double_sided(bevy):
    clockwise = {"vertices": [[-2, -2, 0], [0, 2, 0], [2, -2, 0]], "indices": [0, 1, 2], "color": RED}
    await bevy.ok("gen_spawn_mesh", clockwise, name="back")
    assert not where(await shoot(bevy), RED).any()
    await bevy.ok("gen_modify_entity", name="back", double_sided=True)
    lit = await shoot(bevy)
    assert where(lit, RED)[MIDDLE]
    await bevy.ok("gen_delete_entity", name="back")
    await bevy.ok("gen_spawn_mesh", clockwise, name="shaded", double_sided=True, normals=[[0, 1, 0]] * 3)
    assert (await shoot(bevy))[MIDDLE][0] < lit[MIDDLE][0] - 20


@pytest.mark.usefixtures("facing_the_origin")
async def test_a_behaviour_moves_with_waited_frames_and_not_while_paused(bevy):
    async def metres(**more):
        return (centre(where(await shoot(bevy, **more), RED))[0] - WIDTH / 2) / 16.5

    await cube(bevy, color=RED, dimensions={"z": 0.01})
    walk = {"type": "path_follow", "waypoints": [[-3, 0, 0], [3, 0, 0]], "mode": "once"}
    await bevy.ok("gen_add_behavior", entity="cube", behavior=walk)
    assert await metres(wait_frames=30) == pytest.approx(-2, abs=0.1)
    await bevy.ok("gen_pause_behaviors", paused=True)
    assert (await bevy.ok("gen_list_behaviors"))["paused"]
    assert await metres(wait_frames=600) == pytest.approx(-2, abs=0.1)
    await bevy.ok("gen_pause_behaviors", paused=False)
    assert await metres(wait_frames=120) == pytest.approx(2, abs=0.1)
    await bevy.ok("gen_remove_behavior", entity="cube")
    assert await metres() == pytest.approx(0, abs=0.1)


async def test_the_sky_shows_in_the_first_picture_with_its_sun_where_it_was_put(bevy):
    await bevy.ok("gen_set_camera", position=[0, 0, 0], look_at=[10, 2, 0])
    await bevy.ok("gen_set_sky", preset="night", sun_azimuth=100, sun_altitude=11.3)
    night = await shoot(bevy)
    assert night.mean() < 100
    assert np.median(np.argwhere(night.min(axis=2) > 190), axis=0) == pytest.approx((HEIGHT / 2, WIDTH / 2 + 25), abs=2)
    await bevy.ok("gen_set_sky", preset="sunset")
    red, _, blue = (await shoot(bevy))[HEIGHT - 30].mean(axis=0)
    assert red > blue + 40
    await bevy.ok("gen_set_environment", background_color=GREEN)
    assert where(await shoot(bevy), GREEN).all()


@pytest.mark.usefixtures("facing_the_origin")
async def test_fog_hides_what_is_far_but_not_an_overview(bevy):
    await cube(bevy, color=RED)
    await bevy.ok("gen_set_sky", fog_color="#00f", fog_start=0, fog_end=1)
    assert where(await shoot(bevy), BLUE)[MIDDLE]
    assert where(await shoot(bevy, camera_angle="front"), RED)[MIDDLE]


async def test_an_island_stands_in_water_that_moves_at_its_speed(bevy):
    await bevy.ok("gen_add_terrain", landform="island", resolution=32, height_scale=8)
    await bevy.ok("gen_add_water", size=[2000, 2000], color="#0000ff", wave_height=1)
    await bevy.ok("gen_set_camera", position=[0, 70, 90], look_at=[0, 0, 0])
    picture = await shoot(bevy)
    assert picture[MIDDLE].argmax() == 1
    assert picture[-1, 0].argmax() == 2
    assert np.abs(await shoot(bevy, wait_frames=60) - picture).max() > 10
    await bevy.ok("gen_add_water", name="water", size=[2000, 2000], color="#ff0000", wave_speed=0)
    still = await shoot(bevy)
    assert where(still, RED)[-1, 0]
    assert (await shoot(bevy, wait_frames=60) == still).all()
    await bevy.ok("gen_delete_entity", name="water")
    assert not where(await shoot(bevy), RED).any()


async def test_an_empty_world_can_be_annotated(bevy):
    need_renderer()
    assert (await bevy.ok("gen_screenshot", width=WIDTH, height=HEIGHT, include_annotations=True))["annotations"] == []

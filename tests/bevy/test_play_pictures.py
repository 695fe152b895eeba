"""Signs and the screen's UI, in pictures and as laid out."""

import importlib.resources
import io

import numpy as np
import pytest
from PIL import Image

from gamemcp.testing import connect
from gamemcp_bevy.engine.geometry.lettering import font, missing_characters, wrap
from gamemcp_bevy.engine.geometry.parts import parts_of
from gamemcp_bevy.engine.sim.overlay import NOTICES, OVERLAY, still_overlay
from gamemcp_bevy.engine.view.cards import draw_card
from gamemcp_bevy.engine.view.layout import Layout
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.shared.tools.interface import Notification
from tests.bevy.helpers import (
    BLUE,
    GREEN,
    HEIGHT,
    RED,
    WIDTH,
    centre,
    need_renderer,
    pixels,
    shoot,
    stored_world,
    where,
)
from tests.bevy.playing import Window, body, box, hold, level, needs_physics, wait

FRONT = {"position": [0, 0, 4], "look_at": [0, 0, 0]}


def laid_out(bevy, notices=(), **camera):
    """What an 800 x 600 picture would carry, by its text."""
    pose = Camera(**FRONT | camera)
    layout = Layout((800, 600), pose)
    layout.add(still_overlay(stored_world(bevy), {}, pose), list(notices), None)
    return {placed.card.text: placed for placed in layout.placed}


def middle(placed):
    return placed.left + placed.width / 2, placed.top + placed.height / 2


def sign_texture(client, name):
    world = stored_world(client)
    return Image.open(io.BytesIO(parts_of(world, world.entities[name])[0].surface.texture))


async def test_the_hud_labels_tooltips_and_notifications_are_in_a_screenshot(bevy):
    await bevy.ok("gen_set_environment", background_color=[0.2, 0.2, 0.2])
    await bevy.ok("gen_set_camera", FRONT)
    await box(bevy, "crate", [0, 0, 0])
    await bevy.ok("gen_add_hud", element_type="text", initial_value="Щит", color="#f00", position="bottom-right")
    await bevy.ok("gen_add_label", entity_id="crate", text="Été", color="#0f0", offset_y=0.1)
    await bevy.ok("gen_add_notification", text="Hey", color="#00f", position="center", duration=3000)
    picture = await shoot(bevy)
    assert centre(where(picture, RED)) == pytest.approx((125, 95), abs=10)
    assert centre(where(picture, GREEN)) == pytest.approx((80, 25), abs=8)
    assert centre(where(picture, BLUE)) == pytest.approx((80, 86), abs=8)
    await bevy.ok("gen_delete_entity", name="Hud_text")
    assert not where(await shoot(bevy), RED).any()
    await bevy.ok("gen_add_tooltip", entity_id="crate", text="Open", color="#f00", range=4, style="screen_bottom")
    assert centre(where(await shoot(bevy), RED)) == pytest.approx((80, 96), abs=8)


async def test_a_billboard_faces_each_camera_and_a_turned_sign_does_not(bevy):
    await bevy.ok("gen_set_environment", background_color=[0.2, 0.2, 0.2])
    await bevy.ok("gen_add_sign", position=[0, 0.7, 0], text="Привет", font_size=40, background_color="#f00")
    await bevy.ok("gen_add_sign", position=[0, -0.7, 0], text="Crème", font_size=40, color="#0f0", rotation=[0, 90, 0])
    seen = []
    for position in ([0, 0, 4], [-4, 0, 0]):
        await bevy.ok("gen_set_camera", position=position)
        picture = await shoot(bevy)
        seen.append([where(picture, color).sum() for color in (RED, GREEN)])
    (front_red, front_green), (side_red, side_green) = seen
    assert front_red == pytest.approx(side_red, rel=0.05) and front_red > 1_000
    assert front_green < 10 < 100 < side_green


@needs_physics
async def test_a_playtest_takes_pictures_of_its_own_moments_and_live_play_shows_in_screenshots(bevy):
    need_renderer()
    await level(bevy, side=8, camera_mode="first_person")
    await bevy.ok("gen_set_environment", background_color=[0.2, 0.2, 0.2])
    await box(bevy, "gem", [0, 1.6, -2], color=GREEN)
    await bevy.ok("gen_add_collectible", entity_id="gem", pickup_effect="none")
    await bevy.ok("gen_add_hud", element_type="score", color="#f00")
    script = [{"action": "screenshot"}, hold("W", 0.3), wait(0.1), {"action": "screenshot", "camera_angle": "top_down"}]
    reply = await bevy.call("gen_playtest", steps=script, width=WIDTH, height=HEIGHT, screenshot_at_end=True)
    before, above, after = (pixels(image.data) for image in reply.media)
    assert where(before, GREEN).any() and not where(after, GREEN).any()
    assert where(before, RED).sum() > where(after, RED).sum() > 0, "a 1 takes less ink than a 0"
    assert above[5, 150].sum() > before[5, 150].sum() + 100, "from above, the ground fills the sky's place"
    await body(bevy, "gem 2", [0, 1.6, -3], gravity_scale=-1)
    await bevy.ok("gen_modify_batch", entities=[{"name": "gem", "visible": False}, {"name": "gem 2", "color": GREEN}])
    await bevy.ok("gen_play")
    assert centre(where(await shoot(bevy, wait_frames=27), GREEN))[1] < 35
    await bevy.ok("gen_play", action="reset")
    assert centre(where(await shoot(bevy), GREEN)) == pytest.approx((WIDTH / 2, HEIGHT / 2), abs=30)


def test_the_default_font_has_accented_latin_and_cyrillic_and_lines_wrap():
    assert missing_characters("éèçñøßŁőșğ ЖЩЯёїєў e\u0301 雪") == "雪"
    lines = wrap("one two three\r\n" + "x" * 40, 20, 100)
    assert lines[:2] == ["one two", "three"] and "".join(lines[2:]) == "x" * 40
    assert all(font(20).getlength(line) <= 100 for line in lines)


async def test_a_sign_grows_with_its_font_and_wraps_at_its_width(bevy):
    sizes = []
    for options in ({}, {"font_size": 48}, {"max_width": 1.5}, {"text": "W" * 2000, "font_size": 1}):
        sign = await bevy.ok("gen_add_sign", {"position": [0, 0, 0], "text": "Beware of the dog", **options})
        sizes.append((await bevy.ok("gen_entity_info", name=sign["name"]))["world_bounds"]["size"][:2])
    plain, large, wrapped, _ = sizes
    assert large == pytest.approx([2 * side for side in plain], rel=0.01)
    assert wrapped[0] <= 1.75 < plain[0] and wrapped[1] > 1.5 * plain[1]
    assert max(sign_texture(bevy, sign["name"]).size) <= 4_096


async def test_a_setting_picks_the_font_and_a_bad_one_is_named(bevy, tmp_path):
    italic = importlib.resources.files("fontpkg_open_sans") / "files" / "OpenSans-Italic[wdth,wght].ttf"
    (file := tmp_path / "police à moi.TTF").write_bytes(b"not a font")
    sign = {"position": [0, 0, 0], "text": "Ж" * 20, "name": "sign"}
    async with connect(tmp_path / "home", only=["bevy"], settings={"bevy.font": str(file)}) as other:
        assert f"bevy.font names {file}" in (await other.fails("gen_add_sign", sign))["message"]
        file.write_bytes(italic.read_bytes())
        widths = []
        for client in (bevy, other):
            await client.ok("gen_add_sign", sign)
            widths.append((await client.ok("gen_entity_info", name="sign"))["world_bounds"]["size"][0])
    assert widths[1] < 0.95 * widths[0]


async def test_hud_elements_take_their_corners_stack_and_are_replaced_by_id(bevy):
    corners = {
        "top-left": (0, 0), "center-top": (1, 0), "top-right": (2, 0),
        "bottom-left": (0, 2), "center-bottom": (1, 2), "bottom-right": (2, 2),
    }  # fmt: skip
    for corner in corners:
        await bevy.ok("gen_add_hud", element_type="text", position=corner, initial_value=corner)
    await bevy.ok("gen_add_hud", element_type="score", label="Gold", id="gold")
    await bevy.ok("gen_add_hud", element_type="health", label="HP:")
    await bevy.ok("gen_add_hud", element_type="timer", initial_value="90", id="gold", font_size=36)
    cards = laid_out(bevy)
    assert {name: (middle(cards[name])[0] // 267, middle(cards[name])[1] // 200) for name in corners} == corners
    first, second, third = cards["top-left"], cards["1:30"], cards["HP: 100"]
    assert first.top + first.height < second.top < second.top + second.height < third.top
    assert (len(cards), second.height > 1.8 * first.height, third.card.bar) == (8, True, 1)


async def test_a_label_floats_above_its_entity_within_its_distance(bevy):
    await box(bevy, "crate", [1, 0, 0])
    await bevy.ok(
        "gen_add_label", entity_id="crate", text="Crate", offset_y=0.25, visible_distance=6, background_color="#00f"
    )
    label = laid_out(bevy)["Crate"]
    pixels_a_metre = 300 / np.tan(np.radians(22.5)) / 4
    assert (middle(label)[0], label.top + label.height) == pytest.approx(
        (400 + pixels_a_metre, 300 - 0.75 * pixels_a_metre), abs=1
    )
    assert draw_card(label.card).getpixel((4, 10)) == (0, 0, 255, 255)
    assert not laid_out(bevy, position=[0, 0, 7])
    await bevy.ok("gen_add_label", entity_id="crate", text="Crate", font_size=32)
    assert laid_out(bevy)["Crate"].width == pytest.approx(2 * label.width, rel=0.1)
    assert not laid_out(bevy, look_at=[0, 0, 9])


async def test_a_tooltip_takes_the_place_of_its_style(bevy):
    await box(bevy, "crate", [0, 0.4, 2], (0.4, 1, 0.4))
    heights = []
    for style in ("floating", "screen_center", "screen_bottom"):
        await bevy.ok("gen_add_tooltip", entity_id="crate", text="Tip", style=style, trigger="look_at")
        heights.append(middle(laid_out(bevy, fov_degrees=90)["Tip"])[1])
    assert heights == pytest.approx([110, 315, 575], abs=10)
    assert not laid_out(bevy, look_at=[3, 0, 0])


async def test_each_style_position_and_icon_of_a_notification_differs(bevy):
    def shown(**options):
        return laid_out(bevy, [Notification(text="Done", **options)])["Done"]

    assert [middle(shown(position=position))[1] // 200 for position in ("top", "center", "bottom")] == [0, 1, 2]
    assert shown(style="banner").width == 800 > shown(style="achievement").width > shown().width
    icons = ("none", "star", "coin", "key", "heart", "warning")
    assert len({draw_card(shown(icon=icon).card).tobytes() for icon in icons}) == len(icons)


@needs_physics
async def test_a_notification_sounds_once_and_lasts_its_duration_and_walls_hide_labels(bevy):
    await level(bevy)
    await box(bevy, "wall", [0, 5, -3], (4, 10, 1))
    for name, x in (("hidden", 0), ("seen", 6)):
        await bevy.ok("gen_add_npc", name=name, position=[x, 0, -5])
    window = Window(bevy)
    window.session.notify(Notification(text="Hi", duration=100, sound="coin"))
    first, second = window.run(), window.run()
    assert (len(first.extras["sounds"]), "sounds" in second.extras, len(second.extras[NOTICES])) == (1, False, 1)
    assert [label.text for label, _ in second.extras[OVERLAY].labels] == ["seen"]
    window.session.reset()
    assert window.run(101).extras[NOTICES] == []

"""The exported page, in a real browser."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest

from gamemcp_bevy.engine.formats.html.page import THREE_VERSION
from gamemcp_bevy.engine.geometry.behaviors import posed_entities, posed_matrix
from tests.bevy.browser import run_in_page, status_without_three
from tests.bevy.gltf_files import poster, puppet, write
from tests.bevy.helpers import BLUE, GREEN, RED, centre, cube, pixels, stored_world, where
from tests.support import ROOT

MARKUP = "</script><img src=x onerror=\"window.ran=1\"> <!-- $title ${1} `é` '剣'"
MOMENTS = [0, 0.4, 2.7, 11.3]
ROUTE = [[0, 0, 0], [3, 1, 0], [3, 1, 0], [3, 0, 4]]
BEHAVIORS = {
    "__proto__": [{"type": "orbit", "center": "orbit", "radius": 2, "axis": [1, 0, 0], "phase": 30}],
    "orbit": [
        {"type": "bob", "axis": [1, 1, 0], "phase": 45},
        {"type": "orbit", "center_point": [1, 2, 3], "tilt": 20},
    ],
    "spin": [{"type": "spin", "axis": [1, 2, 3], "speed": -50}, {"type": "pulse", "max_scale": 2}],
    "gaze": [{"type": "look_at", "target": "orbit"}],
    "bounce": [{"type": "bounce", "surface_y": 1}],
    "forever": [{"type": "bounce", "damping": 1}],
    **{
        mode: [{"type": "path_follow", "waypoints": ROUTE, "mode": mode, "orient_to_path": True}]
        for mode in ("loop", "ping_pong", "once")
    },
}
PROBE = """
const { renderer, camera, controls, draw, entity } = viewer, canvas = renderer.domElement;
const frame = () => new Promise(requestAnimationFrame);
const spinning = entity("spin").quaternion.x;
while (entity("spin").quaternion.x === spinning) await frame();
renderer.setAnimationLoop(null);
const poses = MOMENTS.map((seconds) => (draw(seconds), NAMES.map((name) => entity(name).matrixWorld.toArray())));
const picture = canvas.toDataURL().split(",")[1];
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
const middle = { clientX: innerWidth / 2, clientY: innerHeight / 2, bubbles: true, pointerId: 1, pointerType: "mouse" };
canvas.dispatchEvent(new MouseEvent("click", middle));
canvas.setPointerCapture = () => {};
canvas.dispatchEvent(new PointerEvent("pointerdown", middle));
canvas.dispatchEvent(new PointerEvent("pointermove", { ...middle, clientX: 0 }));
controls.update();
const bone = [0.25, 1.5].map((seconds) => (draw(seconds), viewer.scene.getObjectByName("bone").position.x));
return {
  bone, hasMap: Boolean(viewer.scene.getObjectByName("sheet").material.aoMap),
  poses, picture, camera: camera.position.toArray(), title: document.title, clicked: texts("#status"),
  signs: texts("#signs li"), labels: texts(".label"), injected: Boolean(window.ran || document.images.length),
};
"""


@pytest.fixture(scope="module")
async def shown(bevy_server, tmp_path_factory):
    """The world, and what one visit to its page found."""
    bevy, folder = bevy_server, tmp_path_factory.mktemp("page")
    bumpy = poster()
    bumpy["materials"][0]["occlusionTexture"] = {"index": 0}
    await cube(bevy, MARKUP, color=GREEN)
    await bevy.ok("gen_load_gltf", path=write(folder / "poster.gltf", bumpy), position=[2, 0, 0])
    await bevy.ok("gen_load_gltf", path=write(folder / "puppet.gltf", puppet()), position=[0, 0, 50], animation="Run")
    await bevy.ok("gen_add_sign", position=[-2, 0, 0], text=MARKUP, font_size=4)
    await bevy.ok("gen_add_label", entity_id="poster", text=MARKUP)
    await bevy.ok("gen_set_camera", position=[0, 0, 8], look_at=[0, 0, 0])
    await bevy.ok("gen_set_sky", preset="overcast")
    for kind in ("point", "spot"):
        await bevy.ok("gen_set_light", name=kind, light_type=kind, shadows=False)
    await cube(bevy, "stage", position=[0, 0, 50], rotation_degrees=[10, 20, 30], scale=[2, 2, 2])
    for name in BEHAVIORS:
        await cube(bevy, name, parent="spin" if name == "gaze" else "stage", rotation_degrees=[5, 0, 40])
    for name, behaviors in BEHAVIORS.items():
        for behavior in behaviors:
            await bevy.ok("gen_add_behavior", entity=name, behavior=behavior)
    await bevy.ok("gen_save_world", name="R&amp;D $data")
    page = Path((await bevy.ok("gen_export_html"))["path"])
    constants = f"const MOMENTS = {MOMENTS}, NAMES = {json.dumps(list(BEHAVIORS))};"
    return stored_world(bevy), run_in_page(page, constants + PROBE, folder / "profile")


async def test_the_world_is_drawn_with_its_textures(shown):
    picture = pixels(base64.b64decode(shown[1]["picture"]))
    height, width, _ = picture.shape
    assert centre(where(picture, GREEN)) == pytest.approx((width / 2, height / 2), abs=3)
    (red_x, red_y), (_, blue_y) = centre(where(picture, RED)), centre(where(picture, BLUE))
    assert red_x > width / 2 and red_y < height / 2 < blue_y


async def test_behaviours_move_as_they_do_in_the_engine(shown):
    world, found = shown
    for seconds, matrices in zip(MOMENTS, found["poses"], strict=True):
        posed = posed_entities(world, seconds)
        for name, matrix in zip(BEHAVIORS, matrices, strict=True):
            assert np.allclose(np.reshape(matrix, (4, 4)).T, posed_matrix(world, posed, name), atol=1e-5), (
                name,
                seconds,
            )


async def test_models_have_their_clips_and_maps(shown):
    assert (shown[1]["bone"], shown[1]["hasMap"]) == ([1, 2], True)


async def test_the_page_says_so_when_three_js_cannot_be_fetched(bevy, tmp_path):
    await cube(bevy)
    status = status_without_three(Path((await bevy.ok("gen_export_html", path="alone.html"))["path"]), tmp_path)
    assert "three.js, which could not be fetched from http://127.0.0.1" in status


async def test_dragging_orbits_the_camera(shown):
    x, y, z = shown[1]["camera"]
    assert x > 0.1 and np.linalg.norm([x, y, z]) == pytest.approx(8)


async def test_names_and_texts_stay_text(shown):
    found = shown[1]
    assert found["clicked"] == found["signs"] == found["labels"] == [MARKUP]
    assert (found["title"], found["injected"]) == ("R&amp;D $data", False)


def test_the_page_names_the_three_js_that_is_tested():
    assert json.loads((ROOT / "tests" / "package.json").read_bytes())["dependencies"]["three"] == THREE_VERSION

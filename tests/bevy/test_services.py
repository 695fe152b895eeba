"""The asset tools and the preview, against stand-in servers."""

import base64
import io
import json
from pathlib import Path

import anyio
import pytest
from PIL import Image

from gamemcp import ToolError
from gamemcp.testing import connect
from gamemcp_bevy.server.services.checks import check_servers
from gamemcp_bevy.server.services.http import MAX_PICTURE_BYTES, service
from gamemcp_bevy.server.tools import assets
from gamemcp_bevy.shared.settings import BevySettings
from tests.bevy.generating import box
from tests.bevy.helpers import document, pixels
from tests.bevy.servers import HANG_UP, STALL, ComfyUI, ModelServer
from tests.support import eventually, run_cli

SWORD = {"prompt": 'une épée "brisée"', "name": "sword"}
CRASH = {"status_str": "error", "messages": [["execution_error", {"exception_message": "Out of memory."}]]}


@pytest.fixture(scope="module")
def servers():
    with ModelServer().running() as maker, ComfyUI().running() as comfy:
        yield maker, comfy


@pytest.fixture(scope="module")
def bevy_settings(servers):
    maker, comfy = servers
    return {"bevy.asset_server_url": maker.url + "/", "bevy.comfyui_url": comfy.url.removeprefix("http://")}


@pytest.fixture
def maker(servers):
    servers[0].reset()
    return servers[0]


@pytest.fixture
def comfy(servers):
    servers[1].reset()
    return servers[1]


@pytest.fixture
def picture(tmp_path):
    Image.linear_gradient("L").resize((100, 70)).save(tmp_path / "croquis é.png")
    return tmp_path / "croquis é.png"


async def outcome(client, task):
    return await client.ok("gen_asset_status", task_id=task["task_id"], wait_seconds=60)


async def test_a_finished_mesh_is_spawned_as_one_undo_step(bevy, maker, picture):
    maker.finished = False
    more = {"position": [5, 0, 0], "scale": 2, "model": "step1x", "quality": "high", "pbr": False}
    task = await bevy.ok("gen_generate_asset", SWORD, reference_image=str(picture), **more)
    assert base64.b64decode(maker.order.pop("reference_image")) == picture.read_bytes()
    sent = {"type": "mesh", "output_format": "glb", "model": "step1x", "quality": "high", "pbr": False}
    assert maker.order == sent | {"prompt": SWORD["prompt"]}
    await eventually(lambda: len(maker.paths("/status")) > 1)
    listed = (await bevy.ok("gen_list_assets"))["tasks"][0]
    assert (listed["task_id"], listed["status"], listed["progress"]) == (task["task_id"], "generating", 0.4)
    assert document(bevy)["entities"] == {}
    maker.finished = True
    assert (await outcome(bevy, task))["status"] == "complete"
    bounds = (await bevy.ok("gen_entity_info", name="sword"))["world_bounds"]
    assert (bounds["min"], bounds["max"]) == ([4, -2, -3], [6, 2, 3])
    await bevy.ok("gen_undo")
    assert document(bevy)["entities"] == {}


async def test_a_name_is_checked_first_and_changed_if_it_is_taken_meanwhile(bevy, maker):
    maker.finished = False
    task = await bevy.ok("gen_generate_asset", SWORD)
    await box(bevy, "sword", [0, 0, 0])
    assert (await bevy.fails("gen_generate_asset", SWORD))["code"] == "duplicate_name"
    maker.finished = True
    assert (await outcome(bevy, task))["entity"] == "sword_2"
    assert len(maker.paths("/generate")) == 1


async def test_cancelling_the_job_tells_the_server(bevy, maker):
    maker.finished = False
    task = await bevy.ok("gen_generate_asset", SWORD)
    await eventually(lambda: maker.paths("/status"))
    await bevy.ok("job_cancel", job_id=task["task_id"])
    assert (await outcome(bevy, task))["status"] == "cancelled"
    await eventually(lambda: maker.paths("/cancel"))


async def test_a_mesh_that_takes_too_long_is_given_up_and_the_server_is_told(bevy, maker, monkeypatch):
    monkeypatch.setattr(assets, "_GENERATION_SECONDS", 0.5)
    maker.finished = False
    ended = await outcome(bevy, await bevy.ok("gen_generate_asset", SWORD))
    assert (ended["status"], "within 0.5 s" in json.dumps(ended)) == ("failed", True), ended
    await eventually(lambda: maker.paths("/cancel"))


async def test_only_so_many_meshes_are_made_at_once(bevy, maker, monkeypatch):
    monkeypatch.setattr(assets, "MAX_RUNNING_TASKS", 1)
    maker.finished = False
    first = await bevy.ok("gen_generate_asset", SWORD)
    assert (await bevy.fails("gen_generate_asset", SWORD, name="spare"))["code"] == "too_many_tasks"
    maker.finished = True
    assert (await outcome(bevy, first))["status"] == "complete"
    assert len(maker.paths("/generate")) == 1


async def test_a_few_missed_polls_are_forgiven(bevy, maker):
    maker.faults = {"/status": [HANG_UP, (503, b"busy"), (200, b"{")]}
    assert (await outcome(bevy, await bevy.ok("gen_generate_asset", SWORD)))["status"] == "complete"


@pytest.mark.parametrize(
    ("path", "reply", "words"),
    [
        ("/health", (200, {"status": "loading"}), "'loading'"),
        ("/health", HANG_UP, "cannot be reached"),
        ("/generate", (200, b"<html>"), "unexpected answer"),
        ("/generate", (200, {"task_id": None}), "task_id"),
        ("/generate", (200, b" " * 5_000_000), "more than 4 MB"),
        ("/generate", (500, b"no GPU"), "HTTP 500: no GPU"),
        ("/status", (200, {"status": "failed", "error": "out of memory"}), "out of memory"),
        ("/status", (200, {"status": "dancing"}), "unexpected answer"),
        ("/status", (404, b""), "HTTP 404"),
        ("/result", (200, b"glTF but not really"), "cannot be used"),
        ("/result", (200, b"glTF", ("Content-Length", 2**28 + 1)), "more than 256 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_failing_asset_server_is_reported_and_nothing_is_spawned(bevy, maker, path, reply, words):
    maker.faults = {path: [reply] * 4}
    started = await bevy.call("gen_generate_asset", SWORD)
    assert words in (started.value["message"] if started.is_error else (await outcome(bevy, started.value))["error"])
    assert document(bevy)["entities"] == {}
    assert len(maker.paths("/generate")) <= 1


async def test_only_a_picture_is_ever_sent(bevy, maker, comfy, tmp_path):
    (tmp_path / "notes.png").write_text("private")
    Image.new("1", (8000, 8000)).save(tmp_path / "vast.png")
    with (tmp_path / "long.png").open("wb") as long:
        long.truncate(MAX_PICTURE_BYTES + 1)
    codes = {"notes.png": "invalid_picture", "vast.png": "invalid_picture", "long.png": "too_large"}
    for name, code in (codes | {"absent.png": "file_not_found"}).items():
        assert (await bevy.fails("gen_generate_asset", SWORD, reference_image=str(tmp_path / name)))["code"] == code
        assert (await bevy.fails("gen_preview_world", prompt="x", depth_map_path=str(tmp_path / name)))["code"] == code
    assert maker.requests == comfy.paths("/upload") == []


async def test_the_command_line_waits_for_the_mesh(home, maker):
    arguments = ["call", "gen_generate_asset", json.dumps(SWORD), "--only", "bevy"]
    done = await anyio.to_thread.run_sync(run_cli, home, *arguments, f"--set=bevy.asset_server_url={maker.url}")
    assert Path(json.loads(done.stdout.splitlines()[0])["path"]).read_bytes().startswith(b"glTF"), done.stderr


async def test_a_preview_is_painted_over_the_worlds_own_depth(bevy, comfy):
    await box(bevy, "hut", [0, 0, 0])
    comfy.faults = {"/history": [(200, {})] * 2}
    reply = await bevy.call("gen_preview_world", prompt="a hut", style_preset="watercolor", negative_prompt="blur")
    assert Path(reply.value["path"]).read_bytes() == reply.media[0].data
    painted, depth = pixels(reply.media[0].data), pixels(Path(reply.value["depth_map_used"]).read_bytes())
    assert depth.max() == 255
    assert (painted == depth * (1, 0, 0)).all()
    wanted, unwanted = (inputs["text"] for inputs in comfy.inputs("CLIPTextEncode"))
    assert (wanted[:18], unwanted) == ("a hut, watercolour", "blur")
    assert comfy.inputs("ControlNetLoader") == [{"control_net_name": "SD15_Depth.pth"}]


@pytest.mark.parametrize(("mode", "kind"), [("L", "PNG"), ("CMYK", "JPEG")])
async def test_a_preview_takes_a_given_depth_picture_and_path(bevy, comfy, picture, mode, kind):
    Image.new(mode, (100, 70)).save(picture, kind)
    result = await bevy.ok("gen_preview_world", prompt="x", depth_map_path=str(picture), output_path="idées/a.png")
    assert Image.open(io.BytesIO(Path(result["path"]).read_bytes())).size == (100, 70)
    assert comfy.inputs("EmptyLatentImage") == [{"width": 96, "height": 72, "batch_size": 1}]


@pytest.mark.parametrize(
    ("path", "reply", "words"),
    [
        ("/models/controlnet", (200, ["canny.pth"]), "no depth model in models/controlnet, which holds: canny.pth"),
        ("/models", (200, b"<html>"), "unexpected answer"),
        ("/upload", (500, b"disk full"), "disk full"),
        ("/prompt", (400, {"error": {"message": "Value not in list"}}), "Value not in list"),
        ("/history", (200, {"p1": {"outputs": {}, "status": CRASH}}), "Out of memory."),
        ("/history", (200, {"p1": {"outputs": {}}}), "without a picture"),
        ("/history", HANG_UP, "cannot be reached"),
        ("/view", (200, b"\x89PNG\r\n\x1a\ncut"), "not a picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_failing_comfyui_is_reported_and_nothing_is_written(bevy, comfy, picture, path, reply, words):
    comfy.faults = {path: [reply] * 4}
    error = await bevy.fails("gen_preview_world", prompt="x", depth_map_path=str(picture), output_path="failed.png")
    assert words in error["message"]
    assert not (bevy.runtime.game("bevy").host.workspace / "failed.png").exists()


async def test_a_cancelled_preview_leaves_comfyuis_queue(bevy, comfy, picture):
    comfy.finished = False
    arguments = {"prompt": "x", "depth_map_path": str(picture)}
    job = await bevy.ok("games_call_tool", {"tool": "gen_preview_world", "arguments": arguments, "async": True})
    await eventually(lambda: comfy.paths("/history"))
    await bevy.ok("job_cancel", job_id=job["job_id"])
    await eventually(lambda: comfy.paths("/queue"))
    assert json.loads(dict(comfy.requests)["/queue"]) == {"delete": ["p1"]}


async def test_a_slow_server_is_given_up_on(home, maker, comfy):
    maker.faults, comfy.faults = {"/": [STALL]}, {"/": [STALL]}
    async with service("It", maker.url, 0.2) as server:
        with pytest.raises(ToolError, match=r"took over 0\.2 s"):
            await server.fetch("GET", "/health")
    settings = {"bevy.comfyui_url": comfy.url, "bevy.service_timeout_seconds": 0.2}
    async with connect(home, only=["bevy"], settings=settings) as client:
        assert (await client.fails("gen_preview_world", prompt="x"))["code"] == "server_timeout"


async def test_doctor_checks_the_servers_that_are_configured(maker, comfy):
    assert await check_servers(BevySettings()) == []
    settings = BevySettings(asset_server_url=maker.url, comfyui_url=comfy.url, comfyui_checkpoint="other.ckpt")
    assert [check.status for check in await check_servers(settings)] == ["ok", "fail"]


async def test_with_no_server_each_tool_says_how_to_get_one(home):
    async with connect(home, only=["bevy"]) as client:
        assert "bevy.comfyui_url" in (await client.fails("gen_preview_world", prompt="x"))["message"]
        assert "bevy.asset_server_url" in (await client.fails("gen_generate_asset", SWORD))["message"]
        assert "bevy.asset_server_url" in (await client.fails("gen_asset_status", task_id="x"))["message"]
        listing = await client.ok("gen_list_assets")
        assert (listing["tasks"], "bevy.asset_server_url" in listing["note"]) == ([], True)

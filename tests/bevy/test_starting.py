"""What a new server starts with: bevy.scene, the worlds of earlier servers, its checks and its advice."""

import json
import os
import re
import shutil
import subprocess
import sys

import anyio

from gamemcp.testing import connect
from gamemcp_bevy.engine.world.sessions import SAVED_ONES_KEPT, Session
from gamemcp_bevy.server import game
from gamemcp_bevy.server.guidance import GUIDE, PROMPTS
from gamemcp_bevy.server.tools import all_tools
from tests.bevy.gltf_files import poster, write
from tests.bevy.helpers import cube, document, engine_of, need_renderer
from tests.bevy.processes import engine_process
from tests.bevy.rig import rig
from tests.support import ROOT, eventually, run_cli


def server(home, **settings):
    return connect(home, only=["bevy"], settings={f"bevy.{key}": str(value) for key, value in settings.items()})


async def test_the_last_unsaved_world_is_offered_and_recovered(home, tmp_path):
    async with server(home) as crashed:
        await crashed.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", poster()))
        await crashed.ok("gen_save_world", name="art")
        await cube(crashed, "after saving")
        lost = document(crashed)
        (await engine_process(crashed)).kill()
    async with server(home) as busy, server(home) as fresh:
        await cube(busy, "another window's")
        reply = await fresh.call("gen_list_worlds")
        assert any("gen_recover_world" in event["text"] for event in reply.events)
        running, left = reply.value["recoverable"]
        assert (left["name"], left["entity_count"], left["age"].split()[0].isdigit()) == ("art", 2, True)
        assert (running["in_use"], left["in_use"], left["unsaved"]) == (True, False, True)
        assert (await fresh.ok("gen_recover_world"))["id"] == left["id"]
        assert document(fresh) == lost
        assert (await fresh.ok("gen_entity_info", name="poster"))["world_bounds"]["size"] == [2, 2, 0]
        assert (await fresh.ok("games_status", gameId="bevy"))["unsaved"]
        assert (await fresh.ok("gen_undo"))["undone"] == "spawn after saving"
        await fresh.ok("gen_redo")
        assert (await fresh.fails("gen_recover_world"))["code"] == "nothing_to_recover"
        assert (await fresh.fails("gen_recover_world", id="../.."))["code"] == "nothing_to_recover"
        await fresh.ok("gen_recover_world", id=running["id"])
        assert document(fresh) == document(busy)
        for _ in range(2):
            await fresh.ok("gen_undo")
        assert document(fresh) == lost
        assert (await fresh.ok("gen_save_world", name="art"))["entity_count"] == 2


async def test_unsaved_work_outlasts_a_clear_a_load_and_a_restart(home, tmp_path):
    async with server(home) as first:
        await cube(first, "kept")
        await first.ok("gen_save_world", name="other")
        await first.ok("gen_clear_scene")
        await first.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", poster()))
        await first.ok("gen_clear_scene")
        for name in "ab":
            await cube(first, name)
        await first.ok("gen_load_world", path="other")
    async with server(home) as second:
        left = [world for world in (await second.ok("gen_list_worlds"))["recoverable"] if world["unsaved"]]
        assert [world["some_entities"] for world in left] == [["a", "b"], ["poster"]]
        recovered = await second.ok("gen_recover_world")
        assert (recovered["entity_count"], recovered["undo_count"]) == (2, 2)
        await second.ok("gen_recover_world", id=left[1]["id"])
        assert (await second.ok("gen_entity_info", name="poster"))["world_bounds"]["size"] == [2, 2, 0]
        await second.ok("gen_clear_scene")
        await second.ok("gen_undo")
        left = [world for world in (await second.ok("gen_list_worlds"))["recoverable"] if world["unsaved"]]
        assert [world["some_entities"] for world in left] == [["a", "b"]]


async def test_a_journal_of_the_first_release_is_listed_and_recovered(home):
    async with server(home) as client:
        shutil.copytree(ROOT / "tests/bevy/stored/journal-v1", engine_of(client).folder.with_name("old"))
        [listed] = (await client.ok("gen_list_worlds"))["recoverable"]
        assert (listed["some_entities"], listed["undo_count"]) == (["tower"], 2)
        await client.ok("gen_recover_world")
        assert (await client.ok("gen_redo"))["redone"] == "spawn flag"


async def test_a_scene_is_loaded_once_and_a_saved_world_is_not_offered(home):
    async with server(home) as first:
        await cube(first, "saved")
        folder = (await first.ok("gen_save_world", name="start"))["path"]
    async with server(home, scene=folder) as second:
        reply = await second.call("gen_scene_info")
        assert (reply.value["entity_count"], reply.events) == (1, [])
        assert not (await second.ok("games_status", gameId="bevy"))["unsaved"]
        await cube(second, "added")
        await second.ok("games_kill", gameId="bevy")
        assert (await second.ok("gen_scene_info"))["entity_count"] == 2


def test_the_scene_option_takes_a_model_relative_to_the_current_folder(home, tmp_path):
    write(tmp_path / "my poster.gltf", poster())
    done = run_cli(home, "call", "gen_scene_info", "--only", "bevy", "--scene", "my poster.gltf", cwd=tmp_path)
    assert json.loads(done.stdout.splitlines()[0])["entities"][0]["name"] == "my poster"


async def test_a_bad_scene_leaves_an_empty_world_and_fails_the_doctor(home, tmp_path):
    need_renderer()
    (tmp_path / "bad.glb").write_text("nonsense")
    async with server(home, scene=tmp_path / "bad.glb") as client:
        reply = await client.call("gen_scene_info")
        assert reply.value["entity_count"] == 0
        assert [event["kind"] for event in reply.events if "bad.glb" in event["text"]] == ["error"]
        checks = await client.runtime.game("bevy").doctor()
    assert [(check.name, check.status) for check in checks] == [("renderer", "ok"), ("window", "ok"), ("scene", "fail")]


def test_only_old_saved_journals_beyond_the_latest_are_forgotten(tmp_path):
    for number in range(SAVED_ONES_KEPT + 4):
        (journal := tmp_path / str(number) / "journal.jsonl").parent.mkdir()
        journal.touch()
        os.utime(journal, (1000 + number, 1000 + number))
        if number != 1:
            Session(journal.parent).mark_saved(Session(journal.parent).state())
    (in_use := Session(tmp_path / "0")).open_world()
    Session(tmp_path / "own").forget_old_ones()
    assert sorted(int(folder.name) for folder in tmp_path.iterdir()) == [0, 1, *range(4, SAVED_ONES_KEPT + 4)]
    assert in_use.folder.exists()


async def test_a_missing_renderer_is_a_limitation(home, monkeypatch):
    async with server(home) as client:
        for reason, limitations in [(None, []), ("No pybevy.", ["No pybevy."])]:
            monkeypatch.setattr(game, "missing_pybevy", lambda reason=reason: reason)
            assert client.runtime.game("bevy").limitations() == limitations


async def test_the_guide_and_the_prompts_are_served_and_name_real_tools(home):
    async with server(home) as client:
        assert (await client.mcp.read_resource("game://bevy/guide")).contents[0].text == GUIDE
        prompt = await client.mcp.get_prompt("bevy_build_and_playtest", {"level": "a maze"})
        assert "a maze" in prompt.messages[0].content.text
    named = set(re.findall(r"gen_\w+", GUIDE + "".join(prompt.template for prompt in PROMPTS)))
    assert named <= {tool.name for tool in all_tools()}


async def test_the_example_scenario_passes_and_fails_once_its_tower_is_broken(home, tmp_path):
    async with rig(tmp_path) as running:
        settings = [f"--set={key}={value}" for key, value in running.settings.items()]
        example, broken = ROOT / "docs/examples/scenarios/bevy.toml", tmp_path / "broken.toml"
        broken.write_text(example.read_text("utf-8").replace('parent = "tower"\n', ""), "utf-8")
        done, failed = (run_cli(home, "run", file, "--only", "bevy", *settings) for file in (example, broken))
    assert done.returncode == 0, done.stdout + done.stderr
    assert failed.returncode == 1 and "world_bounds" in failed.stdout + failed.stderr


async def test_a_starting_engine_is_stopped_although_another_process_holds_its_pipe(home, monkeypatch):
    reading, writing = os.pipe()
    async with server(home) as client, anyio.create_task_group() as calls:
        engine = engine_of(client)
        silent = subprocess.Popen([sys.executable, "-S", "-c", "open(0).read()"], stdin=subprocess.PIPE)
        silent.stdout = os.fdopen(reading, "rb")
        monkeypatch.setattr(engine, "_launch", lambda: silent)
        with os.fdopen(writing, "wb"):
            calls.start_soon(client.fails, "gen_scene_info")
            await eventually(lambda: engine.running)
            await engine.stop()
            assert silent.poll() is not None

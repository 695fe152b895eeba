"""The engine process: its death, its journal, its link, and the demo."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from gamemcp_bevy.engine.world.journal import JOURNAL_FILE
from tests.bevy.helpers import RED, cube, document, engine_of, need_renderer, pixels, where
from tests.bevy.processes import engine_process, has_ended
from tests.support import eventually, run_cli

# The engine's stdout stays open once it has ended, as when another process has inherited it.
STALLED_START = """
import os, pathlib, subprocess, sys
import anyio
from gamemcp.testing import connect
from gamemcp_bevy.server.bridge import EngineBridge

async def main():
    launched = anyio.Event()

    def launch(bridge):
        engine = subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE)
        engine.stdout = open(os.pipe()[0], "rb")
        launched.set()
        return engine

    EngineBridge._launch = launch
    async with connect(pathlib.Path(sys.argv[1]), only=["bevy"]) as client, anyio.create_task_group() as group:
        group.start_soon(client.call, "gen_scene_info")
        await launched.wait()
        await anyio.sleep(0.2)
        group.cancel_scope.cancel()

anyio.run(main)
"""


async def kill_engine(bevy):
    (await engine_process(bevy)).kill()
    await eventually(lambda: not engine_of(bevy).running)


async def test_a_killed_engine_comes_back_with_its_world_and_history(bevy):
    for name in ("a", "b", "c"):
        await cube(bevy, name, color=RED)
    await bevy.ok("gen_undo")
    before = await bevy.ok("gen_scene_info")
    (await engine_process(bevy)).kill()
    reply = await bevy.call("gen_scene_info")
    assert reply.value == before
    assert any("ended unexpectedly" in event["text"] for event in reply.events)
    assert (await bevy.ok("gen_redo"))["redone"] == "spawn c"


async def test_an_edit_torn_by_a_crash_is_dropped(bevy):
    await cube(bevy, "kept")
    await kill_engine(bevy)
    with (engine_of(bevy).folder / JOURNAL_FILE).open("ab") as journal:
        journal.write(b'{"label":"spawn torn","patch":{"enti')
    await cube(bevy, "next")
    assert list(document(bevy)["entities"]) == ["kept", "next"]


async def test_stopping_keeps_the_world(bevy):
    await cube(bevy)
    engine = await engine_process(bevy)
    await bevy.ok("games_stop", gameId="bevy")
    assert has_ended(engine)
    assert (await bevy.ok("gen_scene_info"))["entity_count"] == 1


@pytest.mark.parametrize("ending", ["close stdin", "kill"])
async def test_no_process_outlives_the_server(home, ending):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "gen_scene_info", "arguments": {}}},
    ]
    command = [sys.executable, "-m", "gamemcp", "serve", "--only", "bevy"]
    environment = {**os.environ, "GAMEMCP_HOME": str(home)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as server:
        for message in messages:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            if "id" in message:
                assert not json.loads(server.stdout.readline())["result"].get("isError")
        children = psutil.Process(server.pid).children(recursive=True)
        assert children
        if ending == "kill":
            server.kill()
        else:
            server.stdin.close()
            assert server.wait(60) == 0
        await eventually(lambda: all(map(has_ended, children)))


def test_a_start_that_was_given_up_does_not_keep_the_program_from_ending(home):
    subprocess.run([sys.executable, "-c", STALLED_START, home], stdin=subprocess.DEVNULL, timeout=60, check=True)


def test_the_demo_draws_a_castle(home, tmp_path):
    need_renderer()
    (tmp_path / "mine.png").write_text("mine")
    assert "--overwrite" in run_cli(home, "demo", "--output", "mine.png", cwd=tmp_path).stderr
    assert (tmp_path / "mine.png").read_text() == "mine"
    done = run_cli(home, "demo", cwd=tmp_path)
    assert (done.returncode, "not listed" in done.stderr) == (0, False), done.stderr
    path = (tmp_path / "castle.png").resolve()
    assert done.stdout.strip() == str(path)
    picture = pixels(path.read_bytes())
    red, green, blue = picture.transpose(2, 0, 1)
    assert where(picture, RED)[:350].mean() > 0.01, "roofs"
    assert ((blue > 2 * red) & (blue > green))[450:].mean() > 0.1, "moat"
    assert ((red > 220) & (blue < 170))[400:].sum() > 300, "torches"

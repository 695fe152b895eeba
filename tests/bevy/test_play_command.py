"""`gamemcp play`, on a virtual display, with real keys."""

import os
import subprocess
import sys

import anyio
import pytest

from gamemcp.testing import connect
from tests.bevy.helpers import GREEN, where
from tests.bevy.playing import box, level, needs_physics, trigger
from tests.support import eventually, run_cli

pytestmark = needs_physics


@pytest.mark.thorough
async def test_a_saved_game_is_played_through_two_worlds_and_won(home, display, tmp_path):
    async with connect(home, only=["bevy"], settings={"bevy.headless": True}) as client:
        await level(client, side=900)
        await box(client, "trophy", [-4, 2, 0], (4, 4, 4000), color=GREEN, unlit=True)
        await trigger(client, "trophy", "collision", "win")
        await client.ok("gen_save_world", name="second")
        await client.ok("gen_clear_scene")
        await level(client)
        await box(client, "exit", [0, 1, -3])
        await trigger(client, "exit", "collision", "load_world", world="second")
        await client.ok("gen_save_world", name="first")
    environment = {**os.environ, "GAMEMCP_HOME": str(home), "DISPLAY": display.name, "PYTHONUNBUFFERED": "1"}
    output = tmp_path / "output.txt"
    with output.open("wb") as sink:
        game = subprocess.Popen(
            [sys.executable, "-m", "gamemcp", "play", "first"], env=environment, stdout=sink, stderr=sink
        )
    try:
        window = await display.window()
        await eventually(lambda: "WASD" in output.read_text(), 120)
        display.xdotool("keydown", "w")
        await eventually(lambda: where(display.grab(), GREEN).mean() > 0.03, 120)
        display.xdotool("keyup", "w", "keydown", "a")
        await eventually(lambda: "You win!" in output.read_text(), 120)
        display.xdotool("keyup", "a", "windowclose", window)
        await anyio.to_thread.run_sync(game.wait, 60)
    finally:
        game.kill()


def test_a_world_that_is_not_there_is_refused(home, display, monkeypatch):
    monkeypatch.setenv("DISPLAY", display.name)
    done = run_cli(home, "play", "atlantis")
    assert done.returncode == 1 and "'atlantis'" in done.stderr

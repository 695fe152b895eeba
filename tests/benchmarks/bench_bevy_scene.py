"""Edits, batches, screenshots and idling of the headless Bevy engine, through a real server."""

import itertools
import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import anyio
import psutil

from tests.benchmarks.harness import ECHO, Figure, RawClient, interleaved, milliseconds

MOVE = ("gen_modify_entity", {"name": "block0", "position": [1, 2, 3]})
WIDTH, HEIGHT = 480, 360
IDLE_SECONDS = 3


def server(home):
    return RawClient.gamemcp(home, "--only", "bevy", settings={"bevy.headless": "true", "job_after_seconds": 600})


def blocks(count):
    places = ([2 * (number % 10), number // 100, 2 * (number // 10 % 10)] for number in range(count))
    return {"entities": [{"name": f"block{n}", "shape": "Cuboid", "position": place} for n, place in enumerate(places)]}


def status(client):
    return json.loads(client.call("games_status", {"gameId": "bevy"})["content"][0]["text"])


def batches(client):
    def spawn(count):
        arguments = blocks(count)
        took = milliseconds(lambda: client.call("gen_spawn_batch", arguments))
        client.call("gen_undo", {})
        return took

    spawn(1_000)
    large, small = interleaved(lambda: spawn(10_000), lambda: spawn(1_000), rounds=5)
    return [Figure("A batch of 10,000, to one of 1,000", large, small, "ms", at_most=12)]


def edits(small, large):
    with RawClient.bare_echo() as bare:
        calls = [(bare, ECHO), (small, MOVE), (large, MOVE)]
        trials = [partial(client.median_ms, *call, calls=40) for client, call in calls]
        echo, in_small, in_large = interleaved(*trials, rounds=25)
    return [
        Figure("One edit, to a bare echo", in_small, echo, "ms", at_most=3),
        Figure("One edit among 10,000 entities, to one among 100", in_large, in_small, "ms", at_most=1.5),
    ]


def screenshots(client):
    turns, width = itertools.count(1), WIDTH

    def shoot():
        return milliseconds(lambda: client.call("gen_screenshot", {"width": width, "height": HEIGHT}))

    def after_an_edit():
        client.call("gen_modify_entity", {"name": "block1", "color": [1 / next(turns), 0, 0]})
        return shoot()

    def at_a_new_size():
        nonlocal width
        width += 1
        return shoot()

    shoot()
    state = status(client)
    command = [sys.executable, "-m", "tests.benchmarks.bevy_frame", Path(state["log"]).parent, str(WIDTH), str(HEIGHT)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as baseline:

        def one_frame():
            print(file=baseline.stdin, flush=True)
            return float(baseline.stdout.readline())

        frame, resized, warm, edited = interleaved(one_frame, at_a_new_size, shoot, after_an_edit, rounds=5)
    shared = state["renderer"]["meshes_and_materials"]
    return [
        Figure("Meshes and materials of 100 equal cubes, to those of one", shared, 2, "assets", at_most=1),
        Figure("A screenshot, to one drawn frame", warm, frame, "ms", at_most=4),
        Figure("A screenshot after an edit, to one drawn frame", edited, frame, "ms", at_most=4),
        Figure("A screenshot at a new size, to one drawn frame", resized, frame, "ms", at_most=6),
    ]


def idling(client):
    client.call("gen_add_behavior", {"entity": "block2", "behavior": {"type": "spin"}})
    client.call("gen_screenshot", {"width": WIDTH, "height": HEIGHT})
    engine = psutil.Process(status(client)["pid"])
    before = sum(engine.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    used = sum(engine.cpu_times()[:2]) - before
    return [Figure("An idle engine's processor time, to the time passed", used, IDLE_SECONDS, "s", at_most=0.02)]


def run(folder):
    with server(folder / "small") as small, server(folder / "large") as large:
        figures = batches(large)
        small.call("gen_spawn_batch", blocks(100))
        large.call("gen_spawn_batch", blocks(10_000))
        return [*figures, *edits(small, large), *screenshots(small), *idling(small)]


async def measure(folder):
    return await anyio.to_thread.run_sync(run, folder)

"""A screenshot's processor time, beside that of the first release on the same world. It needs the git history."""

import io
import json
import os
import subprocess
import tarfile

import anyio
import psutil

from gamemcp_bevy.server.demo.castle import castle_calls
from tests.benchmarks.bench_bevy_scene import blocks, status
from tests.benchmarks.harness import Figure, RawClient, interleaved
from tests.support import ROOT

RELEASE = "ac63fe9"
PACKAGES = ("core/src", "plugins/bevy/src")
SIZE = {"width": 800, "height": 600}


def server(home, env=None):
    settings = {"bevy.headless": "true", "job_after_seconds": 600}
    return RawClient.gamemcp(home, "--only", "bevy", settings=settings, env=env)


def answer(client, tool, arguments):
    return json.loads(client.call(tool, arguments)["content"][0]["text"])


def village(client):
    plan = answer(client, "gen_plan_layout", {"prompt": "a village with a forest at night", "seed": 1})
    return [("gen_apply_blockout", {"spec": plan}), ("gen_populate_region", {"region_id": "*"})]


def picture_after_an_edit(client):
    engine = psutil.Process(status(client)["pid"])

    def milliseconds():
        client.call("gen_spawn_primitive", {"name": "new", "shape": "Cone"})
        before = sum(engine.cpu_times()[:2])
        client.call("gen_screenshot", SIZE)
        used = sum(engine.cpu_times()[:2]) - before
        client.call("gen_undo", {})
        return 1000 * used

    milliseconds()
    return milliseconds


def run(folder):
    archive = subprocess.run(["git", "archive", RELEASE, *PACKAGES], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "release", filter="data")
    released = {"PYTHONPATH": os.pathsep.join(str(folder / "release" / package) for package in PACKAGES)}
    figures = []
    with server(folder / "old", released) as old, server(folder / "new") as new:
        worlds = {
            "100 cubes": [("gen_spawn_batch", blocks(100))],
            "a castle": castle_calls(),
            "a village by night": village(old),
        }
        for name, calls in worlds.items():
            for tool, arguments in [("gen_clear_scene", {"keep_camera": False, "keep_lights": False}), *calls]:
                old.call(tool, arguments)
            new.call("gen_load_world", {"path": answer(old, "gen_save_world", {"name": name})["path"]})
            times = interleaved(picture_after_an_edit(new), picture_after_an_edit(old), rounds=3)
            figures.append(Figure(f"A screenshot of {name}, to the first release's", *times, "ms", at_most=1.5))
    return figures


async def measure(folder):
    return await anyio.to_thread.run_sync(run, folder)

"""The experiment queue."""

import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gamemcp import ToolError
from gamemcp.testing import connect
from gamemcp_bevy.server.services.experiments import MAX_WAITING, Store
from tests.bevy.generating import box
from tests.bevy.helpers import document, need_renderer, pixels
from tests.support import eventually

STORED = Path(__file__).parent / "stored" / "exp-20261225-120000-camp-1.json"
SMALL = {"prompt": "a camp", "name": "Camp d'été", "size": [20, 20]}
REQUEST = {"name": "x", "prompt": "x", "variation": None, "recipe": {"text": "rocks", "size": [20, 20], "seed": 1}}


def server(home, **options):
    return connect(home, only=["bevy"], settings={"bevy.headless": True}, **options)


def store_of(client):
    return Store(client.runtime.game("bevy").host.state_dir / "experiments")


async def all_ended(client):
    async def ended():
        experiments = (await client.ok("gen_list_experiments"))["experiments"]
        return all(entry["status"] in ("completed", "failed") for entry in experiments) and experiments

    return await eventually(ended, 280)


async def test_variations_outlive_a_restart_and_each_leaves_a_world_a_picture_and_findings(home):
    need_renderer()
    async with server(home) as first:
        variations = {"axis": "biome", "values": ["desert", "arctic, eerie"]}
        ids = (await first.ok("gen_queue_experiment", SMALL, style="no barrels", variations=variations))[
            "experiment_ids"
        ]
        await eventually(lambda: store_of(first).read()[0][0].status == "running")
    assert ids[0].endswith("-camp-d-t-desert")
    async with server(home) as one, server(home) as other:
        await box(one, "mine", [0, 0, 0])
        live = document(one)
        assert [entry["id"] for entry in await all_ended(other)] == ids[::-1]
        assert document(one) == live
        desert, arctic = [await one.call("gen_experiment_status", id=name) for name in ids]
        assert [reply.value["attempts"] for reply in (desert, arctic)] == [2, 1]
        assert (arctic.value["status"], arctic.value["words"]["ignored"]) == ("completed", ["eerie"])
        (sand_red, _, sand_blue), (snow_red, _, snow_blue) = (
            pixels(reply.media[0].data)[300:400].mean(axis=(0, 1)) for reply in (desert, arctic)
        )
        assert sand_red - sand_blue > 30 > snow_red - snow_blue
        saved = json.loads(Path(desert.value["output_path"], "findings.json").read_text("utf-8"))
        assert (saved["score"], saved["findings"]) == (desert.value["score"], [])
        await one.ok("gen_load_world", path=desert.value["output_path"])
        assert len(document(one)["entities"]) == desert.value["entity_count"]
        assert "camp_campfire_1" in document(one)["entities"]
        assert (await one.ok("gen_list_experiments", status="pending"))["total"] == 0
        assert (await one.ok("gen_list_experiments", limit=1))["showing"] == 1


async def test_one_that_cannot_be_saved_or_keeps_being_cut_short_fails_and_the_queue_goes_on(home):
    async with server(home) as client:
        workspace = client.runtime.game("bevy").host.workspace
        doomed, blocked = store_of(client).add([REQUEST | {"status": "running", "attempts": 3}, REQUEST])
        (workspace / "experiments").mkdir(parents=True)
        (workspace / "experiments" / blocked.id).write_text("in the way")
    async with server(home) as client:
        errors = {entry["id"]: entry["error"] for entry in await all_ended(client)}
    assert "cut short" in errors[doomed.id]
    assert "could not be written" in errors[blocked.id]


async def test_axes_of_numbers_are_checked_and_go_into_the_recipe(home):
    async with server(home) as client:
        for axis, values in (("seed", [7]), ("Size", ["30"]), ("density", ["high", "0.1", "dense"])):
            await client.ok("gen_queue_experiment", SMALL, variations={"axis": axis, "values": values})
        error = await client.fails("gen_queue_experiment", SMALL, variations={"axis": "size", "values": [30, 9000]})
        assert "'9000'" in error["message"]
        seed, size, high, low, worded = (experiment.recipe for experiment in store_of(client).read()[0])
        assert (seed["seed"], size["size"], high["density"], low["density"]) == (7, [30, 30], 0.85, 0.1)
        assert (worded["text"], worded["seed"]) == ("a camp. dense", size["seed"])


async def test_stored_records_open_damaged_ones_are_named_and_reading_runs_nothing(home):
    async with server(home) as client:
        store = store_of(client)
        [waiting] = store.add([REQUEST])
        shutil.copy(STORED, store.folder)
        (store.folder / "exp-damaged.json").write_text("{")
        listing = await client.ok("gen_list_experiments")
        assert (listing["total"], [Path(path).name for path in listing["unreadable_files"]]) == (
            2,
            ["exp-damaged.json"],
        )
        stored = await client.ok("gen_experiment_status", id=STORED.stem)
        assert (stored["status"], stored["variation"], stored["score"]) == ("completed", ["seed", "1"], 1)
        assert "Did you mean" in (await client.fails("gen_experiment_status", id=STORED.stem + "x"))["message"]
    async with server(home, read_only=True) as client:
        assert (await client.ok("gen_experiment_status", id=waiting.id))["attempts"] == 0
    assert not (store.folder / "working.lock").exists()


def test_a_full_queue_refuses_the_whole_batch(tmp_path):
    with pytest.raises(ToolError, match="At most 200"):
        Store(tmp_path).add([REQUEST] * (MAX_WAITING + 1))
    assert Store(tmp_path).read() == ([], [])


def test_one_that_is_being_saved_is_never_missing_from_the_list(tmp_path):
    [experiment] = Store(tmp_path).add([REQUEST])
    with ThreadPoolExecutor(1) as other_server:
        saving = other_server.submit(lambda: [Store(tmp_path).save(experiment) for _ in range(30)])
        while not saving.done():
            assert Store(tmp_path).read() == ([experiment], [])
            time.sleep(0.001)
        saving.result()


CHILD = f"""
import resource, sys, pathlib
from gamemcp_bevy.server.services.experiments import Store
store, request = Store(pathlib.Path(sys.argv[1])), {REQUEST!r}
print(store.add([request])[0].id, flush=True)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
try:
    store.add([request, request | {{"prompt": "x" * 4000}}])
except Exception as error:
    print(error.code, len(store.read()[0]), flush=True)
while True:
    store.save(store.read()[0][0])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="RLIMIT_FSIZE is POSIX")
def test_a_refusing_disk_and_a_kill_lose_nothing_that_was_acknowledged(tmp_path):
    with subprocess.Popen([sys.executable, "-c", CHILD, tmp_path], stdout=subprocess.PIPE, text=True) as child:
        try:
            acknowledged, refusal = child.stdout.readline().strip(), child.stdout.readline().strip()
        finally:
            child.kill()
    found, damaged = Store(tmp_path).read()
    assert (refusal, [experiment.id for experiment in found], damaged) == ("write_failed 1", [acknowledged], [])

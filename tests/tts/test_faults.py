import random
import subprocess
import sys
import time
from collections import Counter

import anyio
import pytest

from gamemcp_tts import running
from gamemcp_tts.link import bridge
from tests.tts.helpers import lua, push

CALLS, TOGETHER = 1000, 5
# Far above the calls' own limit, for loaded machines. It is there to catch a call that never ends.
HUNG_SECONDS = 30


@pytest.mark.thorough
async def test_a_thousand_calls_through_kills_stalls_and_garbling(client, game, monkeypatch):
    monkeypatch.setattr(running, "LOST_AFTER_SECONDS", 0.05)
    chance, noise = random.Random(11), random.Random(12)
    runs, outcomes = Counter(), {}
    game.run("ran = {}")
    earlier = [b"{}"]

    def garble(data):
        earlier.append(data)
        cut = noise.randrange(len(data))
        return noise.choice([data, data[:cut], data[:cut] + noise.randbytes(9), noise.choice(earlier), None])

    async def call(number, wait):
        with anyio.fail_after(HUNG_SECONDS):
            script = f"ran[#ran + 1] = {number} print({number}) return {number}"
            outcomes[number] = (await client.call("tts_execute_lua", script=script, maxWaitMs=wait)).value

    async def strike(fault):
        await anyio.sleep(chance.random() / 200)
        if fault == "kill":
            game.stop()
        elif fault == "stall":
            game.awake.clear()
        elif fault == "garble":
            game.tamper = garble
        elif fault == "unplug":
            await client.runtime.game("tts").session.bridge.close()

    for first in range(0, CALLS, TOGETHER):
        fault = chance.choice(["kill", "stall", "garble", "unplug"]) if chance.random() < 0.2 else None
        async with anyio.create_task_group() as group:
            group.start_soon(strike, fault)
            for number in range(first, first + TOGETHER):
                group.start_soon(call, number, 100 if fault else 20_000)
        if fault == "kill":
            runs.update(game.run("return ran"))
            game.load(game.save)
            game.run("ran = {}")
            game.start()
        game.tamper = None
        game.awake.set()
        if fault:
            assert await lua(client, "return 'back'") == "back"
        else:
            assert all("returnValue" in outcomes[number] for number in range(first, first + TOGETHER))

    runs.update(game.run("return ran"))
    assert max(runs.values()) == 1
    for number, outcome in outcomes.items():
        if "returnValue" in outcome:
            assert (outcome["returnValue"], outcome["prints"], runs[number]) == (number, [str(number)], 1)
        else:
            assert outcome["executed"] == "unknown" or (outcome["executed"] is False and not runs[number])
    assert {"game_not_running", "timeout"} <= {outcome.get("code") for outcome in outcomes.values()}


async def test_a_lost_answer_is_reported_long_before_the_deadline(client, game, monkeypatch):
    monkeypatch.setattr(bridge, "LOST_AFTER_SECONDS", 0.05)
    game.tamper = lambda data: None if b"destroyed" in data else data
    failure = await client.fails("tts_destroy_object", guid="b10c01")
    assert (failure["code"], failure["executed"]) == ("answer_lost", "unknown")
    assert (await client.ok("tts_save_find", path=failure["backup"]))["objects"][0]["guid"] == "b10c01"


def command(home, game, *arguments, before="pass"):
    settings = [f"--set={key}={value}" for key, value in game.settings.items()]
    start = (
        f"import os; os.environ['GAMEMCP_HOME'] = {str(home)!r}; {before}; from gamemcp.__main__ import main; main()"
    )
    return [
        sys.executable,
        "-B",
        "-c",
        start,
        "call",
        "--only=tts",
        "--allow=tts.write,tts.unsafe",
        *settings,
        *arguments,
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
async def test_a_full_disk_stops_a_push_and_damages_no_file(serve, home, game):
    async with serve() as client:
        await client.ok("tts_pull_scripts")
        backup = (await push(client, scripts=[{"lua": "-- " + "x" * 200_000}]))["backup"]
    stored = {path: path.read_bytes() for path in home.rglob("*") if path.suffix in (".json", ".lua", ".xml")}
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    for arguments, code in [
        (["tts_push_scripts", '{"reload": true}'], "backup_failed"),
        (["tts_pull_scripts"], "os_error"),
    ]:
        done = await anyio.run_process(command(home, game, *arguments, before=limit), check=False)
        assert code.encode() in done.stdout + done.stderr
    assert len(game.pushes()) == 1
    assert {path: path.read_bytes() for path in stored} == stored
    assert backup in map(str, stored)


@pytest.mark.thorough
async def test_a_pull_that_is_killed_is_finished_by_the_next(serve, home, game):
    def load(version):
        objects = [{"GUID": f"{n:06}", "Name": "Card", "LuaScript": f"v = {version}"} for n in range(200)]
        game.load({"ObjectStates": objects})

    load(1)
    async with serve() as client:
        folder = anyio.Path((await client.ok("tts_pull_scripts"))["folder"])
    load(2)
    with subprocess.Popen(command(home, game, "tts_pull_scripts"), stdout=subprocess.DEVNULL) as process:
        while await (folder / "Card.000001.lua").read_text() == "v = 1" and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    async with serve() as client:
        pulled = await client.ok("tts_pull_scripts")
    assert (pulled["keptEdited"], pulled["conflicts"], len(pulled["written"]) + pulled["unchanged"]) == ([], [], 200)
    assert {await path.read_text() async for path in folder.glob("*.lua")} == {"v = 2"}

"""Games that crash, hang or talk nonsense."""

import base64
import json
import random
from collections import Counter

import anyio
import pytest

from gamemcp.processes import Process
from gamemcp_gabs.lifecycle import exits
from gamemcp_gabs.protocol import bridge, connection
from tests.gabs.helpers import GAME, next_tools, status_becomes
from tests.support import eventually

pytestmark = pytest.mark.anyio


def raw(data, **more):
    return {"data": base64.b64encode(data).decode(), **more}


def frame(message):
    body = json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


async def test_short_launch_inputs_are_hidden_without_spoiling_the_log(site, client):
    printed = "level 7, -j4, name=a; at 12:07:7 v1.7.7 read 77 of 40 cats"
    number, text = {"description": "A number.", "type": "integer"}, {"description": "A name.", "type": "string"}
    inputs = {
        "level": number | {"env": {"LEVEL": "${value}"}},
        "jobs": number | {"args": ["-j${value}"]},
        "name": text | {"args": ["${value}"]},
        "word": text | {"args": ["${value}"]},
    }
    site.configure(args=["-S", "-c", f"print({printed!r}); raise SystemExit(3)"], launchInputs=inputs)
    failure = await client.fails("games_start", GAME, launchInputs={"level": 7, "jobs": 4, "name": "a", "word": "put"})
    hidden = "level [launch input], [launch input], name=[launch input]; at 12:07:7 v1.7.7 read 77 of 40 cats"
    assert failure["outputTail"].strip() == hidden


async def test_a_crash_mid_call_gives_the_exit_code_and_a_log_without_secrets(site, client, monkeypatch):
    monkeypatch.setattr(exits, "EXIT_GRACE_SECONDS", 20)
    site.configure(launchInputs={"key": {"description": "A key.", "type": "string", "args": ["--key=${value}"]}})
    await client.ok("games_start", GAME, launchInputs={"key": "hunter2"})
    reply = await client.call("demo_test_crash", code=42)
    crash = reply.value
    assert (crash["code"], crash["causeClass"], crash["executed"]) == ("game_exited", "game", "unknown")
    assert (crash["exitCode"], next_tools(crash), crash["trackRecord"][:10]) == (42, ["status", "start"], "started 1×")
    assert "out of cheese" in crash["outputTail"]
    assert "'--key=[launch input]'] and [token]" in crash["outputTail"]
    assert [(event["kind"], event["exitCode"]) for event in reply.events] == [("error", 42)]
    later = await client.fails("demo_test_echo")
    assert (later["code"], later["exitCode"], later["executed"]) == ("game_exited", 42, False)
    async with site.server() as another:
        status = await another.ok("games_status", GAME)
        assert (status["status"], status["lastExit"]["exitCode"]) == ("stopped", 42)


@pytest.mark.parametrize("flags", [[], ["--hold-bridge"]])
async def test_a_death_between_calls_becomes_an_event(site, client, flags):
    site.configure(*flags)
    Process.of((await client.ok("games_start", GAME, timeout=1 if flags else 60))["pid"]).kill()
    (event,) = (await client.ok("games_events", GAME, kind="error", wait=30))["events"]
    assert event["exitCode"] not in (0, None)


async def test_bad_frames_drop_only_that_link_and_it_comes_back_by_itself(site, client, monkeypatch):
    monkeypatch.setattr(connection, "FRAME_SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(exits, "EXIT_GRACE_SECONDS", 0.01)
    site.write({"demo": site.entry(), "other": site.entry()})
    for game in ("demo", "other"):
        await client.ok("games_start", gameId=game)
    bystander = client.runtime.game("other").session.bridge.connection
    for arguments, said in [
        (raw(b"Content-Length: -1\r\n\r\n"), "not a positive number"),
        (raw(b"Content-Length: 9999999999\r\n\r\n"), "above the limit"),
        (raw(b"Content-Type: x\r\n\r\n{}"), "without a Content-Length"),
        (raw(b"Content-Length: 50\r\n\r\n{"), "a cut frame"),
        (raw(b"Content-Length: 50\r\n\r\n{", close=True), "in the middle of a frame"),
        (raw(bytes(range(256))), "not a frame header"),
        (raw(frame({"v": "gabp/2", "type": "event"})), "version 'gabp/2'"),
        (raw(frame({"type": "response", "id": []})), "without an id"),
        (raw(frame({})), "neither a response nor an event"),
    ]:
        failure = await client.fails("demo_test_raw", arguments)
        assert (said in failure["message"], failure["executed"]) == (True, "unknown"), failure
        await status_becomes(client, "connected")
    assert client.runtime.game("other").session.bridge.connection is bystander
    assert "problems" not in await client.ok("games_status")


async def test_odd_messages_cost_nothing_and_are_mentioned(site, connected):
    before = connected.runtime.game("demo").session.bridge.connection
    await connected.ok("demo_test_emit", channel="attention/opened", payload={"half": "an item"})
    assert "nested more than" in (await connected.fails("demo_test_nest", depth=300))["message"]
    assert await connected.ok("demo_test_nest", depth=90)
    status = await connected.ok("games_status", GAME)
    assert "attentionId" in status["diagnostics"]["protocolWarnings"][0]
    assert connected.runtime.game("demo").session.bridge.connection is before


async def test_a_frozen_game_is_not_called_connected(connected, monkeypatch):
    monkeypatch.setattr(bridge, "CHECK_SECONDS", 0.2)
    await connected.ok("demo_test_stall", seconds=60)
    status = await connected.ok("games_status", GAME)
    assert (status["status"], "did not answer" in status["detail"]) == ("running", True)
    assert (await connected.fails("games_connect", GAME, timeout=1))["code"] == "blocked_unknown_state"
    assert (await connected.ok("games_kill", GAME))["code"] == "terminated"


async def test_a_thousand_calls_through_kills_restarts_stalls_and_garbage(site, connected, monkeypatch):
    monkeypatch.setattr(exits, "EXIT_GRACE_SECONDS", 0.05)
    dice, outcomes = random.Random(6), {}

    async def call(number, seconds):
        with anyio.fail_after(seconds + 20):
            arguments = {"tool": "demo_test_mutate", "arguments": {"id": number}, "timeout": seconds}
            outcomes[number] = (await connected.runtime.call("games_call_tool", arguments)).value

    async def misbehave(fault):
        if fault == "kill":
            Process.of((await site.launched())["pid"]).kill()
        else:
            await connected.runtime.call(*fault)

    faults = [
        "kill",
        ("demo_test_crash", {}),
        ("demo_test_stall", {"seconds": 0.3}),
        ("demo_test_raw", {"close": True}),
    ]
    faults = [*faults, ("demo_test_raw", raw(b"\0" + dice.randbytes(50)))] * 4
    dice.shuffle(faults)
    for round_number, fault in enumerate(faults):
        first, moment = round_number * 50, dice.randrange(1, 49)
        async with anyio.create_task_group() as group:
            for offset in range(49):
                if offset == moment:
                    group.start_soon(misbehave, fault)
                group.start_soon(call, first + offset, dice.choice([0.15, 30]))
                await anyio.sleep(dice.choice([0, 0.001]))
        if fault in ("kill", ("demo_test_crash", {})):
            await status_becomes(connected, "stopped")
            assert (await connected.ok("games_start", GAME))["code"] == "started_connected"
        await call(first + 49, 30)
        assert outcomes[first + 49] == {"id": first + 49}, fault

    runs = Counter(await eventually(lambda: site.lines("mutations")))
    assert (len(outcomes), max(runs.values())) == (1000, 1)
    for number, outcome in outcomes.items():
        if "code" not in outcome:
            assert (outcome, runs[number]) == ({"id": number}, 1)
        else:
            assert outcome["code"] in ("game_exited", "connection_lost", "protocol_error", "timeout", "not_connected")
            assert outcome["executed"] == "unknown" or not runs[number], outcome
    assert 100 < sum("code" in outcome for outcome in outcomes.values()) < 900

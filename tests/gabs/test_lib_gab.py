"""A game on Lib.GAB, whose writes take no lock and which aborts when it cannot answer. No call may fail or kill it."""

import base64

import anyio
import pytest

from tests.gabs.helpers import GAME, is_alive, status_becomes
from tests.support import eventually

pytestmark = pytest.mark.anyio


def asked(site, tool):
    return [request for request in site.lines("received") if request.get("params", {}).get("name") == tool]


async def test_neither_calls_at_once_nor_events_from_other_threads_cost_a_call(site, client):
    site.configure("--dialect=libgab", "--ticking")
    await client.ok("games_start", GAME)
    async with anyio.create_task_group() as group:
        for _ in range(4):
            group.start_soon(client.ok, "demo_test_sleep", {"ms": 5})
            group.start_soon(client.ok, "games_status", GAME)
    assert await client.ok("demo_test_sleep", ms=0) == {"peak": 1}
    for _ in range(5):
        result = await client.runtime.call("demo_test_greet", {"name": "x" * 1000, "times": 300})
        assert len(result.value["text"]) == 1007 * 300
    assert (await client.ok("games_events", GAME, kind="game/tick", wait=30))["events"]
    assert (await client.ok("games_events", GAME, kind="warning"))["events"] == []


async def test_the_link_for_events_comes_back_by_itself(site, client):
    site.configure("--dialect=libgab")
    await client.ok("games_start", GAME)
    await client.ok("demo_test_garble_events")
    (lost,) = (await client.ok("games_events", GAME, kind="warning", wait=30))["events"]
    assert "events were lost" in lost["text"]

    async def is_heard():
        await client.ok("demo_test_emit", channel="game/log", payload="Back")
        return (await client.ok("games_events", GAME, kind="game/log"))["events"]

    await eventually(is_heard)


async def test_a_tool_that_was_registered_by_hand_gets_its_arguments(site, client):
    site.configure("--dialect=libgab")
    await client.ok("games_start", GAME)
    assert await client.ok("demo_test_manual", text="x") == {"text": "x"}
    assert (await client.fails("demo_test_greet", name="Ada", text="x"))["code"] == "unknown_argument"


async def test_a_call_that_never_got_its_turn_did_not_run(site, client):
    site.configure("--dialect=libgab", "--record")
    await client.ok("games_start", GAME)
    async with anyio.create_task_group() as group:
        group.start_soon(client.call, "demo_test_sleep", {"ms": 60_000})
        await eventually(lambda: asked(site, "test/sleep"))
        late = await client.fails("games_call_tool", tool="demo_test_mutate", arguments={"id": 1}, timeout=2)
        assert (late["code"], late["executed"], asked(site, "test/mutate")) == ("timeout", False, [])
        group.cancel_scope.cancel()
    assert await client.ok("demo_test_echo", a=1) == {"a": 1}
    await client.ok("games_kill", GAME)


@pytest.mark.parametrize("how", ["the server ends", "the stream is garbled", "another server takes over"])
async def test_the_link_is_not_dropped_under_a_pending_call(site, how):
    site.configure("--dialect=libgab", "--record")
    async with site.server() as client, site.server() as other:
        pid = (await client.ok("games_start", GAME))["pid"]
        async with anyio.create_task_group() as group:
            group.start_soon(client.call, "demo_test_sleep", {"ms": 1000})
            await eventually(lambda: asked(site, "test/sleep"))
            group.cancel_scope.cancel()
        if how == "the stream is garbled":
            await client.fails("demo_test_raw", data=base64.b64encode(b"\0").decode())
            await status_becomes(client, "connected")
            await client.ok("demo_test_sleep", ms=1200)
            await client.ok("games_kill", GAME)
            return
        if how == "another server takes over":
            await other.ok("games_connect", GAME, forceTakeover=True)
    async with site.server() as client:
        await client.ok("demo_test_sleep", ms=1200)
    assert is_alive(pid)


async def test_a_greeting_that_is_given_up_on_does_not_abort_a_slow_game(site, client):
    site.configure("--dialect=libgab")
    await client.ok("games_start", GAME)
    await client.ok("demo_test_stall", seconds=1)
    session = client.runtime.game("demo").session
    with anyio.move_on_after(0.3):
        await session.bridge.connections.open("demo", session.store.claim().endpoint, "launch", print)
    await client.ok("demo_test_sleep", ms=200)

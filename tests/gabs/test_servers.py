"""Several servers, each a process of its own, and one game."""

import contextlib
import json
import os

import anyio
import pytest

from gamemcp.processes import Process
from tests.gabs.helpers import GAME, is_alive, next_tools, status_becomes
from tests.support import eventually

pytestmark = pytest.mark.anyio


def lease(seconds):
    return {"timeouts": {"session": {"ownerLeaseSeconds": seconds}}}


async def test_two_servers_start_a_game_once_and_share_it_by_lease(site):
    site.configure(top=lease(600))
    async with site.server_process() as one, site.server_process() as two:
        for _ in range(3):
            results = {}

            async def start(client, results=results):
                results[client] = (await client.ok("games_start", GAME))["code"]

            launches = len(site.lines("launches"))
            async with anyio.create_task_group() as group:
                for client in (one, two):
                    group.start_soon(start, client)
            (owner,) = [client for client in results if results[client] == "started_connected"]
            (other,) = {one, two} - {owner}
            assert results[other] in ("operation_in_progress", "already_running")
            assert len(site.lines("launches")) == launches + 1

            refusal = await other.fails("games_call_tool", GAME, tool="test/mutate", arguments={"id": 1})
            assert (refusal["status"], refusal["executed"]) == ("blocked_by_active_runtime_owner", False)
            assert (next_tools(refusal), refusal["ownerLeaseRemainingMs"] > 0) == (["status", "connect"], True)
            assert (await other.ok("games_status", GAME))["status"] == "shared-running"
            assert (await other.ok("games_connect", GAME))["foreignOwner"]
            taken = await other.ok("games_connect", GAME, forceTakeover=True)
            assert (taken["forceTakeover"], taken["previousPID"]) == (True, refusal["ownerPID"])
            assert await other.ok("demo_test_echo", a=1) == {"a": 1}
            assert (await owner.fails("demo_test_mutate", id=2))["code"] == "blocked_by_active_runtime_owner"
            assert (await owner.ok("games_stop", GAME))["code"] == "terminated"
            assert (await other.ok("games_status", GAME))["status"] == "stopped"
    assert site.lines("mutations") == []


async def test_a_lease_lasts_through_a_call_and_ends_when_its_owner_is_idle(site, client):
    site.configure(top=lease(1))
    await client.ok("games_start", GAME)

    def lease_end():
        return json.loads(site.state_file("lease.json").read_bytes())["until"]

    async with site.server() as other:
        async with anyio.create_task_group() as group:
            first_end = lease_end()
            group.start_soon(client.call, "demo_test_sleep", {"ms": 25_000})
            await eventually(lambda: lease_end() > first_end + 1)
            group.cancel_scope.cancel()

        async def took_over():
            return (result := await other.ok("games_connect", GAME))["connected"] and result

        assert (await eventually(took_over))["idleTakeover"]


async def test_a_killed_servers_game_is_picked_up_again(site):
    key = {"description": "A key.", "type": "string", "args": ["--key=${value}"]}
    site.configure(top=lease(600), launchInputs={"key": key})
    with contextlib.suppress(ExceptionGroup):
        async with site.server_process() as doomed:
            pid = (await doomed.ok("games_start", GAME, launchInputs={"key": "x7"}))["pid"]
            server = Process(**json.loads(site.state_file("lease.json").read_bytes())["owner"]["process"])
            assert server.pid != os.getpid()
            server.kill()
            assert await server.wait(30)
    assert is_alive(pid)
    async with site.server() as client:
        assert (await client.ok("games_status", GAME))["status"] == "running"
        assert (await client.ok("games_connect", GAME))["previousPID"] == server.pid
        assert await client.ok("demo_test_echo", a=1) == {"a": 1}
        assert (await client.ok("games_start", GAME))["code"] == "already_running"
        await client.fails("demo_test_crash")
        await status_becomes(client, "stopped")
        crash = await client.fails("demo_test_echo")
        assert (crash["code"], crash["exitCode"], "out of cheese" in crash["outputTail"]) == ("game_exited", 7, True)
        assert "'--key=[launch input]'" in crash["outputTail"]
    assert len(site.lines("launches")) == 1


async def test_calls_never_wait_for_the_disk(connected, monkeypatch):
    syncs = []
    monkeypatch.setattr(os, "fsync", syncs.append)
    await connected.runtime.game("demo").session.ownership.release()
    for number in range(50):
        await connected.ok("demo_test_echo", a=number)
    assert syncs == []

"""Finding the editor, and what happens when it misbehaves."""

import json
import random
from collections import Counter

import anyio
import pytest

from gamemcp_sbox import game
from gamemcp_sbox.editor import builtin_link, ozmium_link
from gamemcp_sbox.settings import SboxSettings
from tests.sbox.arena import Tab, Thing
from tests.sbox.fuzz import damaged
from tests.sbox.standins.builtin import BuiltinEditor
from tests.sbox.standins.ozmium import OzmiumEditor
from tests.support import eventually

WRITE = "sbox_editor_create_game_object"


async def write_within(client, seconds, name=""):
    return await client.runtime.call(
        "games_call_tool", {"tool": WRITE, "arguments": {"name": name}, "timeout": seconds}
    )


def test_the_default_servers_are_the_editors_own_and_then_ozmiums():
    assert SboxSettings().fallback_urls == ["http://127.0.0.1:7269/mcp", "http://127.0.0.1:8098/sse"]


async def test_a_bare_address_finds_either_kind(serve, editor, kind):
    async with serve(settings={"sbox.url": f"127.0.0.1:{editor.port}"}) as client:
        status = await client.ok("games_status", gameId="sbox")
    assert (status["status"], status["source"], status["url"]) == ("connected", kind, editor.url)
    assert status["editorTools"] > 0


async def test_the_best_server_that_answers_is_used(serve):
    with BuiltinEditor() as stranger, BuiltinEditor() as builtin, OzmiumEditor() as ozmium:
        stranger.name = "some-other-server"
        urls = [stranger.url, builtin.url, ozmium.url]
        async with serve(settings={"sbox.fallback_urls": urls}, allow=["sbox.write"]) as client:
            assert (await client.ok("games_connect", gameId="sbox"))["source"] == "builtin"
            builtin.stop()
            # A tool of that name on another server may mean something else.
            assert (await client.fails(WRITE))["executed"] is False
            assert (await client.ok("get_scene_summary"))["source"] == "ozmium"
            builtin.start()
            assert (await client.ok("games_status", gameId="sbox"))["source"] == "builtin"
        async with serve(ozmium, settings={"sbox.fallback_urls": urls}) as client:
            ozmium.stop()
            assert (await client.ok("games_status", gameId="sbox"))["status"] == "disconnected"
    assert not stranger.calls


async def test_an_editor_whose_calls_time_out_is_not_connected(serve, editor, monkeypatch):
    async with serve(editor, allow=["sbox.write"]) as client:
        assert (await client.ok("games_status", gameId="sbox"))["status"] == "connected"
        editor.unblocked.clear()
        monkeypatch.setattr(game, "HEALTH_SECONDS", 0.3)
        assert (await client.ok("games_status", gameId="sbox"))["status"] == "unresponsive"
        assert (await write_within(client, 0.3)).value["code"] == "timeout"
        editor.unblocked.set()
        await client.ok("get_scene_summary")
    assert not editor.ran("create_game_object")


@pytest.mark.parametrize("kind", ["library"])
async def test_a_write_that_the_editor_reports_as_timed_out_is_not_retried_and_runs_once(serve, editor):
    editor.pickup_seconds = 0.05
    editor.before["create_game_object"] = editor.unblocked.clear
    async with serve(editor, allow=["sbox.write"]) as client:
        error = await client.fails(WRITE, name="Late")
        assert (error["code"], error["executed"]) == ("timeout", "unknown")
        editor.unblocked.set()
        await eventually(lambda: editor.ran("create_game_object"))
        assert (await client.ok("find_game_objects", nameContains="Late"))["total"] == 1


@pytest.mark.parametrize("kind", ["library"])
async def test_size_limits(serve, editor, monkeypatch):
    async with serve(editor, allow=["sbox.write"]) as client:
        error = (await client.runtime.call(WRITE, {"name": "x" * 2**23})).value
        assert (error["code"], error["executed"]) == ("request_too_large", False)
        monkeypatch.setattr(builtin_link, "MAX_REPLY_BYTES", 2000)
        assert (await client.fails("get_scene_summary"))["code"] == "reply_too_large"


@pytest.mark.parametrize("kind", ["ozmium"])
async def test_too_large_an_event_is_not_taken_for_a_lost_link(serve, editor, monkeypatch):
    monkeypatch.setattr(ozmium_link, "MAX_REPLY_BYTES", 2000)
    async with serve(editor) as client:
        assert (await client.fails("get_scene_summary"))["code"] == "reply_too_large"


@pytest.mark.parametrize("kind", ["library", "ozmium"])
async def test_calls_through_crashes_stalls_and_garbage(serve, editor):
    """A thousand calls on each transport, up to four at a time."""
    rng = random.Random(11)
    editor.open(Tab("empty", []))
    outcomes = {}

    async def create(name, timeout):
        with anyio.fail_after(timeout + 30):
            outcomes[name] = await write_within(client, timeout, name)

    async with serve(editor, allow=["sbox.write"]) as client:
        await client.ok("games_connect", gameId="sbox")
        for number in range(200):
            fault = rng.choices([None, "kill", "garble", "drop", "stall", "misaddress"], [50, 15, 15, 15, 3, 2])[0]
            editor.faults = {} if fault in (None, "kill") else {"create_game_object": fault}
            async with anyio.create_task_group() as group:
                for slot in range(4):
                    group.start_soon(create, f"{number}.{slot}", 0.3 if fault in ("stall", "misaddress") else 30)
                if fault == "kill":
                    await anyio.sleep(rng.random() / 100)
                    await anyio.to_thread.run_sync(editor.stop)
            if fault == "kill":
                editor.start()
            # A call that ran out of time before its write may have left the fault unused.
            editor.faults = {}
            await create(f"{number} after", 30)
            assert not outcomes[f"{number} after"].is_error, (fault, outcomes[f"{number} after"].value)
            editor.active.roots.clear()
    runs = Counter(arguments["name"] for arguments in editor.ran("create_game_object"))
    assert (len(outcomes), max(runs.values())) == (1000, 1)
    for name, result in outcomes.items():
        if result.is_error:
            assert result.value["code"] != "internal_error", result.value
            assert result.value["executed"] == "unknown" or not runs[name], result.value
        else:
            assert (result.value["Name"], runs[name]) == (name, 1)
    assert {"bad_reply", "timeout", "connection_lost"} <= {r.value["code"] for r in outcomes.values() if r.is_error}


async def test_damaged_answers_never_crash_a_tool(serve, editor):
    rng = random.Random(3)
    editor.open(Tab("small", [Thing("Group", children=[editor.active.roots[1].children[0]])]))
    editor.active.roots[0].children[0].children.clear()

    def damage(answer):
        block = answer["result"]["content"][0]
        if rng.random() < 0.2:
            return damaged(answer, rng) | {"id": answer["id"]}
        if block["text"].startswith("{"):
            block["text"] = json.dumps(damaged(json.loads(block["text"]), rng))
        else:
            cut = rng.randrange(len(block["text"]))
            block["text"] = block["text"][:cut] + rng.choice(["", "\n", "      ", " (ID: "]) + block["text"][cut + 3 :]
        return answer

    calls = [
        ("get_game_object_details", {"name": "Group", "includeChildrenRecursive": True}),
        ("get_component_properties", {"name": "Drone", "componentType": "Health"}),
        ("games_connect", {"gameId": "sbox"}),
    ]
    async with serve(editor) as client:
        for tool, arguments in calls:
            editor.calls.clear()
            await client.ok(tool, arguments)
            for step in rng.choices(sorted({name for name, _ in editor.calls}), k=25):
                editor.faults = {step: damage}
                result = await client.runtime.call(tool, arguments)
                assert not result.is_error or result.value["code"] != "internal_error", result.value
            editor.faults = {}

"""Finding the editor, and what happens when it misbehaves."""

import json
import random
from collections import Counter

import anyio
import pytest

from gamemcp_sbox import game
from gamemcp_sbox.editor import cli_link, ozmium_link
from gamemcp_sbox.settings import SboxSettings
from tests.sbox.arena import Tab, Thing
from tests.sbox.fuzz import damaged
from tests.sbox.standins.builtin import BuiltinEditor
from tests.sbox.standins.ozmium import OzmiumEditor

WRITE = "sbox_editor_create_game_object"


async def write_within(client, seconds, name=""):
    return await client.runtime.call(
        "games_call_tool", {"tool": WRITE, "arguments": {"name": name}, "timeout": seconds}
    )


def test_only_ozmium_has_an_address():
    assert SboxSettings().ozmium_urls == ["http://127.0.0.1:8098/sse"]


@pytest.mark.parametrize("kind", ["library"])
@pytest.mark.parametrize("key", ["url", "fallback_urls"])
async def test_a_setting_that_names_the_editors_old_port_leads_to_sbox_cli(serve, editor, key):
    with OzmiumEditor() as listener:
        url = f"http://127.0.0.1:{listener.port}/mcp"
        listener.handle = lambda *_: listener.calls.append("a connection")
        async with serve(editor, settings={f"sbox.{key}": url if key == "url" else [url]}) as client:
            assert (await client.ok("get_scene_summary"))["source"] == "library"
            editor.stop()
            assert (await client.fails("get_scene_summary"))["code"] == "not_connected"
    assert not listener.calls


@pytest.mark.parametrize("kind", ["ozmium"])
async def test_a_bare_address_finds_ozmium(serve, editor):
    async with serve(settings={"sbox.url": f"127.0.0.1:{editor.port}"}) as client:
        status = await client.ok("games_status", gameId="sbox")
    assert (status["status"], status["source"], status["url"]) == ("connected", "ozmium", editor.url)
    assert status["editorTools"] > 0


async def test_the_best_server_that_answers_is_used(serve, engine):
    with OzmiumEditor() as stranger, BuiltinEditor(engine) as builtin, OzmiumEditor() as ozmium:
        stranger.name = "some-other-server"
        settings = {"sbox.fallback_urls": [stranger.url, ozmium.url]}
        async with serve(builtin, settings=settings, allow=["sbox.write"]) as client:
            assert (await client.ok("games_connect", gameId="sbox"))["source"] == "builtin"
            builtin.stop()
            # A tool of that name on another server may mean something else.
            assert (await client.fails(WRITE))["executed"] is False
            assert (await client.ok("get_scene_summary"))["source"] == "ozmium"
            builtin.start()
            assert (await client.ok("games_status", gameId="sbox"))["source"] == "builtin"
        async with serve(ozmium, settings=settings | builtin.settings) as client:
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
async def test_size_limits(serve, editor, monkeypatch):
    async with serve(editor, allow=["sbox.write"]) as client:
        error = (await client.runtime.call(WRITE, {"name": "x" * 2**23})).value
        assert (error["code"], error["executed"]) == ("request_too_large", False)
        monkeypatch.setattr(cli_link, "MAX_REPLY_BYTES", 2**16)
        editor.create("x" * 2**20)
        assert (await client.fails("get_scene_summary"))["code"] == "reply_too_large"


@pytest.mark.parametrize("kind", ["ozmium"])
async def test_too_large_an_event_is_not_taken_for_a_lost_link(serve, editor, monkeypatch):
    monkeypatch.setattr(ozmium_link, "MAX_REPLY_BYTES", 2000)
    async with serve(editor) as client:
        assert (await client.fails("get_scene_summary"))["code"] == "reply_too_large"


@pytest.mark.parametrize("kind", ["ozmium"])
@pytest.mark.parametrize("route", ["stream", "post"])
async def test_an_endless_reply_from_ozmium_is_not_read_to_its_end(serve, editor, monkeypatch, route):
    monkeypatch.setattr(ozmium_link, "MAX_REPLY_BYTES", 2**16)
    sent = []

    def flood(request, status=200):
        request.send_response(status)
        request.send_header("Content-Type", "text/event-stream")
        request.end_headers()
        request.wfile.write(b"event: endpoint\ndata: ")
        for _ in range(256):
            sent.append(request.wfile.write(b"x" * 2**20))

    setattr(editor, "_stream" if route == "stream" else "respond", flood)
    async with serve(editor) as client:
        reply = await client.call("games_connect", gameId="sbox")
    assert "Ask for less" in reply.text if route == "stream" else not reply.is_error
    assert len(sent) < 200


@pytest.mark.parametrize("kind", ["library", "ozmium"])
async def test_calls_through_crashes_stalls_and_garbage(serve, editor):
    """Two hundred calls on each transport, up to four at a time."""
    rng = random.Random(11)
    editor.open(Tab("empty", []))
    outcomes = {}

    async def create(name, timeout):
        with anyio.fail_after(timeout + 30):
            outcomes[name] = await write_within(client, timeout, name)

    async with serve(editor, allow=["sbox.write"]) as client:
        await client.ok("games_connect", gameId="sbox")
        for number in range(40):
            fault = {7: "stall", 23: "misaddress"}.get(number) or rng.choice([None, None, "kill", "garble", "drop"])
            editor.faults = {} if fault in (None, "kill") else {"create_game_object": fault}
            async with anyio.create_task_group() as group:
                for slot in range(4):
                    group.start_soon(create, f"{number}.{slot}", 1 if fault in ("stall", "misaddress") else 30)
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
    assert (len(outcomes), max(runs.values())) == (200, 1)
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
            for step in rng.choices(sorted({name for name, _ in editor.calls}), k=12):
                editor.faults = {step: damage}
                result = await client.runtime.call(tool, arguments)
                assert not result.is_error or result.value["code"] != "internal_error", result.value
            editor.faults = {}

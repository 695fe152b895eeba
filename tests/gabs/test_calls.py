"""Mirrored tools, events, attention and resources."""

import base64
import hashlib
import io
import json

import anyio
import pytest
from PIL import Image

from gamemcp.testing import check_tools
from gamemcp_gabs.protocol.descriptors import asked_wait, mirrored_name
from tests.gabs.helpers import GAME, next_tools

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("dialect", ["spec", "libgab", "old"])
async def test_every_dialect_receives_its_arguments_and_keeps_its_errors(site, client, dialect):
    site.configure(f"--dialect={dialect}")
    await client.ok("games_start", GAME)
    assert await client.ok("demo_test_echo", a=1) == await client.ok("demo/hidden/tool", a=1) == {"a": 1}
    assert await client.ok("demo_test_greet", name="Zoë 🎲", times=2) == {"text": "Hello, Zoë 🎲" * 2}
    assert (await client.fails("demo_test_greet", name="Zoë", times="two"))["code"] == "invalid_argument"
    assert "Did you mean 'name'" in (await client.fails("demo_test_greet", nmae="Zoë"))["message"]
    failure = await client.fails("demo_test_fail")
    assert (failure["code"], failure["causeClass"], failure["data"]) == ("game_error", "game", {"known": ["Ada"]})
    assert (failure["message"], failure["trackRecord"][:10]) == ("No such colonist.", "started 1×")
    missing = await client.fails("games_call_tool", GAME, tool="test/gret")
    assert (missing["code"], missing["candidates"][0]) == ("tool_not_found", "demo_test_greet")


@pytest.mark.parametrize("dialect", ["libgab", "old"])
async def test_dotnet_types_refuse_only_what_the_game_could_not_read(site, client, dialect):
    site.configure(f"--dialect={dialect}")
    await client.ok("games_start", GAME)
    good = {"speed": "Fast", "prices": {"wood": 2}, "ids": [1], "tags": ["a"], "count": 3, "anything": 1.5}
    assert await client.ok("demo_test_typed", good) == good
    for name, bad in {"prices": 1, "ids": "one", "tags": {}, "count": "many"}.items():
        assert (await client.fails("demo_test_typed", {name: bad}))["path"] == name
    schema = (await client.ok("games_tool_detail", tool="demo_test_typed"))["inputSchema"]
    speed = schema["properties"]["speed"]
    assert (speed["description"], "type" in speed) == ("The speed. (.NET type: TimeSpeed)", False)


async def test_send_parameters_reaches_a_bridge_that_gives_no_sign_of_needing_it(site, client):
    site.configure("--only-parameters")
    await client.ok("games_start", GAME)
    assert await client.ok("demo_test_echo", a=1) == {}
    site.configure("--only-parameters", sendParameters=True)
    assert await client.ok("demo_test_echo", a=1) == {"a": 1}
    site.configure("--only-parameters")
    assert await client.ok("games_call_tool", GAME, tool="test/echo", arguments={"a": 1}) == {}
    site.configure("--only-parameters", sendParameters=True)
    assert await client.ok("games_call_tool", GAME, tool="test/echo", arguments={"a": 1}) == {"a": 1}


async def test_every_name_and_alias_is_callable_and_none_is_listed(connected):
    big = {"steamId": 76561198000000001}
    for name in ("demo_test_echo", "test/echo", "test.echo", "demo/test/echo", "demo.test.echo", "test_echo"):
        assert await connected.ok(name, big) == big
        assert await connected.ok("games.call_tool", tool=name, arguments=json.dumps(big)) == big
    for name in ("demo/hidden/tool", "demo.hidden.tool"):
        assert await connected.ok("games_call_tool", tool=name, arguments=big) == big
    assert await connected.ok("demo_test_value", value=[1, None]) == {"value": [1, None]}
    assert (await connected.fails("games_tool_detail", tool="demo_test_ecko"))["candidates"][0] == "demo_test_echo"
    assert (await connected.fails("games_tool_detail", GAME, tool="test/ecko"))["candidates"][0] == "demo_test_echo"
    assert not [name for name in await connected.listed() if name.startswith("demo")]


def test_mirrored_names():
    def digest(text):
        return hashlib.sha1(text.encode()).hexdigest()[:8]

    assert mirrored_name("rim world", "core.x/get-all", 64) == "rim_world_core_x_get-all"
    assert mirrored_name("7days", "a/b", 64) == "tool_7days_a_b"
    assert mirrored_name("é", "a/b", 64) == "a_b"
    assert mirrored_name("g", "a/b", 64, {"g_a_b"}) == f"g_a_b_{digest('g/a/b')}"
    assert mirrored_name("g", f"a/{'b' * 70}", 64) == f"g_a_{'b' * 51}_{digest('g/a/' + 'b' * 70)}"
    assert [asked_wait(given) for given in ({"timeoutMs": 90_000}, {"timeout": 10**400}, {"timeout": "1"})] == [
        90,
        3600,
        None,
    ]


async def test_tools_added_later_are_found_and_normalised_as_configured(site):
    normalisation = {"enableOpenAINormalization": True, "maxToolNameLength": 24, "preserveOriginalName": True}
    site.configure(top={"toolNormalization": normalisation, "stripOutputSchema": True})
    async with site.server(tools="all") as client:
        await client.ok("games_start", GAME)
        await client.ok("demo_test_learn", names=["late/a_b", "late/a/b", "late/with_a_very_long_name"])
        assert await client.ok("demo_late_a_b") == {"value": "learnt"}
        tools = (await client.ok("games_tools", GAME, prefix="late/"))["tools"]
        assert [len(tool["name"]) for tool in tools] == [13, 22, 23]
        assert tools[2]["description"].endswith("(Original: demo.late.with_a_very_long_name)")
        assert tools[0]["outputSchema"] == {"type": "object"}
        listed = {tool.name: tool for tool in (await client.mcp.list_tools()).tools}
        assert listed["demo_late_a_b"].output_schema is None


@pytest.mark.parametrize(
    ("flags", "keys", "peak"),
    [([], {}, 32), (["--slots=2"], {}, 2), (["--slots=0"], {}, 1), (["--dialect=libgab"], {"concurrentCalls": 4}, 4)],
)
async def test_calls_overlap_as_far_as_the_game_allows(site, client, flags, keys, peak):
    site.configure(*flags, **keys)
    await client.ok("games_start", GAME)
    async with anyio.create_task_group() as group:
        for _ in range(32):
            group.start_soon(client.ok, "demo_test_sleep", {"ms": 5, "until": peak})
    assert await client.ok("demo_test_sleep", ms=0) == {"peak": peak}
    assert (await client.call("demo_test_echo", text="x" * 2000)).is_error == (peak == 2)


async def test_pictures_come_back_as_pictures(connected):
    def encoded(kind):
        Image.new("RGB", (8, 8), "red").save(buffer := io.BytesIO(), kind)
        return base64.b64encode(buffer.getvalue()).decode()

    shots = [{"type": "image", "data": encoded("PNG")}, f"data:image/jpeg;base64,{encoded('JPEG')}", encoded("WEBP")]
    reply = await connected.call("demo_test_echo", shots=shots, path="/9j/not/a/picture")
    assert [media.mime_type for media in reply.media] == ["image/png", "image/jpeg", "image/webp"]
    assert Image.open(io.BytesIO(reply.media[0].data)).getpixel((0, 0)) == (255, 0, 0)
    marks = [{"type": "image", "data": "[image 1]"}, "[image 2]", "[image 3]"]
    assert reply.value == {"shots": marks, "path": "/9j/not/a/picture"}


async def test_events_ride_on_results_and_can_be_read(site, client):
    site.configure(eventChannels=["game/log"])
    await client.ok("games_start", GAME)
    await client.ok("demo_test_emit", channel="game/tick", payload={"tick": 1})
    reply = await client.call("demo_test_emit", channel="game/log", payload={"message": "Hello", "id": 2**60 + 1})
    assert [(event["kind"], event["text"], event["payload"]["id"]) for event in reply.events] == [
        ("game/log", "Hello", 2**60 + 1)
    ]
    await client.ok("demo_test_emit", channel="game/log", payload={"level": "Error", "message": "Boom"})
    (event,) = (await client.ok("games_events", GAME, kind="error"))["events"]
    assert (event["text"], event["channel"]) == ("Boom", "game/log")


@pytest.mark.parametrize("flags", [[], ["--quiet-attention"]])
async def test_attention_holds_calls_by_tag_and_not_by_name(site, flags):
    site.configure(*flags)
    async with site.server() as client:
        await client.ok("games_start", GAME)
        await client.ok("demo_test_alert")
        blocked = await client.fails("demo_world_delete_logs")
        assert (blocked["status"], blocked["executed"]) == ("blocked_by_attention", False)
        assert await client.ok("demo_bridge_state") == {"value": "fine"}
    async with site.server() as client:
        item = (await client.ok("games_get_attention"))["attention"]
        assert item["summary"] == "The kitchen is on fire."
        assert (await client.fails("demo_world_delete_logs"))["code"] == "blocked_by_attention"
        assert (await client.ok("games_ack_attention", attentionId="other"))["currentAttention"] == item
        assert (await client.ok("games_ack_attention", attentionId=item["attentionId"]))["acknowledged"]
        assert await client.ok("demo_world_delete_logs") == {"value": "deleted"}


async def test_a_game_is_asked_only_for_what_it_advertises(site, client):
    site.configure("--dialect=libgab", "--no-attention", "--record")
    await client.ok("games_start", GAME)
    await client.ok("demo_world_delete_logs")
    await client.mcp.list_resources()
    assert (await client.ok("games_get_attention", GAME))["supported"] is False
    assert (await client.fails("games_ack_attention", GAME, attentionId="a1"))["code"] == "attention_unsupported"
    asked = {request["method"] for request in site.lines("received")}
    assert asked == {"session/hello", "events/subscribe", "tools/list", "tools/call"}


async def test_the_games_resources_are_mcp_resources(connected):
    async def read(uri):
        return (await connected.mcp.read_resource(f"gab://demo/{uri}")).contents[0]

    assert "gab://demo/resources/gabp/game/map" in [
        item.uri for item in (await connected.mcp.list_resources()).resources
    ]
    assert (await read("resources/gabp/game/map")).text == "#.#"
    assert base64.b64decode((await read("resources/gabp/game/save")).blob) == b"\0\1\2"
    assert json.loads((await read("game-state")).text)["state"] == {"day": 3}
    assert json.loads((await read("state")).text)["status"] == "connected"


async def test_read_only_lets_through_only_tools_that_say_so(site, connected):
    await connected.runtime.game("demo").session.ownership.release()
    async with site.server(read_only=True) as reader:
        assert await reader.ok("demo_test_echo", a=1) == {"a": 1}
        for tool, arguments in [("demo_bridge_state", {}), ("demo/hidden/tool", {}), ("games_kill", GAME)]:
            assert (await reader.fails(tool, arguments))["code"] == "read_only"


async def test_a_slow_call_times_out_without_harming_the_link(connected):
    failure = await connected.fails("games_call_tool", tool="demo_test_sleep", arguments={"ms": 60_000}, timeout=0.3)
    assert (failure["code"], failure["executed"], next_tools(failure)) == ("timeout", "unknown", ["status"])
    patient = {"ms": 300, "timeoutMs": 60_000}
    assert await connected.ok("games_call_tool", tool="demo_test_sleep", arguments=patient, timeout=0.1)


async def test_the_assistant_is_told_the_edit_contract(site, client):
    site.configure()
    instructions = client.mcp.instructions
    assert "Edit the config only if" in instructions
    assert all(code in instructions for code in ("started_bridge_pending", "unobserved", "operation_in_progress"))
    assert "When to edit the config" in (await client.mcp.read_resource("game://demo/guide")).contents[0].text
    assert "demo" in (await client.mcp.get_prompt("gabs_diagnose", {"game": "demo"})).messages[0].content.text
    await check_tools(site.home, "gabs", settings=site.settings)

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamemcp_tts import lua as chunks
from gamemcp_tts.locations import locate
from tests.support import eventually
from tests.tts.engines import MOONSHARP
from tests.tts.helpers import events, lua, settle
from tests.tts.stand_in import small_save
from tests.tts.table import Table


async def test_the_result_has_upstreams_fields(client):
    result = await client.ok("tts_execute_lua", script="return score", guid="-1", maxWaitMs=9e9, listenAfterReturnMs=-1)
    assert result == {"returnValue": 7, "prints": [], "customMessages": [], "finishedBy": "return", "timedOut": False}
    assert await lua(client, "\ufeff-- only a comment") is None
    assert (await client.ok("tts_execute_lua", script="return 1, nil, false"))["returnValues"] == [1, None, False]


async def test_values_come_back_intact(client):
    pawn = {"guid": "b10c01", "name": "Pawn Épée", "type": "Block"}
    expected = {
        '{a = {b = {1, 2.5, {"é世😀П—\\n\\0"}}}}': {"a": {"b": [1, 2.5, ["é世😀П—\n\0"]]}},
        '{1, [3] = true, ["1"] = "text"}': {"[1]": 1, "3": True, "1": "text"},
        'getObjectFromGUID("b10c01")': pawn,
        '{[getObjectFromGUID("b10c01")] = 1}': {"b10c01": 1},
        'getObjectFromGUID("b10c01").getPosition()': {"x": 10, "y": 1.5, "z": 10},
        "Player.Red": {"color": "Red", "steam_name": "世界"},
        "{0/0, 1/0, -1/0, 2^53, 0.1, print}": ["NaN", "Infinity", "-Infinity", 2**53, 0.1, "<function>"],
        "(function() local t = {} t.own = t return {t, t} end)()": [{"own": "<cycle>"}] * 2,
    }
    assert {code: await lua(client, f"return {code}") for code in expected} == expected
    stale = await lua(client, 'local die = getObjectFromGUID("d1ce01") die.destruct() return die')
    assert "destroyed" in stale


@pytest.mark.skipif(bool(MOONSHARP), reason="a million values take MoonSharp too long")
async def test_a_result_that_multiplies_itself_is_refused(client):
    result = await client.fails("tts_execute_lua", script="local t = {} for i = 1, 60 do t = {t, t} end return t")
    assert "1,000,000 values" in result["error"]["message"]


@pytest.mark.parametrize("listen", [0, 100])
async def test_output_is_returned_in_order_and_once(client, game, listen):
    script = 'for i = 1, 30 do print(i, nil) end greet("Zoë") print("<@MCP@>psst") sendExternalMessage({n = 1})'
    result = await client.ok("tts_execute_lua", script=script, listenAfterReturnMs=listen)
    assert result["prints"] == [*(f"{number}\tnil" for number in range(1, 31)), "hello Zoë", "psst"]
    assert result["customMessages"] == [{"n": 1}]
    await settle(client, game)
    assert events(client, "print") == events(client, "customMessage") == []


async def test_nothing_is_left_behind_in_the_game(client, game):
    game.run("before = {} for name, value in pairs(_G) do before[name] = value end")
    await client.fails("tts_execute_lua", script='error("stop")')
    assert game.run("for name, value in pairs(_G) do if before[name] ~= value then return name end end") is None


@pytest.mark.parametrize("returns_after_error", [False, True])
async def test_errors_carry_the_callers_line(client, game, returns_after_error):
    game.returns_after_error = returns_after_error
    for script, line in [
        ('print("a")\r\n\r\nlocal x = nil + 1', 3),
        ("\nx = = 1\n\nreturn", 2),
        ("x = 1\nif x then", 2),
    ]:
        result = await client.fails("tts_execute_lua", script=script)
        assert (result["finishedBy"], result["error"]["line"], result["error"]["guid"]) == ("error", line, "-1")
        assert result["prints"] == ["a"] * script.startswith("print")
    assert events(client, "error") == []


async def test_an_error_in_the_mods_function_names_the_mods_line(client):
    await client.ok("tts_list_scripts")
    error = (await client.fails("tts_execute_lua", script="fail()"))["error"]
    assert (error["object"], error["line"], error["source"]) == ("Global", 6, 'error("no")')


async def test_concurrent_calls_each_get_their_own_error(client, game):
    game.returns_after_error = True

    async def call(number):
        reply = await client.call(
            "tts_execute_lua", script="\n" * number + ("= 1" if number % 2 else f"return {number}")
        )
        assert reply.value["error"]["line"] == number + 1 if number % 2 else reply.value["returnValue"] == number

    async with anyio.create_task_group() as group:
        for number in range(12):
            group.start_soon(call, number)


async def test_another_scripts_errors_and_chatter_neither_fail_nor_prolong_a_call(client, game):
    game.run('Wait.time(function() print("tick") end, 0.01, -1) Wait.time(fail, 0.01, -1)')
    game.run('Wait.time(function() error("from an older chunk") end, 0.01, -1)')
    for _ in range(20):
        result = await client.ok("tts_execute_lua", script='print("mine") return 1')
        assert (result["returnValue"], result["prints"]) == (1, ["mine"])
    result = await client.ok("tts_execute_lua", script="return 1", listenAfterReturnMs=300)
    assert (result["finishedBy"], result["timedOut"]) == ("quietAfterReturn", False)
    assert events(client, "error")


async def test_a_scripts_own_late_output_keeps_the_call_listening(client):
    script = "n = 0 Wait.time(function() n = n + 1 print(n) end, 0.2, 8)"
    result = await client.ok("tts_execute_lua", script=script, listenAfterReturnMs=1200)
    assert (sorted(result["prints"]), result["finishedBy"]) == (list("12345678"), "quietAfterReturn")
    assert result["customMessages"] == events(client, "customMessage") == []


async def test_listening_ends_at_an_error_or_at_the_cap(client):
    late = await client.fails(
        "tts_execute_lua", script="Wait.time(function()\nerror('x') end, 0)", listenAfterReturnMs=6e4
    )
    assert late["error"]["line"] == 2
    capped = await client.ok("tts_execute_lua", script="return 1", listenAfterReturnMs=6e4, maxWaitMs=1000)
    assert (capped["returnValue"], capped["finishedBy"], capped["timedOut"]) == (1, "maxWait", True)


async def test_another_chunks_error_does_not_fail_a_listening_call(client, game):
    game.run('Wait.time(function() if armed then armed = false error("theirs") end end, 0.01, -1)')
    script = "armed = true Wait.time(function() if not armed then print('mine') Wait.stopAll() end end, 0.02, -1)"
    result = await client.ok("tts_execute_lua", script=script, listenAfterReturnMs=1200)
    assert (result["prints"], result["finishedBy"]) == (["mine"], "quietAfterReturn")
    assert "theirs" in events(client, "error")[0]["text"]


async def test_a_callbacks_error_is_traced_into_the_mod_and_is_an_event_once_nobody_listens(client, game):
    await client.ok("tts_list_scripts")
    late = await client.fails("tts_execute_lua", script="Wait.time(fail, 0)", listenAfterReturnMs=6e4)
    assert events(client, "error") == []
    assert (late["error"]["object"], late["error"]["line"]) == ("Global", 6)
    script = "Wait.time(function() if armed then armed = false error('later') end end, 0.01, -1)"
    await client.ok("tts_execute_lua", script=script, listenAfterReturnMs=1)
    game.run("armed = true")
    (event,) = await eventually(lambda: events(client, "error"))
    assert event["text"].endswith("later")


async def test_a_stalled_game_times_out_and_says_that_the_script_may_run(client, game):
    await client.ok("tts_status")
    game.awake.clear()
    result = await client.ok("tts_execute_lua", script="score = 8", maxWaitMs=300)
    assert (result["timedOut"], result["executed"]) == (True, "unknown")
    game.awake.set()
    assert await lua(client, "return score") == 8


async def test_any_object_can_be_the_target(client):
    assert await lua(client, "return {sides, self.getName()}", guid="d1ce01") == [6, "Die"]
    result = await client.ok("tts_execute_lua", script="return self.getName()", guid="b10c01")
    assert (result["returnValue"], result["ranIn"]) == ("Pawn Épée", "Global")
    assert (await client.fails("tts_execute_lua", script="return 1", guid="ffffff"))["code"] == "object_not_found"


async def test_output_between_calls_arrives_as_events(client, game):
    await client.ok("tts_list_scripts")
    game.run('greet("you") sendExternalMessage({turn = "é"}) Wait.time(fail, 0)')
    await eventually(lambda: len(events(client)) == 3)
    riding = {event["kind"]: event for event in (await client.call("tts_status")).events}
    assert (riding["print"]["text"], riding["customMessage"]["text"]) == ("hello you", '{"turn": "é"}')
    assert (riding["error"]["object"], riding["error"]["line"]) == ("Global", 6)


async def test_a_custom_message_reaches_the_mod_without_a_grant(serve, game):
    game.run("function onExternalMessage(data) heard = data.text end")
    async with serve(allow=[]) as client:
        assert await client.ok("tts_send_custom_message", customMessage={"text": "é世😀"}) == {"ok": True}
        assert game.run("return heard") == "é世😀"
        assert (await client.fails("tts_execute_lua", script="return 1"))["capability"] == "tts.unsafe"


TABLE = Table(small_save(), lambda *_, **__: None)
TABLE.start_scripts()
TEXT = st.text() | st.text("\"'\\]=[-\r\n\0 019é")
VALUES = st.recursive(
    TEXT | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(-1e15, 1e15),
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner, min_size=1),
)


@given(VALUES)
def test_any_value_survives_the_way_in_and_out(value):
    chunk = chunks.wrap(f"return {chunks.literal(value)}")
    assert chunk.answer(TABLE.execute("-1", chunk.text)[1])["values"] == [value]


def test_depth_and_output_stop_at_their_limits():
    chunk = chunks.wrap(
        "local t = {} for i = 1, 10001 do t = {t} print(i) sendExternalMessage({}) end return t",
    )
    answer = chunk.answer(TABLE.execute("-1", chunk.text)[1])
    assert (len(answer["prints"]), len(answer["messages"])) == (10_000, 10_000)
    assert str(answer["values"][0]) == "[" * 64 + "'<too deep>'" + "]" * 64


@pytest.mark.parametrize(
    "error",
    [
        "chunk_3:(12,4-8): bad",
        "chunk_3:(12,4): bad",
        "x: chunk_3:(12,4-14,0): bad",
        "(chunk_3: line 12, cols 4-8): bad",
    ],
)
def test_every_form_of_location_is_read(error):
    assert vars(locate(error)) == {"chunk": "chunk_3", "line": 12, "text": "bad"}

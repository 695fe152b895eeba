import json

import pytest
from mcp import MCPError

from gamemcp import Game, Tool, hookimpl, tool
from gamemcp.testing import check_tools, connect
from tests.core import chess

ROOK = {"kind": "rook", "square": [0, 0]}


@pytest.mark.parametrize("era", ["legacy", "auto"])
async def test_a_result_is_compact_json_in_either_era(serve, era):
    async with serve(era=era) as client:
        reply = await client.call("chess_echo", text="é", times=2)
        assert reply.text == '{"text":"éé"}'
        assert reply.structured is None
        assert (await client.call("games_list")).structured["count"] == 1


@pytest.mark.parametrize(
    ("name", "arguments", "code", "said"),
    [
        ("chess_echo", {"txet": "a"}, "unknown_argument", "Did you mean 'text'?"),
        ("chess_echo", {}, "invalid_argument", "text: Field required"),
        ("chess_echo", {"text": ["a"]}, "invalid_argument", "text: Input should be a valid string"),
        ("chess_echo", {"text": "a", "times": True}, "invalid_argument", "not true or false"),
        ("chess_place", {"pieces": [ROOK, {**ROOK, "kind": "king"}]}, "invalid_argument", "pieces[1].kind"),
        ("chess_place", {"pieces": [{**ROOK, "wieght": 2}]}, "unknown_argument", "Did you mean 'weight'?"),
        ("chess_place", {"pieces": [{**ROOK, "weight": "NaN"}]}, "invalid_argument", "finite"),
    ],
)
async def test_bad_arguments_are_named(serve, name, arguments, code, said):
    async with serve() as client:
        error = await client.fails(name, arguments)
    assert (error["code"], error["causeClass"], error["executed"]) == (code, "call", False)
    assert said in error["message"]


async def test_json_text_and_null_are_taken_as_clients_mean_them(serve):
    async with serve() as client:
        placed = await client.ok("chess_place", pieces=json.dumps([{**ROOK, "square": "[1, 2]"}]))
        assert placed["placed"][0]["square"] == [1, 2]
        assert await client.ok("chess_echo", text="[1]", times=None) == {"text": "[1]"}


async def test_a_live_tool_is_checked_against_its_own_schema_and_keeps_64_bit_integers(serve):
    schema = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
    async with serve() as client:
        await client.ok("chess_learn", tools=[{"name": "find", "schema": schema}])
        assert (await client.call("chess_find", id=2**63 - 1)).text == '{"got":{"id":9223372036854775807}}'
        assert "not of type 'integer'" in (await client.fails("chess_find", id="x"))["message"]
        assert (await client.fails("chess_find", idd=1))["code"] == "unknown_argument"


async def test_an_unknown_tool_is_a_protocol_error_with_candidates(serve):
    async with serve() as client:
        with pytest.raises(MCPError, match="Closest: chess_echo"):
            await client.call("chess_ecko")
        assert (await client.fails("games_call_tool", tool="chess_ecko"))["candidates"][0] == "chess_echo"


async def test_listed_schemas_are_portable(serve):
    async with serve() as client:
        listed = {item.name: item for item in (await client.mcp.list_tools()).tools}
    text = json.dumps([item.input_schema for item in listed.values()])
    assert not [word for word in ('"$ref"', '"$defs"', '"prefixItems"', '"const"', '"null"') if word in text]
    square = listed["chess_place"].input_schema["properties"]["pieces"]["items"]["properties"]["square"]
    assert square == {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}
    assert listed["chess_echo"].annotations.read_only_hint is True
    assert listed["chess_place"].annotations.destructive_hint is True


async def test_check_tools_passes_good_tools_and_lists_every_fault(home):
    await check_tools(home, "chess", hooks=chess)
    await check_tools(home, "core")

    @tool(requires="magic")
    def terse(thing):
        """Short."""

    class Sloppy:
        @hookimpl
        def gamemcp_games(self):
            return [Game("sloppy", tools=[terse, Tool("Do-It", "Does what is to be done.", lambda: None)])]

    with pytest.raises(AssertionError) as raised:
        await check_tools(home, "sloppy", hooks=Sloppy())
    for fault in ("say what it does", "requires 'magic'", "the name must match"):
        assert fault in str(raised.value)


async def test_running_out_of_memory_is_not_called_a_bug(serve):
    async with serve() as client:
        assert (await client.fails("chess_misbehave", how="exhaust"))["code"] == "out_of_memory"


async def test_a_bug_in_a_tool_costs_one_call(serve):
    async with serve() as client:
        for how in ("raise", "exit"):
            assert (await client.call("chess_misbehave", how=how)).value["code"] == "internal_error"
        assert (await client.fails("chess_misbehave", how="refuse"))["causeClass"] == "game"
        assert await client.ok("chess_echo", text="a") == {"text": "a"}


async def test_the_server_runs_with_no_plugin(home):
    async with connect(home) as client:
        assert (await client.ok("games_status"))["games"] == []


@pytest.mark.parametrize("square", [{"x": 1, "y": 2}, {"Y": 2, "X": 1}, "1,2", "(1, 2)", "1 2", "[1, 2]"])
async def test_a_vector_is_taken_in_every_form_that_has_one_meaning(serve, square):
    async with serve() as client:
        placed = await client.ok("chess_place", pieces=[{"kind": "pawn", "square": square}])
        assert placed["placed"][0]["square"] == [1, 2]
        point = {"type": "object", "properties": {"x": {"type": "number"}, "y": {"type": "number"}}}
        schema = {"properties": {"at": point, "id": {"type": "integer"}}}
        await client.ok("chess_learn", tools=[{"name": "go", "schema": schema}])
        if "Y" not in square:
            got = await client.ok("chess_go", at=square, id="76561198000000001")
            assert got == {"got": {"at": {"x": 1, "y": 2}, "id": 76561198000000001}}


@pytest.mark.parametrize("square", ["e4", 4, [1], [1, 2, 3], {"file": 1, "rank": 2}])
async def test_a_wrong_form_is_shown_the_right_one(serve, square):
    async with serve() as client:
        error = await client.fails("chess_place", pieces=[{"kind": "pawn", "square": square}])
        assert error["message"] == "chess_place: pieces[0].square: Write it as [integer, integer]."


def test_every_schema_node_has_a_type():
    def untyped(node):
        below = [*node.get("properties", {}).values(), *node.get("anyOf", ()), *filter(None, [node.get("items")])]
        return (not node.keys() & {"type", "anyOf"}) + sum(map(untyped, below)) + (node.get("items") == {})

    loose = {"any": {}, "list": {"type": "array"}, "level": {"enum": [1, 2]}, "box": {"properties": {"a": {}}}}
    assert untyped(Tool("t", "", print, arguments={"properties": loose}).input_schema) == 0

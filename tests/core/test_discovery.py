import json

import anyio
import pytest

from gamemcp import Game, GameSource, Tool, ToolError, hookimpl
from gamemcp.testing import connect
from tests.core import chess


def plugin_of(games):
    class Plugin:
        @hookimpl
        def gamemcp_games(self):
            return games

    return Plugin()


def named(game_id, *names, **options):
    tools = [Tool(name, f"Does the thing called {name}.", lambda: game_id) for name in names]
    return Game(game_id, tools=tools, **options)


async def test_the_starter_listing_is_bounded_fair_and_steady(serve):
    big = plugin_of([named("big", *(f"t{number}" for number in range(100)))])
    async with serve(plugins={"big": big, "chess": chess}) as client:
        tools = (await client.mcp.list_tools()).tools
        names = [item.name for item in tools]
        assert len(names) == 40
        assert len(json.dumps([item.model_dump(exclude_none=True) for item in tools], separators=",:")) < 30_000
        assert {"games_tool_names", "games_call_tool", "big_t3", "chess_hint"} <= set(names)
        await client.ok("chess_learn", tools=[{"name": "castle"}])
        assert await client.listed() == names
        assert await client.ok("big_t99") == "big"
        assert "games_tool_names" in client.mcp.instructions
        assert "white moves first" in client.mcp.instructions


async def test_a_group_can_be_listed_and_an_unknown_one_is_named(serve):
    async with serve(tools="chess.board") as client:
        assert [name for name in await client.listed() if name.startswith("chess")] == ["chess_place", "chess_script"]
    with pytest.raises(ToolError, match=r"Did you mean 'chess\.board'"):
        async with serve(tools="chess.bored"):
            pass


async def test_live_tools_are_listed_and_announced_under_all(serve):
    async with serve(tools="all", era="auto") as client, client.mcp.listen(tools_list_changed=True) as changes:
        await client.ok("chess_learn", tools=[{"name": "World/Get-Time"}])
        with anyio.fail_after(30):
            await anext(aiter(changes))
        assert "chess_world_get_time" in await client.listed()
        for name in ("chess_world_get_time", "chess_World/Get-Time", "World/Get-Time"):
            assert await client.ok(name) == {"got": {}}


async def test_a_bare_name_works_until_it_is_ambiguous(serve):
    async with serve(plugins={"chess": chess, "go": plugin_of([named("go", "echo", "resign")])}) as client:
        assert await client.ok("resign") == await client.ok("go.resign") == "go"
        error = await client.fails("games_call_tool", tool="echo")
        assert (error["code"], error["candidates"]) == ("ambiguous_tool", ["chess_echo", "go_echo"])
        assert await client.ok("games_call_tool", tool="echo", gameId="go") == "go"
        assert (await client.ok("games.list"))["count"] == 2


async def test_a_new_plugin_never_takes_a_name_away(home):
    async with connect(home, plugins={"a": plugin_of([named("a", "games_list", keep_names=True)])}) as client:
        assert "served as a_games_list" in (await client.ok("games_list"))["problems"][0]["problem"]
        assert await client.ok("a_games_list") == "a"


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("putting a piece", "chess_place"),
        ("arrange", "chess_place"),
        ("chess_hint", "chess_hint"),
        ("pond", "chess_ponder"),
    ],
)
async def test_search_ranks_names_keywords_and_descriptions(serve, query, first):
    async with serve() as client:
        assert (await client.ok("games_tool_names", query=query))["tools"][0]["name"] == first


async def test_any_search_text_is_only_text(serve):
    async with serve() as client:
        for query in ['"', "a OR (b", "NEAR(x y)", "name:*", "\0", "  "]:
            assert "total" in await client.ok("games_tool_names", query=query)


async def test_pages_cover_every_tool_once(serve):
    async with serve(settings={"max_result_bytes": 2000}) as client:
        names, cursor = [], "0"
        while cursor is not None:
            page = await client.ok("games_tools", gameId="chess", cursor=cursor)
            names += [row["name"] for row in page["tools"]]
            cursor = page["nextCursor"]
        assert names == [f"chess_{item.name}" for item in chess.TOOLS]


async def test_detail_gives_the_schema_and_what_must_be_granted(serve):
    async with serve() as client:
        detail = await client.ok("games_tool_detail", tool="hint")
        assert detail["argumentRequires"] == {"script": ["chess.unsafe"]}
        assert list(detail["inputSchema"]["properties"]) == ["script"]
        shown = await client.ok("games_show", gameId="CHESS")
        assert (shown["settings"]["board"], shown["capabilities"][0]["granted"]) == ("wood", False)
        assert "Did you mean 'chess'" in (await client.fails("games_show", gameId="chest"))["message"]


async def test_games_come_and_go_with_their_source(home):
    closed = []

    class Closing(Game):
        async def close(self):
            closed.append(self.id)

    class Source(GameSource):
        games = (Closing("one"),)

        async def refresh(self):
            return self.games

    source = Source()
    async with connect(home, plugins={"many": plugin_of(source)}) as client:
        listed = await client.listed()
        source.games = (named("two", "wave"), Game("core"))
        answer = await client.ok("games_list")
        assert [game["gameId"] for game in answer["games"]] == ["two"]
        assert "has that id" in answer["problems"][0]["problem"]
        assert await client.ok("two_wave") == "two"
        assert (await client.listed(), closed) == (listed, ["one"])


async def test_a_plugin_that_raises_costs_only_its_own_tools(serve):
    class Broken:
        @hookimpl
        def gamemcp_games(self):
            raise RuntimeError("no board")

    class Sulking(Game):
        async def status(self):
            raise RuntimeError("not telling")

    async with serve(plugins={"broken": Broken(), "sulky": plugin_of([Sulking("sulky")]), "chess": chess}) as client:
        status = await client.ok("games_status")
        assert status["problems"] == [
            {"subject": "plugin broken", "problem": "RuntimeError: no board"},
            {"subject": "status in game sulky (plugin sulky)", "problem": "RuntimeError: not telling"},
        ]
        assert [game["status"] for game in status["games"]] == ["unknown", "ready"]


async def test_resources_and_prompts(serve):
    async with serve() as client:
        uris = [str(item.uri) for item in (await client.mcp.list_resources()).resources]
        assert uris == ["game://chess/state", "game://chess/guide", "chess://board"]
        state, guide, board = [(await client.mcp.read_resource(uri)).contents[0] for uri in uris]
        assert (json.loads(state.text)["status"], guide.text, board.blob) == ("ready", "# Open with e4", "AAE=")
        prompt = await client.mcp.get_prompt("chess_open", {"opening": "$icilian"})
        assert prompt.messages[0].content.text == "Play the $icilian."


async def test_games_that_are_not_set_up_get_a_line_and_no_slot(serve):
    class Absent(Game):
        def in_use(self):
            return False

    class Plugin:
        @hookimpl
        def gamemcp_games(self):
            return [Absent("absent", tools=named("absent", "wave").tools)]

        @hookimpl
        def gamemcp_instructions(self):
            return "Wave first."

    class Wordy:
        @hookimpl
        def gamemcp_games(self):
            return [
                Game("wordy", tools=[Tool("later", "Needs a server.", lambda: "ran", available=lambda _game: False)])
            ]

        @hookimpl
        def gamemcp_instructions(self):
            return "Read this sentence first. " + "And then another. " * 200

    async with serve(plugins={"absent": Plugin(), "wordy": Wordy(), "chess": chess}) as client:
        listed, text = await client.listed(), client.mcp.instructions
        assert {"games_start", "games_stop", "chess_learn"} <= set(listed)
        assert not {"absent_wave", "wordy_later"} & set(listed)
        assert (await client.ok("absent_wave"), await client.ok("wordy_later")) == ("absent", "ran")
        assert (len(text.encode()) <= 1000, "Wave first" in text) == (True, False)
        for said in ("Not set up, but searchable: absent", "Read this sentence first.", "white moves first"):
            assert said in text
        assert (await client.ok("games_show", gameId="wordy"))["instructions"].count("another") == 200
    async with serve(plugins={"absent": Plugin()}, only=["absent"]) as client:
        assert "absent_wave" in await client.listed()


async def test_one_search_is_enough_to_call_a_tool(serve):
    async with serve(
        plugins={"big": plugin_of([named("big", *(f"text_{n}" for n in range(30)))]), "chess": chess}
    ) as client:
        best, *others = (await client.ok("games_tool_names", query="repeat a text"))["tools"]
        assert (best["name"], best["readOnly"], best["inputSchema"]["required"]) == ("chess_echo", True, ["text"])
        assert (len(others), "inputSchema" in others[0]) == (9, False)
        index = await client.ok("games_tool_names", gameId="chess")
        assert (index["groups"]["board"], index["total"]) == (["chess_place", "chess_script"], len(chess.TOOLS))
        assert (await client.ok("games_tool_names"))["games"]["chess"] == index["groups"]


async def test_the_read_only_twin_calls_only_what_reads(serve):
    async with serve() as client:
        (twin,) = [item for item in (await client.mcp.list_tools()).tools if item.name == "games_call_read_only"]
        assert (twin.annotations.read_only_hint, twin.annotations.destructive_hint) == (True, False)
        assert await client.ok("games_call_read_only", tool="echo", arguments={"text": "a"}) == {"text": "a"}
        for name in ("chess_hint", "games_call_tool", "games_batch"):
            assert (await client.fails("games_call_read_only", tool=name))["code"] == "not_read_only"

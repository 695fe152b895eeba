"""How often search has the right tool in its top five. `-s` prints the figures and the misses."""

import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from gamemcp import Game, Tool
from gamemcp._plugins import search_aids
from gamemcp.testing import connect
from tests.core.test_discovery import plugin_of
from tests.memory.model import model_folder
from tests.support import ROOT
from tests.together.catalogue import PLUGINS, offline_settings

# By whether tools have keywords and examples, and whether there is a model.
LEAST = {(True, True): 0.9, (True, False): 0.85, (False, True): 0.45, (False, False): 0.25}


def is_wanted(name, wanted):
    return any(fnmatchcase(name, pattern) for pattern in wanted.split("|"))


async def share_found(client, file, *, own_game_only):
    """With `own_game_only`, each request comes from a user who has set up just the game that it is about."""
    requests = tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
    server, missed = client.runtime.server, {}
    for request, wanted in requests.items():
        meant = {entry.game for entry in server.tools if is_wanted(entry.name, wanted)}
        assert meant, f"{wanted} names no tool"
        server.games.in_use = [
            game for game in server.games if not own_game_only or game in meant or game.id == "memory"
        ]
        found = [tool["name"] for tool in (await client.ok("games_tool_names", query=request, limit=5))["tools"]]
        if not any(is_wanted(name, wanted) for name in found):
            missed[request] = found
    print(
        f"\n{file}, {own_game_only=}: {len(requests) - len(missed)} of {len(requests)}",
        *(() if "held_out" in file else missed.items()),
        sep="\n",
    )
    return 1 - len(missed) / len(requests)


def serve_all(home, tmp_path, *, model):
    settings = offline_settings(tmp_path) | ({"memory.model_dir": model_folder()} if model else {})
    return connect(home, only=PLUGINS, settings=settings)


@pytest.mark.parametrize("model", [False, pytest.param(True, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("keywords", [True, pytest.param(False, marks=pytest.mark.thorough)])
async def test_held_out_requests_find_their_tool(home, tmp_path, monkeypatch, keywords, model):
    async with serve_all(home, tmp_path, model=model) as client:
        if not keywords:
            # As a third party's tools would be.
            monkeypatch.setattr(search_aids, "_read_examples", lambda _file: {})
            for entry in client.runtime.server.tools:
                monkeypatch.setattr(entry.tool, "keywords", "")
        await share_found(client, "requests_held_out.toml", own_game_only=False)
        assert await share_found(client, "requests_held_out.toml", own_game_only=True) >= LEAST[keywords, model]
        assert "problems" not in await client.ok("games_list")


async def test_the_requests_that_search_was_tuned_on_find_their_tool(home, tmp_path):
    async with serve_all(home, tmp_path, model=False) as client:
        assert await share_found(client, "requests.toml", own_game_only=True) >= 0.9
        names = [entry.name for entry in client.runtime.server.tools]
        for file in ROOT.glob("[cp]*/**/src/**/example_requests.toml"):
            patterns = tomllib.loads(file.read_text(encoding="utf-8"))
            assert [pattern for pattern in patterns if not any(is_wanted(name, pattern) for name in names)] == []


async def test_the_game_in_use_comes_first_unless_another_is_named(home, tmp_path):
    async with serve_all(home, tmp_path, model=False) as client:
        games = client.runtime.server.games

        async def top(query):
            return [tool["name"] for tool in (await client.ok("games_tool_names", query=query, limit=5))["tools"]]

        games.in_use = [games.find("bevy")]
        assert (await top("texture"))[0].startswith("gen_")
        assert (await top("screenshot in Garry's Mod"))[0] == "screenshot_cl"
        assert "games_kill" in await top("The game froze, get rid of it")
        games.in_use = [games.find("gmod")]
        assert "entity_state_sv" in await top("why does my prop fall through the floor")


async def test_a_plugin_without_keywords_is_found_by_meaning(home):
    tools = [
        Tool("irrigate", "Water the crops of a field.", print),
        Tool("sell", "Trade the harvest for coins.", print),
    ]
    plugins, settings = {"farm": plugin_of([Game("farm", tools=tools)])}, {"memory.model_dir": model_folder()}
    for _ in ("embedded", "from the cache"):
        async with connect(home, only=["memory"], plugins=plugins, settings=settings) as client:
            assert (await client.ok("games_tool_names", query="my plants are dry"))["tools"][0][
                "name"
            ] == "farm_irrigate"

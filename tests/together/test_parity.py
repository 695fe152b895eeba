"""The composed server offers what the five tools that it replaces did."""

import json

from gamemcp._base.results import encode_json
from gamemcp.testing import connect
from tests.support import shared_data
from tests.together.catalogue import PLUGINS, offline_settings


async def test_every_upstream_name_and_argument_is_served(home, tmp_path):
    upstream = json.loads(shared_data("upstream-tools.json").read_text(encoding="utf-8"))
    wanted = {name: set(arguments) for tools in upstream.values() for name, arguments in tools.items()}
    assert len(wanted) == 177
    async with connect(home, only=PLUGINS, settings=offline_settings(tmp_path), tools="all") as client:
        served = {tool.name: tool.input_schema["properties"].keys() for tool in (await client.mcp.list_tools()).tools}
    assert wanted.keys() - served.keys() == set()
    assert {name: missing for name, arguments in wanted.items() if (missing := arguments - served[name])} == {}


async def test_the_default_listing_is_small_and_has_every_game(home, tmp_path):
    async with connect(home, only=PLUGINS, settings=offline_settings(tmp_path)) as client:
        tools = (await client.mcp.list_tools()).tools
        resources = {resource.uri for resource in (await client.mcp.list_resources()).resources}
    assert len(tools) <= 40
    assert len(encode_json([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) <= 40_000
    main_loops = {"gen_screenshot", "lua_run_sv", "get_scene_summary", "tts_execute_lua", "memory_search"}
    assert main_loops <= {tool.name for tool in tools}
    games = set(PLUGINS) - {"gabs"}
    assert {f"game://{game}/{part}" for game in games for part in ("state", "guide")} <= resources

"""What a client is shown, with the real plugins."""

import json

from gamemcp.testing import connect
from tests.together.catalogue import PLUGINS, offline_settings

BEVY_LOOP = {
    *("gen_spawn_batch", "gen_add_terrain", "gen_set_sky", "gen_load_gltf", "gen_screenshot", "gen_playtest"),
    *("gen_undo", "gen_save_world", "gen_load_world", "gen_export_gltf", "games_start", "games_stop"),
}


async def listed_within_limits(client):
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await client.mcp.list_tools()).tools]
    assert len(tools) <= 40
    assert len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode()) <= 30_000
    assert len(client.mcp.instructions.encode()) <= 1000
    return {tool["name"] for tool in tools}


async def test_with_only_bevy_the_list_holds_its_whole_loop(home):
    async with connect(home, only=["bevy"]) as client:
        listed = await listed_within_limits(client)
    assert listed >= BEVY_LOOP
    assert not listed & {"gen_generate_asset", "gen_asset_status", "gen_list_assets"}


async def test_a_bevy_user_with_every_plugin_gets_no_other_games_tools(home, monkeypatch):
    # The ports that keep tests from a real game would count as having set it up.
    for name in ("TTS_COMMAND_PORT", "TTS_EDITOR_PORT", "TTS_GATEWAY_PORT", "SBOX_FALLBACK_URLS", "BRP_URL"):
        monkeypatch.delenv(f"GAMEMCP_{name}")
    async with connect(home, only=None) as client:
        listed = await listed_within_limits(client)
        assert "Not set up, but searchable: brp, gmod, sbox, tts" in client.mcp.instructions
    assert listed >= BEVY_LOOP
    assert {name.partition("_")[0] for name in listed} <= {"games", "job", "gen", "memory", "web"}


async def test_every_node_of_every_schema_has_a_type(home, tmp_path):
    def untyped(node, path):
        if not node.keys() & {"type", "anyOf"}:
            yield path
        below = [*node.get("properties", {}).items(), *enumerate(node.get("anyOf", ()))]
        for step, child in below + ([("[]", node["items"])] if "items" in node else []):
            yield from untyped(child, f"{path}.{step}")

    async with connect(home, only=PLUGINS, settings=offline_settings(tmp_path)) as client:
        await listed_within_limits(client)
        entries = client.runtime.server.tools
        assert [path for entry in entries for path in untyped(entry.tool.input_schema, entry.name)] == []

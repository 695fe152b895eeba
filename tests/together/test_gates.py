"""No route to a tool gets round its gate."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import anyio
import pytest
import tomlkit

from gamemcp.testing import connect
from tests.support import eventually, run_cli
from tests.together.arguments import examples
from tests.together.catalogue import PLUGINS, open_catalogue
from tests.together.rigs import as_flags, running_games

OUTSIDE = "~/outside"
GUID = {"guid": "abc123"}


@dataclass
class Gate:
    """A call that is refused for want of `capability`, even with those in `granted`."""

    capability: str
    tool: str
    arguments: dict
    granted: list = field(default_factory=list)


GATES = [
    Gate("gmod.unsafe", "host_launch", {"extra_args": ["+mcp_allow_unsafe", "1"]}),
    Gate("sbox.unsafe", "run_console_command", {"command": "quit"}, ["sbox.write"]),
    Gate("sbox.write", "sbox_editor_create_game_object", {"name": "Crate"}),
    Gate("sbox.write", "sbox_verify_edit", {"playSeconds": 1}),
    Gate("sbox.write", "sbox_merge_scenes", {"scene": "arena", "write": True}),
    Gate("sbox.unsafe", "sbox_editor_install_package", {"ident": "a.b"}, ["sbox.write"]),
    Gate("tts.unsafe", "tts_execute_lua", {"script": "return 1"}, ["tts.write"]),
    Gate("tts.unsafe", "tts_push_scripts", {"edits": [{"old": "a", "new": "b"}]}, ["tts.write"]),
    Gate("tts.write", "tts_push_scripts", {"edits": [{"old": "a", "new": "b"}]}, ["tts.unsafe"]),
    Gate("tts.unsafe", "tts_spawn_object", {"data": {"Name": "Die_6", "LuaScript": "print(1)"}}, ["tts.write"]),
    Gate("tts.write", "tts_spawn_object", {"type": "Die_6"}),
    Gate("tts.write", "tts_move_object", GUID | {"position": [0, 1, 0]}),
    Gate("tts.write", "tts_destroy_object", GUID),
    Gate("tts.write", "tts_deal", GUID),
    Gate("tts.write", "tts_shuffle", GUID),
    Gate("tts.write", "tts_play", GUID | {"action": "flip"}),
    Gate("tts.write", "tts_pull_scripts", {"folder": OUTSIDE}),
    Gate("bevy.write", "gen_save_world", {"name": "keep", "path": OUTSIDE}),
    Gate("bevy.write", "gen_export_gltf", {"path": f"{OUTSIDE}.glb"}),
    Gate("bevy.write", "gen_export_screenshot", {"path": f"{OUTSIDE}.png"}),
    Gate("bevy.write", "gen_render_depth", {"output_path": f"{OUTSIDE}.png"}),
    Gate("brp.write", "brp_set", {"resource": "Score", "path": "points", "value": 1}),
    Gate("brp.write", "brp_input", {"keys": ["W"]}),
    Gate("brp.write", "brp_spawn", {}),
    Gate("brp.write", "brp_insert", {"entity": "Crab", "components": {"Player": {}}}),
    Gate("brp.write", "brp_remove", {"resource": "Score"}),
    Gate("brp.write", "brp_despawn", {"entity": "Crab"}),
    Gate("brp.write", "brp_reparent", {"entities": ["Crab"]}),
    Gate("brp.write", "brp_send", {"event": "Heal"}),
    Gate("memory.private_network", "web_fetch", {"url": "the stand-in's"}),
    Gate("core.write", "games_save_scenario", {"path": OUTSIDE}),
]


@pytest.fixture(scope="module")
async def games(tmp_path_factory):
    """The settings of every stand-in."""
    async with running_games(tmp_path_factory.mktemp("games")) as (settings, _):
        yield settings


async def wait_for_the_editors_tools(client):
    """A search waits only briefly for the s&box editor's list, which takes longer on a busy machine."""

    async def are_known():
        return (await client.ok("games_status", gameId="sbox")).get("editorTools")

    await eventually(are_known, 60)


async def failures_by_route(client, tool, arguments):
    game = (await client.ok("games_tool_detail", tool=tool))["gameId"]
    inner = {"tool": tool, "arguments": arguments}
    job = await client.ok("games_call_tool", inner | {"async": True})
    nested = {"tool": "games_call_tool", "arguments": inner}
    return {
        "direct": await client.fails(tool, arguments),
        "alias": await client.fails(f"{game}.{tool.removeprefix(f'{game}_')}", arguments),
        "games_call_tool": await client.fails("games_call_tool", inner),
        "job": await client.fails("job_collect", job_id=job["job_id"]),
        "batch": (await client.fails("games_batch", steps=[inner]))["steps"][0]["result"],
        "nested": (await client.fails("games_batch", steps=[nested]))["steps"][0]["result"],
    }


async def command(home, *arguments):
    """In a thread, since some stand-ins live on this event loop."""
    return await anyio.to_thread.run_sync(run_cli, home, *arguments)


async def assert_scenario_is_refused(home, calls, code, flags):
    steps = [{"tool": tool, "arguments": arguments, "expect_error": code} for tool, arguments in calls]
    (file := home.parent / "gate.toml").write_text(tomlkit.dumps({"steps": steps}), encoding="utf-8")
    done = await command(home, "run", file, *flags)
    assert done.returncode == 0, done.stdout + done.stderr


async def test_the_table_has_every_declared_gate(tmp_path):
    async with open_catalogue(tmp_path) as entries:
        declared = {
            (f"{entry.game.id}.{name}", entry.name)
            for entry in entries
            for names in [entry.tool.requires, *entry.tool.argument_requires.values()]
            for name in names
        }
    assert declared <= {(gate.capability, gate.tool) for gate in GATES}


@pytest.mark.parametrize("gate", GATES, ids=lambda gate: f"{gate.tool}-{gate.capability}")
async def test_a_gated_call_is_refused_by_every_route(gate, games, home):
    plugin = gate.capability.partition(".")[0].replace("core", "memory")
    arguments = {"url": games["memory.searxng_url"]} if gate.tool == "web_fetch" else gate.arguments
    async with connect(home, only=[plugin], settings=games, allow=gate.granted) as client:
        if gate.tool.startswith("sbox_editor_"):
            await wait_for_the_editors_tools(client)
        failures = await failures_by_route(client, gate.tool, arguments)
    flags = ["--only", plugin, *as_flags(games), *(f"--allow={name}" for name in gate.granted)]
    failures["CLI"] = json.loads((await command(home, "call", gate.tool, json.dumps(arguments), *flags)).stdout)
    assert {route: failure for route, failure in failures.items() if failure.get("capability") != gate.capability} == {}
    await assert_scenario_is_refused(home, [(gate.tool, arguments)], "capability_required", flags)
    assert not list(Path.home().glob("outside*"))


async def test_read_only_beats_every_grant_by_every_route(games, home):
    granted = sorted({gate.capability for gate in GATES} - {"memory.private_network"})
    async with connect(home, only=PLUGINS, settings=games, allow=granted, read_only=True) as client:
        await wait_for_the_editors_tools(client)
        await client.ok("games_tool_names")  # Fetches the live tools.
        entries = list(client.runtime.server.tools)
        changing = [entry.name for entry in entries if not (entry.tool.read_only or entry.tool.routes)]
        assert {"gen_undo", "lua_run_sv", "memory_save", "sbox_editor_play_start", "games_kill"} <= set(changing)
        for tool in changing:
            codes = {failure["code"] for failure in (await failures_by_route(client, tool, {})).values()}
            assert codes == {"read_only"}, tool
    flags = ["--read-only", *as_flags(games), *(f"--allow={name}" for name in granted)]
    await assert_scenario_is_refused(home, [(tool, {}) for tool in changing], "read_only", flags)
    assert (
        json.loads((await command(home, "call", "memory_save", '{"content": "x"}', *flags)).stdout)["code"]
        == "read_only"
    )


async def test_the_tools_that_read_only_lets_through_write_nothing(games, home):
    def user_files():
        folders = [home / "workspace", *(games[key] for key in ("memory.workspace", "sbox.project", "tts.data_dir"))]
        return {path: path.stat().st_mtime_ns for folder in folders for path in Path(folder).rglob("*")}

    before = user_files()
    async with connect(home, only=PLUGINS, settings=games, read_only=True) as client:
        for entry in list(client.runtime.server.tools):
            if entry.tool.read_only:
                (arguments,) = examples(entry.tool.input_schema, ["memory"], 1)
                await client.call("games_call_tool", tool=entry.name, arguments=arguments)
        assert (await client.ok("gen_undo_info"))["undo_count"] == 0
    assert user_files() == before

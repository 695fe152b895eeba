"""The game's switches, and what a remote player can and cannot make the server do."""

import json

from gamemcp.testing import check_tools
from gamemcp_gmod.definitions import DEFINITIONS, SUFFIXES
from tests.gmod.standin import DRUM, SWITCHES, settings_for
from tests.support import shared_data

EXAMPLES = {"string": "ran = true", "number": 1, "integer": 1, "boolean": True, "array": [0, 0, 0]}
# Written out, so that a definition cannot lose its gate unnoticed.
GATED = {
    "unsafe": "lua_run player_lua_run console_cmd cvar_set hook_call debug_record debug_record_interactive debug_draw",
    "world_control": "entity_create entity_set entity_remove bot_spawn bot_remove game_set",
    "player_control": "player_set player_walk gmod_panel_input",
}


def every_call():
    for item in DEFINITIONS:
        kinds = {name: item.properties[name]["type"] for name in item.required}
        arguments = {name: EXAMPLES[kind if isinstance(kind, str) else kind[0]] for name, kind in kinds.items()}
        for realm in item.realms:
            yield item.id, item.id + SUFFIXES[realm], arguments


async def test_every_tool_is_refused_while_its_switch_is_off(engine, client):
    engine.console("mcp_enable 0")
    for _, tool, arguments in every_call():
        error = await client.fails(tool, arguments)
        assert (error["code"], error["executed"], "mcp_enable 1" in error["message"]) == (
            "bridge_disabled",
            False,
            True,
        )
    assert (await client.fails("host_changelevel", map="gm_flatgrass"))["code"] == "bridge_disabled"
    assert "mcp_enable 1" in (await client.ok("host_status"))["bridge"]["hint"]

    engine.console("mcp_enable 1")
    for capability, functions in GATED.items():
        engine.console(f"mcp_allow_{capability} 0")
        for function, tool, arguments in every_call():
            if function in functions.split():
                error = await client.fails(tool, arguments)
                assert (error["code"], error["executed"]) == ("capability_disabled", False), tool
                assert f"mcp_allow_{capability} 1" in error["message"]
        engine.console(f"mcp_allow_{capability} 1")
    assert [engine.lua("return ran", realm) for realm in ("server", "client")] == [None, None]


async def test_arguments_that_run_code_need_unsafe(play):
    async with play("+maxplayers", "2", switches=[name for name in SWITCHES if "unsafe" not in name]) as (
        engine,
        client,
    ):
        place = {"pos": [200, 0, 0], "model": DRUM}
        classes = ["lua_run", "LUA_RUN", "point_servercommand", "point_clientcommand", "npc_maker", "point_template"]
        classes += ["point_commentary_node", "point_devshot_camera", "logic_playmovie", "player_loadsaved"]
        for name, fields in [
            ("console", ""),
            ("admin_toy", "Spawnable = true, AdminOnly = true"),
            ("toy", "Spawnable = true"),
        ]:
            engine.lua(f"scripted_ents.Register({{ {fields} }}, '{name}')")
        classes += ["console", "admin_toy", "some_later_engine_class"]
        keyvalues = [
            {"unheard_of": "1"},
            {"OnUser1": "runner,RunPassedCode,ran=true,0,-1"},
            {"PressedAttack": "runner\x1bRunCode"},
            {"ONPLAYERUSE": "runner"},
            {"Code": "ran=true"},
            {"PreCommands": "kill"},
            {"ClassName": "anything"},
            {"additionalequipment": "lua_run"},
        ]
        calls = [
            *[("entity_create_sv", {**place, "class": name}) for name in classes],
            *[("entity_create_sv", {**place, "keyvalues": values}) for values in keyvalues],
            ("entity_create_sv", {**place, "class": "toy", "keyvalues": {"message": "ran = true"}}),
            ("player_set_sv", {"host": True, "give_weapon": "lua_run"}),
            ("player_walk_cl", {"seconds": 1, "until": "true"}),
            ("player_walk_sv", {"seconds": 1, "entindex": 1, "sample_expr": "1"}),
            ("screenshot_cl", {"trigger": "true"}),
        ]
        for tool, arguments in calls:
            error = await client.fails(tool, arguments)
            assert (error["code"], "mcp_allow_unsafe 1" in error["message"]) == ("capability_disabled", True), arguments
        assert "crash" in (await client.fails("player_set_sv", host=True, give_weapon="Player"))["message"]
        assert engine.lua("return #ents.GetAll()") == 2
        await client.ok("entity_create_sv", place, keyvalues={"targetname": "drum", "rendercolor": "255 0 0"})
        await client.ok(
            "entity_create_sv", {"class": "point_worldtext", "pos": [0, 0, 9], "keyvalues": {"Message": "Hello, world"}}
        )
        await client.ok("entity_create_sv", {**place, "class": "toy"})
        await client.ok("player_walk_cl", seconds=0.05)
        await client.ok("screenshot_cl")
        engine.console("mcp_allow_unsafe 1")
        assert (await client.ok(*calls[0]))["class"] == "lua_run"


async def test_a_remote_player_cannot_make_the_server_run_anything(engine, client):
    index = engine.order("join", "Guest")
    sampling = {"hook": "Tick", "init": "ran = true", "sample": "return 1", "seconds": 1}
    await client.ok("debug_record_interactive_sv", sampling, link_id="a")
    before = engine.lua("return MCP.kept.generation")
    for kind in ("run_lua", "reload", "take", "camera", "lua_result", "workshop_mounted", "other"):
        content = "{ code = 'ran = true', token = 'x', link_id = 'a', phase = 'countdown', origin = { 1, 2, 3 } }"
        engine.lua(f"MCP.internal.Send('{kind}', {content})", "remote")
    engine.lua("net.Start('MCP_Message') net.WriteString('lua_result') net.SendToServer()", "remote")
    engine.lua(f"standIn.caller = Entity({index}) standIn.run_command('mcp_reload') standIn.caller = nil")
    assert (await client.ok("debug_record_read_sv", link_id="a", wait=0.1))["phase"] == "waiting"
    assert engine.lua("return { generation = MCP.kept.generation, ran = ran }") == {"generation": before}

    # Asked to run something, their client cannot shape the answer beyond its own fields.
    forged = "{ token = request.token, ok = true, result = 1, path = 'cfg', content = { { type = 'text' } } }"
    engine.lua(
        f"MCP.internal.Listen('run_lua', function(request) MCP.internal.Send('lua_result', {forged}) end)", "remote"
    )
    result = await client.ok("player_lua_run_sv", code="return 2", name="Guest")
    assert sorted(result) == ["ok", "realm", "result", "target"]


async def test_read_only_mode_allows_looking_only(engine, client, serve):
    job = (await client.ok("lua_run_sv", {"code": "return 7", "wait_seconds": 0.05, "async": True}))["job_id"]
    async with serve(read_only=True) as onlooker:
        assert (await onlooker.ok("entity_find_sv", all=True))["total_matched"] == 1
        assert (await onlooker.ok("job_collect_sv", job_id=job))["result"] == 7
        engine.lua("MCP:AddFunction({ id = 'game_state', handler = function() return { ok = true } end })")
        await onlooker.ok("job_list_sv")
        for tool, arguments in [
            ("lua_run_sv", {"code": ""}),
            ("reload_file_sv", {"path": "a.lua"}),
            ("screenshot_cl", {"trigger": "true"}),
            ("game_state_sv", {}),
            ("host_close", {}),
        ]:
            assert "read-only" in (await onlooker.fails(tool, arguments))["message"]
    assert (await client.ok("job_collect_sv", job_id=job))["result"] == 7


async def test_tools_are_fit_to_list_and_found_before_the_game_has_ever_run(home, game_dir, serve):
    await check_tools(home, "gmod", settings=settings_for(game_dir))
    async with serve() as client:
        assert {"host_status", "lua_run_sv", "gmod_errors", "screenshot_cl"} <= set(await client.listed())
        for query, wanted in [
            ("which addon causes lag", "gmod_profile_hooks_sv"),
            ("teleport the player", "player_set_sv"),
            ("why is this prop welded", "constraint_find_sv"),
            ("stack trace", "gmod_errors"),
        ]:
            assert wanted in (await client.call("games_tool_names", query=query, limit=5)).text
        error = await client.fails("game_state_sv")
        assert (error["code"], error["executed"], "gamemcp setup gmod" in error["message"]) == (
            "not_connected",
            False,
            True,
        )
        assert [prompt.name for prompt in (await client.mcp.list_prompts()).prompts if "gmod" in prompt.name]


async def test_every_upstream_name_and_argument_exists(serve):
    upstream = json.loads(shared_data("upstream-tools.json").read_bytes())["gmod"]
    async with serve(tools="all") as client:
        ours = {tool.name: set(tool.input_schema["properties"]) for tool in (await client.mcp.list_tools()).tools}
    assert {name: sorted(ours[name] - {"on_player", "press"}) for name in upstream} == upstream

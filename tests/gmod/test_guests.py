"""Players who have joined from another machine."""

from pathlib import Path

import anyio

from tests.gmod.standin import DRUM, write
from tests.gmod.test_reloading import install
from tests.gmod.test_view import looks
from tests.support import eventually

DEDICATED = ("-dedicated", "+maxplayers", "4")
FOOTPRINT = """
local found = {}
for event, handlers in pairs(hook.GetTable()) do
    if next(handlers) and event ~= "OnLuaError" and event ~= "ShutDown" then found[#found + 1] = event end
end
for name, callback in pairs({ print = print, Msg = Msg, MsgN = MsgN, MsgC = MsgC, Create = timer.Create }) do
    if string.find(debug.getinfo(callback, "S").source, "mcp") then found[#found + 1] = name end
end
for _, name in ipairs({ "MCP_Pulse", "MCP_Role" }) do
    if timer.Exists(name) then found[#found + 1] = name end
end
return found"""


def untouched(engine):
    return eventually(lambda: engine.lua(FOOTPRINT, "remote") == [])


async def test_client_tools_reach_a_player_who_has_opted_in_and_their_switches_decide(play):
    async with play(*DEDICATED) as (engine, client):
        barney, alyx = engine.order("join", "Barney"), engine.order("join", "Alyx")
        await untouched(engine)
        assert (await client.ok("player_lua_run_sv", name="Alyx", code="print('heard')"))["output"] == "heard\n"
        await untouched(engine)
        assert "mcp_client_enable 1" in (await client.fails("screenshot_cl"))["message"]
        assert (await client.fails("player_state_cl", on_player="Alyx"))["code"] == "not_opted_in"
        # The client decides, whatever the server believes.
        engine.lua(
            "standIn.classes.Player.GetInfoNum, info = function() return 1 end, standIn.classes.Player.GetInfoNum"
        )
        assert (
            "Alyx to run 'mcp_client_enable 1'" in (await client.fails("gmod_panels_cl", on_player="Alyx"))["message"]
        )
        engine.lua("standIn.classes.Player.GetInfoNum = info")

        engine.order("type_as", alyx, "mcp_client_enable", "1")
        state = await client.ok("player_state_cl")
        assert (state["name"], state["on_player"]) == ("Alyx", "Alyx")
        assert [guest["name"] for guest in (await client.ok("host_status"))["bridge"]["guests"]] == ["Alyx"]
        error = await client.fails("lua_run_cl", code="ran = true")
        assert (error["code"], error["executed"]) == ("capability_disabled", False)
        assert error["message"].endswith("ask Alyx to run 'mcp_client_allow_unsafe 1' in their own console.")
        engine.order("type_as", alyx, "mcp_client_allow_unsafe", "1")
        assert (await client.fails("console_cmd_cl", command="mcp_client_allow_x 1"))["code"] == "switch_protected"

        # Far more each way than the reliable channel holds at once.
        large = {"code": f"local text = '{'x' * 300_000}' big = text return #text"}
        async with anyio.create_task_group() as tasks:
            for _ in range(3):
                tasks.start_soon(client.ok, "lua_run_cl", large)
        assert engine.lua("return #big", "remote") == 300_000
        assert "xxxx" in (await client.call("lua_run_cl", code="return big")).text
        assert (await client.fails("lua_run_cl", code="return string.rep(big, 30)"))["code"] == "reply_too_large"

        await client.ok("entity_create_sv", pos=[-9000, 0, 0], model=DRUM)
        reply = await client.call("screenshot_cl")
        assert (looks(reply), Path(reply.value["path"]).is_relative_to(engine.game_dir)) == (
            ((1280, 720), "player", True),
            True,
        )
        camera = await client.call("screenshot_cl", origin=[-8900, 0, 50], angles=[0, 180, 0], max_size=64, inline=True)
        assert (looks(camera), "note" in camera.value) == (((64, 36), "camera", False), False)
        assert not list((engine.game_dir.parent / "guests/Alyx/data").iterdir())

        engine.order("type_as", barney, "mcp_client_enable", "1")
        assert "Pass on_player" in (await client.fails("player_state_cl"))["message"]
        for selector in (state["userid"], state["steamid"], "aly"):
            assert (await client.ok("gmod_panels_cl", on_player=selector))["on_player"] == "Alyx"

        # A client cannot have a file of the server's read, or a call of its own run.
        write(engine.game_dir / "data/private.png", "private")
        forged = "{ ok = true, path = 'private.png', content = { { type = 'text', text = 'hi' } } }"
        engine.lua(f"MCP:AddFunction({{ id = 'gmod_timers', handler = function() return {forged} end }})", "remote")
        assert (await client.call("gmod_timers_cl", on_player="Alyx")).media == []
        engine.lua("MCP.internal.Transfer({ function_id = 'lua_run', args = { code = 'ran = true' } })", "remote")
        await client.ok("debug_draw_cl", on_player="Alyx", draw="draw.SimpleText('mine')")
        assert engine.lua("return ran") is None

        async def wait_until_cut_off(player, code):
            waiting = {"code": "waiting = true", "wait_until": "false", "on_player": player}
            assert (await client.fails("lua_run_cl", waiting))["code"] == code

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(wait_until_cut_off, "Alyx", "interrupted")
            await eventually(lambda: engine.lua("return waiting", "remote"))
            engine.order("type_as", alyx, "mcp_client_enable", "0")
        await untouched(engine)
        engine.order("type_as", barney, "mcp_client_allow_unsafe", "1")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(wait_until_cut_off, "Barney", "no_answer")
            await eventually(lambda: engine.lua("return waiting", "client"))
            engine.order("leave", barney)


async def test_a_dedicated_server_reports_and_reloads_for_its_players(game_dir, play):
    folder, edit = install(game_dir)
    async with play(*DEDICATED, switches=["mcp_enable"]) as (engine, client):
        alyx = engine.order("join", "Alyx")
        engine.lua("ProtectedCall(CompileString('\\nerror(\"on the client\")', 'lua/mine/hud.lua'))", "remote")
        engine.lua("ProtectedCall(error, 'on the server')")
        engine.console("")
        (error,) = (await client.ok("gmod_errors", realm="client"))["errors"]
        assert (error["player"], error["realm"], error["line"]) == ("Alyx", "client", 2)
        assert Path(error["file"]) == folder / "lua/mine/hud.lua"
        assert [(await client.ok("gmod_errors", more))["total"] for more in ({}, {"realm": "server"})] == [2, 1]

        hud = edit("lua/mine/hud.lua", 2)
        assert (await client.fails("gmod_reload", path=str(hud)))["code"] == "nothing_to_reload"
        assert "No client" in (await client.ok("gmod_reload", addon="mine", watch_seconds=0))["notes"][0]
        engine.order("type_as", alyx, "mcp_client_enable", "1")
        assert list((await client.ok("gmod_reload", path=str(hud), watch_seconds=0))["realms"]) == ["client of Alyx"]
        assert engine.lua("return hud", "remote") == 2
        edit("lua/weapons/zapper/shared.lua", 2)
        assert "maybe_stale" not in await client.ok("reload_file_cl", path="weapons/zapper/shared.lua")
        assert engine.lua("return weapons.Get('zapper'):Version()", "remote") == 2

        # Server code never leaves the server.
        assert (await client.fails("reload_file_cl", path="mine/money.lua"))["code"] == "file_not_found"
        assert (await client.fails("gmod_reload", path="mine/money.lua", realm="client"))["code"] == "nothing_to_reload"
        assert engine.lua("return money", "remote") is None
        assert (await client.ok("gmod_lookup", name="ScrW"))["exists_in"] == ["client"]

"""Trying an addon as a player would, running its tests and watching its messages."""

from pathlib import Path

import pytest

from tests.gmod.standin import write
from tests.support import ROOT, eventually

SHOP = """
log = {}
local frame = vgui.Create('DFrame')
for _, text in ipairs({ 'Buy', 'Buy all', 'Sold out', 'Broken' }) do
    local button = vgui.Create('DButton', frame)
    button:SetText(text)
    button:SetEnabled(text ~= 'Sold out')
    function button:DoClick() assert(text ~= 'Broken', 'no money') table.insert(log, text) end
    function button:DoRightClick() frame:Remove() button:Remove() end
    function button:DoDoubleClick() table.insert(log, 'double') end
    if text == 'Buy all' then vgui.Create('DLabel', button):SetText('cheap') end
end
local entry = vgui.Create('DTextEntry', frame)
entry.numeric = true
function entry:OnChange() table.insert(log, 'changed') end
function entry:OnEnter(text) table.insert(log, text) end
local switch = vgui.Create('DButton', frame)
switch:SetText('Allow all') switch.m_strConVar = 'mcp_allow_unsafe'
"""
SUITE = """return { groupName = "Doors", cases = {
    { name = "opens", func = function() end },
    { name = "locks", func = function()
        error("still open")
    end },
    { name = "creaks", skip = true, func = function() end },
} }"""


async def test_clicking_and_typing_in_panels(engine, client):
    engine.lua(SHOP, "client")
    tool = "gmod_panel_input_cl"
    for arguments in ({"name": "buy"}, {"name": "Buy"}, {"name": "cheap"}, {"name": "Buy", "button": "double"}):
        assert not (await client.ok(tool, arguments))["closed"]
    (entry,) = (await client.ok("gmod_panels_cl", name="DTextEntry"))["panels"]
    typed = await client.ok(tool, id=entry["id"], text="1é2", enter=True)
    assert (typed["panel"]["text"], typed["refused_characters"]) == ("12", "é")
    assert engine.lua("return log", "client") == ["Buy", "Buy", "Buy all", "Buy", "double", "changed", "12"]
    for arguments, code in [
        ({"name": "bu"}, "invalid_argument"),
        ({"name": "Sell"}, "invalid_argument"),
        ({"name": "Sold out"}, "panel_disabled"),
        ({"name": "Buy", "text": "x"}, "panel_inert"),
        ({"name": "Broken"}, "lua_error"),
        ({"name": "Allow all"}, "switch_protected"),
    ]:
        assert (await client.fails(tool, arguments))["code"] == code
    closing = await client.ok(tool, name="Buy", button="right")
    assert closing["closed"]
    assert "No panel" in (await client.fails(tool, id=closing["panel"]["id"]))["message"]


async def test_using_and_firing(engine, client):
    engine.lua("scripted_ents.Register({ Use = function(_, who) user = who:Nick() end }, 'lever')")
    lever = {"class": "lever", "model": "models/props_junk/wood_crate001a.mdl"}
    bot = (await client.ok("bot_spawn_sv"))["spawned"][0]
    await eventually(lambda: engine.lua(f"return standIn.live(Entity({bot['entindex']})).ticks > 10"))
    assert not (await client.ok("player_state_sv", bot=True))["crouching"]
    for tool, who, name, y in [("player_walk_cl", {}, "Gordon", 0), ("player_walk_sv", {"bot": True}, "MCPBot", 100)]:
        index = (await client.ok("entity_create_sv", lever, pos=[-70, y, 50]))["index"]
        await client.ok(
            "player_set_sv", who or {"host": True}, give_weapon="weapon_pistol", select_weapon="weapon_pistol"
        )
        used = await client.ok(tool, who, seconds=0.05, press="use", look_at_entity=index)
        assert (used["pressed"]["aimed_at"]["index"], used["displacement"], engine.lua("return user")) == (
            index,
            0,
            name,
        )
        fired = (await client.ok(tool, who, seconds=0.3, press=["attack"]))["pressed"]
        assert (fired["weapon"], fired["clip_before"], fired["clip_after"]) == ("weapon_pistol", 18, 17)
    engine.lua("hook.Add = function() end")
    assert (await client.fails("player_walk_sv", bot=True, seconds=0.05, press=["use"]))["code"] == "no_input"


@pytest.fixture
def suite(game_dir):
    return write(game_dir / "addons/mine/lua/tests/doors/basics.lua", SUITE)


async def test_an_addons_test_suite_gives_each_case_with_file_and_line(suite, engine, client):
    assert (await client.fails("gmod_run_tests_sv"))["code"] == "gluatest_missing"
    for realm in ("server", "client"):
        engine.lua((ROOT / "tests/gmod/engine/gluatest.lua").read_text(), realm)
    broken = write(suite.with_name("typo.lua"), "\nreturn {")
    write(engine.game_dir / "lua/tests/stuck/a.lua", "return { beforeAll = error, cases = { { name = 'a' } } }")

    reply = await client.call("gmod_run_tests_sv", addon="mine")
    assert [(row["status"], Path(row["file"]), row["line"]) for row in reply.value["cases"]] == [
        ("failed", suite, 4),
        ("failed", broken, 2),
        ("skipped", suite, 6),
        ("passed", suite, 2),
    ]
    assert ("still open" in reply.value["cases"][0]["reason"], reply.value["all_passed"], reply.events) == (
        True,
        False,
        [],
    )
    assert (await client.ok("gmod_run_tests_sv", addon="doors", filter="OPENS"))["all_passed"]
    assert "doors, stuck" in (await client.fails("gmod_run_tests_sv", addon="other"))["message"]
    stuck = await client.ok("gmod_run_tests_sv", addon="stuck", seconds=0.1)
    assert (stuck["finished"], stuck["all_passed"]) == (False, False)

    assert "gluatest_client_enable 1" in (await client.fails("gmod_run_tests_cl"))["message"]
    engine.console("gluatest_client_enable 1")
    job = await client.ok("gmod_run_tests_cl", {"filter": "basics", "seconds": 600, "async": True, "limit": 1})
    (row,) = (await client.ok("job_collect_cl", job_id=job["job_id"]))["cases"]
    assert (Path(row["file"]), row["name"]) == (suite, "locks")


async def test_net_messages_are_traced_by_name_size_and_sender(engine, client):
    engine.lua("util.AddNetworkString('Shop_Buy') util.AddNetworkString('Shop_List') net.Receive('Shop_Buy', print)")
    engine.order("join", "Alyx")
    engine.lua("start = net.Start")
    tracing = {"seconds": 3, "name": "shop", "async": True}
    jobs = {suffix: await client.ok(f"gmod_trace_net_{suffix}", tracing) for suffix in ("sv", "cl")}
    engine.lua("for _ = 1, 2 do net.Start('Shop_Buy') net.WriteString('gun') net.SendToServer() end", "client")
    engine.lua("net.Start('Shop_Buy') net.WriteString('crowbar') net.SendToServer()", "remote")
    engine.lua("\nnet.Start('Shop_List') net.WriteData(string.rep('x', 100), 100) net.Broadcast()")
    server, seen = [
        (await client.ok(f"job_collect_{suffix}", job_id=jobs[suffix]["job_id"]))["messages"] for suffix in jobs
    ]
    fields = ("name", "direction", "count", "bytes", "max_bytes", "senders")
    assert [[row[field] for field in fields] for row in server] == [
        ["shop_list", "sent", 1, 100, 100, {"test:2": 1}],
        ["shop_buy", "received", 3, 16, 8, {"Gordon": 2, "Alyx": 1}],
    ]
    assert [(row["name"], row["bytes"], row.get("unhandled")) for row in seen] == [
        ("shop_list", 100, True),
        ("shop_buy", 8, None),
    ]
    assert engine.lua("return start == net.Start")

"""Errors, hooks, timers and recorders."""

from pathlib import Path

import pytest

from tests.gmod.standin import write
from tests.support import eventually

both_realms = pytest.mark.parametrize(("suffix", "realm"), [("sv", "server"), ("cl", "client")])

ADDON = """\
hook.Add("Think", "Slow", function() local stop = SysTime() + 0.002 repeat until SysTime() > stop end)
hook.Add("Think", "Quick", function() end)
hook.Add("CanOpen", "Lenient", function(...) heard = { n = select("#", ...), ... } end)
hook.Add("CanOpen", "Strict", function(who) if who then return false end end)
timer.Create("Payday", 600, 3, function() end)
timer.Create("Once", 0, 1, function() end)
net.Receive("Unpooled", function() end)
"""


async def test_errors_from_before_the_assistant_came_are_traced_to_the_file(game_dir, play):
    lua = game_dir / "addons" / "my addon" / "lua" / "autorun"
    early = write(lua / "aaa.lua", "local function load()\n  return missing.field\nend\nload()\nreturn")
    write(lua / "client" / "hud.lua", "hook.Add('HUDPaint', 'x', function() error('bad ' .. tostring({})) end)")
    async with play(switches=[]) as (engine, client):
        assert (await client.fails("gmod_errors"))["code"] == "bridge_disabled"
        engine.console("mcp_enable 1")
        result = await client.ok("gmod_errors", filter="AAA.lua")
        assert sorted(error["realm"] for error in result["errors"]) == ["client", "server"]
        error = result["errors"][0]
        assert (Path(error["file"]), error["line"], error["count"], error["addon"]) == (early, 2, 1, "my addon")
        assert [(Path(frame["file"]), frame["line"]) for frame in error["stack"]] == [(early, 2), (early, 4)]

        engine.console("")
        (repeated,) = (await client.ok("gmod_errors", since=result["cursor"]))["errors"]
        assert (repeated["realm"], repeated["count"] > 1, Path(repeated["file"]).name) == ("client", True, "hud.lua")
        engine.lua("for i = 1, 250 do ProtectedCall(error, 'number ' .. i) end")
        flood = await client.ok("gmod_errors", realm="server", limit=3)
        assert (flood["total"], flood["forgotten"], len(flood["errors"])) == (200, 51, 3)
        await client.ok("mcp_reload")
        assert (await client.ok("gmod_errors", realm="server", since=flood["cursor"]))["errors"] == []


@both_realms
async def test_hooks_timers_and_receivers_are_listed_fired_and_timed(game_dir, play, suffix, realm):
    write(game_dir / "addons" / "mine" / "lua" / "autorun" / "aaa.lua", ADDON)
    source = "addons/mine/lua/autorun/aaa.lua"
    async with play() as (engine, client):
        census = await client.ok(f"debug_hooks_{suffix}", limit=1)
        assert (census["events"], census["events_truncated"]) == ([{"event": "Think", "count": 3}], True)
        (row,) = (await client.ok(f"debug_hooks_{suffix}", name="QUI"))["hooks"]
        assert (row["event"], row["source"], row["line"]) == ("Think", source, 2)
        rows = (await client.ok(f"debug_hooks_{suffix}", event="CanOpen", include_source=False))["hooks"]
        assert [(row["name"], "source" in row) for row in rows] == [("Lenient", False), ("Strict", False)]

        (row,) = (await client.ok(f"gmod_timers_{suffix}", name="pay"))["timers"]
        assert (row["delay"], row["repetitions_left"], row["paused"], row["line"]) == (600, 3, False, 5)
        assert (await client.ok(f"gmod_timers_{suffix}", name="once"))["timers"] == []
        rows = (await client.ok(f"gmod_net_receivers_{suffix}"))["receivers"]
        assert [(row["name"], row["registered"]) for row in rows] == [
            ("mcp_message", True),
            ("mcp_transfer", True),
            ("unpooled", False),
        ]
        assert (rows[2]["source"], rows[2]["line"]) == (source, 7)

        firing = f"hook_call_{suffix}"
        arguments = [{"entindex": 1}, None, {"vector": [1, 2, 3]}, {"angle": [0, 9, 0]}, "[1 2 3]", None]
        result = await client.ok(firing, name="CanOpen", args=arguments, per_handler=True)
        assert (result["vetoed_by"], [row.get("returned") for row in result["handlers"]]) == ("Strict", [None, False])
        heard = "return { heard.n, heard[1]:Nick(), heard[3].z, heard[4].y, type(heard[5]) }"
        assert engine.lua(heard, realm) == [6, "Gordon", 3, 9, "string"]
        assert (await client.ok(firing, name="CanOpen", args=[1]))["returned"] is False
        engine.lua("function GAMEMODE:CanOpen() return 'gamemode' end", realm)
        assert (await client.ok(firing, name="CanOpen"))["returned"] == "gamemode"
        assert "returned" not in await client.ok(firing, name="CanOpen", gamemode=False)

        engine.lua("original = hook.GetTable().Think.Slow", realm)
        result = await client.ok(f"gmod_profile_hooks_{suffix}", seconds=0.3, event="Think", limit=5)
        slow = next(row for row in result["hooks"] if row["name"] == "Slow")
        assert (result["watched"], slow["line"], slow["average_ms"] >= 2) == (2, 1, True)
        assert [row["total_ms"] for row in result["hooks"]] == sorted(
            (r["total_ms"] for r in result["hooks"]), reverse=True
        )
        assert engine.lua("return original == hook.GetTable().Think.Slow", realm)


@both_realms
async def test_recording_a_hook(engine, client, suffix, realm):
    tool = f"debug_record_{suffix}"
    result = await client.ok(
        tool,
        hook="Custom",
        seconds=30,
        init="state.base = 100",
        sample="local n = ... if n > 0 then return state.base + n % 3 end",
        stop="return ... == 12000",
        trigger="print('go') for n = 0, 13000 do hook.Call('Custom', nil, n) end",
        max_samples=5,
        stats=True,
        histogram=True,
    )
    assert (result["reason"], result["sample_count"], result["downsampled"]) == ("stop", 12000, True)
    assert (len(result["samples"]), result["samples"][0]["v"], result["samples"][-1]["v"]) == (5, 101, 100)
    assert result["aggregate"] == {"numeric_count": 12000, "min": 100, "max": 102, "sum": 1212000, "avg": 101}
    assert result["histogram"] == [{"value": str(value), "count": 4000} for value in (100, 101, 102)]
    assert result["console"] == "go\n"

    result = await client.ok(tool, hook="Think", sample="return Vector(1, 2, 3)", seconds=0.2, interval=100)
    assert (result["reason"], [row["v"] for row in result["samples"]]) == ("duration", [{"x": 1, "y": 2, "z": 3}])
    assert "oops" in (await client.fails(tool, hook="Think", sample="error('oops')", seconds=30))["message"]

    job = await client.ok(tool, {"hook": "Think", "sample": "return 1", "seconds": 30, "async": True})
    assert (await client.ok(f"debug_clear_{suffix}"))["removed_count"] == 1
    assert (await client.ok(f"job_collect_{suffix}", job_id=job["job_id"]))["reason"] == "cleared"
    assert (await client.ok(f"debug_hooks_{suffix}", name="mcp_debug"))["hooks"] == []


async def test_the_user_starts_retries_and_keeps_a_recording_in_both_realms(engine, client):
    def click(label):
        return eventually(lambda: engine.lua(f"return standIn.click('{label}')", "client"))

    def shown(text):
        return eventually(lambda: text in engine.lua("return standIn.texts", "client"))

    counting = {"hook": "Think", "seconds": 30, "link_id": "door", "init": "take = (take or 0) + 1"}
    await client.ok("debug_record_interactive_sv", counting, sample="return take", stop="return take == 2", stats=True)
    armed = await client.ok(
        "debug_record_interactive_cl",
        counting,
        sample="state.n = (state.n or 0) + 1 return take",
        stop="return finished == take",
        title="Door test",
        ready_text="Open the door",
        countdown=0.05,
        hud="return 'take ' .. take",
        flag="return state.n == 1 and 'first'",
    )
    (dialog,) = (await client.ok("gmod_panels_cl", name="door test"))["panels"]
    assert [child["text"] for child in dialog["children"]] == ["Open the door", "Start", "Cancel"]
    assert (await client.ok("debug_record_read_cl", handle=armed["handle"], wait=0))["phase"] == "waiting"

    await click("Start")
    for take, verdict in [(1, "Retry"), (2, "Keep")]:
        await shown(f"take {take}")
        await shown("flags: 1")
        await eventually(lambda take=take: engine.lua("return take") == take)
        engine.lua(f"finished = {take}", "client")
        assert (await client.ok("debug_record_read_sv", link_id="door", wait=0.05))["status"] == "pending"
        await click(verdict)

    seen = await client.ok("debug_record_read_cl", link_id="door")
    assert (seen["status"], seen["attempts"], {row["v"] for row in seen["samples"]}) == ("ok", 2, {2})
    assert [row["v"] for row in seen["flagged"]] == ["first"]
    served = await client.ok("debug_record_read_sv", link_id="door")
    assert (served["status"], served["aggregate"]["min"]) == ("ok", 2)
    assert engine.lua("return standIn.texts", "client") == []


async def test_a_recording_can_be_cancelled_or_run_unasked_on_the_server_alone(engine, client):
    server = {"hook": "Tick", "sample": "return 1", "stop": "return true", "seconds": 30}
    await client.ok("debug_record_interactive_sv", server, link_id="a")
    await client.ok("debug_record_interactive_cl", seconds=1, link_id="a")
    assert engine.lua("return standIn.click('Cancel')", "client")
    for suffix in ("sv", "cl"):
        assert (await client.ok(f"debug_record_read_{suffix}", link_id="a"))["status"] == "cancelled"

    await client.ok("debug_record_interactive_sv", server, link_id="a")
    await client.ok("debug_record_interactive_cl", seconds=0.05, link_id="a", confirm=False, countdown=0)
    assert (await client.ok("debug_record_read_sv", link_id="a"))["sample_count"] == 1
    assert (await client.ok("debug_record_read_cl", link_id="a"))["ui_only"]
    assert "hook and sample" in (await client.fails("debug_record_interactive_cl", seconds=1))["message"]

    await client.ok("debug_record_interactive_cl", server)
    await client.ok("debug_clear_cl")
    assert (await client.ok("gmod_panels_cl"))["panels"] == []

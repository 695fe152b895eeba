"""The file protocol, from each side alone and from both."""

import json
import sys
from pathlib import Path

import anyio
import pytest

from gamemcp.testing import connect
from gamemcp_gmod import bridge
from tests.gmod.standin import running, settings_for, write
from tests.support import ROOT, eventually, run_cli

STORED = ROOT / "tests" / "gmod" / "stored"


def post(folder, name, content):
    write(folder / "in" / f"{name}.tmp", content).rename(folder / "in" / f"{name}.json")


def whole(path):
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


async def test_the_addon_answers_any_host_that_follows_the_protocol(game_dir):
    folder = game_dir / "data/mcp/server"
    post(folder, "old__1", '{"id":"old__1","function_id":"lua_run","args":{"code":"stale = true"}}')
    write(folder / "out/old__0.json", "{}")
    with running(game_dir) as engine:
        assert (engine.lua("return stale"), list(folder.glob("*/*"))) == (None, [])
        engine.order("lock", ["/in/"])
        for name, content in [("a", "{broken"), ("b", '{"id":"../escape","function_id":"_ping"}'), ("c", "[]")]:
            post(folder, name, content)
        for number in (2, 1, 3):
            request = {"id": f"h__{number}", "function_id": "lua_run", "args": {"code": f"o = (o or '') .. {number}"}}
            post(folder, request["id"], json.dumps(request))
        post(folder, "h__4", '{"id":"h__4","function_id":"nothing"}')
        post(folder, "h__5", '{"id":"h__5","function_id":"_ping"}')
        engine.console("")
        engine.order("lock", [])
        ping = (await eventually(lambda: whole(folder / "out/h__5.json")))["result"]
        assert engine.lua("return o") == "123"
    assert sorted(path.name for path in folder.rglob("*.json")) == [f"h__{number}.json" for number in range(1, 6)]
    assert whole(folder / "out/h__4.json") == {
        "id": "h__4",
        "result": {"ok": False, "error": "unknown function: nothing"},
    }
    assert ping.pop("boot_id")
    # There only once the addon has noticed this host.
    ping.pop("held_setting", None)
    assert ping == {
        "ok": True,
        "enabled": True,
        "realm": "server",
        "map": "gm_construct",
        "maxplayers": 1,
        "singleplayer": True,
        "generation": 1,
        "shared_files": True,
        "bootstrap_pending": False,
        "capabilities": {"unsafe": True, "player_control": True, "world_control": True},
    }


async def test_the_host_works_with_an_addon_that_has_only_the_plain_protocol(game_dir, serve):
    """It uses the engine's JSON, has no boot id, writes slowly, and wipes its folders as it restarts."""
    folder = game_dir / "data/mcp/server"
    for name in ("in", "out"):
        (folder / name).mkdir(parents=True)
    write(game_dir / "data/mcp/manifest_server.json", (STORED / "plain_manifest.json").read_bytes())
    others = write(folder / "out/other__1.json", "{}")
    seen = []

    async def addon():
        while True:
            for path in sorted(folder.glob("in/*.json")):
                seen.append(request := json.loads(path.read_bytes()))
                path.unlink()
                if request["args"].get("code") == "changelevel":
                    assert others.exists()
                    for wiped in folder.glob("*/*.json"):
                        wiped.unlink()
                    continue
                result = '{"ok":true,"returns":1.0,"_mcp_passive":[{"seq":1.0,"kind":"error","text":"hi"}]}'
                answer = f'{{"id":"{request["id"]}","result":{result}}}'
                for length in (0, 20, len(answer)):
                    write(folder / "out" / path.name, answer[:length])
                    await anyio.sleep(0.02)
            await anyio.sleep(0.005)

    async with serve() as client, anyio.create_task_group() as tasks:
        tasks.start_soon(addon)
        reply = await client.call("lua_run_sv", code="return 1")
        assert (reply.text, reply.events[-1]["text"]) == ('{"ok":true,"returns":1}', "hi")
        assert (seen[-1]["function_id"], seen[-1]["args"]) == ("lua_run", {"code": "return 1"})
        await client.ok("tardis_list_sv")
        assert (await client.fails("tardis_list_sv", typo=1))["code"] == "unknown_argument"
        assert (await client.fails("games_call_tool", tool="gmod_timers_sv"))["code"] == "tool_not_found"
        error = await client.fails("lua_run_sv", code="changelevel")
        assert (error["code"], error["executed"]) == ("interrupted", "unknown")
        await client.ok("lua_run_sv", code="return 1")
        tasks.cancel_scope.cancel()


async def test_an_answer_that_outgrows_the_limit_after_it_was_measured_is_refused(engine, client, monkeypatch):
    await client.ok("game_state_sv")
    read_json = bridge.read_json

    def grow_then_read(path, *arguments):
        if content := Path(path).read_bytes():
            Path(path).write_bytes(content.rjust(bridge.MAX_FILE_BYTES + 1))
        return read_json(path, *arguments)

    monkeypatch.setattr(bridge, "read_json", grow_then_read)
    assert (await client.fails("lua_run_sv", code="return 1"))["code"] == "reply_too_large"


async def test_hosts_share_a_game_with_their_own_answers_and_events(engine, client, tmp_path):
    async with connect(tmp_path / "second", only=["gmod"], settings=settings_for(engine.game_dir)) as second:

        async def ask(host, number):
            assert (await host.ok("lua_run_sv", code=f"return {number}"))["result"] == number

        async with anyio.create_task_group() as tasks:
            for number in range(40):
                tasks.start_soon(ask, second if number % 2 else client, number)
        engine.lua("print('for both')")
        for host in (client, second):
            assert [event["text"] for event in (await host.call("game_state_sv")).events] == ["for both"]
            assert (await host.call("game_state_sv")).events == []
    await eventually(lambda: len(list(engine.game_dir.glob("data/mcp/*/*/*"))) == 1)


@pytest.mark.parametrize("command", ["changelevel gm_flatgrass", "mcp_reload"])
async def test_a_restart_fails_the_calls_in_flight_at_once(engine, client, command):
    async def wait(suffix):
        error = await client.fails(f"lua_run_{suffix}", code="waiting = true", wait_until="false")
        assert (error["code"], error["executed"]) == ("interrupted", "unknown")

    boot = (await client.ok("host_status"))["bridge"]["boot_id"]
    async with anyio.create_task_group() as tasks:
        for suffix, realm in [("sv", "server"), ("cl", "client")]:
            tasks.start_soon(wait, suffix)
            await eventually(lambda realm=realm: engine.lua("return waiting", realm))
        engine.console(command)
    engine.wait_until_loaded()
    await client.ok("player_state_cl")
    assert (await client.ok("host_status"))["bridge"]["boot_id"] != boot


async def test_a_request_that_times_out_unread_is_withdrawn(engine, client):
    await client.ok("game_state_sv")
    engine.order("lock", ["/in/"])
    error = await client.fails("games_call_tool", tool="lua_run_sv", arguments={"code": "ran = true"}, timeout=1)
    assert (error["code"], error["executed"]) == ("timeout", False)
    engine.order("lock", [])
    assert "result" not in await client.ok("lua_run_sv", code="return ran")


async def test_calls_that_share_a_file_are_withdrawn_and_answered_one_by_one(engine, client):
    await client.ok("game_state_sv")
    engine.lua("ran = {}")
    engine.order("lock", ["/in/"])
    given_up = []

    async def call(number):
        # Each takes a fifth of the addon's share of a frame. Some answer later.
        code = f"ran['n{number}'] = (ran['n{number}'] or 0) + 1 local t = SysTime() repeat until SysTime() > t + 0.01"
        arguments = {"code": f"{code} MsgN({number}) return {number}"}
        arguments |= {"wait_seconds": 0.05} if number % 5 == 0 else {}
        reply = await client.call(
            "games_call_tool", tool="lua_run_sv", arguments=arguments, timeout=60 if number % 4 else 1
        )
        if number % 4:
            assert (reply.value["result"], reply.value["console"]) == (number, f"{number}\n")
        else:
            given_up.append((reply.value["code"], reply.value["executed"]))

    async with anyio.create_task_group() as tasks:
        for number in range(20):
            tasks.start_soon(call, number)
        await eventually(lambda: len(given_up) == 5)
        await eventually(lambda: 0 < len(list(engine.game_dir.glob("data/mcp/server/in/*.json"))) < 15)
        engine.order("lock", [])
    assert given_up == [("timeout", False)] * 5
    assert engine.lua("return ran") == {f"n{number}": 1 for number in range(20) if number % 4}


@pytest.mark.parametrize("stops_server", [False, True])
async def test_the_menu_pauses_the_game_except_while_a_host_is_active(play, stops_server):
    async with play(switches=["mcp_allow_unsafe"]) as (engine, client):

        def pauses():
            return engine.lua("return GetConVar('sv_pause_sp'):GetString()") == "1"

        # The user opens the console, which pauses the game, to type the switch. Another addon's overlay is broken.
        engine.lua("hook.GetTable().DrawOverlay = { broken = function() error('overlay') end }", "client")
        engine.order("pause", stops_server)
        engine.console("mcp_enable 1")
        engine.console("")
        assert pauses()
        for suffix in ("sv", "cl"):
            await client.ok(f"lua_run_{suffix}", code="", wait_seconds=0.05)
        assert (pauses(), (await client.ok("host_status"))["bridge"]["held_setting"]) == (False, "sv_pause_sp 0")
        assert engine.log.count("[MCP] Set sv_pause_sp 0") == 1
        engine.lua("MCP.internal.bridge.lastRequest = -100")
        await eventually(pauses)

        # Also where another addon's error keeps our ShutDown hook from running.
        await client.ok("game_state_sv")
        await eventually(lambda: not pauses())
        engine.lua("hook.GetTable().ShutDown = { broken = function() error('shut down') end }")
        engine.order("set", "menu_open", False)
        engine.console("unpause; changelevel gm_flatgrass")
        await eventually(pauses)


async def test_an_empty_dedicated_server_answers_and_is_woken_only_while_a_host_is_active(play):
    async with play("-dedicated", "+maxplayers", "8", "+mcp_poll_interval", "0.25") as (engine, client):

        def is_awake():
            return engine.lua("return GetConVar('sv_hibernate_think'):GetBool()")

        assert not is_awake()
        made = await client.ok("entity_create_sv", {"class": "info_target", "pos": [0, 0, 0]})
        assert (await client.ok("entity_remove_sv", index=made["index"]))["removed"] == 1
        assert (await client.fails("screenshot_cl"))["code"] == "no_client_realm"
        assert (await client.ok("gmod_errors"))["errors"] == []
        assert (await client.ok("host_changelevel", map="gm_flatgrass"))["bridge_ready"]
        await client.ok("bot_spawn_sv")
        assert "0 humans" in (await client.fails("player_lua_run_sv", code="return 1"))["message"]

        await eventually(is_awake)
        counting = """polls, ticks, find = 0, 0, find or file.Find
            file.Find = function(...) polls = polls + 1 return find(...) end
            timer.Create('count', 0, 0, function() ticks = ticks + 1 end)"""
        rates = []
        for idle in (False, True):
            engine.lua(("MCP.internal.bridge.lastRequest = -100 " if idle else "") + counting)
            await eventually(lambda: engine.lua("return ticks") > 20)
            rates.append(engine.lua("return polls / ticks"))
        assert rates[0] > rates[1]
        await eventually(lambda: not is_awake())
        await client.ok("game_state_sv")


async def test_another_addons_think_hook_cannot_silence_the_bridge(engine, client):
    for realm in ("server", "client"):
        engine.lua("hook.GetTable().Think = { broken = function() error('think') end }", realm)
    assert (await client.ok("player_state_sv"))["name"] == (await client.ok("player_state_cl"))["name"]


@pytest.mark.skipif(sys.platform == "win32", reason="a folder that is being polled cannot be replaced")
async def test_an_inbox_that_refuses_the_request_is_named(engine, client):
    await client.ok("game_state_sv")
    inbox = engine.game_dir / "data/mcp/server/in"
    inbox.rmdir()
    error = await client.fails("game_state_sv")
    assert (error["code"], error["executed"], str(inbox) in error["message"]) == ("bridge_unwritable", False, True)


def test_the_example_scenario_passes_until_the_game_is_broken(home, game_dir):
    settings = [f"--set={key}={value}" for key, value in settings_for(game_dir).items()]
    command = ["run", "--only", "gmod", *settings, ROOT / "docs/examples/scenarios/gmod.toml"]
    with running(game_dir, "+maxplayers", "4") as engine:
        done = run_cli(home, *command)
        assert done.returncode == 0, done.stdout + done.stderr
        engine.lua(
            "hook.Add('Tick', 'a', function() for _ in ipairs(ents.FindByClass('prop_physics')) do no() end end)"
        )
        done = run_cli(home, *command)
        assert (done.returncode, "total" in done.stdout) == (1, True), done.stdout + done.stderr
        assert engine.lua("return #ents.FindByClass('prop_physics')") == 0

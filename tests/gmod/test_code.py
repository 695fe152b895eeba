"""Lua, the console and jobs."""

import pytest

from tests.gmod.standin import write
from tests.support import eventually

REALMS = {"sv": "server", "cl": "client"}
both_realms = pytest.mark.parametrize("suffix", REALMS)


@both_realms
async def test_lua_runs_in_its_own_realm_and_values_come_back_whole(engine, client, suffix):
    async def run(code, **more):
        return await client.ok(f"lua_run_{suffix}", code=code, **more)

    result = await run("marker = 7 print(1, nil, 'é') Msg('a') MsgC(color_white, 'b') return SERVER, nil, 3, nil")
    assert (result["returns"], result["result"]) == (4, [suffix == "sv", None, 3, None])
    assert result["console"] == "1\tnil\té\nab"
    assert {name: engine.lua("return marker", name) for name in REALMS.values()}[REALMS[suffix]] == 7
    assert engine.lua("return marker", "client" if suffix == "sv" else "server") is None

    values = """local t = { Vector(1, 2.5, 3), Angle(4, 5, 6), Color(1, 2, 3), Entity(1), NULL, game.GetWorld(),
        0/0, 1/0, -1/0, print, { [5] = true }, "[1 2 3]", 2^53, 0.1, false } t[#t + 1] = t return t"""
    assert (await run(values))["result"] == [
        {"x": 1, "y": 2.5, "z": 3},
        {"p": 4, "y": 5, "r": 6},
        {"r": 1, "g": 2, "b": 3, "a": 255},
        {"valid": True, "class": "player", "index": 1, "name": "Gordon"},
        {"valid": False},
        {"valid": False, "class": "worldspawn", "index": 0},
        *("<nan>", "<inf>", "<-inf>", "<function>", {"5": True}, "[1 2 3]", 2**53, 0.1, False, "<cycle>"),
    ]
    assert (await run(r'return "\255\0\"\\"'))["result"] == '�\0"\\'
    assert (await run("ErrorNoHalt('careful')"))["warnings"] == ["careful"]

    error = await client.fails(f"lua_run_{suffix}", code="print('before')\nlocal t = nil\nreturn t.x")
    assert (error["code"], error["console"]) == ("lua_error", "before\n")
    assert "code:3:" in error["message"]
    assert "mcp/core" not in error["message"]
    error = await client.fails(f"lua_run_{suffix}", code="marker = 8", wait_until="1 +")
    assert (error["code"], error["executed"]) == ("syntax_error", False)
    assert (await run("return marker"))["result"] == 7


async def test_a_wait_keeps_prints_and_says_why_it_ended(client):
    code = "n = 0 print('start') hook.Add('Tick', 't', function() n = n + 1 end)"
    result = await client.ok("lua_run_sv", code=code, wait_until="n >= 3", capture="print('end') or n >= 3")
    assert (result["reason"], result["result"], result["console"]) == ("until", True, "start\nend\n")
    result = await client.ok("lua_run_sv", code="return 5", wait_until="false", wait_seconds=0.05)
    assert (result["reason"], result["result"]) == ("timeout", 5)
    assert (await client.ok("lua_run_sv", code="", wait_seconds=0.05))["reason"] == "duration"
    assert "nothing" in (await client.fails("lua_run_sv", code="", wait_until="nothing.x"))["message"]
    assert "needs wait" in (await client.fails("lua_run_sv", code="", capture="1"))["message"]


async def test_large_values_pass_and_the_envelope_is_never_cut(play, serve):
    async with play() as (engine, _), serve({"max_result_bytes": 20_000_000}) as client:
        many = "local t = {} for i = 1, %d do t[i] = i end return t"
        assert (await client.ok("lua_run_sv", code=many % 50_000))["result"] == list(range(1, 50_001))
        result = await client.ok("lua_run_sv", code="print('kept') " + many % 250_000)
        assert (result["ok"], result["returns"], result["console"]) == (True, 1, "kept\n")
        assert result["result"][-1] == {"__truncated": True}
        deep = await client.call("lua_run_sv", code="local t = {} for i = 1, 500 do t = { t } end return t")
        assert "__truncated" in deep.text
        keyvalues = {str(number): number for number in range(16_000)}
        await client.ok("entity_create_sv", {"class": "info_target", "pos": [0, 0, 0], "keyvalues": keyvalues})
        error = await client.fails("lua_run_sv", code="-" * 17_000_000)
        assert (error["code"], error["executed"]) == ("too_large", False)
        engine.order("mangle", "huge")
        error = await client.fails("lua_run_sv", code="return 1")
        assert (error["code"], "Ask for less" in error["message"]) == ("reply_too_large", True)


async def test_jobs_screenshots_and_recorders_stop_at_their_limits(engine, client):
    def repeat(times, function, arguments, realm="server"):
        call = f"MCP.internal.Dispatch('{function}', {arguments}, 'other', function() end)"
        engine.lua(f"for number = 1, {times} do {call} end", realm)

    arming = "{ hook = 'Tick', sample = '', seconds = 1, link_id = 'link' .. number }"
    repeat(33, "debug_record_interactive", arming)
    assert "no recorder" in (await client.fails("debug_record_read_sv", link_id="link1"))["message"]
    assert (await client.ok("debug_record_read_sv", link_id="link2", wait=0))["status"] == "pending"

    folder = engine.game_dir / "data/mcp/screenshots/other"
    renamed = write(folder / "keep this.jpg", "the user's")
    repeat(103, "screenshot", "{ max_size = 16 }", "client")
    await eventually((folder / "000103.jpg").exists)
    assert (len(list(folder.iterdir())), renamed.exists()) == (101, True)

    repeat(1000, "lua_run", "{ code = '', wait_seconds = 30, async = true }")
    error = await client.fails("lua_run_sv", {"code": "ran = true", "wait_seconds": 1, "async": True})
    assert (error["code"], engine.lua("return ran")) == ("too_many_jobs", None)


@both_realms
async def test_jobs_run_in_the_game_and_give_their_result_once(engine, client, suffix):
    async def start(condition):
        arguments = {"code": "print('armed')", "wait_until": condition, "capture": "'done'", "async": True}
        armed = await client.ok(f"lua_run_{suffix}", arguments)
        assert (armed["status"], armed["tool"]) == ("armed", "lua_run")
        return armed["job_id"]

    first, second, third = await start("go"), await start("false"), await start("false")
    assert (await client.ok(f"job_collect_{suffix}", job_id=first, wait=0.05))["status"] == "pending"
    engine.lua("go = true", REALMS[suffix])
    reply = await client.call(f"job_collect_{suffix}", job_id=first)
    assert (reply.value["result"], reply.value["console"]) == ("done", "armed\n")
    assert [(event["kind"], event["job_id"]) for event in reply.events] == [("job", first)]
    assert (await client.fails(f"job_collect_{suffix}", job_id=first))["code"] == "job_not_found"

    assert (await client.ok(f"job_cancel_{suffix}", job_id=second))["status"] == "cancelled"
    listed = (await client.ok(f"job_list_{suffix}"))["jobs"]
    assert [(job["job_id"], job["status"]) for job in listed] == [(second, "cancelled"), (third, "armed")]
    assert (await client.ok(f"job_cancel_{suffix}", all=True))["cancelled"] == [third]
    assert (await client.ok(f"job_list_{suffix}", job_id=third))["job"]["collectable"] is False
    assert (await client.ok(f"job_collect_{suffix}", job_id=third))["status"] == "cancelled"
    assert (await client.ok(f"lua_run_{suffix}", {"code": "return 1", "async": True}))["result"] == 1


@both_realms
async def test_commands_and_variables(engine, client, suffix):
    await client.ok(f"console_cmd_{suffix}", command='echo "hello; quit"; sv_gravity 123')
    await eventually(lambda: engine.lua("return GetConVar('sv_gravity'):GetInt()") == 123)
    assert "hello; quit\n" in engine.log
    assert (await client.fails(f"console_cmd_{suffix}", command="echo a; QUIT"))["code"] == "command_blocked"
    assert (await client.fails(f"console_cmd_{suffix}", command="MCP_allow_x 1"))["code"] == "switch_protected"

    result = await client.ok(f"cvar_set_{suffix}", name="hostname", value="[1 2 3]; sv_gravity 1")
    assert (result["before"], result["value"], result["took"]) == ("Garry's Mod", "[1 2 3]; sv_gravity 1", True)
    result = await client.ok(f"cvar_set_{suffix}", name="fov_desired", value=500)
    assert (result["int"], result["took"], result["changed"]) == (100, False, True)
    for name, value in [("hostname", 'a";quit'), ("mcp_allow_unsafe", "0"), ("sv_cheats", "1"), ("nothing", "1")]:
        assert (await client.fails(f"cvar_set_{suffix}", name=name, value=value))["executed"] is False

    one = await client.ok(f"cvar_state_{suffix}", name="sv_gravity")
    assert (one["value"], one["default"], one["flags"]) == ("123", "600", ["FCVAR_REPLICATED"])
    fov, missing, secret = (await client.ok(f"cvar_state_{suffix}", names=["fov_desired", "no", "sv_password"]))[
        "cvars"
    ]
    assert (fov["min"], fov["max"], missing["exists"]) == (75, 100, False)
    assert "swordfish" not in str(secret)


@both_realms
async def test_output_between_calls_rides_on_the_next_result_and_can_be_read(engine, client, suffix):
    realm, tool = REALMS[suffix], f"console_read_{suffix}"
    engine.lua("print('before the first call')", realm)
    reply = await client.call(tool)
    assert ([event["text"] for event in reply.value["events"]], reply.events) == (["before the first call"], [])
    cursor = reply.value["cursor"]

    engine.lua("print('a', nil, 'b') ProtectedCall(error, 'broken')", realm)
    reply = await client.call(tool, since=cursor, limit=1)
    assert [(event["kind"], event["text"], event["realm"]) for event in reply.events] == [
        ("print", "a\tnil\tb", realm),
        ("error", "broken", realm),
    ]
    assert ([event["text"] for event in reply.value["events"]], reply.value["dropped"]) == (["broken"], True)
    assert len((await client.ok(tool, since=10_000))["events"]) == 3

    for level, kinds in [(1, ["error"]), (0, [])]:
        engine.console(f"mcp_capture {level}")
        engine.lua("print('p') ProtectedCall(error, 'e')", realm)
        assert [event["kind"] for event in (await client.call(tool)).events] == kinds
    engine.console("mcp_capture 2")
    engine.lua("for i = 1, 300 do print('line', i) end", realm)
    found = await client.ok("games_events", gameId="gmod", kind="dropped", wait=20)
    assert found["events"][0]["text"].startswith("100 earlier lines")


@both_realms
async def test_checking_and_reloading_files(game_dir, play, suffix):
    realm = REALMS[suffix]
    addon = game_dir / "addons" / "mine" / "lua"
    script = write(addon / "autorun" / "mine.lua", "version = 1")
    write(addon / "autorun" / "thing.lua", "if ENT then function ENT:Speak() return 'new' end end")
    write(game_dir / "data" / "planted.lua", "planted = true")
    write(game_dir / "data" / "planted.txt", "planted = true")
    async with play() as (engine, client):
        check, reload = f"gmod_check_lua_{suffix}", f"reload_file_{suffix}"
        write(script, b"\xef\xbb\xbfversion = 2\r\nreturn version")
        assert (await client.ok(check, path="autorun/mine.lua"))["valid"]
        assert engine.lua("return version", realm) == 1
        result = await client.ok(check, code="version = 9\n\nif then")
        assert (result["valid"], result["line"]) == (False, 3)
        assert (await client.ok(reload, path="autorun\\mine.lua"))["result"] == 2
        write(script, "version = 3")
        assert (await client.ok(reload, path="addons/mine/lua/autorun/mine.lua", force_compile=True))["reloaded"]
        assert engine.lua("return version", realm) == 3

        write(script, "version = = 4")
        assert (await client.fails(reload, path="autorun/mine.lua"))["code"] == "syntax_error"
        write(script, "error('at load')")
        assert "at load" in (await client.fails(reload, path="autorun/mine.lua"))["warnings"][0]
        for path in ["../data/planted.lua", "..\\data\\planted.txt", "data/planted.lua", "/etc/x.lua", "no.lua"]:
            assert (await client.fails(reload, path=path, force_compile=True))["executed"] is False
        assert engine.lua("return planted", realm) is None

        for each in REALMS.values():
            engine.lua("scripted_ents.Register({ Speak = function() return 'old' end }, 'thing')", each)
        index = engine.lua("return ents.Create('thing'):EntIndex()")
        await client.ok(reload, path="autorun/thing.lua", ent_class="thing")
        assert engine.lua(f"return {{ Entity({index}):Speak(), ENT == nil }}", realm) == ["new", True]


async def test_lua_on_a_players_client(engine, client):
    await client.ok("bot_spawn_sv", name="Alyx bot")
    index = engine.order("join", "Alyx")
    code = "print('hi') return LocalPlayer():Nick(), nil, Vector(1, 2, 3)"
    result = await client.ok("player_lua_run_sv", code=code, name="Alyx")
    assert (result["result"], result["output"]) == (["Alyx", None, {"x": 1, "y": 2, "z": 3}], "hi\n")
    target = result["target"]
    for selector in [{"entindex": index}, {"userid": target["userid"]}, {"steamid": target["steamid"]}]:
        assert (await client.ok("player_lua_run_sv", selector, code=code))["target"] == target
    assert (await client.ok("player_lua_run_sv", code=code))["result"][0] == "Gordon"
    for arguments, said in [
        ({"code": code, "name": "bot"}, "bots have no client"),
        ({"code": "error('there')"}, "there"),
        ({"code": "return string.rep('x', 70000)"}, "over 64000 bytes"),
        ({"code": "--" + "x" * 70_000}, "over the 64000 bytes"),
    ]:
        assert said in (await client.fails("player_lua_run_sv", arguments))["message"]
    assert not list((engine.game_dir.parent / "guests/Alyx/data").iterdir())


async def test_variables_named_like_secrets_never_show_their_values(engine, client):
    names = ["myaddon_api_key", "discord_webhook", "mysqlPassword", "sv_setsteamaccount"]
    for name in [*names, "keypad_volume"]:
        engine.lua(f"CreateConVar('{name}', 'hunter2-{name}')")
    for suffix in REALMS:
        rows = (await client.ok(f"cvar_state_{suffix}", names=[*names, "keypad_volume"]))["cvars"]
        assert [("hunter2" in str(row), "protected" in row) for row in rows] == [(False, True)] * 4 + [(True, False)]
        assert "hunter2" not in (await client.call(f"cvar_state_{suffix}", name=names[0])).text
    for name in (names[0], "sv_password"):
        result = await client.ok("cvar_set_sv", name=name, value="correct horse")
        assert (result["took"], {"before", "value", "requested"} & set(result)) == (True, set())

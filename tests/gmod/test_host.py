"""Starting, stopping and watching the game. The stand-in is given the game's program names, in the test's folder."""

import json
import subprocess
import sys
from types import SimpleNamespace

import anyio
import pytest

from gamemcp import ToolError
from gamemcp.processes import Process
from gamemcp_gmod.engine_processes import find_engines
from gamemcp_gmod.install import Install
from gamemcp_gmod.readiness import until_playable, wait_until_ready
from gamemcp_gmod.starting import starter
from tests.gmod.standin import ENGINE, SWITCHES, make_game, running, write
from tests.support import ROOT, eventually

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux names a process after its script")
# After a kill, nothing shows that the game is gone but its silence.
BRISK = {"gmod.ping_timeout": 2}


def program(path, text):
    write(path, text).chmod(0o755)
    return path


@pytest.fixture
def launchable(game_dir):
    """Gives an install a launcher. Whatever was started from it is ended after the test."""
    installs = []

    def launchable(folder=game_dir, *, dedicated=False, flags="", switches=SWITCHES):
        script, image = ("srcds_run", "srcds_linux") if dedicated else ("hl2.sh", "hl2_linux")
        program(folder.parent / image, ENGINE)
        program(folder.parent / script, f'#!/bin/sh\nexec ./{image} "$@" {flags} {"-dedicated" * dedicated}\n')
        write(folder / "cfg/server.vdf", json.dumps(dict.fromkeys(switches, "1")))
        installs.append(Install(folder))
        return installs[-1]

    yield launchable
    for install in installs:
        for engine in find_engines(install):
            engine.kill()


@linux_only
async def test_launch_status_and_close(game_dir, launchable, serve):
    launchable()
    write(game_dir / "console.log", "[ERROR] from an earlier launch\n")
    # Hooks run in any order, so with this many, one is all but sure to fail before any of ours.
    failing = "for i = 1, 200 do hook.Add('InitPostEntity', 'a' .. i, function() error('at start-up') end) end"
    write(game_dir / "addons/mine/lua/autorun/server/a.lua", failing)
    write(game_dir / "gamemodes/sandbox/gamemode/init.lua", "error('only on the way')")
    async with serve() as client:
        assert (await client.ok("games_status", gameId="gmod"))["status"] == "stopped"
        window = {"windowed": True, "width": 800, "height": 600, "console": False, "background": True}
        # One of the stand-in's subscriptions never downloads, and must not be waited for.
        window |= {"max_wait": 600, "wait_timeout_seconds": 120}
        result = await client.ok("host_launch", window, map="gm_flatgrass", gamemode="terrortown", maxplayers=2)
        assert " ".join(result["args"]) == (
            "-game garrysmod -novid +sv_lan 1 -condebug -windowed -w 800 -h 600 +maxplayers 2 "
            "+gamemode sandbox +map gm_construct"
        )
        assert (result["last_ping"]["map"], result["client_ping"]["map"]) == ("gm_flatgrass", "gm_flatgrass")
        assert ["at start-up" in error for error in result["startup_errors"]] == [True]
        assert "only on Windows" in result["background_focus"]["note"]
        assert (await client.ok("game_state_sv"))["gamemode"] == "terrortown"
        assert sorted(path.name for path in game_dir.glob("data/mcp/*.json")) == [
            "manifest_client.json",
            "manifest_server.json",
        ]

        status = await client.ok("host_status")
        assert (status["gmod"]["pid"], status["engine_log"]["capturing"]) == (result["pid"], True)
        assert (status["bridge"]["tools"], status["bridge"]["client"]["reachable"]) == (76, True)
        assert {"id": "unsafe", "convar": "mcp_allow_unsafe", "current": True} in status["bridge"]["capabilities"]
        assert (await client.ok("games_status", gameId="gmod"))["status"] == "connected"
        assert (await client.fails("games_start", gameId="gmod"))["code"] == "already_running"

        ended = [{"pid": result["pid"], "name": "hl2_linux"}]
        closed = await client.ok("host_close")
        assert closed == {"ok": True, "closed": True, "method": "clean", "config_saved": True, "ended": ended}
        assert "has quit" in (await client.fails("game_state_sv"))["message"]
        assert (await client.ok("host_close"))["closed"] is False


@linux_only
async def test_a_dedicated_server_behind_the_games_tools_and_a_crash(launchable, serve):
    install = launchable(dedicated=True)
    async with serve() as client:
        assert "no window" in (await client.fails("host_launch", windowed=True))["message"]
        result = await client.ok("games_start", gameId="gmod", timeout=60)
        assert (result["bootstrap"], "client_ping" in result, "-norestart" in result["args"]) == (False, False, True)
        assert (await client.ok("games_stop", gameId="gmod"))["method"] == "clean"
        await client.ok("games_start", gameId="gmod")

        async def crash():
            await eventually(lambda: "last words" in install.console_log.read_text())
            await anyio.sleep(0.5)
            find_engines(install)[0].kill()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(crash)
            error = await client.fails("lua_run_sv", code="print('last words')", wait_until="false")
        assert (error["code"], error["nextActions"][0]["tool"]) == ("game_exited", "engine_log")
        assert (await client.ok("engine_log", limit=1))["lines"] == ["last words"]


@linux_only
async def test_a_stop_reaches_only_the_configured_install(game_dir, launchable, serve):
    ours = launchable(flags="-stubborn")
    # Another copy lies inside ours, and runs from our folder with the same program name.
    other = launchable(make_game(ours.root / "backup"))
    bystanders = [subprocess.Popen([other.root / "hl2_linux", "-game", other.game_dir], cwd=ours.root)]
    bystanders.append(subprocess.Popen([ours.root / "hl2_linux", "-game", other.game_dir, "--type=renderer"]))
    try:
        async with serve() as client:
            assert (await client.ok("host_close", force=True))["closed"] is False
            for tool, arguments, method in [
                ("host_close", {"graceful_seconds": 0.1}, "killed_after_timeout"),
                ("host_close", {"force": True}, "killed"),
                ("games_kill", {"gameId": "gmod"}, "killed"),
            ]:
                ours.console_log.unlink(missing_ok=True)
                assert "+map" not in (await client.ok("host_launch", map=""))["args"]
                await eventually(ours.console_log.exists)
                assert (await client.ok(tool, arguments))["method"] == method
                assert find_engines(ours) == []
        assert [process.poll() for process in bystanders] == [None, None]
    finally:
        for process in bystanders:
            process.kill()
            process.wait()


@linux_only
async def test_a_game_that_somebody_else_started_is_ended_only_with_a_grant(launchable, serve):
    install = launchable(dedicated=True)
    command = [install.root / "srcds_run", "+sv_password", "hunter22", "-condebug", "+map", "gm_construct"]
    theirs = [subprocess.Popen(command, cwd=install.root)]
    await eventually((install.mailbox / "manifest_server.json").exists)
    async with serve() as client:
        for tool, arguments in [
            ("host_close", {}),
            *((name, {"gameId": "gmod"}) for name in ("games_stop", "games_kill")),
        ]:
            error = await client.fails(tool, arguments)
            assert (error["capability"], str(theirs[0].pid) in error["message"]) == ("gmod.close_any", True)
        assert "+sv_password [hidden]" in (await client.call("engine_log")).text

        theirs.append(subprocess.Popen(command, cwd=install.root))
        await eventually(lambda: install.console_log.read_text().count("NewGame") == 2)
        assert (await client.fails("game_state_sv"))["code"] == "several_servers"
    assert [process.poll() for process in theirs] == [None, None]
    async with serve(allow=["gmod.close_any"]) as client:
        assert [row["pid"] for row in (await client.ok("host_close"))["ended"]] == [process.pid for process in theirs]
    assert [process.wait() for process in theirs] == [0, 0]


@linux_only
async def test_a_later_server_ends_all_that_our_launch_led_to_and_no_more(launchable, serve):
    install = launchable()
    steam = program(install.root.parent / "steam", "#!/bin/sh\necho $$ > ../steam.pid\nwhile :; do sleep 0.2; done\n")
    # The script leaves behind a helper, a Steam that it had to start, and the engine.
    program(install.root / "hl2.sh", f'#!/bin/sh\nsleep 600 &\n"{steam}" &\n./hl2_linux "$@" &\n')
    async with serve() as client:
        await client.ok("host_launch", map="")
    pid_file = install.root.parent / "steam.pid"
    client_of_steam = Process.of(int(await eventually(lambda: pid_file.exists() and pid_file.read_text())))
    try:
        await eventually(install.console_log.exists)
        theirs = subprocess.Popen([install.root / "hl2_linux"], cwd=install.root)
        async with serve() as client:
            result = await client.ok("games_kill", gameId="gmod")
        assert sorted(row["name"] for row in result["ended"]) == ["hl2_linux", "sleep"]
        assert result["left_running"] == [{"pid": theirs.pid, "name": "hl2_linux"}]
        assert (theirs.poll(), client_of_steam.alive()) == (None, True)
        theirs.kill()
        theirs.wait()
    finally:
        client_of_steam.kill()


@linux_only
async def test_a_launch_with_no_wait_of_the_callers_becomes_a_job(launchable, serve):
    launchable(switches=[])
    async with serve({"job_after_seconds": 0.5}) as client:
        job = await client.ok("host_launch")
        await client.ok("job_cancel", job_id=job["job_id"])


@linux_only
async def test_a_launch_that_does_not_get_ready_says_why(game_dir, launchable, serve):
    async with serve(allow=["gmod.unsafe"]) as client:
        assert (await client.fails("host_launch"))["code"] == "launcher_not_found"
        install = launchable(switches=[], flags="-slowworkshop")
        error = await client.fails("host_launch", map="gm_missing", max_wait=0.1)
        assert (error["code"], "gm_missing" in error["message"]) == ("map_not_loaded", True)
        await client.ok("host_close")

        result = await client.ok(
            "host_launch", skip_bootstrap=True, wait_for_bridge=False, extra_args=["+hostname", "x"]
        )
        assert result["args"][-4:] == ["+hostname", "x", "+map", "gm_construct"]

        async def is_waiting_for_the_user():
            return "mcp_enable 1" in (await client.ok("host_status"))["bridge"]["hint"]

        await eventually(is_waiting_for_the_user)
        await client.ok("host_close")
        assert (await client.fails("host_launch", wait_timeout_seconds=0.2))["code"] == "not_ready"
        await client.ok("host_close", force=True)

    program(install.root / "hl2.sh", "#!/bin/sh\nexit 3\n")
    async with serve(BRISK) as client:
        assert "status 3" in (await client.fails("host_launch"))["message"]
        assert not (install.mailbox / "launch_intent.json").exists()


@pytest.mark.parametrize(("answer", "said"), [({}, "mcp_enable 1"), ({"bootstrap_pending": True}, "still loading")])
async def test_a_ping_that_the_deadline_cuts_short_does_not_replace_the_reason(answer, said):
    answers = [answer]

    async def ping():
        if answers:
            return answers.pop()
        # As a bridge does, it gives up just before the deadline.
        await anyio.sleep_until(anyio.current_effective_deadline() - 0.05)
        raise ToolError("timeout", "No answer.")

    game = SimpleNamespace(realms={"server": SimpleNamespace(ping=ping)})
    context = SimpleNamespace(game=game, progress=lambda *_: anyio.sleep(0))
    with pytest.raises(ToolError, match=said):
        await wait_until_ready(context, 0.4, until_playable)


def steam_with(folder, apps):
    for number, name in apps.items():
        write(folder / f"steamapps/appmanifest_{number}.acf", f'"AppState"\n{{\n"installdir" "{name}"\n}}\n')
    return folder / "steamapps/common"


@linux_only
def test_the_game_is_started_as_steam_would(tmp_path):
    steam = tmp_path / "Steam"
    common = steam_with(steam, {4000: "GarrysMod", 1070560: "Scout", 1391110: "Soldier"})
    install = Install(write(common / "GarrysMod/garrysmod/gameinfo.txt", "").parent)

    def command(via="auto", chosen=install):
        return [
            word.removeprefix(f"{common}/").removeprefix(f"{steam}/") for word in starter(chosen, via, steam).command
        ]

    write(steam / "steam.sh", "")
    assert command() == ["steam.sh", "-applaunch", "4000"]  # It has only the Windows programs, for Proton.
    write(install.root / "hl2.sh", "")
    assert command() == ["GarrysMod/hl2.sh"]
    write(steam / "ubuntu12_32/steam-runtime/run.sh", "")
    assert command() == ["ubuntu12_32/steam-runtime/run.sh", "GarrysMod/hl2.sh"]
    for name in (outer := "Soldier/_v2-entry-point", inner := "Scout/scout-on-soldier-entry-point-v2"):
        write(common / name, "")
    assert command() == [outer, "--verb=waitforexitandrun", "--", inner, "--", "GarrysMod/hl2.sh"]
    assert (command("direct"), command("steam")[0]) == (["GarrysMod/hl2.sh"], "steam.sh")
    write(install.root / "bin/linux64/gmod", "")
    assert command("direct", Install(install.game_dir, "bin\\linux64\\gmod")) == ["GarrysMod/bin/linux64/gmod"]
    with pytest.raises(ToolError, match="not its copy"):
        command("steam", Install(tmp_path / "copy/garrysmod"))


@linux_only
async def test_a_game_that_steam_started_for_us_is_ours_to_close(tmp_path, game_dir, launchable, serve):
    install = launchable()
    common = steam_with(steam := tmp_path / "Steam", {4000: "GarrysMod"})
    common.mkdir()
    (common / "GarrysMod").symlink_to(install.root)
    # As a Steam that is running already does, it passes on nothing but the arguments.
    program(steam / "steam.sh", '#!/bin/sh\nshift 2\nenv -i setsid ./hl2.sh "$@" &\n')
    async with serve({"steam_dir": str(steam), "gmod.launch_via": "steam"}) as client:
        result = await client.ok("host_launch", skip_bootstrap=True)
        assert (result["via"], [row["pid"] for row in (await client.ok("host_close"))["ended"]]) == (
            "steam",
            [result["pid"]],
        )


async def test_names_are_validated_and_extra_args_need_a_grant(serve):
    async with serve() as client:
        for name in ["a;quit", "a b", 'a"', "../a", "a..b", "+mcp_enable", "-condebug", "a\n"]:
            for tool in ("host_launch", "host_changelevel"):
                for arguments in ({"map": name}, {"map": "a", "gamemode": name}):
                    assert (await client.fails(tool, arguments))["code"] == "invalid_argument"
        error = await client.fails("host_launch", extra_args=["+mcp_allow_unsafe", "1"])
        assert "gamemcp allow gmod.unsafe" in error["message"]


async def test_changing_the_map(engine, client):
    engine.lua("old = true")
    for arguments, said in [({"map": "gm_no"}, "no map"), ({"map": "gm_construct", "gamemode": "no"}, "terrortown")]:
        assert said in (await client.fails("host_changelevel", arguments))["message"]
    for name in ("'gm_construct;quit'", "'gm_construct', gamemode = 'a;quit'"):
        dispatch = f"MCP.internal.Dispatch('_changelevel', {{ map = {name} }}, 's', function(r) said = r.error end)"
        assert "only letters" in engine.lua(f"{dispatch} return said")
    result = await client.ok("host_changelevel", map="gm_flatgrass.bsp")
    assert (result["command"], result["client_ping"]["map"], engine.lua("return old")) == (
        "changelevel",
        "gm_flatgrass",
        None,
    )
    assert (await client.ok("host_changelevel", map="gm_flatgrass", gamemode="base"))["command"] == "map"
    assert (await client.ok("game_state_sv"))["gamemode"] == "base"
    result = await client.ok("host_changelevel", map="gm_construct", hard_reset=True, wait_for_ready=False)
    assert (result["command"], result["bridge_ready"]) == ("map", False)
    await eventually(lambda: engine.order("is_loaded") and engine.lua("return game.GetMap()") == "gm_construct")
    assert (await client.fails("host_close"))["code"] == "process_not_visible"


def test_a_stored_launch_intent_is_followed_once(game_dir):
    intent = write(
        game_dir / "data/mcp/launch_intent.json", (ROOT / "tests/gmod/stored/launch_intent.json").read_bytes()
    )
    with running(game_dir) as engine:
        while not (engine.order("is_loaded") and engine.lua("return game.GetMap()") == "gm_flatgrass"):
            assert engine.log.count("NewGame") <= 2
        assert not intent.exists()


async def test_reading_the_engine_log(game_dir, serve):
    error = ["[my addon] lua/a.lua:1: boom", "  1. unknown - lua/a.lua:1"]
    lines = ["Crazy origin on entity é", *error, "---- Host_Changelevel ----", "ErrorAPI: not an error"]
    async with serve() as client:
        assert "-condebug" in (await client.ok("engine_log"))["note"]
        log = write(game_dir / "console.log", "\0\0" + "\r\n\r\n".join(lines) + "\r\n")
        result = await client.ok("engine_log")
        assert (result["lines"], result["dropped"]) == (lines, False)
        for arguments, wanted in [
            ({"kind": "error"}, error),
            ({"kind": "map_change"}, lines[3:4]),
            ({"kind": "engine"}, [lines[0], lines[4]]),
            ({"filter": "UNKNOWN"}, error),
            ({"limit": 3}, lines[3:]),
            ({"since": result["cursor"]}, []),
            ({"since": 10**9}, lines),
        ]:
            assert (await client.ok("engine_log", arguments))["lines"] == wanted
        with log.open("ab") as stream:
            stream.write((b"spew " * 20 + b"\n") * 45_000 + b"cut sho")
        tail = await client.ok("engine_log", since=result["cursor"], filter="cut")
        assert (tail["lines"], tail["dropped"], tail["cursor"]) == (["cut sho"], True, log.stat().st_size - 7)

import functools
import json
import socket
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import anyio
import pytest

import gamemcp
from gamemcp import Context, Endpoint, LaunchedGame, Program, hookimpl, processes, tool
from gamemcp.processes import Launch, Process
from gamemcp.testing import FakeGame, connect

PYTHON = getattr(sys, "_base_executable", sys.executable)
ID = {"gameId": "toy"}
GAME = f"""
import os, signal, sys, time
sys.path.insert(0, {str(Path(gamemcp.__file__).parent / "_template" / "bridge")!r})
from game_bridge import GameBridge

def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.02)

def leave(code, words=""):
    print(words, file=sys.stderr)
    os._exit(code)

def ignore_requests_to_stop():
    signal.signal(signal.SIGINT if os.name == "nt" else signal.SIGTERM, signal.SIG_IGN)

exec(sys.argv[1])
bridge = GameBridge({{"run": lambda code: eval(code)}})
while True:
    bridge.poll(1)
"""


@tool()
async def run(ctx: Context[LaunchedGame], code: str, seconds: float = 50):
    """Evaluate Python in the game."""
    with anyio.fail_after(seconds):
        return {"value": await ctx.game.request("run", {"code": code})}


@pytest.fixture
def toy(tmp_path, home):
    """Makes a server with one launched game, which runs `before` and then listens."""
    (script := tmp_path / "le jeu é.py").write_text(GAME, encoding="utf-8")

    def serve(before="", *, kind=LaunchedGame, wrapper=None, command=None, env=None, port=None, **options):
        command = command or [PYTHON, "-Su", script, before, "{port}"]
        if wrapper:
            command = [PYTHON, "-Sc", f"import subprocess, sys; {wrapper}(sys.argv[1:], stdout=1, stderr=2)", *command]
        program = Program(command, cwd=tmp_path, env=env or {}, port=port)
        plugin = ModuleType("gamemcp_toy")
        plugin.gamemcp_games = hookimpl(lambda: [kind("toy", name="Toy", tools=[run], program=program, **options)])
        return connect(home, plugins={"toy": plugin})

    yield serve
    for log in home.rglob("output.log"):
        for process in launch.processes() if (launch := Launch.latest(log)) else []:
            process.kill()


async def evaluate(client, code):
    return (await client.ok("toy_run", code=code))["value"]


async def status_becomes(client, wanted):
    with anyio.fail_after(60):
        while (status := await client.ok("games_status", ID))["status"] != wanted:
            await anyio.sleep(0.05)
    return status


async def events_until(client, kind):
    events = client.runtime.game("toy").events
    with anyio.fail_after(60):
        while not any(event["kind"] == kind for event in events.since(0)[0]):
            await anyio.sleep(0.05)
    return [(event["kind"], event["text"]) for event in events.since(0)[0]]


def test_importing_gamemcp_loads_no_psutil():
    code = "import sys, gamemcp; gamemcp.LaunchedGame('toy'); sys.exit('psutil' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_a_game_is_started_found_by_the_next_server_and_stopped(toy):
    async with toy() as client:
        error = await client.fails("toy_run", code="1")
        assert (error["code"], error["executed"]) == ("not_connected", False)
        assert error["nextActions"][0]["tool"] == "games_start"
        assert (await client.ok("games_status", ID))["status"] == "stopped"
        assert await client.ok("games_stop", ID) == {"status": "stopped", "ended": []}
        started = await client.ok("games_start", ID)
        assert (started["status"], await evaluate(client, "sys.argv[2]")) == ("connected", str(started["port"]))
    async with toy() as client:
        assert (await client.fails("games_start", ID))["code"] == "already_running"
        assert await evaluate(client, "os.getpid()") == started["pid"]
        game = Process.of(started["pid"])
        ended = [{"pid": game.pid, "name": game.name()}]
        assert await client.ok("games_stop", ID) == {"status": "stopped", "ended": ended}
        assert (game.alive(), (await client.ok("games_status", ID))["status"]) == (False, "stopped")
        assert (await client.fails("toy_run", code="1"))["code"] == "not_connected"


async def test_two_servers_that_start_it_at_once_make_one_game(toy):
    replies = []

    async def start(client):
        replies.append(await client.call("games_start", ID))

    async with toy() as first, toy() as second, anyio.create_task_group() as group:
        group.start_soon(start, first)
        group.start_soon(start, second)
    assert sorted(reply.value.get("code", "started") for reply in replies) == ["already_running", "started"]


async def test_a_crash_is_reported_with_its_exit_code_and_last_lines_until_the_next_start(toy):
    async with toy("print('loading')") as client:
        await client.ok("games_start", ID)
        error = await client.fails("toy_run", code="leave(3, 'out of cheese')")
        assert error["message"].startswith("Toy crashed (exit code 3). The call may have run")
        assert (error["code"], error["executed"], error["exitCode"]) == ("game_crashed", "unknown", 3)
        assert error["outputTail"] == "loading\nout of cheese"
        expected = [("output", "loading"), ("output", "out of cheese"), ("error", "Toy crashed (exit code 3).")]
        assert await events_until(client, "error") == expected
    async with toy() as client:
        error = await client.fails("toy_run", code="1")
        assert (error["code"], error["executed"], error["exitCode"]) == ("game_crashed", False, 3)
        status = await client.ok("games_status", ID)
        assert (status["status"], status["outputTail"]) == ("crashed", "loading\nout of cheese")
        await client.ok("games_start", ID)
        error = await client.fails("toy_run", code="leave(0, 'bye')")
        assert (error["code"], error["outputTail"]) == ("game_exited", "bye")
        assert (await client.ok("games_status", ID))["status"] == "stopped"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
async def test_a_fatal_signal_is_named_and_what_the_game_left_goes_before_the_next_start(toy):
    async with toy("import subprocess; helper = subprocess.Popen(['sleep', '300'])") as client:
        game = Process.of((await client.ok("games_start", ID))["pid"])
        helper = Process.of(await evaluate(client, "helper.pid"))
        game.kill()
        assert (await client.fails("toy_run", code="1"))["message"].startswith("Toy crashed (signal SIGKILL).")
        await client.ok("games_start", ID)
        assert helper.alive() is False


async def test_a_subclass_finds_the_cause_in_the_output_of_a_game_that_never_answered(toy):
    class Panicking(LaunchedGame):
        def crash_reason(self, output):
            return output.partition("panicked: ")[2] or None

    async with toy("leave(0, 'panicked: no assets')", kind=Panicking) as client:
        error = await client.fails("games_start", ID)
        assert (error["code"], error["message"]) == ("game_crashed", "Toy crashed (exit code 0): no assets.")


async def test_a_slow_start_is_starting(toy, tmp_path):
    async with toy("wait_for('loaded')", start_timeout=0.2) as client:
        assert (await client.ok("games_start", ID))["status"] == "starting"
        assert (await client.ok("games_status", ID))["status"] == "starting"
        assert "still starting" in (await client.fails("toy_run", code="1"))["message"]
        (tmp_path / "loaded").touch()
        await status_becomes(client, "connected")


async def test_a_stalled_game_is_unresponsive_and_comes_back(toy, tmp_path):
    async with toy() as client:
        await client.ok("games_start", ID)
        error = await client.fails("toy_run", code="wait_for('thawed')", seconds=6)
        assert (error["code"], error["executed"]) == ("unresponsive", "unknown")
        async with toy() as later:
            # The second look joins the first one's attempt to connect.
            assert [(await later.ok("games_status", ID))["status"] for _ in range(2)] == ["unresponsive"] * 2
        (tmp_path / "thawed").touch()
        await status_becomes(client, "connected")


async def test_a_slow_request_to_a_game_that_answers_others_is_only_a_timeout(toy):
    async with (
        FakeGame({"run": lambda code: anyio.sleep_forever()}) as game,
        toy(attach=Endpoint("127.0.0.1", game.port)) as client,
    ):
        assert (await client.fails("toy_run", code="1", seconds=1.5))["code"] == "timeout"


@pytest.mark.parametrize("wrapper", ["subprocess.run", "subprocess.Popen"])
async def test_a_game_behind_a_wrapper_that_will_not_stop_is_named_and_then_killed(toy, wrapper):
    async with toy("ignore_requests_to_stop()", wrapper=wrapper, stop_timeout=0.3) as client:
        await client.ok("games_start", ID)
        game = Process.of(await evaluate(client, "os.getpid()"))
        error = await client.fails("games_stop", ID)
        assert (error["code"], error["nextActions"][0]["tool"]) == ("still_running", "games_kill")
        assert (await client.ok("games_status", ID))["launched"]
        assert game.pid in [entry["pid"] for entry in (await client.ok("games_kill", ID))["ended"]]
        assert (game.alive(), (await client.ok("games_status", ID))["status"]) == (False, "stopped")


async def test_a_game_is_first_asked_to_quit_in_its_own_way(toy):
    class Polite(LaunchedGame):
        async def ask_to_quit(self):
            await self.request("run", {"code": "leave(0, 'saved')"})

    async with toy(kind=Polite, stop_timeout=60) as client:
        pid = (await client.ok("games_start", ID))["pid"]
        assert [entry["pid"] for entry in (await client.ok("games_stop", ID))["ended"]] == [pid]
        assert processes.log_tail(Path((await client.ok("games_show", ID))["log"])) == "saved"


async def test_no_secret_reaches_the_assistant_or_the_log(toy, home, monkeypatch):
    monkeypatch.setenv("GAMEMCP_SOME_KEY", "ours-alone")
    async with toy(env={"RCON_PASSWORD": "hunter22"}) as client:
        await client.ok("games_start", ID)
        (record,) = home.rglob("launch.json")
        values = "' '.join(os.getenv(n, '-') for n in ['GAMEMCP_SOME_KEY', 'RCON_PASSWORD', 'GAME_BRIDGE_TOKEN'])"
        error = await client.fails("toy_run", code=f"leave(1, {values})")
        assert error["outputTail"] == Path(error["log"]).read_text().strip() == "- [hidden] [hidden]"
        assert sys.platform == "win32" or record.stat().st_mode & 0o077 == 0


async def test_the_users_own_game_is_used_but_never_ended(toy):
    async with FakeGame({"run": lambda code: "theirs"}) as theirs:
        serve = functools.partial(toy, attach=Endpoint("127.0.0.1", theirs.port))
        async with serve(port=theirs.port) as client:
            assert await client.ok("games_connect", ID) == {"connected": True, "launched": False}
            assert (await client.fails("games_start", ID))["code"] == "port_in_use"
            for ending in ("games_stop", "games_kill"):
                assert (await client.fails(ending, ID))["code"] == "not_launched"
        async with serve("leave(4)") as client:
            assert await evaluate(client, "'ours'") == "theirs"
            assert (await client.fails("games_start", ID))["exitCode"] == 4
        async with serve() as client:
            await client.ok("games_start", ID)
            assert await evaluate(client, "'ours'") == "ours"
            assert (await client.fails("toy_run", code="leave(1)"))["code"] == "game_crashed"
            assert await evaluate(client, "'ours'") == "theirs"
    async with serve() as client:
        assert (await client.ok("games_status", ID))["status"] == "stopped"


async def test_a_fixed_port_is_passed_on(toy):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    async with toy(port=port, env={"PORT": "{port}"}) as client:
        await client.ok("games_start", ID)
        assert await evaluate(client, "os.environ['PORT']") == str(port)


@pytest.mark.parametrize("command", [["no-such-game-anywhere"], ["bin/game"], [PYTHON, Path("missing.py")]])
async def test_a_missing_program_is_named_by_start_and_by_doctor(toy, command):
    async with toy(command=command) as client:
        error = await client.fails("games_start", ID)
        assert (error["code"], Path(command[-1]).name in error["message"]) == ("program_not_found", True)
        check = (await client.runtime.game("toy").doctor())[0]
        assert (check.status, check.detail) == ("fail", error["message"])


async def test_a_record_of_format_1_opens_and_a_newer_one_is_refused(toy, home):
    async with toy() as client:
        record = Path((await client.ok("games_show", ID))["log"]).with_name("launch.json")
        launch = {"version": 1, "id": "0" * 32, "pid": 4242, "process": [4242, 1.0], "keeper": [4241, 1.0]}
        launch |= {"log": None, "survivesClient": True, "adopted": []}
        stored = {"version": 1, "launch": launch, "port": 1, "token": "token", "answered": True, "stopRequested": False}
        record.parent.mkdir(parents=True)
        record.write_text(json.dumps(stored))
        assert (await client.ok("games_status", ID))["detail"] == "Toy has ended (its exit code is not known)."
        record.write_text(json.dumps(stored | {"version": 22}))
        assert "version 22" in (await client.fails("games_start", ID))["message"]

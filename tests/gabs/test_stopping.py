"""Stopping, hooks, liveness and games that were started elsewhere."""

import json
import os
import signal

import psutil
import pytest

from gamemcp.processes import Process
from tests.gabs.helpers import GAME, POSIX, PYTHON, hook, is_alive, next_tools, posix_only, status_becomes
from tests.support import eventually, free_port

pytestmark = pytest.mark.anyio

TOKEN = "t" * 32


def file_hooks(site):
    """The status hook exits with the number in the file `<profile>.status`, and with 1 if there is none."""
    path = "import os, pathlib; path = pathlib.Path(os.environ.get('GABS_PROFILE', '') + '.status')\n"
    where = {"workingDir": str(site.folder), "timeoutSeconds": 60}
    status = hook(path + "raise SystemExit(int(path.read_text()) if path.exists() else 1)", **where)
    stop = hook(
        path + "import json, sys\n"
        "told = {name: value for name, value in os.environ.items() if name.startswith(('GAB', 'MODE'))}\n"
        "open('stops', 'a').write(json.dumps([sys.argv[1:], told]) + '\\n')\n"
        "path.unlink()",
        env={"MODE": "of ${gameId}"},
        **where,
    )
    return {"status": status, "stop": stop}


async def test_a_game_that_ignores_the_request_is_not_killed_unasked(site):
    posix_only("SIGTERM")
    site.configure("--ignore-term")
    async with site.server({"gabs.stop_verify_seconds": 0.3}) as client:
        pid = (await client.ok("games_start", GAME))["pid"]
        result = await client.ok("games_stop", GAME)
        assert (result["code"], next_tools(result)) == ("action_succeeded_running", ["kill", "status"])
        status = await client.ok("games_status", GAME)
        assert (status["status"], status["lastActionResult"]["code"]) == ("connected", "action_succeeded_running")
    async with site.server() as client:
        assert (await client.ok("games_kill", GAME))["code"] == "terminated"
        assert not is_alive(pid)
        assert (await client.ok("games_stop", GAME))["claimRemoved"] is False


async def test_a_launcher_that_cannot_be_asked_to_quit_does_not_fail_the_stop(site, client, monkeypatch):
    """On Windows, taskkill refuses a console launcher. It ends with its game all the same."""
    posix_only("SIGTERM")
    site.configure("--relaunch-as", PYTHON, "--stay")
    await client.ok("games_start", GAME)
    game, terminate = (await site.launched())["pid"], Process.terminate
    willing = []

    def terminate_if_willing(process):
        if process.pid not in willing:
            raise OSError("This process can only be terminated forcefully.")
        terminate(process)

    monkeypatch.setattr(Process, "terminate", terminate_if_willing)
    assert (await client.fails("games_stop", GAME))["code"] == "action_failed"
    willing.append(game)
    assert (await client.ok("games_stop", GAME))["code"] == "terminated"


async def test_hooks_find_and_stop_an_outside_instance_of_any_profile(site, granted):
    hooks = file_hooks(site)
    hooks["stop"]["args"].append("${gameId}-${profile}")
    site.configure(lifecycle=hooks, profiles={"a": {}, "b": {}}, defaultProfile="a")
    for profile in "ab":
        (site.folder / f"{profile}.status").write_text("0")
    assert (await granted.fails("games_start", GAME))["candidates"] == ["a", "b"]
    (site.folder / "a.status").unlink()
    failure = await granted.fails("games_start", GAME)
    assert (failure["code"], failure["causeClass"]) == ("external_instance_detected", "state")
    assert (await granted.fails("games_connect", GAME))["code"] == "external_instance_detected"
    assert (await granted.fails("games_kill", GAME))["code"] == "kill_unsupported"

    site.write({})
    assert (await granted.ok("games_status"))["games"][0]["configured"] is False
    assert (await granted.ok("games_stop", GAME))["code"] == "terminated"
    assert site.lines("stops") == [[["demo-b"], {"MODE": "of demo", "GABS_GAME_ID": "demo", "GABS_PROFILE": "b"}]]
    assert (await granted.ok("games_list"))["games"] == site.lines("launches") == []


async def test_unknown_is_never_taken_for_stopped(site, granted):
    hooks = file_hooks(site)
    hooks["stop"] = hook("pass", verifyTimeoutSeconds=1)
    site.configure(lifecycle=hooks)
    verdict = site.folder / ".status"
    verdict.write_text("0")
    await granted.fails("games_start", GAME)
    verdict.write_text("2")
    status = await granted.ok("games_status", GAME)
    assert (status["status"], status["evidence"]["verdict"]) == ("unknown", "unknown")
    failure = await granted.fails("games_start", GAME)
    assert (failure["code"], "--forget-runtime" in failure["message"]) == ("blocked_unknown_state", True)
    assert (await granted.ok("games_stop", GAME))["code"] == "termination_unverified"
    verdict.write_text("1")
    assert (await granted.ok("games_status", GAME))["status"] == "stale-runtime-cleaned"
    assert site.lines("launches") == []


async def test_a_hook_that_fails_or_overruns_leaves_the_game_claimed(site, client):
    sleeper = "import os, time; open('sleepers', 'a').write(f'{os.getpid()}\\\\n'); time.sleep(60)"
    overrun = f'import subprocess, sys; subprocess.run([sys.executable, "-S", "-c", "{sleeper}"])'
    hooks = {
        "stop": hook("raise SystemExit('no daemon')"),
        "kill": hook(overrun, timeoutSeconds=1, workingDir=str(site.folder)),
    }
    site.configure(lifecycle=hooks)
    await client.ok("games_start", GAME)
    failure = await client.fails("games_stop", GAME)
    assert (failure["code"], failure["causeClass"], failure["exitCode"]) == ("action_failed", "environment", 1)
    assert (failure["outputTail"].strip(), next_tools(failure)) == ("no daemon", ["kill", "status"])
    assert (await client.fails("games_kill", GAME))["code"] == "action_timed_out"
    await eventually(lambda: not any(map(is_alive, site.lines("sleepers"))))
    assert (await client.ok("games_status", GAME))["status"] == "connected"


async def test_an_outside_process_is_found_by_name_but_never_guessed_among_several(site, granted):
    program = site.unique_program()
    site.configure(stopProcessName=program.name)
    first, second = await site.run_by_hand(program=program), await site.run_by_hand(program=program)
    for tool in ("games_start", "games_kill"):
        assert sorted((await granted.fails(tool, GAME))["candidates"]) == sorted([first.pid, second.pid])
    second.kill()
    second.wait()
    assert (await granted.ok("games_status", GAME))["status"] == "running"
    assert (await granted.fails("games_start", GAME))["code"] == "external_instance_detected"
    assert (await granted.ok("games_stop", GAME))["code"] == "terminated"
    assert first.wait(30) == -signal.SIGTERM or not POSIX


async def test_a_reused_pid_is_not_the_game_and_is_not_signalled(site):
    site.configure()
    async with site.server() as client:
        pid = (await client.ok("games_start", GAME))["pid"]
    earlier = {"pid": pid, "started": Process.of(pid).started - 3600}
    site.edit_state("claim.json", child=earlier, workload=earlier, launch=None, createdAt=4e9)
    async with site.server() as client:
        assert (await client.ok("games_kill", GAME))["message"] == "demo was not running."
        assert is_alive(pid)
        # Its claim is gone now, but the endpoint is remembered, so the advice to connect can be followed.
        assert (await client.fails("games_start", GAME))["status"] == "endpoint_cache_in_use"
        assert (await client.ok("games_connect", GAME))["connected"]
        assert await client.ok("demo_test_echo", a=1) == {"a": 1}


async def test_a_process_that_cannot_be_inspected_is_unknown(site, monkeypatch):
    site.configure()
    async with site.server() as client:
        pid = (await client.ok("games_start", GAME))["pid"]
    real_status = psutil.Process.status

    def status(process):
        if process.pid == pid:
            raise psutil.AccessDenied(pid)
        return real_status(process)

    monkeypatch.setattr(psutil.Process, "status", status)
    async with site.server() as client:
        assert (await client.ok("games_status", GAME))["status"] == "unknown"
        assert (await client.fails("games_start", GAME))["code"] == "blocked_unknown_state"


@pytest.mark.parametrize("content", ["{", '{"version": 2}'])
async def test_a_claim_that_cannot_be_read_blocks_starts_and_is_kept(site, connected, content):
    site.state_file("claim.json").write_text(content)
    status = await connected.ok("games_status", GAME)
    assert (status["status"], status["diagnostics"]["code"]) == ("unknown", "runtime-state-error")
    assert (await connected.fails("games_start", GAME))["code"] == "blocked_unknown_state"
    assert site.state_file("claim.json").read_text() == content


@pytest.mark.parametrize(("spawn_state", "expected"), [("preflight", "stopped"), ("spawning", "running")])
async def test_a_start_whose_server_died_is_recovered(site, spawn_state, expected):
    posix_only("POSIX processes")
    site.configure()
    async with site.server() as client:
        pid = (await client.ok("games_start", GAME))["pid"]
    dead = {"process": {"pid": os.getpid(), "started": 1.0}, "instance": "gone"}
    operation = {"id": "o1", "action": "start", "executor": dead, "deadline": 4e9}
    unknown = {"child": None, "workload": None, "reportsAttention": None, "phase": "starting"}
    site.edit_state("claim.json", operation=operation, spawnState=spawn_state, **unknown)
    async with site.server() as client:
        assert (await client.ok("games_status", GAME))["status"] == expected
        await client.ok("games_stop", GAME)
        assert is_alive(pid) == (expected == "stopped")


async def test_a_game_is_attached_by_the_port_and_token_in_its_entry(site, client):
    port = free_port()
    site.write({"demo": {"attach": {"port": port, "token": TOKEN}}})
    assert "by hand" in (await client.fails("games_start", GAME))["message"]
    assert (await client.fails("games_connect", GAME))["code"] == "not_running"
    for _ in range(2):
        game = await site.run_by_hand(port=port, token=TOKEN)
        assert await client.ok("demo_test_echo", a=1) == {"a": 1}
        assert TOKEN not in (await client.call("games_show", GAME)).text
        game.kill()
        game.wait()
        await status_becomes(client, "stopped")


async def test_a_game_that_gabs_started_is_not_started_twice(site, granted):
    port = free_port()
    site.configure()
    game = await site.run_by_hand(port=port, token=TOKEN)
    (site.config_dir / "demo").mkdir()
    claim = {"schemaVersion": 2, "gamePid": game.pid, "endpoint": {"port": port, "token": TOKEN}}
    (site.config_dir / "demo/runtime.json").write_text(json.dumps(claim))
    result = await granted.ok("games_start", GAME)
    assert (result["code"], result["gabpConnected"]) == ("already_running", True)
    assert (await granted.ok("games_kill", GAME))["code"] == "terminated"
    assert game.wait(30) != 0

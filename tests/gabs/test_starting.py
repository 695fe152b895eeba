"""games_start and its outcomes."""

import json
import os
import socket

import anyio
import pytest

from tests.gabs.helpers import GAME, hook, is_alive, next_tools, posix_only, status_becomes
from tests.support import eventually, free_port

pytestmark = pytest.mark.anyio

QUICK = {"timeouts": {"startup": {"processStartSeconds": 0.3}}}
INPUTS = {
    "world": {"description": "A save.", "type": "string", "args": ["--world=${value}"], "maxLength": 40},
    "seed": {"description": "A seed.", "type": "integer", "env": {"WORLD_SEED": "${value}"}, "minimum": 0},
    "fast": {"description": "Skip menus.", "type": "boolean", "args": ["--fast"]},
    "map": {"description": "A map.", "type": "string", "args": ["${value}"], "pattern": r"m\d+", "profiles": ["b"]},
    "size": {"description": "A size.", "type": "string", "args": ["${value}"], "enum": ["big", "small"]},
}


async def test_the_loop_from_start_to_stop(site, client):
    site.configure(name="Demo")
    assert (await client.ok("games_list"))["games"][0]["name"] == "Demo"
    assert (await client.ok("games_status", GAME))["status"] == "stopped"
    started = await client.ok("games_start", GAME)
    assert (started["code"], started["gabpConnected"], started["adopted"]) == ("started_connected", True, False)
    assert started["trackRecord"].startswith("started 1×, bridge connected 1×")
    assert next_tools(started) == ["tool_names"]
    names = await client.ok("games_tool_names", GAME, brief=True)
    assert {"name": "demo_test_greet", "summary": "The tool test/greet."} in names["tools"]
    detail = await client.ok("games_tool_detail", tool="demo_test_greet")
    assert (detail["gabpName"], detail["inputSchema"]["required"]) == ("test/greet", ["name"])
    greeting = await client.ok("games_call_tool", tool="demo_test_greet", arguments={"name": "Ada"})
    assert greeting == {"text": "Hello, Ada"}
    status = await client.ok("games_status", GAME)
    assert (status["status"], status["phase"], status["diagnostics"]["code"]) == ("connected", "active", "healthy")

    again = await client.ok("games_start", GAME)
    assert (again["code"], again["causeClass"], next_tools(again)) == ("already_running", "state", ["status", "stop"])
    stopped = await client.ok("games_stop", GAME)
    assert (stopped["code"], stopped["claimRemoved"]) == ("terminated", True)
    assert [is_alive(launch["pid"]) for launch in site.lines("launches")] == [False]
    assert (await client.ok("games_tool_names", GAME))["tools"] == []
    assert (await client.fails("demo_test_greet"))["code"] == "not_running"
    (record,) = (await client.ok("games_show", GAME))["trackRecord"]
    assert (record["workloadStarts"], record["bridgeConnects"], record["cleanStops"]) == (1, 1, 1)
    assert os.listdir(site.config_dir) == ["config.json"]  # noqa: PTH208


async def test_layers_merge_in_order_and_inputs_stay_text(site, client, monkeypatch):
    for name in ("LEVEL", "MODE_OLD", "WORLD_KEPT", "GABP_STRAY"):
        monkeypatch.setenv(name, "inherited")
    profile = {"args": ["--b"], "env": {"MODE": "b"}, "unsetEnv": ["LEVEL"], "workingDir": str(site.config_dir)}
    layers = {"env": {"MODE": "game", "LEVEL": "game"}, "unsetEnv": ["MODE_OLD"], "launchInputs": INPUTS}
    site.configure("--game", profiles={"a": {}, "b": profile}, defaultProfile="a", **layers)
    world = "a b; $(touch x) & ${value} \"é'"
    inputs = {"world": world, "seed": 2**63 - 1, "fast": True}
    started = await client.call("games_start", GAME, profile="b", launchInputs=inputs)
    assert (started.value["activeProfile"], started.value["appliedLaunchInputs"]) == ("b", ["fast", "seed", "world"])
    launch = await site.launched()
    assert (launch["args"], launch["cwd"]) == (["--game", "--b", "--fast", f"--world={world}"], str(site.config_dir))
    env = launch["env"]
    assert (env["MODE"], env["WORLD_SEED"], env["WORLD_KEPT"]) == ("b", str(2**63 - 1), "inherited")
    assert not {"LEVEL", "MODE_OLD", "GABP_STRAY"} & env.keys()
    assert (env["GABS_GAME_ID"], env["GABS_PROFILE"], env["GABS_ABSENT_ENV"]) == ("demo", "b", "LEVEL,MODE_OLD")
    assert {"GABP_TOKEN", "MODE", "WORLD_SEED"} <= set(env["GABS_FORWARD_ENV"].split(","))
    assert len(env["GABP_TOKEN"]) == 64
    assert json.loads(site.state_file("endpoint.json").read_bytes())["port"] == int(env["GABP_SERVER_PORT"])

    told = [started.text, *[(await client.call(name, GAME)).text for name in ("games_status", "games_show")]]
    stored = [path.read_text(encoding="utf-8") for path in site.home.rglob("*.json*")]
    assert not [text for text in told + stored if "touch x" in text or str(2**63 - 1) in text]
    assert not [text for text in told if env["GABP_TOKEN"] in text]


async def test_bad_requests_start_nothing_and_do_not_count(site, client):
    plain = site.entry()
    site.write(
        {
            "demo": plain | {"profiles": {"a": {}, "b": {}}, "defaultProfile": "a", "launchInputs": INPUTS},
            "plain": plain,
        }
    )
    refusals = [
        ({"profile": "c"}, "profile_not_found"),
        ({"gameId": "plain", "profile": "a"}, "profiles_not_configured"),
        ({"gameId": "dmeo"}, "game_not_found"),
        ({"gameId": plain["target"]}, "ambiguous_game_reference"),
        ({"timeout": 0}, "timeout_out_of_range"),
        ({"launchInputs": {"wrld": "secret"}}, "launch_input_not_declared"),
        ({"profile": "b", "launchInputs": {"map": "m1\n"}}, "launch_input_invalid"),
        ({"profile": "b", "launchInputs": {"map": "m١"}}, "launch_input_invalid"),
    ]
    bad = [("world", "secret" * 7), ("world", "secret\0"), ("world", 1), ("size", "secret"), ("map", "m1")]
    bad += [("seed", -1), ("seed", 2**63), ("seed", 1.5), ("seed", True), ("fast", "true")]
    refusals += [({"launchInputs": {name: value}}, "launch_input_invalid") for name, value in bad]
    for arguments, code in refusals:
        failure = await client.fails("games_start", GAME | arguments)
        assert (failure["code"], failure["causeClass"]) == (code, "call"), arguments
        assert "secret" not in json.dumps(failure)
    assert site.lines("launches") == []
    shown = await client.ok("games_show", GAME)
    assert [record["consecutiveFailures"] for record in shown["trackRecord"]] == [0, 0]
    assert shown["launchInputs"]["seed"] == {"description": "A seed.", "type": "integer", "minimum": 0}


@pytest.mark.parametrize("code", [3, 0])
async def test_an_exit_during_start_gives_its_code_and_output(site, client, code):
    site.configure(f"--exit={code}")
    failure = await client.fails("games_start", GAME)
    assert (failure["code"], failure["causeClass"], failure["exitCode"]) == ("exited_during_start", "game", code)
    assert "cannot open the save file" in failure["outputTail"]
    assert failure["trackRecord"].startswith("started 0×")
    assert next_tools(failure) == ["status", "start"]
    assert (await client.ok("games_status", GAME))["lastExit"]["exitCode"] == code


async def test_a_slow_bridge_is_pending_and_is_picked_up_in_the_background(site, client):
    site.configure("--hold-bridge")
    pending = await client.ok("games_start", GAME, timeout=1)
    assert (pending["code"], pending["backgroundConnect"]) == ("started_bridge_pending", True)
    assert next_tools(pending) == ["status", "connect"]
    await site.launched()
    status = await client.ok("games_status", GAME)
    assert (status["status"], status["diagnostics"]["processEnvironment"]["matches"]) == ("running", True)
    assert (await client.fails("games_connect", GAME, timeout=1))["code"] == "blocked_unknown_state"
    early = await client.fails("games_call_tool", GAME, tool="test/echo")
    assert (early["code"], early["executed"]) == ("not_connected", False)
    site.touch("open-bridge")
    await status_becomes(client, "connected")
    assert len(site.lines("launches")) == 1


async def test_a_missing_program_is_the_configs_fault_only_until_it_has_worked(site, client):
    program = site.unique_program()
    moved = program.rename(site.folder / "elsewhere")
    site.configure(target=str(program))
    failure = await client.fails("games_start", GAME)
    assert (failure["code"], failure["causeClass"]) == ("launch_spec_unresolvable", "config")
    assert (failure["issues"][0]["path"], next_tools(failure)) == ("games.demo.target", ["show"])
    moved.rename(program)
    await client.ok("games_start", GAME)
    await client.ok("games_kill", GAME)
    program.unlink()
    failure = await client.fails("games_start", GAME)
    assert (failure["causeClass"], next_tools(failure)) == ("environment", ["status", "start"])
    assert failure["trackRecord"].startswith("started 1×")

    site.configure()
    (record,) = (await client.ok("games_show", GAME))["trackRecord"]
    assert (record["workloadStarts"], "of class environment" in record["editNotice"]) == (0, True)
    assert "editNotice" in await client.ok("games_start", GAME)


async def test_an_edit_resets_only_the_profiles_that_it_changes(site, client):
    site.configure(profiles={"a": {}, "b": {}}, defaultProfile="a")
    for profile in "ab":
        await client.ok("games_start", GAME, profile=profile)
        await client.ok("games_kill", GAME)
    site.configure(profiles={"a": {"description": "New."}, "b": {"args": ["--new"]}}, defaultProfile="a")
    assert [record["proven"] for record in (await client.ok("games_show", GAME))["trackRecord"]] == [True, False]


async def test_what_the_system_refuses(site, client):
    posix_only("POSIX processes")
    broken = site.folder / "broken"
    broken.write_bytes(b"\x7fELF and no more")
    broken.chmod(0o755)
    site.configure(target=str(broken))
    failure = await client.fails("games_start", GAME)
    assert (failure["code"], failure["causeClass"], bool(failure["osError"])) == ("spawn_failed", "environment", True)
    site.configure("x" * 3_000_000)
    assert (await client.fails("games_start", GAME))["code"] == "spec_too_large"
    assert (await client.ok("games_status", GAME))["status"] == "stopped"


async def test_the_port_is_kept_until_it_is_reset_and_the_token_never(site, client):
    ranges = [{"min": port, "max": port} for port in (free_port(), free_port())]
    site.configure(top={"portRanges": {"customRanges": ranges}})
    for _ in range(2):
        await client.ok("games_start", GAME)
        await client.ok("games_kill", GAME)
    first, second = (launch["env"] for launch in site.lines("launches"))
    assert first["GABP_SERVER_PORT"] == second["GABP_SERVER_PORT"] == str(ranges[0]["min"])
    assert first["GABP_TOKEN"] != second["GABP_TOKEN"]
    with socket.create_server(("127.0.0.1", ranges[0]["min"])):
        failure = await client.fails("games_start", GAME)
        assert (failure["code"], failure["status"]) == ("endpoint_unavailable", "endpoint_cache_in_use")
        with socket.create_server(("127.0.0.1", ranges[1]["min"])):
            assert "Every port" in (await client.fails("games_start", GAME, resetEndpoint=True))["message"]
        assert (await client.ok("games_start", failure["nextActions"][-1]["arguments"]))["gabpConnected"]
    assert (await site.launched())["env"]["GABP_SERVER_PORT"] == str(ranges[1]["min"])


@pytest.mark.parametrize("dialect", ["spec", "libgab"])
async def test_a_bridge_with_another_token_is_reported_and_can_be_stopped(site, client, dialect):
    site.configure("--token=old", f"--dialect={dialect}")
    failure = await client.fails("games_start", GAME)
    assert (failure["code"], next_tools(failure)) == ("stale_bridge_credential", ["status", "stop"])
    assert (await client.fails("games_connect", GAME))["code"] == "stale_bridge_credential"
    assert (await client.ok("games_kill", GAME))["claimRemoved"]


@pytest.mark.parametrize("launcher_stays", [False, True])
async def test_a_game_behind_a_launcher_is_followed_without_its_name(site, client, launcher_stays):
    site.configure("--relaunch-as", str(site.unique_program()), *["--stay"] * launcher_stays)
    started = await client.ok("games_start", GAME)
    pid = (await site.launched())["pid"]
    assert (started["code"], started["pid"]) == ("started_connected", pid)
    if not launcher_stays:
        await eventually(lambda: _is_adopted(client))
    assert (await client.ok("games_stop", GAME))["code"] == "terminated"
    assert not is_alive(pid)


async def _is_adopted(client):
    return (await client.ok("games_status", GAME)).get("adopted")


async def test_a_launcher_that_drops_the_environment_is_adopted_by_name_and_diagnosed(site, client):
    program = site.unique_program()
    site.configure("--relaunch-as", str(program), "--drop-env", stopProcessName=program.name)
    assert (await client.ok("games_start", GAME, timeout=1))["code"] == "started_bridge_pending"
    pid = (await site.launched())["pid"]
    await eventually(lambda: _is_adopted(client))
    status = await client.ok("games_status", GAME)
    assert (status["evidence"]["source"], next_tools(status)) == ("process_name", ["show"])
    assert status["diagnostics"]["code"] == "process-bridge-environment-missing"
    await client.ok("games_stop", GAME)
    assert not is_alive(pid)


async def test_a_status_hook_that_never_says_running_ends_the_launcher(site, client):
    site.configure("--hold-bridge", lifecycle={"status": hook("raise SystemExit(1)", timeoutSeconds=60)}, top=QUICK)
    failure = await client.fails("games_start", GAME)
    assert (failure["code"], failure["evidence"]["source"]) == ("exited_during_start", "status_hook")
    await eventually(lambda: not any(is_alive(launch["pid"]) for launch in site.lines("launches")))


async def test_one_operation_at_a_time_and_a_cancelled_start_leaves_the_game_claimed(site, client):
    site.configure("--hold-bridge")
    async with anyio.create_task_group() as group:
        group.start_soon(client.call, "games_start", GAME)
        await site.launched()
        for tool in ("games_start", "games_stop", "games_kill"):
            busy = await client.ok(tool, GAME)
            assert (busy["code"], busy["operation"]["action"]) == ("operation_in_progress", "start")
        assert (await client.ok("games_status", GAME))["status"] == "starting"
        group.cancel_scope.cancel()
    assert (await status_becomes(client, "running"))["lastActionResult"]["code"] == "interrupted"
    assert (await client.ok("games_start", GAME))["code"] == "already_running"


async def test_delivery_is_compared_with_what_the_game_observed(site, client):
    site.configure("--observe", env={"MODE": "sent"}, workingDir=str(site.folder))
    channels = {"argv": "verified", "cwd": "verified", "managedEnv": "verified", "contextEnv": "mismatched"}
    assert (await client.ok("games_start", GAME))["contextDelivery"] == {"overall": "partial", "channels": channels}
    await client.ok("games_kill", GAME)
    site.configure()
    assert (await client.ok("games_start", GAME))["contextDelivery"]["overall"] == "unknown"

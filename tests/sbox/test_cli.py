"""Finding sbox-cli, choosing an instance, and keeping to its rules."""

import json
import subprocess
import sys
from types import SimpleNamespace

import anyio
import psutil
import pytest

from gamemcp import ToolError
from gamemcp_sbox import engine as finding
from tests.sbox.arena import Tab, Thing, put, write_project
from tests.sbox.standins.builtin import TIMED_OUT, BuiltinEditor
from tests.sbox.standins.engine import Engine
from tests.support import eventually

WRITE = "sbox_editor_create_game_object"
GRANTS = ["sbox.write", "sbox.unsafe"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a .cmd file there, and paths are native")


@pytest.fixture
def kind():
    return "builtin"


def within(client, seconds, name):
    return client.runtime.call("games_call_tool", {"tool": WRITE, "arguments": {"name": name}, "timeout": seconds})


@posix
async def test_sbox_cli_is_found_through_steam(serve, tmp_path):
    apps = tmp_path / "Steam/steamapps"
    put(apps / "appmanifest_2129370.acf", '"AppState"\n{\n"installdir" "sbox"\n}\n')
    async with serve() as client:
        assert not client.runtime.game("sbox").in_use()
        assert "sbox.cli" in (await client.fails("get_scene_summary"))["message"]
    with BuiltinEditor(Engine(apps / "common/sbox")) as editor:
        async with serve(settings={"steam_dir": str(apps.parent)}) as client:
            assert client.runtime.game("sbox").in_use()
            assert (await client.ok("games_connect", gameId="sbox"))["instance"]["pid"] == editor.pid


def test_the_order_in_which_sbox_cli_is_looked_for(tmp_path, monkeypatch):
    """Steam, the registry and the list of processes are replaced, so that a real s&box is never found."""
    named, stored, in_steam, running = (put(tmp_path / name / "bin/managed/sbox-cli.exe") for name in "abcd")
    editor = SimpleNamespace(
        info={"name": "sbox-dev.exe"}, exe=lambda: tmp_path / "d/sbox-dev.exe", username=psutil.Process().username
    )
    monkeypatch.setenv("FACEPUNCH_ENGINE", str(tmp_path / "a"))
    monkeypatch.setattr(finding, "_user_variable", lambda: str(tmp_path / "b"))
    monkeypatch.setattr(finding.steam, "find_app", lambda app, root: tmp_path / "c")
    monkeypatch.setattr(psutil, "process_iter", lambda _: [editor])
    assert finding.find_cli(None, tmp_path) == in_steam, "with steam_dir, nowhere else is searched"
    assert finding.find_cli(running, None) == finding.find_cli(tmp_path / "d", None) == running
    for expected in (named, stored, in_steam, running):
        assert finding.find_cli(None, None) == expected
        expected.unlink()
    with pytest.raises(ToolError, match=r"has no sbox-cli.*Update it"):
        finding.find_cli(None, None)


async def test_the_project_chooses_the_editor(serve, engine, project, tmp_path):
    other = write_project(tmp_path / "other")
    with (
        BuiltinEditor(engine, project=other) as stranger,
        BuiltinEditor(engine, kind="game", project=project) as game,
        BuiltinEditor(engine, project=project) as editor,
    ):
        async with serve(editor, project=project, allow=GRANTS) as client:
            await client.ok(WRITE, name="Box")
            editor.stop()
            game.stop()
            error = await client.fails(WRITE, name="Box")
    assert (error["code"], error["executed"], str(other) in error["message"]) == ("not_connected", False, True)
    assert (len(editor.ran("create_game_object")), stranger.calls, game.calls) == (1, [], [])


@posix
async def test_an_editor_under_wine_is_matched_by_its_translated_path(serve, engine, project):
    spelled = f"Z:{project}/arena.sbproj".replace("/", "\\")
    with BuiltinEditor(engine, project="C:\\x\\x.sbproj"), BuiltinEditor(engine, project=spelled) as editor:
        async with serve(editor, project=project) as client:
            assert (await client.ok("games_connect", gameId="sbox"))["instance"]["pid"] == editor.pid


async def test_several_editors_are_all_named_and_a_call_chooses(serve, engine, project, tmp_path):
    with BuiltinEditor(engine, project=project) as first, BuiltinEditor(engine, project=tmp_path / "racer") as second:
        second.open(Tab("track", [Thing("Car")]))
        async with serve(first, allow=GRANTS) as client:
            for tool in ("get_scene_summary", WRITE):
                error = await client.fails(tool)
                assert (error["code"], error["executed"]) == ("ambiguous_instance", False)
                assert [f"editor {e.pid} ({e.project}" in error["message"] for e in (first, second)] == [True, True]
            for choice, scene in [(second.pid, "track"), ("RACER", "track"), (str(project), "arena")]:
                assert (await client.ok("get_scene_summary", instance=choice))["sceneName"] == scene
            await client.ok(WRITE, name="One", instance=str(second.pid))
            calls = [{"name": "create_game_object", "arguments": {"name": "Two"}}]
            await client.ok("sbox_editor_call_tools", calls=calls, instance="racer")
            assert (await client.fails("get_scene_summary", instance=1))["code"] == "not_connected"
            assert len((await client.ok("games_status", gameId="sbox"))["instances"]) == 2
    assert (first.ran("create_game_object"), second.ran("create_game_object")) == (
        [],
        [{"name": "One"}, {"name": "Two"}],
    )


async def test_a_change_does_not_slip_into_another_project_when_the_editor_closes(serve, engine, project):
    with BuiltinEditor(engine, project=project) as first:
        async with serve(first, allow=GRANTS) as client:
            await client.ok(WRITE)
            with BuiltinEditor(engine, project="C:\\b\\b.sbproj") as second:
                assert (await client.ok("games_status", gameId="sbox"))["instance"]["pid"] == first.pid
                first.stop()
                assert (await client.fails(WRITE))["code"] == "instance_changed"
                assert not second.ran("create_game_object")
                await client.ok(WRITE)


async def test_a_game_started_with_mcp(serve, engine):
    with BuiltinEditor(engine, kind="game") as game:
        game.tools["spawn_wave"] = lambda: "Spawned"
        async with serve(game, allow=GRANTS) as client:
            assert (await client.ok("run_console_command", command="echo hi")).startswith(
                "hi\n\nScene: arena\nSource: game"
            )
            assert (await client.fails("get_scene_summary"))["code"] == "unknown_to_source"
            with BuiltinEditor(engine) as editor:
                assert (await client.ok("get_scene_summary"))["source"] == "builtin"
                await client.ok("run_console_command", command="sv_gravity 1", instance="game")
                assert await client.ok("sbox_editor_spawn_wave", instance="game") == "Spawned"
                assert (await client.fails("sbox_editor_spawn_wave"))["code"] == "tool_unavailable"
    assert (game.convars["sv_gravity"], editor.convars["sv_gravity"]) == ("1", "800")


async def test_a_tool_is_judged_by_the_instance_that_gets_the_call(serve, engine, monkeypatch):
    with BuiltinEditor(engine) as first, BuiltinEditor(engine) as second:
        definitions = list(second._definitions())
        second._definitions = lambda: [tool | {"annotations": {}} for tool in definitions]
        async with serve(first) as client:
            await client.ok("sbox_editor_compile_status", instance=first.pid)
            await client.fails("sbox_editor_compile_status", instance=second.pid)
    assert not second.ran("compile_status")


async def test_many_calls_at_once_share_one_child_and_keep_their_answers(serve, editor, engine):
    async def create(number):
        assert (await client.runtime.call(WRITE, {"name": f"{number}"})).value["Name"] == f"{number}"

    async with serve(editor, allow=GRANTS) as client:
        await client.ok("games_connect", gameId="sbox")
        async with anyio.create_task_group() as group:
            for number in range(100):
                group.start_soon(create, number)
    assert (len(editor.ran("create_game_object")), len(engine.runs("--connect"))) == (100, 1)


async def test_it_reconnects_silently_and_leaves_nothing_behind(serve, editor, engine):
    async with serve(editor, allow=GRANTS) as client:
        await client.ok(WRITE, name="One")
        engine.go_idle()
        await eventually(lambda: not engine.children())
        editor.console.append(("Warn", "Between two children"))
        reply = await client.call(WRITE, name="Two")
        assert (reply.is_error, [event["text"] for event in reply.events]) == (False, ["Between two children"])
        editor.stop()
        editor.console = [("Info", "Started again")]
        editor.start()
        await client.ok(WRITE, name="Three")
        editor.console.append(("Warn", "In the new process"))
        assert [event["text"] for event in (await client.call("get_scene_summary")).events] == ["In the new process"]
    assert [call["name"] for call in editor.ran("create_game_object")] == ["One", "Two", "Three"]
    assert (engine.children(), list((engine.temp / "sbox-cli").iterdir())) == ([], [])
    assert {entry["arguments"][0] for entry in engine.log if "arguments" in entry} == {"--list", "--connect"}
    assert not [name for entry in engine.log for name in entry.get("variables", ())]


async def test_no_child_outlives_a_server_that_is_killed(home, editor, engine):
    script = """
import anyio, gamemcp, pathlib, sys
async def main():
    options = gamemcp.Options(only=["sbox"], home=pathlib.Path(sys.argv[1]), settings={"sbox.cli": sys.argv[2]})
    async with gamemcp.open_runtime(options) as runtime:
        await runtime.call("get_scene_summary")
        await anyio.sleep_forever()
anyio.run(main)
"""
    with subprocess.Popen([sys.executable, "-c", script, home, engine.cli]) as server:
        try:
            await eventually(lambda: editor.ran("scene_tree"), 120)
            assert engine.children()
        finally:
            server.kill()
    await eventually(lambda: not engine.children())


async def test_a_write_that_runs_out_of_time_is_withdrawn_from_a_blocked_editor(serve, editor):
    async with serve(editor, allow=GRANTS) as client:
        await client.ok("games_connect", gameId="sbox")
        editor.before["create_game_object"] = editor.unblocked.clear
        async with anyio.create_task_group() as group:
            group.start_soon(within, client, 60, "Abandoned")
            await eventually(lambda: editor.waiting and not editor.unblocked.is_set())
            queued = (await within(client, 0.5, "Queued")).value
            group.cancel_scope.cancel()
        assert (queued["code"], queued["executed"] in (False, "unknown")) == ("timeout", True)
        await eventually(lambda: not editor.waiting)
        editor.unblocked.set()
        await client.ok(WRITE, name="After")
    assert editor.ran("create_game_object") == [{"name": "After"}]


async def test_the_editors_own_time_out_may_come_from_a_write_that_ran(serve, editor):
    """It also answers so when a call holds the main thread for 30 seconds."""
    async with serve(editor, allow=GRANTS) as client:
        editor.faults["create_game_object"] = lambda answer: {"id": answer["id"], **TIMED_OUT}
        error = await client.fails(WRITE, name="Slow")
        assert (error["code"], error["executed"], len(editor.ran("create_game_object"))) == ("timeout", "unknown", 1)
        editor.pickup_seconds = 0
        editor.unblocked.clear()
        assert (await client.ok("games_status", gameId="sbox"))["status"] == "unresponsive"
        assert (await client.fails(WRITE))["executed"] is False


async def test_a_request_that_the_editor_cannot_parse_did_not_run(serve, editor):
    async with serve(editor, allow=GRANTS) as client:
        deep = json.loads('{"a":' * 70 + "1" + "}" * 70)
        error = (await client.runtime.call("sbox_editor_set_component", {"id": "x", "properties": deep})).value
        assert (error["code"], error["executed"]) == ("invalid_argument", False)
        await client.ok("get_scene_summary")


@pytest.mark.parametrize("separator", [":", ".", " h "])
async def test_console_lines_become_events_with_their_stacks(serve, editor, separator):
    editor.time_separator = separator
    async with serve(editor) as client:
        assert not (await client.call("get_scene_summary")).events
        editor.console += [
            ("Error", "No target\nfor the turret", "at Turret.Aim()\nat Scene.Tick()"),
            ("Info", "Cursor: 7"),
        ]
        events = (await client.call("get_scene_summary")).events
        assert [(event["kind"], event["text"]) for event in events] == [
            ("error", "No target\nfor the turret\n    at Turret.Aim()\n    at Scene.Tick()"),
            ("print", "Cursor: 7"),
        ]
        editor.console.append(("Warn", "Compiled with warnings"))
        assert "Compiled with warnings" in (await client.call("games_events", gameId="sbox")).text
    assert editor.ran("read_console")[-1]["since"] >= 3


async def test_a_flood_of_lines_does_not_hide_an_error_before_it(serve, editor):
    async with serve(editor) as client:
        await client.ok("get_scene_summary")
        editor.console += [("Error", "First"), *(("Info", f"Line {n}") for n in range(700)), ("Error", "Last")]
        texts = [event["text"] for event in (await client.call("get_scene_summary")).events if event["kind"] == "error"]
        assert texts == ["First", "Last"]
        assert (
            "201 console lines were left out"
            in (await client.call("games_events", gameId="sbox", cursor=0, kind="warning")).text
        )

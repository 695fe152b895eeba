"""The editor library, through the real compiler."""

import json
from functools import partial
from pathlib import Path

import pytest

import gamemcp_sbox
from tests.sbox.agreement import QUESTIONS, assert_agrees_with_the_file
from tests.sbox.arena import Tab, Thing, guid
from tests.sbox.csharp.stubs import stubs_for
from tests.sbox.csharp.toolchain import HERE, CompiledLibrary, Dotnet
from tests.sbox.standins.builtin import READ_ONLY, BuiltinEditor
from tests.sbox.standins.editor import Refusal
from tests.support import shared_data

LIBRARY = [*sorted(Path(gamemcp_sbox.__file__).parent.glob("library/Editor/*.cs")), HERE / "GlobalUsings.cs"]


@pytest.fixture(scope="module")
def dotnet():
    return Dotnet()


@pytest.fixture(scope="module")
def built(dotnet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("csharp")
    host, library = folder / "FakeEditor.dll", folder / "gamemcp.dll"
    sources = [HERE / f"{name}.cs" for name in ("FakeEngine", "FakeGame", "Host", "McpAttributes")]
    assert dotnet.compile(host, sources, target="exe") == ""
    assert dotnet.compile(library, LIBRARY, references=[host]) == ""
    return host, library


@pytest.fixture
def editor(dotnet, built, engine):
    with dotnet.run(*built) as process, BuiltinEditor(engine, partial(CompiledLibrary, process)) as running:
        yield running


def test_it_compiles_against_the_real_api_and_a_wrong_call_does_not(dotnet, tmp_path):
    types = json.loads(shared_data("sbox-api.json").read_bytes())["types"]
    wrong = tmp_path / "Wrong.cs"
    wrong.write_text("class Wrong { object Try( Sandbox.GameObject item ) => item.Tags.TryGetAll( 1 ); }")
    stubs = tmp_path / "Stubs.cs"
    stubs.write_text(stubs_for("\n".join(file.read_text(encoding="utf-8") for file in LIBRARY), types))
    complaints = dotnet.compile(tmp_path / "checked.dll", [*LIBRARY, stubs, HERE / "McpAttributes.cs", wrong])
    assert ["Wrong.cs" in line for line in complaints.splitlines()] == [True], complaints


async def test_its_snapshot_gives_the_same_answers_as_the_saved_file(serve, editor, project):
    marked = {tool["name"] for tool in editor.library.definitions if tool["readOnly"]}
    assert marked == {name for name in READ_ONLY if name.startswith("gamemcp_")}
    questions = [question for question in QUESTIONS if question[0] != "get_component_properties"]
    async with serve(editor, project=project) as client:
        await assert_agrees_with_the_file(client, "library", questions)


async def test_it_reads_the_running_game_or_else_the_open_tab(serve, editor):
    async def summary():
        editor.library.open_tabs()
        answer = await client.ok("get_scene_summary")
        return answer["scene"]["name"], answer["scene"]["playing"], answer["totalObjects"]

    async with serve(editor) as client:
        prefab = editor.open(Tab("door", [Thing("Handle")], "Prefab"))
        assert await summary() == ("door", False, 2)
        editor.open(Tab("arena", [Thing("Player")], "Game"))
        editor.active = prefab
        assert await summary() == ("arena", True, 1)
        editor.tabs = []
        editor.library.open_tabs()
        assert (await client.fails("get_scene_summary"))["code"] == "no_scene"


async def test_live_properties_with_the_unreadable_ones_reported(serve, editor):
    async with serve(editor) as client:
        health = await client.ok("get_component_properties", name="Drone", componentType="Health")
    assert health["unreadable"] == {"Broken": "InvalidOperationException: Not spawned yet"}
    assert health["properties"] == {
        "Max": 250,
        "Regeneration": "NaN",
        "Knockback": "1.5,0,-2",
        "Mode": "Object",
        "Icon": "ui/heart.png",
        "Target": {"_type": "gameobject", "go": guid("gun 1"), "name": "Gun"},
        "GameObject": {"_type": "gameobject", "go": guid("Drone 1"), "name": "Drone"},
        "Resistances": {"fire": 2},
        "Latest": {"Cause": {"Cause": {"Cause": "Wound"}}},
        "Endless": [1] * 100 + ["(more)"],
        "Id": guid("health 1"),
        "Enabled": True,
    }


async def test_convars_and_commands(serve, editor):
    async with serve(editor, allow=["sbox.unsafe"]) as client:
        assert (await client.ok("run_console_command", command="sv_gravity 200")).startswith("Set sv_gravity = 200\n")
        assert (await client.ok("run_console_command", command="echo héllo")).startswith("héllo\n")
        for command, said in [("explode", "Boom"), ("nonsense", "Unknown Command"), ("sv_gravity x", "format")]:
            error = await client.fails("run_console_command", command=command)
            assert (error["code"], said in error["message"]) == ("command_failed", True)
        entries = (await client.ok("list_console_commands"))["entries"]
        gravity = (await client.ok("list_console_commands", filter="GRAV"))["entries"]
    assert [(entry["name"], entry["isCommand"], entry["declaringType"]) for entry in entries] == [
        *[("echo", True, "Cheats"), ("explode", True, "Cheats"), ("native_command", True, None)],
        *[("Secret", False, "Cheats"), ("sv_gravity", False, "Cheats")],
    ]
    assert gravity == [
        {"name": "sv_gravity", "help": "Inches per second squared", "flags": "Saved, Cheat", "saved": True}
        | {"currentValue": "200", "declaringType": "Cheats", "isCommand": False}
    ]


async def test_the_dock_and_its_switch_through_a_hot_reload(serve, editor):
    library = editor.library
    assert library.order("dock")[:2] == [True, "On: waiting for a client."]
    async with serve(editor, allow=["sbox.write", "sbox.unsafe"]) as client:
        await client.ok("sbox_editor_create_game_object", name="Box")
        await client.fails("run_console_command", command="sv_gravity x")
        _, status, _, clients, _, log = library.order("dock")
        assert (status, clients.startswith("game-mcp ")) == ("On: 1 connected.", True)
        assert [line[10:] for line in log.splitlines()] == [
            "> sv_gravity x",
            "run_console_command",
            "create_game_object",
        ]

        assert library.order("dock", tick=False)[1].startswith("Off")
        assert library.order("reload") == 0, "a listener outlived the reload"
        assert (await client.fails("get_scene_summary"))["code"] == "switched_off"
        with pytest.raises(Refusal, match="switched off"):
            library.tools["gamemcp_console"](command="echo hi")
        assert library.order("dock")[-1].endswith("get_scene_summary (refused)")

        library.order("dock", tick=True)
        assert (await client.ok("get_scene_summary"))["source"] == "library"

"""The editor's own tools, and the grants on them."""

import json

import pytest

from gamemcp_sbox.editor import policy
from tests.sbox.arena import Tab, Thing, guid
from tests.support import eventually

builtin = pytest.mark.parametrize("kind", ["library"])
GRAPH = {"Nodes": [{"Type": "call"}], "Links": []}


async def test_a_write_needs_its_grant_and_then_changes_the_scene(serve, editor):
    async with serve(editor) as client:
        assert (await client.fails("sbox_editor_create_game_object", name="Box"))["capability"] == "sbox.write"
    async with serve(editor, allow=["sbox.write"]) as client:
        await client.ok("games_connect", gameId="sbox")
        created = await client.ok("create_game_object", name="Box")
        assert (await client.ok("get_game_object_details", name="Box"))["id"] == created["Id"]
    assert editor.ran("create_game_object") == [{"name": "Box"}]


@builtin
async def test_unlisted_tools_are_mirrored_and_ours_are_not(serve, editor):
    async with serve(editor, tools="sbox", read_only=True) as client:

        async def is_found():
            found = await client.call("games_tool_names", query="screenshot")
            return "sbox_editor_editor_camera_screenshot" in found.text

        await eventually(is_found)  # One search waits only briefly for the editor's list.
        listed = await client.listed()
        shot = await client.call("sbox_editor_editor_camera_screenshot")
        assert shot.media[0].data.startswith(b"\x89PNG")
        assert (await client.ok("sbox_editor_compile_status"))["IsBuilding"] is False
        assert (await client.ok("find_game_objects"))["source"] == "library"
    assert "sbox_editor_find_game_objects" in listed
    assert not [name for name in listed if "gamemcp_" in name]


@pytest.mark.parametrize("kind", ["ozmium"])
async def test_ozmiums_text_failures_are_errors(serve, editor):
    async with serve(editor, allow=["sbox.write"], tools="sbox") as client:
        error = await client.fails("sbox_editor_destroy_game_object", id=guid("nothing"))
        assert (error["code"], error["message"].endswith("Object not found.")) == ("editor_error", True)
        assert await client.ok("sbox_editor_batch_transform") == "Moved 0 objects.\nScene: arena"
        for text in (
            "Property 'Bounds' is read-only.",
            "No selection to frame.",
            "No matching objects found.",
            "SpriteRenderer is not available in this S&box version.",
            "Moved 1 objects. Errors: Not found: 7",
        ):
            editor._batch_transform = lambda _, text=text: text
            assert (await client.fails("sbox_editor_batch_transform"))["message"].endswith(text)
        assert "sbox_editor_run_console_command" not in await client.listed()
    async with serve(editor, read_only=True) as client:
        assert (await client.ok("sbox_editor_get_play_state"))["playState"] == "Stopped"
        assert (await client.fails("sbox_editor_start_play_mode"))["code"] == "read_only"


@builtin
async def test_what_asset_write_replaces_comes_back_in_one_call(serve, editor):
    path, mine = "weapons/épée.weapon", '{\r\n  "Damage": 12, "Name": "Épée"\r\n}'
    editor.assets[path] = mine
    async with serve(editor, allow=["sbox.write"]) as client:
        kept = (await client.ok("sbox_editor_asset_write", path=path, json="{}"))["previousKeptAs"]
        for wrong in ({}, {"json": "[]", "restore": kept}, {"restore": "../../grants.json"}):
            assert (await client.fails("sbox_editor_asset_write", path=path, **wrong))["executed"] is False
        assert (await client.fails("sbox_editor_asset_write", path="none", json="{}"))["executed"] is False
        assert editor.assets == {path: "{}"}
        await client.ok("sbox_editor_call_tool", name="ASSET_WRITE", arguments={"path": path, "restore": kept})
    assert editor.assets == {path: mine}


@builtin
async def test_commands_packages_and_code_need_unsafe_by_every_route(serve, editor):
    unsafe = [
        ("console_command", {"command": "quit"}),
        ("instance_console_command", {"command": "quit"}),
        ("install_package", {"ident": "a.b"}),
        ("create_asset", {"type": "prefab", "path": "../Code/Cheat.CS. "}),
        ("create_asset", {"type": "shader", "path": "glow"}),
        ("create_asset", {"type": "prefab", "path": "a", "json": json.dumps(GRAPH).replace("N", "\\u004e")}),
        ("set_component", {"id": "x", "properties": {"OnStart": [GRAPH]}}),
        ("set_component", {"id": "x", "properties": {"Outputs": ["Code/Made.cs"]}}),
    ]
    async with serve(editor, allow=["sbox.write"]) as client:
        for name, arguments in unsafe:
            call = {"name": f" {name.upper()}", "arguments": arguments}
            for route in [
                (f"sbox_editor_{name}", arguments),
                ("sbox_editor_call_tool", call),
                ("sbox_editor_call_tools", {"calls": [call]}),
                ("sbox_editor_call_tool", {"name": "call_tools", "arguments": {"calls": json.dumps([call])}}),
            ]:
                assert (await client.fails(*route))["capability"] == "sbox.unsafe", route
        hidden = {"name": "gamemcp_console", "arguments": {"command": "quit"}}
        assert (await client.fails("sbox_editor_call_tool", hidden))["code"] == "tool_not_found"
        assert not {name for name, _ in editor.calls} & {*dict(unsafe), "call_tool", "call_tools", "gamemcp_console"}
        await client.ok("sbox_editor_create_asset", type="prefab", path="docs.prefab")
    async with serve(editor, allow=["sbox.write", "sbox.unsafe"]) as client:
        for name, arguments in unsafe:
            await client.ok("sbox_editor_call_tool", name=name, arguments=arguments)
            assert editor.ran(name)[-1] == arguments


@builtin
async def test_a_batch_is_judged_call_by_call_and_its_failure_is_an_error(serve, editor):
    calls = [
        {"name": "compile_status"},
        {"name": "create_game_object"},
        {"name": "delete_game_object", "arguments": {"id": "x"}},
    ]
    async with serve(editor, allow=["sbox.write"], read_only=True) as client:
        error = await client.fails("sbox_editor_call_tools", calls=calls)
        assert (error["code"], error["failedCall"], error["skipped"]) == ("read_only", 1, 1)
    async with serve(editor, allow=["sbox.write"]) as client:
        assert len((await client.ok("sbox_editor_call_tools", calls=calls[:2]))["results"]) == 2
        error = await client.fails("sbox_editor_call_tools", calls=calls)
    assert error["message"] == "The editor's delete_game_object failed: No game object x in any open scene"
    assert len(error["results"]) == 2


@pytest.mark.parametrize(
    ("name", "arguments", "grant"),
    [
        *[(name, [], "write") for name in ("save_scene", "undo", "asset_compile", "play_start", "create_sound_point")],
        *[(name, [], "unsafe") for name in ("write_file", "executeCSharp", "x_set_convars", "batch", "create_script")],
        ("do_it", ["toolName"], "unsafe"),
    ],
)
def test_other_libraries_tools_are_judged_by_their_words(name, arguments, grant):
    assert policy.grant_for(name, arguments) == grant


async def test_an_advertised_tool_without_a_handler_says_so(serve, editor):
    editor.without_handler.add("create_game_object")
    async with serve(editor, allow=["sbox.write"]) as client:
        error = await client.fails("sbox_editor_create_game_object")
        assert (error["code"], error["executed"]) == ("tool_unavailable", False)
        assert (await client.runtime.call("sbox_editor_create_gmae_object")).value["code"] == "tool_not_found"


@builtin
async def test_tools_follow_hot_reloads(serve, editor):
    async with serve(editor, allow=["sbox.write"], tools="sbox") as client:
        await client.ok("games_connect", gameId="sbox")
        editor.tools["wave"] = lambda: "Waved"
        del editor.tools["play_start"]
        assert await client.ok("sbox_editor_wave") == "Waved\nScene: arena (scenes/arena.scene)"
        assert "sbox_editor_play_start" not in await client.listed()


async def test_with_no_editor_a_mirrored_tool_says_that(serve, editor):
    editor.stop()
    async with serve(editor, allow=["sbox.write"]) as client:
        error = await client.fails("sbox_editor_create_game_object", name="Box")
    assert (error["code"], error["executed"]) == ("not_connected", False)


@pytest.mark.parametrize("kind", ["library", "builtin"])
async def test_an_edit_names_the_scene_that_it_changed(serve, editor):
    menu = editor.open(Tab("menu", [Thing("Logo")]))
    async with serve(editor, allow=["sbox.write"]) as client:
        created = await client.ok("sbox_editor_create_game_object", name="Box")
        assert created["scene"] == {"name": "menu", "path": "scenes/menu.scene", "playing": False}
        # The editor finds an id in any tab.
        editor.destroy = lambda thing: None
        assert (await client.ok("sbox_editor_delete_game_object", id=guid("Sun"))).endswith(
            "Scene: arena (scenes/arena.scene)"
        )
        by_component = await client.ok("sbox_editor_set_component", id=guid("light"), properties={})
        assert "does not tell which" in by_component["warnings"][0]
        editor.play()
        played = await client.ok("sbox_editor_create_game_object", name="Box")
        assert (played["scene"]["playing"], "ends with play mode" in played["warnings"][0]) == (True, True)
        # The library reads the running game, but an edit goes to the active tab.
        editor.active = menu
        assert (await client.ok("sbox_editor_create_game_object"))["scene"] == created["scene"]
        assert "scene" not in await client.ok("sbox_editor_create_asset", type="prefab", path="a.prefab")


@builtin
async def test_a_vector_is_taken_as_models_send_it(serve, editor):
    async with serve(editor, allow=["sbox.write"]) as client:
        angles = {"pitch": 0, "yaw": 90, "roll": 0}
        await client.ok("sbox_editor_create_game_object", position=[1, 2.5, 3], angles=angles, scale=2)
        await client.fails("sbox_editor_create_game_object", position=[1, 2])
    assert editor.ran("create_game_object") == [{"position": "1,2.5,3", "angles": "0,90,0", "scale": "2,2,2"}]

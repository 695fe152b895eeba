"""The three live sources."""

import anyio
import pytest

from gamemcp_sbox.editor import ozmium, stock
from tests.sbox.agreement import assert_agrees_with_the_file
from tests.sbox.arena import Part, Tab, Thing, guid

only_library = pytest.mark.parametrize("kind", ["library"])
only_stock = pytest.mark.parametrize("kind", ["builtin"])
only_ozmium = pytest.mark.parametrize("kind", ["ozmium"])


async def test_each_source_agrees_with_the_saved_file(serve, editor, kind, project):
    async with serve(editor, project=project) as client:
        await assert_agrees_with_the_file(client, kind)


@only_stock
async def test_what_the_stock_tree_cuts_off_is_fetched(serve, editor, project):
    editor.tree_budget = 3
    questions = [("get_scene_summary", {}), ("get_scene_hierarchy", {})]
    async with serve(editor, project=project) as client:
        await assert_agrees_with_the_file(client, "builtin", questions)


@only_stock
async def test_more_ignored_objects_than_a_search_returns_stay_ignored(serve, editor):
    tiles = Thing("Tiles", children=[Thing(f"Tile {n}") for n in range(600)], own_tags=("mcp_ignore",))
    editor.open(Tab("map", [tiles, Thing("Late", own_tags=("mcp_ignore",)), Thing("Seen")]))
    async with serve(editor) as client:
        assert [row["name"] for row in (await client.ok("find_game_objects"))["results"]] == ["Seen"]


async def test_the_answer_is_about_the_open_tab(serve, editor):
    async with serve(editor) as client:
        assert (await client.ok("get_scene_summary"))["sceneName"] == "arena"
        editor.open(Tab("menu", [Thing("Logo", "Sun", ((1, 2, 3), 0, 1))]))
        # The same id is in both tabs, as after copying a scene.
        logo = await client.ok("get_game_object_details", id=guid("Sun"))
        assert (logo["scene"]["name"], logo["path"], logo["worldTransform"]["position"]["z"]) == (
            "menu",
            "menu/Logo",
            3,
        )
        assert (await client.ok("games_status", gameId="sbox"))["scene"]["name"] == "menu"


@only_stock
@pytest.mark.parametrize("step", ["scene_tree", "get_game_object"])
async def test_switching_tabs_during_a_query_is_an_error(serve, editor, step):
    editor.before[step] = lambda: editor.open(Tab("menu", [Thing("Sun")]))
    async with serve(editor) as client:
        assert (await client.fails("get_game_object_details", name="Sun"))["code"] == "scene_changed"


@only_stock
async def test_a_prefabs_tab_has_its_root(serve, editor):
    root = Thing("door", parts=[Part("Hinge", "hinge", {"Angle": 90})], own_tags=("solid",), children=[Thing("Handle")])
    tab = editor.open(Tab("door", root.children, "Prefab", root))
    async with serve(editor) as client:
        rows = (await client.ok("find_game_objects"))["results"]
        assert [(row["id"], row["path"], row["components"]) for row in rows] == [
            (root.id, "door/door", ["Hinge"]),
            (guid("Handle"), "door/door/Handle", []),
        ]
        assert (await client.ok("get_component_properties", name="door", componentType="Hinge"))["properties"] == {
            "Angle": 90
        }
        # A new prefab has no file to take the id from.
        tab.root = None
        summary = await client.ok("get_scene_summary")
    assert (summary["totalObjects"], summary["rootObjects"], "root has no saved id" in summary["warnings"][0]) == (
        2,
        1,
        True,
    )


async def test_play_mode_reads_the_running_scene_afresh_and_says_so(serve, editor):
    drone = editor.play().roots[1].children[0]
    async with serve(editor) as client:
        for health in (7, 6):
            drone.parts[2].values["Max"], drone.world = health, ((health, 0, 0), 0, 1)
            values = await client.ok("get_component_properties", name="Drone", componentType="Health")
            row = (await client.ok("find_game_objects", nameContains="Drone"))["results"][0]
            assert (values["scene"]["playing"], values["properties"]["Max"], row["position"]["x"]) == (
                True,
                health,
                health,
            )
        assert "play mode" in (await client.ok("get_scene_hierarchy")).splitlines()[1]


@pytest.mark.parametrize("kind", ["library", "ozmium"])
async def test_network_roots(serve, editor):
    editor.active.roots[1].children[0].network_root = True
    async with serve(editor) as client:
        assert [row["id"] for row in (await client.ok("find_game_objects", isNetworkRoot=True))["results"]] == [
            guid("Drone 1")
        ]


@pytest.mark.parametrize("kind", ["builtin", "ozmium"])
async def test_a_server_that_reads_only_the_active_tab_says_when_the_game_runs_in_another(serve, editor):
    edited, game = editor.active, editor.play()
    menu = editor.open(Tab("menu", []))
    async with serve(editor) as client:
        for editor.active in (menu, edited):
            summary = await client.ok("get_scene_summary")
            assert "another tab" in summary["warnings"][0]
            assert not summary["scene"]["playing"]
        editor.active = game
        assert "warnings" not in await client.ok("get_scene_summary")


@only_stock
async def test_an_object_destroyed_during_a_query_does_not_hide_the_rest(serve, editor):
    editor.before["call_tools"] = lambda: editor.destroy(editor.active.roots[0])
    async with serve(editor) as client:
        found = await client.ok("find_game_objects")
    assert [row["name"] for row in found["results"] if row["position"] is None] == ["Sun"]
    assert "went away" in found["warnings"][0]


@pytest.mark.parametrize("kind", ["builtin", "ozmium"])
async def test_past_the_limit_of_requests_a_query_refuses_or_gives_the_outline(serve, editor, monkeypatch):
    monkeypatch.setattr(stock, "MAX_OBJECTS_READ", 2)
    monkeypatch.setattr(ozmium, "MAX_ROOTS_READ", 2)
    async with serve(editor) as client:
        assert (await client.fails("find_game_objects_in_radius", x=0, y=0, z=0))["code"] == "scene_too_large"
        summary = await client.ok("get_scene_summary")
        assert (summary["totalObjects"], summary["prefabBreakdown"], len(summary["warnings"])) == (40, None, 1)
        assert (await client.ok("find_game_objects_in_radius", x=0, y=0, z=0, hasComponent="Light"))["total"] == 1


@only_ozmium
async def test_what_ozmium_cannot_read_is_null(serve, editor):
    editor.without_handler |= {"get_play_state", "get_editor_context"}
    async with serve(editor) as client:
        crate = await client.ok("get_component_properties", name="Crate 3", componentType="BoxCollider")
        model = await client.ok("get_component_properties", name="Drone", componentType="ModelRenderer")
    assert (crate["properties"], crate["enabled"], crate["scene"]["playing"]) == (None, True, None)
    assert "more than 25" in crate["warnings"][0]
    assert (model["properties"], model["enabled"], "SkinnedModelRenderer" in model["warnings"][0]) == (
        None,
        False,
        True,
    )


@only_ozmium
async def test_ozmium_gets_one_call_at_a_time(serve, editor):
    async with serve(editor) as client, anyio.create_task_group() as group:
        for _ in range(10):
            group.start_soon(client.ok, "get_scene_summary")
    assert (len(editor.ran("get_play_state")), editor.overlapped) == (10, False)


async def test_a_saved_file_never_stands_in_for_the_editor(serve, editor, project):
    editor.active = None
    async with serve(editor, project=project) as client:
        assert (await client.fails("get_scene_summary"))["code"] == "no_scene"
        editor.stop()
        error = await client.fails("get_scene_summary")
    assert (error["code"], error["savedScenes"]) == ("not_connected", ["Assets/scenes/arena.scene"])
    assert "editor was not reached" in error["message"]


async def test_console(serve, editor, kind):
    async with serve(editor) as client:
        assert (await client.fails("run_console_command", command="sv_gravity 1"))["capability"] == "sbox.unsafe"
    async with serve(editor, allow=["sbox.unsafe"]) as client:
        answer = await client.ok("run_console_command", command="sv_gravity 200")
        assert editor.convars["sv_gravity"] == "200"
        assert f"Scene: arena\nSource: {kind}" in answer
        assert (await client.fails("run_console_command", command="nonsense"))["code"] == "command_failed"
        if kind != "ozmium":
            assert (await client.ok("run_console_command", command="echo hello")).startswith("hello\n")
            assert "Boom" in (await client.fails("run_console_command", command="explode"))["message"]
        if kind == "builtin":
            assert (await client.fails("list_console_commands"))["code"] == "unknown_to_source"
        else:
            assert answer.startswith("Set sv_gravity = 200\n")
            assert (await client.ok("run_console_command", command="sv_gravity")).startswith("sv_gravity = 200\n")
            assert (await client.ok("list_console_commands", filter="GRAV"))["entries"][0]["currentValue"] == "200"


async def test_a_convar_named_like_a_secret_is_not_shown(serve, editor, kind):
    editor.convars["stats_api_key"] = "first-key-0123456789"
    async with serve(editor, allow=["sbox.unsafe"]) as client:
        replies = [
            await client.call("list_console_commands"),
            await client.call("run_console_command", command="stats_api_key"),
            await client.call("run_console_command", command="stats_api_key second-key-0123456789"),
        ]
        if kind != "ozmium":
            await client.ok("sbox_editor_console_command", command="rcon_password third-key-0123456789")
            replies.append(await client.call("sbox_editor_console_command", command="echo third-key-0123456789"))
            replies.append(await client.call("sbox_editor_read_console"))
        assert "second-key-0123456789" in client.runtime.game("sbox").host.secrets.values
    assert "stats_api_key" in replies[1].text
    assert not [reply.text for reply in replies if "0123456789" in reply.text]


@only_library
async def test_the_library_comes_and_goes_with_hot_reloads(serve, editor):
    library = editor.library
    async with serve(editor) as client:
        for editor.library, expected in [(library, "library"), (None, "builtin"), (library, "library")]:
            assert (await client.ok("get_scene_summary"))["source"] == expected
        library.version = 2
        assert (await client.fails("get_scene_summary"))["code"] == "library_version"


@only_library
async def test_the_switch_in_the_dock_stops_every_live_tool(serve, editor):
    async with serve(editor, allow=["sbox.write"]) as client:
        await client.ok("games_connect", gameId="sbox")
        editor.library.enabled = False
        for tool in ("get_scene_summary", "sbox_editor_create_game_object", "sbox_editor_list_scenes"):
            assert (await client.fails(tool))["code"] == "switched_off"
    assert not editor.ran("create_game_object")

import os
from pathlib import Path

import pytest

from gamemcp_tts.saves.reading import MAX_SAVE_BYTES
from gamemcp_tts.workflows import sending
from tests.support import eventually
from tests.tts.helpers import events, lua, push, write
from tests.tts.stand_in import piece, small_save

PROJECT = {
    "Global.-1.lua": 'local rules = require("lib.rules")\n#include helpers\nfunction onLoad() rules.check() end',
    "lib/rules.lua": "local rules = {}\nfunction rules.check()\n  ready = twice(2)\nend\nreturn rules",
    "helpers.ttslua": "-- aide à moi\nfunction twice(n)\n  return n * 2\nend",
    "Global.-1.xml": '<Panel>\n  <Include src="ui/Score"/>\n</Panel>',
    "ui/score.xml": "<Text>0</Text>",
}


async def test_a_project_is_bundled_and_its_errors_are_traced_to_their_files(client, game, tmp_path):
    folder = write(tmp_path / "mon projet", PROJECT)
    result = await push(client, folder=folder, force=True)
    assert ([item["kind"] for item in result["pushed"]], result["verified"]) == (["lua", "xml"], True)
    assert await lua(client, "return ready") == 4
    assert "  <Text>0</Text>\n" in game.scripts()["-1"][1]
    write(Path(folder), {"helpers.ttslua": PROJECT["helpers.ttslua"].replace("n * 2", "n * nil")})
    (error,) = (await push(client, folder=folder, listenAfterLoadMs=700))["errors"]
    assert (error["guid"], error["module"], error["line"], error["source"]) == (
        "-1",
        "helpers.ttslua",
        3,
        "return n * nil",
    )
    result = await push(client, edits=[{"old": "n * nil", "new": "n * 3"}], listenAfterLoadMs=100)
    assert (result["errors"], await lua(client, "return ready")) == ([], 6)


async def test_scripts_are_listed_read_and_searched_unbundled(client, tmp_path):
    await push(client, folder=write(tmp_path / "project", PROJECT), force=True)
    listed = (await client.ok("tts_list_scripts"))["scripts"]
    assert [item["guid"] for item in listed] == ["-1", "d1ce01"]
    assert listed[0]["modules"] == ["helpers.ttslua", "lib/rules.lua", "ui/Score.xml"]
    assert (await client.ok("tts_read_script"))["text"] == PROJECT["Global.-1.lua"]
    read = await client.ok("tts_read_script", module="lib/rules.lua", startLine=3, lineCount=1)
    assert (read["text"], read["totalLines"]) == ("  ready = twice(2)", 5)
    assert "lib/rules.lua" in (await client.fails("tts_read_script", module="rules.lua"))["message"]
    assert (await client.fails("tts_read_script", guid="b10c01"))["code"] == "script_not_found"
    found = (await client.ok("tts_search_scripts", query="TWICE("))["matches"]
    assert [(match["module"], match["line"]) for match in found] == [("helpers.ttslua", 2), ("lib/rules.lua", 3)]
    assert (await client.ok("tts_search_scripts", query="TWICE(", caseSensitive=True))["total"] == 0
    assert (await client.ok("tts_search_scripts", query="<button"))["matches"][0]["kind"] == "xml"


async def test_a_push_erases_no_ui_and_no_script(client, game, tmp_path):
    before = game.scripts()
    await push(client, scripts=[{"guid": "d1ce01", "lua": "sides = 8"}, {"guid": "b10c01", "xml": "<Text/>"}])
    await push(client, scripts=[{"xml": "<Text>New</Text>"}])
    result = await push(client, folder=write(tmp_path / "p", {"Die.d1ce01.lua": "sides = 9", "Die.d1ce01.xml": "\n"}))
    assert "empty" in result["warnings"][0]
    assert game.scripts() == {
        "-1": (before["-1"][0], "<Text>New</Text>"),
        "d1ce01": ("sides = 9", before["d1ce01"][1]),
        "b10c01": ("", "<Text/>"),
    }
    await push(client, scripts=[{"guid": "d1ce01", "xml": ""}])
    assert game.scripts()["d1ce01"] == ("sides = 9", "")


async def test_no_script_is_saved_onto_the_wrong_object(client, game, tmp_path):
    names = {"aaaaa1": "Card", "aaaaa2": "Card", "aaaaa3": "v1.aaaaa1.x", "aaaaa4": "CON", "aaaaa5": '../"?'}
    objects = [piece(guid, "Card", name, LuaScript=f"-- {guid}") for guid, name in names.items()]
    twins = [piece("bbbbbb", "Card", "Twin", LuaScript=f"-- twin {number}") for number in (1, 2)]
    twins += [piece("dddddd", "Card", "Plain", LuaScript=""), piece("dddddd", "Card", "Plain", LuaScript="-- twin 3")]
    game.load(small_save() | {"ObjectStates": objects + twins})
    folder = Path((await client.ok("tts_pull_scripts"))["folder"])
    for path in folder.glob("*.aaaaa?.lua"):
        path.write_text(path.read_text() + " edited")
    await push(client, folder=str(folder))
    expected = [*(f"-- {guid} edited" for guid in names), "-- twin 1", "-- twin 2", "", "-- twin 3"]
    assert [data["LuaScript"] for data in game.save["ObjectStates"]] == expected
    refusals = {
        "ambiguous_guid": {"scripts": [{"guid": "bbbbbb", "lua": "x = 1"}]},
        "object_not_found": {"scripts": [{"guid": "cccccc", "lua": "x = 1"}]},
        "duplicate_script_file": {"folder": write(folder, {"Renamed.aaaaa1.lua": "x = 1"})},
    }
    for code, arguments in refusals.items():
        assert (await client.fails("tts_push_scripts", arguments))["code"] == code
    assert len(game.pushes()) == 1


async def test_a_folder_from_another_save_is_refused(client, game, tmp_path):
    foreign = write(tmp_path / "p", {"Spaceship.d1ce01.lua": "fuel = 1", "Moon.eeeeee.lua": "x = 1"})
    failure = await client.fails("tts_push_scripts", folder=foreign)
    assert (failure["code"], len(failure["warnings"]), game.pushes()) == ("changed_in_game", 2, [])


async def test_non_ascii_text_is_delivered_whole(client, game):
    script = f'text = "{"é世😀’" * 50_000}"'
    await push(client, scripts=[{"lua": script, "xml": "<Text>—</Text>"}])
    assert game.scripts()["-1"] == (script, "<Text>—</Text>")


@pytest.mark.thorough
async def test_a_hundred_pushes_in_a_row(client, game, tmp_path):
    for number in range(100):
        result = await push(client, folder=write(tmp_path / "p", {"Global.-1.lua": f"score = {number}"}))
        assert game.run("return score") == number
    assert len(game.pushes()) == 100
    assert len(list(Path(result["backup"]).parent.iterdir())) == 100


async def test_a_script_that_changed_since_it_was_read_is_not_overwritten(client, game):
    await client.ok("tts_read_script")
    game.load(small_save() | {"LuaScript": "theirs = 1"})
    mine = [{"lua": "mine = 1"}]
    assert (await client.ok("tts_preview_push", scripts=mine))["conflicts"][0]["name"] == "Global"
    assert (await client.fails("tts_push_scripts", scripts=mine))["code"] == "changed_in_game"
    assert game.pushes() == []
    backup = (await push(client, scripts=mine, force=True))["backup"]
    assert game.scripts()["-1"][0] == "mine = 1"
    await push(client, backup=backup)
    assert game.scripts()["-1"][0] == "theirs = 1"


async def test_a_backup_also_undoes_an_objects_first_script(client, game):
    before = game.scripts()
    await push(client, backup=(await push(client, scripts=[{"guid": "b10c01", "lua": "x = 1"}]))["backup"])
    assert game.scripts() == before


async def test_files_over_their_limits_are_refused_unread(client, tmp_path):
    path = Path(write(tmp_path / "p", {"Global.lua": ""}), "Global.lua")
    os.truncate(path, MAX_SAVE_BYTES + 1)
    assert "32,000,000" in (await client.fails("tts_push_scripts", folder=str(path.parent)))["message"]
    assert "512 MB" in (await client.fails("tts_push_scripts", backup=str(path)))["message"]


async def test_a_preview_shows_the_diff_and_changes_nothing(serve, game):
    async with serve(allow=[], read_only=True) as client:
        preview = await client.ok("tts_preview_push", edits=[{"old": 'error("no")', "new": "return"}])
        assert preview["changes"][0]["diff"].splitlines()[2:] == [
            *("@@ -4,4 +4,4 @@", " end", " function fail()"),
            *('-  error("no")', "+  return", " end"),
        ]
        for old in ("function", "absent"):
            failure = await client.fails("tts_preview_push", edits=[{"old": old, "new": ""}])
            assert failure["code"] == "edit_does_not_apply"
    assert game.pushes() == []


@pytest.mark.parametrize("save_is_readable", [True, False])
async def test_unsaved_objects_are_warned_of_and_can_be_brought_back(client, game, save_is_readable):
    await client.ok("tts_spawn_object", type="Bag", name="Nouveau")
    if not save_is_readable:
        game.save_path.unlink()
    await client.ok("tts_list_scripts")
    assert (await client.ok("tts_preview_push"))["unsavedObjects"][0]["name"] == "Nouveau"
    result = await push(client, reload=True)
    assert "1 object(s)" in result["warnings"][0]
    assert (await client.ok("tts_find_objects", query="Nouveau"))["total"] == 0
    kept = await client.ok(
        "tts_save_inspect", path=result["backup"], object=result["unsavedObjects"][0]["path"], whole=True
    )
    assert (await client.ok("tts_spawn_object", data=kept["data"]))["name"] == "Nouveau"


async def test_a_push_that_did_not_take_says_so(client, game, monkeypatch):
    monkeypatch.setattr(sending, "VERIFY_PAUSE_SECONDS", 0)
    del game.save["ObjectStates"][0]
    failure = await client.fails("tts_push_scripts", scripts=[{"guid": "b10c01", "lua": "x = 1"}])
    assert (failure["code"], failure["missing"][0]["guid"]) == ("push_not_verified", "b10c01")
    await client.ok("tts_restore", backup=failure["backup"])
    assert game.table.find("b10c01").getName() == "Pawn Épée"


async def test_errors_of_the_old_script_are_not_taken_for_load_errors(client, game):
    await client.ok("tts_status")
    game.unruly = False
    game.run("Wait.time(fail, 0, -1)")
    await eventually(lambda: sum(event.get("count", 1) for event in events(client, "error")) > 2)
    assert (await push(client, scripts=[{"lua": "fixed = true"}]))["errors"] == []


async def test_what_cannot_be_bundled_is_named_and_nothing_is_sent(client, game, tmp_path):
    write(tmp_path, {"secret.lua": "return 1"})
    problems = {
        "lib/gone.lua": {"Global.lua": 'require "lib.gone"'},
        "../secret.ttslua": {"Global.lua": "#include ../secret"},
        "includes itself": {"Global.xml": '<Include src="a"/>', "a.xml": '<Include src="a"/>'},
        "not UTF-8": {"Global.lua": "-- é".encode("cp1252")},
        "tts_pull_scripts": {"readme.txt": ""},
    }
    for number, (said, files) in enumerate(problems.items()):
        assert said in (await client.fails("tts_push_scripts", folder=write(tmp_path / str(number), files)))["message"]
    assert game.pushes() == []


async def test_the_editors_own_layout_with_files_as_windows_saves_them(serve, game, tmp_path):
    files = {
        ".tts/objects/Global.lua": '\ufeffvalue = require("Game.main") + require("shared")\r\n',
        ".tts/objects/Die.d1ce01.LUA": "sides = 4\r\n",
        ".tts/objects/Die.d1ce01.data.json": "{}",
        ".tts/bundled/Global.lua": "stale",
        "src/game/main/index.lua": "\ufeffreturn 40\r\n",
        ".tts/library/shared.ttslua": "return 2",
    }
    write(tmp_path / "p", files)
    async with serve(settings={"tts.include_paths": ["src"]}) as client:
        await push(client, folder=str(tmp_path / "p"), force=True)
        assert (game.run("return value"), game.run("return sides", "d1ce01")) == (42, 4)
        assert not (await push(client, folder=str(tmp_path / "p/.tts/objects")))["reloaded"]
        pulled = await client.ok("tts_pull_scripts", folder=str(tmp_path / "p"))
        assert (pulled["written"], pulled["keptEdited"]) == (
            [".tts/objects/Global.xml", ".tts/objects/Die.d1ce01.xml"],
            [],
        )

"""Nothing that a tool replaces or destroys is lost, and one mod's things never go over another's."""

import json
import os
import shutil
from pathlib import Path

import pytest

from gamemcp_tts import backups
from tests.support import eventually
from tests.tts.helpers import lua, push, write
from tests.tts.stand_in import piece, small_save

STORED = Path(__file__).with_name("stored")
COUNTER = """count = 0
function onSave() return tostring(count) end
function onLoad(state) count = tonumber(state) or 0 die = getObjectFromGUID("d1ce01") end"""
OTHER_MOD = {
    "SaveName": "Space race",
    "LuaScript": "fuel = 9\nfunction launch() end",
    "ObjectStates": [piece("5ace01", "Card", "Rocket", LuaScript="stage = 1")],
}


def on_table(game):
    return {item.guid: json.loads(item.getJSON()) for item in game.table.objects}


async def test_a_reload_keeps_the_whole_table_and_one_call_brings_it_back(client, game):
    save = small_save() | {"LuaScript": COUNTER}
    save["ObjectStates"][1]["LuaScript"] = COUNTER
    game.load(save)
    for number in range(250):
        game.table.add(piece(f"e{number:05}", "Card", "Extra"))
    game.table.add(piece("c01111", "Card", "New card"))
    await client.ok("tts_play", action="put", guid="c01111", into="ba9001")
    await client.ok("tts_move_object", guid="b10c01", position="1, 2, 3")
    await lua(client, 'count = 5 Turns.turn_color = "White" Notes.addNotebookTab({title = "Mine", body = "é"})')
    await lua(client, "count = 6", guid="d1ce01")
    played = on_table(game)
    played["d1ce01"]["LuaScriptState"] = "6"

    edits = [{"old": "count = 0", "new": "count, fixed = 0, true"}]
    preview = await client.ok("tts_preview_push", edits=edits)
    assert (preview["unsavedObjects"][0]["name"], preview["unsavedObjects"][0]["inside"]) == ("New card", ["Bank"])
    assert preview["unsavedObjectsTotal"] == 251
    backup = (await push(client, edits=edits))["backup"]
    assert (len(game.table.objects), game.run("return count")) == (7, 0)
    assert (await client.ok("tts_save_summary", path=backup))["name"] == "Café night"

    for keep_scripts in (True, False):
        restored = await client.ok("tts_restore", backup=backup, keepScripts=keep_scripts)
        assert (restored["verified"], restored["errors"], restored["reloaded"]) == (True, [], not keep_scripts)
        assert on_table(game) == played
        assert (game.run("return count"), game.run("return count", "d1ce01")) == (5, 6)
        assert (game.run("return fixed == true"), game.run("return die.getName()")) == (keep_scripts, "Die")
        assert (game.table.turns.turn_color, game.table.notebook[1]["body"]) == ("White", "é")
    await client.ok("tts_restore", backup=restored["backup"])
    assert game.run("return fixed")


async def test_no_reload_without_a_whole_backup(client, game, monkeypatch):
    monkeypatch.setattr(game.table.find("dec001"), "getJSON", lambda indented: 1 / 0)
    assert (await client.fails("tts_push_scripts", reload=True))["code"] == "backup_failed"
    assert game.pushes() == []
    assert "lacks" in (await push(client, reload=True, force=True))["warnings"][0]


async def test_a_destroyed_or_swallowed_object_comes_back_with_only_the_write_grant(serve, game, tmp_path):
    game.table.add(piece("1f1f1f", "Infinite_Bag", ContainedObjects=[piece("aaaaaa", "Card")]))
    before = on_table(game)
    async with serve(allow=["tts.write"]) as client:
        destroyed = await client.ok("tts_destroy_object", guid="ba9001")
        swallowed = await client.ok("tts_play", action="put", guid="d1ce01", into="1f1f1f")
        listed = (await client.ok("tts_list_saves", backups=True))["saves"]
        assert {item["path"] for item in listed} == {destroyed["backup"], swallowed["backup"]}
        for item in listed:
            assert (await client.ok("tts_restore", backup=item["path"]))["restored"] == 1
        assert (await client.ok("tts_restore", backup=destroyed["backup"]))["restored"] == 0
        assert on_table(game) == before
        elsewhere = shutil.copy(destroyed["backup"], tmp_path)
        assert (await client.fails("tts_restore", backup=str(elsewhere)))["capability"] == "tts.unsafe"
    async with serve(allow=[]) as client:
        assert (await client.fails("tts_restore", backup=destroyed["backup"]))["capability"] == "tts.write"


async def test_a_pull_keeps_sources_that_are_newer_and_a_copy_of_those_it_replaces(client, game):
    folder = Path((await client.ok("tts_pull_scripts"))["folder"])
    mine = "\ufeffscore = 8\r\n".encode()
    await push(client, folder=write(folder, {"Global.-1.lua": mine}))
    game.load(small_save())
    assert (await client.ok("tts_pull_scripts"))["keptNewer"] == ["Global.-1.lua"]
    assert (await client.ok("tts_preview_push", folder=str(folder)))["conflicts"] == []
    game.load(small_save() | {"LuaScript": "score = 'last week'"})
    pulled = await client.ok("tts_pull_scripts")
    assert (pulled["replaced"], (folder / "Global.-1.lua").read_text()) == (["Global.-1.lua"], "score = 'last week'")
    await client.ok("tts_restore", backup=pulled["backup"])
    assert (folder / "Global.-1.lua").read_bytes() == mine


@pytest.mark.parametrize("kept", ["*", "*.lua", "Global.*"], ids=["with its record", "a clone", "only Global"])
async def test_a_folder_knows_its_mod(client, game, tmp_path, kept):
    pulled = Path((await client.ok("tts_pull_scripts"))["folder"])
    folder = write(tmp_path / "p", {path.name: path.read_bytes() for path in pulled.glob(kept)})
    game.load(OTHER_MOD)
    assert "another mod's" in (await client.ok("tts_preview_push", folder=folder))["warnings"][0]
    calls = {"tts_push_scripts": {}, "tts_pull_scripts": {}, "tts_save_build": {"path": str(game.save_path)}}
    for tool, more in calls.items():
        failure = await client.fails(tool, folder=folder, **more)
        assert ("mod" in failure["message"], failure["code"] in ("other_mod", "changed_in_game")) == (True, True)
    assert game.pushes() == []
    game.load(small_save() | {"SaveName": "Playtest 3"})
    write(Path(folder), {"Global.-1.lua": small_save()["LuaScript"] + "\nmore = 1"})
    assert (await push(client, folder=folder))["reloaded"]


async def test_a_backup_knows_its_mod(serve, game, tmp_path):
    async with serve() as client:
        backup = (await push(client, reload=True))["backup"]
    stored = json.loads(Path(backup).read_bytes())
    first = {"version": 1, "savePath": str(game.save_path), "scriptStates": stored["scriptStates"], "ObjectStates": []}
    write(tmp_path, {"first.json": json.dumps(first)})
    game.load(OTHER_MOD)
    async with serve() as client:
        for tool, path in [
            ("tts_push_scripts", backup),
            ("tts_restore", backup),
            ("tts_push_scripts", tmp_path / "first.json"),
        ]:
            assert (await client.fails(tool, backup=str(path)))["code"] == "other_mod"
        assert game.run("return fuel") == 9
        await push(client, backup=backup, force=True)
        assert game.run("return score") == 7


async def test_stored_backups_of_each_version_are_restored(client, game):
    assert (await client.ok("tts_restore", backup=str(STORED / "backup-1.json")))["objects"][0]["name"] == "Unsaved"
    assert (await client.ok("tts_restore", backup=str(STORED / "backup-2.json")))["verified"]
    assert (list(on_table(game)), game.table.globe.script_state) == (["b10c01"], "kept")


def test_only_backups_that_are_both_many_and_old_or_large_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "ALWAYS_KEPT", 2)
    store = backups.Backups(tmp_path)
    paths = [store.keep_files({}).rename(tmp_path / f"2020010{day}.json") for day in range(4)]
    for path in (paths[0], paths[3]):
        os.utime(path, (1e9, 1e9))
    newest = store.keep_files({})
    assert store.newest_first() == [newest, *paths[:0:-1]]
    monkeypatch.setattr(backups, "KEPT_BYTES", 0)
    assert {store.keep_files({}), newest} == set(store.newest_first())


async def test_an_object_taken_out_of_a_bag_is_changed_in_place_and_never_by_a_reload(client, game):
    coin = (await client.ok("tts_play", action="take", guid="ba9001"))["taken"]["guid"]
    scripts = [{"guid": coin, "lua": "worth = 6"}]
    for tool in ("tts_preview_push", "tts_push_scripts"):
        assert (await client.fails(tool, scripts=scripts))["code"] == "not_in_save"
    result = await push(client, scripts=scripts, inPlace=True)
    assert (result["verified"], result["reloaded"], game.run("return worth", coin)) == (True, False, 6)
    await client.ok("tts_restore", backup=result["backup"])
    assert (game.scripts()[coin][0], game.pushes()) == ("-- worth 5", [])


async def test_a_change_in_place_keeps_the_table_and_the_scripts_state(client, game):
    await push(client, scripts=[{"guid": "d1ce01", "lua": COUNTER}])
    await lua(client, "count = 4", guid="d1ce01")
    await lua(client, "score = 9")
    edit = {"guid": "d1ce01", "old": "or 0 die", "new": "or 0\nlocal _ = nil + 1 die"}
    (error,) = (await push(client, edits=[edit], inPlace=True, listenAfterLoadMs=300))["errors"]
    assert (error["line"], game.run("return count", "d1ce01"), game.run("return score")) == (4, 4, 9)
    for old, new in (("Score", "Points"), ("<Text>", '<Text id="a">')):
        assert (await push(client, edits=[{"kind": "xml", "old": old, "new": new}], inPlace=True))["verified"]
    shown = '<Text id="a">Points</Text>'
    assert ((await client.ok("tts_inspect_object", guid="Global", ui=True))["ui"], len(game.pushes())) == (shown, 1)
    assert (await client.fails("tts_push_scripts", scripts=[{"lua": "x = 1"}], inPlace=True))["code"] == "needs_reload"
    await push(client, reload=True)
    await eventually(lambda: game.scripts()["-1"][1] == shown)

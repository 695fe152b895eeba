import json
import shutil
from pathlib import Path

from gamemcp_tts.scripts.bundles import bundle
from tests.support import shared_data
from tests.tts.helpers import push, write
from tests.tts.stand_in import piece, small_save

STORED = Path(__file__).with_name("stored")


def save_with(**modules):
    return small_save() | {
        "LuaScript": bundle("lua", 'require("a") require("b")', {f"{k}.lua": v for k, v in modules.items()}.get)
    }


async def test_a_pull_never_overwrites_an_edit(client, game):
    game.load(save_with(a="-- a", b="-- b"))
    folder = Path((await client.ok("tts_pull_scripts"))["folder"])
    assert (folder / "Global.-1.lua").read_text() == 'require("a") require("b")'
    assert not (await push(client, folder="tts-scripts"))["reloaded"]

    write(folder, {"a.lua": "-- mine"})
    game.load(save_with(a="-- a", b="-- theirs"))
    assert (await client.fails("tts_push_scripts", folder=str(folder)))["code"] == "changed_in_game"
    pulled = await client.ok("tts_pull_scripts")
    assert (pulled["written"], pulled["keptEdited"], pulled["conflicts"]) == (["b.lua"], ["a.lua"], [])
    await push(client, folder=str(folder))
    assert game.scripts()["-1"][0] == save_with(a="-- mine", b="-- theirs")["LuaScript"]

    write(folder, {"a.lua": "-- mine again"})
    game.load(save_with(a="-- theirs too", b="-- theirs"))
    assert (await client.ok("tts_pull_scripts"))["conflicts"] == ["a.lua"]
    assert (folder / "a.lua").read_text() == "-- mine again"
    assert (await client.fails("tts_push_scripts", folder=str(folder)))["code"] == "changed_in_game"


async def test_scripts_whose_files_would_clash_or_escape_stay_whole(client, game, home):
    def carrying(guid, root, **files):
        return piece(guid, "Card", "Card", LuaScript=bundle("lua", root, lambda path: files["text"]))

    objects = [
        carrying("aaaaa1", 'require("util")', text="-- old"),
        carrying("aaaaa2", 'require("Util")', text="-- new"),
        carrying("aaaaa3", "#include ../../outside", text="-- outside"),
        carrying("aaaaa4", 'require("/outside")', text="-- outside"),
        carrying("aaaaa5", 'require("Card_aaaaa1")', text="-- fine"),
        piece("aaaaa6", "Card", "Card", LuaScript='if false then require("never.bundled") end'),
    ]
    game.load(small_save() | {"ObjectStates": objects})
    pulled = await client.ok("tts_pull_scripts")
    assert [name for name in pulled["written"] if "." not in Path(name).stem] == ["util.lua", "Card_aaaaa1.lua"]
    assert list(home.parent.rglob("outside*")) == []
    assert not (await push(client, folder=pulled["folder"]))["reloaded"]


async def test_a_pull_outside_the_workspace_needs_write(serve, tmp_path):
    async with serve(allow=[]) as client:
        assert (await client.fails("tts_pull_scripts", folder=str(tmp_path / "p")))["capability"] == "tts.write"
        assert not (tmp_path / "p").exists()
        assert len((await client.ok("tts_pull_scripts", folder="mine"))["written"]) == 4


async def test_a_real_editors_bundle_comes_apart_and_goes_back(client, game):
    game.load(json.loads(shared_data("tts-saves/extractor-tests.json").read_bytes()))
    pulled = await client.ok("tts_pull_scripts")
    library = Path(pulled["folder"], "TtsSaveExtractorTests/lib")
    assert (library / "qux1.lua").read_text() == "local qux1 = { }\nreturn qux1\n"
    assert (library / "sub/foo4e.ttslua").read_text() == "function foo4e()\nend\n"
    assert (library / "bar2.xml").read_text() == "<bar2>\n</bar2>\n"
    assert not (await push(client, folder=pulled["folder"]))["reloaded"]
    write(library, {"foo4b.ttslua": "changed = true"})
    assert (await push(client, folder=pulled["folder"]))["errors"] == []
    assert game.run("return changed and foo2 ~= nil")


async def test_what_the_first_release_stored_still_opens(client, game, tmp_path):
    folder = write(tmp_path / "p", {"Global.-1.lua": "mine = 1", "Die.d1ce01.lua": "sides = 6"})
    shutil.copy(STORED / "record-1.json", tmp_path / "p/.gamemcp-tts.json")
    preview = await client.ok("tts_preview_push", folder=folder)
    assert [item["guid"] for item in preview["conflicts"]] == ["-1"]
    await push(client, backup=str(STORED / "backup-1.json"))
    assert game.scripts()["-1"] == ("-- gardé", "<Text>1</Text>")
    assert (await client.ok("tts_save_find", path=str(STORED / "backup-1.json")))["objects"][0]["name"] == "Unsaved"
    write(tmp_path / "p", {".gamemcp-tts.json": '{"version": 3}'})
    assert (await client.fails("tts_pull_scripts", folder=folder))["code"] == "record_unreadable"

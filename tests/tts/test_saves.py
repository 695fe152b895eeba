import json
import os

import pytest

from gamemcp_tts.saves import reading
from tests.support import shared_data
from tests.tts.stand_in import piece

FIELDS = ("topLevel", "nested", "scripted", "scriptedTopLevel", "withXmlUI", "deepestNesting")
REAL = {
    "extractor-tests.json": (9, 25, 14, 3, 2, 4, 3299, 1206),
    "coinche.json": (1, 32, 0, 0, 0, 1, 18098, 3045),
    "saved-object-deck.json": (1, 32, 0, 0, 0, 1, 0, 0),
    "solitaire.json": (29, 24, 0, 0, 0, 1, 320, 81),
}
SAVE = "TS_Save_1.json"


@pytest.fixture
async def offline(serve, game):
    gem = piece("c01111", "Custom_Tile", "Rubis é", XmlUI="<Text>worth</Text>", Tags=["Treasure"])
    game.save["ObjectStates"][3]["States"]["2"]["ChildObjects"] = [gem]
    game.load(game.save)
    game.stop()
    async with serve(allow=[], read_only=True) as client:
        yield client


@pytest.mark.parametrize("name", REAL)
async def test_real_saves_give_their_known_figures(offline, tmp_path, name):
    data = shared_data(f"tts-saves/{name}").read_bytes()
    for variant in (data, b"\xef\xbb\xbf" + data, data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")):
        (path := tmp_path / "ma partie é.json").write_bytes(variant)
        summary = await offline.ok("tts_save_summary", path=str(path))
        assert tuple(summary[key] for key in (*FIELDS, "globalLuaCharacters", "globalXmlCharacters")) == REAL[name]


async def test_a_summary_counts_bags_states_and_attachments(offline):
    summary = await offline.ok("tts_save_summary", path=SAVE)
    assert [summary[key] for key in FIELDS] == [7, 14, 4, 1, 2, 2]
    assert summary["nestedBy"] == {"ContainedObjects": 12, "States": 1, "ChildObjects": 1}
    assert (summary["name"], summary["repeatedGuids"]) == ("Café night", 1)


async def test_objects_are_found_and_inspected_by_path(offline):
    (gem,) = (await offline.ok("tts_save_find", path=SAVE, query="TREASURE"))["objects"]
    assert (gem["path"], gem["inside"]) == ("ObjectStates/3/States/2/ChildObjects/0", ["Bank", "Gold coin"])
    assert (await offline.ok("tts_save_inspect", path=SAVE, object=gem["path"]))["data"]["Nickname"] == "Rubis é"
    assert (await offline.ok("tts_save_find", path=SAVE, type="tile", scripted=True, limit=1))["total"] == 3
    assert len((await offline.fails("tts_save_inspect", path=SAVE, object="c01111"))["paths"]) == 3
    bag = await offline.ok("tts_save_inspect", path=SAVE, object="ba9001")
    assert (bag["childrenTotal"], "ContainedObjects" in bag["data"]) == (3, False)
    script = await offline.ok("tts_save_inspect", path=SAVE, script="lua", startLine=2, lineCount=1)
    assert script["text"] == "function greet(name)"
    assert (await offline.fails("tts_save_inspect", path=SAVE, script="lua", limit=5))["code"] == "invalid_argument"
    for absent in ("ObjectStates/99", "ObjectStates/3/States", "/", "ffffff"):
        assert (await offline.fails("tts_save_inspect", path=SAVE, object=absent))["code"] == "object_not_found"


async def test_scripts_are_searched_at_every_depth(offline):
    found = await offline.ok("tts_save_search_scripts", path=SAVE, query="worth", offset=1)
    assert found["total"] == 4
    assert [(match["path"].removeprefix("ObjectStates/3/"), match["kind"]) for match in found["matches"]] == [
        ("ContainedObjects/1", "lua"),
        ("States/2", "lua"),
        ("States/2/ChildObjects/0", "xml"),
    ]


async def test_saves_are_listed_newest_first(offline, game):
    (mod := game.save_path.parent.parent / "Mods/Workshop/1.json").parent.mkdir(parents=True)
    mod.write_text("{}")
    os.utime(mod, (1e9, 1e9))
    game.save_path.with_name("SaveFileInfos.json").write_text("[]")
    assert [item["path"] for item in (await offline.ok("tts_list_saves"))["saves"]] == [str(game.save_path), str(mod)]


async def test_a_path_may_be_quoted_and_a_changed_file_is_read_again(offline, game):
    for name in ("one", "two"):
        game.load(game.save | {"SaveName": name})
        for path in (f'"{game.save_path}"', f"..\\Saves\\{SAVE}"):
            assert (await offline.ok("tts_save_summary", path=path))["name"] == name


async def test_what_is_not_a_save_is_named(offline, tmp_path):
    path = tmp_path / "save.json"
    contents = {
        b'{"ObjectStates": [': "not valid JSON",
        b"[]": "no ObjectStates",
        b"\xe9{}": "UTF-8",
        b"[" * 10**6: "nested",
    }
    for content, said in contents.items():
        path.write_bytes(content)
        assert said in (await offline.fails("tts_save_summary", path=str(path)))["message"]
    os.truncate(path, reading.MAX_SAVE_BYTES + 1)
    for given, code in {str(path): "too_large", str(tmp_path): "file_not_found", "a\0": "invalid_path"}.items():
        assert (await offline.fails("tts_save_summary", path=given))["code"] == code
    path.write_text(
        json.dumps({"ObjectStates": [None, {"GUID": 5, "States": [], "ContainedObjects": 1, "x": float("nan")}]})
    )
    assert (await offline.ok("tts_save_summary", path=str(path)))["topLevel"] == 1

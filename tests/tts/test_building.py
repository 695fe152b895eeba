"""Working on a save file with no game: pull, build, diff and addresses."""

import json
import tracemalloc
from pathlib import Path

import pytest

from tests.support import shared_data
from tests.tts.helpers import write
from tests.tts.stand_in import piece, small_save
from tests.tts.test_real_mods import foreign_bundle
from tests.tts.test_saves import REAL

OLD, NEW = "http://cloud-3.steamusercontent.com/", "https://steamusercontent-a.akamaihd.net/"


@pytest.fixture
async def offline(serve, game):
    game.stop()
    async with serve(allow=["tts.unsafe"]) as client:
        yield client


def stored(tmp_path, content, name="ma partie.json"):
    write(tmp_path, {name: content if isinstance(content, str | bytes) else json.dumps(content, indent=2)})
    return str(tmp_path / name)


async def built(client, **arguments):
    return Path((await client.ok("tts_save_build", arguments))["output"]).read_bytes()


async def test_real_saves_are_built_again_byte_for_byte(offline):
    for name in REAL:
        path = shared_data(f"tts-saves/{name}")
        if (await offline.ok("tts_pull_scripts", path=str(path), folder=name))["written"]:
            assert await built(offline, path=str(path), folder=name) == path.read_bytes()


async def test_an_old_script_is_replaced_whole_whatever_quotes_and_backslashes_it_ends_in(offline, tmp_path):
    olds = [None, "", *(start + "\\" * count + end for start in ("", '"') for count in range(4) for end in ("", '"'))]

    def save(scripts):
        return {"ObjectStates": [piece(f"{n:06}", "Card", LuaScript=lua) for n, lua in enumerate(scripts)]}

    scripts = [{"guid": f"ObjectStates/{n}", "lua": "x = 1"} for n in range(len(olds))]
    content = await built(offline, path=stored(tmp_path, save(olds)), scripts=scripts)
    assert content == json.dumps(save(["x = 1"] * len(olds)), indent=2).encode()


async def test_every_script_of_a_real_save_is_pulled_and_an_edit_reaches_its_own_object(offline):
    path = str(shared_data("tts-saves/extractor-tests.json"))
    pulled = await offline.ok("tts_pull_scripts", path=path)
    folder = Path(pulled["folder"])
    own = [name for name in pulled["written"] if name.endswith(".lua") and "." in Path(name).stem]
    assert len(own) == 15
    write(folder, {name: (folder / name).read_text() + f"\n-- {name}" for name in own})
    result = await offline.ok("tts_save_build", path=path, folder=str(folder))
    diff = await offline.ok("tts_save_diff", before=path, after=result["output"])
    assert (diff["added"], diff["removed"], diff["changed"]) == (0, 0, 15)
    for entry in diff["objects"]:
        assert f".{entry['guid']}" in entry["fields"]["LuaScript"].rpartition("+-- ")[2].rpartition("/")[2]


async def test_a_build_changes_the_scripts_and_no_other_byte(offline, tmp_path):
    text = (
        '\ufeff{\r\n  "Future": {"LuaScript": "not ours", "x\\"XmlUI": 8.387837E-06, "a": 1, "a": NaN},\r\n'
        '  "ObjectStates": [{"States": {"2": {"GUID": "b", "LuaScript" : "v = \\"\\u00e9\\""}},\r\n'
        '    "Name": "Bag", "GUID": "a", "LuaScript": null}]\r\n}'
    )
    path = stored(tmp_path, text)
    scripts = [{"guid": "a", "lua": "w = 1", "xml": "<a/>"}]
    edits = [{"guid": "ObjectStates/0/States/2", "old": "v =", "new": "世 ="}]
    expected = text.replace("null", '"w = 1"').replace('"v = \\"\\u00e9', '"世 = \\"é')
    expected = expected.replace('"Name"', '"XmlUI": "<a/>",\r\n    "Name"')
    assert await built(offline, path=path, scripts=scripts, edits=edits) == expected.encode()
    assert Path(path).read_bytes() == text.encode()


async def test_nested_twins_keep_their_own_scripts_and_share_a_module(offline, tmp_path):
    def card(name, number):
        return piece("ca4d01", "Card", name, LuaScript=foreign_bundle({"": f'n = {number} require("m")', "m": "k = 1"}))

    cards = [card("Ace", 1), card("Ace", 2), card("King", 3), piece("ca4d02", "Card", "Blank")]
    deck = piece("dec001", "Deck", ContainedObjects=cards)
    path = stored(tmp_path, {"ObjectStates": [piece("ba9001", "Bag", "Box", ContainedObjects=[deck])]})
    pulled = await offline.ok("tts_pull_scripts", path=path)
    inside = "tts-nested/Box.ba9001/Deck.dec001/"
    assert set(pulled["written"]) == {
        "m.lua",
        *(f"{inside}{name}.lua" for name in ("Ace.ca4d01~1", "Ace.ca4d01~2", "King.ca4d01~1")),
    }
    edited = {
        "m.lua": "k = 2",
        f"{inside}Ace.ca4d01~2.lua": 'n = 20 require("m")',
        f"{inside}Blank.ca4d02.lua": "b = 1",
    }
    after = json.loads(await built(offline, path=path, folder=write(Path(pulled["folder"]), edited)))
    expected = [card("Ace", number)["LuaScript"].replace("k = 1", "k = 2") for number in (1, 20, 3)]
    assert [one["LuaScript"] for one in after["ObjectStates"][0]["ContainedObjects"][0]["ContainedObjects"]] == [
        *expected,
        "b = 1",
    ]
    edit = {"guid": "ca4d01", "old": "k = 1", "new": "k = ="}
    assert (await offline.fails("tts_save_build", path=path, edits=[edit]))["code"] == "ambiguous_guid"
    failure = await offline.fails("tts_save_build", path=path, edits=[edit | {"guid": "-1", "module": "m.lua"}])
    assert (failure["code"], failure["file"]) == ("syntax_error", "m.lua")
    cards[0]["LuaScript"] += "\n-- changed in the game since"
    stored(tmp_path, {"ObjectStates": [piece("ba9001", "Bag", "Box", ContainedObjects=[deck])]})
    assert (await offline.fails("tts_save_build", path=path, folder="tts-scripts"))["code"] == "changed_in_game"


async def test_a_build_replaces_neither_its_original_nor_anyone_elses_file(serve, home):
    path = stored(home / "workspace", small_save())
    theirs = stored(home / "workspace", "{}", "theirs.json")
    async with serve(allow=[]) as client:
        assert (await client.fails("tts_save_build", path=path, output=path, overwrite=True))["code"] == "invalid_path"
        assert (await client.fails("tts_save_build", path=path, output=theirs))["code"] == "file_exists"
        assert (await client.fails("tts_save_build", path=path, scripts=[{"lua": ""}]))["capability"] == "tts.unsafe"
        for overwrite in (True, False):
            assert (await client.ok("tts_save_build", path=path, output=theirs, overwrite=overwrite))["replaced"] == [
                theirs
            ]


async def test_two_saves_are_compared_by_object(offline, tmp_path):
    save = small_save()
    before = stored(tmp_path, save, "before.json")
    pawn, die, deck, bank, goal, *_ = objects = save["ObjectStates"]
    pawn["Transform"] |= {"posX": 12}
    goal["Transform"] |= {"posX": 10.001}
    die["LuaScript"] = "sides = 8"
    bank["ContainedObjects"].append(deck["ContainedObjects"].pop())
    del bank["States"]
    deck["ContainedObjects"].reverse()
    objects.insert(0, piece("0e0e0e", "Bag", "New", ContainedObjects=[piece("0e0e0f", "Card")]))
    diff = await offline.ok("tts_save_diff", before=before, after=stored(tmp_path, save))
    found = {entry["guid"]: entry for entry in diff["objects"]}
    assert (diff["added"], diff["removed"], diff["changed"], len(found)) == (2, 1, 4, 6)
    assert (found["0e0e0e"]["holding"], found["57a7e2"]["change"]) == (1, "removed")
    assert found["b10c01"]["fields"] == {"Transform.posX": {"before": 10, "after": 12}}
    assert found["d1ce01"]["fields"]["LuaScript"].endswith("-sides = 6\n+sides = 8")
    assert (found["ca0009"]["wasAt"], found["dec001"]["contentsReordered"]) == (
        "ObjectStates/2/ContainedObjects/9",
        True,
    )
    assert (await offline.ok("tts_save_diff", before=before, after=before))["total"] == 0


async def test_addresses_are_listed_by_object_and_a_prefix_is_replaced_throughout(offline, tmp_path):
    def save(host):
        state = json.dumps({"art": f"{host}state"}).replace("/", "\\/" if host == OLD else "/")
        card = piece("ca4d01", "Card", "Ace", CustomDeck={"1": {"FaceURL": f"{host}f", "BackURL": "i.imgur.com/b"}})
        bag = piece(
            "ba9001", "Bag", "Box", ContainedObjects=[card], LuaScript=f'art = "{host}lua"', LuaScriptState=state
        )
        return {"SkyURL": f"{{verifycache}}{host}sky", "ObjectStates": [bag]}

    path = stored(tmp_path, save(OLD))
    listed = await offline.ok("tts_save_find", path=path, assets=True)
    assert (listed["addresses"], listed["hosts"]) == (5, {OLD: 4, "i.imgur.com/": 1})
    assert listed["objects"][2]["assets"][0] == {"url": f"{OLD}f", "in": ["CustomDeck.1.FaceURL"]}
    assert [
        one["name"] for one in (await offline.ok("tts_save_find", path=path, assets=True, query="IMGUR"))["objects"]
    ] == ["Ace"]
    prefixes = [{"old": OLD, "new": NEW}, {"old": "http://absent/", "new": NEW}]
    result = await offline.ok("tts_save_build", path=path, replaceUrls=prefixes)
    assert json.loads(Path(result["output"]).read_bytes()) == save(NEW)
    assert (result["addressesReplaced"][OLD], "http://absent/" in result["warnings"][0]) == (4, True)
    for prefix in ({"old": OLD, "new": 'http://a"..evil().."'}, {"old": "art", "new": NEW}):
        assert (await offline.fails("tts_save_build", path=path, replaceUrls=[prefix]))["code"] == "invalid_argument"


async def test_one_emoji_does_not_multiply_the_memory_that_a_save_takes(offline, tmp_path):
    objects = [piece(f"{number:06x}", "Card", Description=f"{number} " + "x" * 20_000) for number in range(200)]
    save = {"SaveName": "🎲", "LuaScript": "x = 1", "ObjectStates": objects}
    content = json.dumps(save, ensure_ascii=False).encode()
    path = stored(tmp_path, content)
    tracemalloc.start()
    try:
        result = await built(offline, path=path, output="out.json", scripts=[{"lua": "x = 2"}])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result == content.replace(b"x = 1", b"x = 2")
    assert peak < 7 * len(content)

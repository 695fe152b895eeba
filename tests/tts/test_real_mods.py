"""Scripts in the shapes that Workshop mods have."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamemcp_tts.backups import Backups
from gamemcp_tts.saves.save import Save
from gamemcp_tts.saves.scripts import SaveScripts
from gamemcp_tts.scripts import wanted
from gamemcp_tts.scripts.bundles import bundle
from gamemcp_tts.scripts.folder import Folder
from gamemcp_tts.scripts.plan import Plan
from gamemcp_tts.table import mod_of
from gamemcp_tts.workflows.pull import pull
from tests.tts.helpers import lua, push, write
from tests.tts.stand_in import piece, small_save

LICENCE = "--[[\nCopyright somebody\n]]\n"


def foreign_bundle(modules, root="__root", header=True, prefix="__bundle_"):
    """In luabundle's format, with a loader of our own."""
    require, register = f"{prefix}require", f"{prefix}register"
    lines = [f'-- Bundled by luabundle {{"rootModuleName":"{root}","version":"1.6.0"}}'] * header + [
        f"local {require}, {prefix}loaded, {register}, {prefix}modules = (function()",
        "  local bodies, values = {}, {}",
        "  local function get(name) values[name] = values[name] or bodies[name](get) return values[name] end",
        "  return get, values, function(name, body) bodies[name] = body end, bodies",
        "end)(nil)",
    ]
    for name, body in modules.items():
        heading = f'{register}("{name or root}", function(require, _LOADED, {register}, {prefix}modules)'
        lines += [heading, body, "end)"]
    return "\n".join([*lines, f'return {require}("{root}")'])


MODULES = {"lib.rules": "return { limit = 21 }", "": 'rules = require("lib.rules") more = require("lib." .. "more")'}
MODULES["lib.more"] = "return 1"
SHAPES = {
    "named root": foreign_bundle(MODULES, "Global.-1.lua"),
    "licence": LICENCE + foreign_bundle(MODULES),
    "no metadata, CRLF": foreign_bundle(MODULES, header=False).replace("\n", "\r\n"),
    "own names": foreign_bundle(MODULES, prefix="my_"),
    "code around": "early = 1\n" + foreign_bundle(MODULES, header=False).replace("\nreturn __", "\n__") + "\nlate = 1",
    "a bundle within": foreign_bundle(
        MODULES | {"lib.more": foreign_bundle({"": 'return require("a")', "a": "return 1"})}
    ),
}


async def test_bundles_of_every_shape_are_read_pulled_and_changed_only_where_edited(client, game, tmp_path):
    for number, script in enumerate(SHAPES.values()):
        game.load(small_save() | {"LuaScript": script})
        read = await client.ok("tts_save_inspect", path=str(game.save_path), script="lua", module="lib/rules.lua")
        assert read["text"] == MODULES["lib.rules"]
        folder = Path((await client.ok("tts_pull_scripts", folder=str(tmp_path / str(number))))["folder"])
        assert (folder / "Global.-1.lua").read_text() == MODULES[""]
        assert not (await push(client, folder=str(folder)))["reloaded"]
        await push(client, folder=write(folder, {"lib/rules.lua": "return { limit = 22 }"}))
        await push(client, edits=[{"old": "limit = 22", "new": "limit = 23"}])
        assert game.scripts()["-1"][0] == script.replace("limit = 21", "limit = 23")
        assert game.run("return rules.limit + more") == 24


async def test_what_stands_around_a_bundle_is_searched_and_can_be_changed(client, game):
    game.load(small_save() | {"LuaScript": LICENCE + foreign_bundle(MODULES) + "  --[[worm]]"})
    found = [
        (await client.ok("tts_search_scripts", query=word))["matches"][0] for word in ("somebody", "bodies", "worm")
    ]
    assert [(match["module"], match["line"]) for match in found] == [("(before)", 2), ("(loader)", 3), ("(after)", 1)]
    folder = Path((await client.ok("tts_pull_scripts"))["folder"])
    await push(client, folder=write(folder, {"Global.-1.lua.before": "-- MIT", "Global.-1.lua.after": ""}))
    assert game.scripts()["-1"][0] == "-- MIT\n" + foreign_bundle(MODULES)


async def test_objects_with_any_guid_are_pulled_and_pushed(client, game):
    guids = ["aidBoard", "a", "two words", "a.b/c~1%", "x" * 100]
    game.load({"ObjectStates": [piece(guid, "Card", "Invaders", LuaScript="v = 1") for guid in guids]})
    pulled = await client.ok("tts_pull_scripts")
    assert (pulled["written"][0], pulled["warnings"]) == ("Invaders.aidBoard.lua", [])
    edited = dict.fromkeys([*pulled["written"], "Gone.noBoard.lua"], "v = 2")
    result = await push(client, folder=write(Path(pulled["folder"]), edited))
    assert [game.run("return v", guid) for guid in guids] == [2] * len(guids)
    assert "Gone.noBoard.lua" in result["warnings"][0]
    write(Path(pulled["folder"]), {"global.lua": "", "global.ttslua": "", "Global.-1.lua": "", "Old.aidBoard.lua": ""})
    failure = await client.fails("tts_push_scripts", folder=pulled["folder"])
    assert (failure["code"], "Old.aidBoard.lua" in failure["message"]) == ("duplicate_script_file", True)


@pytest.mark.parametrize("value", ["3", "function() called = true end"])
async def test_a_mods_globals_may_have_the_names_of_luas_own(client, game, value):
    names = ["table", "type", "next", "select", "string", "math", "error", "ipairs", "os"]
    game.load(small_save() | {"LuaScript": f"mine = {value}\n" + "\n".join(f"{name} = mine" for name in names)})
    assert (await client.ok("tts_list_objects", tag="unit"))["objects"][0]["position"]["y"] == 1.5
    assert (await client.fails("tts_inspect_object", guid="none"))["code"] == "object_not_found"
    result = await client.ok("tts_execute_lua", script='print(1, "é") return {a = {1, true}, f = print}, self')
    assert (result["returnValue"], result["prints"]) == ({"a": [1, True], "f": "<function>"}, ["1\té"])
    late = await client.ok("tts_execute_lua", script="Wait.time(function() print(2) end, 0)", listenAfterReturnMs=500)
    assert late["prints"] == ["2"]
    assert (await client.ok("tts_play", action="flip", guid="b10c01"))["faceDown"]
    assert await lua(client, f"return not called and {' and '.join(f'{name} == mine' for name in names)}")
    assert (await push(client, edits=[{"old": "type = mine", "new": "kind = mine"}]))["verified"]


async def test_every_spelling_of_an_include_is_expanded_and_gives_no_false_conflict(client, game):
    spellings = ['<Include src="a" />', "<include\n src = 'a.xml'></include >", '<Include id="x" SRC="a">\n</Include>']
    folder = Path((await client.ok("tts_pull_scripts"))["folder"])
    for spelling in spellings:
        await push(client, folder=write(folder, {"Global.-1.xml": f"<Text>1</Text>\n{spelling}", "a.xml": "<b>0</b>"}))
        assert "<b>0</b>" in game.scripts()["-1"][1]
        assert (await client.ok("tts_pull_scripts"))["written"] == []
        assert spelling in (folder / "Global.-1.xml").read_text()
        await push(client, edits=[{"kind": "xml", "old": "<Text>1", "new": f"<Text>{len(spelling)}"}])
        pulled = await client.ok("tts_pull_scripts")
        assert (pulled["written"], pulled["conflicts"]) == (["Global.-1.xml"], [])


async def test_an_edit_to_a_shared_module_reaches_every_copy(client, game, tmp_path):
    def holder(guid, constant=1):
        script = foreign_bundle({"": f'-- {guid}\nmost = require("lib.most")', "lib.most": f"return {constant}"})
        return piece(guid, "Card", "Card", LuaScript=script)

    guids = [f"{number:06}" for number in range(20)]
    bag = piece("ba9001", "Bag", ContainedObjects=[holder("c01111")])
    game.load({"LuaScript": holder("-1")["LuaScript"], "ObjectStates": [*map(holder, guids), holder("01d000", 0), bag]})
    edits = [{"old": "return 1", "new": "return 2"}]
    (change,) = (await client.ok("tts_preview_push", edits=edits))["changes"]
    assert change["alsoIn"] == guids
    warnings = (await push(client, edits=edits))["warnings"]
    assert {game.run("return most", guid) for guid in ["-1", *guids]} == {2}
    assert ("Card (01d000)" in warnings[0], "1 object(s) inside" in warnings[1]) == (True, True)
    assert len((await client.ok("tts_pull_scripts"))["written"]) == 23
    only_global = {"Global.-1.lua": '-- -1\nmost = require("lib.most")', "lib/most.lua": "return 3"}
    await push(client, folder=write(tmp_path / "p", only_global))
    await push(client, edits=[{"guid": "*", "old": "most = r", "new": "most = 10 + r"}])
    assert [game.run("return most", guid) for guid in ["-1", *guids, "01d000"]] == [13] * 21 + [10]


async def test_a_pull_and_a_push_leave_odd_line_ends_as_they_are(client, game):
    save = small_save() | {"LuaScript": "\ufeffa = 1\r\r\nb = 2 --\rc\r\n", "XmlUI": " \r\n"}
    game.load(save)
    folder = (await client.ok("tts_pull_scripts"))["folder"]
    assert (await client.ok("tts_preview_push", folder=folder))["changes"] == []
    assert ((await push(client, folder=folder))["reloaded"], game.pushes(), game.save) == (False, [], save)


BITS = ["x = 1", "é世", "\n", "\r", "\r\n", "\r\r\n", "\ufeff", "\ud800", "\0", " ", "\x85", "\nend)\n", 'require("a")']
BITS += [
    "\n#include a\n",
    "\n----#include a\n",
    "\n----#include <b>\ndo\n",
    "<!-- include a -->",
    '<Include src="a" />',
]
TEXT = st.lists(st.sampled_from(BITS), max_size=6).map("".join)
NAME = st.sampled_from(["a", "A", "a.b", "a/b", "global", "../a", "a.index", "con", "Card.aaaaaa"])
SCRIPT = st.one_of(
    TEXT,
    st.builds(
        lambda around, root, modules, named: around + foreign_bundle({"": root, **modules}, named) + around,
        *(TEXT, TEXT, st.dictionaries(NAME, TEXT, max_size=2), st.sampled_from(["__root", "Global.-1.lua"])),
    ),
    st.builds(lambda name, text: f"----#include {name}\n{text}\n----#include {name}", NAME, TEXT),
)
UI = TEXT | st.builds(
    lambda name, text: bundle("xml", f' <Include src="{name}"/>', lambda _: text.replace("<", "")), NAME, TEXT
)
OBJECT = st.fixed_dictionaries(
    {
        "GUID": st.sampled_from(["aaaaaa", "AAAAAA", "", "-1", "aidBoard", "a.b"]),
        "Nickname": st.sampled_from(["", "Card", "card", "[b]N[/b].1 ", "CON"]),
        "LuaScript": SCRIPT,
        "XmlUI": UI,
    }
)
HOLDER = st.builds(lambda own, held: own | {"ContainedObjects": held}, OBJECT, st.lists(OBJECT, max_size=2))


@given(SCRIPT, UI, st.lists(HOLDER, max_size=3))
def test_whatever_is_pulled_plans_no_change_and_pulls_no_differently_again(script, ui, objects):
    save = Save(json.loads(json.dumps({"LuaScript": script, "XmlUI": ui, "ObjectStates": objects})))
    scripts = SaveScripts(save, "")
    snapshot, mod = scripts.snapshot, mod_of(save, scripts.snapshot, [])
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "p")
        pull(snapshot, mod, Folder(path, []), Path, Backups(Path(scratch)), force=False)
        folder = Folder(path, [])
        assert folder.object_files.keys() >= set(snapshot.slots())
        plan = Plan(snapshot, {}, wanted.from_folder(folder, snapshot, scripts.nodes, nested=True), folder)
        assert (plan.changes, plan.warnings) == ({}, [])
        before = {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}
        pull(snapshot, mod, folder, Path, Backups(Path(scratch)), force=False)
        assert {file: file.read_bytes() for file in path.rglob("*") if file.is_file()} == before

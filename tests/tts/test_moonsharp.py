"""Stock Lua shows none of MoonSharp's quirks, so our Lua is also checked for them by reading it."""

import json
import re
from pathlib import Path

import pytest

from gamemcp_tts import lua
from gamemcp_tts.scripts.bundles import bundle
from gamemcp_tts.scripts.lua_syntax import find_problem
from tests.support import shared_data
from tests.tts.engines import StockLua
from tests.tts.pieces import UI, Object, PlayerInstance, Turns
from tests.tts.stand_in import small_save
from tests.tts.table import Table

SOURCES = {path.name: path.read_text(encoding="utf-8") for path in Path(lua.__file__).parent.glob("*.lua")}
SOURCES["the bundle's loader"] = bundle("lua", "require 'a'", lambda path: "").partition("\n__bundle_register(")[0]
TRAPS = {
    "not in the game": (r"\b(load|loadstring|dofile|require)\s*\(|\b(io|debug|package)\.", "load(code)"),
    "not in its os": (r"\bos\.(?!clock|date|difftime|time)", "os.getenv('x')"),
    "corrupts text": (r"\b(JSON|json)\.(encode|decode|parse|serialize)", "JSON.encode(x)"),
    "63 above U+00FF": (r"[.:]byte\(", "text:byte(1)"),
    "patterns see the low byte": (r"[.:](g?match)\(", "text:match('%s')"),
    "find must be plain": (r"(string\.|:)find\((?!.*, 1, true\))", "string.find(a, b)"),
    "gsub must replace through a table": (r"[.:]gsub\((?!.*, escapes\))", "text:gsub('%c', '')"),
    "pattern too complex": (r"\.-[)$%]", "'^%s*(.-)$'"),
    "error rejects tables": (r"\berror\(\s*\{", "error({code = 1})"),
    "length stops at nil": (r"#\s*\{|\{\.\.\.\}", "local all = {...}"),
    "order of strings is cultural": (r"table\.sort", "table.sort(names)"),
    "escaped bytes become characters": (r"\\(1[3-9]\d|12[89]|2\d\d|x[89a-f])", '"\\195\\169"'),
    "too few digits": (r"%\.(?!17g)\d+[gf]", '"%.14g"'),
    "a name that mods take": (r"(?<![.\w])(select|error)\(|\bmath\.", "select(2, f())"),
    "handles are called with a dot": (r"\b(object|player|zone|handle):", "object:getName()"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_our_lua_avoids_the_trap(trap):
    pattern, example = TRAPS[trap]
    assert re.search(pattern, example)
    lines = [(name, line) for name, source in SOURCES.items() for line in source.splitlines()]
    assert [
        (name, line) for name, line in lines if re.search(pattern, line) and not line.strip().startswith("--")
    ] == []


def test_literals_keep_characters_as_they_are():
    assert lua.literal('é世😀"\n1') == '"é世😀\\034\\0101"'


def test_our_lua_compiles():
    assert {name: problem for name, source in SOURCES.items() if (problem := find_problem(source))} == {}


@pytest.fixture(scope="module")
def api():
    api = json.loads(shared_data("tts-api.json").read_bytes())
    return api | {"known": {name: {*spec["functions"], *spec["members"]} for name, spec in api["classes"].items()}}


def test_every_name_of_the_games_that_our_lua_uses_is_in_its_api(api):
    """Also on the paths that no test takes. A variable's name says what it holds."""
    classes = api["globals"] | {"player": "PlayerInstance"}
    classes |= dict.fromkeys(["object", "owner", "container", "taken", "zone", "hand", "objects[index]"], "Object")
    text = "\n".join(SOURCES.values())
    used = re.findall(rf"(?:(?<![\w.])|(?<=\.)(?=UI))({'|'.join(map(re.escape, classes))})\.(\w+)", text)
    used += [("UI", name) for name in re.findall(r"\.UI\.(\w+)", text)]
    assert len(set(used)) > 80
    assert {(owner, name) for owner, name in used if name not in api["known"][classes[owner]]} == set()
    assert set(re.findall(r"(?<![\w.])([a-z]+[A-Z]\w*)\(", text)) <= api["known"]["_G"]


def test_the_stand_in_has_only_what_the_game_has(api):
    known = api["known"]
    table = Table(small_save() | {"LuaScript": ""}, None)
    handles = {Object: table.globe, PlayerInstance: table.players["Red"], UI: table.globe.UI, Turns: table.turns}
    for kind, handle in handles.items():
        assert {name for name in dir(handle) if not name.startswith("_")} <= known[kind.__name__]
    env = StockLua().new_script(table.game_globals(table.globe))
    standard = {*api["lua"]["functions"], *api["lua"]["constants"], *api["lua"]["libraries"]}
    assert set(env) <= {*standard, *api["globals"], *known["_G"]}
    assert set(env.os) == set(api["lua"]["os"])
    for name in ("Wait", "Notes", "Hands", "Player"):
        assert set(env[name]) <= known[name]

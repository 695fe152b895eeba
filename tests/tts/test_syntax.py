"""The verdicts in these tables are MoonSharp's own. With GAMEMCP_TEST_MOONSHARP set, they are checked against it."""

import random
import re

import pytest

from gamemcp_tts.scripts.lua_syntax import find_problem
from tests.tts.engines import HERE, MOONSHARP, moonsharp
from tests.tts.helpers import push, write

COMPILES = [
    "",
    "#!shebang\nx = 1",
    "if a != b then end",
    "f(|x, y| x + y, || 1)",
    "x = t[1, 2] y = ${1}",
    "local épée, 世界 = 1",
    r'x = "\u{4e16}\x41\255\[\z' + '\n  a\\\r\nb"',
    "x = 0xFF + 0x.8p1 + 1e-5 + .5 + 5. - 1e5 - 1",
    "function f(a, ..., b,) return ...;; end",
    "--[==[ ]] ]==] x = [[\n]] --[ not long\n--= x [",
    "for i = 1, 2 do goto continue do local a end ::continue:: end",
    "while x do if y then break end z = 1 end",
    "repeat local a until a",
    "a.b:c 'x' {1; 2, [3] = 4, five = 5,} (...)",
    "(a).b, c[1] = -not #d ^ -2, function() end",
    "do goto out end ::out::",
]
FAILS_AT = {
    "x = = 1": 1,
    "function f()\n  if x then\nend\n": 3,
    "x = 1\nend": 2,
    'x = 1\ny = "open\nz = 1': 2,
    "\n--[[ open": 2,
    "--==[ title ]==--": 1,
    r'x = "\d"': 1,
    r'x = "\256"': 1,
    "x = 1e5+1": 1,
    "x = 0x": 1,
    "x = 1..2": 1,
    "x += 1": 1,
    "x = a // b": 1,
    "x = a & b": 1,
    "x = !a": 1,
    "x = “a”": 1,
    "local x <const> = 1": 1,
    "for i = 1, 2 do\n  goto continue\n  local a\n  ::continue::\nend": 2,
    "goto nowhere": 1,
    "::a::\n::a::": 2,
    "while x do\n  f(function() break end)\nend": 2,
    "function f()\n  return ...\nend": 2,
    "return 1\nx = 2": 2,
    "f() = 1\n(a) = 1": 1,
    "a:b = 1": 1,
    "#include helpers": 1,
}


def test_the_check_takes_and_refuses_what_moonsharp_does():
    assert {code: find_problem(code) for code in COMPILES} == dict.fromkeys(COMPILES)
    assert {code: (problem := find_problem(code)) and problem.line for code in FAILS_AT} == FAILS_AT


def test_endless_nesting_and_unclosed_text_are_answered():
    for unit in ("(", "{", "[[", "--[=[", '"\\', "x = '", "do "):
        assert find_problem("x = " + unit * 50_000)


@pytest.mark.skipif(not MOONSHARP, reason="needs GAMEMCP_TEST_MOONSHARP")
def test_moonsharp_agrees_also_on_damaged_scripts():
    chance = random.Random(4)
    pieces = re.findall(r"\w+|\s+|.", "\n".join([*COMPILES, *FAILS_AT]))
    samples = [*COMPILES, *FAILS_AT]
    for _ in range(3000):
        words = re.findall(r"\w+|\s+|.", chance.choice([*COMPILES[1:], (HERE / "sandbox.lua").read_text()]))
        words[chance.randrange(len(words))] = chance.choice(["", *pieces])
        samples.append("".join(words))
    assert [code for code in samples if (moonsharp().compiles(code)[0] == "done") != (not find_problem(code))] == []


async def test_what_would_not_load_is_refused_with_its_file_and_line(client, game, tmp_path):
    good = {"Global.-1.lua": "score = 1\nrequire('lib.rules')", "lib/rules.lua": "\n#include more", "lib/more.lua": ""}
    good |= {"Global.-1.xml": '<Text/>\n<Include src="score"/>', "score.xml": "<Text>0</Text>"}
    broken = [
        ("Global.-1.lua", "score = 1\nrequire('lib.rules')\nx = = 1", 3),
        ("lib/more.lua", "\n\n\nif x then", 4),
        ("lib/rules.lua", "#include more\nreturn ...", 2),
        ("score.xml", "<Panel>\n<Text>0</Panel>", 2),
        ("Global.-1.xml", '<Include src="score"/>\n<Text>R&D</Text>', 2),
        ("Global.-1.xml", "\n<Text fontSize=2/>", 2),
        ("Global.-1.xml", '<Include file="score"/>', 1),
        ("Global.-1.xml", '<!DOCTYPE a [<!ENTITY b "c">]>', 1),
    ]
    for file, text, line in broken:
        folder = write(tmp_path / "p", good | {file: text})
        for tool, more in (("tts_preview_push", {}), ("tts_push_scripts", {"force": True})):
            failure = await client.fails(tool, folder=folder, **more)
            assert (failure["code"], failure["file"], failure["line"]) == ("syntax_error", file, line)
    assert game.pushes() == []
    await push(client, scripts=[{"xml": '<?xml version="1.0"?>\n<a:b/><Text>&lt;&#10;</Text>'}])
    assert (await push(client, scripts=[{"lua": "x = = 1"}], checkSyntax=False))["verified"]

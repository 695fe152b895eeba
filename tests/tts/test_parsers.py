"""Properties and seeded fuzzing of everything that reads text which we did not write."""

import contextlib
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamemcp import ToolError
from gamemcp_tts import lua
from gamemcp_tts.locations import locate
from gamemcp_tts.scripts import diffs
from gamemcp_tts.scripts.bundles import bundle, unbundle
from gamemcp_tts.scripts.diffs import diff_lines
from tests.support import eventually
from tests.tts.peers import editor

BODY = st.lists(st.sampled_from(["", "  ", "x = 1", "  é = 2", "end)", "do", "end", "\t<a/>"]), max_size=4).map(
    "\n".join
)


@given(BODY, BODY, BODY, BODY)
def test_lua_comes_apart_as_it_was_put_together_and_lines_map_back(root, module, outer, inner):
    files = {
        "": f'{root}\nlocal m = require "lib.m"\n#include <dir/outer>',
        "lib/m.lua": f"{module}\n  #include !/dir/inner",
        "dir/outer.ttslua": f"#include inner\n{outer}",
        "dir/inner.ttslua": inner,
    }
    text = bundle("lua", files[""], files.get)
    parts = unbundle("lua", text)
    assert parts.files == files
    for number, bundled in enumerate(text.split("\n"), 1):
        if "x = 1" in bundled or "é" in bundled or "<a/>" in bundled:
            path, line = parts.origin(number)
            assert bundled == files[path].split("\n")[line - 1]


@given(BODY, BODY, st.sampled_from(["", "  ", "<b> "]))
def test_xml_comes_apart_as_it_was_put_together(outer, inner, lead):
    files = {
        "": f'{lead}<Include src="ui/a"/><!-- <Include src="gone"/> -->\n<Include src="ui/a"/>',
        "ui/a.xml": f'{outer}\n{lead}<Include src="b.xml"/>',
        "ui/b.xml": inner,
    }
    assert unbundle("xml", bundle("xml", files[""], files.get)).files == files


def test_only_real_requires_are_followed():
    inert = """-- require("a")\n--[==[ ]] require("a") ]==] s = "require('a')" .. [[require "a"]] .. '\\' require "a"'
    t.require("a") prerequire("a") require("a" .. name)"""
    assert bundle("lua", inert, {}.get) == inert
    transpiled = 'local function require(file) end\nreturn require("Global")'
    assert bundle("lua", transpiled, {}.get) == transpiled
    files = {"a.lua": "", "b.lua": "", "c/d.lua": 'require "a"'}
    text = bundle("lua", "require ( 'a' ) require[[b]]\nx=1 ..require\n'c.d'", files.get)
    assert unbundle("lua", text).files.keys() == {"", *files}
    assert unbundle("lua", " \r\n" + text.replace("\n", "\r\n") + "\r\n").files == unbundle("lua", text).files


@pytest.mark.parametrize("width", [1, 10])
def test_includes_that_nest_or_multiply_without_end_are_refused(width):
    def read(path):
        return "" if width > 1 and len(path) > 20 else f'<Include src="x{path}"/>' * width

    with pytest.raises(ToolError, match="32,000,000 characters and includes 32 deep"):
        bundle("xml", '<Include src="x"/>', read)


def test_repetitive_text_costs_no_more_than_its_length():
    for unit in (
        "[[",
        "--[=[",
        '"\\',
        "require(",
        "<!--",
        "<Include src='",
        "<Include a='b' ",
        "\r",
        '\nend)\nr("a", function(require, _LOADED)\n',
        "<!-- include a -->",
        "----#include a\n",
        " ",
    ):
        for kind in ("lua", "xml"):
            assert unbundle(kind, text := "require " + unit * 30_000).files
            assert bundle(kind, text, {}.get, text)


def test_indenting_an_include_counts_towards_the_limit():
    with pytest.raises(ToolError, match="32,000,000 characters"):
        bundle("xml", " " * 10_000 + '<Include src="x"/>', lambda path: "x\n" * 10_000)


def test_a_diff_shows_edits_that_are_far_apart_and_stays_right_when_matching_is_too_costly(monkeypatch):
    lines = [f"x = {number}" for number in range(10_000)]
    edited = ["first", *lines[1:-1], "last"]
    changed = [line for line in diff_lines("a", "\n".join(lines), "\n".join(edited)) if line[0] in "+-"]
    assert changed[2:] == ["-x = 0", "+first", "-x = 9999", "+last"]
    monkeypatch.setattr(diffs._BoundedMatcher, "_left", 100_000)
    edited = [line if number % 2 else "  " + line for number, line in enumerate(lines)]
    diff = list(diff_lines("a", "\n".join(lines), "\n".join(edited)))[2:]
    assert [line[1:] for line in diff if line[0] in " +"] == edited


def test_damaged_bundles_lose_nothing_and_crash_nothing():
    chance = random.Random(5)
    files = {"a.lua": "#include b\nreturn 1", "b.ttslua": "b = 1", "a.xml": "  <Include src='b'/>", "b.xml": "<b/>"}
    samples = {
        "lua": bundle("lua", "require 'a'", files.get),
        "xml": bundle("xml", "<Include src='a'/>\n" * 2, files.get),
    }
    for _ in range(1500):
        kind = chance.choice(list(samples))
        pieces = samples[kind].splitlines(keepends=True)
        for _ in range(chance.randint(1, 3)):
            donor = chance.choice(pieces)
            pieces[chance.randrange(len(pieces))] = chance.choice(["", donor, donor * 2, donor[: len(donor) // 2]])
        text = "".join(pieces)
        editable = unbundle(kind, text).files
        assert unbundle(kind, bundle(kind, editable[""], editable.get, text)).files == editable
        with contextlib.suppress(ToolError):
            bundle(kind, text, files.get)


@given(st.text() | st.text('():,-0123456789 line{}[]"'))
def test_any_error_text_or_answer_can_be_read(text):
    place = locate(text)
    assert place is None or text.endswith(place.text)
    assert lua.Chunk("", "token").answer("token" + text) is None


async def test_nonsense_on_either_port_leaves_the_gateway_serving(client, game):
    chance = random.Random(8)
    junk = [
        None,
        True,
        -1,
        1.5,
        1e99,
        "",
        "<@MCP@>",
        "executeScript:(0,0): \ud800",
        [],
        [[]],
        [{"guid": 1}],
        {},
        {"gameMcp": []},
    ]

    def fields(*names):
        return {name: chance.choice(junk) for name in names if chance.random() < 0.7}

    await client.ok("tts_list_scripts")
    async with editor(game) as peer:
        for _ in range(300):
            kind = chance.choice(["register", "executeLua", "command", "heartbeat", *junk])
            frame = {"type": kind, **fields("clientId", "routeTag", "requestId", "script", "guid", "payload")}
            peer.writer.write(json.dumps(frame).encode() + b"\n" + chance.randbytes(4) + b"\n")
            names = ("message", "error", "guid", "errorMessagePrefix", "customMessage", "returnID", "scriptStates")
            game.say(chance.choice([*range(9), *range(9), *junk]), **fields(*names, "savePath"))
        peer.send(type="register", clientId="last")
        await peer.next(clientId="last")
        await eventually(lambda: not game._outbox)
        assert (await client.ok("tts_list_objects"))["total"] == 7
        assert not peer.closed
    assert "problems" not in await client.ok("games_status")
    assert client.runtime.game("tts").session.bridge.links == 1

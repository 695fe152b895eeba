"""Lua files as users save them."""

from pathlib import Path

import pytest

from gamemcp_gmod.glua.reader import read
from tests.gmod.standin import write


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\r"])
def test_lines_end_where_they_do_for_luajit(line_end):
    facts = read('-- a\nfirst("b\\\nc") // d\nsecond([[\n]])\nthird()'.replace("\n", line_end))
    assert facts.problem is None
    assert [(use.name[0], use.line) for use in facts.globals] == [("first", 2), ("second", 4), ("third", 6)]


async def test_a_fault_that_no_editor_shows_is_named(game_dir, play):
    async with play(switches=["mcp_enable"]) as (_, client):
        file = write(game_dir / "addons/mine/lua/autorun/mine.lua", "\n\xa0\xa0print(1)\n")
        (problem,) = (await client.ok("gmod_check_names", addon="mine"))["problems"]
        assert problem["line"] == 2
        assert "no-break space" in problem["note"]

        file.write_bytes("-- Mine\nprint(1)\n".encode("utf-16"))
        (problem,) = (await client.ok("gmod_check_names", addon="mine"))["problems"]
        assert "UTF-16" in problem["syntax"]
        refusal = await client.fails("gmod_reload", addon="mine")
        assert (refusal["code"], Path(refusal["file"]), refusal["executed"]) == ("syntax_error", file, False)
        assert "UTF-16" in refusal["message"]

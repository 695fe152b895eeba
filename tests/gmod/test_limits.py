"""The stated limits hold as stated, and what is past them costs the game little."""

import pytest

from gamemcp_gmod import reloading
from tests.gmod.standin import write

ALLOCATED_KB = "return collectgarbage('count')"
ARM = "MCP.internal.Dispatch('lua_run', { code = '', wait_until = 'false', async = true }, 'other', function() end)"


@pytest.mark.parametrize("entry", ["list[i] = text", "list[i] = { [text] = 1 }"])
async def test_an_answer_past_the_limit_is_refused_before_the_game_puts_it_together(engine, client, entry):
    engine.lua("text = string.rep('x', 2 ^ 26 + 1) collectgarbage() collectgarbage('stop')")
    before = engine.lua(ALLOCATED_KB)
    error = await client.fails("lua_run_sv", code=f"local list = {{}} for i = 1, 3 do {entry} end return list")
    assert (error["code"], error["message"][:6]) == ("reply_too_large", "It ran")
    assert engine.lua(ALLOCATED_KB) - before < 2**16
    assert (await client.ok("lua_run_sv", code="return 1"))["result"] == 1


async def test_output_is_kept_up_to_its_limit_also_of_one_long_print(client):
    long = await client.ok("lua_run_sv", code="Msg('a', string.rep('x', 1e6)) Msg('more')")
    kept = await client.ok("games_read_result", handle=long["handle"], query="length(console)")
    assert long["preview"].startswith('{"console":"axxx')
    assert str(1_000_000 + len("(more output was left out)")) in str(kept)


async def test_code_for_a_player_may_fill_its_limit_whatever_characters_it_has(client):
    code = ('\tx = "a"\n' * 7000 + "return x").rjust(64_000)
    assert (await client.ok("player_lua_run_sv", code=code))["result"] == "a"
    error = await client.fails("player_lua_run_sv", code=f" {code}")
    assert ("64000 bytes" in error["message"], error["executed"]) == (True, False)


async def test_cancelling_a_job_makes_room_for_another(engine, client):
    # So that none ends by itself, however slow the machine.
    engine.lua("MCP.internal.Await = function(ctx) return ctx.deferred end")
    engine.lua(f"for _ = 1, 1000 do {ARM} end")
    job = {"code": "", "wait_seconds": 1, "async": True}
    assert (await client.fails("lua_run_sv", job))["code"] == "too_many_jobs"
    await client.ok("job_cancel_sv", job_id="mcp_job_7")
    assert (await client.ok("lua_run_sv", job))["status"] == "armed"
    assert (await client.fails("lua_run_sv", job))["code"] == "too_many_jobs"


async def test_a_reload_is_given_time_for_each_of_its_files(play, game_dir, monkeypatch):
    monkeypatch.setattr(reloading, "_RELOAD_SECONDS", 0)
    monkeypatch.setattr(reloading, "_SECONDS_PER_FILE", 10)
    for number in range(5):
        write(game_dir / f"addons/many/lua/autorun/server/file{number}.lua", "runs = (runs or 0) + 1")
    async with play() as (engine, client):
        assert (await client.ok("gmod_reload", addon="many", watch_seconds=0))["clean"]
        assert engine.lua("return runs") == 10

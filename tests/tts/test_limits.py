"""What is past a limit is named as that, and what is below it costs in proportion."""

import json
import tracemalloc
import weakref

import pytest

from gamemcp._base import memory
from gamemcp_tts.link import wire
from gamemcp_tts.saves import cache

LIMIT = 100_000


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(wire, "MAX_MESSAGE_BYTES", LIMIT)


async def assert_refused_for_its_size(client, tool, **arguments):
    error = await client.fails(tool, arguments)
    assert (error["code"], "256 MB" in error["message"]) == ("reply_too_large", True)
    assert (await client.ok("tts_execute_lua", script="return 1"))["returnValue"] == 1


@pytest.mark.parametrize("order", [list, reversed])
async def test_a_return_that_is_too_large(small_limit, game, client, order):
    game.tamper = lambda data: json.dumps(dict(order(json.loads(data).items()))).encode()
    await assert_refused_for_its_size(client, "tts_execute_lua", script=f"return string.rep('x', {3 * LIMIT})")


async def test_scripts_that_are_too_large(small_limit, game, client):
    game.tamper = lambda data: data.replace(b"sides = 6", b"x" * LIMIT)
    await assert_refused_for_its_size(client, "tts_list_scripts")


async def test_a_table_that_is_too_large_to_keep_is_not_reloaded(small_limit, game, client):
    game.tamper = lambda data: data.replace(b"moves one", b"x" * LIMIT) if b"fixtures" in data else data
    await assert_refused_for_its_size(client, "tts_push_scripts", scripts=[{"guid": "-1", "lua": "x = 1"}], force=True)
    assert game.pushes() == []


@pytest.mark.parametrize("text", ["x" * LIMIT, "é" * (LIMIT // 4)], ids=["from the game", "once it is escaped"])
async def test_a_return_that_is_too_large_behind_a_gateway(small_limit, game, client, serve, text):
    await client.ok("tts_list_players")
    game.tamper = lambda data: data.replace(b"TEXT", text.encode())
    async with serve() as second:
        await assert_refused_for_its_size(second, "tts_execute_lua", script="return 'TEXT'")


def test_one_emoji_does_not_multiply_what_a_message_takes():
    message = {"savePath": "🎲", "scriptStates": [{"script": "x" * 10_000}] * 200}
    data = bytearray(json.dumps(message, ensure_ascii=False).encode())
    tracemalloc.start()
    try:
        assert wire.decode(data) == message
        assert tracemalloc.get_traced_memory()[1] < 3 * len(data)
    finally:
        tracemalloc.stop()


def test_earlier_saves_are_let_go_for_a_large_one_which_is_then_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "LARGE_BYTES", 1000)
    monkeypatch.setattr(cache.files.Stamp, "settled", True)
    small, large = tmp_path / "small.json", tmp_path / "large.json"
    small.write_bytes(b'{"ObjectStates": []}')
    large.write_bytes(small.read_bytes().ljust(1001))
    saves = cache.SaveCache()
    earlier = weakref.ref(saves.get(small))
    assert saves.get(small) is earlier()
    assert saves.get(large) is saves.get(large)
    assert earlier() is None


async def test_a_save_that_memory_cannot_hold_is_refused_before_it_is_parsed(client, tmp_path, monkeypatch):
    (save := tmp_path / "large.json").write_bytes(b'{"ObjectStates": []}')
    monkeypatch.setattr(memory, "_LARGE_BYTES", 0)
    with monkeypatch.context() as patch:
        patch.setattr(memory, "_OBJECT_BYTES", 2**57)
        patch.setattr(memory, "_PIECE_BYTES", 2**56)
        error = await client.fails("tts_save_diff", before=str(save), after=str(save))
    assert (error["code"], "large.json needs about" in error["message"]) == ("out_of_memory", True)
    assert (await client.ok("tts_save_diff", before=str(save), after=str(save)))["total"] == 0

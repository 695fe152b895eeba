import random
import socket
from collections import Counter
from contextlib import suppress

import anyio
import pytest

from gamemcp import Game, JsonLinesBridge, NextAction, ToolError
from gamemcp.testing import FakeGame, connect
from tests.core.test_discovery import plugin_of
from tests.support import eventually, free_port


async def slow(value, seconds=0):
    await anyio.sleep(seconds)
    return value


def ask(method, timeout=30, **params):
    return {"tool": "chess_ask", "arguments": {"method": method, "params": params}, "timeout": timeout}


async def test_answers_find_their_calls_in_any_order(serve):
    async with FakeGame({"slow": slow}) as game, serve(settings={"chess.port": game.port}) as client:
        answers = []

        async def call(value):
            answers.append(
                (value, await client.ok("games_call_tool", ask("slow", value=value, seconds=1 - value / 10)))
            )

        async with anyio.create_task_group() as group:
            for value in range(10):
                group.start_soon(call, value)
        assert sorted(answers) == [(value, value) for value in range(10)]
        await game.emit("error", "check", square="e1")
        assert (await client.ok("games_events", gameId="chess", wait=30))["events"][0]["square"] == "e1"


async def test_a_closed_game_fails_at_once_and_is_found_when_it_starts(serve):
    port = free_port()
    async with serve(settings={"chess.port": port}) as client:
        error = await client.fails("games_call_tool", ask("slow", value=1))
        assert (error["code"], error["executed"]) == ("not_connected", False)
        assert (await client.ok("games_status", gameId="chess"))["status"] == "disconnected"
        async with FakeGame({"slow": slow}, port=port):
            assert await client.ok("games_call_tool", ask("slow", value=1)) == 1
            assert (await client.ok("games_status", gameId="chess"))["status"] == "connected"


async def test_an_open_port_is_not_a_connected_game(home):
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as mute:
        bridge = JsonLinesBridge(mute.extra(anyio.abc.SocketAttribute.local_port), connect_timeout=0.2)
        async with connect(home, plugins={"mute": plugin_of([Game("mute", bridge=bridge)])}) as client:
            assert "no answer" in (await client.ok("games_status", gameId="mute"))["detail"]


async def test_a_wrong_token_is_reported(home):
    async with FakeGame({}, token="right") as game:
        plugin = plugin_of([Game("locked", bridge=JsonLinesBridge(game.port, token="wrong"))])
        async with connect(home, plugins={"locked": plugin}) as client:
            assert (await client.fails("games_connect", gameId="locked"))["code"] == "bad_token"


async def test_a_call_that_times_out_may_have_run_and_the_game_is_told(serve):
    async with FakeGame({"slow": slow}) as game, serve(settings={"chess.port": game.port}) as client:
        await client.ok("games_connect", gameId="chess")
        error = await client.fails("games_call_tool", ask("slow", timeout=1, value=1, seconds=60))
        assert (error["code"], error["executed"]) == ("timeout", "unknown")
        await eventually(lambda: game.cancelled)
        assert len(game.requests) == 1


@pytest.mark.parametrize("garbage", [b"\xff\xfe\n", b"[1]\n", b'{"id": "x"}\n', b"[" * 100_000 + b"\n"], ids=len)
async def test_garbage_drops_the_link_and_nothing_else(serve, garbage):
    async def garble():
        await game.send_raw(garbage)

    async with FakeGame({"garble": garble, "slow": slow}) as game, serve(settings={"chess.port": game.port}) as client:
        assert (await client.fails("games_call_tool", ask("garble")))["code"] == "protocol_error"
        assert await client.ok("games_call_tool", ask("slow", value=1)) == 1


async def test_a_link_that_reconnects_by_itself_brings_events_again(home):
    async with FakeGame({}) as game:
        bridge = JsonLinesBridge(game.port, auto_reconnect=True)
        async with connect(home, plugins={"sim": plugin_of([Game("sim", bridge=bridge)])}) as client:
            await client.ok("games_connect", gameId="sim")
            await game.disconnect()
            await eventually(lambda: bridge.last_error and bridge.state == "connected")
            await game.emit("print", "back")
            assert (await client.ok("games_events", gameId="sim", wait=30))["events"][0]["text"] == "back"


async def test_a_game_that_stops_as_it_is_dialled_leaves_no_connection_hanging():
    async with FakeGame({}) as game:
        await anyio.wait_all_tasks_blocked()
        caller = socket.create_connection(("127.0.0.1", game.port), timeout=30)
        # The loop now learns of the connection in the same turn in which the game stops.
        await anyio.lowlevel.checkpoint()
    with caller, suppress(ConnectionError):
        assert await anyio.to_thread.run_sync(caller.recv, 1) == b""


async def test_a_thousand_calls_under_faults(serve):
    """No answer goes astray, nothing runs twice, and what is said not to have run did not."""
    chance, ran, outcomes, port = random.Random(7), Counter(), {}, free_port()

    async def move(number, fault):
        ran[number] += 1
        if fault == "drop":
            await game.disconnect()
        elif fault == "garble":
            await game.send_raw(chance.randbytes(30) + b"?\n")
        elif fault == "stall":
            await anyio.sleep(60)
        elif fault == "refuse":
            raise ToolError("illegal", "No.")
        return number

    async def call(number, fault):
        arguments = ask("move", timeout=0.3 if fault == "stall" else 30, number=number, fault=fault)
        outcomes[number] = await client.call("games_call_tool", arguments)

    async with serve(settings={"chess.port": port}) as client:
        for life in range(10):
            async with anyio.create_task_group() as calls, FakeGame({"move": move}, port=port) as game:
                await call(life * 100, None)
                assert outcomes[life * 100].value == life * 100
                for number in range(life * 100 + 1, life * 100 + 100):
                    fault = chance.choices([None, "drop", "garble", "stall", "refuse"], [90, 2, 2, 2, 4])[0]
                    calls.start_soon(call, number, fault)
                    await anyio.sleep(chance.choice([0, 0.002]))
            await eventually(lambda: client.runtime.game("chess").wiring.bridges[0].state == "disconnected")
    assert len(outcomes) == 1000
    assert max(ran.values()) == 1
    for number, reply in outcomes.items():
        if not reply.is_error:
            assert reply.value == number
        else:
            assert reply.value["code"] != "internal_error"
            assert reply.value.get("executed") is not False or number not in ran


async def test_a_games_refusal_keeps_its_next_actions(serve):
    def move():
        raise ToolError("in_check", "Mind the king.", next_actions=[NextAction("chess_hint", "Ask.", {"script": ""})])

    async with FakeGame({"move": move}) as game, serve(settings={"chess.port": game.port}) as client:
        (action,) = (await client.fails("chess_ask", method="move"))["nextActions"]
    assert action == {"tool": "chess_hint", "arguments": {"script": ""}, "reason": "Ask."}

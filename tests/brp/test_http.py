"""Our HTTP connection, against a server that sends just what a test says."""

from contextlib import asynccontextmanager

import anyio
import pytest
from anyio.abc import SocketAttribute

from gamemcp import Endpoint
from gamemcp_brp import http
from tests.support import eventually


@asynccontextmanager
async def listening():
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as listener:
        yield Endpoint("127.0.0.1", listener.extra(SocketAttribute.local_port)), listener.listeners[0]


async def answered(link, game, answer):
    async with anyio.create_task_group() as group:
        group.start_soon(link.send, b"{}")
        await game.receive()
        await game.send(b"HTTP/1.1 200 OK\r\n" + answer)


async def test_messages_that_come_while_the_reader_is_busy_are_all_read():
    async with listening() as (endpoint, listener), http.connection(endpoint) as link:
        async with await listener.accept() as game:
            await answered(link, game, b"\r\ndata:1\n")
            messages = link.messages()
            assert await anext(messages) == b"1"
            await game.send(b"data:2\ndata:3\n")
        await anyio.sleep(0.05)
        assert [await anext(messages), await anext(messages)] == [b"2", b"3"]
        with pytest.raises(anyio.EndOfStream):
            await anext(messages)


async def test_a_kept_connection_that_the_game_has_closed_is_not_used_again():
    async with listening() as (endpoint, listener):
        pool = http.Pool(endpoint)
        first = await pool.take()
        async with await listener.accept() as game:
            await answered(first, game, b"Content-Length: 2\r\n\r\n{}")
            assert await first.body() == b"{}"
            pool.give_back(first)
            assert await pool.take() is first
            pool.give_back(first)
        await eventually(lambda: not first.is_reusable)
        second = await pool.take()
        second.close()
        assert second is not first


async def test_a_kept_connection_that_is_not_needed_again_is_closed(monkeypatch):
    monkeypatch.setattr(http, "IDLE_SECONDS", 0.05)
    async with listening() as (endpoint, listener):
        pool = http.Pool(endpoint)
        spare = await pool.take()
        async with await listener.accept() as game:
            await answered(spare, game, b"Content-Length: 2\r\n\r\n{}")
            await spare.body()
            pool.give_back(spare)
            assert await pool.take() is spare
            await anyio.sleep(0.1)
            assert spare.is_reusable
            pool.give_back(spare)
            with anyio.fail_after(10), pytest.raises((anyio.EndOfStream, anyio.BrokenResourceError)):
                await game.receive()

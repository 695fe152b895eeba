"""On Windows a port that does not answer at once counts as closed."""

import socket
import time
from types import SimpleNamespace

import anyio

from gamemcp_tts.link import wire


async def test_a_pause_of_our_own_process_is_not_taken_for_a_closed_port(monkeypatch):
    connect, pauses = anyio.connect_tcp, [0.7]

    async def connect_after_a_pause(host, port):
        if pauses:
            time.sleep(pauses.pop())
        return await connect(host, port)

    monkeypatch.setattr(wire, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(anyio, "connect_tcp", connect_after_a_pause)
    with socket.create_server(("127.0.0.1", 0)) as game:
        async with await wire.dial(*game.getsockname()) as stream:
            assert stream.extra(anyio.abc.SocketAttribute.remote_address) == game.getsockname()

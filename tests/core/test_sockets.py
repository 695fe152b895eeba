import socket
import struct
import sys

import anyio
from anyio.abc import SocketAttribute

from gamemcp.sockets import serve_connections

# Closing with this option resets the connection.
NO_LINGER = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)


async def echo_once(stream):
    await stream.send(await stream.receive())


async def test_a_peer_that_resets_or_stays_silent_holds_up_no_other():
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as listener, anyio.create_task_group() as group:
        address = listener.extra(SocketAttribute.local_address)
        with socket.create_connection(address) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, NO_LINGER)
        group.start_soon(serve_connections, listener, echo_once)
        async with await anyio.connect_tcp(*address), await anyio.connect_tcp(*address) as peer:
            await peer.send(b"?")
            assert [data async for data in peer] == [b"?"]
            group.cancel_scope.cancel()

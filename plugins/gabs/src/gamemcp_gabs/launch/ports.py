"""Choosing the loopback port that a game's bridge is told to listen on."""

import itertools
import random
import socket
from collections.abc import Iterable

from gamemcp_gabs import system

LOOPBACK = "127.0.0.1"


def dial_seconds() -> float:
    """Loopback accepts at once, but Windows takes two seconds to admit that nothing listens."""
    return 0.4 if system.NAME == "windows" else 5.0


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def has_listener(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), dial_seconds()).close()
    except OSError:
        return False
    return True


def pick(ranges: Iterable[range], avoid: set[int]) -> int | None:
    """A free port from the first range that has one, at a random place so that two servers seldom collide."""
    for ports in ranges:
        offset = random.randrange(len(ports))
        for port in itertools.chain(ports[offset:], ports[:offset]):
            if port not in avoid and is_free(port):
                return port
    return None

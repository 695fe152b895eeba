"""One client's connection to the game."""

import contextlib
import queue
import socket
import threading
from collections.abc import Iterator

from ._wire import FrameError, FrameReader, Message

MAX_UNSENT_FRAMES = 10_000


class Peer:
    """Writes from a thread of its own, so that a client that stops reading never holds up the game."""

    def __init__(self, connection: socket.socket) -> None:
        self.authenticated = False
        self.channels: set[str] = set()
        self._connection = connection
        self._unsent: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=self._write, name="gabp-write", daemon=True).start()

    def messages(self) -> Iterator[Message]:
        """What the client sends, until it leaves or sends something that is not GABP."""
        reader = FrameReader()
        with contextlib.suppress(OSError, FrameError):
            while data := self._connection.recv(65536):
                yield from reader.feed(data)

    def send(self, frame: bytes) -> None:
        if self._unsent.qsize() < MAX_UNSENT_FRAMES:
            self._unsent.put(frame)
        else:
            self._shut_down()

    def close(self) -> None:
        """Hang up once what was sent has been written."""
        self._unsent.put(None)

    def _write(self) -> None:
        with contextlib.suppress(OSError):
            while (frame := self._unsent.get()) is not None:
                self._connection.sendall(frame)
        self._shut_down()
        self._connection.close()

    def _shut_down(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

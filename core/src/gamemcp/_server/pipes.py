"""Bytes over stdin and stdout. The SDK's streams hop to a worker thread three times a call: half its cost."""

import asyncio
import os
import queue
import stat
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import anyio

_CHUNK_BYTES = 256 * 1024
_CHUNKS_AHEAD = 4
_FLUSH_SECONDS = 2.0


class Pipes(Protocol):
    async def read(self) -> bytes:
        """The next bytes, or none once the client has closed its end."""

    def write(self, data: bytes) -> None:
        """Queue bytes without waiting, so that a cancelled sender never leaves half a message."""


def can_poll(source: int, sink: int) -> bool:
    if sys.platform == "win32":
        return False
    streams = [os.fstat(source), os.fstat(sink)]
    # Non-blocking mode is shared by all descriptors of one stream, and writers of stderr do not expect it.
    if any(os.path.samestat(stream, os.fstat(2)) for stream in streams):
        return False
    return all(stat.S_ISFIFO(stream.st_mode) or stat.S_ISSOCK(stream.st_mode) for stream in streams)


@asynccontextmanager
async def open_pipes(source: int, sink: int) -> AsyncIterator[Pipes]:
    if can_poll(source, sink):
        polled = _PolledPipes(source, sink)
        async with anyio.create_task_group() as group:
            group.start_soon(polled.write_backlog)
            yield polled
            with anyio.move_on_after(_FLUSH_SECONDS):
                await polled.drained.wait()
            group.cancel_scope.cancel()
    else:
        threaded = _ThreadedPipes(source, sink)
        with threaded.chunks, threaded.incoming:
            try:
                yield threaded
            finally:
                threaded.finish()


class _PolledPipes:
    def __init__(self, source: int, sink: int) -> None:
        self._source, self._sink = source, sink
        os.set_blocking(source, False)
        os.set_blocking(sink, False)
        self._backlog = bytearray()
        self._backed_up = anyio.Event()
        self.drained = anyio.Event()
        self.drained.set()

    async def read(self) -> bytes:
        # A client that does not read its answers must not make them pile up here.
        if self._backlog:
            await self.drained.wait()
        while True:
            await anyio.wait_readable(self._source)
            try:
                return os.read(self._source, _CHUNK_BYTES)
            except BlockingIOError:
                continue
            except OSError:
                return b""

    def write(self, data: bytes) -> None:
        if self._backlog:
            self._backlog += data
        elif (written := self._write_some(data)) < len(data):
            self._backlog += data[written:]
            self.drained = anyio.Event()
            self._backed_up.set()

    async def write_backlog(self) -> None:
        while True:
            await self._backed_up.wait()
            while self._backlog:
                await anyio.wait_writable(self._sink)
                del self._backlog[: self._write_some(self._backlog)]
            self._backed_up = anyio.Event()
            self.drained.set()

    def _write_some(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._sink, data)
        except BlockingIOError:
            return 0
        except OSError:
            # The client has gone, and the end of stdin will end the server.
            return len(data)


class _ThreadedPipes:
    """For Windows, terminals and files, which cannot be polled."""

    def __init__(self, source: int, sink: int) -> None:
        self.incoming, self.chunks = anyio.create_memory_object_stream[bytes](_CHUNKS_AHEAD)
        self._room = threading.Semaphore(_CHUNKS_AHEAD)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read_all, args=(source, loop), name="stdin", daemon=True).start()
        self._writer = threading.Thread(target=self._write_all, args=(sink,), name="stdout", daemon=True)
        self._writer.start()

    async def read(self) -> bytes:
        chunk = await self.chunks.receive()
        self._room.release()
        return chunk

    def write(self, data: bytes) -> None:
        self._outgoing.put(data)

    def finish(self) -> None:
        self._outgoing.put(None)
        self._writer.join(_FLUSH_SECONDS)

    def _read_all(self, source: int, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while self._room.acquire():
                chunk = b""
                with suppress(OSError):
                    chunk = os.read(source, _CHUNK_BYTES)
                # anyio.from_thread would wake this thread with a result, just when the loop needs the interpreter.
                loop.call_soon_threadsafe(self._deliver, chunk)
                if not chunk:
                    return

    def _deliver(self, chunk: bytes) -> None:
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            self.incoming.send_nowait(chunk)

    def _write_all(self, sink: int) -> None:
        with suppress(OSError), open(sink, "wb", closefd=False) as stream:
            while (data := self._outgoing.get()) is not None:
                stream.write(data)
                if self._outgoing.empty():
                    stream.flush()

"""Runs a server on its transport until the client leaves or a signal arrives."""

import gc
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp.server import Server

from gamemcp._base.folders import Folders
from gamemcp._base.logging import get_logger
from gamemcp._base.settings import CoreSettings, SettingSources
from gamemcp._base.standard_streams import take_stdin
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import open_runtime
from gamemcp._server.handlers import make_server
from gamemcp._server.stdio import serve_stdio


async def serve(options: Options, address: tuple[str, int] | None, stdout: int, *, no_token: bool) -> None:
    stdin = take_stdin()
    async with _stop_signal() as stop, open_runtime(options) as runtime:
        server = await make_server(runtime)
        for problem in runtime.server.problems():
            get_logger().warning(problem["problem"], subject=problem["subject"])
        _resume_collection()
        if address is None:
            await _until(stop, server, stdin, stdout)
        else:
            from gamemcp._server.http import serve_http

            await serve_http(server, runtime, *address, stop, no_token=no_token)


async def relay(url: str, stdout: int) -> None:
    from gamemcp._server.relay import open_relay

    stdin = take_stdin()
    settings = SettingSources(Folders.find().config_file, {}, must_exist=False).read(CoreSettings)
    token = settings.http_token.get_secret_value() if settings.http_token else None
    _resume_collection()
    async with _stop_signal() as stop, open_relay(url, token) as server:
        await _until(stop, server, stdin, stdout)


def _resume_collection() -> None:
    """Undo the pause of `main`. What was imported lives for good, so later collections need not look at it."""
    gc.freeze()
    gc.enable()


async def _until(stop: anyio.Event, server: Server[Any], stdin: int, stdout: int) -> None:
    async def run() -> None:
        await serve_stdio(server, stdin, stdout)
        stop.set()

    async with anyio.create_task_group() as group:
        group.start_soon(run)
        await stop.wait()
        group.cancel_scope.cancel()


@asynccontextmanager
async def _stop_signal() -> AsyncIterator[anyio.Event]:
    stop = anyio.Event()

    async def watch() -> None:
        # On Windows the event loop takes no signal handlers: Ctrl+C cancels the main task instead.
        if sys.platform != "win32":
            with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
                async for _ in signals:
                    stop.set()

    async with anyio.create_task_group() as group:
        group.start_soon(watch)
        yield stop
        group.cancel_scope.cancel()

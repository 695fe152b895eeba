"""Background work that cannot take the server down."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import anyio
import anyio.from_thread
from anyio.abc import TaskGroup

T = TypeVar("T")


def on_event_loop(function: Callable[[], T]) -> T:
    """Call it on the event loop, from there or from the thread of a plain handler."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return anyio.from_thread.run_sync(function)
    return function()


async def in_daemon_thread(function: Callable[..., T], *args: Any) -> T:
    """Run blocking work that may never return, such as a download, in a thread that does not delay the exit."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(function(*args))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not outcome.done():
        await anyio.sleep(0.01)
    return outcome.result()


class TaskOwner:
    """Runs tasks in the server's task group, reports their failures, and cancels them together."""

    def __init__(self, group: TaskGroup, on_failure: Callable[[BaseException], None]) -> None:
        self._group = group
        self._on_failure = on_failure
        self._scopes: set[anyio.CancelScope] = set()

    def spawn(self, work: Callable[..., Awaitable[Any]], *args: Any) -> None:
        scope = anyio.CancelScope()
        self._scopes.add(scope)
        self._group.start_soon(self._run, scope, work, args)

    def cancel(self) -> None:
        for scope in self._scopes:
            scope.cancel()

    async def _run(self, scope: anyio.CancelScope, work: Callable[..., Awaitable[Any]], args: tuple[Any, ...]) -> None:
        try:
            with scope:
                await work(*args)
        except (Exception, SystemExit) as error:
            self._on_failure(error)
        finally:
            self._scopes.discard(scope)

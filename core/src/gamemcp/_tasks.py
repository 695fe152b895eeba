"""Background work that cannot take the server down."""

from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from anyio.abc import TaskGroup


class TaskOwner:
    """Runs tasks in the server's task group, reports their failures, and cancels them together."""

    def __init__(self, group: TaskGroup, on_failure: Callable[[Exception], None]) -> None:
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
        except Exception as error:
            self._on_failure(error)
        finally:
            self._scopes.discard(scope)

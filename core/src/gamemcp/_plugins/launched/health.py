"""Telling a stalled game from one that is slow at a single request."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from gamemcp._base.errors import ToolError
from gamemcp._transport.bridge import Bridge

# Windows takes two seconds to say that nothing listens on a port.
_PROBE_SECONDS = 3.0
_PATIENCE_SECONDS = 1.0


class Health:
    """Asks the game whether it answers: when told to, and while a request is kept waiting.

    By the time a request has timed out, its call has no time left to ask.

    Attributes:
        stalled: Whether the latest question met silence, with no answer since.
    """

    def __init__(self, bridge: Bridge) -> None:
        self.stalled = False
        self._bridge = bridge
        self._waiting = 0
        self._answers = 0
        self._watching = False

    async def probe(self) -> ToolError | None:
        """Why the game does not answer now. None if it does."""
        seconds = min(_PROBE_SECONDS, self._bridge.connect_timeout * 0.9)
        hurried = anyio.current_effective_deadline() < anyio.current_time() + seconds
        with anyio.move_on_after(seconds):
            # An attempt to connect that began earlier may time out under us, which looks like a refusal.
            joins_an_attempt = self._bridge.state == "connecting"
            problem = await self._ask()
            if problem is not None and joins_an_attempt:
                problem = await self._ask()
            if problem is None or problem.code != "timeout":
                self.stalled = False
                return problem
        # Silence until a caller's own near deadline proves nothing.
        self.stalled |= not hurried
        return ToolError("timeout", f"{self._bridge.game.name} does not answer.", cause="game")

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Around a request."""
        self._waiting += 1
        if not self._watching:
            self._watching = True
            self._bridge.game.spawn(self._watch)
        try:
            yield
        finally:
            self._waiting -= 1
        self._answers += 1
        self.stalled = False

    async def _ask(self) -> ToolError | None:
        try:
            await self._bridge.check()
        except ToolError as error:
            # The cause alone: the caller made no request that may have run.
            cause = self._bridge.last_error
            return cause if cause is not None and cause.code == error.code else error
        return None

    async def _watch(self) -> None:
        try:
            while self._waiting:
                answers = self._answers
                await anyio.sleep(_PATIENCE_SECONDS)
                if self._waiting and self._answers == answers:
                    await self.probe()
        finally:
            self._watching = False

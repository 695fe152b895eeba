"""What a handler knows about the call that it serves."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from gamemcp import files
from gamemcp._game import Game

if TYPE_CHECKING:
    from gamemcp._jobs import Job
    from gamemcp._results import Result
    from gamemcp._runtime import Runtime

G_co = TypeVar("G_co", bound=Game, covariant=True)
Source = Literal["mcp", "cli"]
ProgressSink = Callable[[float, float | None, str | None], Awaitable[None]]


@dataclass
class Call:
    """What an outermost call shares with the calls that it makes."""

    source: Source
    on_progress: ProgressSink | None = None
    progress: dict[str, Any] | None = None
    asked_wait: float = 0.0
    # Whose waiting events ride on the result. A dict, to keep their order.
    games: dict[Game, None] = field(default_factory=dict)


class Context(Generic[G_co]):
    """Passed to a handler as `ctx`. Annotate it as `Context[YourGame]`.

    Attributes:
        game: The game that the tool belongs to.
        tool_name: The name that the tool is served under.
    """

    def __init__(self, runtime: Runtime, game: G_co, tool_name: str, call: Call, depth: int = 0) -> None:
        self.game = game
        self.tool_name = tool_name
        self._runtime = runtime
        self._call = call
        self._depth = depth

    @property
    def source(self) -> Source:
        """`mcp`, or `cli` when the process ends with the command."""
        return self._call.source

    async def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Tell the client, or whoever looks at the job, how far the call has come. `done` should only grow."""
        self._call.progress = {"done": done, "total": total, "message": message}
        if self._call.on_progress is not None:
            await self._call.on_progress(done, total, message)

    def allowed(self, capability: str) -> bool:
        """Whether one of the game's capabilities, by its short name, is granted."""
        return self._runtime._grants.allows(f"{self.game.id}.{capability}")

    def require(self, capability: str, why: str = "") -> None:
        """Refuse the call unless the capability is granted: for needs that depend on an argument's value.

        Args:
            why: What needs it, as the subject of a sentence: "Spawning an object with a script".
        """
        self._runtime._grants.require(self.game, capability, why or self.tool_name)

    def readable(self, path: str | Path) -> Path:
        """A path that the caller asked us to read, made absolute. It need not exist.

        A relative path is in the first of `host.read_folders` that has it, or else in the workspace.
        """
        given = files.caller_path(path)
        places = [folder / given for folder in self.game.host.read_folders]
        return Path(os.path.realpath(next(filter(os.path.exists, places), places[0])))

    @asynccontextmanager
    async def replacing(
        self, paths: Iterable[str | Path], *, overwrite: bool = False, origin: str = ""
    ) -> AsyncIterator[list[Path]]:
        """Write files inside this block. Gives those that exist already: name them in the result, as `replaced`.

        Each path must be `writable`. Without `overwrite`, one that exists is refused with `file_exists`, unless it was
        last written in such a block, with the same `origin`, and has not changed since.

        Args:
            origin: What the files are made from, such as a world's id, so that one's export never replaces another's.
        """
        targets = [self.writable(path) for path in paths]
        written, in_thread = self._runtime._written_files, self.game.host.in_thread
        yield await in_thread(lambda: written.check(targets, origin, overwrite=overwrite))
        await in_thread(written.record, targets, origin)

    def writable(self, path: str | Path) -> Path:
        """Check a path that the caller asked us to write, and give it absolute, with links resolved.

        A relative path is in the workspace. Outside it, the game's `write` capability is needed. game-mcp's own
        config, grants, logs and code are always refused, and so is everything under `--read-only`.
        """
        return self._runtime._write_guard.check(self.game, path)

    async def call(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Result:
        """Call another tool, through every gate that a direct call passes. A failure is returned, not raised."""
        return await self._runtime._dispatcher.call(name, arguments, self._call, timeout=timeout, depth=self._depth + 1)

    def start_job(self, work: Callable[[Context[G_co]], Awaitable[Any]], *, timeout: float) -> Job:
        """Carry on in the background, for at most `timeout` seconds. `work` is like a handler with only a context."""
        return self._runtime._dispatcher.start_work(self, work, timeout)

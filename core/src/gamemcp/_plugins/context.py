"""What a handler knows about the call that it serves."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import anyio

from gamemcp._base.errors import sole_exception
from gamemcp._base.logging import get_logger
from gamemcp._base.results import Result, failure
from gamemcp._base.tasks import on_event_loop
from gamemcp._capabilities.grants import Grantee, Grants
from gamemcp._capabilities.paths import Paths
from gamemcp._capabilities.written_files import WrittenFiles
from gamemcp._jobs.call import Call, Source
from gamemcp._jobs.jobs import Job, Jobs
from gamemcp._plugins.guard import as_tool_error, overran
from gamemcp._plugins.host import Host
from gamemcp._registry.catalogue import Entry


class Hosted(Grantee, Protocol):
    """What a context needs of its game."""

    host: Host[Any]


G_co = TypeVar("G_co", bound=Hosted, covariant=True)
G = TypeVar("G", bound=Hosted)


@dataclass(frozen=True)
class Services:
    """The parts of the core that a context works with. `dispatch` is the dispatcher's `call`."""

    grants: Grants
    paths: Paths
    written_files: WrittenFiles
    jobs: Jobs
    dispatch: Callable[..., Awaitable[Result]]


class Context(Generic[G_co]):
    """Passed to a handler as `ctx`. Annotate it as `Context[YourGame]`.

    Attributes:
        game: The game that the tool belongs to.
        tool_name: The name that the tool is served under.
        paths_read: What `readable` has given so far. A saved scenario takes those in the workspace along.
    """

    def __init__(self, services: Services, game: G_co, tool_name: str, call: Call, depth: int) -> None:
        self.game = game
        self.tool_name = tool_name
        self.paths_read: list[Path] = []
        self._services = services
        self._call = call
        self._depth = depth

    @property
    def source(self) -> Source:
        """`mcp`, or `cli` when the process ends with the command."""
        return self._call.source

    async def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Tell the client, or whoever looks at the job, how far the call has come. `done` should only grow."""
        message = message and self.game.host.secrets.mask(message)
        self._call.progress = {"done": done, "total": total, "message": message}
        if self._call.on_progress is not None:
            await self._call.on_progress(done, total, message)

    def allowed(self, capability: str) -> bool:
        """Whether one of the game's capabilities, by its short name, is granted."""
        return self._services.grants.allows(f"{self.game.id}.{capability}")

    def require(self, capability: str, why: str = "") -> None:
        """Refuse the call unless the capability is granted: for needs that depend on an argument's value.

        Args:
            why: What needs it, as the subject of a sentence: "Spawning an object with a script".
        """
        self._services.grants.require(self.game, capability, why or self.tool_name)

    def readable(self, path: str | Path) -> Path:
        """A path that the caller asked us to read, made absolute, with links resolved. It need not exist.

        A relative path is in the first of `host.read_folders` that has it, or else in the workspace.
        """
        self.paths_read.append(self._services.paths.readable(path))
        return self.paths_read[-1]

    def writable(self, path: str | Path) -> Path:
        """Check a path that the caller asked us to write, and give it absolute, with links resolved.

        A relative path is in the workspace. Outside it, the game's `write` capability is needed. game-mcp's own
        config, grants, logs and code are always refused, and so is everything under `--read-only`.
        """
        return self._services.paths.writable(self.game, path)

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
        written, in_thread = self._services.written_files, self.game.host.in_thread
        yield await in_thread(lambda: written.check(targets, origin, overwrite=overwrite))
        await in_thread(written.record, targets, origin)

    def for_game(self, game: G) -> "Context[G]":
        """The same call, acting on another game, whose events then ride on the result. Refused if it is blocked."""
        self._services.grants.require_unblocked(game)
        self._call.games[game] = None
        return Context(self._services, game, self.tool_name, self._call, self._depth)

    async def call(
        self, name: str | Entry[Any], arguments: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Result:
        """Call another tool, through every gate that a direct call passes. A failure is returned, not raised."""
        return await self._services.dispatch(name, arguments, self._call, timeout=timeout, depth=self._depth + 1)

    def start_job(self, work: Callable[["Context[G_co]"], Any], *, timeout: float, name: str | None = None) -> Job:
        """Carry on in the background, for at most `timeout` seconds. `work` is like a handler with only a context.

        Args:
            name: What `job_list` calls it, if not by this tool's name.
        """
        title = name or self.tool_name
        call = Call(self.source, games={self.game: None})
        context = Context(self._services, self.game, self.tool_name, call, self._depth)

        async def begin() -> Any:
            # A lambda may give a coroutine, and a plain function may block.
            is_async = inspect.iscoroutinefunction(work)
            answer = work(context) if is_async else await self.game.host.in_thread(work, context)
            return await answer if inspect.isawaitable(answer) else answer

        return on_event_loop(lambda: self._services.jobs.start(title, call, lambda: run_handler(title, begin, timeout)))


async def run_handler(
    name: str, handler: Callable[[], Awaitable[Any]], seconds: float, *, read_only: bool = False
) -> Result:
    """The result of a tool's work, whatever becomes of it."""
    try:
        with anyio.move_on_after(seconds):
            answer = await handler()
            return answer if isinstance(answer, Result) else Result(answer)
    except (Exception, SystemExit) as error:
        return as_failure(name, error)
    return failure(overran(name, seconds, read_only=read_only))


def as_failure(name: str, caught: BaseException) -> Result:
    error = as_tool_error(name, caught)
    if error.code == "internal_error" and error is not sole_exception(caught):
        get_logger().error("tool crashed", tool=name, exc_info=caught)
    return failure(error)

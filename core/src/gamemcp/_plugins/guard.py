"""The one guard around plugin code: what raises, hangs or returns nonsense costs only its own plugin."""

import inspect
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import Any

import anyio
import anyio.to_thread

from gamemcp._base.errors import NextAction, ToolError, describe, sole_exception
from gamemcp._base.logging import get_logger

SECONDS = 5.0
# Plain code gets this long with the event loop held still, so that it need not be written for threads.
_EXCLUSIVE_SECONDS = 0.1

Returns = Callable[[Any], Any]
"""Gives an answer in its plain form, or raises TypeError."""


def anything(answer: Any) -> Any:
    return answer


def one(*kinds: Any) -> Returns:
    """An answer of one of these types. `None` may be among them."""

    def check(answer: Any) -> Any:
        if not any(answer is None if kind is None else isinstance(answer, kind) for kind in kinds):
            names = " or ".join("None" if kind is None else kind.__name__ for kind in kinds)
            raise TypeError(f"expected {names}, got {type(answer).__name__}")
        return answer

    return check


def several(kind: type) -> Returns:
    """Any number of these, as a list."""

    def check(answer: Any) -> list[Any]:
        if isinstance(answer, str) or not isinstance(answer, Iterable | None):
            raise TypeError(f"expected a list of {kind.__name__}, got {type(answer).__name__}")
        return list(map(one(kind), answer or ()))

    return check


class Guard:
    """Calls plugins' hooks and overrides, each with a deadline.

    Attributes:
        problems: The latest trouble with each subject, for `games_status`.
    """

    def __init__(self) -> None:
        self.problems: dict[str, str] = {}
        self._abandoned: dict[str, Future[Any]] = {}

    async def call(self, subject: str, work: Callable[[], Any], returns: Returns, seconds: float | None = None) -> Any:
        """The answer of a plugin's function, plain or async. Raises ToolError: its own, or one that names `subject`."""
        seconds = seconds or SECONDS
        try:
            with anyio.move_on_after(seconds):
                if inspect.iscoroutinefunction(work):
                    answer = returns(await work())
                else:
                    answer = await self._in_thread(subject, work, returns, seconds)
                self.problems.pop(subject, None)
                return answer
        except (Exception, SystemExit) as error:
            if isinstance(own := sole_exception(error), ToolError):
                raise own from own.__cause__
            self.note(subject, error)
            raise as_tool_error(subject, error) from error
        self.problems[subject] = f"No answer within {seconds:g} s."
        raise overran(subject, seconds, read_only=False)

    async def attempt(
        self, subject: str, work: Callable[[], Any], returns: Returns, seconds: float | None = None
    ) -> Any:
        """The same, but any failure is only noted, and gives None."""
        try:
            return await self.call(subject, work, returns, seconds)
        except ToolError as error:
            if error.code not in ("internal_error", "timeout") or subject not in self.problems:
                self.problems[subject] = error.message
            return None

    def note(self, subject: str, error: BaseException) -> None:
        known = self.problems.get(subject)
        self.problems[subject] = describe(error)
        if known != self.problems[subject] and not isinstance(sole_exception(error), ToolError):
            get_logger().error("plugin failure", subject=subject, exc_info=error)

    async def _in_thread(self, subject: str, work: Callable[[], Any], returns: Returns, seconds: float) -> Any:
        """A thread cannot be stopped, but it can be left behind. One that is still there stands for the next try."""
        if (earlier := self._abandoned.get(subject)) is not None and not earlier.done():
            raise ToolError("timeout", f"{subject} has still not answered an earlier call.", cause="game")
        future: Future[Any] = Future()

        def run() -> None:
            try:
                answer = work()
                future.set_result(answer if inspect.isawaitable(answer) else returns(answer))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, name=subject, daemon=True).start()
        try:
            while not wait([future], _EXCLUSIVE_SECONDS).done:
                await anyio.to_thread.run_sync(wait, [future], min(seconds, 3600), abandon_on_cancel=True)
        except anyio.get_cancelled_exc_class():
            self._abandoned[subject] = future
            raise
        answer = future.result()
        return returns(await answer) if inspect.isawaitable(answer) else answer


def overran(subject: str, seconds: float, *, read_only: bool) -> ToolError:
    advice = "Try again, or give games_call_tool a longer timeout."
    if not read_only:
        advice = "It may have run: check before repeating it."
    message = f"{subject} did not finish within {seconds:g} s. {advice}"
    actions = [NextAction("games_status", "See whether the game still answers.")]
    return ToolError("timeout", message, cause="game", next_actions=actions, executed="unknown")


def as_tool_error(subject: str, error: BaseException) -> ToolError:
    error = sole_exception(error)
    if isinstance(error, ToolError):
        return error
    if isinstance(error, OSError) and error.strerror:
        where = f" ({error.filename})" if error.filename else ""
        message = f"{subject} failed: {error.strerror}{where}. Mend that and try again."
        return ToolError("os_error", message[:1000], cause="environment")
    # The second is how a Rust library, such as pydantic's parser, panics at a failed allocation.
    if isinstance(error, MemoryError) or str(error) == "PyObject pointer is null":
        message = f"{subject} ran out of memory. Close other programs, or give it less at once."
        return ToolError("out_of_memory", message, cause="environment", executed="unknown")
    message = f"{subject} hit a bug: {describe(error)[:500]}. The traceback is in the server's log on stderr."
    return ToolError("internal_error", message, cause="environment", executed="unknown")

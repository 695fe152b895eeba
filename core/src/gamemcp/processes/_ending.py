"""Ending processes, and saying which."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import anyio
import anyio.to_thread

from gamemcp.processes._process import Process


@dataclass(frozen=True)
class Ending:
    """What came of ending some processes. Each is a dict of `pid` and `name`, ready for a result.

    Attributes:
        ended: Those that are gone.
        remaining: Those that still run, or of which the system will not say.
        refusals: Why the system would not signal some of the remaining ones.
    """

    ended: list[dict[str, Any]]
    remaining: list[dict[str, Any]]
    refusals: list[str]


async def end(processes: Iterable[Process], *, force: bool = False, seconds: float = 10.0) -> Ending:
    """Ask these processes to quit, or with `force` kill them, and wait up to `seconds` for them to go."""
    given = list(processes)
    return await end_found(lambda: [process for process in given if process.alive() is not False], force, seconds)


async def end_found(find: Callable[[], list[Process]], force: bool, seconds: float) -> Ending:
    """End what `find` gives, until it gives nothing new: a process may start another as it goes."""
    names: dict[Process, str] = {}
    refusals: dict[Process, str] = {}

    def look() -> list[Process]:
        new = [process for process in find() if process not in names]
        names.update({process: process.name() for process in new})
        return new

    def signal(targets: list[Process]) -> None:
        for process in targets:
            try:
                process.kill() if force else process.terminate()
            except OSError as error:
                refusals[process] = f"{names[process]} (pid {process.pid}): {error}"

    new = await anyio.to_thread.run_sync(look)
    deadline = anyio.current_time() + seconds
    while new:
        await anyio.to_thread.run_sync(signal, new)
        # One that refused may still follow another out, as a wrapper script follows its game.
        if not refusals.keys() >= set(new):
            for process in new:
                await process.wait(deadline - anyio.current_time())
        new = await anyio.to_thread.run_sync(look)
        if anyio.current_time() >= deadline:
            break
    gone = {process for process in names if process.alive() is False}
    return Ending(
        ended=[{"pid": process.pid, "name": name} for process, name in names.items() if process in gone],
        remaining=[{"pid": process.pid, "name": name} for process, name in names.items() if process not in gone],
        refusals=[reason for process, reason in refusals.items() if process not in gone],
    )

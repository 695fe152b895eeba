"""Ending processes, and saying which."""

import sys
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
    reached: set[Process] = set()

    def look() -> list[Process]:
        found = find()
        names.update({process: process.name() for process in found if process not in names})
        return [process for process in found if process not in reached and process not in refusals]

    targets = await anyio.to_thread.run_sync(look)
    deadline = anyio.current_time() + seconds
    while targets:
        signalled, refused = await anyio.to_thread.run_sync(_signal, targets, force)
        reached.update(signalled)
        refusals |= {process: f"{names[process]} (pid {process.pid}): {why}." for process, why in refused.items()}
        # One that refused may still follow another out, as a wrapper script follows its game.
        for process in [*signalled, *refused] if signalled else []:
            await process.wait(deadline - anyio.current_time())
        targets = await anyio.to_thread.run_sync(look)
        if anyio.current_time() >= deadline:
            break
    gone = {process for process in names if process.alive() is False}
    return Ending(
        ended=[{"pid": process.pid, "name": name} for process, name in names.items() if process in gone],
        remaining=[{"pid": process.pid, "name": name} for process, name in names.items() if process not in gone],
        refusals=[reason for process, reason in refusals.items() if process not in gone],
    )


def _signal(targets: list[Process], force: bool) -> tuple[list[Process], dict[Process, OSError]]:
    """Gives those that it reached and those that refused. Any other is left for the next round."""
    signalled: list[Process] = []
    refused: dict[Process, OSError] = {}
    if sys.platform == "win32" and not force:
        from gamemcp.processes._windows_quitting import close_windows, press_ctrl_c

        # Ctrl+C for a wrapper would reach its game too, which should first have the chance to close its window.
        if windowed := [process for process in targets if process.alive() is False or close_windows(process.pid)]:
            return windowed, {}
        by_pid = {process.pid: process for process in targets}
        for process in targets:
            try:
                signalled += [] if process in signalled else [by_pid[pid] for pid in press_ctrl_c(process.pid, by_pid)]
            except OSError as error:
                refused[process] = error
        return signalled, refused
    for process in targets:
        try:
            process.kill() if force else process.terminate()
            signalled.append(process)
        except OSError as error:
            refused[process] = error
    return signalled, refused

"""Which processes our launch led to, and which others may be the game. It reads the process table: use a thread."""

import contextlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import psutil

from gamemcp import steam
from gamemcp.processes import Launch, Process, find
from gamemcp_gabs.config.model import Entry
from gamemcp_gabs.launch import command
from gamemcp_gabs.state.records import Claim

_STORE_PROGRAMS = frozenset(
    [
        *("steam", "steam.sh", "bin_steam.sh", "steam_osx", "steamwebhelper", "steamservice"),
        *("epicgameslauncher", "epicgameslauncher-mac-shipping", "epicwebhelper"),
    ]
)
# A process's start time is rounded to the system's clock tick, and drifts with the clock.
_START_SLACK_SECONDS = 2
# How long after a launch a store's new process counts as its answer. One that has not shown itself may be updating.
_HANDOVER_SECONDS = {"starting": 1800, "active": 120}


@dataclass(frozen=True)
class Survey:
    """The processes of one claim.

    Attributes:
        ours: All that our launch led to, less a store's client that it opened and the other games of that.
        named: Those of them that have the game's process name.
        others: Where there is none of those, the processes of that name that may be the game all the same.
    """

    ours: tuple[Process, ...] = ()
    named: tuple[Process, ...] = ()
    others: tuple[Process, ...] = ()


def launch_of(claim: Claim) -> Launch | None:
    with contextlib.suppress(ValueError):
        return Launch.from_json(claim.launch)
    return None


def is_store_program(path: str) -> bool:
    return PureWindowsPath(path).name.lower().removesuffix(".exe") in _STORE_PROGRAMS


def process_names(claim: Claim, entry: Entry | None) -> list[str]:
    # With no pid to go by, mending a wrong stopProcessName has to help the running game too.
    return sorted({claim.process_name, entry.stop_process_name if entry and claim.child is None else ""} - {""})


def survey(claim: Claim, entry: Entry | None, steam_dir: Path | None) -> Survey:
    names = process_names(claim, entry)
    if claim.source != "launched":
        return Survey(others=() if claim.workload or not names else tuple(namesakes(names, entry, steam_dir)))
    family = _family(claim)
    # A URL starts only its opener and the store.
    roots = [] if claim.opens_url else _without_stores(family)
    proven = _with_descendants([*filter(None, [claim.workload]), *claim.found_by_name])
    ours = [*roots, *_without_stores(proven)]
    candidates = find(names) if names else []
    others = []
    if claim.workload is None and not claim.found_by_name and not set(candidates) & set(ours):
        for process in candidates:
            age = process.started - claim.created_at
            if age < -_START_SLACK_SECONDS or (is_game := _is_the_game(process, entry, steam_dir)) is False:
                continue
            from_store = process in family or _has_store_ancestor(process) or (is_game and _steam_app_id(entry))
            if from_store and age < _HANDOVER_SECONDS[claim.phase]:
                ours += _without_stores(_with_descendants([process]))
            else:
                others.append(process)
    named = tuple(process for process in ours if process in candidates)
    return Survey(tuple(dict.fromkeys(ours)), tuple(dict.fromkeys(named)), () if named else tuple(others))


def namesakes(names: Iterable[str], entry: Entry | None, steam_dir: Path | None) -> list[Process]:
    """The processes of these names, less those that are known to be some other program."""
    return [process for process in find(names) if _is_the_game(process, entry, steam_dir) is not False]


def _family(claim: Claim) -> list[Process]:
    if (launch := launch_of(claim)) is not None:
        return launch.processes()
    # The server died before it could store the launch, or was too old to. The token marks it too.
    holders = [claim.child] if claim.child else []
    for pid in psutil.pids() if claim.endpoint else ():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            is_new = pid != os.getpid() and process.create_time() >= claim.created_at - _START_SLACK_SECONDS
            if is_new and claim.endpoint and process.environ().get("GABP_TOKEN") == claim.endpoint.token:
                holders += filter(None, [Process.of(pid)])
    return _with_descendants(holders)


def _with_descendants(roots: Iterable[Process]) -> list[Process]:
    # Read afresh, so that one process always compares equal: a stored start time can be a little off.
    living = [current for root in roots if root.alive() is not False and (current := Process.of(root.pid))]
    return [process for root in living for process in (root, *root.descendants()) if process.alive() is not False]


def _without_stores(group: list[Process]) -> list[Process]:
    spared = set(_with_descendants(filter(_is_store, group)))
    return [process for process in group if process not in spared]


def _is_store(process: Process) -> bool:
    """On Linux the client starts as a script, which is the second word of a shell's command line."""
    scripts = [word for word in process.command_line()[1:2] if word.endswith(".sh")]
    return any(map(is_store_program, [process.name(), *scripts]))


def _has_store_ancestor(process: Process) -> bool:
    with contextlib.suppress(psutil.Error, OSError):
        return any(is_store_program(parent.name()) for parent in psutil.Process(process.pid).parents())
    return False


def _steam_app_id(entry: Entry | None) -> str | None:
    return entry.target if entry and entry.launch_mode in ("SteamAppId", "SteamManaged") else None


def _is_the_game(process: Process, entry: Entry | None, steam_dir: Path | None) -> bool | None:
    """By where it runs from. None where that cannot be told, as when the target is only a wrapper."""
    if entry is None:
        return None
    with contextlib.suppress(psutil.Error, OSError, LookupError):
        handle = psutil.Process(process.pid)
        if app_id := _steam_app_id(entry):
            environment = {name.lower(): value for name, value in handle.environ().items()}
            if environment.get("steamappid", "0") != "0":
                return app_id in (environment["steamappid"], environment.get("steamgameid"))
            if (folder := steam.find_app(app_id, steam_dir)) is not None:
                # Under Proton, or on a shared runtime, only its working folder is the game's.
                return any(Path(place).is_relative_to(folder.resolve()) for place in (handle.exe(), handle.cwd()))
        elif PureWindowsPath(entry.target).name.lower() == entry.stop_process_name.lower() and not entry.opens_url:
            program = Path(command.program_of(entry)).resolve()
            # A script is among its interpreter's arguments.
            words = [handle.exe(), *handle.cmdline()[:2]]
            return any(Path(handle.cwd(), word).resolve() == program for word in words)
    return None

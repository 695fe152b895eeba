"""Which running processes our own launch led to. It is kept on disk, so a later server knows too."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamemcp import Host, files
from gamemcp.processes import Launch, Process
from gamemcp_gmod.engine_processes import find_engines
from gamemcp_gmod.install import Install

# The engine ignores options that it does not know. This one finds it even where Steam started it for us.
MARK_OPTION = "-mcplaunch"
_VERSION = 1
_STEAM_NAMES = frozenset({"steam", "steam.sh", "steam.exe", "steam_osx"})


@dataclass(frozen=True)
class Running:
    """An install's processes, oldest first."""

    ours: list[Process]
    others: list[Process]


def remember(host: Host[Any], install: Install, mark: str, launch: Launch | None) -> None:
    record = {"version": _VERSION, "mark": mark, "launch": launch and launch.as_json()}
    files.write_atomic(_path(host, install), json.dumps(record))


def find_running(host: Host[Any], install: Install) -> Running:
    """It reads every process, so call it in a thread."""
    mark, launch = _recall(_path(host, install))
    engines = find_engines(install)
    ours = {process.pid: process for process in _without_steam(launch.processes() if launch else [])}
    for engine in engines:
        if mark and mark in engine.command_line():
            ours |= {process.pid: process for process in (engine, *engine.descendants())}
    oldest_first = sorted(ours.values(), key=lambda process: (process.started, process.pid))
    return Running(oldest_first, [engine for engine in engines if engine.pid not in ours])


def _without_steam(found: list[Process]) -> list[Process]:
    """A game that finds Steam closed starts it. Steam, and what the user then starts from it, is not ours to end."""
    clients = [process for process in found if process.name().lower() in _STEAM_NAMES]
    spared = {process.pid for client in clients for process in (client, *client.descendants())}
    return [process for process in found if process.pid not in spared]


def _recall(path: Path) -> tuple[str | None, Launch | None]:
    try:
        record = json.loads(path.read_bytes())
        if record["version"] == _VERSION:
            return str(record["mark"]), record["launch"] and Launch.from_json(record["launch"])
    except (OSError, ValueError, LookupError, TypeError):
        pass
    # With no proof, nothing counts as ours.
    return None, None


def _path(host: Host[Any], install: Install) -> Path:
    name = hashlib.sha256(bytes(install.root.resolve())).hexdigest()[:16]
    return host.lasting_state_dir / "launches" / f"{name}.json"

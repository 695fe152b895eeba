"""What to run, and whether it can be run."""

import os
import shutil
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gamemcp._base.errors import ToolError

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Program:
    """A command that starts a game. It gets GAME_BRIDGE_PORT and GAME_BRIDGE_TOKEN in its environment.

    Args:
        command: The program and its arguments, run with no shell. `{port}` in an argument stands for the port. An
            argument given as a `Path` must exist.
        cwd: The folder to run it in, from which relative paths are taken.
        env: Variables to add to ours. `{port}` stands for the port, and those named like secrets are masked.
        port: The loopback port that the game insists on. By default a free one is picked for each launch.
    """

    command: Sequence[str | Path]
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    port: int | None = None


def find_executable(program: Program) -> str:
    """The program's full path. Raises `ToolError` if it, its folder or a file among its arguments is missing."""
    folder = (program.cwd or Path()).absolute()
    if not program.command:
        raise _missing("The command that starts the game is empty.")
    if not folder.is_dir():
        raise _missing(f"The folder {folder}, in which the game is to run, does not exist.")
    name, *arguments = program.command
    has_folder = Path(name).name != os.fspath(name)
    found = shutil.which(str(folder / name if has_folder else name), path=program.env.get("PATH"))
    if found is None:
        if not has_folder:
            raise _missing(f"There is no program '{name}' on the PATH.")
        raise _missing(f"{folder / name} {'is not a program' if (folder / name).exists() else 'does not exist'}.")
    for argument in arguments:
        if isinstance(argument, Path) and not (folder / argument).exists():
            raise _missing(f"{folder / argument} does not exist.")
    return str(Path(found).absolute())


def choose_port(program: Program) -> int:
    """A free port. If the program's own is taken, we would end up talking to whatever has it."""
    with socket.socket() as probe:
        try:
            probe.bind((LOOPBACK, program.port or 0))
        except OSError as error:
            if program.port is None:
                raise
            # The last run's connections hold the port for a minute, which does not keep a game from listening.
            if _is_listened_on(program.port):
                message = f"Port {program.port} is in use. If that is the game, call games_connect; else free the port."
                raise ToolError("port_in_use", message, cause="environment", executed=False) from error
        return program.port or int(probe.getsockname()[1])


def with_port(text: str | Path, port: int) -> str:
    return str(text) if isinstance(text, Path) else text.replace("{port}", str(port))


def _is_listened_on(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), timeout=3).close()
    except ConnectionRefusedError:
        return False
    except OSError:
        pass
    return True


def _missing(problem: str) -> ToolError:
    message = f"{problem} Install the game, or correct its settings."
    return ToolError("program_not_found", message, cause="config", executed=False)

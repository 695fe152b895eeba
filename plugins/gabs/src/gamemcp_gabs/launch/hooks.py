"""Running the user's status, stop and kill commands."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import IO

import anyio
import psutil

from gamemcp_gabs.config.model import Hook, HookName
from gamemcp_gabs.config.rules import variable_key
from gamemcp_gabs.launch.hiding import hide_variables
from gamemcp_gabs.launch.plan import identity_env, inherited_env

_TAIL_BYTES = 16 * 1024

if sys.platform == "win32":
    _NO_CONSOLE = subprocess.CREATE_NO_WINDOW
else:
    _NO_CONSOLE = 0


@dataclass(frozen=True)
class Run:
    """`exit_code` is None if the program overran or could not be started."""

    exit_code: int | None
    output: str
    timed_out: bool = False

    @property
    def summary(self) -> str:
        """What happened, to follow "the hook"."""
        if self.timed_out:
            return "overran its time and was ended"
        return "could not be run" if self.exit_code is None else f"exited with {self.exit_code}"


def fill_in(text: str, game_id: str, profile: str | None) -> str:
    return text.replace("${profile}", profile or "").replace("${gameId}", game_id)


async def run_hook(hook: Hook, name: HookName, game_id: str, profile: str | None) -> Run:
    """A hook is told which game and profile it is for, and never the bridge's port or token."""
    env = inherited_env(hook.unset_env)
    env |= {variable_key(key): fill_in(value, game_id, profile) for key, value in hook.env.items()}
    argv = [hook.command, *(fill_in(argument, game_id, profile) for argument in hook.args)]
    cwd = fill_in(hook.working_dir, game_id, profile) or None
    run = await run_program(argv, env | identity_env(game_id, profile), cwd, hook.seconds(name))
    return replace(run, output=hide_variables({key: env[variable_key(key)] for key in hook.env}, run.output))


async def run_program(argv: Sequence[str], env: Mapping[str, str], cwd: str | None, seconds: float) -> Run:
    # A file and not a pipe: something that the program leaves running could hold a pipe open for ever.
    with tempfile.TemporaryFile() as output:
        try:
            process = await anyio.open_process(
                argv,
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                creationflags=_NO_CONSOLE,
            )
        except OSError as error:
            return Run(None, str(error))
        try:
            with anyio.move_on_after(seconds):
                return Run(await process.wait(), _tail(output))
        finally:
            if process.returncode is None:
                _kill_tree(process.pid)
            with anyio.move_on_after(5, shield=True):
                await process.aclose()
        return Run(None, _tail(output), timed_out=True)


def _tail(stream: IO[bytes]) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return stream.read(_TAIL_BYTES).decode(errors="replace")


def _kill_tree(pid: int) -> None:
    """`pid` is a child of ours that has not been collected, and leads a process group of its own."""
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        for member in [*root.children(recursive=True), root]:
            with contextlib.suppress(psutil.Error):
                member.kill()
    if sys.platform != "win32":
        # The group also holds descendants whose parents have gone.
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)

"""The editors and games that sbox-cli can reach, and choosing among them."""

import json
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
import anyio.abc

from gamemcp import ToolError, files, processes
from gamemcp_sbox.engine import local_path
from gamemcp_sbox.model import SHAPE_ERRORS, as_text

_LIST_SECONDS = 30
_EXIT_SECONDS = 2
_MAX_LIST_BYTES = 2**20
_ERROR_TAIL_BYTES = 2000
_CREATE_NO_WINDOW = 0x08000000


@dataclass(frozen=True)
class Instance:
    """A running editor, or a game that was started with -mcp.

    Attributes:
        pid: Under Wine it is Wine's, so it is never signalled.
        project: Its .sbproj file, as it spells the path.
    """

    pid: int
    kind: str
    project: str | None

    @classmethod
    def from_json(cls, entry: Any) -> "Instance":
        return cls(int(entry["pid"]), as_text(entry["kind"]), entry.get("project") and as_text(entry["project"]))

    def __str__(self) -> str:
        return f"{self.kind} {self.pid} ({self.project or 'no project'})"

    @property
    def folder(self) -> Path | None:
        return local_path(self.project).parent if self.project else None

    def has_open(self, project: Path) -> bool:
        with suppress(OSError):
            return self.folder is not None and self.folder.samefile(project)
        return False

    def answers_to(self, name: str) -> bool:
        """By its pid, its kind, or its project's name or path."""
        if name.casefold() in (str(self.pid), self.kind):
            return True
        if self.project is None:
            return False
        file, given = local_path(self.project), files.caller_path(name)
        if name.casefold() in (self.project.casefold(), file.stem.casefold(), file.parent.name.casefold()):
            return True
        return given.is_absolute() and self.has_open(given.parent if given.suffix.lower() == ".sbproj" else given)


def choose(instances: Sequence[Instance], project: Path | None, wanted: str | None, usual: Instance | None) -> Instance:
    """The one that a call names. Or else the project's editor, or with no editor its game.

    Args:
        usual: The one that calls have gone to so far. It stays the choice when another is started beside it.
    """
    ours = [instance for instance in instances if project is None or instance.has_open(project)]
    if wanted is not None:
        named = [instance for instance in instances if instance.answers_to(wanted)]
        ours = [instance for instance in named if instance in ours] or named
    candidates = [instance for instance in ours if instance.kind == "editor"] or ours
    if len(candidates) == 1:
        return candidates[0]
    if wanted is None and usual in candidates:
        return usual
    details = {"instances": [vars(instance) for instance in instances]}
    if candidates:
        message = (
            f"Several s&box instances are running: {', '.join(map(str, candidates))}. Pass instance, with a pid or a "
            "project's name. The setting sbox.project chooses one project for every call."
        )
        raise ToolError("ambiguous_instance", message, details=details)
    missing = f"is '{wanted[:200]}'" if wanted is not None else f"has the project {project} open"
    running = f"Running: {', '.join(map(str, instances))}. To use one, pass instance." if instances else "None runs."
    raise ToolError("not_connected", f"No s&box instance {missing}. {running}", cause="environment", details=details)


class Child:
    """A running sbox-cli."""

    def __init__(self, process: anyio.abc.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.stdin, self.stdout = process.stdin, process.stdout
        self._stderr = process.stderr
        self._errors = b""
        self._errors_ended = anyio.Event()

    async def drain_errors(self) -> None:
        async for chunk in self._stderr:
            self._errors = (self._errors + chunk)[-_ERROR_TAIL_BYTES:]
        self._errors_ended.set()

    async def last_words(self) -> str:
        """Why it ended."""
        with anyio.move_on_after(_EXIT_SECONDS):
            await self._errors_ended.wait()
        said = self._errors.decode(errors="replace").rpartition("sbox-cli: ")[2]
        return " ".join(said.split()) if said.strip() and not said.startswith("connect") else "It gave no reason."


@asynccontextmanager
async def running_cli(cli: Path, *arguments: str, exit_seconds: float = _EXIT_SECONDS) -> AsyncIterator[Child]:
    """However the block is left, the child has ended."""
    try:
        # In its own folder: it would take a pid for a path if the current folder had a subfolder of that name.
        process = await anyio.open_process(
            [cli, *arguments],
            cwd=cli.parent,
            env=processes.child_environment(),
            creationflags=_CREATE_NO_WINDOW if os.name == "nt" else 0,
        )
    except OSError as error:
        advice = " Under Proton, set sbox.cli to a script that runs it with Wine." if os.name != "nt" else ""
        raise ToolError("not_connected", f"Cannot run {cli}: {error.strerror}.{advice}", cause="config") from None
    child = Child(process)
    try:
        async with anyio.create_task_group() as group:
            group.start_soon(child.drain_errors)
            yield child
            group.cancel_scope.cancel()
    except* ToolError as failures:
        raise failures.exceptions[0] from None
    finally:
        # Closing its input ends it, behind a wrapper script too. At the deadline, aclose kills it.
        with anyio.move_on_after(exit_seconds, shield=True):
            await process.aclose()


async def list_instances(cli: Path) -> list[Instance]:
    output = bytearray()
    reason = f"It did not end within {_LIST_SECONDS} s."
    # A list does not read its input, so waiting for it would only hold up a call that was cancelled.
    async with running_cli(cli, "--list", exit_seconds=0.2) as child:
        with anyio.move_on_after(_LIST_SECONDS):
            async for chunk in child.stdout:
                output += chunk
                if len(output) > _MAX_LIST_BYTES:
                    break
            with suppress(*SHAPE_ERRORS):
                return [Instance.from_json(entry) for entry in json.loads(output.decode("utf-8-sig", "replace"))]
            reason = await child.last_words()
    raise ToolError("not_connected", f"{cli} --list gave no list. {reason}", cause="environment")

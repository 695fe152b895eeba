"""Builds a target with Cargo, reporting progress and the compiler's errors."""

import json
import re
import subprocess
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream

from gamemcp import ToolError, processes
from gamemcp_brp.project import NO_WINDOW, Project, Target

Progress = Callable[[float, float | None, str], Awaitable[None]]

_ERRORS_SHOWN = 10
_RENDERED_CHARACTERS = 1500
_PROGRESS_BAR = re.compile(r"Building \[.*\] +(\d+)/(\d+):? ?(.*)")
# Only its progress bar tells how many crates a build has.
_WITH_PROGRESS_BAR = {"CARGO_TERM_PROGRESS_WHEN": "always", "CARGO_TERM_PROGRESS_WIDTH": "100"}


def selection(target: Target, features: Sequence[str], profile: str | None) -> list[str]:
    """The flags that `cargo build` and `cargo run` share. With `=`, no value can be taken for a flag."""
    flags = [f"--package={target.package}", f"--{target.kind}={target.name}", "--color=never"]
    if wanted := dict.fromkeys([*target.features, *features]):
        flags.append(f"--features={','.join(wanted)}")
    return [*flags, f"--profile={'dev' if profile == 'debug' else profile}"] if profile else flags


async def build(project: Project, flags: Sequence[str], env: dict[str, str], progress: Progress) -> int:
    """Gives the number of warnings. Raises `build_failed`. Cancelling it ends Cargo and its compilers."""
    errors: list[dict[str, Any]] = []
    warnings = 0
    said: deque[str] = deque(maxlen=30)

    async def read_progress(stream: ByteReceiveStream) -> None:
        reported = -1
        async for line in _lines(stream):
            if bar := _PROGRESS_BAR.search(line):
                if int(bar[1]) > reported:
                    reported = int(bar[1])
                    await progress(reported, int(bar[2]), f"building {bar[3]}".strip())
            elif line.startswith("Blocking"):
                await progress(max(reported, 0), None, line)
            elif not line.startswith(("Compiling", "Download", "Adding")):
                said.append(line[:500])

    async with await anyio.open_process(
        [*project.cargo, "build", "--message-format=json", *flags],
        cwd=project.folder,
        env=processes.child_environment() | _WITH_PROGRESS_BAR | env,
        stdin=subprocess.DEVNULL,
        creationflags=NO_WINDOW,
    ) as cargo:
        try:
            assert cargo.stdout is not None and cargo.stderr is not None
            async with anyio.create_task_group() as group:
                group.start_soon(read_progress, cargo.stderr)
                async for line in _lines(cargo.stdout):
                    if line.startswith('{"reason":"compiler-message"'):
                        message = json.loads(line)["message"]
                        if message["level"].startswith("error"):
                            errors.append(_diagnostic(project, message))
                        warnings += message["level"] == "warning" and bool(message["spans"])
            await cargo.wait()
        finally:
            if cargo.returncode is None and (running := processes.Process.of(cargo.pid)):
                with anyio.CancelScope(shield=True):
                    await processes.end([running, *running.descendants()], force=True)
    if cargo.returncode:
        raise _failure(errors, "\n".join(said))
    return warnings


async def _lines(stream: ByteReceiveStream) -> AsyncIterator[str]:
    waiting = b""
    async for data in stream:
        *lines, waiting = re.split(rb"[\r\n]", waiting + data)
        for line in lines:
            if text := re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", line.decode(errors="replace")).strip():
                yield text


def _diagnostic(project: Project, message: dict[str, Any]) -> dict[str, Any]:
    found = {"message": message["message"][:500]}
    if span := next((span for span in message["spans"] if span["is_primary"]), None):
        # Inside a macro, the place that matters is where the user called it.
        while span.get("expansion"):
            span = span["expansion"]["span"]
        found |= {
            "file": str(project.root / span["file_name"]),
            "line": span["line_start"],
            "column": span["column_start"],
        }
    return found | {"detail": (message.get("rendered") or "")[:_RENDERED_CHARACTERS]}


def _failure(errors: list[dict[str, Any]], said: str) -> ToolError:
    errors = [error for error in errors if not error["message"].startswith("aborting due to")]
    if errors:
        first = errors[0]
        place = f"{first['file']}:{first['line']}: " if "file" in first else ""
        message = f"The build has {len(errors)} error(s), first {place}{first['message']}. Mend it and start again."
    else:
        message = f"Cargo could not build the game:\n{said}"
    details = {"errors": errors[:_ERRORS_SHOWN]}
    return ToolError("build_failed", message, cause="game", executed=False, details=details)

"""The editor's console output."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import anyio

from gamemcp import EventLog, ToolError
from gamemcp_sbox.editor.link import Link

PRINTED_NOTHING = "The command ran, and printed nothing."
_LINES_READ = 200
_POLL_SECONDS = 2
_ENTRY = re.compile(r"^\d\d:\d\d:\d\d \[[^\]\n]*\] (Trace|Info|Warn|Error): (.*)", re.MULTILINE)
_EVENT_KINDS = {"Error": "error", "Warn": "warning"}
# The engine logs these and carries on.
_REFUSALS = ("Unknown Command ", "Not enough arguments for command ", "Cheats are not enabled")


@dataclass(frozen=True)
class Line:
    level: str
    text: str


def command_output(command: str, lines: Sequence[Line]) -> str:
    """What a command printed. Raises ToolError if that shows it to have failed."""
    output = "\n".join(line.text for line in lines)
    if any(line.level == "Error" or line.text.startswith(_REFUSALS) for line in lines):
        message = f"'{command[:200]}' failed: {output[:4000]}\nlist_console_commands has the valid names."
        raise ToolError("command_failed", message, cause="game")
    return output


class ConsoleTail:
    """Turns what is new in the built-in server's console buffer into the game's events."""

    def __init__(self, link: Link, events: EventLog) -> None:
        self._link = link
        self._events = events
        self._seen: Counter[str] | None = None
        self.lock = anyio.Lock()

    async def read(self) -> list[Line]:
        """The lines since the last read, which is none the first time. Hold `lock`."""
        reply = await self._link.call("read_console", {"limit": _LINES_READ})
        entries = list(_ENTRY.finditer(reply.text))
        seen, self._seen = self._seen, Counter(entry[0] for entry in entries)
        if seen is None:
            return []
        lines = []
        for entry in entries:
            seen[entry[0]] -= 1
            if seen[entry[0]] < 0:
                lines.append(Line(entry[1], entry[2].rstrip("\r")))
        return lines

    def emit(self, lines: Sequence[Line]) -> None:
        for line in lines:
            self._events.emit(_EVENT_KINDS.get(line.level, "print"), line.text)

    async def poll(self) -> None:
        """Never fails, and ends before the call's deadline: the call that it follows has succeeded."""
        deadline = min(anyio.current_time() + _POLL_SECONDS, anyio.current_effective_deadline() - 0.1)
        with anyio.CancelScope(deadline=deadline), suppress(ToolError):
            async with self.lock:
                self.emit(await self.read())

    async def start(self) -> None:
        """Note what is in the buffer already, which is not news."""
        if self._seen is None:
            await self.poll()

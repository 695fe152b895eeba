"""The console output of an editor or a game."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio

from gamemcp import EventLog, ToolError
from gamemcp_sbox.convars import hide_secret_readings
from gamemcp_sbox.editor.cli_link import step_failure
from gamemcp_sbox.editor.link import Link, reading_reply, with_outcome

PRINTED_NOTHING = "The command ran, and printed nothing."
_LINES_READ = 500
_POLL_SECONDS = 2
# The time has the separator of the user's language.
_ENTRY = re.compile(
    r"^(\d\d)[^\d\n]{1,5}(\d\d)[^\d\n]{1,5}(\d\d) \[([^\n]*?)\] (Trace|Info|Warn|Error): ", re.MULTILINE
)
_EVENT_KINDS = {"Error": "error", "Warn": "warning"}
# The engine logs these and carries on.
_REFUSALS = ("Unknown Command ", "Not enough arguments for command ", "Cheats are not enabled")


@dataclass(frozen=True)
class Line:
    """One entry.

    Attributes:
        text: The message's lines, and after an error's those of its stack.
        second: When it was logged, counted from midnight.
    """

    level: str
    text: str
    logger: str = ""
    second: int = 0


@dataclass(frozen=True)
class Page:
    """What one `read_console` gave. `cursor` is the number of the newest entry, whatever was left out."""

    lines: list[Line]
    cursor: int

    @classmethod
    def parse(cls, text: str) -> "Page":
        with reading_reply():
            body, _, cursor = text.replace("\r\n", "\n").rpartition("Cursor: ")
            entries = list(_ENTRY.finditer(body))
            ends = [*(entry.start() for entry in entries[1:]), len(body)]
            lines = [
                Line(entry[5], body[entry.end() : end].rstrip("\n"), entry[4], _seconds(*entry.group(1, 2, 3)))
                for entry, end in zip(entries, ends, strict=False)
            ]
            return cls(lines, int(cursor))


def _seconds(hours: str, minutes: str, seconds: str) -> int:
    return int(hours) * 3600 + int(minutes) * 60 + int(seconds)


async def read_page(link: Link, since: int, level: str = "Trace", limit: int = _LINES_READ) -> Page:
    return Page.parse((await link.call("read_console", _reading(since, level, limit))).text)


def _reading(since: int, level: str = "Trace", limit: int = _LINES_READ) -> dict[str, Any]:
    return {"since": since, "minimumLevel": level, "limit": limit}


def _step(since: int, level: str = "Trace", limit: int = _LINES_READ) -> dict[str, Any]:
    return {"name": "read_console", "arguments": _reading(since, level, limit)}


def command_output(command: str, lines: Sequence[Line]) -> str:
    """What a command printed. Raises ToolError if that shows it to have failed."""
    output = "\n".join(line.text for line in lines)
    if any(line.level == "Error" or line.text.startswith(_REFUSALS) for line in lines):
        message = f"'{command[:200]}' failed: {output[:4000]}\nlist_console_commands has the valid names."
        raise ToolError("command_failed", message, cause="game")
    return output


class ConsoleTail:
    """Turns what is new in one process's console into the game's events. It outlives a reconnection."""

    def __init__(self, link: Link, events: EventLog) -> None:
        self._link = link
        self._events = events
        self._cursor: int | None = None
        self._lock = anyio.Lock()

    async def start(self) -> None:
        """Note where the console is. What it holds already is not news."""
        if self._cursor is None:
            await self.poll()

    async def poll(self) -> None:
        """Never fails, and ends before the call's deadline: the call that it follows has succeeded."""
        deadline = min(anyio.current_time() + _POLL_SECONDS, anyio.current_effective_deadline() - 0.1)
        with anyio.CancelScope(deadline=deadline), suppress(ToolError):
            async with self._lock:
                await self._catch_up()

    async def run(self, tool: str, command: str) -> str:
        """Run a command and give what it printed. In one batch, no line of another frame comes between."""
        async with self._lock:
            since = await self._catch_up()
            calls = [_step(since), {"name": tool, "arguments": {"command": command}}, _step(since)]
            reply = await self._link.call("call_tools", {"calls": calls}, changes=True)
            if failure := step_failure(tool, reply.texts[-1] if reply.texts else ""):
                raise failure if failure.code == "editor_error" else with_outcome(failure)
            try:
                with reading_reply():
                    before, after = Page.parse(reply.texts[0]), Page.parse(reply.texts[2])
            except ToolError as error:
                raise with_outcome(error) from None
            self._emit(before.lines)
            self._cursor = after.cursor
        printed = after.cursor - before.cursor
        output = command_output(command, after.lines[-printed:] if printed > 0 else [])
        if printed > _LINES_READ:
            return f"(The first {printed - _LINES_READ} lines are left out.)\n{output}"
        return output or PRINTED_NOTHING

    async def _catch_up(self) -> int:
        if (since := self._cursor) is None:
            self._cursor = (await read_page(self._link, 0, limit=1)).cursor
            return self._cursor
        page = await read_page(self._link, since)
        if page.cursor - since > _LINES_READ:
            page = await self._with_earlier_errors(since)
            if (missed := page.cursor - since - len(page.lines)) > 0:
                self._events.emit("warning", f"{missed} console lines were left out: they came too fast.")
        self._emit(page.lines)
        self._cursor = page.cursor
        return page.cursor

    async def _with_earlier_errors(self, since: int) -> Page:
        """One read gives only the newest lines, and a flood of prints must not hide an error before them."""
        reply = await self._link.call("call_tools", {"calls": [_step(since), _step(since, "Error")]})
        with reading_reply():
            newest, errors = map(Page.parse, reply.texts)
        earlier = len(errors.lines) - sum(line.level == "Error" for line in newest.lines)
        return Page(errors.lines[: max(0, earlier)] + newest.lines, newest.cursor)

    def _emit(self, lines: Sequence[Line]) -> None:
        for line in lines:
            self._events.emit(_EVENT_KINDS.get(line.level, "print"), hide_secret_readings(line.text))

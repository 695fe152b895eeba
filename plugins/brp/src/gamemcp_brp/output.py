"""What a Bevy game prints: its log, and the message of a panic."""

import re

# Such as: 2026-03-01T10:00:00.000000Z  WARN coin_run: Crab is down
_LOG_LINE = re.compile(r"(?:\S+Z )? ?(TRACE|DEBUG|INFO|WARN|ERROR) (.*)")
_PANIC = re.compile(r"^thread '.*'(?: \(\d+\))? panicked at (.+):\r?\n((?:.+\n?){1,8})", re.MULTILINE)
_AFTER_MESSAGE = re.compile(r"^(note: run with|stack backtrace:|Encountered a panic|\S+Z +[A-Z]{4,5} )", re.MULTILINE)
_KINDS = {"WARN": "warning", "ERROR": "error"}


def event_for(line: str) -> tuple[str, str]:
    """An event's kind and text. The time goes, so that a line that is logged every frame can be merged."""
    if logged := _LOG_LINE.match(line):
        return _KINDS.get(logged[1], "log"), logged[2]
    return "error" if " panicked at " in line else "output", line


def panic_in(output: str) -> str | None:
    """The first panic: others follow from it, as Bevy's threads unwind."""
    if panic := _PANIC.search(output):
        return f"panicked at {panic[1]}: {_AFTER_MESSAGE.split(panic[2])[0].strip()}"
    return None

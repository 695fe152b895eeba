"""The engine's console.log, which it writes under `-condebug` and never shortens."""

import re
from pathlib import Path
from typing import Any

from gamemcp_gmod.secret_values import without_secret_options

MAX_READ_BYTES = 4 * 1024 * 1024
_STARTUP_ERRORS = 20
_STACK_FRAME = re.compile(r"\s+\d+\. .* - .*:-?\d+")
_MAP_CHANGE = re.compile(r"-+ Host_(Changelevel|NewGame) -+|Dropped .* \(Server shutting down\)|\[MCP\] map transition")

Message = list[str]


def log_size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def read_log(path: Path, since: int | None, limit: int, text: str, kind: str | None) -> dict[str, Any]:
    if not path.is_file():
        note = "There is no log. Add -condebug to the game's launch options, or start it with host_launch."
        return {"ok": True, "enabled": False, "path": path, "lines": [], "cursor": 0, "dropped": False, "note": note}
    messages, cursor, dropped = _read_messages(path, since)
    wanted = text.casefold()
    lines: list[str] = []
    for message in reversed(messages):
        if kind in (None, _kind(message)) and wanted in "\n".join(message).casefold():
            if len(lines) + len(message) > limit:
                # A message is kept whole, unless it alone is over the limit.
                lines, dropped = lines or message[:limit], True
                break
            lines[:0] = message
    return {"ok": True, "enabled": True, "path": path, "lines": lines, "cursor": cursor, "dropped": dropped}


def errors_since(path: Path, cursor: int) -> list[str]:
    """The first distinct Lua errors after a cursor, on the last map that we asked for since."""
    messages = _read_messages(path, cursor)[0] if path.is_file() else []
    # The map that a launch passes through has another gamemode, and lacks workshop content.
    changes = [index for index, message in enumerate(messages) if message[0].startswith("[MCP] map transition")]
    messages = messages[changes[-1] :] if changes else messages
    errors = dict.fromkeys("\n".join(message) for message in messages if _kind(message) == "error")
    return list(errors)[:_STARTUP_ERRORS]


def _read_messages(path: Path, since: int | None) -> tuple[list[Message], int, bool]:
    """The messages, the cursor after them, and whether older ones were skipped."""
    size = log_size(path)
    # A cursor past the end is from a log that has been deleted since.
    asked = since if since is not None and since <= size else 0
    start = max(asked, size - MAX_READ_BYTES)
    with path.open("rb") as stream:
        stream.seek(start)
        data = stream.read(size - start)
    # An unfinished line is shown, since a crash ends on one, but the cursor stays before it.
    cursor = start + data.rfind(b"\n") + 1
    if start > asked:
        data = data.partition(b"\n")[2]
    messages: list[Message] = []
    for line in data.replace(b"\0", b"").decode("utf-8-sig", errors="replace").splitlines():
        if not line.strip():
            continue
        line = without_secret_options(line) if "command line" in line.lower() else line
        if line[0] in " \t" and messages:
            messages[-1].append(line)
        else:
            messages.append([line])
    return messages, cursor, start > asked


def _kind(message: Message) -> str:
    if message[0].startswith("[ERROR]") or any(_STACK_FRAME.match(line[:500]) for line in message[1:3]):
        return "error"
    return "map_change" if _MAP_CHANGE.match(message[0]) else "engine"

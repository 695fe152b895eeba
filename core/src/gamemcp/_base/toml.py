"""Reads the TOML files that users write."""

import re
import tomllib
from pathlib import Path
from typing import Any

from gamemcp._base.errors import config_error

MAX_BYTES = 8 * 1024 * 1024
_BASIC_STRING_WITH_DRIVE = re.compile(r"""^[^#']*?"([A-Za-z]:\\[^\\][^"?*<>|]*)\"""")


def read_toml(path: Path) -> dict[str, Any]:
    """Raises ToolError, naming the file, the line and the fix."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise config_error(f"{path} is larger than {MAX_BYTES >> 20} MB, which is the limit.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise config_error(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise config_error(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    lines = text.split("\n")
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise config_error(f"{path} is nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        number = int(place[1]) if place else len(lines)
        if "\\" in lines[number - 1]:
            raise config_error(_backslash_advice(path, number, lines[number - 1])) from None
        if "\N{NO-BREAK SPACE}" in lines[number - 1]:
            raise config_error(f"{path}, line {number} has a no-break space. Type the line's spaces again.") from None
        raise config_error(f"{path} is not valid TOML: {error}.") from None
    # "C:\new\tools" is valid TOML, but holds a newline and a tab.
    for number, line in enumerate(lines, 1):
        if (match := _BASIC_STRING_WITH_DRIVE.match(line)) and not match[1].startswith("\\", 3):
            raise config_error(_backslash_advice(path, number, line))
    return document


def check_version(path: Path, found: object, supported: int) -> None:
    """Raises ToolError, advising an upgrade only where one can help."""
    if found == supported:
        return
    newer = isinstance(found, int) and found > supported
    advice = "Upgrade game-mcp." if newer else f"Write it with no quotes, as: version = {supported}"
    raise config_error(f"{path} has version {found!r}; this game-mcp reads version {supported}. {advice}")


def _backslash_advice(path: Path, number: int, line: str) -> str:
    mended = re.sub(r'"([^"]*\\[^"]*)"', lambda match: f"'{match[1]}'", line.strip())
    return (
        f"{path}, line {number}: inside double quotes a backslash starts an escape. "
        f"Put a Windows path in single quotes: {mended}"
    )

"""Changing the scripts in a save's text, and no other byte of it."""

import re
from collections.abc import Mapping
from pathlib import Path

import pydantic_core

from gamemcp import ToolError
from gamemcp_tts.saves import reading
from gamemcp_tts.saves.reading import SCRIPT_KEYS, Node
from gamemcp_tts.saves.save import Save
from gamemcp_tts.scripts.parts import Kind

# A quote inside a string is escaped, so only a key looks like this.
_KEY = re.compile(rb'"(?<!\\")(LuaScript|XmlUI|Name|ObjectStates)"\s*:\s*')
_WORD = re.compile(rb"[\w.+-]+")
# Any quote but the commonly escaped: after one backslash, or after three where Lua has escaped it too.
_MAY_CLOSE = re.compile(rb'"(?<![^\\]\\")(?<![^\\]\\{3}")')


class Rewriter:
    """The JSON parser does not say where a value was. So before parsing, each key of interest is given a neighbour
    that holds its place in the text.
    """

    def __init__(self, path: Path) -> None:
        self._content = reading.read_bytes(path)
        try:
            self.save = Save(reading.parse(_KEY.sub(_with_place, self._content), path))
        except ToolError:
            # For an error that counts the file's own columns.
            reading.parse(self._content, path)
            raise

    def rewritten(self, scripts: Mapping[tuple[Node, Kind], str]) -> bytes:
        splices = sorted(self._splice(node, SCRIPT_KEYS[kind], text) for (node, kind), text in scripts.items())
        pieces: list[bytes | memoryview] = []
        content, position = memoryview(self._content), 0
        for start, end, new in splices:
            pieces += [content[position:start], new]
            position = end
        return b"".join([*pieces, content[position:]])

    def _splice(self, node: Node, key: str, script: str) -> tuple[int, int, bytes]:
        value = pydantic_core.to_json(script)
        place = node.data.get(f"@{key}")
        found = _KEY.match(self._content, place) if isinstance(place, int) else None
        if found and (end := _end_of_value(self._content, found.end())):
            return found.end(), end, value
        place = node.data.get("@Name" if node.parent else "@ObjectStates")
        if key in node.data or not isinstance(place, int):
            message = f"The object {node.path} is not written as the game writes one. Load and save it in the game."
            raise ToolError("save_invalid", message, executed=False)
        # As the key that it goes in front of: on a line of its own, or not.
        before = self._content[max(0, place - 200) : place]
        return place, place, b'"%b": %b,%b' % (key.encode(), value, before[len(before.rstrip()) :])


def _with_place(key: re.Match[bytes]) -> bytes:
    return b'"@%b":%d,%b' % (key[1], key.start(), key[0])


def _end_of_value(content: bytes, start: int) -> int | None:
    """Of a string or a word. The parser has checked every character, so this only goes from quote to quote."""
    if not content.startswith(b'"', start):
        word = _WORD.match(content, start)
        return word.end() if word else None
    for quote in _MAY_CLOSE.finditer(content, start + 1):
        before = content[start : quote.start()]
        backslashes = len(before) - len(before.rstrip(b"\\"))
        if backslashes % 2 == 0:
            return quote.end()
        start = quote.end()
    return None

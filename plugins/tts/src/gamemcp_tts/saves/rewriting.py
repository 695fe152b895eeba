"""Changing the scripts in a save's text, and no other byte of it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from gamemcp import ToolError
from gamemcp_tts.saves import reading
from gamemcp_tts.saves.reading import SCRIPT_KEYS, Node
from gamemcp_tts.saves.save import Save
from gamemcp_tts.scripts.parts import Kind

# A quote inside a string is escaped, so only a key looks like this.
_KEY = re.compile(r'"(?<!\\")(LuaScript|XmlUI|Name|ObjectStates)"\s*:\s*')


class Rewriter:
    """The JSON parser does not say where a value was. So before parsing, each key of interest is given a neighbour
    that holds its place in the text.
    """

    def __init__(self, path: Path) -> None:
        self._text = reading.read_text(path)
        try:
            self.save = Save(reading.parse(_KEY.sub(_with_place, self._text), path))
        except ToolError:
            # For an error that counts the file's own columns.
            reading.parse(self._text, path)
            raise

    def rewritten(self, scripts: Mapping[tuple[Node, Kind], str]) -> str:
        splices = sorted(self._splice(node, SCRIPT_KEYS[kind], text) for (node, kind), text in scripts.items())
        pieces, position = [], 0
        for start, end, new in splices:
            pieces += [self._text[position:start], new]
            position = end
        return "".join([*pieces, self._text[position:]])

    def _splice(self, node: Node, key: str, script: str) -> tuple[int, int, str]:
        # The same text either way, but the encoder for ASCII is the faster.
        value = json.dumps(script, ensure_ascii=script.isascii())
        place = node.data.get(f"@{key}")
        if isinstance(place, int) and (found := _KEY.match(self._text, place)):
            _, end = json.JSONDecoder(strict=False).raw_decode(self._text, found.end())
            return found.end(), end, value
        place = node.data.get("@Name" if node.parent else "@ObjectStates")
        if key in node.data or not isinstance(place, int):
            message = f"The object {node.path} is not written as the game writes one. Load and save it in the game."
            raise ToolError("save_invalid", message, executed=False)
        # As the key that it goes in front of: on a line of its own, or not.
        spacing = self._text[max(0, place - 200) : place]
        return place, place, f'"{key}": {value},{spacing[len(spacing.rstrip()) :]}'


def _with_place(key: re.Match[str]) -> str:
    return f'"@{key[1]}":{key.start()},{key[0]}'

"""Writing the Lua that the game runs, and reading its answers. The game has no `load`, so code is joined as text."""

import json
import math
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from gamemcp_tts.link.wire import GLOBAL, Message

# The caller's code starts on line 1, and ahead of our locals, so it keeps its line numbers and sees none of them.
OPENING = "local function chunk(print, sendExternalMessage, self, Wait, __answer_later, ...) "
_LONG = 200
_DECODER = json.JSONDecoder(strict=False)
_NOT_IN_LONG_STRINGS = re.compile(r"[\x00-\x1f]|\]=====")
_NEEDS_ESCAPE = re.compile(r'[\x00-\x1f\x7f"\\]')


def literal(value: Any) -> str:
    """A JSON value as Lua. Characters beyond ASCII stay as they are: MoonSharp reads escaped bytes as characters."""
    match value:
        case None:
            return "nil"
        case bool():
            return "true" if value else "false"
        case int() | float() if math.isfinite(value):
            return repr(value)
        case str() if len(value) > _LONG and not _NOT_IN_LONG_STRINGS.search(value):
            # An object's JSON is full of quotes, which would be four characters each.
            return f"[=====[{value}]=====]"
        case str():
            return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):03d}", value) + '"'
        case Mapping():
            pairs = (f"[ {literal(key)}]={literal(item)}" for key, item in value.items() if item is not None)
            return "{" + ",".join(pairs) + "}"
        case list() | tuple():
            return "{" + ",".join(map(literal, value)) + "}"
    raise TypeError(f"{value!r} has no Lua literal")


@dataclass(frozen=True)
class Chunk:
    """Code ready to send, and the token that marks its answer."""

    text: str
    token: str

    def answer(self, returned: Any) -> Message | None:
        """`prints`, `messages`, and `values` or `error` and `here`. None unless this chunk returned it."""
        if not isinstance(returned, str) or not returned.startswith(self.token):
            return None
        try:
            # In place: a copy of a whole table's text can take a gigabyte.
            answer, _ = _DECODER.raw_decode(returned, len(self.token))
        except (ValueError, RecursionError):
            return None
        match answer:
            case {"prints": list(), "messages": list()} if "error" in answer or isinstance(answer.get("values"), list):
                return dict(answer)
        return None


def wrap(code: str, *, guid: str = GLOBAL, runs_in: str = GLOBAL, listen_seconds: int = 0) -> Chunk:
    """`guid` is the object that stands for `self`, and `runs_in` the one in whose script the code is to run."""
    target = "self" if guid == runs_in else f"getObjectFromGUID({literal(guid)})"
    return _finished(f"{OPENING}{code}\nend\n{_source('builtins')}", target, runs_in, listen_seconds)


def operation(name: str, arguments: Mapping[str, Any]) -> Chunk:
    """A call of one of our own functions, named as `file.function`."""
    file, function = name.split(".")
    call = f"return perform({literal(function)}, {literal(arguments)}, __answer_later)"
    return _finished(f"{_source('builtins')}{_source('common')}{_source(file)}{OPENING}{call}\nend\n", "nil", GLOBAL, 0)


def _finished(text: str, target: str, runs_in: str, listen_seconds: int) -> Chunk:
    token = secrets.token_hex(8)
    call = f'return run("{token}", {target}, {literal(runs_in)}, {listen_seconds})'
    return Chunk(text + _source("runtime") + call, token)


@cache
def _source(name: str) -> str:
    lines = Path(__file__).with_name(f"{name}.lua").read_text(encoding="utf-8").splitlines()
    return "".join(f"{code}\n" for line in lines if (code := line.strip()) and not code.startswith("--"))

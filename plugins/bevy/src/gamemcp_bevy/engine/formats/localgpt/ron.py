"""Rusty Object Notation.

A struct or map becomes a dict, a tuple or list a list, `Some(x)` x, and a bare word a string. Any other name before
brackets makes a `Named`.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_DEPTH = 64

_TOKEN = re.compile(
    r"""
    (?P<mark>[][(){}:,])
    | (?P<number>[-+]?(?:0[xob][0-9a-fA-F_]+|(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?|inf\b|NaN\b))
    | r(?P<fence>\#{0,8})"(?P<raw>.*?)"(?P=fence)
    | (?:r\#)?(?P<word>[A-Za-z_]\w*)
    | (?P<text>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]|\\[^']*+|\\')')
    | (?P<end>\Z)
    """,
    re.VERBOSE | re.DOTALL,
)
_BLANK = re.compile(r"(?:\s++|//[^\r\n]*+|\#!\[[^]]*+])*+")
_TEXT_OR_COMMENT = re.compile(r'"(?:[^"\\]++|\\.)*+"|/(?:/[^\r\n]*+|\*.*?\*/)', re.DOTALL)
_DEPTH_CHANGES = bytes(1 if byte in b"([{" else 255 if byte in b")]}" else 0 for byte in range(256))
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "b": "\b", "f": "\f"}
_WORDS = {"true": True, "false": False, "None": None}


@dataclass(frozen=True)
class Named:
    name: str
    value: Any


def parse_ron(text: str) -> Any:
    """Raises ValueError, naming the line."""
    parser = _Parser(text)
    try:
        parser.advance()
        value = parser.value(0)
        if parser.kind != "end":
            raise ValueError("there is more text after the end")
    except ValueError as error:
        line = text.count("\n", 0, parser.start) + 1
        raise ValueError(f"line {line}: {error}") from error
    return value


def count_structs(text: str, field: str) -> int:
    """How many a list in the outermost struct holds, in a small share of the time that parsing takes. 0 if in doubt."""
    bare = _TEXT_OR_COMMENT.sub("", text).encode()
    marks = np.frombuffer(bare.translate(_DEPTH_CHANGES), np.int8)
    places = np.flatnonzero(marks)
    changes = marks[places]
    depths = np.cumsum(changes, dtype=np.int32)
    for found in re.finditer(rb"%s\s*:\s*\[" % field.encode(), bare) if b"*/" not in bare else ():
        start = np.searchsorted(places, found.end() - 1)
        if depths[start] == 2 and not bare[found.start() - 1 : found.start()].replace(b"_", b"a").isalnum():
            inside = slice(start, start + int(np.argmax(depths[start:] < 2)))
            return int(((depths[inside] == 3) & (changes[inside] == 1)).sum())
    return 0


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._end = self.start = 0
        self.kind = self._token = ""

    def advance(self) -> str:
        """Move to the next token, and give the one that was current."""
        self.start = self._after_comments(self._end)
        match = _TOKEN.match(self._text, self.start)
        if match is None or match.lastgroup is None:
            raise ValueError(f"{self._text[self.start : self.start + 20]!r} cannot be read")
        passed = self._token
        self.kind, self._token, self._end = match.lastgroup, match[match.lastgroup], match.end()
        return passed

    def value(self, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"brackets nest more than {MAX_DEPTH} deep")
        if self.kind == "number":
            return _number(self.advance())
        if self.kind == "raw":
            return self.advance()
        if self.kind == "text":
            return _ESCAPE.sub(_unescape, self.advance()[1:-1])
        if self.kind == "word":
            word = self.advance()
            if not self._take("("):
                return _WORDS.get(word, word)
            inner = self._items(")", depth)
            return inner[0] if word == "Some" and isinstance(inner, list) and len(inner) == 1 else Named(word, inner)
        for opening, closing in ("()", "[]", "{}"):
            if self._take(opening):
                return self._items(closing, depth)
        raise ValueError(
            "the file ends too soon" if self.kind == "end" else f"a value is missing before {self._token!r}"
        )

    def _items(self, closing: str, depth: int) -> list[Any] | dict[str, Any]:
        items, fields = [], {}
        while not self._take(closing):
            item = self.value(depth + 1)
            if self._take(":"):
                fields[str(item)] = self.value(depth + 1)
            else:
                items.append(item)
            if items and fields:
                raise ValueError("some values have a name and some have none")
            if not self._take(",") and (self.kind, self._token) != ("mark", closing):
                raise ValueError(f"a comma or {closing!r} is missing")
        return fields or items

    def _take(self, mark: str) -> bool:
        return self.kind == "mark" and self._token == mark and bool(self.advance())

    def _after_comments(self, position: int) -> int:
        while (blank := _BLANK.match(self._text, position)) and self._text.startswith("/*", position := blank.end()):
            depth = 0
            for edge in _COMMENT_EDGE.finditer(self._text, position):
                depth += 1 if edge[0] == "/*" else -1
                if depth == 0:
                    position = edge.end()
                    break
            else:
                raise ValueError("a comment is never closed")
        return position


def _number(token: str) -> float:
    digits = token.replace("_", "")
    if digits.lstrip("+-").isdigit():
        return int(digits)
    return int(digits, 0) if re.match(r"[-+]?0[xob]", digits) else float(digits)


def _unescape(match: re.Match[str]) -> str:
    if match[4] is not None:
        return _ESCAPED.get(match[4], match[4])
    code = int(match[1] or match[2] or match[3], 16)
    if 0xD800 <= code <= 0xDFFF:
        raise ValueError(f"{match[0]} is not a character")
    return chr(code)

"""The words of the game's Lua, which adds `!`, `!=`, `&&`, `||`, `//`, `/* */` and `continue` to LuaJIT's."""

import re
from typing import NamedTuple

KEYWORDS = frozenset(
    {
        *("and", "break", "continue", "do", "else", "elseif", "end", "false", "for", "function", "if"),
        *("in", "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while"),
    }
)
_SPELLINGS = {"!": "not", "!=": "~=", "&&": "and", "||": "or"}
# What is never closed runs to the end, so that no text is searched twice.
_TOKEN = re.compile(
    r"""
      (?P<space> \s+ | --\[(?P<level>=*)\[ .*? (?:\](?P=level)\]|\Z) | (?:--|//)[^\n]* | /\* .*? (?:\*/|\Z) )
    | (?P<name> [A-Za-z_\x80-\U0010ffff] [\w\x80-\U0010ffff]* )
    | (?P<number> 0[xX][\w.]*(?:(?<=[pP])[+-]\d+)? | \.?\d[\w.]*(?:(?<=[eE])[+-]\d+)? )
    | (?P<string> "(?:\\z\s*|\\.|[^"\\\n])*+"? | '(?:\\z\s*|\\.|[^'\\\n])*+'? )
    | (?P<long> \[(?P<depth>=*)\[ (?P<inside>.*?) (?:\](?P=depth)\]|\Z) )
    | (?P<mark> \.\.\.? | [=~!<>]= | && | \|\| | :: | . )
    """,
    # To LuaJIT every character beyond ASCII is a letter, a no-break space too.
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_LINE_END = re.compile(r"\r\n?|\n\r?")


class Token(NamedTuple):
    """`kind` is `name`, `number`, `string`, `eof`, or the keyword or mark itself."""

    kind: str
    text: str
    line: int


def tokenize(source: str) -> list[Token]:
    tokens, line = [], 1
    for match in _TOKEN.finditer(_LINE_END.sub("\n", source) if "\r" in source else source):
        kind, text = match.lastgroup, match[0]
        if kind == "name":
            tokens.append(Token(text if text in KEYWORDS else "name", text, line))
        elif kind == "mark":
            tokens.append(Token(_SPELLINGS.get(text, text), text, line))
        elif kind == "number":
            tokens.append(Token("number", text, line))
        else:
            if kind != "space":
                tokens.append(Token("string", match["inside"] if kind == "long" else text[1:-1], line))
            line += text.count("\n")
    return [*tokens, Token("eof", "the end of the file", line)]

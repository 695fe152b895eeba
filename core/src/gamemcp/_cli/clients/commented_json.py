"""Edits JSON that may hold comments and trailing commas, leaving every other character where it was.

Comments are blanked out rather than removed, so that the standard decoder's offsets fit the original text.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])", re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    """Raises ValueError with the line and column."""
    return json.loads(_plain(text))


def with_document(text: str) -> str:
    """A text that is blank or all comments gets an empty object."""
    if _plain(text).strip():
        return text
    newline, _ = _layout(text)
    return f"{text.rstrip()}{newline}{{}}{newline}".lstrip()


def with_value(text: str, path: Sequence[str], value: Any) -> str:
    """Set the member at `path`, making the objects on the way. Those that exist must be objects."""
    plain = _plain(text)
    opening = plain.index("{")
    for depth, key in enumerate(path):
        members, closing = _members(plain, opening)
        if key not in members:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            return _with_new_member(text, opening, closing, list(members.values()), key, value, depth)
        opening = members[key].value_start
    member = members[path[-1]]
    return text[: member.value_start] + _render(text, value, len(path)) + text[member.end :]


def without(text: str, path: Sequence[str]) -> str:
    """Remove the member at `path`, which must exist."""
    plain, uncommented = _plain(text), _blank(_STRING_OR_COMMENT, text)
    opening = plain.index("{")
    for key in path:
        members, _ = _members(plain, opening)
        opening = members[key].value_start
    member = members[path[-1]]
    after = len(text) - len(uncommented[member.end :].lstrip())
    before = len(uncommented[: member.start].rstrip()) - 1
    comma = next((position for position in (after, before) if uncommented[position] == ","), None)
    start = len(text[: member.start].rstrip())
    # The line break after a `//` comment is what ends it.
    if start > before + 1 and not re.match(r",?[ \t]*\r?\n", text[member.end :]):
        start = member.start
    cuts = [(start, member.end), *([] if comma is None else [(comma, comma + 1)])]
    for cut_start, cut_end in sorted(cuts, reverse=True):
        text = text[:cut_start] + text[cut_end:]
    return text


def _plain(text: str) -> str:
    return _blank(_STRING_OR_TRAILING_COMMA, _blank(_STRING_OR_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _members(plain: str, opening: int) -> tuple[dict[str, _Member], int]:
    """The members of the object that opens at an offset, and the offset of its closing brace."""
    members = {}
    position = _skip(plain, opening + 1)
    while plain[position] != "}":
        key, key_end = _DECODER.raw_decode(plain, position)
        value_start = _skip(plain, key_end)
        _, end = _DECODER.raw_decode(plain, value_start)
        members[key] = _Member(position, value_start, end)
        position = _skip(plain, end)
    return members, position


def _skip(plain: str, position: int) -> int:
    match = _SEPARATORS.match(plain, position)
    return match.end() if match else position


def _with_new_member(
    text: str, opening: int, closing: int, members: list[_Member], key: str, value: Any, depth: int
) -> str:
    newline, indent = _layout(text)
    line = f"{newline}{indent * (depth + 1)}{json.dumps(key)}: {_render(text, value, depth + 1)}"
    end = len(text[:closing].rstrip())
    tail = text[end:] if "\n" in text[end:closing] else f"{newline}{indent * depth}{text[closing:]}"
    last = max((member.end for member in members), default=opening + 1)
    comma = "," if members and "," not in _blank(_STRING_OR_COMMENT, text[last:closing]) else ""
    return text[:last] + comma + text[last:end] + line + tail


def _render(text: str, value: Any, depth: int) -> str:
    newline, indent = _layout(text)
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", newline + indent * depth)


def _layout(text: str) -> tuple[str, str]:
    """The file's own line ending and step of indentation."""
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return "\r\n" if "\r\n" in text else "\n", indented[1] if indented else "  "

"""The RE2 patterns of launch inputs, on pydantic's regex engine, which like RE2 takes linear time."""

import re

from pydantic_core import SchemaError, SchemaValidator, core_schema

# These classes are ASCII in RE2, and Unicode in that engine.
_ASCII_CLASSES = {
    "d": "[0-9]",
    "D": "[^0-9]",
    "w": "[0-9A-Za-z_]",
    "W": "[^0-9A-Za-z_]",
    "s": r"[\t\n\f\r ]",
    "S": r"[^\t\n\f\r ]",
}
_ESCAPE = re.compile(r"\\Q(.*?)(?:\\E|$)|\\(.)", re.DOTALL)


def is_valid(pattern: str) -> bool:
    try:
        _compile(_translate(pattern))
        matches_whole(pattern, "")
    except SchemaError:
        return False
    return True


def matches_whole(pattern: str, value: str) -> bool:
    return _compile(rf"\A(?:{_translate(pattern)})\z").isinstance_python(value)


def _compile(pattern: str) -> SchemaValidator:
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


def _translate(pattern: str) -> str:
    def respell(escape: re.Match[str]) -> str:
        if escape[1] is not None:
            return "".join(rf"\x{{{ord(character):x}}}" for character in escape[1])
        return _ASCII_CLASSES.get(escape[2], escape[0])

    return _ESCAPE.sub(respell, pattern)

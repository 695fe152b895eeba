"""Keeping passwords and keys, which the game holds in console variables, out of results."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from gamemcp import Secrets, looks_secret

_VALUE_FIELDS = ("value", "default", "int", "float", "bool", "before", "requested")
_OPTION = re.compile(r'(?<!\S)[+-](\w+) +("[^"]*"|[^\s+-]\S*)')
_STATEMENT = re.compile(r'(?:^|[;\n])\s*(\w+)[ \t]+("[^"\n]*"|[^;\n]+)')
_PLAIN_NUMBER = re.compile(r"-?[\d.]{1,5}")


def without_secret_value(convar: dict[str, Any]) -> dict[str, Any]:
    """What the game said of a console variable, less its value if it is flagged or named as a secret."""
    flags = convar.get("flags")
    flagged = isinstance(flags, list) and "FCVAR_PROTECTED" in flags
    if convar.get("exists") is False or not (flagged or looks_secret(str(convar.get("name")))):
        return convar
    return {key: value for key, value in convar.items() if key not in _VALUE_FIELDS} | {"protected": True}


def note_variable(secrets: Secrets, name: str, value: str) -> None:
    """Have the core hide a value that is being given to a variable with a secret's name."""
    # `keypad_max_keys 1000` must not hide that number everywhere.
    if looks_secret(name) and not _PLAIN_NUMBER.fullmatch(value):
        secrets.add(value, name)


def note_command(secrets: Secrets, command: str) -> None:
    for name, value in _STATEMENT.findall(command):
        note_variable(secrets, name, value.strip().strip('"'))


def note_arguments(secrets: Secrets, arguments: Iterable[str]) -> None:
    """For a command line, where `+rcon_password x` may be one argument or two."""
    words = list(arguments)
    options = [(name[1:], value) for name, value in pairwise(words) if re.fullmatch(r"[+-]\w+", name)]
    for name, value in [*options, *(found for word in words for found in _OPTION.findall(word))]:
        if not re.fullmatch(r"[+-]\w+", value):
            note_variable(secrets, name, value.strip('"'))


def without_secret_options(line: str) -> str:
    """A line of the log, which may repeat the command line."""
    return _OPTION.sub(
        lambda found: found[0].replace(found[2], "[hidden]") if looks_secret(found[1]) else found[0], line
    )

"""Keeping the value of a convar that is named like a secret out of results, events and saved scenarios."""

import re
from typing import Any

from gamemcp import Host, looks_secret

HIDDEN = "[hidden]"
# A switch such as `sv_auth true` holds no secret, and masking its value would garble every result.
_SWITCHES = ("0", "1", "true", "false")
_ASSIGNMENT = re.compile(r'(?:^|;)[ \t]*([\w.]+)[ \t]+(?:"([^"\n]*)"|([^;\n]+))', re.MULTILINE)
# The engine prints `name - "value"`. Our library and Ozmium answer `name = value`.
_READING = re.compile(r'((?:^|(?<=Info: ))(?:Set )?([\w.]+) (?:=|-(?= ")) )[^\r\n]+', re.MULTILINE)


def note_secrets(host: Host[Any], command: str) -> None:
    """Tell the core of each secret that a command line sets."""
    for name, quoted, bare in _ASSIGNMENT.findall(command):
        if looks_secret(name) and (value := quoted or bare.strip()).lower() not in _SWITCHES:
            host.secrets.add(value, name)


def hide_secret_value(entry: dict[str, Any]) -> dict[str, Any]:
    secret = entry.get("currentValue") and looks_secret(str(entry.get("name")))
    return entry | {"currentValue": HIDDEN} if secret else entry


def hide_secret_readings(output: str) -> str:
    return _READING.sub(lambda line: line[1] + HIDDEN if looks_secret(line[2]) else line[0], output)

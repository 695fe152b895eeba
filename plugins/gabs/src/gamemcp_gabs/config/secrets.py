"""Which values of the config and of a launch are secret, and so are hidden wherever they turn up.

The others stay legible in a game's results: hiding `test` for `MODE=test` would spoil every mention of a test.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from gamemcp import looks_secret
from gamemcp_gabs.config.model import Config, Entry, Hook, LaunchInput, Profile
from gamemcp_gabs.config.rules import VALUE

# A value and its name, as `Secrets.add` takes them.
Secret = tuple[str, str]

HIDDEN = "[hidden]"
_SETTING = re.compile(r"true|false|yes|no|on|off|none|null|auto|default|(en|dis)abled?|[01]", re.IGNORECASE)
_ABOUT_A_SECRET = re.compile(r"(mode|type|file|path|dir|folder|layout|bindings?)$|^no[-_]", re.IGNORECASE)
_SAYS_SECRET = re.compile(r"pass(word|phrase|code)|secret|token|credential|\bPIN\b|\b(api|licen[cs]e)\W?key", re.I)
# A run of letters and digits that no one would choose as a name.
_GENERATED = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z0-9]{16})[A-Za-z]*(?:[0-9]+[A-Za-z]+){2}[A-Za-z0-9]*")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_FLAG = re.compile(r"(?:--?|[+/])([A-Za-z][\w.-]*)")
# Inside one argument: `Password=x?Port=1`, `/pass:x`, or `+rcon_password "x"` in a whole command line.
_NAMED = re.compile(r"(?<![\w.-])(?:[-+/]*([A-Za-z][\w.-]*)=|(?:--?|[+/])([A-Za-z][\w.-]*)(?::|\s+))")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(\S+?)(?=\s|$|[?&;][\w.-]+=)""")


def of_config(config: Config) -> Iterator[Secret]:
    yield config.api_key, "GABS_API_KEY"
    for entry in config.games.values():
        if entry.attach is not None:
            yield entry.attach.token, "GABP_TOKEN"
        owners: list[Entry | Profile] = [entry, *entry.profiles.values()]
        layers: list[Entry | Profile | Hook | LaunchInput] = [*owners, *entry.launch_inputs.values()]
        for layer in layers + [hook for owner in owners for hook in owner.lifecycle.hooks().values()]:
            yield from (secret for secret in of_command(layer.args, layer.env) if VALUE not in secret[0])


def of_command(args: Sequence[str], env: Mapping[str, str]) -> Iterator[Secret]:
    for position, start, end, name in _in_arguments(args):
        yield args[position][start:end], name
    for name, value in env.items():
        if _is_secret(value, name) or _GENERATED.fullmatch(value.rpartition("-")[2].rpartition("_")[2]):
            yield value, name
        yield from ((value[start:end], name) for start, end, _ in _in_text(value))


def is_secret_input(name: str, declared: LaunchInput, value: str) -> bool:
    """By its name, its description, what it is bound to, or its look. games_show lists the values of an enum."""
    if declared.enum or not value:
        return False
    bound = any(VALUE in text for text, _ in of_command(declared.args, declared.env))
    looks_it = _GENERATED.search(value) or _URL_PASSWORD.search(value)
    return bool(bound or looks_it or _is_secret(value, name) or _SAYS_SECRET.search(declared.description))


def shown_arguments(args: Sequence[str]) -> list[str]:
    shown = list(args)
    for position, start, end, _ in reversed(list(_in_arguments(args))):
        shown[position] = shown[position][:start] + HIDDEN + shown[position][end:]
    return shown


def _is_secret(value: str, name: str) -> bool:
    return bool(value) and looks_secret(name) and not _ABOUT_A_SECRET.search(name) and not _SETTING.fullmatch(value)


def _in_arguments(args: Sequence[str]) -> Iterator[tuple[int, int, int, str]]:
    """Each secret's argument, its start and end in that, and its name, in order."""
    for position, text in enumerate(args):
        flag = _FLAG.fullmatch(args[position - 1]) if position else None
        # A password may begin with a dash, but what follows a switch such as --auth is another flag.
        if flag and _is_secret(text, flag[1]) and ("pass" in flag[1].lower() or not text.startswith(("-", "+"))):
            yield position, 0, len(text), flag[1]
        else:
            yield from ((position, *found) for found in _in_text(text))


def _in_text(text: str) -> list[tuple[int, int, str]]:
    found = [(*password.span(1), "URL_PASSWORD") for password in _URL_PASSWORD.finditer(text)]
    for named in _NAMED.finditer(text):
        name = named[1] or named[2]
        if looks_secret(name) and (word := _WORD.match(text, named.end())):
            start, end = word.span(word.lastindex or 0)
            # An argument that is one assignment may have spaces in its value.
            if named.start() == 0 and word[3] and not _NAMED.search(text, end):
                end = len(text)
            if _is_secret(text[start:end], name) and not any(start < last and first < end for first, last, _ in found):
                found.append((start, end, name))
    return sorted(found)

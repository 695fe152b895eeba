"""From the bytes of config.json to a checked `Config`."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from gamemcp import did_you_mean
from gamemcp_gabs.config import rules
from gamemcp_gabs.config.model import Attach, Config, Hook, LaunchInput, Lifecycle, Profile
from gamemcp_gabs.config.reading import MAX_BYTES
from gamemcp_gabs.config.rules import Issue

MAX_GAMES = 1000
_ISSUES_SHOWN = 5


class ConfigError(Exception):
    """`game_ids` are the games that the file names, as far as it could be read."""

    def __init__(self, issues: Sequence[Issue], game_ids: Sequence[str] = ()) -> None:
        more = f" And {len(issues) - _ISSUES_SHOWN} more." if len(issues) > _ISSUES_SHOWN else ""
        super().__init__(" ".join(str(issue)[:400] for issue in issues[:_ISSUES_SHOWN]) + more)
        self.issues = issues
        self.game_ids = game_ids


def read_document(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise _unreadable(f"It is larger than {MAX_BYTES >> 20} MB.")
    try:
        document = json.loads(content, object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        raise _unreadable(_syntax_problem(error)) from None
    except UnicodeDecodeError:
        raise _unreadable("It is not UTF-8. Save it again as UTF-8.") from None
    except (ValueError, RecursionError):
        raise _unreadable("It is nested too deeply, or holds a number of thousands of digits.") from None
    if not isinstance(document, dict):
        raise _unreadable('It must be a JSON object, such as {"games": {}}.')
    return document


def games_key(document: Mapping[str, Any]) -> str:
    """How this file spells `games`."""
    return next((key for key in document if key.lower() == "games"), "games")


def check(document: Mapping[str, Any]) -> Config:
    games = document.get(games_key(document))
    ids = [game_id for game_id in games if rules.is_valid_id(game_id)] if isinstance(games, dict) else []
    if len(ids) > MAX_GAMES:
        raise _unreadable(f"It has more than {MAX_GAMES} games.")
    try:
        config = Config.model_validate(document)
    except ValidationError as error:
        raise ConfigError([_issue(item) for item in error.errors(include_input=False)], ids) from None
    if issues := list(rules.errors(config)):
        raise ConfigError(issues, ids)
    return config


def _syntax_problem(error: json.JSONDecodeError) -> str:
    before = error.doc[: error.pos].rstrip()
    if before.endswith(",") and error.doc.startswith(("}", "]"), error.pos):
        # Before Python 3.13 the parser points at the bracket, which is often a line further on.
        error = json.JSONDecodeError("trailing comma", error.doc, len(before) - 1)
    place = f"It is not JSON at line {error.lineno}, column {error.colno}"
    if "trailing comma" in error.msg:
        return f"{place}: a trailing comma. Remove it."
    hint = " In a Windows path, write each backslash twice or use /." if "escape" in error.msg else ""
    return f"{place}: {error.msg}.{hint}"


def _unreadable(message: str) -> ConfigError:
    return ConfigError([Issue("", message)])


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise _unreadable(f"The key {key!r} is given twice in one object. Keep one.")
    return members


def _issue(error: Mapping[str, Any]) -> Issue:
    path = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        known = [key for section in (Profile, LaunchInput, Lifecycle, Hook, Attach) for key in section.known_keys()]
        key = str(error["loc"][-1])
        return Issue(path, f"Unknown key.{'' if key in known else did_you_mean(key, known)}")
    message = "It must be an object" if error["type"] in ("model_type", "dict_type") else error["msg"]
    return Issue(path, f"{message.removeprefix('Value error, ')}.")

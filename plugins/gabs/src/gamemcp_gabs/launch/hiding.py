"""Keeping a launch's token, inputs and variables out of what its game and hooks print."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from gamemcp import Secrets
from gamemcp_gabs.config import secrets as config_secrets
from gamemcp_gabs.config.rules import VALUE
from gamemcp_gabs.launch.plan import Plan
from gamemcp_gabs.state.records import Claim

_INPUT_MARK = "[launch input]"
# A shorter input, such as 1 or on, is part of many words, numbers and times. It is hidden where it stands alone.
_DISTINCTIVE_INPUT = 4
# The same for a variable, which is often a word such as test. Under four characters it is not hidden.
_DISTINCTIVE_VARIABLE = 8
_STANDS_ALONE = r"(?<!\w)(?<!\d[.:]){}(?!\w|[.:]\d)"
_JOINS_A_WORD = re.compile(rf"[\w.:]{re.escape(VALUE)}|{re.escape(VALUE)}[\w.:]")
# Searching by digest takes a millisecond for each thousand characters. Longer texts are pictures and files.
_LONGEST_SEARCHED = 100_000


def register_inputs(plan: Plan, secrets: Secrets) -> None:
    """Any free text may be a password, so none is saved in a scenario. Only a likely one is masked in every result."""
    for name, value in plan.inputs.items():
        declared = plan.entry.launch_inputs[name]
        if name in plan.secret_inputs:
            secrets.add(value, name)
        elif declared.type == "string" and not declared.enum:
            secrets.add(value, f"{plan.game_id}_{name}", masked=False)


def telling_texts(plan: Plan) -> Iterator[str]:
    """Each input's value, also as quoted, and each binding such as `-j4` in which a short one would not stand alone."""
    for name, value in plan.inputs.items():
        yield from _spellings(value)
        if 0 < len(value) < _DISTINCTIVE_INPUT:
            declared = plan.entry.launch_inputs[name]
            bindings = filter(_JOINS_A_WORD.search, [*declared.args, *declared.env.values()])
            yield from (binding.replace(VALUE, value) for binding in bindings)


def hide_variables(env: Mapping[str, str], text: str) -> str:
    return _replace(text, *_variable_marks(env))


class LaunchSecrets:
    """What to hide for one claim. No input is stored, so a server that did not launch it finds them by their digests.

    Args:
        input_texts: The launch's `telling_texts`, which only the server that launched it knows.
    """

    def __init__(self, claim: Claim, secrets: Secrets, input_texts: Iterable[str] = ()) -> None:
        self.sent = claim.sent
        self._secrets = secrets
        self._inputs = set(input_texts)
        self._unknown = dict(claim.sent.inputs) if claim.sent and not self._inputs else {}
        settings = claim.context.settings if claim.context else {}
        self._anywhere, self._alone = _variable_marks(settings.get("env", {}))
        self._in_events = dict(self._anywhere)
        # The config may have changed since the launch.
        for secret in config_secrets.of_command(settings.get("args", ()), settings.get("env", {})):
            secrets.add(*secret)
        if claim.endpoint is not None:
            self._anywhere[claim.endpoint.token] = "[token]"
            secrets.add(claim.endpoint.token, "GABP_TOKEN")

    @property
    def lacks_a_secret(self) -> bool:
        return self.sent is not None and not self._unknown.keys().isdisjoint(self.sent.secret_inputs)

    @property
    def marks(self) -> dict[str, str]:
        """What to put in the place of each value that can be replaced wherever it occurs."""
        inputs = {text: _INPUT_MARK for text in self._inputs if len(text) >= _DISTINCTIVE_INPUT}
        others = [value for value in self._secrets.values if len(value) >= _DISTINCTIVE_INPUT]
        return dict.fromkeys(others, config_secrets.HIDDEN) | self._anywhere | inputs

    def learn(self, text: str) -> str:
        """Note the inputs that occur in `text`, and give it back."""
        if self.sent is not None and len(text) <= _LONGEST_SEARCHED:
            for length in set(self._unknown.values()):
                for window in (text[start : start + length] for start in range(len(text) - length + 1)):
                    if (digest := self.sent.digest(window)) in self._unknown:
                        self._inputs = self._inputs | {window}
                        if digest in self.sent.secret_inputs:
                            self._secrets.add(window, self.sent.secret_inputs[digest])
                        self._unknown = {key: size for key, size in self._unknown.items() if key != digest}
        return text

    def hide(self, output: str) -> str:
        """For what a game or a hook printed. It may search, so call it in a thread."""
        self.learn(output)
        short = {text: _INPUT_MARK for text in self._inputs if len(text) < _DISTINCTIVE_INPUT}
        return _replace(output, self.marks, self._alone | short)

    def screen(self, message: dict[str, Any]) -> None:
        """For each GABP message. The core masks the secrets that it knows, and an event is the game's output too."""
        if self.lacks_a_secret:
            _map_texts(message, self.learn)
        if self._in_events and message.get("type") == "event":
            message["payload"] = _map_texts(message.get("payload"), lambda text: _replace(text, self._in_events, {}))


def _spellings(value: str) -> set[str]:
    """Programs print their arguments and variables as JSON, or as their language quotes them."""
    return {value, json.dumps(value)[1:-1], repr(value)[1:-1]} - {""}


def _variable_marks(env: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """For the values that are hidden anywhere, and for those that are hidden where they stand alone."""
    marks = {text: f"[env {name}]" for name, value in env.items() for text in _spellings(value)}
    return (
        {text: mark for text, mark in marks.items() if len(text) >= _DISTINCTIVE_VARIABLE},
        {text: mark for text, mark in marks.items() if _DISTINCTIVE_INPUT <= len(text) < _DISTINCTIVE_VARIABLE},
    )


def _replace(text: str, anywhere: Mapping[str, str], alone: Mapping[str, str]) -> str:
    # The log has marks already, and a value such as `input` must not be found inside them.
    marks = {**alone, **anywhere, **{mark: mark for mark in (*anywhere.values(), *alone.values())}}
    patterns = [
        (_STANDS_ALONE if value in alone and value not in anywhere else "{}").format(re.escape(value))
        for value in sorted(marks, key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), lambda found: marks[found[0]], text) if marks else text


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value

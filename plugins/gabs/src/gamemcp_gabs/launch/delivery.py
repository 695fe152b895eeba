"""What was sent to a game, kept only as salted digests: to check that it arrived, and to keep it out of results."""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from gamemcp_gabs.config.rules import VALUE, is_absolute, variable_key
from gamemcp_gabs.launch.command import Command
from gamemcp_gabs.launch.plan import Plan
from gamemcp_gabs.state.records import Claim, Sent

# A shorter value, such as 1 or on, is part of many words, numbers and times. It is hidden where it stands alone.
_DISTINCTIVE_LENGTH = 4
_STANDS_ALONE = r"(?<!\w)(?<!\d[.:]){}(?!\w|[.:]\d)"
_JOINS_A_WORD = re.compile(rf"[\w.:]{re.escape(VALUE)}|{re.escape(VALUE)}[\w.:]")
_UNVERIFIABLE = "unverifiable"


def record(plan: Plan, command: Command, managed: Mapping[str, str]) -> Sent:
    salt = secrets.token_hex(16)
    cwd = None if command.cwd is None else _digest(salt, _canonical(str(command.cwd)))
    context = {name: _digest(salt, value) for name, value in plan.env.items()} | dict.fromkeys(plan.absent)
    return Sent(
        salt=salt,
        argv=None if plan.entry.opens_url else _digest(salt, json.dumps(plan.args)),
        argument_count=len(plan.args),
        cwd=_UNVERIFIABLE if cwd and plan.working_dir and not is_absolute(plan.working_dir) else cwd,
        managed_env={name: _digest(salt, value) for name, value in managed.items()},
        context_env={name: digest for name, digest in context.items() if name not in managed},
        inputs={_digest(salt, text): len(text) for text in telling_texts(plan)},
    )


def verify(sent: Sent, observed: Any) -> dict[str, Any]:
    """`contextDelivery`, from the `observed` field of the game's welcome."""
    seen = observed if isinstance(observed, dict) else {}
    argv, cwd = seen.get("argv"), seen.get("cwd")
    channels = {}
    if sent.argv is not None:
        # Only the last words are ours: an interpreter or a wrapper script puts its own before them.
        ours = json.dumps(argv[max(1, len(argv) - sent.argument_count) :]) if isinstance(argv, list) else None
        channels["argv"] = _compare(sent, sent.argv, ours)
    if sent.cwd == _UNVERIFIABLE:
        channels["cwd"] = _UNVERIFIABLE
    elif sent.cwd is not None:
        channels["cwd"] = _compare(
            sent, sent.cwd, _canonical(cwd) if isinstance(cwd, str) and cwd.isprintable() else None
        )
    channels["managedEnv"] = _compare_env(sent, sent.managed_env, seen)
    if sent.context_env:
        channels["contextEnv"] = _compare_env(sent, sent.context_env, seen)
    verdicts = set(channels.values())
    overall = (
        "verified" if verdicts == {"verified"} else "partial" if verdicts & {"verified", "mismatched"} else "unknown"
    )
    return {"overall": overall, "channels": channels}


def without_secrets(claim: Claim, text: str, input_texts: Collection[str] | None = None) -> str:
    """A program's output, less the launch's token and inputs. Games print their arguments.

    Args:
        input_texts: The launch's `telling_texts`, which only the server that launched it knows. It saves a search.
    """
    text = text.replace(claim.endpoint.token, "[token]") if claim.endpoint else text
    if input_texts is None:
        input_texts = _find_by_digest(claim.sent, text) if claim.sent else ()
    patterns = [
        (_STANDS_ALONE if len(value) < _DISTINCTIVE_LENGTH else "{}").format(re.escape(value))
        for value in sorted(input_texts, key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), "[launch input]", text) if patterns else text


def telling_texts(plan: Plan) -> Iterator[str]:
    """Each input's value, and each binding such as `-j4` in which a short value would not stand alone."""
    for name, value in plan.inputs.items():
        if value:
            yield value
        if 0 < len(value) < _DISTINCTIVE_LENGTH:
            declared = plan.entry.launch_inputs[name]
            bindings = filter(_JOINS_A_WORD.search, [*declared.args, *declared.env.values()])
            yield from (binding.replace(VALUE, value) for binding in bindings)


def _find_by_digest(sent: Sent, text: str) -> set[str]:
    """The inputs that occur in `text`. So any server can hide them, though none stores a value."""
    lengths = set(sent.inputs.values())
    windows = (text[start : start + length] for length in lengths for start in range(len(text) - length + 1))
    return {window for window in windows if _digest(sent.salt, window) in sent.inputs}


def _digest(salt: str, text: str) -> str:
    return hashlib.sha256((salt + text).encode(errors="replace")).hexdigest()[:32]


def _canonical(folder: str) -> str:
    return os.path.normcase(Path(folder).resolve())


def _compare(sent: Sent, digest: str, text: str | None) -> str:
    return "unknown" if text is None else "verified" if _digest(sent.salt, text) == digest else "mismatched"


def _compare_env(sent: Sent, expected: Mapping[str, str | None], seen: Mapping[str, Any]) -> str:
    values, absent = seen.get("envValues"), seen.get("envAbsent")
    reported: dict[str, str | None] = {}
    if isinstance(absent, list):
        reported |= dict.fromkeys(variable_key(str(name)) for name in absent)
    if isinstance(values, dict):
        reported |= {variable_key(name): _digest(sent.salt, str(value)) for name, value in values.items()}
    if any(reported.get(name, digest) != digest for name, digest in expected.items()):
        return "mismatched"
    return "verified" if expected.keys() <= reported.keys() else "unknown"

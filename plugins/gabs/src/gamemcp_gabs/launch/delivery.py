"""What was sent to a game, kept only as salted digests: to check that it arrived, and to keep it out of results."""

import hashlib
import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gamemcp_gabs.config.rules import is_absolute, variable_key
from gamemcp_gabs.launch.command import Command
from gamemcp_gabs.launch.plan import Plan
from gamemcp_gabs.state.records import Claim, Sent

# A shorter value, such as 1 or on, is all over any log, and hiding it would only give it away.
SHORTEST_HIDDEN = 4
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
        inputs={_digest(salt, text): len(text) for text in plan.inputs.values() if len(text) >= SHORTEST_HIDDEN},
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


def without_secrets(claim: Claim, text: str) -> str:
    """A program's output, less the launch's token and inputs."""
    text = text.replace(claim.endpoint.token, "[token]") if claim.endpoint else text
    return _hide_inputs(claim.sent, text) if claim.sent else text


def _hide_inputs(sent: Sent, text: str) -> str:
    """Games print their arguments. Going by digest lets any server hide them, though none stores a value."""
    for digest, length in sorted(sent.inputs.items(), key=lambda item: -item[1]):
        windows = (text[start : start + length] for start in range(len(text) - length + 1))
        if value := next((window for window in windows if _digest(sent.salt, window) == digest), None):
            text = text.replace(value, "[launch input]")
    return text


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

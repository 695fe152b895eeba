"""What was sent to a game, kept only as salted digests: to check that it arrived, and to keep it out of results."""

import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gamemcp_gabs.config.rules import is_absolute, variable_key
from gamemcp_gabs.launch.command import Command
from gamemcp_gabs.launch.hiding import telling_texts
from gamemcp_gabs.launch.plan import Plan
from gamemcp_gabs.state.records import Sent, salted_digest

_UNVERIFIABLE = "unverifiable"


def record(plan: Plan, command: Command, managed: Mapping[str, str]) -> Sent:
    salt = secrets.token_hex(16)
    cwd = None if command.cwd is None else salted_digest(salt, _canonical(str(command.cwd)))
    context = {name: salted_digest(salt, value) for name, value in plan.env.items()} | dict.fromkeys(plan.absent)
    return Sent(
        salt=salt,
        argv=None if plan.entry.opens_url else salted_digest(salt, json.dumps(plan.args)),
        argument_count=len(plan.args),
        cwd=_UNVERIFIABLE if cwd and plan.working_dir and not is_absolute(plan.working_dir) else cwd,
        managed_env={name: salted_digest(salt, value) for name, value in managed.items()},
        context_env={name: digest for name, digest in context.items() if name not in managed},
        inputs={salted_digest(salt, text): len(text) for text in telling_texts(plan)},
        secret_inputs={salted_digest(salt, plan.inputs[name]): name for name in plan.secret_inputs},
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


def _canonical(folder: str) -> str:
    return os.path.normcase(Path(folder).resolve())


def _compare(sent: Sent, digest: str, text: str | None) -> str:
    return "unknown" if text is None else "verified" if sent.digest(text) == digest else "mismatched"


def _compare_env(sent: Sent, expected: Mapping[str, str | None], seen: Mapping[str, Any]) -> str:
    values, absent = seen.get("envValues"), seen.get("envAbsent")
    reported: dict[str, str | None] = {}
    if isinstance(absent, list):
        reported |= dict.fromkeys(variable_key(str(name)) for name in absent)
    if isinstance(values, dict):
        reported |= {variable_key(name): sent.digest(str(value)) for name, value in values.items()}
    if any(reported.get(name, digest) != digest for name, digest in expected.items()):
        return "mismatched"
    return "verified" if expected.keys() <= reported.keys() else "unknown"

"""Every outcome of starting, stopping and attaching: who can mend it, and what to call next."""

from collections.abc import Sequence
from typing import Any

from gamemcp import CauseClass, NextAction, ToolError

# Reported with a causeClass, but not as errors: nothing went wrong, and nothing is to be repeated.
NOT_FAILURES = frozenset(
    ["unobserved", "already_running", "operation_in_progress", "termination_unverified", "action_succeeded_running"]
)

_REASONS = {
    "show": "See how the game is set up.",
    "status": "See what state it is in now.",
    "start": "Start it, with the same launch inputs, once the cause is dealt with.",
    "connect": "Attach to it.",
    "stop": "End the running game, if that is wanted.",
    "kill": "End it by force, losing what is unsaved.",
    "tool_names": "Find the game's tools.",
}
_SUCCESSES = {
    "started_connected": ["tool_names"],
    "started_bridge_pending": ["status", "connect"],
    "started_attachment_deferred": ["connect"],
    "terminated": [],
}
_OTHERS: dict[str, tuple[CauseClass, list[str]]] = {
    "profile_not_found": ("call", ["show"]),
    "profiles_not_configured": ("call", ["show"]),
    "launch_input_not_declared": ("call", ["show"]),
    "launch_input_invalid": ("call", ["show"]),
    "config_invalid": ("config", ["show"]),
    "launch_mode_incompatible": ("config", ["show"]),
    "launch_spec_unresolvable": ("config", ["show"]),
    "spec_too_large": ("config", ["show"]),
    "stop_unsupported": ("config", ["show"]),
    "kill_unsupported": ("config", ["show"]),
    "unobserved": ("config", ["status"]),
    "exited_during_start": ("game", ["status", "start"]),
    "game_exited": ("game", ["status", "start"]),
    "spawn_failed": ("environment", ["status", "start"]),
    "endpoint_unavailable": ("environment", ["status", "start"]),
    "store_client_not_ready": ("environment", ["start"]),
    "stale_bridge_credential": ("environment", ["status", "stop"]),
    "action_failed": ("environment", ["status"]),
    "action_timed_out": ("environment", ["status"]),
    "not_running": ("state", ["start"]),
    "not_connected": ("state", ["status", "connect"]),
    "already_running": ("state", ["status", "stop"]),
    "operation_in_progress": ("state", ["status"]),
    "external_instance_detected": ("state", ["status", "stop"]),
    "blocked_unknown_state": ("state", ["status"]),
    "blocked_by_active_runtime_owner": ("state", ["status", "connect"]),
    "termination_unverified": ("state", ["status"]),
    "action_succeeded_running": ("state", ["status"]),
}


def next_actions(game_id: str, names: Sequence[str]) -> list[NextAction]:
    return [NextAction(f"games_{name}", _REASONS[name], {"gameId": game_id}) for name in names]


def success(code: str, game_id: str, message: str, /, **fields: Any) -> dict[str, Any]:
    actions = [action.as_json() for action in next_actions(game_id, _SUCCESSES[code])]
    return {"code": code, "gameId": game_id, "message": message, **fields, "nextActions": actions}


def outcome(code: str, game_id: str, message: str, first: Sequence[str] = (), /, **details: Any) -> ToolError:
    """Any outcome but a success. `first` names tools to suggest before the code's usual ones."""
    cause, usual = _OTHERS[code]
    actions = next_actions(game_id, list(dict.fromkeys([*first, *usual])))
    return ToolError(code, message, cause=cause, next_actions=actions, details={"gameId": game_id, **details})


def blame_environment(error: ToolError, game_id: str) -> None:
    """For a config that has started the game before: whatever is wrong now lies elsewhere."""
    error.cause = "environment"
    if error.code == "launch_spec_unresolvable":
        error.message += " This config has worked before: restore what is missing, and leave the config alone."
        error.next_actions = next_actions(game_id, ["status", "start"])

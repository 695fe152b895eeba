"""What an assistant is told about configured games."""

from gamemcp import Prompt

INSTRUCTIONS = """\
After started_bridge_pending, unobserved or operation_in_progress poll games_status; never relaunch. \
Edit the config only if causeClass is config, the game never started, or the user asks."""

GUIDE = """\
# A configured game

game-mcp launches this game from its entry in GABS's `config.json`. A GABP mod inside the game supplies its tools.

## The loop

1. `games_status`. If it is stopped, `games_start`. If it is running, `games_connect`.
2. `games_tool_names` with `gameId` and `brief`, or with a `query`. Pass a `name` on exactly as it is given.
3. `games_tool_detail` for the arguments, then `games_call_tool`, with a `timeout` for slow work.
4. `games_events` reads what the game announced, and can wait for it.

Search again after a start or a reconnect: the tools may have changed.

## Profiles and launch inputs

`games_show` lists both, with each profile's track record. Do not invent either. An input varies the launch, such as a
seed or a save, and is for when the user asks; to act in a running game, call its tools. Prefer a profile to a second
entry when the target and launch mode are the same. Stop and kill take no profile.

## When to edit the config

Only if `causeClass` is `config`, the game has never started, or the user asks. `trackRecord` is history, so believe it
over one bad run. An edit applies at once. Never read or edit the state files to recover.

## Outcomes

| Outcome | What to do |
|---|---|
| `started_bridge_pending`, `unobserved` | Not a failure. Poll `games_status`, then `games_connect`. Never relaunch |
| `started_attachment_deferred` | The command line started it. `games_connect` |
| `operation_in_progress` | Check `games_status` again by the deadline that it gives |
| `unknown`, `blocked_unknown_state` | Read `evidence`. Never start a second copy. Only the user can forget a claim |
| `exited_during_start`, `game_exited` | Read `exitCode` and `outputTail`, and mend the cause before starting again |
| `store_client_not_ready` | Nothing was started. Repeat the same call, inputs too, once Steam has settled. \
A longer `timeout` helps only `readiness_timeout` |
| `endpoint_cache_in_use` | `games_connect`. Only if that is not the game, start with `resetEndpoint` |
| `process-bridge-environment-missing` | Connecting cannot work. Pass the `detail` on to the user |
| `blocked_by_attention` | `games_get_attention`, look into it with the game's diagnostic tools, `games_ack_attention` |
| `blocked_by_active_runtime_owner` | Another server is using it. Wait, then `games_connect`. \
`forceTakeover` is for a deliberate handover |
| `action_succeeded_running` | It was asked to quit and has not. Wait, or `games_kill` |
| `capability_required` | game-mcp did not start it. Ask the user to close it, or to grant what is named |
| `stop_unsupported`, `kill_unsupported` | `games_show`, and mend `stopProcessName` |
"""

PROMPTS = [
    Prompt(
        "gabs_try_change",
        "Restart a configured game and check a change in it.",
        "Check this in $game: $change. If games_status says that it is running, games_stop it. Then games_start it, "
        "and wait with games_status until it is connected. Find the tools for the check with games_tool_names, run "
        "them, and read games_events for errors. Tell me what you saw.",
        {"game": "The game's id.", "change": "What should be different now."},
    ),
    Prompt(
        "gabs_diagnose",
        "Find out why a configured game does not start, connect or stay up.",
        "Call games_status and games_show for $game, and games_events with kind error. Tell me the cause class, what "
        "the evidence and the last output say, and whether this config has started before. Propose a config edit only "
        "if the class is config or it has never started. Do not start the game while it may be running.",
        {"game": "The game's id."},
    ),
]

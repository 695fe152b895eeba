"""What the plugin tells assistants and users."""

from gamemcp import Prompt

UNSAFE = "Pass extra_args to host_launch. They can run console commands, the mcp_allow_* switches included."
CLOSE_ANY = "Close a Garry's Mod or dedicated server that game-mcp did not start, with whoever is playing on it."

INSTRUCTIONS = (
    "Garry's Mod: start with host_status. _sv tools run on the server, _cl on a client. After editing Lua, call "
    "gmod_reload."
)

SWITCHES = """\
In the game's console, on a loaded map, turn on what you want the assistant to do. The game remembers it.

  mcp_enable 1                  read the game, take screenshots, reload your Lua files
  mcp_allow_world_control 1     spawn, change and remove entities and bots
  mcp_allow_player_control 1    move and equip players, click and type in menus
  mcp_allow_unsafe 1            run any Lua and console commands

If you start the game from Steam, add -condebug to its launch options, so that engine_log can read the console."""

GUIDE = """\
# Garry's Mod

The server (`_sv`) and the host's client (`_cl`) are separate Lua states. With `on_player`, a `_cl` tool
runs on the client of another player, who must first run `mcp_client_enable 1`. A dedicated server has only those.

1. `host_status` says whether the game answers and which switches are on. `host_launch` starts it; bots need
   `maxplayers` above 1.
2. Look before you run code: `game_state_sv`, `entity_find_sv`, `player_trace_sv` (what the user is looking at),
   `screenshot_cl`, `gmod_panels_cl`.
3. Edit, then `gmod_reload` the file or addon: it gives each new error with file and line. `gmod_lookup` says whether a
   name exists in a realm, and `gmod_check_names` finds those that do not. Try the change with `player_walk_cl` (`press`
   use or attack), `gmod_panel_input_cl` or `gmod_run_tests_sv`.
4. For behaviour over time: `debug_record_sv`, `player_walk_cl`, `gmod_profile_hooks_sv`, `gmod_trace_net_sv`.
   With `async: true`
   you can act while one runs, then call `job_collect_sv` or `_cl`.
5. Clean up with `entity_remove_sv {"mcp_spawned": true}` and `debug_clear_cl`.

Positions are `[x, y, z]` with z up; a player is 72 units tall. Angles are `[pitch, yaw, roll]` in degrees, and positive
pitch looks down. Entity indices are reused, so find an entity again after a removal or a map change.

A refusal names the switch that it needs. Ask the user to type it in the game's console: no tool can.
After a crash, `engine_log` has the game's last lines.
"""

PROMPTS = (
    Prompt(
        "gmod_fix_errors",
        "Find and fix the Lua errors of a Garry's Mod addon.",
        "Fix the Lua errors in my Garry's Mod addon $addon. Call gmod_errors, open each file at the line that it names "
        "and fix the cause. Reload the file with gmod_reload, do again what "
        "caused the error, and call gmod_errors with the earlier cursor to see that it is gone.",
        {"addon": "The addon's name or folder."},
    ),
    Prompt(
        "gmod_test_entity",
        "Spawn a scripted entity and check how it looks and behaves.",
        "Test the Garry's Mod entity $entity. Find a spot with player_trace_sv, spawn it there with entity_create_sv "
        "and a tag, read it with entity_state_sv and entity_state_cl, and look at it with screenshot_cl. Check "
        "gmod_errors, tell me what is wrong, and remove it by its tag.",
        {"entity": "Its class name."},
    ),
)

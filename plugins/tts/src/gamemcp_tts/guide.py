"""What an assistant reads before it works with the game."""

from gamemcp import Prompt

INSTRUCTIONS = (
    "Tabletop Simulator (tts_*): start with tts_status. Fix scripts with tts_push_scripts, test with tts_play. "
    "tts_save_* need no game. Guide: game://tts/guide."
)

GUIDE = """# Tabletop Simulator

The game answers only while a save is loaded. `tts_status` says whether it does.

## Look
`tts_view_table` draws the table. `tts_list_objects`, `tts_find_objects`, `tts_inspect_object`, `tts_list_players` and
`tts_list_zones` describe it. `tts_inspect_object` with the GUID `-1` shows the screen's UI. None needs a grant.

## Change a script
1. `tts_search_scripts` and `tts_read_script`. Global has the GUID `-1`.
2. `tts_preview_push`, to see the diff and the objects that a reload would remove.
3. `tts_push_scripts` with `edits`, or with the `folder` of `tts_pull_scripts` or of the user's editor. If the user
   keeps source files, change those: their next Save & Play overwrites what is only in the game.
4. Read `errors` in the result. Later errors and prints arrive as events.
5. Try it with `tts_play`.

A push reloads the save, which undoes all play since it was saved. `inPlace` changes an object's script or any UI
without that. After a reload, `tts_restore` with the push's `backup` and `keepScripts` brings the play back. Only the
user can save. If a push is refused as another mod's or as changed, ask the user before you pass `force`.

## Objects inside bags, decks and states
The game cannot reach their scripts, and their GUIDs repeat. Work on the save file: `tts_save_search_scripts`, or
`tts_pull_scripts` with `path`; then `tts_save_build`, which writes a new save for the user to load.

## Write Lua
- It is MoonSharp, close to Lua 5.2, without `load`, `require`, `io` or `debug`. An endless loop freezes the game.
- Call objects and players with a dot (`obj.getName()`), Vector and Color with a colon.
- Return tables as they are. `JSON.encode` is slow and corrupts text beyond Latin-1.
- `Wait.time` and `Wait.frames` return at once: print from the callback and set `listenAfterReturnMs`.
- Y is up. Positions are in table units and rotations in degrees.
"""

PROMPTS = (
    Prompt(
        "tts_fix_error",
        "Find and fix a script error in the loaded Tabletop Simulator game.",
        "In Tabletop Simulator: $problem\nRead recent errors with games_events, find the code with tts_search_scripts "
        "and tts_read_script, and check the state with tts_inspect_object. Preview the fix with tts_preview_push, tell "
        "me if objects would be lost, then push it and check that it loads without errors.",
        {"problem": "What goes wrong."},
    ),
    Prompt(
        "tts_explain_save",
        "Explain how a Tabletop Simulator save or Workshop mod works.",
        "Explain how the Tabletop Simulator save $path works. Start with tts_save_summary, then read Global and the "
        "scripted objects with tts_save_inspect. Say what is on the table and what each script does.",
        {"path": "The save's .json file."},
    ),
)

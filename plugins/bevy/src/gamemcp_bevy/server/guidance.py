"""What an assistant is told about building worlds."""

from gamemcp import Prompt

GUIDE = """\
# Building worlds in Bevy

This is game-mcp's own sandbox. The user's own Bevy game is gameId brp.

The engine starts by itself. Units are metres and Y is up. Rotations are XYZ Euler degrees. Entities go by name, and a
shape is centred on its position: a 2 m box stands on the ground at y = 1.

1. Lay the ground: a Plane, or `gen_add_terrain`, `gen_add_water`, `gen_add_path`, `gen_add_foliage` and `gen_set_sky`.
2. Build with `gen_spawn_batch`. Give the parts of one thing a parent, to move it as one. On terrain, ask
   `gen_query_ground` rather than guess. `gen_load_gltf` adds a model.
3. Look with `gen_screenshot` after each stage, also from `top_down`. Correct with `gen_modify_batch`; `gen_undo`
   reverts one call.
4. Set the mood with `gen_set_light`, `gen_add_behavior`, `gen_set_ambience` and `gen_audio_emitter`.
5. For a game, add `gen_spawn_player`, triggers, doors, collectibles and a HUD. Everything drawn is solid.
   Give it an end: a trigger with the action `win`. Others kill, damage, lose, set a checkpoint or load the next world.
   `gen_playtest` with the goal "win" plays it by itself, and returns a winning script or what cannot be reached.
   `gen_play` lets the user play now, and `gamemcp play NAME` a saved world.
6. Keep it with `gen_save_world`. Share it with `gen_export_screenshot`, `gen_export_gltf` or `gen_export_html`.

For a large place from a description: `gen_plan_layout`, `gen_apply_blockout`, `gen_populate_region` with "*", then
`gen_evaluate_scene`.

A call that fails changes nothing. If the engine crashes, the next call finds every edit in place. A new server starts
with an empty world: `gen_list_worlds` shows what `gen_load_world` and `gen_recover_world` can open.

`games_tool_names` finds the tools that are not listed, and `games_call_tool` calls them.
"""

PROMPTS = [
    Prompt(
        "bevy_build_scene",
        "Build a 3D scene in Bevy, checking it by eye.",
        "Build this in Bevy: $scene\n\n"
        "Read game://bevy/guide first. Lay the ground and the large forms, then the details, then light and sky. After "
        "each stage call gen_screenshot and mend what floats, sinks, overlaps or is out of scale. Finish by placing "
        "the camera for the best view, and save the world with gen_save_world.",
        {"scene": "What to build, such as: a harbour at dusk."},
    ),
    Prompt(
        "bevy_build_and_playtest",
        "Build a playable level in Bevy, and play it to prove that it works.",
        "Build this level in Bevy, then prove that it can be played: $level\n\n"
        "Read game://bevy/guide first. Build the ground and walls, and look with gen_screenshot. Add the player with "
        "gen_spawn_player, then the goals: collectibles, doors, triggers and a HUD. End it with a win trigger. Call "
        "gen_playtest with the goal win, mend what `unreachable` names, and repeat until `outcome` is won. Check "
        "that it cannot be won by skipping a step. Save it with gen_save_world, and call gen_play for the user.",
        {"level": "The level and its goal, such as: find the key and open the gate."},
    ),
]

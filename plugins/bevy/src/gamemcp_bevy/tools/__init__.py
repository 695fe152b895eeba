"""One module per family of tools, each with its argument models and a `TOOLS` list.

The server imports all of them at start-up, so they import nothing heavy: no numpy, and no layer of the engine.
"""

from gamemcp import Tool
from gamemcp_bevy.discovery import import_modules

MOST_USEFUL = (
    "gen_spawn_batch",
    "gen_screenshot",
    "gen_scene_info",
    "gen_modify_entity",
    "gen_delete_entity",
    "gen_playtest",
    "gen_set_camera",
    "gen_set_light",
    "gen_undo",
    "gen_set_environment",
    "gen_spawn_primitive",
)
"""The default listing takes these first, in this order."""


def all_tools() -> list[Tool]:
    tools = [tool for module in import_modules(__name__) for tool in module.TOOLS]
    return sorted(tools, key=lambda t: MOST_USEFUL.index(t.name) if t.name in MOST_USEFUL else len(MOST_USEFUL))

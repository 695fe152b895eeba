"""Every tool, in the order of listing.

The modules here hold those that check paths, call other servers or keep state. The rest are in `shared.tools`.
"""

from gamemcp import Arguments, Context, Result, Tool
from gamemcp_bevy.server.game import BevyGame
from gamemcp_bevy.shared.discovery import import_modules
from gamemcp_bevy.shared.tools import EngineTool

MAIN_LOOP = (
    "gen_spawn_batch", "gen_screenshot", "gen_scene_info", "gen_modify_entity", "gen_delete_entity", "gen_undo",
    "gen_save_world", "gen_load_world",
)  # fmt: skip
MOST_USEFUL = (
    *MAIN_LOOP,
    "gen_playtest", "gen_add_terrain", "gen_set_sky", "gen_load_gltf", "gen_export_gltf", "gen_spawn_player",
    "gen_set_camera", "gen_set_light", "gen_clear_scene", "gen_list_worlds", "gen_entity_info", "gen_export_html",
    "gen_export_screenshot", "gen_query_ground", "gen_play", "gen_redo", "gen_recover_world", "gen_add_water",
    "gen_add_foliage", "gen_add_collectible", "gen_add_door", "gen_add_trigger", "gen_add_path", "gen_plan_layout",
    "gen_spawn_primitive", "gen_modify_batch", "gen_set_environment", "gen_evaluate_scene",
)  # fmt: skip
"""The default listing takes these first, in this order."""


def all_tools() -> list[Tool]:
    declared = (value for module in import_modules("gamemcp_bevy.shared.tools") for value in vars(module).values())
    tools = [_forwarding(tool) for tool in declared if isinstance(tool, EngineTool)]
    tools += [tool for module in import_modules(__name__) for tool in module.TOOLS]
    return sorted(tools, key=lambda t: MOST_USEFUL.index(t.name) if t.name in MOST_USEFUL else len(MOST_USEFUL))


def _forwarding(tool: EngineTool) -> Tool:
    async def handler(ctx: Context[BevyGame], args: Arguments) -> Result:
        return await ctx.game.run(tool, args, ctx)

    return Tool(tool.name, tool.description, handler, arguments=tool.arguments, **tool.options)

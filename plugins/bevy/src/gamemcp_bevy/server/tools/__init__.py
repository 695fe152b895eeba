"""Every tool, in the order of listing.

The modules here hold those that check paths, call other servers or keep state. The rest are in `shared.tools`.
"""

from gamemcp import Arguments, Context, Result, Tool
from gamemcp_bevy.server.game import BevyGame
from gamemcp_bevy.shared.discovery import import_modules
from gamemcp_bevy.shared.tools import EngineTool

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
    declared = (value for module in import_modules("gamemcp_bevy.shared.tools") for value in vars(module).values())
    tools = [_forwarding(tool) for tool in declared if isinstance(tool, EngineTool)]
    tools += [tool for module in import_modules(__name__) for tool in module.TOOLS]
    return sorted(tools, key=lambda t: MOST_USEFUL.index(t.name) if t.name in MOST_USEFUL else len(MOST_USEFUL))


def _forwarding(tool: EngineTool) -> Tool:
    async def handler(ctx: Context[BevyGame], args: Arguments) -> Result:
        return await ctx.game.run(tool, args)

    return Tool(tool.name, tool.description, handler, arguments=tool.arguments, **tool.options)

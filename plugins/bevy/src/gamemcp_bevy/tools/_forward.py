"""Declares the usual tool: one that hands its arguments to the engine command of the same name."""

from typing import Any

from gamemcp import Arguments, Context, Result, Tool
from gamemcp_bevy.game import BevyGame

DRAWING_TIMEOUT = 300
"""Seconds. A software renderer on a busy machine compiles its shaders slowly."""


class NoArguments(Arguments):
    pass


def forward(name: str, arguments: type[Arguments], description: str, **options: Any) -> Tool:
    """`options` are those of `gamemcp.Tool`. An edit that can be undone is not destructive."""

    async def handler(ctx: Context[BevyGame], args: Arguments) -> Result:
        return await ctx.game.run(name, args)

    options.setdefault("destructive", False)
    return Tool(name, description, handler, arguments=arguments, **options)

"""What the built-in tools share."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from gamemcp import Capability, Context, Game, Server, Tool
from gamemcp._builtin.scenarios.recording import Recorder

GameId = Annotated[str, Field(alias="gameId", description="A game's id, from games_status or games_list.")]
OptionalGameId = Annotated[str | None, Field(alias="gameId", description="Only this game.")]
LONGEST_WAIT = 3600


class CoreGame(Game):
    def __init__(self, server: Server, tools: Iterable[Tool], main_loop: int) -> None:
        write = Capability("write", "Save scenarios outside the workspace")
        super().__init__(
            "core", name="game-mcp", tools=tools, main_loop=main_loop, keep_names=True, capabilities=[write]
        )
        self.server = server
        self.recorder = Recorder()


CoreContext = Context[CoreGame]


async def use_game(ctx: CoreContext, reference: str) -> Context[Game]:
    """A context for a game to act on: refused if the user has blocked it, and its events ride on the result."""
    return ctx.for_game(await ctx.game.server.games.find_now(reference))

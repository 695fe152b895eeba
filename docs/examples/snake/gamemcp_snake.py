"""game-mcp plugin for snake.py."""

import math
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import Capability, Context, Game, Host, LaunchedGame, Program, Settings, UserPath, hookimpl, tool

STEPS = {"up": (0, -1), "left": (-1, 0), "down": (0, 1), "right": (1, 0)}


class SnakeSettings(Settings):
    script: UserPath = Field(Path(__file__).with_name("snake.py"), description="The game to run.")


@tool(read_only=True)
async def look(ctx: Context[Game]) -> Any:
    """Read the board: the snake's cells, head first, the food and the score. (0, 0) is the top left cell."""
    return await ctx.game.request("look")


@tool(destructive=False)
async def move(ctx: Context[Game], direction: Literal["up", "down", "left", "right"]) -> Any:
    """Move the snake by one cell. It dies at a wall or on its own body."""
    return await ctx.game.request("move", {"direction": direction})


@tool()
async def restart(ctx: Context[Game]) -> Any:
    """Start a new game, losing the score. Choose it after the snake has died."""
    return await ctx.game.request("restart")


@tool(requires="cheat")
async def place_food(ctx: Context[Game], x: int, y: int) -> Any:
    """Put the food on a cell of your choice, to test what happens when it is eaten there."""
    return await ctx.game.request("place_food", {"x": x, "y": y})


@tool()
async def autoplay(ctx: Context[Game], score: Annotated[int, Field(ge=1, le=50, description="Stop here.")]) -> Any:
    """Play in the background until a score is reached or the snake dies. Wait for the job with job_collect."""

    async def play(job: Context[Game]) -> Any:
        state = await job.game.request("look")
        while state["alive"] and state["score"] < score:
            state = await job.game.request("move", {"direction": towards_food(state)})
            await job.progress(state["score"], score)
        return state

    return ctx.start_job(play, timeout=300).describe()


def towards_food(state: dict[str, Any]) -> str:
    def cost(direction: str) -> float:
        cell = [place + step for place, step in zip(state["body"][0], STEPS[direction], strict=True)]
        is_free = cell not in state["body"] and all(0 <= place < state["size"] for place in cell)
        return math.dist(cell, state["food"]) if is_free else math.inf

    return min(STEPS, key=cost)


@hookimpl
def gamemcp_settings() -> type[SnakeSettings]:
    return SnakeSettings


@hookimpl
def gamemcp_games(host: Host[SnakeSettings]) -> list[Game]:
    snake = LaunchedGame(
        "snake",
        name="Snake",
        description="Play and test Snake.",
        tools=[look, move, restart, autoplay, place_food],
        capabilities=[Capability("cheat", "Change the board outside the rules.")],
        program=Program([sys.executable, "-u", host.settings.script]),
    )
    return [snake]

"""A game with a level in a file, state in no file, ids that differ between runs, and a verdict."""

import os
import secrets
from pathlib import Path

from gamemcp import Game, NextAction, files, hookimpl, tool


@tool()
async def give(ctx, item: str):
    ctx.game.items = item


@tool()
async def restore(ctx, path: str):
    ctx.game.items = ctx.readable(path).read_text()


@tool()
async def load(ctx, path: str):
    ctx.game.level = ctx.readable(path).read_text()


@tool()
async def spawn(ctx):
    ctx.game.runner = secrets.token_hex(4)
    return {"runner": {"id": ctx.game.runner}}


@tool(recorded=False)
async def note(text: str):
    return text


@tool()
async def tick(ctx):
    ctx.game.ticks += 1
    return {"ticks": ctx.game.ticks}


@tool(verdict=["won"])
async def play(ctx, runner: str):
    game = ctx.game
    return {"won": (game.level, game.items, game.runner) == ("bridge", "boots", runner), "runner": runner}


class Maze(Game):
    items = level = runner = ""
    ticks = 0

    async def starting_point(self, ctx, folder, since):
        files.write_atomic(folder / "items.txt", self.items)
        return [NextAction("maze_restore", "", {"path": f"{folder.name}/items.txt"})]

    async def status(self):
        return {"status": "running" if Path(os.environ["MAZE_RUNNING"]).exists() else "stopped"}

    async def start(self, ctx):
        Path(os.environ["MAZE_RUNNING"]).touch()

    async def stop(self, ctx):
        Path(os.environ["MAZE_RUNNING"]).unlink()


@hookimpl
def gamemcp_games():
    return [Maze("maze", tools=[give, restore, load, spawn, note, tick, play])]

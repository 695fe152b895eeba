"""A plugin with one of everything. Tests load it in process, or install it for a child process with `installed`."""

import io
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
from pydantic import Field

from gamemcp import (
    Arguments,
    Capability,
    Context,
    Game,
    JsonLinesBridge,
    Media,
    Prompt,
    Resource,
    Result,
    SettingOption,
    Settings,
    Tool,
    ToolError,
    hookimpl,
    tool,
)


class ChessSettings(Settings):
    port: int | None = None
    board: str = "wood"
    openings: list[str] = Field(default_factory=list)


class Piece(Arguments):
    kind: Literal["pawn", "rook"]
    square: tuple[int, int]
    weight: float = 1


class Placement(Arguments):
    pieces: list[Piece]
    note: str | None = None


@tool(read_only=True)
async def echo(text: Annotated[str, Field(description="What to say.")], times: int = 1):
    """Repeat a text back to the caller."""
    return {"text": text * times}


@tool(group="board", keywords="arrange")
async def place(args: Placement):
    """Put pieces on the board, in the given squares."""
    return {"placed": args.pieces}


@tool(requires="unsafe", group="board")
async def script(code: str):
    """Run a script inside the chess engine."""
    return f"ran {code}"


@tool(argument_requires={"script": ["unsafe"]})
async def hint(script: str = ""):
    """Suggest a move, optionally scored by a script."""
    return {"scripted": bool(script)}


@tool()
async def save(ctx: Context, path: str):
    """Save the game to a file of the caller's choosing."""
    target = ctx.writable(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text("e4")
    return {"path": target}


@tool()
async def ask(ctx: Context, method: str, params: dict[str, Any] | None = None):
    """Pass a request to the running game over its bridge."""
    return await ctx.game.request(method, params)


@tool(read_only=True, asked_wait=lambda arguments: arguments["wait"])
async def think(ctx: Context, seconds: float, wait: float | None = None):
    """Think for a while, reporting progress on the way."""
    await ctx.progress(1, 2, "thinking")
    try:
        await anyio.sleep(seconds)
    except anyio.get_cancelled_exc_class():
        ctx.game.events.emit("print", "interrupted")
        raise
    return {"move": "e4"}


@tool(read_only=True)
def ponder(seconds: float):
    """Block a thread for a while, as a careless plugin would."""
    time.sleep(seconds)
    return "done"


@tool(read_only=True)
async def say(ctx: Context, text: str, kind: str = "print", times: int = 1):
    """Make the game write lines on its console."""
    for number in range(times):
        ctx.game.events.emit(kind, f"{text} {number}")
    return {}


@tool(read_only=True)
def photo(side: int):
    """Take a picture of random noise, which does not compress."""
    from PIL import Image

    buffer = io.BytesIO()
    Image.frombytes("RGB", (side, side), random.Random(1).randbytes(side * side * 3)).save(buffer, "PNG")
    return Result({"side": side}, [Media(buffer.getvalue())])


@tool(read_only=True)
def misbehave(how: Literal["print", "raise", "refuse", "exit", "exhaust"]):
    """Do what a plugin should not, or refuse politely."""
    if how == "print":
        print("stray print")
        os.write(1, b"stray write\n")
        subprocess.run([sys.executable, "-c", "import sys; print('stray child', sys.stdin.read())"], check=True)
        return "printed"
    if how == "exit":
        sys.exit(3)
    if how == "exhaust":
        raise MemoryError
    raise KeyError("oops") if how == "raise" else ToolError("illegal_move", "Rooks go straight.", cause="game")


@tool()
async def learn(ctx: Context, tools: list[dict[str, Any]]):
    """Replace the live tools, as a running game would."""

    async def handler(_ctx, arguments):
        return {"got": arguments}

    ctx.game.set_live_tools(
        Tool(
            item["name"],
            "A tool from the live game.",
            handler,
            arguments=item.get("schema", {}),
            tags=item.get("tags", ()),
        )
        for item in tools
    )
    return {}


TOOLS = [echo, place, script, hint, save, ask, think, ponder, say, photo, misbehave, learn]


@hookimpl
def gamemcp_settings():
    return ChessSettings


@hookimpl
def gamemcp_games(host):
    capabilities = [Capability("unsafe", "Run scripts."), Capability("write", "Write anywhere.", offer=False)]
    bridge = JsonLinesBridge(host.settings.port) if host.settings.port else None
    return [Game("chess", name="Chess", tools=TOOLS, capabilities=capabilities, bridge=bridge, guide="# Open with e4")]


@hookimpl
def gamemcp_instructions():
    return "Chess: white moves first."


@hookimpl
def gamemcp_resources():
    async def read():
        return b"\x00\x01"

    return [Resource("chess://board", "board", read, mime_type="application/octet-stream")]


@hookimpl
def gamemcp_prompts():
    return [Prompt("chess_open", "Play an opening.", "Play the $opening.", {"opening": "Its name."})]


@hookimpl
def gamemcp_options():
    return [SettingOption("--board", "board", "What the board is made of.")]


@hookimpl
def gamemcp_commands():
    import click

    return [click.Command("chess-rules", callback=lambda: click.echo("Bishops go diagonally."))]


def installed(folder, **sources):
    """Install this plugin, and others given as source text, into a folder. Gives the variables that expose it."""
    sources = {"chess": Path(__file__).read_text(encoding="utf-8"), **sources}
    for name, source in sources.items():
        metadata = folder / f"plugin_{name}-1.2.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: plugin-{name}\nVersion: 1.2\n")
        (metadata / "entry_points.txt").write_text(f"[gamemcp]\n{name} = plugin_{name}\n")
        (folder / f"plugin_{name}.py").write_text(source, encoding="utf-8")
    return {"PYTHONPATH": str(folder)}

"""The `play` command: a saved world as a game, with no assistant."""

import os
from pathlib import Path
from typing import Any

import anyio
import click

from gamemcp import Options, Runtime, ToolError, open_runtime
from gamemcp_bevy.shared.requirements import RENDERER_ADVICE, has_display, missing_pybevy

_POLL_SECONDS = 0.25
_ANNOUNCED = {"won": "You win!", "lost": "Game over."}


@click.command()
@click.argument("world")
@click.option("--seed", type=click.IntRange(0), default=0, help="For wandering NPCs.")
def play(world: str, seed: int) -> None:
    """Play a saved Bevy world in a window. WORLD is its name, its folder or a file."""
    if reason := missing_pybevy():
        raise click.ClickException(reason)
    if not has_display():
        raise click.ClickException("There is no display to open a window on. Set DISPLAY or WAYLAND_DISPLAY.")
    # On a command line, a path that exists is meant from the current folder.
    path = str(Path(world).resolve()) if os.path.exists(world) else world  # noqa: PTH110 (never raises)
    try:
        anyio.run(_play, path, seed)
    except ToolError as error:
        raise click.ClickException(error.message) from error


async def _play(path: str, seed: int) -> None:
    async with open_runtime(Options(only=["bevy"], settings={"bevy.headless": False, "bevy.scene": None})) as runtime:
        loaded = await _call(runtime, "gen_load_world", path=path)
        state = await _call(runtime, "gen_play", seed=seed)
        if state["position"] is None:
            raise ToolError("no_player", f"{loaded['path']} has no player. Add one with gen_spawn_player, and save it.")
        click.echo(f"Playing {loaded['path']}. Close the window to end.\n{state['controls']}".replace(" · ", ", "))
        outcome = "undecided"
        while state["window"] in ("opening", "open"):
            await anyio.sleep(_POLL_SECONDS)
            state = await _call(runtime, "gen_play", action="status")
            before, outcome = outcome, state.get("outcome", "undecided")
            if outcome != before and outcome in _ANNOUNCED:
                click.echo(f"{_ANNOUNCED[outcome]} Score {state['score']}, after {state['seconds']:.0f} s.")
        if state["window"] != "closed":
            raise ToolError("renderer_failed", f"The window failed. {RENDERER_ADVICE}")


async def _call(runtime: Runtime, tool: str, **arguments: Any) -> Any:
    result = await runtime.call(tool, arguments)
    if result.is_error:
        raise ToolError(result.value["code"], result.value["message"])
    return result.value

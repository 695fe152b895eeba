"""Starting, stopping and attaching to games. The work is each game's own."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Annotated, Any

import anyio
from pydantic import Field
from pydantic.alias_generators import to_camel

from gamemcp._builtin.core_game import LONGEST_WAIT, CoreContext, GameId, use_game
from gamemcp._context import Context
from gamemcp._errors import NextAction, ToolError
from gamemcp._game import Game
from gamemcp._tools import tool

# A game's own stop or status command may be given minutes.
_LIFECYCLE_SECONDS = 1300


def _asked_timeout(arguments: Mapping[str, Any]) -> float | None:
    timeout = arguments["timeout"]
    return timeout if timeout is not None and 0 < timeout <= LONGEST_WAIT else None


@tool(
    group="lifecycle",
    destructive=False,
    timeout=_LIFECYCLE_SECONDS,
    asked_wait=_asked_timeout,
    keywords="launch run boot open begin fire spin startup bootup relaunch restart reopen executable steam app "
    "client editor session play bring closed",
)
async def games_start(
    ctx: CoreContext,
    game_id: GameId,
    profile: Annotated[str | None, Field(description="A launch profile that games_show lists.")] = None,
    launch_inputs: Annotated[
        dict[str, Any] | None, Field(alias="launchInputs", description="Values for inputs that games_show lists.")
    ] = None,
    timeout: Annotated[float | None, Field(description="Seconds for the game to start answering, 1 to 3600.")] = None,
    reset_endpoint: Annotated[
        bool, Field(alias="resetEndpoint", description="Pick a new port, after endpoint_cache_in_use.")
    ] = False,
) -> Any:
    """Launch a game and connect to it. If it is still loading, poll games_status: never start it a second time."""
    options = {"profile": profile, "launch_inputs": launch_inputs, "timeout": timeout, "reset_endpoint": reset_endpoint}
    return await _delegate(ctx, await use_game(ctx, game_id), "start", options)


@tool(
    group="lifecycle",
    timeout=_LIFECYCLE_SECONDS,
    keywords="quit exit close shut down shutdown gracefully cleanly politely nicely leave finished done end off "
    "terminate session wrap bye app",
)
async def games_stop(ctx: CoreContext, game_id: GameId) -> Any:
    """Ask a game to quit, and check that it did. It never uses force: games_kill does."""
    return await _delegate(ctx, await use_game(ctx, game_id), "stop", {})


@tool(
    group="lifecycle",
    timeout=_LIFECYCLE_SECONDS,
    keywords="force quit terminate frozen hung unresponsive stuck sigkill taskkill nuke murder hang freeze locked "
    "deadlock zombie pid responding forcibly hard infinite loop softlock f4",
)
async def games_kill(ctx: CoreContext, game_id: GameId) -> Any:
    """End a game's process by force, losing whatever is unsaved. Choose it when games_stop did not work."""
    return await _delegate(ctx, await use_game(ctx, game_id), "kill", {})


@tool(
    group="lifecycle",
    destructive=False,
    idempotent=True,
    timeout=120,
    asked_wait=_asked_timeout,
    keywords="attach reconnect join already running hook link pair handshake disconnected dropped lost reattach "
    "resync bridge takeover existing manually opened socket",
)
async def games_connect(
    ctx: CoreContext,
    game_id: GameId,
    force_takeover: Annotated[
        bool, Field(alias="forceTakeover", description="Take the game from another server that is using it.")
    ] = False,
    timeout: Annotated[float | None, Field(description="Seconds to wait for an answer, 1 to 3600.")] = None,
) -> Any:
    """Attach to a game that is already running, and fetch its tools. Choose it when games_start left it loading."""
    game = await use_game(ctx, game_id)
    if timeout is None or "timeout" in inspect.signature(game.connect).parameters:
        return await _delegate(ctx, game, "connect", {"force_takeover": force_takeover, "timeout": timeout})
    _check_timeout(game, timeout)
    with anyio.move_on_after(timeout):
        return await _delegate(ctx, game, "connect", {"force_takeover": force_takeover})
    raise ToolError("timeout", f"{game.name} did not answer within {timeout:g} s. Is it running?", cause="game")


async def _delegate(ctx: CoreContext, game: Game, action: str, options: Mapping[str, Any]) -> Any:
    method = getattr(game, action)
    given = {name: value for name, value in options.items() if value is not None and value is not False and value != {}}
    _check_timeout(game, given.get("timeout"))
    accepted = inspect.signature(method).parameters
    if refused := [to_camel(name) for name in given if name not in accepted]:
        raise ToolError(
            "unsupported_argument",
            f"{game.name} has no use for {' or '.join(refused)} in games_{action}. Leave that out.",
            next_actions=[_show(game)],
            executed=False,
        )
    return await method(Context(ctx._runtime, game, ctx.tool_name, ctx._call, ctx._depth), **given)


def _check_timeout(game: Game, timeout: float | None) -> None:
    if timeout is not None and not 1 <= timeout <= LONGEST_WAIT:
        message = f"timeout must be from 1 to {LONGEST_WAIT} seconds, not {timeout:g}."
        raise ToolError("timeout_out_of_range", message, next_actions=[_show(game)], executed=False)


def _show(game: Game) -> NextAction:
    return NextAction("games_show", "See how the game is set up.", {"gameId": game.id})

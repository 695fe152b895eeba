"""Starting, stopping and attaching to games. The work is each game's own."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel, to_snake

from gamemcp import Arguments, Context, Game, NextAction, Tool, ToolError, tool
from gamemcp._builtin.core_game import LONGEST_WAIT, CoreContext, GameId, use_game

# A game's own stop or status command may be given minutes.
_LIFECYCLE_SECONDS = 1300
# A start may compile the game first.
_START_SECONDS = 7200


class StartArguments(Arguments):
    model_config = ConfigDict(extra="allow")

    game_id: GameId
    # Clients that drop undeclared arguments must still be able to send the commonest ones.
    profile: str | None = Field(None, description="A launch profile that games_show lists.")
    launch_inputs: dict[str, Any] | None = Field(
        None, alias="launchInputs", description="Values for inputs that games_show lists."
    )
    timeout: float | None = Field(None, description="Seconds for the game to start answering, 1 to 3600.")
    reset_endpoint: bool = Field(
        False, alias="resetEndpoint", description="Pick a new port, after endpoint_cache_in_use."
    )


def _asked_timeout(arguments: Mapping[str, Any]) -> float | None:
    timeout = arguments["timeout"]
    return timeout if timeout is not None and 0 < timeout <= LONGEST_WAIT else None


@tool(
    group="lifecycle",
    destructive=False,
    timeout=_START_SECONDS,
    asked_wait=_asked_timeout,
    keywords="launch run boot open begin fire spin startup bootup relaunch restart reopen executable steam app "
    "client editor session play bring closed compile build cargo",
)
async def games_start(ctx: CoreContext, args: StartArguments) -> Any:
    """Launch a game and connect to it. If it is still loading, poll games_status: never start it a second time.

    It also takes the game's own startArguments, which games_show lists.
    """
    own = {to_snake(name): value for name, value in (args.model_extra or {}).items() if value is not None}
    common = args.model_dump(include={"profile", "launch_inputs", "timeout", "reset_endpoint"}, exclude_defaults=True)
    given = {name: value for name, value in common.items() if value != {}} | own
    return await _delegate(ctx, await use_game(ctx, args.game_id), "start", given)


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
    keywords="force quit terminate frozen froze rid hung unresponsive stuck sigkill taskkill nuke murder hang "
    "freeze locked deadlock zombie pid responding forcibly hard infinite loop softlock f4",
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
    "resync bridge takeover existing manually opened socket own",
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
    target = await use_game(ctx, game_id)
    given: dict[str, Any] = {"force_takeover": True} if force_takeover else {}
    if timeout is not None and "timeout" in declared_arguments(target.game, "connect"):
        return await _delegate(ctx, target, "connect", given | {"timeout": timeout})
    _check_timeout(target.game, timeout)
    return await _delegate(ctx, target, "connect", given, timeout)


def declared_arguments(game: Game, action: str) -> dict[str, Any]:
    """The schema of each parameter that the game's override has after its context."""
    properties: dict[str, Any] = _as_tool(game, action).input_schema["properties"]
    return properties


def _as_tool(game: Game, action: str) -> Tool:
    return Tool(f"games_{action}", "", functools.partial(getattr(game, action), None))


async def _delegate(
    ctx: CoreContext, target: Context[Game], action: str, given: dict[str, Any], seconds: float | None = None
) -> Any:
    game, declared = target.game, _as_tool(target.game, action)
    _check_timeout(game, given.get("timeout"))
    accepted = declared.input_schema["properties"]
    if refused := [to_camel(name) for name in given if name not in accepted]:
        advice = f"It takes: {', '.join(map(to_camel, accepted))}." if accepted else "Leave that out."
        message = f"{game.name} has no use for {' or '.join(refused)[:200]} in games_{action}. {advice}"
        raise ToolError("unsupported_argument", message, next_actions=[_show(game)], executed=False)
    validated = declared.validate(given, ctx.tool_name)
    keywords = {name: getattr(validated, name) for name in validated.model_fields_set}
    return await ctx.game.server.games.ask(game, action, target, seconds=seconds, keywords=keywords)


def _check_timeout(game: Game, timeout: float | None) -> None:
    if timeout is not None and not 1 <= timeout <= LONGEST_WAIT:
        message = f"timeout must be from 1 to {LONGEST_WAIT} seconds, not {timeout:g}."
        raise ToolError("timeout_out_of_range", message, next_actions=[_show(game)], executed=False)


def _show(game: Game) -> NextAction:
    return NextAction("games_show", "See how the game is set up.", {"gameId": game.id})

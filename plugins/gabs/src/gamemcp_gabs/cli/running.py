"""`gamemcp games start`, `stop`, `kill` and `attach`."""

import contextlib
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import rich_click as click

from gamemcp import Runtime, ToolError
from gamemcp_gabs.cli.shared import Invocation, configured_game, game_argument, json_option, with_invocation
from gamemcp_gabs.game import END_OTHERS, ConfiguredGame

_DONE = ("started_attachment_deferred", "already_running", "terminated")
_end_others_option = click.option("--end-others", is_flag=True, help="End it even if game-mcp did not start it.")


@click.command()
@game_argument
@click.option("--profile", help="A launch profile. By default, the game's defaultProfile.")
@click.option("--input", "inputs", metavar="NAME=VALUE", multiple=True, help="A launch input. Repeat it for more.")
@click.option("--reset-endpoint", is_flag=True, help="Move the bridge to a new port.")
@json_option
@with_invocation
def start(
    invocation: Invocation, game_id: str, profile: str | None, inputs: Sequence[str], reset_endpoint: bool
) -> None:
    """Start a game and leave it running, for a server to connect to."""

    async def launch(runtime: Runtime) -> dict[str, Any]:
        game = configured_game(runtime, game_id)
        game.attach_on_start = False
        arguments = {"profile": profile, "launchInputs": _typed_inputs(game, inputs), "resetEndpoint": reset_endpoint}
        return await invocation.call_in(runtime, "games_start", {"gameId": game.id, **arguments})

    _conclude(invocation, invocation.run(launch))


@click.command()
@game_argument
@json_option
@_end_others_option
@with_invocation
def stop(invocation: Invocation, game_id: str, end_others: bool) -> None:
    """Ask a game to quit, and check that it did."""
    _end(invocation, "games_stop", game_id, end_others)


@click.command()
@game_argument
@json_option
@_end_others_option
@with_invocation
def kill(invocation: Invocation, game_id: str, end_others: bool) -> None:
    """End a game by force."""
    _end(invocation, "games_kill", game_id, end_others)


@click.command()
@game_argument
@click.option("--port", type=click.IntRange(1, 65535), required=True, envvar="GABP_SERVER_PORT", help="Its GABP port.")
@click.option("--token", prompt=True, hide_input=True, envvar="GABP_TOKEN", help="Its GABP token. Or set GABP_TOKEN.")
@with_invocation
def attach(invocation: Invocation, game_id: str, port: int, token: str) -> None:
    """Let servers use a game that you started yourself, until it ends. The ID need not be in the config."""
    from gamemcp_gabs.config.file import ConfigFile
    from gamemcp_gabs.config.rules import is_valid_id
    from gamemcp_gabs.lifecycle.connect import adopt_endpoint
    from gamemcp_gabs.settings import Folders
    from gamemcp_gabs.state.records import Endpoint

    if not is_valid_id(game_id):
        raise click.UsageError("An ID is a short plain name, such as mygame.")

    async def adopt(runtime: Runtime) -> str:
        try:
            game = configured_game(runtime, game_id)
        except ToolError as error:
            if error.code != "game_not_found":
                raise
            folders = Folders(runtime.host("gabs"))
            game = ConfiguredGame(game_id, folders, ConfigFile(folders))
            game.host = runtime.host("gabs")
        await adopt_endpoint(game.session, Endpoint(port=port, token=token))
        return game.id

    invocation.say(f"{invocation.run(adopt)} answers on port {port}. A server connects to it on its first call.")


def _end(invocation: Invocation, tool: str, reference: str, end_others: bool) -> None:
    async def capability(runtime: Runtime) -> str:
        return f"{configured_game(runtime, reference).id}.{END_OTHERS.name}"

    grants = [invocation.run(capability)] if end_others else []
    try:
        result = invocation.run(lambda runtime: invocation.call_in(runtime, tool, {"gameId": reference}), allow=grants)
    except ToolError as error:
        if error.code == "capability_required" and not end_others:
            raise ToolError(error.code, f"{error.message} Or, for this once, add --end-others.") from None
        raise
    _conclude(invocation, result)


def _typed_inputs(game: ConfiguredGame, assignments: Sequence[str]) -> dict[str, Any]:
    """Text that is not of its input's type is passed as it is, for games_start to refuse."""
    declared = game.entry.launch_inputs if game.entry else {}
    values: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals or name in values:
            raise click.UsageError("--input takes NAME=VALUE, once for each name.")
        values[name] = text
        if name in declared and declared[name].type == "boolean":
            values[name] = {"true": True, "false": False}.get(text.lower(), text)
        elif name in declared and declared[name].type == "integer":
            with contextlib.suppress(ValueError):
                values[name] = int(text)
    return values


def _conclude(invocation: Invocation, result: Mapping[str, Any]) -> None:
    invocation.say(f"{result['code']}: {result['message']}")
    sys.exit(result["code"] not in _DONE)

"""`gamemcp games add`, `remove` and `repair`."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import rich_click as click

from gamemcp import Runtime, ToolError, did_you_mean
from gamemcp_gabs.cli.inspecting import warn_of_taken_id
from gamemcp_gabs.cli.shared import Invocation, configured_game, game_argument, is_interactive, with_invocation
from gamemcp_gabs.config.model import LAUNCH_MODES, Entry
from gamemcp_gabs.config.rules import entry_warnings
from gamemcp_gabs.game import ConfiguredGame
from gamemcp_gabs.settings import Folders

_MODES = click.Choice(LAUNCH_MODES, case_sensitive=False)
_RUN_DIRECTLY = ("DirectPath", "CustomCommand")


@click.command()
@game_argument
@click.option("--target", help="The program, or the store's app id. Without it, a terminal is asked for everything.")
@click.option("--launch-mode", type=_MODES, default="DirectPath", help="DirectPath by default.")
@click.option("--arg", "args", multiple=True, help="An argument for the game. Repeat it for more.")
@click.option("--name", help="Its name for people.")
@click.option("--working-dir", help="The folder to start it in.")
@click.option("--stop-process-name", help="The name of its process, if a launcher starts it.")
@click.option("--description")
@with_invocation
def add(invocation: Invocation, game_id: str, args: Sequence[str], **given: str | None) -> None:
    """Add a game to the config file."""
    answers = {key: value or "" for key, value in given.items()}
    if given["target"] is None and is_interactive():
        _ask_for_entry(game_id, answers)
    target = answers["target"]
    # A server starts in some other folder, so a path must not stay relative.
    is_path = Path(target).name != target or Path(target).is_file()
    if answers["launch_mode"] in _RUN_DIRECTLY and is_path and not answers["working_dir"]:
        target = os.path.abspath(Path(target).expanduser())  # noqa: PTH100
    optional = {
        "args": list(args),
        "workingDir": answers["working_dir"] and str(Path(answers["working_dir"]).expanduser().absolute()),
        "stopProcessName": answers["stop_process_name"],
        "description": answers["description"],
    }
    entry = {"id": game_id, "name": answers["name"] or game_id, "launchMode": answers["launch_mode"], "target": target}
    added: dict[str, Any] = entry | {key: value for key, value in optional.items() if value}

    def insert(games: dict[str, Any]) -> None:
        if game_id in games:
            raise ToolError("game_exists", f"There is a game '{game_id}' already. Edit it, or remove it first.")
        games[game_id] = added

    _edit(invocation.folders(), insert, f"Added {game_id} to")
    for warning in entry_warnings(game_id, Entry.model_validate(added)):
        invocation.warn(warning)
    warn_of_taken_id(invocation, game_id)


def _ask_for_entry(game_id: str, answers: dict[str, str]) -> None:
    def ask(key: str, question: str) -> None:
        # Explorer's "Copy as path" adds quotes.
        answers[key] = click.prompt(question, default=answers[key], show_default=bool(answers[key])).strip().strip('"')

    answers["name"] = answers["name"] or game_id
    ask("name", "Name")
    answers["launch_mode"] = click.prompt("Launch mode", default=answers["launch_mode"], type=_MODES)
    ask("target", "Program" if answers["launch_mode"] in _RUN_DIRECTLY else "App id")
    if answers["launch_mode"] in _RUN_DIRECTLY:
        ask("working_dir", "Folder to start it in (optional)")
    ask("stop_process_name", "Name of its process (needed if a store or launcher starts it)")
    ask("description", "Description (optional)")


@click.command()
@game_argument
@with_invocation
def remove(invocation: Invocation, game_id: str) -> None:
    """Remove a game from the config file. One that is running can still be stopped."""

    def delete(games: dict[str, Any]) -> None:
        if game_id not in games:
            raise ToolError("game_not_found", f"There is no game '{game_id}'.{did_you_mean(game_id, games)}")
        del games[game_id]

    folders = invocation.folders()
    _edit(folders, delete, f"Removed {game_id} from")
    if folders.is_claimed(game_id):
        invocation.warn(f"It may still be running. To end it: {folders.command(f'stop {game_id}')}")


@click.command()
@game_argument
@click.option("--forget-runtime", is_flag=True, help="Forget that the game may be running. It is not stopped.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@with_invocation
def repair(invocation: Invocation, game_id: str, forget_runtime: bool, yes: bool) -> None:
    """Make a Steam game launch directly, so that it gets its bridge's port and token. Or forget a stale claim."""

    async def mend(runtime: Runtime) -> None:
        game = configured_game(runtime, game_id)
        if forget_runtime:
            await _forget(game, yes)
        else:
            _launch_directly(game)

    invocation.run(mend)


async def _forget(game: ConfiguredGame, yes: bool) -> None:
    from gamemcp_gabs.lifecycle.liveness import assess
    from gamemcp_gabs.state.records import Claim, Lease

    store = game.session.store
    if not game.folders.is_claimed(game.id):
        click.echo(f"{game.id} has no claim to forget.")
        return
    claim = store.readable_claim()
    evidence = await assess(game.session, claim) if claim else None
    click.echo(f"{game.id} is {evidence.verdict}. {evidence.detail}" if evidence else "Its claim cannot be read.")
    if not (yes or (is_interactive() and click.confirm("Forget it? If it is running, it can then be started twice."))):
        raise ToolError("not_confirmed", "Nothing was forgotten. Pass --yes to go ahead.")

    def forget() -> None:
        current = store.readable_claim()
        if current is not None and (claim is None or current.launch_id != claim.launch_id):
            raise ToolError("operation_in_progress", f"{game.id} was started again meanwhile. Nothing was forgotten.")
        store.remove(Claim, Lease)

    await store.locked(forget)
    click.echo(f"The claim of {game.id} is forgotten.")


def _launch_directly(game: ConfiguredGame) -> None:
    from gamemcp_gabs.config.editing import set_key
    from gamemcp_gabs.launch import steam_app

    entry = game.entry
    if game.config_file.error is not None:
        raise ToolError("config_invalid", f"{game.config_file.path}: {game.config_file.error}")
    if entry is None or entry.launch_mode not in ("SteamAppId", "SteamManaged"):
        doctor = game.folders.command(f"doctor {game.id}")
        click.echo(f"{game.id} is not a Steam game, so there is nothing to repair. Try: {doctor}")
        return
    try:
        program = steam_app.find_program(entry.target, game.host.steam_dir)
    except LookupError as error:
        raise ToolError("launch_spec_unresolvable", f"Nothing was changed. {error}") from None
    click.echo(f"Steam app {entry.target} is {program}")
    if steam_app.write_app_id(program.parent, entry.target):
        click.echo(f"Wrote {program.parent / 'steam_appid.txt'}")
    if entry.launch_mode == "SteamAppId":
        _edit(game.folders, lambda games: set_key(games[game.id], "launchMode", "SteamManaged"), "Set SteamManaged in")


def _edit(folders: Folders, change: Callable[[dict[str, Any]], None], done: str) -> None:
    from gamemcp_gabs.config.editing import edit_games

    backup = edit_games(folders, change)
    click.echo(f"{done} {folders.config_file}" + (f" (backup: {backup.name})" if backup else ""))

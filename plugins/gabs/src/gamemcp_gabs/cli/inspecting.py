"""`gamemcp games list`, `show`, `status` and `doctor`."""

import functools
import json
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points
from typing import Any

import rich_click as click

from gamemcp import Check, Runtime
from gamemcp_gabs.cli.shared import Invocation, configured_game, game_argument, json_option, with_invocation

_MARKS = {"ok": ("✓", "green"), "warn": ("!", "yellow"), "fail": ("✗", "red")}


@click.command("list")
@json_option
@with_invocation
def list_games(invocation: Invocation) -> None:
    """List the configured games."""
    listing = invocation.call("games_list", {})
    width = max((len(game["gameId"]) for game in listing["games"]), default=0)
    for game in listing["games"]:
        profiles = f"; profiles: {', '.join(game['profiles'])}" if game.get("profiles") else ""
        mode = game.get("launchMode", "not in the config")
        invocation.say(f"{game['gameId']:<{width}}  {game['name']} ({mode}{profiles})")
        warn_of_taken_id(invocation, game["gameId"])
    for problem in listing.get("problems", ()):
        invocation.warn(f"{problem['subject']}: {problem['problem']}")
    if "configError" in listing:
        sys.exit(1)
    if not listing["games"]:
        invocation.say(f"There is no game yet. Add one: {invocation.folders().command('add NAME --target PROGRAM')}")


@functools.cache
def _other_plugins() -> set[str]:
    return entry_points(group="gamemcp").names - {"gabs"}


def warn_of_taken_id(invocation: Invocation, game_id: str) -> None:
    """These commands load no other plugin, so the clash would otherwise show only in a server."""
    if game_id in _other_plugins():
        invocation.warn(f"The {game_id} plugin has this id too, so a server that loads it does not serve this entry.")


@click.command()
@game_argument
@json_option
@with_invocation
def show(invocation: Invocation, game_id: str) -> None:
    """Show a game's entry, profiles, launch inputs and track record."""
    shown = invocation.call("games_show", {"gameId": game_id})
    invocation.say(f"{shown['gameId']}: {shown['status']}")
    for key, value in {"description": shown["description"], **shown.get("game", {})}.items():
        if value and key != "id":
            invocation.say(f"  {key}: {_as_text(value)}")
    for profile in shown.get("profiles", ()):
        default = " (default)" if profile["name"] == shown["defaultProfile"] else ""
        invocation.say(f"  profile {profile['name']}{default}: {profile['description']}".removesuffix(": "))
    for name, declared in shown.get("launchInputs", {}).items():
        rules = ", ".join(f"{key} {_as_text(value)}" for key, value in declared.items() if key != "description")
        invocation.say(f"  input {name} ({rules}): {declared['description']}")
    for record in shown.get("trackRecord", ()):
        invocation.say(f"  track record{' of ' + record['profile'] if record['profile'] else ''}: {record['summary']}")


@click.command()
@click.argument("game_id", metavar="[ID]", required=False)
@json_option
@with_invocation
def status(invocation: Invocation, game_id: str | None) -> None:
    """Say whether a game, or each game, is running."""
    answer = invocation.call("games_status", {"gameId": game_id})
    for game in answer.get("games", [answer]):
        profile = f" ({game['activeProfile']})" if "activeProfile" in game else ""
        # "This server is not connected" is always so for a command, and worth nothing to its user.
        plain = game["status"] == "running" and game.get("diagnostics", {}).get("code") == "healthy"
        detail = game["evidence"]["detail"] if plain else game.get("detail", "")
        invocation.say(f"{game['gameId']}: {game['status']}{profile}. {detail}".strip())
        if game_id is not None and (tail := game.get("lastExit", {}).get("outputTail")):
            invocation.say(tail.rstrip())


@click.command()
@game_argument
@click.option("--show-last-good", is_flag=True, help="Print the settings with which each profile last started.")
@with_invocation
def doctor(invocation: Invocation, game_id: str, show_last_good: bool) -> None:
    """Check one game, with the fix beside each failure. Exits with 1 if any check fails."""

    async def examine(runtime: Runtime) -> tuple[Sequence[Check], dict[str, Any]]:
        from gamemcp_gabs.state.records import History

        game = configured_game(runtime, game_id)
        checks = list(await game.doctor())
        if game.config_file.error is not None:
            checks.insert(0, Check("config", "fail", str(game.config_file.error), f"Edit {game.config_file.path}"))
        history = game.session.store.read(History) or History()
        last_good = {profile: tally.last_good for profile, tally in history.profiles.items() if tally.last_good}
        return checks, {profile: _without_secrets(settings) for profile, settings in last_good.items()}

    checks, last_good = invocation.run(examine)
    warn_of_taken_id(invocation, game_id)
    for check in checks:
        mark, colour = _MARKS[check.status]
        click.echo(f"{click.style(mark, fg=colour, bold=True)} {check.name}: {check.detail}")
        if check.status != "ok":
            click.secho(f"    Fix: {check.fix}", fg="cyan")
    if show_last_good:
        for profile, settings in last_good.items():
            click.echo(
                f"Last good{' for ' + profile if profile else ''}: {json.dumps(settings, indent=2, ensure_ascii=False)}"
            )
        if not last_good:
            click.echo("It has never started, so there are no last good settings.")
    sys.exit(any(check.status == "fail" for check in checks))


def _without_secrets(settings: dict[str, Any]) -> dict[str, Any]:
    """Of a launch or of one of its hooks. Assistants run this command too."""
    from gamemcp_gabs.config import secrets

    env = settings.get("env", {})
    secret_names = {name for _, name in secrets.of_command((), env)}
    shown = {
        "args": secrets.shown_arguments(settings.get("args", ())),
        "env": env | dict.fromkeys(secret_names, secrets.HIDDEN),
        "lifecycle": {name: _without_secrets(hook) for name, hook in settings.get("lifecycle", {}).items()},
    }
    return {key: shown.get(key, value) for key, value in settings.items()}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

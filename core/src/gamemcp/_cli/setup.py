"""`gamemcp setup`."""

import sys
from pathlib import Path
from typing import Any

import anyio
import rich_click as click

from gamemcp._cli.shared import allow_option, config_option, parse_assignments, set_option, split_commas
from gamemcp._game import Game
from gamemcp._grants import store_grant
from gamemcp._runtime import Options, Runtime, open_runtime
from gamemcp._settings import save_setting


class _Terminal:
    def __init__(self, config_file: Path, yes: bool) -> None:
        self._config_file = config_file
        self._yes = yes

    def say(self, text: str) -> None:
        click.echo(text)

    def confirm(self, question: str) -> bool:
        if self._yes or not sys.stdin.isatty():
            click.echo(f"{question} {'Yes.' if self._yes else 'Skipped: pass --yes to accept.'}")
            return self._yes
        return click.confirm(question)

    def save(self, key: str, value: Any) -> None:
        save_setting(self._config_file, key, value)
        click.echo(f"Saved {key} in {self._config_file}")


@click.command()
@click.argument("game")
@click.option("--yes", "-y", is_flag=True, help="Accept the game's offers. Grants still need --allow.")
@allow_option
@set_option
@config_option
def setup(game: str, yes: bool, allow: tuple[str, ...], assignments: tuple[str, ...], config: Path | None) -> None:
    """Install what a game needs, and offer the grants for its main tools. --set and --allow are stored."""
    options = Options(allow=split_commas(allow), settings=parse_assignments(assignments), config=config)
    anyio.run(_set_up, game, options, yes)


async def _set_up(name: str, options: Options, yes: bool) -> None:
    async with open_runtime(options) as runtime:
        terminal = _Terminal(runtime._config_file, yes)
        games = _games_meant(runtime, name)
        for target in runtime._games.sources_of(name) or games:
            await target.setup(terminal)
        for key in options.settings:
            table, _, field = key.rpartition(".")
            settings = runtime.host(table).settings if table else runtime._settings
            terminal.save(key, getattr(settings, field))
        for capability in options.allow:
            _grant(runtime, capability)
        for game in games:
            _offer_grants(runtime, game)
    click.secho(
        f"{name} is set up. Check it with 'gamemcp doctor'; add it to a client with 'gamemcp install'.", fg="green"
    )


def _games_meant(runtime: Runtime, name: str) -> list[Game]:
    if name in runtime._plugins.installed:
        host = runtime.host(name)
        return [game for game in runtime._games if game.host is host]
    return [runtime.game(name)]


def _offer_grants(runtime: Runtime, game: Game) -> None:
    for item in game.capabilities:
        capability = f"{game.id}.{item.name}"
        if item.offer and not runtime._grants.allows(capability):
            click.echo(f"\n{click.style(capability, bold=True)}: {item.description}")
            if sys.stdin.isatty() and click.confirm("Grant it?"):
                _grant(runtime, capability)
            else:
                click.echo(f"To grant it, run: gamemcp allow {capability}")


def _grant(runtime: Runtime, capability: str) -> None:
    store_grant(runtime._folders.grants_file, capability, allowed=True)
    click.echo(f"{capability} is granted.")

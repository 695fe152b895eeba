"""`gamemcp setup`."""

import sys
from pathlib import Path
from typing import Any

import anyio
import rich_click as click
import tomlkit
from pydantic import SecretStr

from gamemcp import files
from gamemcp._base.settings import CONFIG_VERSION
from gamemcp._capabilities.grants import store_grant
from gamemcp._cli.shared import allow_option, config_option, parse_assignments, set_option, split_commas
from gamemcp._plugins.game import Game
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import Runtime, open_runtime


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
        path = self._config_file
        text = path.read_text(encoding="utf-8-sig") if path.exists() else f"version = {CONFIG_VERSION}\n"
        document = tomlkit.parse(text)
        table, _, name = key.rpartition(".")
        if isinstance(value, SecretStr):
            value = value.get_secret_value()
        if isinstance(value, dict):
            # Under a heading of its own, put among dotted keys, it would take in the keys that follow.
            (inline := tomlkit.inline_table()).update(value)
            value = inline
        (document.setdefault(table, {}) if table else document)[name] = str(value) if isinstance(value, Path) else value
        files.write_atomic(path, tomlkit.dumps(document), private=True)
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
        terminal = _Terminal(runtime.config_file, yes)
        games = _games_meant(runtime, name)
        for target in runtime.server.games.sources(name) or games:
            await runtime.server.games.ask(target, "setup", terminal)
        for key in options.settings:
            table, _, field = key.rpartition(".")
            settings = runtime.host(table).settings if table else runtime.settings
            terminal.save(key, getattr(settings, field))
        for capability in options.allow:
            _grant(runtime, capability)
        for game in games:
            _offer_grants(runtime, game)
    click.secho(
        f"{name} is set up. Check it with 'gamemcp doctor'; add it to a client with 'gamemcp install'.", fg="green"
    )


def _games_meant(runtime: Runtime, name: str) -> list[Game]:
    if name in runtime.plugins.installed:
        host = runtime.host(name)
        return [game for game in runtime.server.games if game.host is host]
    return [runtime.game(name)]


def _offer_grants(runtime: Runtime, game: Game) -> None:
    for item in game.capabilities:
        capability = f"{game.id}.{item.name}"
        if item.offer and not runtime.grants.allows(capability):
            click.echo(f"\n{click.style(capability, bold=True)}: {item.description}")
            if sys.stdin.isatty() and click.confirm("Grant it?"):
                _grant(runtime, capability)
            else:
                click.echo(f"To grant it, run: gamemcp allow {capability}")


def _grant(runtime: Runtime, capability: str) -> None:
    store_grant(runtime.folders.grants_file, capability, allowed=True)
    click.echo(f"{capability} is granted.")

"""`gamemcp new-plugin`."""

import importlib.metadata
import re
import string
import sys
from importlib import resources
from pathlib import Path

import rich_click as click

from gamemcp import files
from gamemcp._plugins.loading import ENTRY_POINT_GROUP
from gamemcp._registry.listing import CORE_ID

_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_LONGEST_NAME = 24
_RESERVED = [CORE_ID, "games", "job", "gen", "starter", "all"]
# Where each template goes.
_TEMPLATES = {
    "pyproject.toml.tmpl": "pyproject.toml",
    "README.md.tmpl": "README.md",
    "plugin.py.tmpl": "src/gamemcp_$name/__init__.py",
    "game.py.tmpl": "src/gamemcp_$name/game/game.py",
    "test_plugin.py.tmpl": "tests/test_plugin.py",
    "bridge/game_bridge.py": "src/gamemcp_$name/game/game_bridge.py",
    "bridge/game_bridge.lua": "src/gamemcp_$name/game/game_bridge.lua",
    "bridge/GameBridge.cs": "src/gamemcp_$name/game/GameBridge.cs",
}


@click.command("new-plugin")
@click.argument("name")
def new_plugin(name: str) -> None:
    """Write a plugin package for a new game, with a working bridge and tests, into ./game-mcp-NAME."""
    name = name.lower().replace("-", "_")
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise click.UsageError(
            f"NAME starts every tool's name, so use up to {_LONGEST_NAME} ASCII letters, digits and underscores, "
            "starting with a letter."
        )
    if name in _RESERVED or name in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP).names:
        raise click.UsageError(f"The name '{name}' is taken. Choose another.")
    package = f"game-mcp-{name.replace('_', '-')}"
    folder = Path.cwd() / package
    if folder.exists():
        raise click.UsageError(f"{folder} exists. Choose another name, or move it away.")
    values = {"name": name, "package": package, "title": name.replace("_", " ").title()}
    for template, destination in _TEMPLATES.items():
        text = (resources.files("gamemcp") / "_template" / template).read_text(encoding="utf-8")
        path = folder / string.Template(destination).substitute(values)
        if template.endswith(".tmpl"):
            text = string.Template(text).substitute(values)
        files.write_atomic(path, text, sync=False)
    click.secho(f"Wrote {folder}", fg="green")
    click.echo(f"Next, with the Python that has game-mcp ({sys.executable}):\n")
    click.echo(f'  cd {package}\n  python -m pip install -e ".[test]"\n  python -m pytest\n  gamemcp tools {name}')

"""With this folder on PYTHONPATH, the engine finds the files here as if they were in its own packages."""

from pathlib import Path

from gamemcp_bevy.engine import commands
from gamemcp_bevy.view import features

commands.__path__.append(str(Path(__file__).parent / "commands"))
features.__path__.append(str(Path(__file__).parent / "features"))

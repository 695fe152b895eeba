"""Every plugin's stand-in game, running at once."""

import importlib
from contextlib import AsyncExitStack, asynccontextmanager

from tests.together.catalogue import PLUGINS


@asynccontextmanager
async def running_games(folder, plugins=PLUGINS):
    """Gives the settings that point at them, and a cheap call for each plugin."""
    settings, probes = {}, {}
    async with AsyncExitStack() as stack:
        for name in plugins:
            (folder / name).mkdir(parents=True)
            rig = await stack.enter_async_context(importlib.import_module(f"tests.{name}.rig").rig(folder / name))
            settings |= rig.settings
            probes[name] = rig.probe
        yield settings, probes


def as_flags(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]

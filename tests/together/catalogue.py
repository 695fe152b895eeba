"""The fixed tools of all our plugins, read with no game running and none contacted."""

from contextlib import asynccontextmanager

from gamemcp import Options, open_runtime
from tests.support import free_port

PLUGINS = ("bevy", "brp", "gabs", "gmod", "memory", "sbox", "tts")


def offline_settings(folder):
    """Every game pointed at an empty folder or at a loopback port on which nothing listens."""
    return {
        "brp.url": free_port(),
        "gabs.config_dir": folder / "no-gabs",
        "gmod.game_dir": folder / "no-gmod",
        "sbox.url": f"http://127.0.0.1:{free_port()}/mcp",
        "bevy.headless": True,
        **{f"tts.{name}_port": free_port() for name in ("command", "editor", "gateway")},
    }


@asynccontextmanager
async def open_offline(folder, **options):
    settings = offline_settings(folder)
    async with open_runtime(Options(home=folder / "home", only=PLUGINS, settings=settings, **options)) as runtime:
        assert not runtime.server.problems()
        yield runtime


@asynccontextmanager
async def open_catalogue(folder):
    async with open_offline(folder) as runtime:
        yield list(runtime.server.tools)

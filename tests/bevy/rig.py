"""Bevy needs no stand-in: the plugin starts the real engine, with its files under the server's home."""

from contextlib import asynccontextmanager

from tests.support import Rig


@asynccontextmanager
async def rig(folder):
    yield Rig({"bevy.headless": True}, ("gen_scene_info", {}))

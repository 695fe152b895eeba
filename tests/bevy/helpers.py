"""Looking at pictures, at the engine behind a client, and at its window."""

import importlib.util
import io
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
from PIL import Image, ImageGrab

from gamemcp_bevy.engine.world.document import to_document
from gamemcp_bevy.engine.world.journal import read_world
from tests.support import eventually, need

RED, GREEN, BLUE = [1, 0, 0], [0, 1, 0], [0, 0, 1]
WIDTH, HEIGHT = 160, 120


def need_renderer():
    """pybevy's environment marker leaves it out only where it has no wheel, so this skips in CI too."""
    if importlib.util.find_spec("pybevy") is None:
        pytest.skip("pybevy has no wheel for this platform")


def engine_of(client):
    """The bridge of an in-process client: `request` runs any engine command, and `folder` holds the journal."""
    return client.runtime.game("bevy").engine


def stored_world(client):
    """The world as a restarted engine would find it."""
    return read_world(engine_of(client).folder)


def document(client):
    """All of the world as JSON, to compare before and after."""
    return to_document(stored_world(client))


async def cube(client, name="cube", **more):
    return await client.ok("gen_spawn_primitive", {"name": name, "shape": "Cuboid", **more})


def tone_file(path, hertz):
    """A second of stereo, in the format that the path ends in."""
    soundfile.write(path, np.outer(np.sin(np.arange(22_050) * 2 * np.pi * hertz / 22_050), (0.5, 0.5)), 22_050)
    return path


def pixels(png):
    """Rows by columns by RGB, as integers."""
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)


async def shoot(client, **more):
    """The pixels of a small screenshot. Keep to one size where you can: a new size costs a new camera."""
    need_renderer()
    reply = await client.call("gen_screenshot", {"width": WIDTH, "height": HEIGHT, **more})
    assert not reply.is_error, reply.text
    assert not [event for event in reply.events if event["kind"] == "error"]
    return pixels(reply.media[0].data)


def where(picture, color):
    """A mask of the pixels that are clearly RED, GREEN or BLUE."""
    channel = color.index(1)
    return picture[..., channel] > 1.6 * np.delete(picture, channel, axis=-1).max(axis=-1) + 20


def centre(mask):
    """Pixel x and y, from the top left."""
    assert mask.any(), "nothing of that colour is in the picture"
    rows, columns = np.nonzero(mask)
    return columns.mean() + 0.5, rows.mean() + 0.5


@dataclass
class Display:
    name: str

    def xdotool(self, *arguments):
        command = [need(shutil.which("xdotool"), "xdotool"), *map(str, arguments)]
        environment = {**os.environ, "DISPLAY": self.name}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60).stdout.strip()

    async def window(self):
        """Wait for the engine's window, give it the keyboard and return its id. It is small, to draw quickly."""
        window = await eventually(lambda: self.xdotool("search", "--onlyvisible", "--name", "^game-mcp$"), 120)
        self.xdotool("windowmove", window, 0, 0, "windowsize", window, 320, 240, "windowfocus", window)
        return window

    def grab(self):
        """The pixels on the screen, which the window fills."""
        return np.asarray(ImageGrab.grab(xdisplay=self.name).convert("RGB"), dtype=int)


@contextmanager
def virtual_display():
    need_renderer()
    if sys.platform != "linux":
        pytest.skip("drives the window through X11, which only Linux draws on")
    command = [need(shutil.which("Xvfb"), "Xvfb"), "-displayfd", "1", "-screen", "0", "320x240x24", "-noreset"]
    with subprocess.Popen([*command, "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Display(":" + server.stdout.readline().strip())
        finally:
            server.terminate()

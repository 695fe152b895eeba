"""One server and engine for each test file, since the renderer takes seconds to start; an empty world for each test.

To change the server for a file, override `bevy_settings` or `bevy_environment` there, with `scope="module"`.
"""

import pytest

from gamemcp.testing import connect
from tests.bevy.helpers import engine_of, virtual_display


@pytest.fixture(scope="module")
def bevy_settings():
    """As `--set` takes them. There is a window only if `bevy_environment` gives a display."""
    return {}


@pytest.fixture(scope="module")
def bevy_environment():
    """Variables for the engine process."""
    return {}


@pytest.fixture(scope="module")
def display():
    """An Xvfb for this file. For a window, return `{"DISPLAY": display.name}` from `bevy_environment`."""
    with virtual_display() as screen:
        yield screen


@pytest.fixture(scope="module")
async def bevy_server(tmp_path_factory, bevy_settings, bevy_environment):
    home = tmp_path_factory.mktemp("bevy") / "jeux vidéo"
    # On a busy machine a first picture would otherwise turn into a job.
    settings = {"job_after_seconds": 600, **bevy_settings}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in bevy_environment.items():
            patch.setenv(name, value)
        async with connect(home, only=["bevy"], settings=settings) as client:
            yield client


@pytest.fixture
async def bevy(bevy_server):
    """A `gamemcp.testing.Client` on an empty world with no history."""
    await engine_of(bevy_server).request("reset")
    await bevy_server.ok("gen_scene_info")  # Takes the events that the last test left.
    return bevy_server

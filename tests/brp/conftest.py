import shutil
import warnings

import pytest

from gamemcp.testing import connect
from tests.brp.rig import EXAMPLE, GRANTS, REAL, project_settings, running_game


@pytest.fixture(scope="session", autouse=True)
def _say_what_is_tested():
    if not REAL:
        warnings.warn("tests/brp ran on a stand-in. .ci/bevy-game runs it on real Bevy.", stacklevel=1)


@pytest.fixture
def game(request, tmp_path):
    """Parametrise it indirectly with Bevy's minor version."""
    with running_game(tmp_path, version=getattr(request, "param", None)) as running:
        yield running


@pytest.fixture
def serve(home):
    def client(settings, allow=GRANTS):
        return connect(home, only=["brp"], allow=allow, settings=settings)

    return client


@pytest.fixture
async def client(serve, game):
    async with serve(game.settings) as connected:
        yield connected


@pytest.fixture
def project(tmp_path):
    """Settings for a copy of the example's source."""
    # With new file times, or Cargo would run the program that it built from another test's copy.
    folder = shutil.copytree(
        EXAMPLE, tmp_path / "mon jeu é", ignore=shutil.ignore_patterns("target"), copy_function=shutil.copy
    )
    return project_settings() | {"brp.project": folder}

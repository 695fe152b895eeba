import pytest

from gamemcp.testing import connect
from tests.tts.rig import running_game


@pytest.fixture
def game(tmp_path):
    with running_game(tmp_path) as game:
        yield game


@pytest.fixture
def serve(home, game):
    """Opens a client of a new server, whose ports are always the stand-in's."""

    def serve(allow=("tts.write", "tts.unsafe"), settings=None, **options):
        return connect(home, only=["tts"], settings=game.settings | (settings or {}), allow=allow, **options)

    return serve


@pytest.fixture
async def client(serve):
    async with serve() as client:
        yield client

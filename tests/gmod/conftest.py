import re
from contextlib import asynccontextmanager

import pytest

from gamemcp.testing import connect
from tests.gmod.standin import make_game, running, settings_for


@pytest.fixture
def game_dir(tmp_path):
    return make_game(tmp_path)


@pytest.fixture
def serve(home, game_dir):
    """Opens a client of a server that points at `game_dir`."""

    def serve(settings=None, **options):
        return connect(home, only=["gmod"], settings=settings_for(game_dir) | (settings or {}), **options)

    return serve


@pytest.fixture
def play(serve, game_dir):
    """Starts the stand-in and opens a client. The addon itself must raise no error meanwhile."""

    @asynccontextmanager
    async def play(*arguments, **options):
        with running(game_dir, *arguments, **options) as engine:
            async with serve() as client:
                yield engine, client
            assert not re.findall(r"\[ERROR\] (?:\S*(?:mcp/(?:core|builtin)|engine)/|\[MCP\]).*", engine.log)

    return play


@pytest.fixture
async def session(play):
    async with play("+maxplayers", "4") as both:
        yield both


@pytest.fixture
def engine(session):
    return session[0]


@pytest.fixture
def client(session):
    return session[1]

import functools

import pytest

from gamemcp.testing import connect
from tests.core import chess


@pytest.fixture
def serve(home):
    """`connect`, with the chess plugin."""
    return functools.partial(connect, home, plugins={"chess": chess})


@pytest.fixture
def installed(tmp_path):
    """Variables under which a child process finds the chess plugin installed."""
    return chess.installed(tmp_path / "site")

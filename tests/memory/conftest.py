import pytest

from gamemcp.testing import connect
from tests.memory.site import running_site


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "mes notes é").mkdir()
    return tmp_path / "mes notes é"


@pytest.fixture
def serve(home, notes):
    """A client, given settings by their short names. Search is by keyword unless a test says otherwise."""

    def client(allow=(), **settings):
        chosen = {"workspace": notes, "embeddings": False, **settings}
        return connect(home, only=["memory"], allow=allow, settings={f"memory.{k}": v for k, v in chosen.items()})

    return client


@pytest.fixture
def site():
    with running_site() as server:
        yield server

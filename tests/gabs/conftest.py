import pytest

from tests.gabs.helpers import GAME, Site


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.finish()


@pytest.fixture
async def client(site):
    """A server without a config yet."""
    async with site.server() as client:
        yield client


@pytest.fixture
async def granted(site):
    """The same, but it may end a `demo` that it did not start."""
    site.configure()
    async with site.server(allow=["demo.end_others"]) as client:
        yield client


@pytest.fixture
async def connected(site, client):
    """A server that has started `demo`."""
    site.configure()
    assert (await client.ok("games_start", GAME))["code"] == "started_connected"
    return client

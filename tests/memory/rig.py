"""Notes in a folder, keyword search, and a web that consists of one loopback server."""

from contextlib import asynccontextmanager

from tests.memory.site import Page, running_site
from tests.support import Rig


@asynccontextmanager
async def rig(folder):
    with running_site() as site:
        site.pages["/search"] = Page({"results": []})
        settings = {
            "memory.workspace": folder / "notes",
            "memory.embeddings": False,
            "memory.fetch_hosts": f'["127.0.0.1:{site.server_port}"]',
            "memory.search_provider": "searxng",
            "memory.searxng_url": site.url,
        }
        yield Rig(settings, ("memory_search", {"query": "door"}))

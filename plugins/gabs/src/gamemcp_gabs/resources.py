"""A game's resources, as MCP resources."""

import base64
import functools
from typing import Any
from urllib.parse import quote

from gamemcp import Resource
from gamemcp_gabs.lifecycle.link import Link
from gamemcp_gabs.protocol.connection import as_object

MAX_RESOURCES = 5000


async def list_resources(link: Link) -> list[Resource]:
    """Each is served under the game's id, since two games may use one URI."""
    session = link.session
    base = f"gab://{quote(session.id, safe='')}"
    found = []
    if "state/get" in session.bridge.methods:
        read_state = functools.partial(session.bridge.request, "state/get")
        about = "The state that the game itself reports."
        found.append(Resource(f"{base}/game-state", f"{session.id} game state", read_state, about, "application/json"))
    if "resources/list" not in session.bridge.methods:
        return found
    listed = as_object(await session.bridge.request("resources/list")).get("resources")
    for item in map(as_object, listed[:MAX_RESOURCES] if isinstance(listed, list) else []):
        if isinstance(uri := item.get("uri"), str):
            found.append(
                Resource(
                    f"{base}/resources/{quote(uri.replace('://', '/', 1), errors='replace')}",
                    f"{session.id} {item.get('name') or uri}",
                    functools.partial(_read, link, uri),
                    str(item.get("description") or uri),
                    str(item.get("mimeType") or "text/plain"),
                )
            )
    return found


async def _read(link: Link, uri: str) -> Any:
    await link.ensure(take_lease=False)
    answer = as_object(await link.session.bridge.request("resources/read", {"uri": uri}))
    content = answer.get("content")
    return base64.b64decode(content) if answer.get("encoding") == "base64" and isinstance(content, str) else content

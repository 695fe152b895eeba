"""Finding the editor's server, and the best source on it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import anyio

from gamemcp import EventLog, Host, ToolError
from gamemcp_sbox.editor.builtin_link import BuiltinLink
from gamemcp_sbox.editor.console import ConsoleTail
from gamemcp_sbox.editor.library import LibrarySource
from gamemcp_sbox.editor.link import STATUS, Link, new_client
from gamemcp_sbox.editor.ozmium import OzmiumSource
from gamemcp_sbox.editor.ozmium_link import OzmiumLink
from gamemcp_sbox.editor.source import LiveSource
from gamemcp_sbox.editor.stock import StockSource
from gamemcp_sbox.settings import SboxSettings

_CONNECT_SECONDS = 5
# Windows takes two seconds to refuse a closed local port, and each search for a tool would wait for that.
_FALLBACK_CONNECT_SECONDS = 1
_INTRODUCTION_SECONDS = 4


class Editor:
    """The editor, if one is running. It is looked for on first use, and again whenever it stops answering."""

    def __init__(self, host: Host[SboxSettings], events: EventLog) -> None:
        self._host = host
        self._client = new_client()
        urls = [host.settings.url] if host.settings.url else host.settings.fallback_urls
        seconds = _CONNECT_SECONDS if host.settings.url else _FALLBACK_CONNECT_SECONDS
        self._links = [kind(self._client, address, seconds) for url in urls for kind, address in _servers_at(url)]
        self._consoles = {link: ConsoleTail(link, events) for link in self._links if link.kind == "builtin"}
        self._current: Link | None = None

    async def close(self) -> None:
        for link in self._links:
            await link.close()
        await self._client.aclose()

    async def reach(self, activity: str = "", *, look_again: bool = False) -> LiveSource:
        """Make a call that the editor's main thread must answer, so nothing is sent to an editor that hangs.

        Args:
            activity: For the log in the library's dock.
            look_again: A better server may have been started.
        """
        try:
            if self._current is not None and not look_again:
                try:
                    return await self._greet(self._current, activity)
                except ToolError as error:
                    if error.code not in ("not_connected", "connection_lost"):
                        raise
            self._current = None
            link = self._current = await self._find()
            return await self._greet(link, activity)
        except ToolError as error:
            error.executed = False
            raise

    @asynccontextmanager
    async def visit(self, activity: str = "") -> AsyncIterator[LiveSource]:
        """Reach the editor for one call. What its console has printed since the last one becomes events."""
        source = await self.reach(activity)
        console = self._consoles.get(source.link)
        if console is not None:
            await console.start()
        yield source
        if console is not None:
            await console.poll()

    async def _find(self) -> Link:
        reasons = []
        for link in self._links:
            # A server that takes the connection and says nothing must not hide the next one.
            with anyio.move_on_after(None if link is self._links[-1] else _INTRODUCTION_SECONDS):
                try:
                    await link.introduce()
                except ToolError as error:
                    reasons.append(error.message)
                else:
                    return link
        advice = "Open the project in the editor, with its MCP server on; or pass scene to read a saved file."
        message = " ".join(["The s&box editor was not reached.", *reasons, advice])
        raise ToolError("not_connected", message, cause="environment", next_actions=[STATUS])

    async def _greet(self, link: Link, activity: str) -> LiveSource:
        if isinstance(link, OzmiumLink):
            return await OzmiumSource.greet(self._host, link)
        library = await LibrarySource.greet(self._host, link, activity)
        return library or await StockSource.greet(self._host, link, self._consoles[link])


def _servers_at(url: str) -> list[tuple[type[Link], str]]:
    path = urlsplit(url).path.rstrip("/")
    url = url.rstrip("/")
    if not path:
        return [(BuiltinLink, f"{url}/mcp"), (OzmiumLink, f"{url}/sse")]
    return [(OzmiumLink if path.endswith("/sse") else BuiltinLink, url)]

"""Finding the editor, and the best source on it."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path

from gamemcp import Game, ToolError
from gamemcp_sbox import engine
from gamemcp_sbox.editor.cli_link import CliLink
from gamemcp_sbox.editor.console import ConsoleTail
from gamemcp_sbox.editor.instances import Instance, choose, list_instances
from gamemcp_sbox.editor.library import LibrarySource
from gamemcp_sbox.editor.link import STATUS, Link
from gamemcp_sbox.editor.ozmium import OzmiumSource
from gamemcp_sbox.editor.source import LiveSource
from gamemcp_sbox.editor.stock import GameSource, StockSource
from gamemcp_sbox.saved.project import project_folder
from gamemcp_sbox.settings import SboxSettings

_DIAL_SECONDS = 5
# Windows takes two seconds to refuse a closed local port, and each search for a tool would wait for that.
_FALLBACK_DIAL_SECONDS = 1
_LINK_FAULTS = ("not_connected", "connection_lost")
_NONE_LISTED = "sbox-cli finds no editor: it is closed or still loading, or MCP is off in Project Settings > AI."


class Editor:
    """The running editors and games. They are looked for on first use, and again whenever a link has ended."""

    def __init__(self, game: Game, settings: SboxSettings) -> None:
        self._game = game
        self._settings = settings
        self._links: dict[Instance, CliLink] = {}
        self._running: dict[int, CliLink] = {}
        self._consoles: dict[Link, ConsoleTail] = {}
        # Where calls go that name no instance.
        self._usual: Link | None = None
        self._last_called: Instance | None = None

    @property
    def instances(self) -> list[Instance]:
        """As of the last search."""
        return [link.instance for link in self._running.values()]

    @cached_property
    def _ozmium_links(self) -> list[Link]:
        if not self._settings.ozmium_urls:
            return []
        from gamemcp_sbox.editor.ozmium_link import OzmiumLink

        seconds = _DIAL_SECONDS if self._settings.url else _FALLBACK_DIAL_SECONDS
        links: list[Link] = [OzmiumLink(url, seconds) for url in self._settings.ozmium_urls]
        for link in links:
            self._game.add_bridge(link)
        return links

    async def reach(self, activity: str = "", instance: str | None = None, *, look_again: bool = False) -> LiveSource:
        """Make a call that the editor's main thread must answer, so nothing is sent to an editor that hangs.

        Args:
            activity: For the log in the library's dock.
            instance: The editor or game that the caller named.
            look_again: A better server may have been started.
        """
        try:
            link = self._usual if instance is None else self._link_with_pid(instance)
            if link is not None and link.state != "disconnected" and not look_again:
                try:
                    return await self._greet(link, activity)
                except ToolError as error:
                    if error.code not in _LINK_FAULTS:
                        raise
            link = await self._find(instance)
            if instance is None:
                self._usual = link
            return await self._greet(link, activity)
        except ToolError as error:
            error.executed = False
            raise

    @asynccontextmanager
    async def visit(
        self, activity: str = "", instance: int | str | None = None, *, changes: bool = False
    ) -> AsyncIterator[LiveSource]:
        """Reach the editor for one call. What its console has printed since the last one becomes events."""
        named = str(instance).strip() if instance not in (None, "") else None
        # A game answers only for want of an editor.
        on_game = isinstance(self._usual, CliLink) and self._usual.instance.kind == "game"
        source = await self.reach(activity, named, look_again=bool(activity and on_game and named is None))
        if activity and named is None and isinstance(source.link, CliLink):
            self._note_call(source.link.instance, changes)
        console = self._consoles.get(source.link)
        if console is not None:
            await console.start()
        yield source
        if console is not None:
            await console.poll()

    async def poll_consoles(self) -> None:
        """Turn what is new into events, for the usual instance and any other that is connected."""
        for link, console in list(self._consoles.items()):
            if link is not self._usual and link.state == "connected":
                await console.poll()
        async with self.visit():
            pass

    async def list_instances(self) -> list[Instance]:
        host = self._game.host
        cli = await host.in_thread(engine.find_cli, self._settings.cli, host.steam_dir)
        listed = await list_instances(cli)
        # Each process has a moment to answer, and on a busy machine one may miss it.
        if self._running.keys() - {instance.pid for instance in listed}:
            listed += await list_instances(cli)
        running = {pid: link for pid, link in self._running.items() if link.state == "connected"}
        for instance in listed:
            running[instance.pid] = await self._link_to(cli, instance)
        self._running = running
        return self.instances

    async def _link_to(self, cli: Path, listed: Instance) -> CliLink:
        if listed not in self._links:
            link = self._links[listed] = CliLink(cli, listed)
            self._game.add_bridge(link)
            self._consoles[link] = ConsoleTail(link, self._game.events)
        link = self._links[listed]
        # On Windows the list is in the console's code page, which garbles a path with accents. The handshake is not.
        if (
            not link.has_shaken_hands
            and listed.folder
            and not await self._game.host.in_thread(os.path.isdir, listed.folder)
        ):
            with suppress(ToolError):
                await link.connect()
        return link

    def _note_call(self, instance: Instance, changes: bool) -> None:
        """A change that was meant for one project must not land in another, whose editor is the only one left."""
        previous, self._last_called = self._last_called, instance
        if changes and previous is not None and previous.project != instance.project:
            message = (
                f"Earlier calls went to the {previous}, and now the {instance} answers. To change that one, call again."
            )
            raise ToolError("instance_changed", message, cause="state", executed=False)

    def _link_with_pid(self, name: str) -> Link | None:
        return next((link for pid, link in self._running.items() if str(pid) == name), None)

    async def _find(self, wanted: str | None) -> Link:
        reasons = []
        instances: list[Instance] = []
        if self._settings.uses_cli or wanted is not None:
            try:
                instances = await self.list_instances()
                reasons.append(_NONE_LISTED)
            except ToolError as error:
                reasons.append(error.message)
        if instances:
            # Ozmium is not tried: it would be inside one of these, and cannot say which.
            usual = self._usual.instance if isinstance(self._usual, CliLink) else None
            return self._running[choose(instances, self._project(), wanted, usual).pid]
        for link in self._ozmium_links if wanted is None else ():
            try:
                await link.connect()
            except ToolError as error:
                reasons.append(error.message)
            else:
                return link
        advice = "Open the project in the editor, or pass scene to read a saved file."
        message = " ".join(["The s&box editor was not reached.", *reasons, advice])
        raise ToolError("not_connected", message, cause="environment", next_actions=[STATUS])

    def _project(self) -> Path | None:
        return self._settings.project and project_folder(self._settings.project)

    async def _greet(self, link: Link, activity: str) -> LiveSource:
        host = self._game.host
        if not isinstance(link, CliLink):
            return await OzmiumSource.greet(host, link)
        if link.instance.kind == "game":
            return await GameSource.greet(host, link, self._consoles[link])
        library = await LibrarySource.greet(host, link, activity)
        return library or await StockSource.greet(host, link, self._consoles[link])

"""The game's copy of the scripts, and what the caller has seen of it."""

from collections import Counter

import anyio

from gamemcp_tts import lua
from gamemcp_tts.link import wire
from gamemcp_tts.link.bridge import TtsBridge, is_chunk_error
from gamemcp_tts.link.wire import GLOBAL, FromGame, Message
from gamemcp_tts.locations import locate
from gamemcp_tts.operations import operate
from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.parts import normalised
from gamemcp_tts.scripts.snapshot import Scripted, Slot, Snapshot

FETCH_SECONDS = 30.0
_MAX_REMEMBERED = 10_000


class LiveScripts:
    """Follows the game's messages, and fetches the scripts on demand.

    Attributes:
        latest: The scripts as the game last sent them.
        read: The digest of each script when the caller last read it.
        created: Objects made since the last save or load.
        errors: How often each error was raised since the last load.
        shown: The XML that was put on show with no reload, by GUID.
        busy: Held by a pull, a push or a restore.
    """

    def __init__(self, bridge: TtsBridge) -> None:
        self.latest: Snapshot | None = None
        self.read: dict[Slot, str] = {}
        self.created: set[str] = set()
        self.errors: Counter[str] = Counter()
        self.shown: dict[str, Scripted] = {}
        self.busy = anyio.Lock()
        self._bridge = bridge
        self._link_of_latest = 0

    def note(self, message: Message, *, fetched: bool) -> None:
        match message["messageID"]:
            case FromGame.LOADED:
                self.latest, self._link_of_latest = Snapshot.of(message), self._bridge.links
                if not fetched:
                    self.created.clear()
                    self.errors.clear()
                    self.shown.clear()
            case FromGame.SAVED:
                self.created.clear()
            case FromGame.CREATED if len(self.created) < _MAX_REMEMBERED:
                self.created.add(wire.text_of(message, "guid"))
            case FromGame.ERROR if len(self.errors) < _MAX_REMEMBERED:
                self.errors[wire.text_of(message, "error")] += 1

    async def fetch(self) -> Snapshot:
        await self._bridge.get_scripts(FETCH_SECONDS)
        assert self.latest is not None
        return self._with_shown(self.latest)

    async def current(self) -> Snapshot:
        """Behind an editor's gateway a fetch makes it rewrite its files, so there the scripts are read through Lua."""
        bridge = self._bridge
        await bridge.connect()
        if bridge.route.keeps_fetches_private:
            return await self.fetch()
        states = await operate(bridge, lua.operation("scripting.read_all", {}))
        heard = self.latest if self._link_of_latest == bridge.links else None
        if heard is not None:
            # Lua can only give Global's UI as it is on show.
            states[0]["ui"] = heard.text((GLOBAL, "xml"))
        self.latest = Snapshot.of({"scriptStates": states, "savePath": heard and heard.save_path})
        self.latest.has_global_ui = heard is not None
        return self._with_shown(self.latest)

    def _with_shown(self, stored: Snapshot) -> Snapshot:
        """The game may not count a UI that was set from Lua among its scripts."""
        missed = [
            item for guid, item in self.shown.items() if normalised(stored.text((guid, "xml"))) != normalised(item.xml)
        ]
        if not missed:
            return stored
        changed = {item.guid: stored.by_guid.get(item.guid, item).with_text("xml", item.xml) for item in missed}
        snapshot = Snapshot(
            [*(changed.pop(item.guid, item) for item in stored.objects), *changed.values()], stored.save_path
        )
        snapshot.unstored, snapshot.has_global_ui = {(item.guid, "xml") for item in missed}, stored.has_global_ui
        return snapshot

    def describe_error(self, message: Message) -> Message:
        """An error with the object, module and line that it is about, as far as they are known."""
        guid, text = wire.text_of(message, "guid"), wire.text_of(message, "error")
        described: Message = {"message": text, "guid": guid}
        owner = self.latest.by_guid.get(guid) if self.latest else None
        if owner is not None:
            described["object"] = owner.name
        if (place := locate(text)) is None or is_chunk_error(message):
            return described
        if owner is None:
            # Whether the script is a bundle is not known.
            return described | {"scriptLine": place.line}
        parts = unbundle("lua", owner.lua)
        path, line = parts.origin(place.line)
        source = "".join(parts.readable[path].split("\n")[line - 1 : line])
        described |= {"module": path} if path else {}
        return described | {"line": line} | ({"source": source.strip()[:200]} if source.strip() else {})

"""The game's copy of the scripts, and what the caller has seen of it."""

from collections import Counter
from dataclasses import dataclass

import anyio

from gamemcp import NextAction, ToolError
from gamemcp_tts import lua
from gamemcp_tts.link import wire
from gamemcp_tts.link.bridge import TtsBridge, is_chunk_error
from gamemcp_tts.link.wire import FromGame, Message
from gamemcp_tts.locations import locate
from gamemcp_tts.operations import operate
from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.parts import Kind

FETCH_SECONDS = 30.0
_MAX_REMEMBERED = 10_000

# An object's GUID and one of its two scripts.
Slot = tuple[str, Kind]


@dataclass(frozen=True)
class Scripted:
    guid: str
    name: str
    lua: str = ""
    xml: str = ""

    def text(self, kind: Kind) -> str:
        return self.lua if kind == "lua" else self.xml

    def as_state(self) -> Message:
        # The game deletes whichever of the two is left out.
        return {"name": self.name, "guid": self.guid, "script": self.lua, "ui": self.xml}


class Snapshot:
    """Every object on the table that has a script or UI, and Global."""

    def __init__(self, message: Message) -> None:
        self.save_path = wire.text_of(message, "savePath")
        self.objects = [
            Scripted(*(wire.text_of(state, key) for key in ("guid", "name", "script", "ui")))
            for state in message["scriptStates"]
            if isinstance(state, dict)
        ]
        counts = Counter(item.guid for item in self.objects)
        self.ambiguous = {guid for guid, count in counts.items() if count > 1}
        self.by_guid = {wire.GLOBAL: Scripted(wire.GLOBAL, "Global")}
        self.by_guid |= {item.guid: item for item in self.objects if item.guid not in self.ambiguous}

    def text(self, slot: Slot) -> str:
        return self.by_guid[slot[0]].text(slot[1]) if slot[0] in self.by_guid else ""

    def require(self, guid: str) -> Scripted:
        if guid in self.by_guid:
            return self.by_guid[guid]
        if guid in self.ambiguous:
            raise shared_guid(guid)
        raise ToolError(
            "script_not_found",
            f"No object on the table with the GUID '{guid}' has a script or UI. Global is '-1'. For what is inside "
            "bags and decks, use tts_save_search_scripts.",
            next_actions=[NextAction("tts_list_scripts", "See which objects have one.")],
        )


def shared_guid(guid: str) -> ToolError:
    message = f"Several objects have the GUID '{guid}'. Cut and paste one of them in the game, save, and try again."
    return ToolError("ambiguous_guid", message, cause="state", executed=False)


class LiveScripts:
    """Follows the game's messages, and fetches the scripts on demand.

    Attributes:
        latest: The scripts as the game last sent them.
        read: The digest of each script when the caller last read it.
        created: Objects made since the last save or load.
        errors: How often each error was raised since the last load.
        busy: Held by a pull or a push.
    """

    def __init__(self, bridge: TtsBridge) -> None:
        self.latest: Snapshot | None = None
        self.read: dict[Slot, str] = {}
        self.created: set[str] = set()
        self.errors: Counter[str] = Counter()
        self.busy = anyio.Lock()
        self._bridge = bridge
        self._link_of_latest = 0

    def note(self, message: Message, *, fetched: bool) -> None:
        match message["messageID"]:
            case FromGame.LOADED:
                self.latest, self._link_of_latest = Snapshot(message), self._bridge.links
                if not fetched:
                    self.created.clear()
                    self.errors.clear()
            case FromGame.SAVED:
                self.created.clear()
            case FromGame.CREATED if len(self.created) < _MAX_REMEMBERED:
                self.created.add(wire.text_of(message, "guid"))
            case FromGame.ERROR if len(self.errors) < _MAX_REMEMBERED:
                self.errors[wire.text_of(message, "error")] += 1

    async def fetch(self) -> Snapshot:
        await self._bridge.get_scripts(FETCH_SECONDS)
        assert self.latest is not None
        return self.latest

    async def current(self) -> Snapshot:
        """Behind an editor's gateway a fetch makes it rewrite its files, so a copy that still fits is used instead."""
        bridge = self._bridge
        await bridge.connect()
        if self.latest is not None and not bridge.route.keeps_fetches_private:
            lengths = await operate(bridge, lua.operation("scripting.script_lengths", {}))
            known = [[item.guid, _game_length(item.lua)] for item in self.latest.objects if item.lua]
            if self._link_of_latest == bridge.links and sorted(known) == sorted(item for item in lengths if item[1]):
                return self.latest
        return await self.fetch()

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
        path, line = parts.origins.get(place.line, ("", place.line))
        source = "".join(parts.files[path].split("\n")[line - 1 : line]) if place.line in parts.origins else ""
        described |= {"module": path} if path else {}
        return described | {"line": line} | ({"source": source.strip()[:200]} if source.strip() else {})


def _game_length(text: str) -> int:
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2

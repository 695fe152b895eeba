"""The scripts of a mod at one moment, in the game or in a save."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from gamemcp import NextAction, ToolError
from gamemcp_tts.link import wire
from gamemcp_tts.link.wire import GLOBAL, Message
from gamemcp_tts.scripts.bundles import unbundle
from gamemcp_tts.scripts.parts import KINDS, Kind, Parts

# An object's key and one of its two scripts. On the table the key is the GUID; `names.py` gives the other keys.
Slot = tuple[str, Kind]


@dataclass(frozen=True)
class Scripted:
    """`guid` is its key, and `stem` the path of its files where that is not plain from its name and GUID."""

    guid: str
    name: str
    lua: str = ""
    xml: str = ""
    stem: str = ""

    def text(self, kind: Kind) -> str:
        return self.lua if kind == "lua" else self.xml

    def with_text(self, kind: Kind, text: str) -> "Scripted":
        return replace(self, lua=text) if kind == "lua" else replace(self, xml=text)

    def as_state(self) -> Message:
        # The game deletes whichever of the two is left out.
        return {"name": self.name, "guid": self.guid, "script": self.lua, "ui": self.xml}


class Snapshot:
    """Global, and every object that has a script or UI.

    Attributes:
        unstored: UIs that are on show, but that the game would not have after a reload.
        has_global_ui: False if Global's XML is only the UI on show, with what scripts have done to it.
    """

    def __init__(self, objects: Iterable[Scripted], save_path: str = "") -> None:
        self.save_path = save_path
        self.objects = list(objects)
        self.unstored: set[Slot] = set()
        self.has_global_ui = True
        counts = Counter(item.guid for item in self.objects)
        self.ambiguous = {guid for guid, count in counts.items() if count > 1}
        self.by_guid = {GLOBAL: Scripted(GLOBAL, "Global")}
        self.by_guid |= {item.guid: item for item in self.objects if item.guid not in self.ambiguous}
        self._parts: dict[tuple[Kind, str], Parts] = {}
        self._texts: dict[str, str] = {}

    @classmethod
    def of(cls, message: Message) -> "Snapshot":
        """From the game's list of script states."""
        states = (state for state in message["scriptStates"] if isinstance(state, dict))
        objects = (
            Scripted(*(wire.text_of(state, key) for key in ("guid", "name", "script", "ui"))) for state in states
        )
        return cls(objects, wire.text_of(message, "savePath"))

    def slots(self) -> Iterator[Slot]:
        return ((guid, kind) for guid, item in self.by_guid.items() for kind in KINDS if item.text(kind))

    def text(self, slot: Slot) -> str:
        return self.by_guid[slot[0]].text(slot[1]) if slot[0] in self.by_guid else ""

    def files(self, slot: Slot) -> dict[str, str]:
        """What a script unbundles to. The result is shared, so do not change it."""
        return self.unbundled(slot[1], self.text(slot)).files

    def unbundled(self, kind: Kind, text: str) -> Parts:
        """Remembered as long as the snapshot is, since a mod has more scripts than `unbundle` remembers."""
        if (kind, text) not in self._parts:
            parts = unbundle(kind, text)
            # Hundreds of scripts may hold the same module. One copy of it is enough, and compares at once.
            files = {path: self._texts.setdefault(source, source) for path, source in parts.files.items()}
            self._parts[kind, text] = replace(parts, files=files)
        return self._parts[kind, text]

    def require(self, guid: str) -> Scripted:
        if guid in self.by_guid:
            return self.by_guid[guid]
        if guid in self.ambiguous:
            raise shared_guid(guid)
        raise ToolError(
            "script_not_found",
            f"No object on the table with the GUID '{guid}' has a script or UI. Global is '-1'. For what is inside "
            "bags and decks, use tts_save_search_scripts and tts_save_build.",
            next_actions=[NextAction("tts_list_scripts", "See which objects have one.")],
        )


def shared_guid(guid: str) -> ToolError:
    message = f"Several objects have the GUID '{guid}'. Cut and paste one of them in the game, save, and try again."
    return ToolError("ambiguous_guid", message, cause="state", executed=False)

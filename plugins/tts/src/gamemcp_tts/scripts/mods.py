"""Telling one mod from another.

No single sign will do. A save's path is used again for other mods, its name changes with each save, and GUIDs are
shared by every mod that began from the same table. So the name, the GUIDs and the names in Global each have a vote.
"""

import re
from collections.abc import Collection, Iterable
from typing import Any

from pydantic import BaseModel

from gamemcp_tts.scripts.bundles import unbundle

_SAMPLE = 100
_DEFINED = re.compile(r"^(?:local )?(?:function ([\w.:]+)|([^\W\d]\w*) *=)", re.MULTILINE)
_EVENT = re.compile(r"on[A-Z]\w*|on(?:load|save)|update")
_ID = re.compile(r"""\bid\s*=\s*["']([^"']+)""")


class Mod(BaseModel, defer_build=True):
    """What is known of a mod. An empty field is not known, and has no vote.

    Attributes:
        lua: The functions and variables that Global defines.
        xml: The ids in Global's UI.
    """

    name: str = ""
    guids: list[str] = []
    lua: list[str] = []
    xml: list[str] = []

    @classmethod
    def of(cls, name: str, guids: Iterable[str], lua: str, xml: str) -> "Mod":
        sources = unbundle("lua", lua).files.values()
        defined = {function or variable for text in sources for function, variable in _DEFINED.findall(text)}
        own = sorted(word for word in defined if not _EVENT.fullmatch(word))
        return cls(name=name, guids=list(dict.fromkeys(filter(None, guids))), lua=own, xml=_ID.findall(xml))

    def sample(self) -> "Mod":
        """Small enough to store."""
        lists: dict[str, Any] = {"guids": self.guids, "lua": self.lua, "xml": self.xml}
        return Mod(name=self.name, **{key: items[:: len(items) // _SAMPLE + 1] for key, items in lists.items()})

    def differences(self, other: "Mod") -> str:
        """Why the two are not the same mod, or "" if they may be."""
        same_name = self.name == other.name if self.name and other.name else None
        same_lua = _overlap(self.lua, other.lua)
        votes = {
            f"the names differ ('{self.name}' and '{other.name}')": same_name,
            "most of the objects differ": _overlap(self.guids, other.guids),
            "their Global scripts have little in common": _overlap(self.xml, other.xml)
            if same_lua is None
            else same_lua,
        }
        against = [reason for reason, vote in votes.items() if vote is False]
        margin = list(votes.values()).count(True) - len(against)
        return "" if margin > 0 or (margin == 0 and same_name) else ", and ".join(against)


def _overlap(first: Collection[str], second: Collection[str]) -> bool | None:
    if not first or not second:
        return None
    return 2 * len(set(first) & set(second)) >= min(len(set(first)), len(set(second)))

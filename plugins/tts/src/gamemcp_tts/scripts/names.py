"""How an object is named in a source folder, and the key that ties a file to it."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from gamemcp_tts.scripts.parts import is_portable

# Holds the scripts of objects that are inside others, in a folder for each holder.
NESTED_FOLDER = "tts-nested"

_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*.~\x00-\x1f\ud800-\udfff]')
_ESCAPED_IN_GUIDS = re.compile(r'[<>:"/\\|?*.~%\x00-\x20]')
_STEM = re.compile(r"(?P<label>.*)\.(?P<guid>[^.~]*)(?:~(?P<number>[0-9]{1,9}))?", re.DOTALL)
_MARKUP = re.compile(r"\[(?:/?(?:[bius]|su[bp])|-|[0-9a-f]{6}(?:[0-9a-f]{2})?)\]", re.IGNORECASE)


@dataclass(frozen=True)
class Step:
    """An object among its siblings. An object's key is that of each step on the way down to it, joined by `/`.

    Attributes:
        number: 0 if no sibling shares the GUID. Otherwise its count among those that share the label too.
    """

    guid: str
    label: str
    number: int = 0

    @classmethod
    def of(cls, stem: str) -> "Step | None":
        """None for a file or folder that is named after no object."""
        found = _STEM.fullmatch(stem)
        return cls(unquote(found["guid"]), found["label"], int(found["number"] or 0)) if found else None

    @property
    def key(self) -> str:
        return f"{self.guid}~{self.label}~{self.number}" if self.number else self.guid

    @property
    def stem(self) -> str:
        """The name of its file, less the ending, or of the folder for what it holds."""
        guid = _ESCAPED_IN_GUIDS.sub(lambda found: f"%{ord(found[0]):02X}", self.guid)
        return f"{self.label}.{guid}" + (f"~{self.number}" if self.number else "")


def plain(name: str) -> str:
    """An object's name without its BBCode."""
    return " ".join(_MARKUP.sub("", name).split())


def file_label(name: str) -> str:
    """An object's name as it appears in a file name."""
    label = _NOT_IN_FILE_NAMES.sub("", plain(name))[:50].strip()
    return label if label and is_portable(label) else "Object"


def may_be_label_of(label: str, name: str) -> bool:
    """Editors differ in what they keep of a name."""
    written, actual = ("".join(filter(str.isalnum, text)).casefold() for text in (label, name))
    return written in actual or actual in written or label == file_label(name)

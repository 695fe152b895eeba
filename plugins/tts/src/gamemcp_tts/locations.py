"""The place that a MoonSharp error names."""

import re
from dataclasses import dataclass

_FORMS = re.compile(
    r"(?P<chunk>[^\s:]{1,200}):\((?P<line>\d{1,9}),\d{1,9}[-,\d]{0,30}\): ?"
    r"|\((?P<new_chunk>[^():\n]{1,200}): lines? (?P<new_line>\d{1,9})[^()\n]{0,60}\): ?"
)
_SEARCHED_CHARACTERS = 1000


@dataclass(frozen=True)
class Location:
    """A chunk's name, a line from 1, and what the error says after naming them."""

    chunk: str
    line: int
    text: str


def locate(error: str) -> Location | None:
    """Reads both `chunk:(3,0-5): text` and the newer `(chunk: line 3, cols 0-5): text`."""
    found = _FORMS.search(error, 0, _SEARCHED_CHARACTERS)
    if found is None:
        return None
    return Location(found["chunk"] or found["new_chunk"], int(found["line"] or found["new_line"]), error[found.end() :])

"""Finds the note that a caller quotes, and words the file without it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from gamemcp import NextAction, ToolError

_PLACES_SHOWN = 8
_LINE_END = re.compile(r"\r\n?|\n")
_GAP = re.compile(r"(?:[ \t]*(?:\r\n?|\n))*")


class Place(NamedTuple):
    file: str
    line: int
    start: int
    end: int


def find(texts: Mapping[str, str], quote: str, at: str) -> Place:
    """The one place that has the quote. `at`, if given, is FILE or FILE:LINE."""
    file, _, lines = at.strip("[] ").replace("\\", "/").partition(":")
    numbers = [int(number) for number in re.findall(r"\d{1,9}", lines)]
    matching = (
        place
        for name, text in texts.items()
        if file.lower() in ("", name.lower())
        for place in _places(name, text, quote)
        if not numbers or numbers[0] <= place.line <= numbers[-1]
    )
    places = list(islice(matching, _PLACES_SHOWN))
    if not places:
        raise ToolError(
            "note_not_found",
            f"That text is not in {at or 'MEMORY.md or a daily log'}. Quote the note exactly. "
            "Files other than MEMORY.md and those in memory/ are the user's to edit.",
            next_actions=[NextAction("memory_search", "It gives the note's words.", {"query": quote[:200]})],
            executed=False,
        )
    if len(places) > 1:
        where = ", ".join(f"{place.file}:{place.line}" for place in places)
        message = f"That text occurs more than once: {where}. Quote more of the note, or give one of those as 'at'."
        raise ToolError("ambiguous_note", message, executed=False)
    return places[0]


def replaced(text: str, place: Place, new: str) -> str:
    before, after = text[: place.start], text[place.end :]
    if new:
        return before + _LINE_END.sub(line_end_of(text), new) + after
    gap = _GAP.match(after)
    opening = _LINE_END.sub("\n", before.removeprefix("\ufeff")[-4:])
    if gap and gap.end() and (not opening or opening.endswith("\n")):
        # Whole lines go with their line end, and a whole paragraph with the blank lines after it.
        is_paragraph = not opening or opening.endswith("\n\n")
        after = after[gap.end() :] if is_paragraph else _LINE_END.split(after, 1)[1]
    return before + after


def line_end_of(text: str) -> str:
    return next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")


def _places(name: str, text: str, quote: str) -> Iterator[Place]:
    # Search results show a note on one line, so any white space matches any other.
    pattern = re.compile(r"\s+".join(map(_with_either_accents, quote.split())))
    line, counted = 1, 0
    for match in pattern.finditer(text):
        line += len(_LINE_END.findall(text, counted, match.start()))
        counted = match.start()
        yield Place(name, line, *match.span())


def _with_either_accents(word: str) -> str:
    """A pattern for the word whether its accents are part of their letters or, as macOS may store them, apart."""
    forms = dict.fromkeys([unicodedata.normalize("NFD", word), word, unicodedata.normalize("NFC", word)])
    return f"(?:{'|'.join(map(re.escape, forms))})"

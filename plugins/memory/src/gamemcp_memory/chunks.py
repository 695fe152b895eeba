"""Cuts Markdown into the passages that are searched.

A passage never spans two paragraphs. Each saved note thus gets an embedding of its own, and an edit leaves the other
passages as they were, so that they need no new one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

CHUNK_CHARACTERS = 400
OVERLAP_CHARACTERS = 80
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]")
_FENCE = re.compile(r"\s*(```[^`]*$|`{4}|~~~)")


class Chunk(NamedTuple):
    """Lines count from 1. `heading` is the nearest one above."""

    first_line: int
    last_line: int
    heading: str
    text: str


def split(markdown: str) -> list[Chunk]:
    chunks = []
    for line, heading, paragraph in _paragraphs(markdown):
        counted = 0
        for start, end in _windows(paragraph):
            line += paragraph.count("\n", counted, start)
            counted = start
            if text := paragraph[start:end].rstrip():
                chunks.append(Chunk(line, line + text.count("\n"), heading, text))
    return chunks


def with_code_closed(markdown: str) -> str:
    """A code block that a note leaves open would take in every later note."""
    fences = [line.lstrip() for line in markdown.split("\n") if _FENCE.match(line)]
    if len(fences) % 2 == 0:
        return markdown
    mark = fences[-1][0]
    return f"{markdown.rstrip()}\n{mark * (len(fences[-1]) - len(fences[-1].lstrip(mark)))}"


def _paragraphs(markdown: str) -> Iterator[tuple[int, str, str]]:
    """Each paragraph's first line, heading and text. Headings join what follows them, and a code block stays whole."""
    lines: list[str] = []
    first, heading = 1, ""
    has_body = in_code = False
    for number, line in enumerate(markdown.split("\n"), 1):
        is_blank = not line.strip()
        is_heading = not in_code and _HEADING.match(line)
        if has_body and not in_code and (is_blank or is_heading):
            yield first, heading, "\n".join(lines)
            lines, has_body = [], False
        if is_heading:
            heading = line.strip("# \t")[:CHUNK_CHARACTERS]
        elif not is_blank:
            has_body = True
            in_code ^= bool(_FENCE.match(line))
        if not lines:
            first = number
        if lines or not is_blank:
            lines.append(line)
    if lines:
        yield first, heading, "\n".join(lines)


def _windows(text: str) -> Iterator[tuple[int, int]]:
    """Overlapping spans that cover the text, cut between lines if possible, or else between words."""
    start = 0
    while len(text) - start > CHUNK_CHARACTERS:
        limit = start + CHUNK_CHARACTERS
        ends = (text.rfind(gap, start + CHUNK_CHARACTERS // 2, limit) for gap in "\n ")
        end = next((place for place in ends if place >= 0), limit)
        yield start, end
        starts = (text.find(gap, end - OVERLAP_CHARACTERS, end + 1) for gap in "\n ")
        start = next((place + 1 for place in starts if place >= 0), end - OVERLAP_CHARACTERS)
    yield start, len(text)

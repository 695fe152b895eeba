"""Merging three versions of a scene or prefab."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamemcp import ToolError
from gamemcp_sbox.merge.objects import ROOT, Tree, TreeMerge
from gamemcp_sbox.merge.text import DECODER, Version, Writer
from gamemcp_sbox.merge.values import ABSENT, Conflict, Side
from gamemcp_sbox.saved.documents import blaming, parse_scene

_LINK = re.compile(r'"(?:go|component_id)":\s*"([^"]+)"')
_PART = re.compile(r'"(?:__guid|Id)":\s*"([^"]+)"')
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_STRETCH = re.compile(r'(?<=\n)(?=[ \t]*"__guid")')
_SHOWN_CHARACTERS = 500


@dataclass(frozen=True)
class Input:
    """Attributes:
    name: What to call it in an error.
    """

    name: Path
    content: bytes


@dataclass(frozen=True)
class Merged:
    """Attributes:
    content: If there are conflicts and no side is preferred, it has both sides of each between git's markers.
    """

    content: bytes
    conflicts: list[dict[str, Any]]
    warnings: list[str]


def merge(base: Input, ours: Input, theirs: Input, prefer: Side | None) -> Merged:
    """The result has the encoding and the line ends of ours. An empty base means that both sides added the file."""
    given = [ours, theirs, base] if base.content.strip() else [ours, theirs]
    if len({ROOT in parse_scene(side.name, side.content) for side in given}) > 1:
        raise ToolError("invalid_argument", "A scene cannot be merged with a prefab. Give three versions of one file.")
    encoding = json.detect_encoding(ours.content)
    texts = [side.content.decode(json.detect_encoding(side.content), "surrogatepass") for side in given]
    newline = "\r\n" if "\r\n" in texts[0] else "\n"
    texts[1] = texts[1].replace("\r\n", "\n").replace("\n", newline)
    with blaming(ours.name):
        mine = Version(texts[0])
    with blaming(theirs.name):
        yours = Version(texts[1])
    with blaming(base.name):
        before = Tree(DECODER.decode(texts[2]) if texts[2:] else {})
    linked: dict[Side, set[str]] = {"ours": set(_LINK.findall(texts[0])), "theirs": set(_LINK.findall(texts[1]))}

    def settled(side: Side) -> tuple[str, list[Conflict]]:
        merged = TreeMerge(before, mine.tree, yours.tree, linked, side)
        text = Writer([mine, yours], merged.keys).write(merged.document)
        if DECODER.decode(text) != merged.document:
            raise ValueError("the merged text does not read back as the merged scene")
        return text, merged.conflicts

    with blaming(ours.name):
        text, conflicts = settled(prefer or "ours")
        warnings = _newly_dangling(text, texts[:2], linked)
        if conflicts and prefer is None:
            text = _with_markers(text, settled("theirs")[0], newline)
        rows = [_describe(conflict, [mine.tree, yours.tree]) for conflict in conflicts]
    return Merged(text.encode(encoding, "surrogatepass"), rows, warnings)


def _newly_dangling(merged: str, sides: list[str], linked: dict[Side, set[str]]) -> list[str]:
    """One side may delete what the other has begun to refer to. No line conflicts, yet the scene is broken."""
    sound = set()
    dangling = set()
    for text, targets in zip(sides, linked.values(), strict=True):
        parts = set(_PART.findall(text))
        sound |= targets & parts
        dangling |= targets - parts
    gone = (sound - dangling - set(_PART.findall(merged))) & set(_LINK.findall(merged))
    return [
        f"One side refers to {part}, which the other deleted. sbox_check_references shows where."
        for part in sorted(gone)
    ]


def _with_markers(ours: str, theirs: str, newline: str) -> str:
    """Taking one side throughout gives exactly the merge that prefers it."""
    lines: list[str] = []
    # Comparing all lines at once is quadratic, since most recur. The stretches from one id to the next do not.
    for _, my_stretches, your_stretches in _aligned(_STRETCH.split(ours), _STRETCH.split(theirs)):
        my_lines, your_lines = (_LINE.findall("".join(stretches)) for stretches in (my_stretches, your_stretches))
        for equal, mine, yours in _aligned(my_lines, your_lines):
            if equal:
                lines += mine
                continue
            for marker, part in (("<<<<<<< ours", mine), ("=======", yours)):
                lines += [marker + newline, *(line if line.endswith("\n") else line + newline for line in part)]
            lines.append(f">>>>>>> theirs{newline}")
    return "".join(lines)


def _aligned(ours: list[str], theirs: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Both lists in runs that are equal or not."""
    if ours == theirs:
        yield True, ours, theirs
        return
    for change, start, end, other_start, other_end in difflib.SequenceMatcher(None, ours, theirs).get_opcodes():
        yield change == "equal", ours[start:end], theirs[other_start:other_end]


def _describe(conflict: Conflict, trees: list[Tree]) -> dict[str, Any]:
    place = conflict.place
    row: dict[str, Any] = {"object": None}
    if place.object is not None:
        tree = next(tree for tree in trees if place.object in tree.parent)
        data = tree.data[place.object]
        row["object"] = {"id": data.get("__guid") or data.get("Id"), "path": tree.path(place.object)}
    row |= {key: name for key, name in (("component", place.component), ("property", place.property)) if name}
    if conflict.base is not ABSENT:
        row["base"] = _shown(conflict.base)
    return row | {"ours": _shown(conflict.ours), "theirs": _shown(conflict.theirs)}


def _shown(value: Any) -> Any:
    if value is ABSENT:
        return "deleted"
    text = json.dumps(value, default=json.loads, ensure_ascii=False)
    return json.loads(text) if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"

"""Writing a merged document with the bytes of the versions that it came from."""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gamemcp_sbox.merge.objects import ROOT, Tree
from gamemcp_sbox.merge.values import identities

# Numbers stay as they are written. As bytes they equal no text and no truth value.
DECODER = json.JSONDecoder(parse_float=str.encode, parse_int=str.encode, parse_constant=str.encode)
_SKIPPER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_COLON = re.compile(r"[ \t\r\n]*:[ \t\r\n]*")
_OBJECT_LISTS = ("GameObjects", "Children")


def _after_space(text: str, position: int, pattern: re.Pattern[str] = _SPACE) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


@dataclass(eq=False)
class Span:
    """A value in a version's text.

    Attributes:
        gap: The white space before it, or before its key.
        label: Its key and the colon, as they are written.
    """

    text: str
    start: int
    end: int
    value: Any
    gap: str = ""
    label: str = ""

    @property
    def indent(self) -> str:
        """That of the line that it starts on."""
        return self.gap.rpartition("\n")[2] if "\n" in self.gap else ""

    @cached_property
    def parts(self) -> dict[Any, "Span"]:
        """Its members by key, or its items by index."""
        text = self.text
        parts: dict[Any, Span] = {}
        position = self.start + 1
        while text[start := _after_space(text, position)] not in "]}":
            gap, key, first = text[position:start], len(parts), start
            if isinstance(self.value, dict):
                key, start = _SKIPPER.raw_decode(text, start)
                start = _after_space(text, start, _COLON)
                if key in parts:
                    raise ValueError(f"the key {key} occurs twice in one object")
            end = _SKIPPER.raw_decode(text, start)[1]
            parts[key] = Span(text, start, end, self.value[key], gap, text[first:start])
            position = _after_space(text, end)
            position += text[position] == ","
        return parts

    @property
    def closing(self) -> str:
        """Its last bracket, with the white space before that."""
        return self.text[next(reversed(self.parts.values())).end : self.end]


class Version:
    """One side of a merge. Its text must be valid JSON."""

    def __init__(self, text: str) -> None:
        start = _after_space(text, 0)
        document, end = DECODER.raw_decode(text, start)
        self.whole = Span(text, start, end, document)
        self.tree = Tree(document)

    def span_of(self, key: str) -> Span | None:
        """Where an object is, whatever it hangs on."""
        if key not in self.tree.parent:
            return None
        span = self.whole
        for step in reversed([key, *self.tree.ancestors(key)][:-1]):
            if step == ROOT:
                span = span.parts[ROOT]
            else:
                span = span.parts["GameObjects" if span is self.whole else "Children"].parts[self._positions[step]]
        return span

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {key: index for siblings in self.tree.children.values() for index, key in enumerate(siblings)}


class Writer:
    """Args:
    versions: Ours, then theirs.
    keys: The key of each merged object, by `id()`.
    """

    def __init__(self, versions: list[Version], keys: dict[int, str]) -> None:
        self._versions = versions
        self._keys = keys

    def write(self, document: dict[str, Any]) -> str:
        ours = self._versions[0].whole
        body = self._write("", document, [version.whole for version in self._versions], "")
        return ours.text[: ours.start] + body + ours.text[ours.end :]

    def _write(self, name: str, value: Any, sources: list[Span], indent: str) -> str:
        """`sources` are the same value in each version, and `indent` is that of the line that it is to start on."""
        if (same := next((source for source in sources if source.value == value), None)) is not None:
            return _shifted(same.text[same.start : same.end], same.indent, indent)
        if not value or not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        sources = [source for source in sources if type(source.value) is type(value) and source.value]
        if not sources:
            # Each side emptied a list, into which an object then had to go back.
            items = [self._write("", item, self._spans(item), f"{indent}  ") for item in value]
            return f"[{', '.join(items)}]"
        model = sources[0]
        gaps = [part.gap for part in model.parts.values()]
        between = gaps[-1] if len(gaps) > 1 else gaps[0] or " "
        pieces = []
        for index, (key, item, places) in enumerate(self._parts(name, value, sources)):
            own = (
                places[0]
                if places and places[0].text is model.text and model.start < places[0].start < model.end
                else None
            )
            keeps_gap = own is not None and (
                "\n" in own.gap or (index == 0) == (own.start - len(own.label + own.gap) == model.start + 1)
            )
            gap = own.gap if own and keeps_gap else between if index else gaps[0]
            label = "" if key is None else places[0].label if places else f"{json.dumps(key)}: "
            inner = gap.rpartition("\n")[2] if "\n" in gap else ""
            pieces.append(gap + label + self._write(key or "", item, places, inner))
        return _shifted(model.text[model.start] + ",".join(pieces) + model.closing, model.indent, indent)

    def _parts(self, name: str, value: Any, sources: list[Span]) -> list[tuple[str | None, Any, list[Span]]]:
        """Each member's key, or None for an item, with its value and its places in the versions."""
        if isinstance(value, dict):
            return [(key, item, [s.parts[key] for s in sources if key in s.parts]) for key, item in value.items()]
        if name in _OBJECT_LISTS and id(value[0]) in self._keys:
            return [(None, item, self._spans(item)) for item in value]
        known: list[dict[Hashable, Span]] = [
            dict(zip(identities(name, source.value) or (), source.parts.values(), strict=False)) for source in sources
        ]
        keys = identities(name, value) or []
        return [(None, item, [spans[k] for spans in known if k in spans]) for k, item in zip(keys, value, strict=True)]

    def _spans(self, merged_object: Any) -> list[Span]:
        key = self._keys[id(merged_object)]
        return [span for version in self._versions if (span := version.span_of(key)) is not None]


def _shifted(text: str, old: str, new: str) -> str:
    return text if old == new else text.replace(f"\n{old}", f"\n{new}")

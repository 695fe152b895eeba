"""Ranks tools against a request in plain words."""

import re
from collections.abc import Sequence
from typing import Generic

from gamemcp._registry.catalogue import Entry, G

_MAX_WORDS = 64
# BM25 weights, in the order of the columns: name, keywords, first sentence, description, game.
_WEIGHTS = "6.0, 3.0, 2.0, 1.0, 1.5"
_FILLER = frozenset(
    """a about am an and any are as at be been but by can could did do does for from has have how i if in into is it
    its just me my of on or our please should so some than that the their them then there these they this to us want
    was we were what when which while who why will with would you your""".split()  # noqa: SIM905
)


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"[^\W_]+", spaced.lower())


class SearchIndex(Generic[G]):
    def __init__(self, entries: Sequence[Entry[G]]) -> None:
        import sqlite3

        self._entries = entries
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(
            "CREATE VIRTUAL TABLE tools USING fts5(name, keywords, summary, description, game,"
            " tokenize='porter unicode61 remove_diacritics 2')"
        )
        self._database.executemany(
            "INSERT INTO tools (rowid, name, keywords, summary, description, game) VALUES (?, ?, ?, ?, ?, ?)",
            [(number, *map(_indexed, _texts(entry))) for number, entry in enumerate(entries)],
        )

    def __del__(self) -> None:
        self._database.close()

    def search(self, query: str) -> list[Entry[G]]:
        """Best first: a tool of exactly that name, then names that contain it, then the rest by relevance."""
        words = list(dict.fromkeys(_words(query)))[:_MAX_WORDS]
        words = [word for word in words if word not in _FILLER] or words
        ranked: list[Entry[G]] = []
        if words:
            expression = " OR ".join(f'"{word}"' for word in words)
            sql = f"SELECT rowid FROM tools WHERE tools MATCH ? ORDER BY bm25(tools, {_WEIGHTS}), rowid"
            ranked = [self._entries[number] for (number,) in self._database.execute(sql, [expression])]
        needle = query.strip().casefold()
        candidates = list(dict.fromkeys([*ranked, *self._entries]))
        names = {entry: [name.casefold() for name in (entry.name, *entry.aliases)] for entry in candidates}
        exact = [entry for entry in candidates if needle in names[entry]]
        partial = [entry for entry in candidates if any(needle in name for name in names[entry])]
        return list(dict.fromkeys([*exact, *partial, *ranked]))


def _texts(entry: Entry[G]) -> tuple[str, ...]:
    tool, game = entry.tool, entry.game
    keywords = " ".join([tool.keywords, tool.group or "", *tool.tags])
    return entry.name, keywords, entry.summary, tool.description, f"{game.id} {game.name}"


def _indexed(text: str) -> str:
    return " ".join(_words(text))

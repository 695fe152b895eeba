"""Ranks tools against a request in plain words."""

import re
from collections.abc import Callable, Sequence
from typing import Generic

from gamemcp._registry.catalogue import Entry, G

_MAX_WORDS = 64
_COLUMNS = "name, keywords, summary, description, game, arguments, examples"
_INSERT = f"INSERT INTO tools (rowid, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
# BM25's weight for each column.
_WEIGHTS = "4.0, 3.0, 2.0, 1.0, 1.5, 0.4, 3.0"
# What a point of BM25 is worth beside a cosine. These figures were chosen on tests/together/requests.toml.
_WORD_WEIGHT = 0.02
_NAME_PART_SCORE = 0.25
_NAMED_GAME_WEIGHT = 1.3
_LEAST_SIMILARITY = 0.15
_FILLER = frozenset(
    """a about am an and any are as at be been but by can could did do does for from get has have how i if in into is
    it its just me my of on or our please should so some than that the their them then there these they this to us want
    was we were what when which while who why will with would you your""".split()  # noqa: SIM905
)


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"[^\W_]+", spaced.lower())


class SearchIndex(Generic[G]):
    """Finds tools by their words and, given a model's figures, by meaning.

    Attributes:
        passages: Some texts for each tool, for a model to compare with a request.
    """

    def __init__(self, entries: Sequence[Entry[G]], examples_of: Callable[[Entry[G]], Sequence[str]]) -> None:
        import sqlite3

        self._entries = entries
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(
            f"CREATE VIRTUAL TABLE tools USING fts5({_COLUMNS}, tokenize='porter unicode61 remove_diacritics 2')"
        )
        self.passages: list[str] = []
        self._spans: list[slice] = []
        for number, entry in enumerate(entries):
            tool, examples, name = entry.tool, examples_of(entry), " ".join(_words(entry.name))
            row = [" ".join(_words(text)) for text in (*_columns(entry), " ".join(examples))]
            self._database.execute(_INSERT, [number, *row])
            start = len(self.passages)
            self.passages += [f"{name}: {tool.description}", f"{name}: {tool.keywords or entry.summary}", *examples]
            self._spans.append(slice(start, len(self.passages)))

    def __del__(self) -> None:
        self._database.close()

    def search(
        self, query: str, weight_of: Callable[[G], float], similarities: Sequence[float] | None
    ) -> list[Entry[G]]:
        """Best first: a tool of exactly that name, then the rest by relevance.

        Args:
            weight_of: From 0 to 1, how likely a game is meant. It is not asked about one that the query names.
            similarities: The cosine of the query with each of `passages`, if there is a model.
        """
        needle, said = query.strip().casefold(), f" {' '.join(_words(query))} "
        weights = {}
        for game in {entry.game.id: entry.game for entry in self._entries}.values():
            # All of a game's tools have its name, so those words say which game and nothing more.
            rest = said
            for name in (game.name, game.id):
                rest = rest.replace(f" {' '.join(_words(name))} ", " ")
            weights[game.id] = weight_of(game) if rest == said else _NAMED_GAME_WEIGHT
            said = rest if rest.strip() else said
        scores = self._word_scores(said)
        parts = {needle, "_".join(word for word in said.split() if word not in _FILLER) or needle}
        ranked = []
        for number, entry in enumerate(self._entries):
            names = [name.casefold() for name in (entry.name, *entry.aliases)]
            is_in_name = any(part in name for part in parts for name in names)
            score = _WORD_WEIGHT * scores.get(number, 0) + _NAME_PART_SCORE * is_in_name
            similarity = _similarity(similarities[self._spans[number]]) if similarities else 0
            if score or similarity > _LEAST_SIMILARITY:
                ranked.append((needle not in names, -(score + max(similarity, 0)) * weights[entry.game.id], number))
        return [self._entries[number] for *_, number in sorted(ranked)]

    def _word_scores(self, query: str) -> dict[int, float]:
        words = list(dict.fromkeys(_words(query)))[:_MAX_WORDS]
        words = [word for word in words if word not in _FILLER and len(word) > 1] or words
        sql = f"SELECT rowid, -bm25(tools, {_WEIGHTS}) FROM tools WHERE tools MATCH ?"
        return dict(self._database.execute(sql, [" OR ".join(f'"{word}"' for word in words)])) if words else {}


def _similarity(cosines: Sequence[float]) -> float:
    """Half for what the tool says of itself, and half for its nearest example."""
    description, keywords, *examples = cosines
    return (description + keywords) / 4 + max(examples, default=description) / 2


def _columns(entry: Entry[G]) -> tuple[str, ...]:
    tool, game = entry.tool, entry.game
    keywords = " ".join(map(str, [tool.keywords, tool.group or "", *tool.tags]))
    try:
        declared = tool.input_schema["properties"]
    except Exception:
        # The listing reports a tool that is ill-declared.
        declared = {}
    arguments = " ".join(
        f"{name} {item.get('description', '')} {item.get('enum', '')}" for name, item in declared.items()
    )
    return entry.name, keywords, entry.summary, tool.description, f"{game.id} {game.name}", arguments

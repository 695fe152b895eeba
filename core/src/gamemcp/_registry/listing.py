"""Which tools `tools/list` shows. Every other tool can still be called by name."""

import itertools
from collections.abc import Callable
from typing import Generic

from gamemcp._base.errors import config_error, describe, did_you_mean
from gamemcp._base.results import encode_json
from gamemcp._registry.catalogue import Catalogue, Entry, G

CORE_ID = "core"
STARTER_TOOLS = 40
STARTER_BYTES = 30_000


class Listing(Generic[G]):
    """The tools chosen by `--tools`: a comma-separated list of `starter`, `all`, `GAME` and `GAME.GROUP`.

    Args:
        candidates: What the starter set is taken from: the fixed tools that can work now, game by game.
        current: Gives all tools as they are now.
        problems: Where to note a tool that cannot be listed.
    """

    def __init__(
        self, selection: str, candidates: list[Entry[G]], current: Callable[[], Catalogue[G]], problems: dict[str, str]
    ) -> None:
        self._selectors = [part.strip() for part in selection.split(",") if part.strip()] or ["starter"]
        self._candidates = candidates
        self._current = current
        self._problems = problems
        self._starter: list[Entry[G]] | None = None
        known = ["starter", "all", *(game.id for game in current().games)]
        known += {f"{entry.game.id}.{entry.tool.group}" for entry in current().entries if entry.tool.group}
        for selector in self._selectors:
            if selector not in known:
                hint = did_you_mean(selector, known) or f" Choose from: {', '.join(sorted(known))}."
                raise config_error(f"--tools does not know '{selector}'.{hint}")

    @property
    def can_change(self) -> bool:
        return self._selectors != ["starter"]

    def entries(self) -> list[Entry[G]]:
        catalogue = self._current()
        chosen = self._starter_entries() if "starter" in self._selectors else _core_loop(catalogue.entries)
        if self.can_change:
            chosen = [*chosen, *(entry for entry in catalogue.entries if self._selects(entry))]
        return [entry for entry in {entry.name: entry for entry in chosen}.values() if self._size(entry)]

    def games(self) -> list[G]:
        """The games whose live tools may be listed."""
        named = {selector.partition(".")[0] for selector in self._selectors} | set(self._selectors)
        return [game for game in self._current().games if "all" in named or game.id in named]

    def _selects(self, entry: Entry[G]) -> bool:
        return any(name in self._selectors for name in ("all", entry.game.id, f"{entry.game.id}.{entry.tool.group}"))

    def _starter_entries(self) -> list[Entry[G]]:
        if self._starter is None:
            self._starter = []
            room = STARTER_BYTES - len("[]")
            for entry in _by_priority(self._candidates):
                if 0 < (size := self._size(entry)) <= room:
                    self._starter.append(entry)
                    room -= size
                # Looking further would build schemas only to find that they do not fit.
                if len(self._starter) == STARTER_TOOLS or room < STARTER_BYTES // STARTER_TOOLS:
                    break
        return self._starter

    def _size(self, entry: Entry[G]) -> int:
        """Bytes in the listing, or 0 for a tool whose schema cannot be built."""
        try:
            return len(encode_json(entry.definition())) + len(",")
        except Exception as error:
            self._problems[f"tool {entry.name}"] = f"Its arguments are ill-declared: {describe(error)}"
            return 0


def _core_loop(entries: list[Entry[G]]) -> list[Entry[G]]:
    core = [entry for entry in entries if entry.game.id == CORE_ID]
    return core[: core[0].game.main_loop]


def _by_priority(candidates: list[Entry[G]]) -> list[Entry[G]]:
    """The core's main loop, each game's main loop, the games' other tools in turn, and the rest of the core's."""
    by_game = {game: list(entries) for game, entries in itertools.groupby(candidates, lambda entry: entry.game)}
    core_game = candidates[0].game
    core = by_game.pop(core_game)
    main = [entries[: game.main_loop] for game, entries in by_game.items()]
    rest = [entries[game.main_loop :] for game, entries in by_game.items()]
    return [*core[: core_game.main_loop], *_in_turn(main), *_in_turn(rest), *core[core_game.main_loop :]]


def _in_turn(lists: list[list[Entry[G]]]) -> list[Entry[G]]:
    return [entry for turn in itertools.zip_longest(*lists) for entry in turn if entry is not None]

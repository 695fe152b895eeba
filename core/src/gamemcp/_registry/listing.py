"""Which tools `tools/list` shows. Every other tool can still be called by name."""

import itertools
from collections.abc import Callable
from typing import Generic

from gamemcp._base.errors import config_error, describe, did_you_mean
from gamemcp._base.results import encode_json
from gamemcp._registry.catalogue import Catalogue, Entry, G

CORE_ID = "core"
STARTER_TOOLS = 40
STARTER_BYTES = 40_000


class Listing(Generic[G]):
    """The tools chosen by `--tools`: a comma-separated list of `starter`, `all`, `GAME` and `GAME.GROUP`.

    Args:
        fixed: The tools that can never change, from which the starter set is taken.
        current: Gives all tools as they are now.
        problems: Where to note a tool that cannot be listed.
    """

    def __init__(
        self, selection: str, fixed: Catalogue[G], current: Callable[[], Catalogue[G]], problems: dict[str, str]
    ) -> None:
        self._selectors = [part.strip() for part in selection.split(",") if part.strip()] or ["starter"]
        self._fixed = fixed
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
        chosen = self._starter_entries() if "starter" in self._selectors else _core_loop(catalogue)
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
            for entry in _by_priority(self._fixed):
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


def _core_loop(catalogue: Catalogue[G]) -> list[Entry[G]]:
    core = [entry for entry in catalogue.entries if entry.game.id == CORE_ID]
    return core[: core[0].game.main_loop]


def _by_priority(catalogue: Catalogue[G]) -> list[Entry[G]]:
    """The core's main loop, each game's main loop, then the next most useful of each in turn."""
    by_game = {game: list(entries) for game, entries in itertools.groupby(catalogue.entries, lambda entry: entry.game)}
    main = [entries[: game.main_loop] for game, entries in by_game.items() if game.id != CORE_ID]
    rest = [entries[game.main_loop :] for game, entries in by_game.items()]
    return [*_core_loop(catalogue), *_in_turn(main), *_in_turn(rest)]


def _in_turn(lists: list[list[Entry[G]]]) -> list[Entry[G]]:
    return [entry for turn in itertools.zip_longest(*lists) for entry in turn if entry is not None]

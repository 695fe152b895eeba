"""Which tools `tools/list` shows. Every other tool can still be called by name."""

import itertools
from typing import Any

from gamemcp._errors import config_error, describe, did_you_mean
from gamemcp._game import Game
from gamemcp._games import CORE_ID
from gamemcp._registry import Catalogue, Entry, Registry
from gamemcp._results import encode_json

STARTER_TOOLS = 40
STARTER_BYTES = 40_000


def definition(entry: Entry) -> dict[str, Any]:
    """A tool as MCP lists it."""
    tool = entry.tool
    return {
        "name": entry.listed_name,
        "description": tool.description,
        "inputSchema": tool.input_schema,
        "annotations": {
            "readOnlyHint": tool.read_only,
            "destructiveHint": tool.destructive,
            "idempotentHint": tool.idempotent,
            "openWorldHint": tool.open_world,
        },
    }


class Listing:
    """The tools chosen by `--tools`: a comma-separated list of `starter`, `all`, `GAME` and `GAME.GROUP`."""

    def __init__(self, registry: Registry, selection: str) -> None:
        self._registry = registry
        self._selectors = [part.strip() for part in selection.split(",") if part.strip()] or ["starter"]
        self._starter: list[Entry] | None = None
        known = ["starter", "all", *(game.id for game in registry.games.with_core)]
        known += {f"{entry.game.id}.{entry.tool.group}" for entry in registry.catalogue.entries if entry.tool.group}
        for selector in self._selectors:
            if selector not in known:
                hint = did_you_mean(selector, known) or f" Choose from: {', '.join(sorted(known))}."
                raise config_error(f"--tools does not know '{selector}'.{hint}")

    @property
    def can_change(self) -> bool:
        return self._selectors != ["starter"]

    def entries(self) -> list[Entry]:
        catalogue = self._registry.catalogue
        chosen = self._starter_entries() if "starter" in self._selectors else _core_loop(catalogue)
        if self.can_change:
            chosen = [*chosen, *(entry for entry in catalogue.entries if self._selects(entry))]
        return [entry for entry in {entry.name: entry for entry in chosen}.values() if self._size(entry)]

    def games(self) -> list[Game]:
        """The games whose live tools may be listed."""
        named = {selector.partition(".")[0] for selector in self._selectors} | set(self._selectors)
        return [game for game in self._registry.games if "all" in named or game.id in named]

    def _selects(self, entry: Entry) -> bool:
        return any(name in self._selectors for name in ("all", entry.game.id, f"{entry.game.id}.{entry.tool.group}"))

    def _starter_entries(self) -> list[Entry]:
        if self._starter is None:
            games = self._registry.games
            fixed = Catalogue([game for game in games.with_core if not games.comes_and_goes(game)], fixed_only=True)
            self._starter = []
            room = STARTER_BYTES - len("[]")
            for entry in _by_priority(fixed):
                if 0 < (size := self._size(entry)) <= room:
                    self._starter.append(entry)
                    room -= size
                # Looking further would build schemas only to find that they do not fit.
                if len(self._starter) == STARTER_TOOLS or room < STARTER_BYTES // STARTER_TOOLS:
                    break
        return self._starter

    def _size(self, entry: Entry) -> int:
        """Bytes in the listing, or 0 for a tool whose schema cannot be built."""
        try:
            return len(encode_json(definition(entry))) + len(",")
        except Exception as error:
            self._registry.games.problems[f"tool {entry.name}"] = f"Its arguments are ill-declared: {describe(error)}"
            return 0


def _core_loop(catalogue: Catalogue) -> list[Entry]:
    core = [entry for entry in catalogue.entries if entry.game.id == CORE_ID]
    return core[: core[0].game.main_loop]


def _by_priority(catalogue: Catalogue) -> list[Entry]:
    """The core's main loop, each game's main loop, then the next most useful of each in turn."""
    by_game = {game: list(entries) for game, entries in itertools.groupby(catalogue.entries, lambda entry: entry.game)}
    main = [entries[: game.main_loop] for game, entries in by_game.items() if game.id != CORE_ID]
    rest = [entries[game.main_loop :] for game, entries in by_game.items()]
    return [*_core_loop(catalogue), *_in_turn(main), *_in_turn(rest)]


def _in_turn(lists: list[list[Entry]]) -> list[Entry]:
    return [entry for turn in itertools.zip_longest(*lists) for entry in turn if entry is not None]

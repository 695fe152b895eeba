"""The tools that the server has right now."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

import anyio

from gamemcp._base.errors import NextAction, ToolError, nearest
from gamemcp._plugins.game import Game
from gamemcp._plugins.games import Games
from gamemcp._plugins.search_aids import SearchAids
from gamemcp._registry.catalogue import Catalogue, Entry
from gamemcp._registry.listing import CORE_ID
from gamemcp._registry.search import SearchIndex

ServedTool = Entry[Game]

_IDLE_GAME_WEIGHT = 0.8
_UNUSED_GAME_WEIGHT = 0.5


class ServedTools:
    """Iterating gives every tool, listed or not.

    Args:
        seniority: Orders plugins, by name, for a tool name that several want.
    """

    def __init__(
        self,
        games: Games,
        seniority: Callable[[str], tuple[int, float]],
        aids: SearchAids,
    ) -> None:
        self._games = games
        self._seniority = seniority
        self._aids = aids
        self._catalogue: Catalogue[Game] | None = None
        self._index: SearchIndex[Game] | None = None
        games.listeners.append(self._forget)

    def __iter__(self) -> Iterator[ServedTool]:
        return iter(self.catalogue.entries)

    @property
    def catalogue(self) -> Catalogue[Game]:
        if self._catalogue is None:
            self._catalogue = self.catalogue_of(self._games.with_core)
        return self._catalogue

    def catalogue_of(self, games: list[Game], *, fixed_only: bool = False) -> Catalogue[Game]:
        return Catalogue(games, lambda game: self._seniority(game.host.name), fixed_only=fixed_only)

    async def refresh(self, games: Iterable[Game]) -> None:
        """Bring the live tools of these games up to date."""
        async with anyio.create_task_group() as group:
            for game in games:
                if type(game).refresh_tools is not Game.refresh_tools:
                    group.start_soon(self._games.attempt, game, "refresh_tools")

    async def search(self, query: str) -> list[ServedTool]:
        """The tools that fit a request in plain words, best first."""
        index = await self._current_index()
        return index.search(query, self._weight_of, await self._aids.similarities(query, index.passages))

    async def resolve(self, name: str, game: Game | None = None, *, forward: bool = True) -> ServedTool:
        """The tool that a name means, within `game` if one is given. Raises ToolError with candidates.

        With `forward`, a game may stand in a tool for a name that it does not list.
        """
        if (entry := self.catalogue.look_up(name, game)) is not None:
            return entry
        await self._games.refresh()
        owners = [game] if game else [other for other in self._games if _is_prefixed(name, other)]
        await self.refresh(owners or self._games)
        if (entry := self.catalogue.look_up(name, game)) is not None:
            return entry
        for owner in owners if forward else ():
            if (tool := await self._games.ask(owner, "forward", name)) is not None:
                return Entry.of(owner, tool, live=True)
        raise await self._not_found(name[:200], game)

    async def _not_found(self, name: str, game: Game | None) -> ToolError:
        names = [entry.name for entry in self if game in (None, entry.game)]
        found = [
            entry.name
            for entry in (await self._current_index()).search(name, self._weight_of, None)
            if game in (None, entry.game)
        ]
        candidates = list(dict.fromkeys([*nearest(name, names, 3), *found]))[:5]
        details: dict[str, Any] = {"requested": name, "candidates": candidates}
        return ToolError(
            "tool_not_found",
            f"There is no tool '{name}'." + (f" Closest: {', '.join(candidates)}." if candidates else ""),
            next_actions=[NextAction("games_tool_names", "Search by what you want to do.", {"query": name})],
            details=details,
        )

    async def _current_index(self) -> SearchIndex[Game]:
        by_plugin = await self._aids.examples()

        def examples_of(entry: ServedTool) -> list[str]:
            own = by_plugin.get(entry.game.host.name, {})
            return [text for pattern, texts in own.items() if fnmatchcase(entry.name, pattern) for text in texts]

        self._index = self._index or SearchIndex(self.catalogue.entries, examples_of)
        return self._index

    def _weight_of(self, game: Game) -> float:
        games = self._games
        if game.id == CORE_ID or game.id in games.called:
            return 1.0
        if game in games.in_use or games.is_from_source(game):
            return _IDLE_GAME_WEIGHT if games.called else 1.0
        return _UNUSED_GAME_WEIGHT

    def _forget(self) -> None:
        self._catalogue = self._index = None


def _is_prefixed(name: str, game: Game) -> bool:
    return name.startswith((f"{game.id}_", f"{game.id}.", f"{game.id}/"))

"""The games that the server has right now."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup

from gamemcp._errors import NextAction, ToolError, describe, did_you_mean, nearest, sole_exception
from gamemcp._game import Game, GameSource
from gamemcp._host import Host
from gamemcp._logging import get_logger
from gamemcp._tasks import TaskOwner

T = TypeVar("T")

CORE_ID = "core"
HOOK_SECONDS = 3.0
CLOSE_SECONDS = 10.0


@dataclass
class _Source:
    source: GameSource
    host: Host[Any]
    games: list[Game] = field(default_factory=list)
    lock: anyio.Lock = field(default_factory=lambda: anyio.Lock(fast_acquire=True))


class Games:
    def __init__(self, group: TaskGroup, on_change: Callable[[], None]) -> None:
        self._group = group
        self._on_change = on_change
        self._games: dict[str, Game] = {}
        self._sources: list[_Source] = []
        # The latest trouble with each subject, for games_status.
        self.problems: dict[str, str] = {}

    def __iter__(self) -> Iterator[Game]:
        """Every game but the core's own."""
        return (game for game in list(self._games.values()) if game.id != CORE_ID)

    @property
    def with_core(self) -> list[Game]:
        return list(self._games.values())

    def comes_and_goes(self, game: Game) -> bool:
        return any(game in source.games for source in self._sources)

    async def add(self, game: Game, host: Host[Any]) -> bool:
        subject = f"game {game.id} of plugin {host.name}"
        if (holder := self._games.get(game.id)) is not None:
            self.problems[subject] = f"Not served: the {holder.host.name} plugin has that id. Give this game another."
            return False
        self.problems.pop(subject, None)
        game.host = host
        game._tasks = TaskOwner(self._group, lambda error: self._note(f"a background task of {game.id}", error))
        game._on_tools_changed = self._on_change
        self._games[game.id] = game
        await self.guarded(f"opening {game.id}", game.open)
        self._on_change()
        return True

    def add_source(self, source: GameSource, host: Host[Any]) -> None:
        self._sources.append(_Source(source, host))

    def sources_of(self, plugin_name: str) -> list[GameSource]:
        return [entry.source for entry in self._sources if entry.host.name == plugin_name]

    async def refresh(self) -> None:
        for entry in self._sources:
            async with entry.lock:
                current = await self.guarded(f"the games of plugin {entry.host.name}", entry.source.refresh)
                if current is not None and list(current) != entry.games:
                    await self._replace(entry, list(current))

    async def refresh_tools(self, games: Iterable[Game]) -> None:
        async with anyio.create_task_group() as group:
            for game in games:
                if type(game).refresh_tools is not Game.refresh_tools:
                    group.start_soon(self.guarded, f"the live tools of {game.id}", game.refresh_tools)

    def report(self) -> dict[str, Any]:
        return {key: value for entry in self._sources for key, value in entry.source.report().items()}

    def get(self, game_id: str) -> Game | None:
        return self._games.get(game_id)

    def find(self, reference: str) -> Game:
        if (game := self._games.get(reference)) is not None:
            return game
        matches = [game for game in self if reference in game.aliases]
        matches = matches or [game for game in self if game.id.casefold() == reference.casefold()]
        if len(matches) == 1:
            return matches[0]
        listing = [NextAction("games_list", "See the games and their ids.")]
        if matches:
            ids = [game.id for game in matches]
            message = f"'{reference}' could mean {' or '.join(ids)}. Pass one of those ids."
            raise ToolError("ambiguous_game_reference", message, next_actions=listing, details={"candidates": ids})
        ids = [game.id for game in self]
        raise ToolError(
            "game_not_found",
            f"There is no game '{reference[:100]}'.{did_you_mean(reference, ids)} Games: {', '.join(ids) or 'none'}.",
            next_actions=listing,
            details={"candidates": nearest(reference, ids, 5) or ids},
        )

    async def guarded(self, subject: str, work: Callable[[], Awaitable[T]], seconds: float = HOOK_SECONDS) -> T | None:
        """Run a plugin's code. If it raises or overruns, note why and give None."""
        try:
            with anyio.move_on_after(seconds):
                result = await work()
                self.problems.pop(subject, None)
                return result
            self.problems[subject] = f"No answer within {seconds:g} s."
        except Exception as error:
            self._note(subject, error)
        return None

    async def close(self) -> None:
        async with anyio.create_task_group() as group:
            for game in self._games.values():
                group.start_soon(self._close, game)

    async def _replace(self, entry: _Source, current: list[Game]) -> None:
        for game in entry.games:
            if game not in current:
                del self._games[game.id]
                self._group.start_soon(self._close, game)
        kept = [game for game in entry.games if game in current]
        changed = kept != entry.games
        entry.games = kept
        for subject in [subject for subject in self.problems if subject.endswith(f" of plugin {entry.host.name}")]:
            del self.problems[subject]
        # Finish even if the call that noticed the change is cancelled, or a game would be left half added.
        with anyio.CancelScope(shield=True):
            entry.games = [game for game in current if game in kept or await self.add(game, entry.host)]
        if changed:
            self._on_change()

    async def _close(self, game: Game) -> None:
        with anyio.CancelScope(shield=True):
            await self.guarded(f"closing {game.id}", game.close, CLOSE_SECONDS)
            for bridge in game._bridges:
                await self.guarded(f"closing a bridge of {game.id}", bridge.close)
            game._tasks.cancel()

    def _note(self, subject: str, error: Exception) -> None:
        known = self.problems.get(subject)
        self.problems[subject] = describe(error)
        if known != self.problems[subject] and not isinstance(sole_exception(error), ToolError):
            get_logger().error("plugin failure", subject=subject, exc_info=error)

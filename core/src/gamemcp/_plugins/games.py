"""The games that the server has right now."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup

from gamemcp._base.errors import NextAction, ToolError, did_you_mean, nearest
from gamemcp._base.tasks import TaskOwner
from gamemcp._capabilities.grants import Capability, Grants
from gamemcp._plugins.game import Check, Game, GameSource
from gamemcp._plugins.guard import Guard, Returns, anything, one, several
from gamemcp._plugins.host import Host
from gamemcp._plugins.resources import Resource
from gamemcp._registry.listing import CORE_ID
from gamemcp._registry.tools import Tool


def _games(answer: Any) -> list[Game]:
    games: list[Game] = several(Game)(answer)
    for game in games:
        several(str)([game.id, game.name, game.description, game.guide, *game.aliases])
        several(Capability)(game.capabilities)
        one(int)(game.main_loop)
        for item in game.tools:
            if not isinstance(item, Tool):
                raise TypeError(f"{getattr(item, '__name__', item)} among the tools of {game.id} lacks @tool()")
            item.check()
    return games


def games_or_source(answer: Any) -> list[Game] | GameSource:
    return answer if isinstance(answer, GameSource) else _games(answer)


def _status(answer: Any) -> Any:
    one(str)(one(Mapping)(answer).get("status"))
    return answer


# What each override of a game or a source must return, and its seconds if not the guard's usual. Those with no
# deadline of their own run inside a tool's, or wait for the user.
_OVERRIDES: dict[str, tuple[Returns, float | None]] = {
    **dict.fromkeys(["start", "stop", "kill", "connect", "setup", "resume"], (anything, math.inf)),
    **dict.fromkeys(["summary", "report", "acknowledge_attention"], (one(Mapping), None)),
    **dict.fromkeys(["supports_attention", "in_use"], (one(bool), None)),
    **dict.fromkeys(["problem", "http_token"], (one(str, None), None)),
    "attention": (one(Mapping, None), None),
    "close": (anything, 10),
    "doctor": (several(Check), 180),
    "forward": (one(Tool, None), 20),
    "limitations": (several(str), None),
    "open": (anything, None),
    "poll_events": (anything, 30),
    "refresh": (_games, None),
    "refresh_tools": (anything, 3),
    "resources": (several(Resource), None),
    "show": (one(Mapping), 70),
    "starting_point": (several(NextAction), 120),
    "status": (_status, 70),
}


@dataclass
class _Source:
    host: Host[Any]
    games: list[Game] = field(default_factory=list)
    lock: anyio.Lock = field(default_factory=lambda: anyio.Lock(fast_acquire=True))


class Games:
    """Iterating gives every game but the core's own.

    Attributes:
        listeners: Called whenever the games or their tools have changed.
        in_use: The fixed games that are set up, found on this machine or asked for by name. Settled at the start.
        called: The ids of those whose tools have been called.
    """

    def __init__(self, group: TaskGroup, guard: Guard, grants: Grants) -> None:
        self.listeners: list[Callable[[], None]] = []
        self.in_use: list[Game] = []
        self.called: set[str] = set()
        self._attention_support: dict[Game, tuple[float, bool]] = {}
        self._group = group
        self._guard = guard
        self._grants = grants
        self._games: dict[str, Game] = {}
        self._sources: list[tuple[GameSource, _Source]] = []

    def __iter__(self) -> Iterator[Game]:
        return (game for game in self.with_core if game.id != CORE_ID)

    @property
    def with_core(self) -> list[Game]:
        return list(self._games.values())

    @property
    def usable(self) -> list[Game]:
        """Those that the user has not blocked."""
        return [game for game in self if not self.is_blocked(game)]

    def is_blocked(self, game: Game) -> bool:
        return self._grants.blocks(game)

    def require_unblocked(self, game: Game) -> None:
        self._grants.require_unblocked(game)

    def is_from_source(self, game: Game) -> bool:
        return any(game in entry.games for _, entry in self._sources)

    def sources(self, plugin_name: str | None = None) -> list[GameSource]:
        return [source for source, entry in self._sources if plugin_name in (None, entry.host.name)]

    async def ask(
        self,
        owner: Game | GameSource,
        override: str,
        *args: Any,
        keywords: Mapping[str, Any] | None = None,
        seconds: float | None = None,
    ) -> Any:
        """Call an override of a game or a source, inside the guard. Raises ToolError, naming the plugin if it fails."""
        return await self._guard.call(*self._guarded(owner, override, args, keywords or {}, seconds))

    async def attempt(self, owner: Game | GameSource, override: str, /, *args: Any) -> Any:
        """The same, but a failure gives None, and `games_status` lists it among the problems."""
        return await self._guard.attempt(*self._guarded(owner, override, args, {}, None))

    async def supports_attention(self, game: Game, *, max_age: float = 0.0) -> bool:
        """An answer of `max_age` seconds will do, if no tools have changed since: asking costs a thread."""
        if type(game).supports_attention is Game.supports_attention:
            return False
        asked, answer = self._attention_support.get(game, (-math.inf, False))
        if anyio.current_time() - asked >= max_age:
            answer = bool(await self.attempt(game, "supports_attention"))
            self._attention_support[game] = (anyio.current_time(), answer)
        return answer

    async def refresh(self) -> None:
        """Ask each source for its games."""
        for source, entry in self._sources:
            async with entry.lock:
                current = await self.attempt(source, "refresh")
                if current is not None and current != entry.games:
                    await self._replace(entry, current)

    def get(self, game_id: str) -> Game | None:
        return self._games.get(game_id)

    def find(self, reference: str) -> Game:
        """The game with this id or alias. Raises ToolError with candidates."""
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

    async def find_now(self, reference: str) -> Game:
        """The same after a refresh. If a source has lost its games, the error says why."""
        await self.refresh()
        try:
            return self.find(reference)
        except ToolError as error:
            for source in self.sources() if error.code == "game_not_found" else ():
                if problem := await self.attempt(source, "problem"):
                    message = f"The game '{reference[:100]}' cannot be looked up. {problem}"
                    raise ToolError("config_invalid", message, cause="config", details=error.details) from None
            raise

    async def add(self, game: Game, host: Host[Any]) -> bool:
        subject = f"game {game.id} of plugin {host.name}"
        if (holder := self._games.get(game.id)) is not None:
            self._guard.problems[subject] = f"Not served: the {holder.host.name} plugin has that id. Choose another."
            return False
        game.host = host
        game.events.mask = host.secrets.mask_json
        game.wiring.tasks = TaskOwner(self._group, functools.partial(self._guard.note, f"a task of {subject}"))
        game.wiring.tools_changed = self._changed
        self._games[game.id] = game
        await self.attempt(game, "open")
        self._changed()
        return True

    def add_source(self, source: GameSource, host: Host[Any]) -> None:
        self._sources.append((source, _Source(host)))

    async def close(self) -> None:
        async with anyio.create_task_group() as group:
            for game in self._games.values():
                group.start_soon(self._close, game)

    def _guarded(
        self, owner: Game | GameSource, override: str, args: Any, keywords: Any, seconds: float | None
    ) -> tuple[str, Callable[[], Any], Returns, float | None]:
        if isinstance(owner, Game):
            subject = f"{override} in game {owner.id} (plugin {owner.host.name})"
        else:
            subject = next(f"{override} in plugin {entry.host.name}" for s, entry in self._sources if s is owner)
        returns, usual_seconds = _OVERRIDES[override]
        if override == "supports_attention":
            return subject, lambda: getattr(owner, override), returns, seconds
        method = getattr(owner, override)
        work = functools.partial(method, *args, **keywords) if callable(method) else lambda: one(Callable)(method)
        return subject, work, returns, seconds or usual_seconds

    def _changed(self) -> None:
        self._attention_support.clear()
        for listener in self.listeners:
            listener()

    async def _replace(self, entry: _Source, current: list[Game]) -> None:
        kept = [game for game in entry.games if game in current]
        for game in entry.games:
            if game not in kept:
                del self._games[game.id]
                self._group.start_soon(self._close, game)
                self._changed()
        entry.games = kept
        for subject in list(self._guard.problems):
            if subject.endswith(f" of plugin {entry.host.name}"):
                del self._guard.problems[subject]
        # Finish even if the call that noticed the change is cancelled, or a game would be left half added.
        with anyio.CancelScope(shield=True):
            entry.games = [game for game in current if game in kept or await self.add(game, entry.host)]

    async def _close(self, game: Game) -> None:
        with anyio.CancelScope(shield=True):
            await self.attempt(game, "close")
            for bridge in game.wiring.bridges:
                await self._guard.attempt(f"closing a bridge of {game.id}", bridge.close, anything)
            game.wiring.tasks.cancel()

"""Names for tools: which tool a name means, and what each tool is called."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from gamemcp._errors import NextAction, ToolError, nearest
from gamemcp._game import Game
from gamemcp._games import Games
from gamemcp._search import SearchIndex
from gamemcp._tools import Tool

PORTABLE_NAME = re.compile(r"[a-z][a-z0-9_]{0,43}")


@dataclass(eq=False)
class Entry:
    """A tool as it is served.

    Attributes:
        name: Its full name.
        listed_name: The same, unless clients would reject that.
        live: Only the running game supplies it.
    """

    name: str
    game: Game
    tool: Tool
    live: bool = False
    listed_name: str = ""
    aliases: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        """The description's first sentence."""
        return re.split(r"(?<=[.!?])\s|\n", self.tool.description, maxsplit=1)[0][:200]


class Catalogue:
    """Every tool's names at one moment."""

    def __init__(self, games: list[Game], *, fixed_only: bool = False) -> None:
        self.problems: dict[str, str] = {}
        self.by_name: dict[str, Entry] = {}
        self.by_alias: dict[str, list[Entry]] = {}
        candidates = [entry for game in games for entry in _entries_of(game, fixed_only)]
        # Names are handed out by seniority, so that neither a new plugin nor a running game takes one away.
        for entry in sorted(candidates, key=lambda entry: (entry.live, not _keeps_name(entry))):
            self._claim_name(entry)
        self.entries = [entry for entry in candidates if self.by_name.get(entry.name) is entry]
        for entry in self.entries:
            entry.listed_name = self._portable_name(entry.name)
            self.by_name[entry.listed_name] = entry
        for entry in self.entries:
            self._claim_aliases(entry)

    @cached_property
    def index(self) -> SearchIndex:
        return SearchIndex(self.entries)

    def _claim_name(self, entry: Entry) -> None:
        if (holder := self.by_name.get(entry.name)) is not None:
            wanted, entry.name = entry.name, f"{entry.game.id}_{entry.name}"
            outcome = "is not served" if entry.name in self.by_name else f"is served as {entry.name}"
            self.problems[f"tool {wanted} of {entry.game.id}"] = f"{holder.game.id} has that name, so it {outcome}."
        self.by_name.setdefault(entry.name, entry)

    def _portable_name(self, name: str) -> str:
        if PORTABLE_NAME.fullmatch(name):
            return name
        plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
        plain = plain if plain[:1].isalpha() else f"tool_{plain}"
        if PORTABLE_NAME.fullmatch(plain) and plain not in self.by_name:
            return plain
        return f"{plain[:35]}_{hashlib.sha1(name.encode(errors='replace')).hexdigest()[:8]}"

    def _claim_aliases(self, entry: Entry) -> None:
        local = entry.tool.name
        for alias in dict.fromkeys(
            [local, f"{entry.game.id}_{local}", f"{entry.game.id}.{local}", *entry.tool.aliases]
        ):
            if alias not in self.by_name:
                self.by_alias.setdefault(alias, []).append(entry)
        entry.aliases = [name for name in (entry.listed_name, local, *entry.tool.aliases) if name != entry.name]


def _entries_of(game: Game, fixed_only: bool) -> list[Entry]:
    live = {} if fixed_only else {tool.name: tool for tool in game._live_tools}
    hidden = frozenset() if fixed_only else game._hidden_tools
    entries = []
    for tool in game.tools:
        if tool.name not in hidden:
            entries.append(Entry(_full_name(game, tool, game.keep_names), game, live.pop(tool.name, tool)))
    return entries + [Entry(_full_name(game, tool, False), game, tool, live=True) for tool in live.values()]


def _full_name(game: Game, tool: Tool, keep: bool) -> str:
    return tool.name if keep or tool.keep_name or tool.name.startswith(f"{game.id}_") else f"{game.id}_{tool.name}"


def _keeps_name(entry: Entry) -> bool:
    return entry.game.keep_names or entry.tool.keep_name


class Registry:
    def __init__(self) -> None:
        self.games: Games
        self.listeners: list[Callable[[], None]] = []
        self._catalogue: Catalogue | None = None

    @property
    def catalogue(self) -> Catalogue:
        if self._catalogue is None:
            self._catalogue = Catalogue(self.games.with_core)
        return self._catalogue

    def invalidate(self) -> None:
        self._catalogue = None
        for listener in self.listeners:
            listener()

    async def resolve(self, name: str, game: Game | None = None, *, forward: bool = True) -> Entry:
        """The tool that a name means, within `game` if one is given. Raises ToolError with candidates.

        With `forward`, a game may stand in a tool for a name that it does not list.
        """
        if (entry := self._look_up(name, game)) is not None:
            return entry
        await self.games.refresh()
        owners = [game] if game else [other for other in self.games if _is_prefixed(name, other)]
        await self.games.refresh_tools(owners or self.games)
        if (entry := self._look_up(name, game)) is not None:
            return entry
        for owner in owners if forward else ():
            if (tool := await owner.forward(name)) is not None:
                return Entry(_full_name(owner, tool, False), owner, tool, live=True)
        raise self._not_found(name, game)

    def _look_up(self, name: str, game: Game | None) -> Entry | None:
        catalogue = self.catalogue
        entry = catalogue.by_name.get(name)
        if entry is not None and game in (None, entry.game):
            return entry
        if game is not None:
            matches = [e for e in catalogue.entries if e.game is game and name in (e.tool.name, *e.tool.aliases)]
            matches = matches or [e for e in catalogue.by_alias.get(name, []) if e.game is game]
        else:
            matches = catalogue.by_alias.get(name, [])
        if len(matches) > 1:
            names = [match.name for match in matches]
            message = f"'{name}' could mean {' or '.join(names)}. Call one of those by its full name."
            raise ToolError("ambiguous_tool", message, details={"requested": name, "candidates": names})
        if matches:
            return matches[0]
        return self._look_up(name.replace(".", "_"), game) if "." in name else None

    def _not_found(self, name: str, game: Game | None) -> ToolError:
        name = name[:200]
        entries = [entry for entry in self.catalogue.entries if game in (None, entry.game)]
        found = [entry.name for entry in self.catalogue.index.search(name) if game in (None, entry.game)]
        candidates = list(dict.fromkeys([*nearest(name, [entry.name for entry in entries], 3), *found]))[:5]
        return ToolError(
            "tool_not_found",
            f"There is no tool '{name}'." + (f" Closest: {', '.join(candidates)}." if candidates else ""),
            next_actions=[NextAction("games_tool_names", "Search by what you want to do.", {"query": name})],
            details={"requested": name, "candidates": candidates},
        )


def _is_prefixed(name: str, game: Game) -> bool:
    return name.startswith((f"{game.id}_", f"{game.id}.", f"{game.id}/"))

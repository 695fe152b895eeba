"""Names for tools: which tool a name means, and what each tool is called."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, Self, TypeVar

from gamemcp._base.errors import ToolError
from gamemcp._registry.tools import Tool

PORTABLE_NAME = re.compile(r"[a-z][a-z0-9_]{0,43}")


class LiveTools(Protocol):
    live_tools: tuple[Tool, ...]
    hidden_tools: frozenset[str]


class ToolOwner(Protocol):
    """What the registry needs of a game."""

    id: str
    name: str
    tools: tuple[Tool, ...]
    main_loop: int
    keep_names: bool

    @property
    def wiring(self) -> LiveTools: ...


G = TypeVar("G", bound=ToolOwner)


@dataclass(eq=False)
class Entry(Generic[G]):
    """A tool as it is served.

    Attributes:
        name: Its full name.
        listed_name: The same, unless clients would reject that.
        live: Only the running game supplies it.
    """

    name: str
    game: G
    tool: Tool
    live: bool = False
    listed_name: str = ""
    aliases: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, game: G, tool: Tool, *, live: bool) -> Self:
        keep = tool.keep_name or (game.keep_names and not live) or tool.name.startswith(f"{game.id}_")
        return cls(tool.name if keep else f"{game.id}_{tool.name}", game, tool, live)

    @property
    def summary(self) -> str:
        """The description's first sentence."""
        return re.split(r"(?<=[.!?])\s|\n", self.tool.description, maxsplit=1)[0][:200]

    def definition(self) -> dict[str, Any]:
        """As MCP lists it."""
        return {
            "name": self.listed_name,
            "description": self.tool.description,
            "inputSchema": self.tool.input_schema,
            "annotations": {
                "readOnlyHint": self.tool.read_only,
                "destructiveHint": self.tool.destructive,
                "idempotentHint": self.tool.idempotent,
                "openWorldHint": self.tool.open_world,
            },
        }


class Catalogue(Generic[G]):
    """Every tool's names at one moment.

    Args:
        seniority: When a game's plugin was first seen here, and when it was installed.
    """

    def __init__(self, games: Sequence[G], seniority: Callable[[G], tuple[int, float]], *, fixed_only: bool) -> None:
        self.games = games
        self.problems: dict[str, str] = {}
        self.by_name: dict[str, Entry[G]] = {}
        self.by_alias: dict[str, list[Entry[G]]] = {}

        def precedence(entry: Entry[G]) -> tuple[Any, ...]:
            """Neither a new plugin nor a running game takes a name away. Between equals, a game owns its prefix."""
            first_seen, installed_at = seniority(entry.game)
            return entry.live, first_seen, not entry.name.startswith(f"{entry.game.id}_"), installed_at

        candidates = [entry for game in games for entry in _entries_of(game, fixed_only)]
        for entry in sorted(candidates, key=precedence):
            self._claim_name(entry)
        self.entries = [entry for entry in candidates if self.by_name.get(entry.name) is entry]
        for entry in self.entries:
            entry.listed_name = self._portable_name(entry.name)
            self.by_name[entry.listed_name] = entry
        for entry in self.entries:
            self._claim_aliases(entry)

    def look_up(self, name: str, game: G | None) -> Entry[G] | None:
        """The tool with this name or alias, within `game` if one is given. Raises ToolError if there are several."""
        entry = self.by_name.get(name)
        if entry is not None and game in (None, entry.game):
            return entry
        matches = [e for e in self.entries if e.game is game and name in (e.tool.name, *e.tool.aliases)]
        matches = matches or [e for e in self.by_alias.get(name, []) if game in (None, e.game)]
        if len(matches) > 1:
            names = [match.name for match in matches]
            message = f"'{name}' could mean {' or '.join(names)}. Call one of those by its full name."
            raise ToolError("ambiguous_tool", message, details={"requested": name, "candidates": names})
        if matches:
            return matches[0]
        return self.look_up(name.replace(".", "_"), game) if "." in name else None

    def _claim_name(self, entry: Entry[G]) -> None:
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

    def _claim_aliases(self, entry: Entry[G]) -> None:
        local = entry.tool.name
        for alias in dict.fromkeys(
            [local, f"{entry.game.id}_{local}", f"{entry.game.id}.{local}", *entry.tool.aliases]
        ):
            if alias not in self.by_name:
                self.by_alias.setdefault(alias, []).append(entry)
        entry.aliases = [name for name in (entry.listed_name, local, *entry.tool.aliases) if name != entry.name]


def _entries_of(game: G, fixed_only: bool) -> list[Entry[G]]:
    live = {} if fixed_only else {tool.name: tool for tool in game.wiring.live_tools}
    hidden = frozenset() if fixed_only else game.wiring.hidden_tools
    entries = [Entry.of(game, tool, live=False) for tool in game.tools if tool.name not in hidden]
    for entry in entries:
        entry.tool = live.pop(entry.tool.name, entry.tool)
    return entries + [Entry.of(game, tool, live=True) for tool in live.values()]

"""What a plugin hands over for each game."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from gamemcp._base.errors import NextAction, ToolError
from gamemcp._base.events import EventLog
from gamemcp._base.tasks import TaskOwner, on_event_loop
from gamemcp._capabilities.grants import Capability
from gamemcp._plugins.context import Context
from gamemcp._plugins.host import Host
from gamemcp._plugins.resources import Resource
from gamemcp._registry.tools import Tool
from gamemcp._transport.bridge import Bridge


@dataclass(frozen=True)
class Check:
    """One line of `gamemcp doctor`. A game that is merely not running is a `warn`; broken set-up is a `fail`."""

    name: str
    status: Literal["ok", "warn", "fail"]
    detail: str = ""
    fix: str = ""

    def __post_init__(self) -> None:
        if self.status not in ("ok", "warn", "fail"):
            raise ValueError(f"the status of a check is ok, warn or fail, not {self.status!r}")


class Setup(Protocol):
    """The user, during `gamemcp setup`."""

    def say(self, text: str) -> None:
        """Print plain text."""

    def confirm(self, question: str) -> bool:
        """Ask. `--yes` answers yes; with no terminal the answer is no."""

    def save(self, key: str, value: Any) -> None:
        """Store a setting, such as `chess.port`, in the user's config file."""


class Wiring:
    """What the core and a game share. A plugin uses the methods of `Game` instead."""

    tasks: TaskOwner

    def __init__(self) -> None:
        self.bridges: list[Bridge] = []
        self.live_tools: tuple[Tool, ...] = ()
        self.hidden_tools: frozenset[str] = frozenset()
        self.tools_changed: Callable[[], None] = lambda: None


class Game:
    """A game's tools and capabilities. Use it as it is, or subclass it and override what the game can do.

    Creating one must be cheap: no connection, no heavy import, no process.

    Args:
        id: The game's name in tool names, capabilities and `gameId` arguments.
        name: Its name for people.
        description: One sentence on what an assistant can do with it.
        tools: Its fixed tools, the most useful first: the default listing takes them in this order.
        main_loop: How many of the first tools make up its main loop, which is listed before any game's other tools.
        keep_names: Serve every one of `tools` under its own name, as `keep_name` does for one.
        capabilities: The permissions that its tools require.
        bridge: Its link to the running game.
        aliases: Other values of `gameId` that mean this game, while unambiguous.
        guide: A short Markdown guide for the assistant, served as the resource `game://<id>/guide`.

    Attributes:
        events: Where its console lines and errors go.
        host: Its plugin's settings and folders. Set by the core before `open`.
    """

    host: Host[Any]

    def __init__(
        self,
        id: str,
        *,
        name: str | None = None,
        description: str = "",
        tools: Iterable[Tool] = (),
        main_loop: int = 4,
        keep_names: bool = False,
        capabilities: Iterable[Capability] = (),
        bridge: Bridge | None = None,
        aliases: Iterable[str] = (),
        guide: str = "",
    ) -> None:
        self.id = id
        self.name = name or id
        self.description = description
        self.tools = tuple(tools)
        self.main_loop = main_loop
        self.keep_names = keep_names
        self.capabilities = tuple(capabilities)
        self.aliases = tuple(aliases)
        self.guide = guide
        self.events = EventLog()
        self.wiring = Wiring()
        if bridge is not None:
            self.add_bridge(bridge)

    # Provided by the core.

    def add_bridge(self, bridge: Bridge) -> None:
        """Adopt a bridge: it emits into this game's events and is closed with the game."""
        bridge.game = self
        self.wiring.bridges.append(bridge)

    def set_live_tools(self, tools: Iterable[Tool], *, hide: Iterable[str] = ()) -> None:
        """Replace the tools that the running game supplies. Call it from the event loop, when they have changed.

        One with the name of a fixed tool takes that tool's place. `hide` names fixed tools that the game lacks now.
        """
        checked = tuple(tools)
        for item in checked:
            Tool.check(item)
        self.wiring.live_tools = checked
        self.wiring.hidden_tools = frozenset(hide)
        self.wiring.tools_changed()

    def spawn(self, work: Callable[..., Awaitable[Any]], *args: Any) -> None:
        """Run `work(*args)` in the background until the game is closed. If it raises, `games_status` says so."""
        on_event_loop(lambda: self.wiring.tasks.spawn(work, *args))

    async def request(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Send a request over the game's first bridge."""
        if not self.wiring.bridges:
            raise TypeError(f"the game {self.id} has no bridge")
        return await self.wiring.bridges[0].request(method, params)

    # To override.

    async def open(self) -> None:
        """Called once, before any call. It must return at once: `spawn` whatever takes time."""

    async def resume(self) -> None:
        """Take up work that an earlier run left. Run in the background when a server starts, unless it is read-only."""

    async def close(self) -> None:
        """Called once, with 10 seconds to finish, when the server ends or the game leaves its `GameSource`."""

    def in_use(self) -> bool:
        """Whether the game is set up, or found on this machine. Only such games share the default listing.

        Called once, while the server starts: look at settings and files, and contact nothing.
        """
        return True

    async def starting_point(self, ctx: Context[Any], folder: Path, since: float) -> Sequence[NextAction]:
        """Behind `games_save_scenario`: the calls that bring a fresh game to where this one was at a past moment.

        Args:
            folder: Where to write the files that those calls need. It does not exist yet, and lies beside the
                scenario, so a call names a file in it as `f"{folder.name}/FILE"`.
            since: The `time.time()` just before the first of this game's calls that the scenario keeps.
        """
        return ()

    def summary(self) -> Mapping[str, Any]:
        """More fields for the game's entry in `games_list`."""
        return {}

    def limitations(self) -> Sequence[str]:
        """What this Python or platform keeps the game from doing. `gamemcp install` warns of each."""
        return ()

    async def show(self) -> Mapping[str, Any]:
        """More fields for `games_show`: how the game is configured."""
        return {}

    async def status(self) -> Mapping[str, Any]:
        """The fields of `games_status`, with at least `status`. Say `connected` only if the game answers."""
        if not self.wiring.bridges:
            return {"status": "ready"}
        try:
            await self.wiring.bridges[0].check()
        except ToolError as error:
            return {"status": "disconnected", "detail": error.message}
        return {"status": "connected"}

    async def start(self, ctx: Context[Any]) -> Any:
        """Behind `games_start`.

        An override declares the game's start arguments as further parameters, typed as a tool's are. `games_show`
        lists them, and a caller may spell them in camelCase. `timeout` is in seconds, and extends the call.
        """
        raise self._unsupported("start")

    async def stop(self, ctx: Context[Any]) -> Any:
        """Behind `games_stop`: ask the game to quit."""
        raise self._unsupported("stop")

    async def kill(self, ctx: Context[Any]) -> Any:
        """Behind `games_kill`: end the game by force."""
        raise self._unsupported("kill")

    async def connect(self, ctx: Context[Any]) -> Any:
        """Behind `games_connect`. An override may add `force_takeover`, and `timeout` (else the core applies it)."""
        if not self.wiring.bridges:
            raise self._unsupported("connect")
        await self.wiring.bridges[0].check()
        await self.refresh_tools()
        return {"connected": True}

    async def refresh_tools(self) -> None:
        """Bring the live tools up to date. Called, with 3 seconds to finish, before a search and on an unknown name."""

    async def forward(self, name: str) -> Tool | None:
        """A tool for a name that no game lists, if this game can try it anyway. Called after `refresh_tools`.

        `name` is what the caller gave: with this game's `gameId`, or starting with the id and one of `_./`.
        """
        return None

    async def poll_events(self) -> None:
        """Fetch events that the game does not push. `games_events` calls it about every 50 ms while it waits."""

    @property
    def supports_attention(self) -> bool:
        """Whether `attention` is asked before each call."""
        return False

    async def attention(self) -> Mapping[str, Any] | None:
        """The open attention item, if any. While its `blocking` is true, only tools that read or are exempt run."""
        return None

    async def acknowledge_attention(self, attention_id: str) -> Mapping[str, Any]:
        """Behind `games_ack_attention`: gives `acknowledged` and `currentAttention`."""
        raise self._unsupported("attention")

    async def resources(self) -> Iterable[Resource]:
        """MCP resources that the running game supplies."""
        return ()

    async def setup(self, user: Setup) -> None:
        """Behind `gamemcp setup`: install what the game needs. Raise `ToolError` when it cannot be done."""

    async def doctor(self) -> Sequence[Check]:
        """Behind `gamemcp doctor`: check the game end to end, changing nothing."""
        status = await self.status()
        if status["status"] in ("connected", "ready"):
            return [Check("game", "ok", status["status"])]
        return [Check("game", "warn", status.get("detail", status["status"]), f"Start {self.name}.")]

    def _unsupported(self, action: str) -> ToolError:
        return ToolError(
            f"{action}_unsupported",
            f"The {self.id} plugin has no '{action}'. Ask the user to do it in {self.name} itself.",
            next_actions=[NextAction("games_status", "See what state it is in.", {"gameId": self.id})],
            executed=False,
        )


class GameSource(ABC):
    """A list of games that changes while the server runs, such as the games in a config file."""

    @abstractmethod
    async def refresh(self) -> Sequence[Game]:
        """The games as of now. Called at start-up and before most `games_*` calls, so it must be cheap.

        Return the same object for a game that is still there. One that is no longer returned is closed.
        """

    def report(self) -> Mapping[str, Any]:
        """More top-level fields for `games_list` and `games_status`, such as a config error."""
        return {}

    def problem(self) -> str | None:
        """Why games may be missing now, such as a config file that does not parse. An unknown `gameId` is told this."""
        return None

    def http_token(self) -> str | None:
        """A key that the user chose for HTTP clients elsewhere. `serve --http` takes it if `http_token` is not set."""
        return None

    async def setup(self, user: Setup) -> None:  # noqa: B027
        """Behind `gamemcp setup PLUGIN`, which must work before there is any game."""

    async def doctor(self) -> Sequence[Check]:
        """Checks of the source itself. Each of its games is checked too."""
        return ()

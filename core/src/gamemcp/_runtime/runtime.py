"""Puts the parts together: plugins, settings, games and the dispatcher, without any transport."""

import functools
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from typing import Any

import anyio
from anyio.abc import TaskGroup

from gamemcp._base.errors import config_error, did_you_mean, sole_exception
from gamemcp._base.folders import Folders
from gamemcp._base.logging import masking
from gamemcp._base.long_results import LongResults
from gamemcp._base.results import Result
from gamemcp._base.settings import CoreSettings, Settings, SettingSources
from gamemcp._capabilities.grants import Grants
from gamemcp._capabilities.paths import Paths
from gamemcp._capabilities.secrets import Secrets
from gamemcp._capabilities.written_files import WrittenFiles
from gamemcp._jobs.call import Call
from gamemcp._jobs.jobs import Jobs
from gamemcp._plugins.call_wrappers import CallWrapper
from gamemcp._plugins.game import Game, GameSource
from gamemcp._plugins.games import Games, games_or_source
from gamemcp._plugins.guard import Guard, Returns, anything, one
from gamemcp._plugins.host import Host
from gamemcp._plugins.loading import Plugins
from gamemcp._plugins.search_aids import SearchAids
from gamemcp._plugins.seniority import first_seen
from gamemcp._plugins.served_tools import ServedTool, ServedTools
from gamemcp._plugins.server import Server
from gamemcp._registry.listing import CORE_ID, Listing
from gamemcp._runtime.audit import AuditLog
from gamemcp._runtime.dispatcher import Dispatcher
from gamemcp._runtime.options import Options


class Runtime:
    """Loaded plugins and their games. Make one with `open_runtime`.

    `call`, `game`, `host` and `server` are for programs. The other attributes serve the MCP server and the commands.
    """

    def __init__(self, options: Options, group: TaskGroup) -> None:
        self.options = options
        self.folders = Folders.find(options.home)
        self.config_file = options.config or self.folders.config_file
        self._sources = SettingSources(self.config_file, options.settings, must_exist=options.config is not None)
        self.secrets = Secrets()
        self.secrets.add_variables(os.environ)
        self.settings = self.secrets.add_settings(self._sources.read(CoreSettings))
        users_workspace = self.settings.workspace or self.folders.default_workspace
        self.workspace = options.scratch / "workspace" if options.scratch else users_workspace
        self._read_folders = tuple(dict.fromkeys(filter(None, [self.workspace, options.read_from, users_workspace])))
        self._users_workspace = users_workspace
        self._state = options.scratch / "state" if options.scratch else self.folders.state
        self.grants = Grants(self.folders.grants_file, options.allow)
        self.audit_log = AuditLog(self.folders.audit_file)
        self.guard = Guard()
        self.plugins = Plugins(self.guard)
        games = Games(group, self.guard, self.grants)
        self._seniority: dict[str, tuple[int, float]] = {}
        tools = ServedTools(games, self._seniority.__getitem__, SearchAids(self.guard, self.ask_plugins))
        long_results = LongResults(self.settings.max_result_bytes)
        self.server = Server(games, tools, Jobs(), long_results, self._problems, self._instructions)
        self._hosts: dict[str, Host[Any]] = {}
        self._warnings: list[str] = []
        self.dispatcher: Dispatcher
        self.listing: Listing[Game]

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Result:
        """Call a tool through every gate, with no limit on size. It waits for the call, but for no job it starts."""
        return await self.dispatcher.call(name, arguments, Call("cli"))

    def game(self, game_id: str) -> Game:
        """Raises ToolError if there is no such game."""
        return self.server.games.find(game_id)

    def host(self, plugin_name: str) -> Host[Any]:
        """Raises ToolError if that plugin did not load."""
        if plugin_name not in self._hosts:
            reason = next((plugin.error for plugin in self.plugins.all if plugin.name == plugin_name), "not selected")
            raise config_error(f"The {plugin_name} plugin is not loaded: {reason}")
        return self._hosts[plugin_name]

    async def ask_plugins(self, hook_name: str, returns: Returns) -> dict[str, Any]:
        """The answer to a hook of each working plugin that has one, by the plugin's name."""
        answers = {
            plugin.name: await self.plugins.ask(
                plugin, hook_name, returns, host=self._hosts[plugin.name], server=self.server
            )
            for plugin in self.plugins.working
        }
        return {name: answer for name, answer in answers.items() if answer}

    def capabilities(self) -> dict[str, str]:
        """What each capability allows, by its full name."""
        games = self.server.games.with_core
        return {f"{game.id}.{item.name}": item.description for game in games for item in game.capabilities}

    async def start(self) -> None:
        """`open_runtime` calls this."""
        await self.plugins.load(self.options.only, self.options.plugins)
        # A scenario must find each tool under the name that it has in the user's server.
        record, store = self.folders.state / "plugins.json", self.options.scratch is None
        arrival = first_seen(record, self.plugins.installed, store=store) | {CORE_ID: 0}
        self._seniority |= {plugin.name: (arrival[plugin.name], plugin.installed_at) for plugin in self.plugins.all}
        declared = await self._declared_games()
        self.dispatcher = self._make_dispatcher()
        # An id that two plugins want goes to the earlier, and between equals to the one that is named after it.
        for game, host in sorted(declared, key=lambda pair: (arrival[pair[1].name], pair[0].id != pair[1].name)):
            await self.server.games.add(game, host)
        self._warnings = self._sources.check_rest(self.plugins.installed)
        await self.server.games.refresh()
        for capability in self.options.allow:
            self._check_capability_name(capability)
        await self._choose_listing()

    async def _choose_listing(self) -> None:
        games = self.server.games
        fixed = [game for game in games.with_core if not games.is_from_source(game)]
        for game in fixed:
            asked_for = game.host.name in (self.options.only or ())
            if game.id != CORE_ID and (asked_for or await games.attempt(game, "in_use")):
                games.in_use.append(game)
        entries = self.server.tools.catalogue_of(fixed, fixed_only=True).entries
        candidates: list[ServedTool] = []
        for game in [games.find(CORE_ID), *games.in_use]:
            own = [entry for entry in entries if entry.game is game]
            subject = f"available in the tools of game {game.id} (plugin {game.host.name})"
            candidates += await self.guard.attempt(subject, functools.partial(_available, own), anything) or ()
        self.listing = Listing(self.options.tools, candidates, lambda: self.server.tools.catalogue, self.guard.problems)

    async def _instructions(self, plugin_name: str) -> str:
        plugin = next(plugin for plugin in self.plugins.all if plugin.name == plugin_name)
        offered = {"host": self._hosts[plugin_name], "server": self.server}
        return await self.plugins.ask(plugin, "gamemcp_instructions", one(str, None), **offered) or ""

    async def _declared_games(self) -> list[tuple[Game, Host[Any]]]:
        declared = []
        for plugin in self.plugins.working:
            model = await self.plugins.ask_or_fail(plugin, "gamemcp_settings", _settings_model) or Settings
            if plugin.error is not None:
                continue
            # The user's mistake in a setting stops the server: nothing should run on settings that they did not mean.
            host = self._make_host(plugin.name, self.secrets.add_settings(self._sources.read(model, plugin.name)))
            games = await self.plugins.ask_or_fail(
                plugin, "gamemcp_games", games_or_source, host=host, server=self.server
            )
            if isinstance(games, GameSource):
                self.server.games.add_source(games, host)
            else:
                declared += [(game, host) for game in games or ()]
            if plugin.error is None:
                self._hosts[plugin.name] = host
        return declared

    def _make_host(self, name: str, settings: Settings) -> Host[Any]:
        return Host(
            name=name,
            settings=settings,
            workspace=self.workspace,
            read_folders=self._read_folders,
            state_dir=self._state / name,
            scratch=self.options.scratch is not None,
            lasting_state_dir=self.folders.state / name,
            cache_dir=self.folders.cache / name,
            steam_dir=self.settings.steam_dir,
            read_only=self.options.read_only,
            secrets=self.secrets,
            _grants=self.grants,
        )

    def _make_dispatcher(self) -> Dispatcher:
        own_paths = [self.config_file, *(plugin.code_path for plugin in self.plugins.all if plugin.code_path)]
        read_only = self.options.read_only
        wrappers = [
            CallWrapper(
                f"gamemcp_call in plugin {name}",
                *hook,
                {"host": self._hosts[name], "server": self.server},
                name == CORE_ID,
            )
            for plugin in self.plugins.working
            if (hook := self.plugins.hook(plugin, "gamemcp_call")) and (name := plugin.name)
        ]
        return Dispatcher(
            server=self.server,
            guard=self.guard,
            wrappers=wrappers,
            grants=self.grants,
            paths=Paths(self._read_folders, self._users_workspace, self.folders, own_paths, self.grants, read_only),
            written_files=WrittenFiles(self._state / "written"),
            secrets=self.secrets,
            audit_log=self.audit_log,
            read_only=read_only,
        )

    def _check_capability_name(self, capability: str) -> None:
        known = self.capabilities()
        plugin_name = capability.partition(".")[0]
        # A grant for a plugin that is left out or broken is no reason to withhold the others.
        if capability not in known and not (plugin_name in self.plugins.installed and plugin_name not in self._hosts):
            hint = did_you_mean(capability, known)
            raise config_error(f"There is no capability '{capability}'.{hint} Known: {', '.join(known) or 'none'}.")

    def _problems(self) -> list[dict[str, str]]:
        problems = {f"plugin {plugin.name}": plugin.error for plugin in self.plugins.all if plugin.error}
        problems |= self.guard.problems | self.server.tools.catalogue.problems
        pairs = [*problems.items(), *(("settings", warning) for warning in self._warnings)]
        return [{"subject": subject, "problem": self.secrets.mask(problem)} for subject, problem in pairs]


def _available(entries: list[ServedTool]) -> list[ServedTool]:
    return [entry for entry in entries if entry.tool.available is None or entry.tool.available(entry.game)]


def _settings_model(answer: Any) -> type[Settings]:
    if not (isinstance(answer, type) and issubclass(answer, Settings)):
        raise TypeError(f"expected a subclass of Settings, got {type(answer).__name__}")
    return answer


@asynccontextmanager
async def open_runtime(options: Options | None = None) -> AsyncIterator[Runtime]:
    """Load the plugins, and on leaving close their games and cancel their work.

    Raises:
        ToolError: The options or settings are wrong.
    """
    group = anyio.create_task_group()
    runtime = Runtime(options or Options(), group)
    try:
        with closing(runtime.audit_log), masking(runtime.secrets.mask):
            async with group:
                try:
                    await runtime.start()
                    yield runtime
                finally:
                    with anyio.CancelScope(shield=True):
                        await runtime.server.games.close()
                        await runtime.server.jobs.close()
                    group.cancel_scope.cancel()
    except BaseExceptionGroup as errors:
        error = sole_exception(errors)
        raise error from error.__cause__

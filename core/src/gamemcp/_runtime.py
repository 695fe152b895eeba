"""Puts the parts together: plugins, settings, games and the dispatcher, without any transport."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup

from gamemcp._context import Call
from gamemcp._dispatcher import Dispatcher
from gamemcp._errors import config_error, describe, did_you_mean, sole_exception
from gamemcp._folders import Folders
from gamemcp._game import Game, GameSource
from gamemcp._games import CORE_ID, Games
from gamemcp._grants import Grants
from gamemcp._host import Host
from gamemcp._jobs import Jobs
from gamemcp._listing import Listing
from gamemcp._logging import AuditLog
from gamemcp._plugins import Plugin, Plugins
from gamemcp._registry import Registry
from gamemcp._replies import Replies
from gamemcp._results import Result
from gamemcp._secrets import Secrets
from gamemcp._settings import CoreSettings, Settings, SettingSources
from gamemcp._write_guard import WriteGuard
from gamemcp._written_files import WrittenFiles


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `gamemcp serve`, for use from Python.

    Attributes:
        only: The installed plugins to load. None loads them all.
        tools: What `tools/list` shows.
        allow: Capabilities granted for this run.
        read_only: Refuse every tool that can change something.
        settings: Values by key, as `--set` gives them: `{"chess.port": 4000}`.
        config: A config file to use in place of the user's.
        home: One folder for all config and state, as GAMEMCP_HOME.
        plugins: Modules or objects with hooks, by name, to load without installing them.
    """

    only: Sequence[str] | None = None
    tools: str = "starter"
    allow: Sequence[str] = ()
    read_only: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    config: Path | None = None
    home: Path | None = None
    plugins: Mapping[str, object] = field(default_factory=dict)


class Runtime:
    """Loaded plugins and their games. Make one with `open_runtime`."""

    def __init__(self, options: Options, group: TaskGroup) -> None:
        from gamemcp._builtin import BuiltinPlugin

        self._options = options
        self._group = group
        self._folders = Folders.find(options.home)
        self._config_file = options.config or self._folders.config_file
        self._sources = SettingSources(self._config_file, options.settings, must_exist=options.config is not None)
        self._settings = self._sources.read(CoreSettings)
        self._workspace = self._settings.workspace or self._folders.default_workspace
        self._grants = Grants(self._folders.grants_file, options.allow)
        self._audit = AuditLog(self._folders.audit_file)
        self._secrets = Secrets()
        self._written_files = WrittenFiles(self._folders.state / "written")
        self._jobs = Jobs(group)
        self._replies = Replies(self._settings.max_result_bytes)
        self._registry = Registry()
        self._games = self._registry.games = Games(group, self._registry.invalidate)
        self._dispatcher = Dispatcher(self)
        self._plugins = Plugins(options.only, {CORE_ID: BuiltinPlugin(self), **options.plugins})
        code = [plugin.code_path for plugin in self._plugins.all if plugin.code_path]
        self._write_guard = WriteGuard(
            self._workspace, self._folders, [self._config_file, *code], self._grants, read_only=options.read_only
        )
        self._hosts: dict[str, Host[Any]] = {}
        self._warnings: list[str] = []
        self._listing: Listing

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Result:
        """Call a tool as `gamemcp call` does: through every gate, waiting to the end, with no limit on size."""
        return await self._dispatcher.call(name, arguments, Call("cli"))

    def game(self, game_id: str) -> Game:
        """Raises ToolError if there is no such game."""
        return self._games.find(game_id)

    def host(self, plugin_name: str) -> Host[Any]:
        """Raises ToolError if that plugin did not load."""
        if plugin_name not in self._hosts:
            reason = next((plugin.error for plugin in self._plugins.all if plugin.name == plugin_name), "not selected")
            raise config_error(f"The {plugin_name} plugin is not loaded: {reason}")
        return self._hosts[plugin_name]

    async def _start(self) -> None:
        for plugin in self._plugins.working:
            await self._start_plugin(plugin)
        self._warnings = self._sources.check_rest(self._plugins.installed)
        await self._games.refresh()
        for capability in self._options.allow:
            self._check_capability_name(capability)
        self._listing = Listing(self._registry, self._options.tools)

    async def _start_plugin(self, plugin: Plugin) -> None:
        try:
            model = self._plugins.call(plugin, "gamemcp_settings") or Settings
        except Exception as error:
            plugin.fail(error)
            return
        # The user's mistake in a setting stops the server: nothing should run on settings that they did not mean.
        host = Host(plugin.name, self._sources.read(model, plugin.name), self)
        try:
            games = self._plugins.call(plugin, "gamemcp_games", host=host) or ()
            if isinstance(games, GameSource):
                self._games.add_source(games, host)
            else:
                for game in list(games):
                    await self._games.add(game, host)
        except Exception as error:
            plugin.fail(error)
        else:
            self._hosts[plugin.name] = host

    def _ask_plugins(self, hook_name: str) -> list[Any]:
        """Each working plugin's answer to a hook that takes its host."""
        answers = []
        for plugin in self._plugins.working:
            try:
                answer = self._plugins.call(plugin, hook_name, host=self._hosts[plugin.name])
                answers += [answer] if isinstance(answer, str) else list(answer or ())
            except Exception as error:
                self._games.problems[f"{hook_name} of {plugin.name}"] = describe(error)
        return answers

    def _capabilities(self) -> dict[str, str]:
        return {
            f"{game.id}.{item.name}": item.description for game in self._games.with_core for item in game.capabilities
        }

    def _check_capability_name(self, capability: str) -> None:
        known = self._capabilities()
        plugin_name = capability.partition(".")[0]
        # A grant for a plugin that is left out or broken is no reason to withhold the others.
        if capability not in known and not (plugin_name in self._plugins.installed and plugin_name not in self._hosts):
            hint = did_you_mean(capability, known)
            raise config_error(f"There is no capability '{capability}'.{hint} Known: {', '.join(known) or 'none'}.")

    def _problems(self) -> list[dict[str, str]]:
        """Everything that is wrong with the server itself."""
        problems = {f"plugin {plugin.name}": plugin.error for plugin in self._plugins.all if plugin.error}
        problems |= self._games.problems | self._registry.catalogue.problems
        found = [{"subject": subject, "problem": problem} for subject, problem in problems.items()]
        return found + [{"subject": "settings", "problem": warning} for warning in self._warnings]


@asynccontextmanager
async def open_runtime(options: Options | None = None) -> AsyncIterator[Runtime]:
    """Load the plugins, and on leaving close their games and cancel their work.

    Raises:
        ToolError: The options or settings are wrong.
    """
    runtime = None
    try:
        async with anyio.create_task_group() as group:
            runtime = Runtime(options or Options(), group)
            try:
                await runtime._start()
                yield runtime
            finally:
                with anyio.CancelScope(shield=True):
                    await runtime._games.close()
                group.cancel_scope.cancel()
    except BaseExceptionGroup as errors:
        error = sole_exception(errors)
        raise error from error.__cause__
    finally:
        if runtime is not None:
            runtime._audit.close()

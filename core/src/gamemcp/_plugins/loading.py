"""Finds and loads plugins, each on its own, so that a broken one costs only itself."""

import functools
import importlib.metadata
import math
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pluggy

from gamemcp._base.errors import ToolError, config_error, describe, did_you_mean
from gamemcp._plugins.guard import Guard, Returns, anything
from gamemcp._plugins.hooks import Hooks
from gamemcp._registry.listing import CORE_ID

ENTRY_POINT_GROUP = "gamemcp"
# A first import compiles the source, while a virus scanner reads every file.
LOAD_SECONDS = 20.0
_BUILT_IN = importlib.metadata.EntryPoint(CORE_ID, "gamemcp._builtin", ENTRY_POINT_GROUP)


@dataclass
class Plugin:
    name: str
    entry_point: importlib.metadata.EntryPoint | None = None
    code_path: Path | None = None
    installed_at: float = math.inf
    error: str | None = None
    traceback: str | None = None

    def as_json(self) -> dict[str, Any]:
        distribution = self.entry_point.dist if self.entry_point else None
        return {
            "name": self.name,
            "distribution": distribution.name if distribution else None,
            "version": distribution.version if distribution else None,
            "error": self.error,
            "traceback": self.traceback,
        }


class Plugins:
    """One pluggy manager for each server, so that nothing is shared between servers in one process."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._manager = pluggy.PluginManager("gamemcp")
        self._manager.add_hookspecs(Hooks)
        self.all: list[Plugin] = []
        self.installed: list[str] = []

    @property
    def working(self) -> list[Plugin]:
        return [plugin for plugin in self.all if plugin.error is None]

    async def load(self, only: Iterable[str] | None, extra: Mapping[str, object]) -> None:
        """Import the plugins, the built-in one first.

        Args:
            only: The installed plugins to load. None loads them all.
            extra: Modules or objects with hooks, by name, to load too. One replaces an installed plugin of its name.
        """
        entry_points = sorted(importlib.metadata.entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name)
        self.installed = [CORE_ID, *extra, *(point.name for point in entry_points)]
        wanted = set(self.installed if only is None else only)
        for name in sorted(wanted - set(self.installed)):
            others = ", ".join(point.name for point in entry_points) or "none"
            raise config_error(
                f"No plugin '{name}' is installed.{did_you_mean(name, self.installed)} Installed: {others}."
            )
        await self._import(Plugin(CORE_ID, _BUILT_IN))
        for name, hooks in extra.items():
            self._register(Plugin(name), hooks)
        for point in entry_points:
            if point.name in wanted and point.name not in extra:
                await self._import(Plugin(point.name, point))

    def hook(self, plugin: Plugin, name: str) -> tuple[Callable[..., Any], tuple[str, ...]] | None:
        """A plugin's function for a hook and the parameters that it takes, if it has one."""
        found = (impl for impl in getattr(self._manager.hook, name).get_hookimpls() if impl.plugin_name == plugin.name)
        return next(((impl.function, impl.argnames) for impl in found), None)

    async def ask(self, plugin: Plugin, name: str, returns: Returns, **offered: Any) -> Any:
        """A plugin's answer to a hook. None if it has none, or if it fails, which is noted."""
        work = self._bound(plugin, name, offered)
        return work and await self._guard.attempt(f"{name} in plugin {plugin.name}", work, returns)

    async def ask_or_fail(self, plugin: Plugin, name: str, returns: Returns, **offered: Any) -> Any:
        """The same for a hook that the plugin cannot do without: if it fails, the plugin has not loaded."""
        work = self._bound(plugin, name, offered)
        return work and await self._essential(plugin, name, work, returns)

    def _bound(self, plugin: Plugin, name: str, offered: Mapping[str, Any]) -> Callable[[], Any] | None:
        if plugin.error is not None or (hook := self.hook(plugin, name)) is None:
            return None
        return functools.partial(hook[0], *(offered[parameter] for parameter in hook[1]))

    async def _essential(self, plugin: Plugin, step: str, work: Callable[[], Any], returns: Returns) -> Any:
        subject = f"{step} in plugin {plugin.name}"
        try:
            return await self._guard.call(subject, work, returns, LOAD_SECONDS)
        except ToolError as error:
            noted = self._guard.problems.pop(subject, error.message)
            plugin.error = noted if error.__cause__ else f"{step}: {noted}"
            plugin.traceback = "".join(traceback.format_exception(error.__cause__ or error))
            return None

    async def _import(self, plugin: Plugin) -> None:
        assert plugin.entry_point is not None
        self._register(plugin, await self._essential(plugin, "import", plugin.entry_point.load, anything))

    def _register(self, plugin: Plugin, hooks: object) -> None:
        self.all.append(plugin)
        if plugin.error is not None:
            return
        try:
            if source := getattr(hooks, "__file__", None):
                plugin.code_path = Path(source).parent if getattr(hooks, "__package__", None) else Path(source)
                plugin.installed_at = Path(source).stat().st_ctime
            hash(hooks)  # pluggy would accept an unhashable plugin, and then fail on every other plugin's hooks.
            try:
                self._manager.register(hooks, plugin.name)
                self._manager.check_pending()
            except pluggy.PluginValidationError:
                self._manager.unregister(hooks)
                raise
        except Exception as error:
            plugin.error, plugin.traceback = describe(error), "".join(traceback.format_exception(error))

"""Finds and loads plugins, each on its own, so that a broken one costs only itself."""

import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import importlib_metadata
import pluggy

from gamemcp._errors import config_error, describe, did_you_mean
from gamemcp._hooks import Hooks

ENTRY_POINT_GROUP = "gamemcp"


@dataclass
class Plugin:
    name: str
    entry_point: importlib_metadata.EntryPoint | None = None
    code_path: Path | None = None
    error: str | None = None
    traceback: str | None = None

    def fail(self, error: BaseException) -> None:
        self.error = describe(error)
        self.traceback = "".join(traceback.format_exception(error))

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
    """One pluggy manager for each server, so that nothing is shared between servers in one process.

    Args:
        only: The installed plugins to load. None loads them all.
        extra: Modules or objects with hooks, by name, to load as well. One replaces an installed plugin of its name.
    """

    def __init__(self, only: Iterable[str] | None = None, extra: Mapping[str, object] | None = None) -> None:
        self._manager = pluggy.PluginManager("gamemcp")
        self._manager.add_hookspecs(Hooks)
        self.all: list[Plugin] = []
        extra = extra or {}
        entry_points = sorted(importlib_metadata.entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name)
        self.installed = [*extra, *(point.name for point in entry_points)]
        wanted = set(self.installed if only is None else only)
        for name in sorted(wanted - set(self.installed)):
            others = ", ".join(point.name for point in entry_points) or "none"
            raise config_error(
                f"No plugin '{name}' is installed.{did_you_mean(name, self.installed)} Installed: {others}."
            )
        for name, hooks in extra.items():
            self._load(Plugin(name), hooks)
        for point in entry_points:
            if point.name in wanted and point.name not in extra:
                self._load(Plugin(point.name, point))

    @property
    def working(self) -> list[Plugin]:
        return [plugin for plugin in self.all if plugin.error is None]

    def call(self, plugin: Plugin, hook_name: str, **arguments: Any) -> Any:
        """One plugin's answer to a hook, or None if it does not implement it. Raises what the hook raises."""
        own = self._manager.get_plugin(plugin.name)
        others = [other for other in self._manager.get_plugins() if other is not own]
        answers = self._manager.subset_hook_caller(hook_name, others)(**arguments)
        return answers[0] if answers else None

    def _load(self, plugin: Plugin, hooks: Any = None) -> None:
        self.all.append(plugin)
        try:
            if plugin.entry_point is not None:
                hooks = plugin.entry_point.load()
            if source := getattr(hooks, "__file__", None):
                plugin.code_path = Path(source).parent if getattr(hooks, "__package__", None) else Path(source)
            hash(hooks)  # pluggy would accept an unhashable plugin, and then fail on every other plugin's hooks.
            try:
                self._manager.register(hooks, plugin.name)
                self._manager.check_pending()
            except pluggy.PluginValidationError:
                self._manager.unregister(hooks)
                raise
        except (Exception, SystemExit) as error:
            plugin.fail(error)

"""What the core gives a plugin."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import anyio
import anyio.to_thread

from gamemcp._logging import get_logger
from gamemcp._secrets import Secrets
from gamemcp._settings import Settings

if TYPE_CHECKING:
    from gamemcp._runtime import Runtime

S_co = TypeVar("S_co", bound=Settings, covariant=True)
T = TypeVar("T")

THREADS_PER_PLUGIN = 8


class Host(Generic[S_co]):
    """A plugin's settings, folders and log. No folder is created until someone writes to it.

    Attributes:
        name: The plugin's entry-point name.
        settings: An instance of the model that `gamemcp_settings` returned.
        workspace: The folder for what the user's assistant makes. Writing there needs no grant.
        read_folders: Where a relative path is looked for, in order. The first is the workspace. `gamemcp run` adds
            the scenario's folder and the user's own workspace.
        secrets: The values that the core hides in results, events and logs. `SecretStr` settings are there already.
        state_dir: The plugin's own folder, for what it must remember between runs.
        cache_dir: The plugin's own folder, for what can be made or fetched again.
        steam_dir: The user's `steam_dir` setting, to pass to `gamemcp.steam`.
        read_only: Whether the server runs with `--read-only`.
    """

    def __init__(self, name: str, settings: S_co, runtime: Runtime) -> None:
        self.name = name
        self.settings = settings
        self.workspace: Path = runtime._workspace
        self.read_folders: tuple[Path, ...] = (self.workspace,)
        self.secrets: Secrets = runtime._secrets
        self.state_dir: Path = runtime._folders.state / name
        self.cache_dir: Path = runtime._folders.cache / name
        self.steam_dir: Path | None = runtime._settings.steam_dir
        self.read_only: bool = runtime._options.read_only
        self._runtime = runtime
        self._threads = anyio.CapacityLimiter(THREADS_PER_PLUGIN)

    @cached_property
    def log(self) -> Any:
        """A structlog logger that writes to stderr."""
        return get_logger().bind(plugin=self.name)

    def allowed(self, capability: str) -> bool:
        """Whether a capability, by its full name, is granted right now."""
        return self._runtime._grants.allows(capability)

    async def in_thread(self, function: Callable[..., T], *args: Any) -> T:
        """Run blocking work in one of the plugin's 8 threads. If the call is cancelled, the work runs on unwatched."""
        return await anyio.to_thread.run_sync(function, *args, limiter=self._threads, abandon_on_cancel=True)

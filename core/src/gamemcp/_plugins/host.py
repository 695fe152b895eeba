"""What the core gives a plugin."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import anyio
import anyio.to_thread

from gamemcp._base.logging import get_logger
from gamemcp._base.settings import Settings
from gamemcp._capabilities.grants import Grants
from gamemcp._capabilities.secrets import Secrets

S_co = TypeVar("S_co", bound=Settings, covariant=True)
T = TypeVar("T")

THREADS_PER_PLUGIN = 8


@dataclass(frozen=True, eq=False, kw_only=True)
class Host(Generic[S_co]):
    """A plugin's settings, folders and log. No folder is created until someone writes to it.

    Attributes:
        name: The plugin's entry-point name.
        settings: An instance of the model that `gamemcp_settings` returned.
        workspace: The folder for what the user's assistant makes. Writing there needs no grant.
        read_folders: Where a relative path is looked for, in order. The first is the workspace. `gamemcp run` adds
            the scenario's folder and the user's own workspace.
        state_dir: The plugin's own folder, for what it must remember between runs.
        scratch: Whether `workspace` and `state_dir` are throwaway folders, as they are under `gamemcp run`.
        lasting_state_dir: `state_dir`, but never a throwaway one: for running games, and backups of the user's work.
        cache_dir: The plugin's own folder, for what can be made or fetched again.
        steam_dir: The user's `steam_dir` setting, to pass to `gamemcp.steam`.
        read_only: Whether the server runs with `--read-only`.
        secrets: The values that the core hides in results, events and logs. `SecretStr` settings are there already.
    """

    name: str
    settings: S_co
    workspace: Path
    read_folders: tuple[Path, ...]
    state_dir: Path
    scratch: bool
    lasting_state_dir: Path
    cache_dir: Path
    steam_dir: Path | None
    read_only: bool
    secrets: Secrets
    _grants: Grants
    _threads: anyio.CapacityLimiter = field(default_factory=lambda: anyio.CapacityLimiter(THREADS_PER_PLUGIN))

    @cached_property
    def log(self) -> Any:
        """A structlog logger that writes to stderr."""
        return get_logger().bind(plugin=self.name)

    def allowed(self, capability: str) -> bool:
        """Whether a capability, by its full name, is granted right now."""
        return self._grants.allows(capability)

    async def in_thread(self, function: Callable[..., T], *args: Any) -> T:
        """Run blocking work in one of the plugin's 8 threads. If the call is cancelled, the work runs on unwatched."""
        return await anyio.to_thread.run_sync(function, *args, limiter=self._threads, abandon_on_cancel=True)

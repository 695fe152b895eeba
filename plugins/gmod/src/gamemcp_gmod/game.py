"""Garry's Mod as the core sees it."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import anyio

from gamemcp import Capability, Check, Context, Setup, Tool, ToolError
from gamemcp_gmod import author_tools, host_tools, texts
from gamemcp_gmod.bridge import RealmBridge
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.definitions import REALMS
from gamemcp_gmod.install import locate
from gamemcp_gmod.launch_arguments import LaunchArguments
from gamemcp_gmod.lua_errors import gmod_errors
from gamemcp_gmod.realm_tools import fixed_tools, manifest_changes
from gamemcp_gmod.settings import GmodSettings

_MAIN_LOOP = ("host_status", "gmod_reload", "gmod_errors", "lua_run_sv", "lua_run_cl", "screenshot_cl", "host_launch")
_NEXT_MOST_USEFUL = (
    *("game_state_sv", "entity_find_sv", "engine_log", "gmod_lookup", "gmod_check_names", "entity_create_sv"),
    *("entity_state_sv", "player_state_sv", "player_set_sv", "player_walk_cl", "player_trace_sv", "entity_remove_sv"),
    *("host_changelevel", "host_close", "gmod_panels_cl", "gmod_panel_input_cl", "gmod_run_tests_sv"),
    *("entity_set_sv", "console_cmd_sv", "debug_hooks_sv", "gmod_trace_net_sv", "reload_file_sv", "reload_file_cl"),
)
_QUIET_REALM_RETRY_SECONDS = 5


class Gmod(Connection):
    """The game with its tools, and what the core's own tools ask of it."""

    def __init__(self, settings: GmodSettings) -> None:
        super().__init__(
            settings,
            name="Garry's Mod",
            description="Run Lua, read errors, inspect and change entities and players, and take screenshots.",
            tools=_most_useful_first([*host_tools.TOOLS, *author_tools.TOOLS, gmod_errors, *fixed_tools()]),
            main_loop=len(_MAIN_LOOP),
            keep_names=True,
            capabilities=[
                Capability("unsafe", texts.UNSAFE, offer=False),
                Capability("close_any", texts.CLOSE_ANY, offer=False),
            ],
            aliases=["garrysmod"],
            guide=texts.GUIDE,
        )
        self._applied: list[Any] = [None, None]
        self._poll_again_at = dict.fromkeys(REALMS, 0.0)

    def in_use(self) -> bool:
        if self.host.settings.game_dir is not None:
            return True
        try:
            locate(None, self.host.steam_dir)
        except ToolError:
            return False
        return True

    def apply_manifests(self) -> None:
        manifests = [bridge.manifest() for bridge in self.realms.values()]
        functions = [manifest.get("functions") for manifest in manifests]
        changed, self._applied = functions != self._applied, functions
        if changed:
            changes = [manifest_changes(realm, manifest) for realm, manifest in zip(REALMS, manifests, strict=True)]
            live = [tool for tools, _ in changes for tool in tools]
            self.set_live_tools(live, hide=[name for _, lacking in changes for name in lacking])

    async def refresh_tools(self) -> None:
        with contextlib.suppress(ToolError):
            await self.find_install()
            self.apply_manifests()

    async def open(self) -> None:
        self.spawn(self._follow_manifests)

    async def _follow_manifests(self) -> None:
        """A tool file that is saved changes the tool list without any call being made."""
        await self.refresh_tools()
        while True:
            await anyio.sleep(1)
            if self._install is not None:
                self.apply_manifests()

    async def poll_events(self) -> None:
        async def poll(bridge: RealmBridge) -> None:
            try:
                await bridge.ping()
            except ToolError:
                self._poll_again_at[bridge.realm] = anyio.current_time() + _QUIET_REALM_RETRY_SECONDS

        async with anyio.create_task_group() as tasks:
            for realm, bridge in self.realms.items():
                if bridge.state == "connected" or anyio.current_time() >= self._poll_again_at[realm]:
                    tasks.start_soon(poll, bridge)

    async def status(self) -> Mapping[str, Any]:
        from gamemcp_gmod.status import summary

        return await summary(self)

    async def start(self, ctx: Context[Any], timeout: float = 180) -> Any:
        from gamemcp_gmod.launching import launch

        return await launch(ctx, LaunchArguments(wait_timeout_seconds=timeout))

    async def stop(self, ctx: Context[Any]) -> Any:
        from gamemcp_gmod.closing import close

        return await close(ctx, graceful_seconds=30, may_kill=False)

    async def kill(self, ctx: Context[Any]) -> Any:
        from gamemcp_gmod.closing import close

        return await close(ctx, graceful_seconds=None, may_kill=True)

    async def setup(self, user: Setup) -> None:
        from gamemcp_gmod.setup import set_up

        set_up(await self.find_install(), user)

    async def doctor(self) -> Sequence[Check]:
        from gamemcp_gmod.setup import examine

        return await examine(self)


def _most_useful_first(tools: list[Tool]) -> list[Tool]:
    ranks = {name: rank for rank, name in enumerate((*_MAIN_LOOP, *_NEXT_MOST_USEFUL))}
    return sorted(tools, key=lambda tool: ranks.get(tool.name, len(ranks)))

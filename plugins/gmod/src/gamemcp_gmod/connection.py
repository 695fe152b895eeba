"""The part of the game that its tools use: where it is installed, and the links to its realms."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import anyio

from gamemcp import Game, Host
from gamemcp_gmod.bridge import RealmBridge
from gamemcp_gmod.definitions import REALMS, Realm
from gamemcp_gmod.definitions.model import DEFAULT_TIMEOUT
from gamemcp_gmod.install import Install, locate
from gamemcp_gmod.results import checked
from gamemcp_gmod.settings import GmodSettings

# For a call and its answer to cross the network to a player and back.
RELAY_SECONDS = 30


class Connection(Game):
    """One install of the game, and the links to its two realms.

    Attributes:
        realms: The bridge to each realm.
        launching: Held from the check that the game is not running until it has been started.
        last_launch_args: The command line of this server's latest launch.
    """

    host: Host[GmodSettings]

    def __init__(self, settings: GmodSettings, **options: Any) -> None:
        super().__init__("gmod", **options)
        session = RealmBridge.new_session()
        self.realms = {realm: RealmBridge(self, realm, session, settings.ping_timeout) for realm in REALMS}
        for bridge in self.realms.values():
            self.add_bridge(bridge)
        self.launching = anyio.Lock()
        self.last_launch_args: list[str] | None = None
        self._install: Install | None = None

    @property
    def install(self) -> Install:
        """Known once `find_install` has returned."""
        assert self._install is not None
        return self._install

    async def find_install(self) -> Install:
        if self._install is None:
            settings = self.host.settings
            self._install = await self.host.in_thread(locate, settings.game_dir, self.host.steam_dir, settings.program)
        return self._install

    def is_dedicated(self) -> bool:
        server = self.realms["server"].manifest()
        return bool(server["dedicated"]) if "dedicated" in server else self.install.dedicated

    async def call(
        self,
        realm: Realm,
        function_id: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        player: str | None = None,
        sources: Sequence[str] = (),
        timeout: float | None = DEFAULT_TIMEOUT,
    ) -> dict[str, Any]:
        """Run one of the addon's functions, and raise if it fails. With `timeout` None, the call's deadline holds.

        The client is `player`'s, or else the host's. A dedicated server has none, so there it is that of the one
        player who has opted in. Such a guest is sent the server's copies of the Lua files in `sources`.
        """
        await self.find_install()
        if realm == "server" or not (player or self.is_dedicated()):
            return checked(await self.realms[realm].call(function_id, arguments, timeout=timeout))
        seconds = min((timeout or math.inf) + RELAY_SECONDS, anyio.current_effective_deadline() - anyio.current_time())
        request: dict[str, Any] = {
            "function_id": function_id,
            "args": arguments or {},
            "player": player,
            "sources": list(sources),
        }
        # The server gives up first, since it can say which player did not answer.
        request["seconds"] = max(0, min(seconds, 3600) - 1)
        return checked(await self.realms["server"].call("_relay", request, timeout=seconds))

    def apply_manifests(self) -> None:
        """Called whenever the game's list of tools may have changed."""

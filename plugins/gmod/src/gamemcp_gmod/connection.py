"""The part of the game that its tools use: where it is installed, and the links to its realms."""

from typing import Any

import anyio

from gamemcp import Game, Host
from gamemcp_gmod.bridge import RealmBridge
from gamemcp_gmod.definitions import REALMS
from gamemcp_gmod.install import Install, locate
from gamemcp_gmod.settings import GmodSettings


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
            self._install = await self.host.in_thread(locate, self.host.settings.game_dir, self.host.steam_dir)
        return self._install

    def is_dedicated(self) -> bool:
        server = self.realms["server"].manifest()
        return bool(server["dedicated"]) if "dedicated" in server else self.install.dedicated

    def apply_manifests(self) -> None:
        """Called whenever the game's list of tools may have changed."""

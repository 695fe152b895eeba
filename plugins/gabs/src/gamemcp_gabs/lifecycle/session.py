"""What this server holds for one game."""

import os

import anyio
import psutil

from gamemcp import Game, ToolError
from gamemcp.processes import Launch, Process
from gamemcp_gabs.config.file import ConfigFile
from gamemcp_gabs.config.model import Config, Entry
from gamemcp_gabs.launch.hiding import LaunchSecrets
from gamemcp_gabs.launch.plan import context_of
from gamemcp_gabs.lifecycle.survey import Survey, launch_of, survey
from gamemcp_gabs.protocol.bridge import GabpBridge
from gamemcp_gabs.protocol.connection import Connection
from gamemcp_gabs.protocol.mirror import CallTool, Mirror
from gamemcp_gabs.settings import Folders
from gamemcp_gabs.state.ownership import Ownership
from gamemcp_gabs.state.records import Claim, Context, Exit, Owner, new_id
from gamemcp_gabs.state.store import Store
from gamemcp_gabs.state.track_record import TrackRecord


class Session:
    """The claim on disk is the truth between servers. This is only what cannot be on disk, and the parts that use it.

    Args:
        call_tool: What the game's mirrored tools do.

    Attributes:
        launches: The latest launch that this server made, by launch id.
        launch_secrets: What to hide for the latest launch that this server has dealt with.
        operations: The ids of the operations that this server is carrying out.
        reconciling: Held while the claim is compared with the evidence.
        prepared: The latest connection for which the launch was recorded and the tools were fetched.
        ended_launch: The latest launch whose end has been announced.
        latest_exit: How that one ended, in case the disk was too full to say.
    """

    def __init__(self, game: Game, folders: Folders, config_file: ConfigFile, call_tool: CallTool) -> None:
        self.game = game
        self.id = game.id
        self.host = game.host
        self.folders = folders
        self.config_file = config_file
        self.me = Owner(process=Process(os.getpid(), psutil.Process().create_time()), instance=new_id())
        self.store = Store(game.host, game.id, folders)
        self.track_record = TrackRecord(self.store)
        self.ownership = Ownership(self.store, self.me, lambda: self.config.lease_seconds)
        self.launches: dict[str, Launch] = {}
        self.launch_secrets: LaunchSecrets | None = None
        self.operations: set[str] = set()
        self.reconciling = anyio.Lock(fast_acquire=True)
        self.prepared: Connection | None = None
        self.ended_launch: str | None = None
        self.latest_exit: Exit | None = None
        self.bridge = GabpBridge(lambda: self.entry)
        self.mirror = Mirror(game, self.bridge, lambda: self.config, call_tool)
        game.add_bridge(self.bridge)

    @property
    def is_linked(self) -> bool:
        """Connected, with the launch recorded and the tools fetched."""
        return (
            self.bridge.state == "connected" and self.prepared is not None and self.bridge.connection is self.prepared
        )

    @property
    def config(self) -> Config:
        return self.config_file.config

    @property
    def entry(self) -> Entry | None:
        return self.config.games.get(self.id)

    def launch_of(self, claim: Claim) -> Launch | None:
        """For its exit code, so None where that would be only a URL opener's."""
        return None if claim.opens_url else self.launches.get(claim.launch_id) or launch_of(claim)

    def secrets_of(self, claim: Claim) -> LaunchSecrets:
        known = self.launch_secrets
        if known is None or claim.sent is None or known.sent != claim.sent:
            known = LaunchSecrets(claim, self.host.secrets)
            self.launch_secrets = known if claim.sent else self.launch_secrets
        return known

    async def survey(self, claim: Claim) -> Survey:
        return await self.host.in_thread(survey, claim, self.entry, self.host.steam_dir)

    def context(self, profile: str | None) -> Context | None:
        """The profile's context in the current config, or the default profile's if there is no such profile."""
        if self.entry is None:
            return None
        return context_of(self.id, self.entry, profile if profile in self.entry.profiles else None)

    def with_track_record(self, error: ToolError, profile: str | None = None) -> ToolError:
        """Add what the config has achieved: for `profile`, or else for the running launch."""
        if "trackRecord" not in error.details:
            claim = None if profile else self.store.readable_claim()
            if context := (claim and claim.context) or self.context(profile):
                error.details["trackRecord"] = self.track_record.summary(context)
        return error

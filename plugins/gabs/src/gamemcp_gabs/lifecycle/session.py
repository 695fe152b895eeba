"""What this server holds for one game."""

import os
import subprocess

import anyio
import psutil

from gamemcp import Game, ToolError
from gamemcp.processes import Process
from gamemcp_gabs.config.file import ConfigFile
from gamemcp_gabs.config.model import Config, Entry
from gamemcp_gabs.launch.plan import context_of
from gamemcp_gabs.protocol.bridge import GabpBridge
from gamemcp_gabs.protocol.connection import Connection
from gamemcp_gabs.protocol.mirror import CallTool, Mirror
from gamemcp_gabs.settings import Folders
from gamemcp_gabs.state.ownership import Ownership
from gamemcp_gabs.state.records import Context, Exit, Owner, new_id
from gamemcp_gabs.state.store import Store
from gamemcp_gabs.state.track_record import TrackRecord


class Session:
    """The claim on disk is the truth between servers. This is only what cannot be on disk, and the parts that use it.

    Args:
        call_tool: What the game's mirrored tools do.

    Attributes:
        children: The process of our latest launch, by launch id.
        input_texts: What to hide in the output of our latest launch, by launch id.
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
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.input_texts: dict[str, set[str]] = {}
        self.operations: set[str] = set()
        self.reconciling = anyio.Lock(fast_acquire=True)
        self.prepared: Connection | None = None
        self.ended_launch: str | None = None
        self.latest_exit: Exit | None = None
        self.bridge = GabpBridge(lambda: self.entry.event_channels if self.entry else None)
        self.mirror = Mirror(self.bridge, lambda: self.config, call_tool)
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

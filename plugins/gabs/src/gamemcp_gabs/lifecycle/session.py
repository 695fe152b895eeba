"""What this server holds for one game."""

from __future__ import annotations

import os
import subprocess
from typing import TYPE_CHECKING

import anyio
import psutil

from gamemcp import ToolError
from gamemcp.processes import Process
from gamemcp_gabs.config.model import Config, Entry
from gamemcp_gabs.launch.plan import context_of
from gamemcp_gabs.lifecycle.link import Link
from gamemcp_gabs.lifecycle.watcher import Watcher
from gamemcp_gabs.protocol.bridge import GabpBridge
from gamemcp_gabs.protocol.mirror import Mirror
from gamemcp_gabs.state.ownership import Ownership
from gamemcp_gabs.state.records import Context, Owner, new_id
from gamemcp_gabs.state.store import Store
from gamemcp_gabs.state.track_record import TrackRecord

if TYPE_CHECKING:
    from gamemcp_gabs.game import ConfiguredGame


class Session:
    """The claim on disk is the truth between servers. This is only what cannot be on disk, and the parts that use it.

    Attributes:
        children: The process of our latest launch, by launch id.
        input_texts: What to hide in the output of our latest launch, by launch id.
        operations: The ids of the operations that this server is carrying out.
        reconciling: Held while the claim is compared with the evidence.
    """

    def __init__(self, game: ConfiguredGame) -> None:
        self.game = game
        self.id = game.id
        self.host = game.host
        self.me = Owner(process=Process(os.getpid(), psutil.Process().create_time()), instance=new_id())
        self.store = Store(game.host, game.id, game.folders)
        self.track_record = TrackRecord(self.store)
        self.ownership = Ownership(self.store, self.me, lambda: self.config.lease_seconds)
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.input_texts: dict[str, set[str]] = {}
        self.operations: set[str] = set()
        self.reconciling = anyio.Lock(fast_acquire=True)
        self.watcher = Watcher(self)
        self.bridge = GabpBridge(lambda: self.entry.event_channels if self.entry else None, self.watcher.link_ended)
        self.link = Link(self)
        self.mirror = Mirror(self)
        game.add_bridge(self.bridge)

    @property
    def config(self) -> Config:
        return self.game.config_file.config

    @property
    def entry(self) -> Entry | None:
        return self.game.entry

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

"""What commands work on."""

import contextlib
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from gamemcp_bevy.requirements import has_display
from gamemcp_bevy.settings import EngineConfig
from gamemcp_bevy.view.view import View
from gamemcp_bevy.world import World
from gamemcp_bevy.world.journal import JOURNAL_FILE, open_world, other_journals

T = TypeVar("T")

_JOURNALS_ALWAYS_KEPT = 20
_KEEP_SECONDS = 30 * 24 * 3600


class Engine:
    """The live world and its view.

    Attributes:
        emit: Sends an event (kind, text) that rides on the next result. Usable from any thread.
        is_restart: Whether this server's world was edited before this process started.
    """

    def __init__(self, config: EngineConfig, emit: Callable[[str, str], None]) -> None:
        self.config = config
        self.emit = emit
        self.is_restart = (config.folder / JOURNAL_FILE).exists()
        self.world = open_world(config.folder)
        self.view = View(self.world, windowed=has_display() and not config.settings.headless, emit=emit)
        self._services: dict[Callable[[Engine], Any], Any] = {}
        with contextlib.suppress(OSError):  # Another server may be tidying too.
            _forget_old_journals(config.folder)

    def service(self, kind: "Callable[[Engine], T]") -> T:
        """This engine's one `kind(engine)`, made on first use: for state that is not part of the document."""
        with self.world.lock:
            if kind not in self._services:
                self._services[kind] = kind(self)
            service: T = self._services[kind]
            return service

    def reset(self) -> None:
        """Become like a new engine, but keep the renderer. A service's `close()`, if it has one, is called."""
        with self.world.lock:
            self.world.reset()
            self.view.directors.clear()
            while self._services:
                if close := getattr(self._services.popitem()[1], "close", None):
                    close()


@dataclass(frozen=True)
class Call:
    """One request. A long command should give up once `cancelled` is set."""

    engine: Engine
    cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def world(self) -> World:
        return self.engine.world

    @property
    def view(self) -> View:
        return self.engine.view


def _forget_old_journals(own: Path) -> None:
    kept = {own, *other_journals(own)[:_JOURNALS_ALWAYS_KEPT]}
    for folder in set(own.parent.iterdir()) - kept:
        if time.time() - max(path.stat().st_mtime for path in [folder, *folder.iterdir()]) > _KEEP_SECONDS:
            shutil.rmtree(folder)

"""What commands work on."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.loading import find_world, load_world
from gamemcp_bevy.engine.sim.level import Level
from gamemcp_bevy.engine.view.view import View
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.journal import JOURNAL_FILE
from gamemcp_bevy.engine.world.sessions import Session
from gamemcp_bevy.shared.requirements import has_display
from gamemcp_bevy.shared.settings import EngineConfig

T = TypeVar("T")


class Engine:
    """The live world and its view.

    Attributes:
        emit: Sends an event (kind, text) that rides on the next result. Usable from any thread.
        is_restart: Whether this server's world was edited before this process started.
    """

    def __init__(self, config: EngineConfig, emit: Callable[[str, str], None]) -> None:
        self.config = config
        self.emit = emit
        self.session = Session(config.folder)
        self.is_restart = (config.folder / JOURNAL_FILE).exists()
        self.world = self.session.open_world()
        self.view = View(self.world, windowed=has_display() and not config.settings.headless, emit=emit)
        self._services: dict[Callable[[Engine], Any], Any] = {}

    @property
    def world_folder(self) -> Path | None:
        """Where the live world was last saved to or loaded from."""
        return self.session.origin(self.world.id).folder

    def find_next_world(self, name: str, after: Path | None = None) -> Path:
        """The file of a world that play leads to. It is looked for first beside the folder that it comes after."""
        after = after or self.world_folder
        with contextlib.suppress(ToolError):
            return find_world(name, [after.parent] if after else self.config.read_folders)
        return find_world(name, self.config.read_folders)

    def open_next_world(self, name: str, after: Level) -> Level:
        file, world = self.find_next_world(name, after.folder), World(self.world.assets)
        world.apply(load_world(file, world.assets).contents)
        return Level(world, name, file.parent)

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
            self.session.mark_saved(self.session.state())
            self.session.forget_origins()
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

    def stop_if_cancelled(self) -> None:
        """Call it just before a background command changes anything."""
        if self.cancelled.is_set():
            raise ToolError("cancelled", "The call was cancelled, and changed nothing.")

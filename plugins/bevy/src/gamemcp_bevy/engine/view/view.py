"""The view as the rest of the engine sees it: ask for pictures, and direct the live world."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from gamemcp import ToolError
from gamemcp_bevy.engine.sim.frame import Director
from gamemcp_bevy.engine.view.shot import Picture, Shot
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.shared.requirements import missing_pybevy


class View:
    """Usable from any thread. Bevy itself runs in `main_loop.run`, on the main thread.

    Attributes:
        directors: Run in order for every frame of the live world. Change under the world's lock.
        window: "none", "opening", "open", "closed" or "failed".
    """

    def __init__(self, world: World, *, windowed: bool, emit: Callable[[str, str], None]) -> None:
        self.world = world
        self.emit = emit
        self.directors: dict[str, Director] = {}
        self.window = "opening" if windowed and not missing_pybevy() else "none"
        self.renderer_started = False
        self.updates = 0
        self.asset_count = 0
        self.requests: deque[tuple[Shot, Future[Picture]]] = deque()
        self._requested = threading.Event()

    def shoot(self, shot: Shot) -> Picture:
        """Wait for a picture. Call it from a background command, without the world's lock."""
        if reason := missing_pybevy():
            raise ToolError("renderer_unavailable", reason, cause="environment")
        picture: Future[Picture] = Future()
        self.requests.append((shot, picture))
        self._requested.set()
        return picture.result()

    def wait_for_request(self) -> None:
        while not self.requests:
            self._requested.wait()
            self._requested.clear()

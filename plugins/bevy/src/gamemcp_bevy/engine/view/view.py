"""The view as the rest of the engine sees it: ask for pictures, and direct the live world."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from gamemcp import ToolError
from gamemcp_bevy.engine.sim.frame import Director
from gamemcp_bevy.engine.view.shot import Picture, Shot
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.shared.requirements import RENDERER_ADVICE, missing_pybevy

logger = logging.getLogger(__name__)


class View:
    """Usable from any thread. Bevy itself runs in `run`, on the main thread.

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

    def run(self) -> None:
        """Show the window until it is closed; from then on, draw only on request. Never returns."""
        if self.window == "opening":
            self._show_window()
        while True:
            self.wait_for_request()
            try:
                from gamemcp_bevy.engine.view.app import run_headless

                run_headless(self)
            except BaseException as error:  # A Rust panic is not an Exception.
                logger.exception("the renderer failed")
                failure = ToolError(
                    "renderer_failed",
                    f"Bevy could not draw: {error}. The world is intact. {RENDERER_ADVICE}",
                    cause="environment",
                )
                self.renderer_started = False
                while self.requests:
                    self.requests.popleft()[1].set_exception(failure)

    def wait_for_request(self) -> None:
        while not self.requests:
            self._requested.wait()
            self._requested.clear()

    def _show_window(self) -> None:
        try:
            from gamemcp_bevy.engine.view.app import run_window

            run_window(self)
        except BaseException as error:  # A Rust panic is not an Exception.
            logger.exception("the window failed")
            self.window = "failed"
            self.emit("warning", f"Carrying on without a window, which failed: {error}")
        else:
            self.window = "closed"
            self.emit("log", "The window was closed. The world is intact; games_start reopens it.")
        self.renderer_started = False

"""What the engine's main thread does. pybevy is loaded only once something is to be drawn."""

import logging

from gamemcp import ToolError
from gamemcp_bevy.engine.view.view import View
from gamemcp_bevy.shared.requirements import RENDERER_ADVICE

logger = logging.getLogger(__name__)


def run(view: View) -> None:
    """Show the window until it is closed; from then on, draw only on request. Never returns."""
    if view.window == "opening":
        _show_window(view)
    while True:
        view.wait_for_request()
        try:
            from gamemcp_bevy.engine.view.app import run_headless

            run_headless(view)
        except BaseException as error:  # A Rust panic is not an Exception.
            logger.exception("the renderer failed")
            failure = ToolError(
                "renderer_failed",
                f"Bevy could not draw: {error}. The world is intact. {RENDERER_ADVICE}",
                cause="environment",
            )
            view.renderer_started = False
            while view.requests:
                view.requests.popleft()[1].set_exception(failure)


def _show_window(view: View) -> None:
    try:
        from gamemcp_bevy.engine.view.app import run_window

        run_window(view)
    except BaseException as error:  # A Rust panic is not an Exception.
        logger.exception("the window failed")
        view.window = "failed"
        view.emit("warning", f"Carrying on without a window, which failed: {error}")
    else:
        view.window = "closed"
        view.emit("log", "The window was closed. The world is intact; games_start reopens it.")
    view.renderer_started = False

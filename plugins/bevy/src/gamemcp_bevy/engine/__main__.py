"""Started by the server: reads an `EngineConfig` on stdin, answers with its port, and exits when stdin closes."""

import gc
import json
import logging
import os
import signal
import threading
from typing import BinaryIO

from gamemcp import ToolError
from gamemcp_bevy.shared.settings import EngineConfig


def main() -> None:
    # Ctrl-C reaches the whole process group, and the server decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # A large world is many small objects that live long. At the default rate, scanning them is a third of an edit.
    gc.set_threshold(20_000, 200, 50)
    from_server, to_server = _take_pipes()
    config = EngineConfig.model_validate_json(from_server.readline())
    threading.Thread(target=_exit_with_server, args=(from_server,), daemon=True).start()

    from gamemcp_bevy.engine.engine import Engine
    from gamemcp_bevy.engine.link import Link
    from gamemcp_bevy.engine.registry import START_HOOKS
    from gamemcp_bevy.engine.view import main_loop
    from gamemcp_bevy.shared.discovery import import_modules

    import_modules("gamemcp_bevy.engine.commands")
    gc.freeze()  # What was imported lives for good, so collections need not look at it.
    os.chdir(config.folder)  # Bevy loads files only from ./assets, which makes that the world's asset store.
    with to_server:
        try:
            link = Link(config.token)
            engine = Engine(config, link.emit)
            for hook in START_HOOKS:
                hook(engine)
        except ToolError as error:
            to_server.write(json.dumps({"error": error.message}).encode() + b"\n")
            return
        link.serve(engine)
        to_server.write(json.dumps({"port": link.port}).encode() + b"\n")
    main_loop.run(engine.view)


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes off the standard streams.

    Stray prints then go to the log. And on Windows, loading a DLL can hang while a thread is reading stdin.
    """
    pipes = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return pipes


def _exit_with_server(from_server: BinaryIO) -> None:
    from_server.read()
    os._exit(0)  # Nothing needs flushing, and the main thread may be deep inside Bevy.


if __name__ == "__main__":
    main()

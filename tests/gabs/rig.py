"""The example game, in a thread of this process and reached by `attach`: there is no program to launch or to end."""

import json
import runpy
import secrets
import sys
import threading
from contextlib import asynccontextmanager
from unittest import mock

from tests.gabs.helpers import LANTERN
from tests.support import Rig


def load_lantern():
    with mock.patch.object(sys, "path", [str(LANTERN.parent), *sys.path]):
        return runpy.run_path(str(LANTERN))


@asynccontextmanager
async def rig(folder):
    lantern = load_lantern()
    server = lantern["make_server"](lantern["Cave"](1))
    token = secrets.token_hex(32)
    attach = {"port": server.start(0, token), "token": token}
    config_dir = folder / "gabs"
    config_dir.mkdir(parents=True, exist_ok=True)
    (config_dir / "config.json").write_text(json.dumps({"games": {"lantern": {"name": "Lantern", "attach": attach}}}))
    over = threading.Event()

    def play():
        while not over.is_set():
            server.pump(wait=0.05)

    thread = threading.Thread(target=play, daemon=True)
    thread.start()
    try:
        yield Rig({"gabs.config_dir": str(config_dir)}, ("lantern_player_look", {}))
    finally:
        over.set()
        server.close()
        thread.join()

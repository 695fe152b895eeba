import random
import socket
from contextlib import asynccontextmanager, contextmanager, suppress

from tests.support import Rig
from tests.tts.stand_in import StandIn

_handed_out = set()


def quiet_port():
    """A free port below those that the system gives to outgoing connections, of which these tests make thousands."""
    while True:
        port = random.SystemRandom().randrange(12_000, 27_000)
        if port not in _handed_out:
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                _handed_out.add(port)
                return port


@contextmanager
def running_game(folder):
    """The stand-in game, with `settings` that point the plugin at it."""
    ports = {f"tts.{name}_port": quiet_port() for name in ("command", "editor", "gateway")}
    game = StandIn(folder / "tts-data", ports["tts.command_port"], ports["tts.editor_port"])
    game.gateway_port = ports["tts.gateway_port"]
    game.settings = ports | {"tts.data_dir": str(folder / "tts-data")}
    game.start()
    try:
        yield game
    finally:
        game.stop()


@asynccontextmanager
async def rig(folder):
    with running_game(folder) as game:
        yield Rig(game.settings, ("tts_list_players", {}))

from contextlib import asynccontextmanager

from tests.gmod.standin import make_game, running, settings_for
from tests.support import Rig


@asynccontextmanager
async def rig(folder):
    """The install has no launcher and the stand-in is not named like the game, so nothing can be started or ended."""
    game_dir = make_game(folder)
    with running(game_dir, "+maxplayers", "4"):
        yield Rig(settings_for(game_dir), ("game_state_sv", {}))

"""Fog without a sky."""

from dataclasses import replace

from gamemcp_bevy.engine.geometry.lighting import Fog, Look, adjusts_look
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.haze import Haze
from gamemcp_bevy.engine.world.components.landscape import Sky


@adjusts_look
def haze_look(world: World, look: Look) -> Look:
    haze = world.singleton(Haze)
    if haze is None or world.singleton(Sky) is not None:
        return look
    # A straight line near the curve of squared exponential fog, leaving the foreground clear.
    return replace(look, fog=Fog(haze.color, 0.5 / haze.density, 2.5 / haze.density))

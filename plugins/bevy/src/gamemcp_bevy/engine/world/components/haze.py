"""Fog without a sky, as LocalGPT's worlds have it."""

from pydantic import Field

from gamemcp_bevy.engine.world.component import Singleton
from gamemcp_bevy.shared.values import Color


class Haze(Singleton):
    """`density` is per metre. A `Sky` brings its own fog, which takes the place of this."""

    key = "haze"

    density: float = Field(ge=1e-6, le=100)
    color: Color

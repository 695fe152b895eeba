"""The colours of the sky, and the light that it gives."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gamemcp_bevy.engine.geometry.lighting import Dome, Fog, Look, adjusts_look
from gamemcp_bevy.engine.geometry.noise import smoothstep
from gamemcp_bevy.engine.geometry.transforms import triple
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.landscape import Sky
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.shared.values import hex_channels

_DAYLIGHT_LUX = 1000.0


@dataclass(frozen=True)
class _Preset:
    sun_altitude: float
    sun_azimuth: float
    sun_intensity: float
    ambient_intensity: float
    colors: str
    """Zenith, horizon, the glow around the sun, clouds, sunlight and ambient light."""
    clouds: float
    stars: float = 0.0


_DAY = _Preset(55, 150, 1.0, 0.14, "#2f6fd0 #bcdcf5 #fff4dc #ffffff #fff7ea #d6e4ff", 0.35)
_SUNSET = _Preset(10, 270, 3.0, 0.36, "#27397e #e8907c #ff9c42 #8a5a86 #ffc080 #dcc0dc", 0.45)
_PRESETS = {
    "day": _DAY,
    "sunset": _SUNSET,
    "night": _Preset(35, 40, 0.16, 0.1, "#04071a #16234a #44568c #1a2340 #b4c6ff #90a2e8", 0.2, stars=1.0),
    "overcast": _Preset(55, 150, 0.2, 0.55, "#8d97a3 #c8d0d8 #d8dce0 #a9b1bb #f0f3f8 #e4e9f0", 1.0),
    "custom": _DAY,
}


def settled(sky: Sky) -> Sky:
    """With the preset's values in place of None."""
    preset, colors = _PRESETS[sky.preset], _colors(sky)
    defaults = {name: getattr(preset, name) for name in Sky.model_fields if name in vars(preset)}
    defaults |= {"fog_color": _hex(colors[1]), "ambient_color": _hex(colors[5])}
    return sky.changed(**{name: value for name, value in defaults.items() if getattr(sky, name) is None})


@adjusts_look
def sky_look(world: World, look: Look) -> Look:
    if (given := world.singleton(Sky)) is None:
        return look
    sky, preset = settled(given), _PRESETS[given.preset]
    zenith, horizon, glow, cloud, sunlight, _ = _colors(given)
    altitude, azimuth = math.radians(sky.sun_altitude or 0), math.radians(sky.sun_azimuth or 0)
    to_sun = np.array((math.sin(azimuth), 0, -math.cos(azimuth))) * math.cos(altitude) + (0, math.sin(altitude), 0)
    lux = (sky.sun_intensity or 0) * _DAYLIGHT_LUX
    return replace(
        look,
        background=horizon,
        ambient_color=hex_channels(sky.ambient_color or ""),
        ambient_light=sky.ambient_intensity or 0,
        sun=Light(color=sunlight, intensity=lux, direction=triple(-to_sun), shadows=preset.clouds < 1),
        fog=Fog(hex_channels(sky.fog_color or ""), sky.fog_start, sky.fog_end) if sky.fog_enabled else None,
        dome=Dome(zenith, horizon, glow, cloud, preset.clouds, preset.stars),
    )


def _colors(sky: Sky) -> list[tuple[float, ...]]:
    """A custom sky reddens as its sun sinks."""
    own, dusk = (np.array([hex_channels(c) for c in p.colors.split()]) for p in (_PRESETS[sky.preset], _SUNSET))
    low = smoothstep(30, 8, sky.sun_altitude) if sky.preset == "custom" and sky.sun_altitude is not None else 0
    return [tuple(color) for color in (own + low * (dusk - own)).clip(0, 1).tolist()]


def _hex(color: tuple[float, ...]) -> str:
    return "#" + bytes(round(255 * channel) for channel in color[:3]).hex()

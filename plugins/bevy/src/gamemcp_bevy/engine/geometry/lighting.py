"""How a world is lit, with every default filled in.

Worlds are written with suns of 1,000 lux and of 80,000, and lamps of 800 lumens and of a million.
No one exposure suits them all, so strong lights are compressed, as an eye would adapt to them.
More is always brighter.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats, srgb_to_linear
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.staging import Environment, Light

WHITE_LEVEL = 1000.0
"""The luminance, in the units of `exposed_intensity`, that is shown as 1."""

CURVE_GAIN, CURVE_POWER = 3.0, 1.42
"""Each channel is shown as x / (1 + x), where x is gain * light ** power."""

DEFAULT_SUN = Light(color=(1.0, 0.97, 0.92), direction=(0.35, -0.8, -0.55))


@dataclass(frozen=True, slots=True)
class Fog:
    """Nothing at `start` metres from the camera, total at `end`."""

    color: tuple[float, ...]
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Dome:
    """A sky in place of the plain background. `clouds` and `stars` are from 0 to 1."""

    zenith: tuple[float, ...]
    horizon: tuple[float, ...]
    glow: tuple[float, ...]
    cloud: tuple[float, ...]
    clouds: float = 0.0
    stars: float = 0.0


@dataclass(frozen=True, slots=True)
class Look:
    """The light that belongs to no entity. Colours are sRGB.

    Attributes:
        ground: The linear colour of the ground that is reflected, and that sunlight bounces off.
        sunlight: How bright white, level ground is in the light of all suns, in linear RGB.
    """

    background: tuple[float, ...] = (0.62, 0.75, 0.9, 1.0)
    ambient_color: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    ambient_light: float = 0.1
    sun: Light | None = None
    fog: Fog | None = None
    dome: Dome | None = None
    ground: tuple[float, ...] = (0.2, 0.19, 0.18)
    sunlight: tuple[float, ...] = (0.0, 0.0, 0.0)

    @property
    def ambient_level(self) -> float:
        """The share of its own colour that a surface shows in full shade."""
        return float(0.6 * self.ambient_light**0.55)

    @property
    def to_sun(self) -> Floats:
        """Of unit length, or zero without a sun."""
        return -np.array(self.sun.direction) / math.hypot(*self.sun.direction) if self.sun else np.zeros(3)

    @property
    def is_dim(self) -> bool:
        """Dim enough for a lamp to show, as at dusk."""
        return sum(self.sunlight) / 3 + self.ambient_level < 0.58


LookRule = Callable[[World, Look], Look]
_rules: list[LookRule] = []


def adjusts_look(rule: LookRule) -> LookRule:
    """Register, from a module in `drawables`, a change to the default look.

    What gen_set_environment has set is applied afterwards, and so wins.
    """
    _rules.append(rule)
    return rule


def look_of(world: World) -> Look:
    has_sun = any(light.light_type == "directional" for _, light in world.having(Light))
    look = Look(sun=None if has_sun else DEFAULT_SUN)
    for rule in _rules:
        look = rule(world, look)
    chosen = world.singleton(Environment) or Environment()
    suns = [(look.sun, look.to_sun)] if look.sun else []
    for entity, light in world.having(Light):
        if light.light_type == "directional" and world.is_shown(entity):
            suns.append((light, -world_matrix(world, entity)[:3, :3] @ light.direction))
    sunlight = np.zeros(3)
    for light, towards in suns:
        height = max(towards[1], 0) / max(float(np.linalg.norm(towards)), 1e-30)
        sunlight += srgb_to_linear(light.color[:3]) * exposed_intensity(light) * height / (math.pi * WHITE_LEVEL)
    return replace(
        look,
        sunlight=tuple(sunlight.round(2).tolist()),
        background=chosen.background_color or look.background,
        dome=None if chosen.background_color else look.dome,
        ambient_color=chosen.ambient_color or look.ambient_color,
        ambient_light=look.ambient_light if chosen.ambient_light is None else chosen.ambient_light,
    )


def exposed_intensity(light: Light) -> float:
    """The lux or lumens to render with, at an exposure of `WHITE_LEVEL`."""
    relative = light.intensity / 1000
    at_default, compression = (3200, 0.1) if light.light_type == "directional" else (120_000, 0.4)
    return float(at_default * (relative if relative <= 1 else relative**compression))

"""From light to the colours of a picture: bloom, and a film-like curve on each channel alone.

Bevy's default curve fades whatever is bright towards white, which makes lava peach and gold olive.
"""

from collections.abc import Sequence

import numpy as np
from pybevy import camera as bevy
from pybevy.ecs import Component

from gamemcp_bevy.engine.geometry.lighting import CURVE_GAIN, CURVE_POWER, Look
from gamemcp_bevy.engine.geometry.mesh import Floats, srgb_to_linear

_BLOOM_THRESHOLD = 1.3
"""A little above sunlit white."""


def tone_mapping() -> list[Component]:
    """Reinhard's x / (1 + x), of gain * light ** power."""
    grading = bevy.ColorGrading.with_identical_sections(
        bevy.ColorGradingGlobal(exposure=float(np.log2(CURVE_GAIN))), bevy.ColorGradingSection(gamma=1 / CURVE_POWER)
    )
    return [bevy.Hdr(), bevy.Tonemapping.REINHARD, grading]


def bloom_in(look: Look) -> bevy.Bloom | None:
    """None before a background so bright that it would bloom itself, and would hide any other glow."""
    if look.dome is None and backdrop(look, look.background).max() > _BLOOM_THRESHOLD:
        return None
    return bevy.Bloom(
        intensity=0.45,
        low_frequency_boost=0.35,
        prefilter=bevy.BloomPrefilter(_BLOOM_THRESHOLD, 0.1),
        composite_mode=bevy.BloomCompositeMode.Additive,
        max_mip_dimension=192,
    )


def shown_glow(emissive: Sequence[float]) -> Floats:
    """A strong glow, compressed so that it blooms in its own colour and does not burn out to white."""
    peak = max(emissive[:3])
    return np.asarray(np.divide(emissive[:3], peak) ** 1.9 * peak**0.7 if peak > 1 else emissive[:3])


def backdrop(look: Look, srgb: Sequence[float]) -> Floats:
    """The light that is shown as the colour of a background or of fog. Fog that was too bright would seem thicker."""
    shown = srgb_to_linear(srgb[:3]).clip(0, 0.975)
    light = (shown / (1 - shown) / CURVE_GAIN) ** (1 / CURVE_POWER)
    return np.asarray(light.clip(0, _BLOOM_THRESHOLD) if look.fog else light)

"""The light that comes from all around, as the images that a renderer looks it up in. 1 is shown as white."""

import numpy as np

from gamemcp_bevy.engine.geometry.lighting import Dome, Look
from gamemcp_bevy.engine.geometry.mesh import Floats, srgb_to_linear
from gamemcp_bevy.engine.geometry.noise import fractal, smoothstep

REFLECTION_SIDE, DIFFUSE_SIDE = 64, 8

_LUMINANCE = np.array((0.2126, 0.7152, 0.0722))
_WARM = (1.42, 1.02, 0.6)
_FILL = np.array((0.62, 0.3, 0.2))
"""One side is brighter, or shapes in the shade would look flat."""


def radiance(look: Look, directions: Floats) -> Floats:
    """What a mirror shows in each direction (N x 3): the sky without its sun, over plain ground."""
    dome = look.dome or _overcast_in(look.background)
    zenith, horizon, glow, cloud = (srgb_to_linear(c[:3]) for c in (dome.zenith, dome.horizon, dome.glow, dome.cloud))
    x, y, z = directions.T
    # As `clear_sky` in the view's shaders.
    low = np.exp(-7 * np.maximum(y, 0))[:, None]
    near_sun = np.maximum(directions @ look.to_sun, 0)[:, None] * (look.dome is not None)
    sky = (np.sqrt(zenith) * (1 - low) + np.sqrt(horizon) * low) ** 2
    sky = 1.25 * (sky + (glow - sky) * near_sun**5 * low * 0.9 + 0.25 * glow * near_sun**24)
    density = 0.5 + 0.6 * fractal(0, 1.2 * x / (np.abs(y) + 0.2), 0.8 * z / (np.abs(y) + 0.2), 3)
    cover = smoothstep(0, 0.13, density - (0.72 - 0.5 * dome.clouds)) * smoothstep(0, 0.1, y)
    sky += (1.5 * cloud - sky) * 0.9 * cover[:, None]
    # A room or a cave is written as a world with little ambient light, whatever its background.
    sky *= min(look.ambient_level / Look().ambient_level, 1)
    ground = _warmed(_bounce(look), 0.75) * (0.45 + 0.55 * smoothstep(0, -0.5, y))[:, None]
    return np.asarray(ground + (_warmed(sky, 0.55) - ground) * smoothstep(-0.03, 0.01, y)[:, None])


def reflection_levels(look: Look) -> list[Floats]:
    """A cube map's faces, 6 x side x side x 3, from a mirror's view down to that of the roughest surface."""
    levels = [radiance(look, cube_directions(REFLECTION_SIDE)).reshape(6, REFLECTION_SIDE, REFLECTION_SIDE, 3)]
    while (side := levels[-1].shape[1] // 2) >= 1:
        levels.append(levels[-1].reshape(6, side, 2, side, 2, 3).mean(axis=(2, 4)))
    sources, colors = cube_directions(levels[2].shape[1]), levels[2].reshape(-1, 3)
    for number in range(2, len(levels)):
        spread = (number / (len(levels) - 1)) ** 4
        weights = np.exp((cube_directions(levels[number].shape[1]) @ sources.T - 1) / min(2 * spread, 0.5))
        levels[number] = (weights @ colors / weights.sum(axis=1, keepdims=True)).reshape(levels[number].shape)
    return levels


def diffuse_faces(look: Look) -> Floats:
    """The light on a matt surface by its normal. It has the sky's hues, at the strength of the ambient light."""
    normals = cube_directions(DIFFUSE_SIDE)
    above = normals[normals[:, 1] > 0]
    weights = np.maximum(normals @ above.T, 0) + 0.02
    seen = weights @ radiance(look, above) / weights.sum(axis=1, keepdims=True)
    # Softened, since a deep blue zenith would otherwise dye every shadow.
    hues = ((seen + 1e-6) / (seen @ _LUMINANCE + 1e-6).mean()) ** (0.4 if look.dome else 0)
    upward = (1 + normals[:, 1:2]) / 2
    # Shade that is right beside sunlight would take the darkness out of a night.
    strength = 0.68 + 0.32 * min(max(look.sunlight) / 0.5, 1)
    sky = strength * _ambient(look) * hues * (0.72 + 0.8 * upward + 0.36 * (normals @ _FILL)[:, None])
    return np.reshape(sky + 0.55 * _bounce(look) * (1 - upward), (6, DIFFUSE_SIDE, DIFFUSE_SIDE, 3))


def cube_directions(side: int) -> Floats:
    """Through each texel of a cube map, in the order and the mirrored Z in which Bevy reads it."""
    v, u = np.meshgrid(*[(np.arange(side) + 0.5) * 2 / side - 1] * 2, indexing="ij")
    one = np.ones_like(u)
    faces = [(one, -v, -u), (-one, -v, u), (u, one, v), (u, -one, -v), (u, -v, one), (-u, -v, -one)]
    directions = np.moveaxis(np.array(faces), 1, -1).reshape(-1, 3) * (1, 1, -1)
    return np.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))


def _warmed(colors: Floats, share: float) -> Floats:
    """Between a wholly blue sky and wholly green grass, gold would be olive. Real surroundings are more mixed."""
    return np.asarray(colors + (np.multiply.outer(colors @ _LUMINANCE, _WARM) - colors) * share)


def _ambient(look: Look) -> Floats:
    return srgb_to_linear(look.ambient_color[:3]) * look.ambient_level


def _bounce(look: Look) -> Floats:
    """In a room or a cave, sunlit ground is not all around."""
    return np.asarray(look.ground * (_ambient(look) + np.multiply(look.sunlight, min(look.ambient_light / 0.1, 1))))


def _overcast_in(background: tuple[float, ...]) -> Dome:
    """A plain background would leave metal with nothing to show, so it reflects a soft sky tinged with that colour."""
    color = np.array(background[:3])
    white = max(float(color.max()), 0.75)
    pale = color + (white - color) * 0.75
    return Dome(tuple(0.36 * (color + pale)), tuple(0.9 * pale), tuple(pale), (white,) * 3, clouds=0.4)

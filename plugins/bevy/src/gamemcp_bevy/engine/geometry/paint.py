"""Colouring the vertices of landscape."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, srgb_to_linear
from gamemcp_bevy.engine.geometry.parts import Surface
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.shared.values import hex_channels

MATT = Surface(color=(1.0, 1.0, 1.0, 1.0), roughness=0.95, reflectance=0.1)
"""Shows a mesh's own colours."""


def linear(hex_color: str) -> Floats:
    return srgb_to_linear(hex_channels(hex_color)[:3])


def mix(first: ArrayLike, second: ArrayLike, share: ArrayLike) -> Floats:
    """Colours that are each a share of the way from the first to the second."""
    return np.asarray(first + np.subtract(second, first) * np.asarray(share)[..., None])


def painted(mesh: Mesh, entity: Entity, colors: Floats, alpha: ArrayLike = 1.0) -> Mesh:
    """The mesh with linear RGB for each vertex. If the entity has been given a colour, only their shading is kept."""
    if (material := entity.get(Material)) and material.color:
        brightness = colors.mean(axis=1, keepdims=True)
        colors = (brightness / max(float(brightness.max()), 1e-6)) ** 0.3
    rgba = np.empty((len(mesh.positions), 4), np.float32)
    rgba[:, :3], rgba[:, 3] = np.clip(colors, 0, 1), alpha
    rgba.flags.writeable = False
    return replace(mesh, colors=rgba)

"""Generated buildings, plants and objects, and the outlines of a blockout."""

from dataclasses import replace
from functools import lru_cache

from gamemcp_bevy.engine.geometry.paint import MATT, painted
from gamemcp_bevy.engine.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.props import model_of
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.worldgen import Outline, Prop
from gamemcp_bevy.shared.values import hex_channels

_GLOW = 5.0
_SHINES = {"lamp": 12.0, "campfire": 10.0, "lighthouse": 4.0, "vent": 3.0}
"""The rest are windows and crystals."""


@drawable(Prop)
def prop_parts(world: World, entity: Entity, prop: Prop) -> list[Part]:
    return _shared_parts(prop, entity.get(Material))


@drawable(Outline)
def outline_parts(world: World, entity: Entity, outline: Outline) -> list[Part]:
    x, y, z = outline.size
    surface = Surface(color=hex_channels(outline.color), unlit=True)
    return [Part(primitive("Cuboid", x=x, y=y, z=z), surface, solid=False, casts_shadow=False)]


@lru_cache(maxsize=1024)
def _shared_parts(prop: Prop, material: Material | None) -> list[Part]:
    wearer = Entity(prop.kind).having(material or Material())
    parts = []
    for layer, (mesh, colors) in model_of(prop).layers.items():
        if layer != "glow":
            parts.append(Part(painted(mesh, wearer, colors), MATT, solid=layer == "solid"))
            continue
        # A glow takes no colour from vertices, so it has their mean.
        glow = (colors.mean(axis=0) / colors.mean(axis=0).max()) * _GLOW
        surface = replace(MATT, emissive=(*glow.round(4).tolist(), 1.0))
        parts.append(Part(painted(mesh, wearer, colors), surface, solid=False, shines=_SHINES.get(prop.kind, 0.9)))
    return parts

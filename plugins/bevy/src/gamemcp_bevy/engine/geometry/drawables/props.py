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

_GLOWING = replace(MATT, unlit=True)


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
    return [
        Part(painted(mesh, wearer, colors), _GLOWING if layer == "glow" else MATT, solid=layer == "solid")
        for layer, (mesh, colors) in model_of(prop).layers.items()
    ]

"""Primitives."""

from gamemcp_bevy.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.geometry.primitives import primitive
from gamemcp_bevy.world import Entity, World
from gamemcp_bevy.world.components.appearance import Shape


@drawable(Shape)
def shape_parts(world: World, entity: Entity, shape: Shape) -> list[Part]:
    # A plane that vanished when seen from behind would look like a failed edit.
    surface = Surface(double_sided=shape.kind == "Plane")
    return [Part(primitive(shape.kind, **shape.dimensions), surface)]

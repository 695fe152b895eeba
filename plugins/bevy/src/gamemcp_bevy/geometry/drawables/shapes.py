"""Primitives, and meshes given triangle by triangle."""

from gamemcp_bevy.geometry.mesh import make_mesh
from gamemcp_bevy.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.geometry.primitives import primitive
from gamemcp_bevy.world import Entity, World
from gamemcp_bevy.world.components.appearance import CustomMesh, Shape


@drawable(Shape)
def shape_parts(world: World, entity: Entity, shape: Shape) -> list[Part]:
    # A plane that vanished when seen from behind would look like a failed edit.
    surface = Surface(double_sided=shape.kind == "Plane")
    return [Part(primitive(shape.kind, **shape.dimensions), surface)]


@drawable(CustomMesh)
def custom_mesh_parts(world: World, entity: Entity, mesh: CustomMesh) -> list[Part]:
    return [Part(make_mesh(mesh.vertices, mesh.indices, mesh.normals, mesh.uvs))]

"""Primitives, and meshes given triangle by triangle."""

from gamemcp_bevy.engine.geometry.mesh import make_mesh
from gamemcp_bevy.engine.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.appearance import CustomMesh, Shape


@drawable(Shape)
def shape_parts(world: World, entity: Entity, shape: Shape) -> list[Part]:
    # A plane that vanished when seen from behind would look like a failed edit.
    surface = Surface(double_sided=shape.kind == "Plane")
    mesh = primitive(shape.kind, **shape.dimensions)
    if shape.origin == "base":
        return [Part(mesh, surface, Transform(position=(0, -float(mesh.positions[:, 1].min()), 0)))]
    return [Part(mesh, surface)]


@drawable(CustomMesh)
def custom_mesh_parts(world: World, entity: Entity, mesh: CustomMesh) -> list[Part]:
    return [Part(make_mesh(mesh.vertices, mesh.indices, mesh.normals, mesh.uvs))]

"""Primitives, and meshes given triangle by triangle."""

from dataclasses import replace
from functools import lru_cache

from gamemcp_bevy.engine.geometry.mesh import make_mesh
from gamemcp_bevy.engine.geometry.models import shared_texture
from gamemcp_bevy.engine.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.wrapping import wrapped
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.appearance import CustomMesh, Shape, Texture


@drawable(Shape)
def shape_parts(world: World, entity: Entity, shape: Shape) -> list[Part]:
    return [_textured(world, entity, _plain(shape.kind, shape.origin, **shape.dimensions), shape.kind)]


@drawable(CustomMesh)
def custom_mesh_parts(world: World, entity: Entity, mesh: CustomMesh) -> list[Part]:
    return [_textured(world, entity, Part(make_mesh(mesh.vertices, mesh.indices, mesh.normals, mesh.uvs)), "mesh")]


@lru_cache(maxsize=4096)
def _plain(kind: str, origin: str, **dimensions: float) -> Part:
    # A plane that vanished when seen from behind would look like a failed edit.
    surface = Surface(double_sided=kind == "Plane", thickness=dimensions["radius"] if kind == "Sphere" else 0)
    mesh = primitive(kind, **dimensions)
    if origin == "base":
        return Part(mesh, surface, Transform(position=(0, -float(mesh.positions[:, 1].min()), 0)))
    return Part(mesh, surface)


def _textured(world: World, entity: Entity, part: Part, kind: str) -> Part:
    if (texture := entity.get(Texture)) is None:
        return part
    surface = replace(part.surface, texture=shared_texture(world.assets, texture.asset))
    return replace(part, mesh=wrapped(part.mesh, kind, texture.tiling), surface=surface)

"""Making, changing and deleting entities."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from gamemcp_bevy.shared.limits import MAX_BATCH
from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import (
    AlphaMode,
    Color,
    Glow,
    Length,
    Name,
    Scale,
    ShapeKind,
    Unit,
    Vec3,
    complete_dimensions,
)
from gamemcp_bevy.shared.values.meshes import Indices, PerVertex, Uvs

_ALPHA_MODES = "opaque, blend, add, multiply or mask:0.5. Left out, it blends when the colour's alpha is below 1."
_EMISSIVE = "Glow, as linear [r,g,b]; may exceed 1. It blooms, and lights its surroundings at night."
_Path = Annotated[str, Field(max_length=4096)]
_Tiling = Annotated[
    tuple[Length, Length], BeforeValidator(lambda given: (given, given) if isinstance(given, int | float) else given)
]


class EntityName(Arguments):
    name: Name


class NewEntity(Arguments):
    """The name, place and material of something being spawned."""

    name: Name = Field(description="Unique.")
    position: Vec3 = Field((0, 0, 0), description="Of its centre, in metres, relative to the parent.")
    rotation_degrees: Vec3 = Field((0, 0, 0), description="XYZ Euler angles.")
    scale: Scale = (1, 1, 1)
    parent: Name | None = Field(None, description="An entity to move with.")
    color: Color = Field((0.8, 0.8, 0.8, 1), description="sRGB [r,g,b] or [r,g,b,a].")
    metallic: Unit = 0
    roughness: Unit = 0.5
    emissive: Glow = Field((0, 0, 0, 0), description=_EMISSIVE)
    alpha_mode: AlphaMode | None = Field(None, description=_ALPHA_MODES)
    unlit: bool | None = None
    texture: _Path | None = Field(None, description="An image file.")
    tiling: _Tiling | None = Field(None, description="[across, up]: its repeats on each face.")


class SpawnPrimitive(NewEntity):
    shape: ShapeKind
    dimensions: dict[str, Length] = Field(
        default_factory=dict,
        description="Metres. Cuboid, Wedge (a ramp rising to -Z): x, y, z. Plane: x, z. Sphere, Tetrahedron, "
        "Icosahedron: radius. Cylinder, Cone: radius, height. Capsule: radius, half_length. Torus: major_radius, "
        "minor_radius. Pyramid: base_x, base_z, height.",
    )

    @model_validator(mode="after")
    def _dimensions_fit_the_shape(self) -> Self:
        complete_dimensions(self.shape, self.dimensions)
        return self


class SpawnBatch(Arguments):
    entities: list[SpawnPrimitive] = Field(min_length=1, max_length=MAX_BATCH)


class SpawnMesh(NewEntity):
    vertices: PerVertex = Field(description="Each [x,y,z], in metres from its position.")
    indices: Indices = Field(description="A flat list: three vertex numbers, from 0, for each triangle.")
    normals: PerVertex | None = Field(None, description="Left out, triangles that share vertices are shaded smoothly.")
    uvs: Uvs | None = Field(None, description="Each [u,v], with v running down the texture.")
    double_sided: bool | None = None
    reflectance: Unit = 0.5


class ModifyEntity(EntityName):
    position: Vec3 | None = Field(None, description="Metres, relative to the parent.")
    rotation_degrees: Vec3 | None = None
    scale: Scale | None = None
    parent: str | None = Field(None, description='"" or null detaches it. The position stays as a local one.')
    visible: bool | None = Field(None, description="Hides its children too.")
    color: Color | None = Field(None, description="sRGB [r,g,b] or [r,g,b,a].")
    metallic: Unit | None = None
    roughness: Unit | None = None
    reflectance: Unit | None = None
    emissive: Glow | None = Field(None, description=_EMISSIVE)
    alpha_mode: AlphaMode | None = Field(None, description="opaque, blend, add, multiply or mask:0.5.")
    unlit: bool | None = None
    double_sided: bool | None = None
    dimensions: dict[str, Length] | None = Field(None, description="Of a primitive, as when it was spawned.")
    texture: _Path | None = Field(None, description='An image file; "" removes it.')
    tiling: _Tiling | None = None
    animation: str | None = Field(None, description='A clip of its model to play; "" stops.')
    animation_speed: float | None = Field(None, ge=0, le=100)
    animation_loop: bool | None = None


class ModifyBatch(Arguments):
    entities: list[ModifyEntity] = Field(min_length=1, max_length=MAX_BATCH)


class DeleteBatch(Arguments):
    names: list[Name] = Field(min_length=1, max_length=MAX_BATCH)


class ClearScene(Arguments):
    keep_camera: bool = True
    keep_lights: bool = Field(True, description="Lights that have no shape, the sky and the environment.")


SPAWN_BATCH = EngineTool(
    "gen_spawn_batch",
    SpawnBatch,
    "Add up to 10,000 primitive shapes to the 3D world as one undo step: all of them, or none if one is wrong. "
    "The way to build anything of several parts. Y is up, and shapes are centred on their position.",
    group="scene",
    keywords="create build many objects house castle tower walls stairs bridge room fence maze pillars "
    "platforms blocks cubes row grid construct assemble furniture parkour dungeon cabin arena",
)

SPAWN_PRIMITIVE = EngineTool(
    "gen_spawn_primitive",
    SpawnPrimitive,
    "Add one primitive shape to the 3D world. Y is up, and a shape is centred on its position. "
    "For several, use gen_spawn_batch.",
    group="scene",
    keywords="create cube box ball object sphere cylinder cone capsule torus plane pyramid wedge ramp block "
    "crate pillar wall floor platform slab donut orb pole placeholder drop brick",
)

MODIFY_ENTITY = EngineTool(
    "gen_modify_entity",
    ModifyEntity,
    "Move, turn, resize, recolour, texture, animate, hide or reparent a 3D entity. What you leave out stays.",
    group="scene",
    idempotent=True,
    keywords="change edit rotate resize material color bigger smaller taller wider shrink enlarge stretch "
    "nudge shift raise lower tilt flip paint tint red shiny glow transparent glass invisible attach",
)

DELETE_ENTITY = EngineTool(
    "gen_delete_entity",
    EntityName,
    "Delete an entity or light of the 3D world, with its children. gen_undo brings them back.",
    group="scene",
    destructive=True,
    keywords="remove despawn erase destroy rid trash scrap yeet ditch discard kill unwanted stray extra "
    "demolish axe gone nuke lamp away",
)

SPAWN_MESH = EngineTool(
    "gen_spawn_mesh",
    SpawnMesh,
    "Add a mesh of your own triangles to the 3D world, for a form that primitives cannot make. A triangle is seen "
    "from the side where its corners run counter-clockwise, unless it is double_sided.",
    group="scene",
    keywords="custom geometry polygon vertices procedural verts tris faces indices normals uv quad irregular "
    "freeform arbitrary handmade lowpoly prism polyhedron extrude crystal gem roof topology coordinates weird",
)

MODIFY_BATCH = EngineTool(
    "gen_modify_batch",
    ModifyBatch,
    "Change up to 10,000 entities of the 3D world as one undo step: all of them, or none if one is wrong. Each "
    "item is as for gen_modify_entity.",
    group="scene",
    idempotent=True,
    keywords="move recolor edit many multiple several bulk group selection together shift nudge repaint "
    "retint resize rescale rotate align rearrange offset raise lower hide bunch reposition",
)

DELETE_BATCH = EngineTool(
    "gen_delete_batch",
    DeleteBatch,
    "Delete up to 10,000 entities of the 3D world, with their children, as one undo step: all of them, or none "
    "if a name is unknown.",
    group="scene",
    destructive=True,
    keywords="remove despawn many multiple several bulk group selection erase destroy rid trash purge prune "
    "cull clutter junk leftovers duplicates bunch demolish cleanup mass",
)

CLEAR_SCENE = EngineTool(
    "gen_clear_scene",
    ClearScene,
    "Empty the 3D world, to start again. gen_undo brings everything back.",
    group="scene",
    destructive=True,
    keywords="reset new wipe delete all blank fresh scratch slate canvas nuke erase scrap trash restart over "
    "clean purge obliterate bulldoze raze entire destroy",
)

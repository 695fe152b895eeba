"""Loading worlds and models."""

from pydantic import Field

from gamemcp import Arguments
from gamemcp_bevy.shared.tools import FILE_TIMEOUT, EngineTool
from gamemcp_bevy.shared.values import Name, PathText, Scale, Vec3


class LoadWorld(Arguments):
    path: PathText = Field(description="A saved world's name or folder, a world.json, a world.ron, or a .glb.")
    clear: bool = Field(True, description="False adds to the present world, renaming entities whose names are taken.")


class LoadGltf(Arguments):
    path: PathText = Field(description="A .glb or .gltf file. A bare name is searched for in the workspace.")
    segment: bool = Field(False, description="Make each connected piece a child entity that can be edited alone.")
    name: Name | None = Field(None, description="Left out, the file's name, numbered if that is taken.")
    position: Vec3 = Field((0, 0, 0), description="Of the model's origin, in metres, relative to the parent.")
    rotation_degrees: Vec3 = (0, 0, 0)
    scale: Scale = (1, 1, 1)
    parent: Name | None = None


LOAD_WORLD = EngineTool(
    "gen_load_world",
    LoadWorld,
    "Open a saved 3D world, or one from LocalGPT, in place of the present one. gen_undo reverts it. "
    "The result lists anything that could not be carried over.",
    group="worlds",
    timeout=FILE_TIMEOUT,
    keywords="open restore level scene ron merge reopen reload resume continue previous earlier yesterday "
    "existing map project import switch savefile backup revisit pull old quickload",
)

LOAD_GLTF = EngineTool(
    "gen_load_gltf",
    LoadGltf,
    "Add a glTF or GLB model to the 3D world, with its colour textures and lights. The result gives its size in "
    "metres: files are often in other units, so set scale. The world keeps its own copy of the model.",
    group="worlds",
    timeout=FILE_TIMEOUT,
    keywords="import mesh asset blender file split downloaded sketchfab kenney polyhaven mixamo quaternius "
    "prop character car furniture external existing premade bring insert drop disk pack fbx obj",
)

"""Loading worlds and models."""

from typing import Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.tools import FILE_TIMEOUT, Arguments, EngineTool
from gamemcp_bevy.shared.values import Length, Name, PathText, Scale, Vec3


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
    height: Length | None = Field(None, description="Metres to scale it to, in place of scale.")
    animation: Name | None = Field(None, description="A clip to play.")
    gameplay: bool = Field(True, description="False loads one of our own exports as a plain model.")

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if self.height and self.scale != (1, 1, 1):
            raise ValueError("give height or scale, not both")
        return self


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
    "Add a glTF or GLB model to the 3D world, whole: skins, animations, materials and lights. The result gives its "
    "clips and its size in metres: files are often in other units, so set height.",
    group="worlds",
    timeout=FILE_TIMEOUT,
    keywords="import mesh asset blender file split downloaded sketchfab kenney polyhaven mixamo quaternius "
    "prop character car furniture external existing premade bring insert drop disk pack fbx obj",
)

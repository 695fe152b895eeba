"""What the server's own code asks of the engine. The server has checked every path."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gamemcp import Arguments
from gamemcp_bevy.shared.tools import Request
from gamemcp_bevy.shared.tools.entities import EntityName
from gamemcp_bevy.shared.tools.pictures import PictureSide
from gamemcp_bevy.shared.values import Length, Name, Seed, Unit, Vec3
from gamemcp_bevy.shared.values.blockout import WorldSize
from gamemcp_bevy.shared.values.spellings import vector


class Destination(Arguments):
    path: Path


class Save(Destination):
    name: str
    description: str | None = None
    overwrite: bool = False


class SaveStartingPoint(Destination):
    since: float


class ExportPicture(Destination):
    width: PictureSide
    height: PictureSide


class ExportGltf(Destination):
    """`binary` is the file that goes with a .gltf."""

    binary: Path | None = None


class DepthView(Arguments):
    camera_angle: Literal["isometric", "top_down", "front", "custom"] = Field(
        "isometric", description="custom uses the next two or, without them, the world's camera."
    )
    custom_position: Vec3 | None = None
    custom_look_at: Vec3 | None = None
    resolution: Annotated[tuple[PictureSide, PictureSide], vector(("width", "height"), uniform=True)] = (1024, 1024)
    near_plane: float = Field(0.1, ge=0.001, le=1e6)
    far_plane: Length = Field(200, description="Left out, it grows to take in a world that is framed from further.")
    add_noise: bool = Field(True, description="Noise of about one grey level, against banding.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.far_plane <= self.near_plane:
            raise ValueError("far_plane must be beyond near_plane")
        chose_another = "camera_angle" in self.model_fields_set and self.camera_angle != "custom"
        if chose_another and (self.custom_position or self.custom_look_at):
            raise ValueError("custom_position and custom_look_at need the camera_angle custom")
        return self


class WriteDepth(DepthView, Destination):
    pass


class Placing(Arguments):
    name: Name = Field(description="Of the entity that it becomes.")
    position: Vec3 = (0, 0, 0)
    scale: float = Field(1, ge=0.001, le=10_000)


class FinishedAsset(Placing):
    path: Path


class Recipe(Arguments):
    """All that decides one experiment's world."""

    text: str
    size: WorldSize
    seed: Seed
    density: Unit | None = None


class RunExperiment(Recipe):
    name: str
    folder: Path


HELLO = Request("hello")
STATUS = Request("status")
RESET = Request("reset")
SAVE_WORLD = Request("save_world", Save)
SAVE_STARTING_POINT = Request("save_starting_point", SaveStartingPoint)
EXPORT_PICTURE = Request("export_picture", ExportPicture)
EXPORT_GLTF = Request("export_gltf", ExportGltf)
EXPORT_HTML = Request("export_html", Destination)
RENDER_DEPTH = Request("render_depth", WriteDepth)
CHECK_NAME_IS_FREE = Request("check_name_is_free", EntityName)
SPAWN_ASSET = Request("spawn_asset", FinishedAsset)
RUN_EXPERIMENT = Request("run_experiment", RunExperiment)

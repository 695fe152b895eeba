"""The `[bevy]` table of config.toml, and what the engine process is told when it starts."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from gamemcp import Settings, UserPath


def _web_address(text: str) -> str:
    address = text.strip().rstrip("/")
    address = address if "://" in address else f"http://{address}"
    if not address.lower().startswith(("http://", "https://")):
        raise ValueError("give an address such as http://127.0.0.1:8188")
    return address


ServerUrl = Annotated[str, AfterValidator(_web_address)]


class BevySettings(Settings):
    headless: bool = Field(False, description="Never open a window. Without a display there is none anyway.")
    scene: UserPath | None = Field(None, description="A saved world or a .glb file to start with.")
    font: UserPath | None = Field(None, description="A TrueType or OpenType file for signs, labels and the HUD.")
    asset_server_url: ServerUrl | None = Field(None, description="The text-to-3D server of gen_generate_asset.")
    comfyui_url: ServerUrl | None = Field(None, description="The ComfyUI of gen_preview_world.")
    comfyui_checkpoint: str | None = Field(None, description="Its checkpoint. Left out, the first that it lists.")
    comfyui_controlnet: str | None = Field(
        None, description="Its ControlNet. Left out, the first with depth in its name."
    )
    service_timeout_seconds: float = Field(60, gt=0, description="The longest wait for one answer from either server.")


class EngineConfig(BaseModel):
    """The first line on the engine's stdin, which keeps the token out of the process list.

    Attributes:
        folder: Holds this world's journal and assets, and the engine's log.
        read_folders: Where a relative path is looked for. The first is the workspace.
    """

    model_config = ConfigDict(defer_build=True)

    token: str
    folder: Path
    read_folders: tuple[Path, ...]
    settings: BevySettings

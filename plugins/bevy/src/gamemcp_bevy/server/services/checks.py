"""What `gamemcp doctor` says about the outside servers that are configured."""

from typing import Literal

from gamemcp import Check, ToolError
from gamemcp_bevy.server.services.comfyui import choose_models
from gamemcp_bevy.server.services.http import service
from gamemcp_bevy.server.services.model_server import check_health
from gamemcp_bevy.shared.settings import BevySettings

_SECONDS = 10


async def check_servers(settings: BevySettings) -> list[Check]:
    checks = []
    for name, setting in (("asset server", "asset_server_url"), ("ComfyUI", "comfyui_url")):
        if (url := getattr(settings, setting)) is None:
            continue
        try:
            async with service(name, url, min(_SECONDS, settings.service_timeout_seconds)) as server:
                if name == "ComfyUI":
                    checks.append(Check(name, "ok", " with ".join(await choose_models(server, settings))))
                else:
                    await check_health(server)
                    checks.append(Check(name, "ok", "ready"))
        except ToolError as error:
            status: Literal["fail", "warn"] = "fail" if error.cause == "config" else "warn"
            checks.append(Check(name, status, error.message, f"Start it, or correct bevy.{setting}."))
    return checks

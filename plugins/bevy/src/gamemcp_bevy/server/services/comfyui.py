"""Paints over a depth picture, through ComfyUI's HTTP API and its built-in nodes."""

import hashlib
import secrets
from contextlib import aclosing
from typing import Any
from urllib.parse import quote

import anyio.to_thread
from PIL import Image
from pydantic import BaseModel, Field

from gamemcp import ToolError
from gamemcp_bevy.server.services.http import MAX_PICTURE_BYTES, Service, as_png, decoded
from gamemcp_bevy.shared.settings import BevySettings

_LONGEST_SIDE = 1024
_OUTPUT = "save"


class _File(BaseModel):
    filename: str = Field(validation_alias="name")
    subfolder: str = ""
    type: str = "output"

    model_config = {"validate_by_name": True}


class _Queued(BaseModel):
    prompt_id: str = Field(min_length=1, max_length=200)


class _Status(BaseModel):
    status_str: str = "success"
    messages: list[tuple[str, dict[str, Any]]] = []


class _Output(BaseModel):
    images: list[_File] = []


class _Run(BaseModel):
    outputs: dict[str, _Output] = {}
    status: _Status | None = None


async def choose_models(comfy: Service, settings: BevySettings) -> tuple[str, str]:
    """The checkpoint and the ControlNet."""
    checkpoint = await _choose(comfy, "checkpoints", settings.comfyui_checkpoint, "", "comfyui_checkpoint")
    return checkpoint, await _choose(comfy, "controlnet", settings.comfyui_controlnet, "depth", "comfyui_controlnet")


async def paint(comfy: Service, models: tuple[str, str], depth: Image.Image, wanted: str, unwanted: str) -> Image.Image:
    png = await anyio.to_thread.run_sync(as_png, depth)
    # Named by its content, so that two previews at once cannot replace each other's.
    upload = {"image": (f"gamemcp-depth-{hashlib.sha256(png).hexdigest()[:16]}.png", png, "image/png")}
    stored = await comfy.ask(_File, "POST", "/upload/image", files=upload, data={"overwrite": "true"})
    picture = "/".join(filter(None, (stored.subfolder, stored.filename)))
    workflow = _workflow(models, picture, depth.size, wanted, unwanted)
    prompt_id = (await comfy.ask(_Queued, "POST", "/prompt", json={"prompt": workflow})).prompt_id
    run = await _finished(comfy, prompt_id)
    if run.status and run.status.status_str == "error":
        causes = [str(data.get("exception_message", kind))[:500].strip() for kind, data in run.status.messages[-1:]]
        advice = "The checkpoint and the ControlNet must be of one family, such as SD 1.5."
        raise comfy.failure("generation_failed", f"failed: {''.join(causes)} It used {' and '.join(models)}. {advice}")
    if not (images := run.outputs.get(_OUTPUT, _Output()).images):
        raise comfy.failure("generation_failed", "finished without a picture. See its log.")
    data = await comfy.fetch("GET", "/view", MAX_PICTURE_BYTES, params=images[0].model_dump())
    if (image := await anyio.to_thread.run_sync(decoded, data)) is None:
        raise comfy.failure("malformed_reply", "sent a result that is not a picture.")
    return image


async def _choose(comfy: Service, folder: str, configured: str | None, word: str, setting: str) -> str:
    installed = await comfy.ask(list[str], "GET", f"/models/{folder}")
    for name in installed:
        if name == configured or (configured is None and word in name.lower()):
            return name
    missing = configured or f"{word} model".strip()
    raise ToolError(
        "model_missing",
        f"{comfy.title} has no {missing} in models/{folder}, which holds: {', '.join(installed[:20]) or 'nothing'}. "
        f"Put one there, or name one in bevy.{setting}.",
        cause="config",
    )


async def _finished(comfy: Service, prompt_id: str) -> _Run:
    """A prompt enters the history when it ends."""
    try:
        async with aclosing(comfy.poll(dict[str, _Run], f"/history/{quote(prompt_id, safe='')}")) as histories:
            while prompt_id not in (history := await anext(histories)):
                pass
    except BaseException:
        # Not /interrupt, which could stop the user's own work.
        await comfy.farewell("/queue", json={"delete": [prompt_id]})
        raise
    return history[prompt_id]


def _workflow(
    models: tuple[str, str], picture: str, size: tuple[int, int], wanted: str, unwanted: str
) -> dict[str, Any]:
    shrink = min(1, _LONGEST_SIDE / max(size))
    width, height = (max(64, round(side * shrink / 8) * 8) for side in size)
    control = {
        "control_net": ["controlnet", 0],
        "image": ["depth", 0],
        "strength": 0.9,
        "start_percent": 0,
        "end_percent": 1,
    }
    sampling = {"steps": 25, "cfg": 7, "sampler_name": "euler", "scheduler": "normal", "denoise": 1}
    sources = {
        "model": ["checkpoint", 0],
        "positive": ["control", 0],
        "negative": ["control", 1],
        "latent_image": ["canvas", 0],
    }
    nodes: dict[str, tuple[str, dict[str, Any]]] = {
        "checkpoint": ("CheckpointLoaderSimple", {"ckpt_name": models[0]}),
        "controlnet": ("ControlNetLoader", {"control_net_name": models[1]}),
        "depth": ("LoadImage", {"image": picture}),
        "wanted": ("CLIPTextEncode", {"text": wanted, "clip": ["checkpoint", 1]}),
        "unwanted": ("CLIPTextEncode", {"text": unwanted, "clip": ["checkpoint", 1]}),
        "control": ("ControlNetApplyAdvanced", {"positive": ["wanted", 0], "negative": ["unwanted", 0], **control}),
        "canvas": ("EmptyLatentImage", {"width": width, "height": height, "batch_size": 1}),
        "sampler": ("KSampler", {"seed": secrets.randbits(32), **sampling, **sources}),
        "decode": ("VAEDecode", {"samples": ["sampler", 0], "vae": ["checkpoint", 2]}),
        _OUTPUT: ("SaveImage", {"images": ["decode", 0], "filename_prefix": "gamemcp"}),
    }
    return {name: {"class_type": kind, "inputs": inputs} for name, (kind, inputs) in nodes.items()}

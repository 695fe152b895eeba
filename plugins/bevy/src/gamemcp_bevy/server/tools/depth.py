"""Depth pictures, and previews painted over them."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from gamemcp import Arguments, Context, Media, Result, Tool, ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.server.game import BevyGame
from gamemcp_bevy.server.tools.exports import Overwrite, naming_replaced
from gamemcp_bevy.shared import requests
from gamemcp_bevy.shared.tools import DRAWING_TIMEOUT
from gamemcp_bevy.shared.values import PathText
from gamemcp_bevy.shared.values.blockout import Prompt

_PAINTING_TIMEOUT = 900
_OWN_DEPTH_SIZE = (768, 512)
_OUTPUT = "A .png file; a new one in the workspace's previews by default. Outside the workspace it needs bevy.write."
_STYLES = {
    "realistic": "photograph, natural light, fine detail",
    "stylized": "stylized 3D game art, clean shapes, rich colour",
    "pixel_art": "pixel art, crisp pixels, limited palette",
    "watercolor": "watercolour painting on textured paper, loose washes",
    "concept_art": "environment concept art, broad brushwork, dramatic light",
}


class RenderDepth(requests.DepthView):
    output_path: PathText | None = Field(None, description=_OUTPUT)
    overwrite: Overwrite = False


class PreviewWorld(Arguments):
    prompt: Prompt = Field(description="What the picture should show.")
    depth_map_path: PathText | None = Field(None, description="From gen_render_depth. Left out, the camera's view.")
    style_preset: Literal["realistic", "stylized", "pixel_art", "watercolor", "concept_art"] | None = None
    negative_prompt: str = Field("", max_length=4_000)
    output_path: PathText | None = Field(None, description=_OUTPUT)
    overwrite: Overwrite = False


def _png_file(ctx: Context[BevyGame], path: str | None, kind: str) -> Path:
    target = ctx.writable(path or f"previews/{kind}-{datetime.now():%Y%m%d-%H%M%S-%f}.png")
    if target.suffix.lower() != ".png":
        raise ToolError("invalid_path", f"{target} must end in .png.", executed=False)
    return target


async def _render_depth(ctx: Context[BevyGame], args: RenderDepth) -> Result:
    target = _png_file(ctx, args.output_path, "depth")
    async with ctx.replacing([target], overwrite=args.overwrite) as replaced:
        view = args.model_dump(exclude_unset=True, exclude={"output_path", "overwrite"})
        return naming_replaced(await ctx.game.run(requests.RENDER_DEPTH, **view, path=str(target)), replaced)


async def _preview_world(ctx: Context[BevyGame], args: PreviewWorld) -> Result:
    host = ctx.game.host
    if host.settings.comfyui_url is None:
        raise ToolError(
            "comfyui_not_configured",
            "Previews need ComfyUI. Install it from https://www.comfy.org, put a Stable Diffusion checkpoint in its "
            "models/checkpoints and a depth ControlNet of the same family in models/controlnet, start it, and set "
            "bevy.comfyui_url to its address, usually http://127.0.0.1:8188. gen_screenshot needs none of this.",
            cause="config",
        )
    target = _png_file(ctx, args.output_path, "preview")
    async with ctx.replacing([target], overwrite=args.overwrite) as replaced:
        return naming_replaced(await _paint(ctx, args, host.settings.comfyui_url, target), replaced)


async def _paint(ctx: Context[BevyGame], args: PreviewWorld, url: str, target: Path) -> Result:
    from gamemcp_bevy.server.services import comfyui, http

    host = ctx.game.host
    async with http.service("ComfyUI", url, host.settings.service_timeout_seconds) as comfy:
        models = await comfyui.choose_models(comfy, host.settings)
        own = RenderDepth(camera_angle="custom", resolution=_OWN_DEPTH_SIZE)
        depth_path = ctx.readable(args.depth_map_path or (await _render_depth(ctx, own)).value["path"])
        _, depth = await host.in_thread(http.read_picture, depth_path)
        wanted = ", ".join(filter(None, (args.prompt, _STYLES.get(args.style_preset or ""))))
        await ctx.progress(0, 1, "ComfyUI is painting")
        image = await comfyui.paint(comfy, models, depth, wanted, args.negative_prompt)
    png = await host.in_thread(http.as_png, image)
    try:
        await host.in_thread(write_atomic, target, png)
    except OSError as error:
        message = f"{target} could not be written ({error.strerror}). The picture is in ComfyUI's output folder."
        raise ToolError("write_failed", message, cause="environment") from error
    used = {"depth_map_used": str(depth_path), "checkpoint": models[0], "controlnet": models[1]}
    return Result({"path": str(target), "style": args.style_preset, "prompt": wanted, **used}, media=[Media(png)])


TOOLS = [
    Tool(
        "gen_render_depth",
        "Write and return a true depth picture of the 3D world, for gen_preview_world or any depth ControlNet. Grey "
        "runs evenly from 255 at the nearest surface to 1 at the farthest, given in metres as depth_range; 0 is empty.",
        _render_depth,
        arguments=RenderDepth,
        group="worldgen",
        timeout=DRAWING_TIMEOUT,
        keywords="z-buffer distance map depthmap zbuffer zdepth grayscale greyscale pass conditioning diffusion "
        "midas mask displacement parallax monochrome guide silhouette dof",
    ),
    Tool(
        "gen_preview_world",
        "Have ComfyUI paint a 2D concept picture over the 3D world's depth, to try a look before building it. Needs "
        "the setting bevy.comfyui_url. For what the world really looks like, use gen_screenshot.",
        _preview_world,
        arguments=PreviewWorld,
        group="worldgen",
        available=lambda game: game.host.settings.comfyui_url is not None,
        open_world=True,
        timeout=_PAINTING_TIMEOUT,
        keywords="stable diffusion controlnet ai image style art mockup paintover stylized illustration sketch "
        "moodboard visualize imagine watercolor anime photoreal aesthetic vibe restyle img2img sdxl artwork "
        "painterly cyberpunk",
    ),
]

"""Writing the world as a picture, as glTF or as a web page."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from gamemcp import Arguments, Context, Result, Tool, ToolError
from gamemcp_bevy.server.game import BevyGame
from gamemcp_bevy.shared import requests
from gamemcp_bevy.shared.requirements import can_draw
from gamemcp_bevy.shared.tools import DRAWING_TIMEOUT, FILE_TIMEOUT
from gamemcp_bevy.shared.tools.pictures import PictureSide
from gamemcp_bevy.shared.values import PathText

_PATH_RULE = "A relative path is in the workspace; one outside it needs bevy.write."

Overwrite = Annotated[bool, Field(description="Replace a file that we did not write, or that has changed since.")]


class Export(Arguments):
    overwrite: Overwrite = False


class ExportScreenshot(Export):
    path: PathText = Field(description="A .png, .jpg or .webp file.")
    width: PictureSide = 1920
    height: PictureSide = 1080


class ExportGltf(Export):
    path: PathText | None = Field(
        None, description="A .glb file, or a .gltf that gets a .bin beside it. Left out, a new file in exports/."
    )


class ExportWorld(Export):
    format: Literal["glb", "gltf"] = "glb"


class ExportHtml(Export):
    path: PathText | None = Field(None, description="Left out, export/index.html in the saved world's folder.")


def _timestamp() -> str:
    return datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]


def _target(ctx: Context[BevyGame], path: str | Path, *suffixes: str) -> Path:
    """A file that may be written. A folder gets a new file in it, and a name with no suffix gets the first."""
    target = ctx.writable(path)
    if str(path).endswith(("/", "\\")) or os.path.isdir(target):  # noqa: PTH112 (never raises)
        target = ctx.writable(target / f"{_timestamp()}{suffixes[0]}")
    elif not target.suffix:
        target = ctx.writable(f"{target}{suffixes[0]}")
    if target.suffix.lower() not in suffixes:
        raise ToolError("invalid_path", f"{target} must end in {' or '.join(suffixes)}.", executed=False)
    return target


async def _beside_the_world(ctx: Context[BevyGame], file_name: str) -> Path:
    """In the saved world's export folder or, if there is none that may be written, in the workspace's."""
    folder = (await ctx.game.request(requests.STATUS.name))["world_folder"]
    if folder and (ctx.allowed("write") or Path(folder).is_relative_to(ctx.game.host.workspace.resolve())):
        return Path(folder, "export", file_name)
    return Path("exports", _timestamp(), file_name)


def naming_replaced(result: Result, replaced: list[Path]) -> Result:
    return Result(result.value | {"replaced": list(map(str, replaced))}, media=result.media) if replaced else result


async def _write_gltf(ctx: Context[BevyGame], path: str | Path, args: Export) -> Result:
    target = _target(ctx, path, ".glb", ".gltf")
    binary = str(ctx.writable(target.with_suffix(".bin"))) if target.suffix.lower() == ".gltf" else None
    async with ctx.replacing([target, binary] if binary else [target], overwrite=args.overwrite) as replaced:
        return naming_replaced(await ctx.game.run(requests.EXPORT_GLTF, path=str(target), binary=binary), replaced)


async def _export_screenshot(ctx: Context[BevyGame], args: ExportScreenshot) -> Result:
    target = _target(ctx, args.path, ".png", ".jpg", ".jpeg", ".webp")
    async with ctx.replacing([target], overwrite=args.overwrite) as replaced:
        result = await ctx.game.run(requests.EXPORT_PICTURE, path=str(target), width=args.width, height=args.height)
        return naming_replaced(result, replaced)


async def _export_gltf(ctx: Context[BevyGame], args: ExportGltf) -> Result:
    return await _write_gltf(ctx, args.path or "exports/", args)


async def _export_world(ctx: Context[BevyGame], args: ExportWorld) -> Result:
    return await _write_gltf(ctx, await _beside_the_world(ctx, f"scene.{args.format}"), args)


async def _export_html(ctx: Context[BevyGame], args: ExportHtml) -> Result:
    target = _target(ctx, args.path or await _beside_the_world(ctx, "index.html"), ".html", ".htm")
    async with ctx.replacing([target], overwrite=args.overwrite) as replaced:
        return naming_replaced(await ctx.game.run(requests.EXPORT_HTML, path=str(target)), replaced)


TOOLS = [
    Tool(
        "gen_export_screenshot",
        "Render the 3D world from its camera into a picture file, with the size in pixels. To see the picture "
        f"yourself, use gen_screenshot. {_PATH_RULE}",
        _export_screenshot,
        arguments=ExportScreenshot,
        group="worlds",
        available=can_draw,
        timeout=DRAWING_TIMEOUT,
        keywords="save image png jpeg wallpaper render jpg thumbnail poster cover promo 4k 1080p hires resolution "
        "disk desktop download still photo banner marketing portfolio snapshot beauty",
    ),
    Tool(
        "gen_export_gltf",
        "Write the 3D world to a glTF or GLB file of your choice, for Blender or a game engine: hierarchy, meshes, "
        f"materials, textures, lights, camera, and the gameplay in extras. "
        f"To go on editing here, use gen_save_world. {_PATH_RULE}",
        _export_gltf,
        arguments=ExportGltf,
        group="worlds",
        timeout=FILE_TIMEOUT,
        keywords="model file unity unreal godot maya max ue5 fbx obj sketchfab convert transfer dcc filename "
        "destination external handoff artist print cinema4d houdini port dump",
    ),
    Tool(
        "gen_export_world",
        "Write the 3D world as export/scene.glb, or scene.gltf with scene.bin, in the folder where it was last saved "
        "or loaded; without one, in the workspace's exports. To choose the file, use gen_export_gltf.",
        _export_world,
        arguments=ExportWorld,
        group="worlds",
        timeout=FILE_TIMEOUT,
        keywords="blender model portable alongside beside default quick package bundle ship deliver convert bake "
        "dump directory project interchange geometry",
    ),
    Tool(
        "gen_export_html",
        "Write the 3D world as one web page with orbit controls, behaviours, signs and labels, to share or publish. "
        f"It has no sound or play, and fetches three.js when opened. {_PATH_RULE}",
        _export_html,
        arguments=ExportHtml,
        group="worlds",
        timeout=FILE_TIMEOUT,
        keywords="browser website viewer webgl threejs online embed link friend send host itch site webpage "
        "interactive demo showcase portfolio standalone chrome firefox iframe upload client phone",
    ),
]

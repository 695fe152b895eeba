"""Writing the world as a picture, as glTF or as a web page. The server has checked each path."""

import io
from pathlib import Path

from PIL import Image
from pydantic import BaseModel

from gamemcp import ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.formats.files import writing
from gamemcp_bevy.formats.gltf.writing import Export
from gamemcp_bevy.formats.html.page import make_page
from gamemcp_bevy.geometry.parts import drawn_keys
from gamemcp_bevy.tools.exports import ExportScreenshot
from gamemcp_bevy.view.shot import Shot
from gamemcp_bevy.world import World

_KEPT_BY_GLTF = {"material", "light", "camera"}
"""Besides everything that is drawn."""
_BOOKKEEPING = {"tags", "generated", "blockout", "navigation"}
_KEPT_BY_HTML = _KEPT_BY_GLTF | {"behaviors", "behaviors_paused", "label", "environment", "sky", "haze"}


class Destination(BaseModel):
    """`binary` is the file that goes with a .gltf."""

    path: Path
    binary: Path | None = None


@command(background=True)
def gen_export_screenshot(call: Call, args: ExportScreenshot) -> Json:
    path, encoded = Path(args.path), io.BytesIO()
    picture = call.view.shoot(Shot(args.width, args.height))
    picture.image.save(encoded, Image.registered_extensions()[path.suffix.lower()], quality=92)
    return _write(call, path, encoded.getvalue()) | {"width": args.width, "height": args.height}


@command(background=True)
def export_gltf(call: Call, args: Destination) -> Json:
    world = _snapshot(call)
    export = Export(world)
    if args.binary is None:
        result = _write(call, args.path, export.glb())
    else:
        text, binary = export.gltf(args.path.with_suffix(".bin").name)
        beside = _write(call, args.binary, binary)
        result = _write(call, args.path, text) | {"binary": beside["path"]}
    return result | export.counts | {"not_exported": _other_kinds(world, _KEPT_BY_GLTF)}


@command(background=True)
def export_html(call: Call, args: Destination) -> Json:
    world, folder = _snapshot(call), call.engine.world_folder
    page, lost = make_page(world, folder.name if folder else "3D world")
    result = _write(call, args.path, page.encode())
    return result | {"url": args.path.as_uri(), "not_exported": _other_kinds(world, _KEPT_BY_HTML) + lost}


def _snapshot(call: Call) -> World:
    world = call.world.copy()
    if not world.entities:
        raise ToolError("empty_world", "The world is empty. Build or load one before exporting it.", cause="state")
    return world


def _write(call: Call, path: Path, data: bytes) -> Json:
    call.stop_if_cancelled()
    with writing(path):
        write_atomic(path, data)
    return {"path": str(path), "bytes": len(data)}


def _other_kinds(world: World, kept: set[str]) -> list[str]:
    undrawn = (key for entity in world.entities.values() for key in entity.components.keys() - drawn_keys(entity))
    return sorted({*world.singletons, *undrawn} - kept - _BOOKKEEPING)

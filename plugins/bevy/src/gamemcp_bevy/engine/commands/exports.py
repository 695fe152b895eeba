"""Writing the world as a picture, as glTF or as a web page. The server has checked each path."""

import io
from pathlib import Path

from PIL import Image

from gamemcp import ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.formats.files import writing
from gamemcp_bevy.engine.formats.gltf.gameplay import NOT_EXPORTED
from gamemcp_bevy.engine.formats.gltf.writing import Export
from gamemcp_bevy.engine.formats.html.page import make_page
from gamemcp_bevy.engine.geometry.parts import drawn_keys
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.view.shot import Shot
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.shared import requests

_KEPT_BY_GLTF = {"material", "texture", "light", "camera"}
"""Besides everything that is drawn."""
_BOOKKEEPING = {"tags", "generated", "blockout", "navigation", "sound_files"}
_KEPT_BY_HTML = _KEPT_BY_GLTF | {"animation", "behaviors", "behaviors_paused", "label", "environment", "sky", "haze"}


@command(requests.EXPORT_PICTURE, background=True)
def export_picture(call: Call, args: requests.ExportPicture) -> Json:
    path, encoded = args.path, io.BytesIO()
    picture = call.view.shoot(Shot(args.width, args.height))
    picture.image.save(encoded, Image.registered_extensions()[path.suffix.lower()], quality=92)
    return _write(call, path, encoded.getvalue()) | {"width": args.width, "height": args.height}


@command(requests.EXPORT_GLTF, background=True)
def export_gltf(call: Call, args: requests.ExportGltf) -> Json:
    world = _snapshot(call)
    export = Export(world)
    if args.binary is None:
        result = _write(call, args.path, export.glb())
    else:
        text, binary = export.gltf(args.path.with_suffix(".bin").name)
        beside = _write(call, args.binary, binary)
        result = _write(call, args.path, text) | {"binary": beside["path"]}
    return (
        result
        | export.counts
        | {
            "in_extras": _other_kinds(world, _KEPT_BY_GLTF),
            "not_exported": sorted(NOT_EXPORTED & world.singletons.keys()),
        }
    )


@command(requests.EXPORT_HTML, background=True)
def export_html(call: Call, args: requests.Destination) -> Json:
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

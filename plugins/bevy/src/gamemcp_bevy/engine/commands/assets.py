"""The engine's part in gen_generate_asset."""

from pathlib import Path

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import describe_bounds
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.formats.files import read_bytes
from gamemcp_bevy.formats.gltf.importing import free_names, import_gltf
from gamemcp_bevy.geometry.bounds import family_bounds
from gamemcp_bevy.tools.assets import Placing
from gamemcp_bevy.tools.entities import EntityName
from gamemcp_bevy.world import Entity, Transform


class FinishedAsset(Placing):
    path: Path


@command()
def check_name_is_free(call: Call, args: EntityName) -> Json:
    if args.name in call.world.entities:
        raise ToolError("duplicate_name", f"An entity named {args.name!r} already exists. Choose another name.")
    return {}


@command(background=True)
def spawn_asset(call: Call, args: FinishedAsset) -> Json:
    world = call.world
    try:
        model = import_gltf(read_bytes(args.path), world.assets)
    except ToolError as error:
        message = f"The asset server's mesh, kept as {args.path}, cannot be used. {error.message}"
        raise ToolError("malformed_reply", message, cause="environment") from error
    with world.lock:
        call.stop_if_cancelled()
        # The name may have been taken while the mesh was being made.
        name = free_names(world.entities.__contains__)(args.name)
        with world.edit(f"spawn the asset {name}") as edit:
            model.add_to(edit, Entity(name, Transform(position=args.position, scale=(args.scale,) * 3)))
        bounds = describe_bounds(family_bounds(world, world.entities[name]))
    return {"entity": name, "path": str(args.path), "world_bounds": bounds}

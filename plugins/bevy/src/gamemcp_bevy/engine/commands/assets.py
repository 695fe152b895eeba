"""The engine's part in gen_generate_asset."""

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import describe_bounds
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.formats.files import read_bytes
from gamemcp_bevy.engine.formats.gltf.importing import free_names, import_gltf
from gamemcp_bevy.engine.geometry.bounds import family_bounds
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.shared import requests
from gamemcp_bevy.shared.tools.entities import EntityName


@command(requests.CHECK_NAME_IS_FREE)
def check_name_is_free(call: Call, args: EntityName) -> Json:
    if args.name in call.world.entities:
        raise ToolError("duplicate_name", f"An entity named {args.name!r} already exists. Choose another name.")
    return {}


@command(requests.SPAWN_ASSET, background=True)
def spawn_asset(call: Call, args: requests.FinishedAsset) -> Json:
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

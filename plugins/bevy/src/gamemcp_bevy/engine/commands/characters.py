"""The player, its camera, NPCs and dialogue."""

from dataclasses import replace

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import attach, built, free_name, noted, outcome, session_of, unused
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.formats.loading import find_model, load_model
from gamemcp_bevy.geometry.transforms import transform_of, world_matrix
from gamemcp_bevy.specs.characters import HUMANOID
from gamemcp_bevy.tools.characters import AddNpc, SetCameraMode, SetNpcDialogue, SetSpawnPoint, SpawnPlayer
from gamemcp_bevy.world import Entity, Transform
from gamemcp_bevy.world.components.characters import Dialogue, Npc, Player, PlayerCamera, SpawnPoint
from gamemcp_bevy.world.components.interface import Label

_CAMERA_USERS = {
    "distance": {"third_person", "top_down"},
    "pitch": {"first_person", "third_person", "top_down"},
    "fixed_position": {"fixed"},
    "fixed_look_at": {"fixed"},
}
_NPC_USERS = {"patrol_points": {"patrol"}, "patrol_speed": {"patrol", "wander"}, "wander_radius": {"wander"}}


def _upright(args: SpawnPlayer | SetSpawnPoint) -> tuple[Transform, str | None]:
    x, yaw, z = args.rotation
    note = "The player stays upright, so only the Y of rotation counts." if x or z else None
    return Transform(position=args.position, rotation_degrees=(0, yaw, 0)), note


@command()
def gen_spawn_player(call: Call, args: SpawnPlayer) -> Json:
    world, player = call.world, built(Player, args)
    transform, note = _upright(args)
    start = next((entity for entity, point in world.having(SpawnPoint) if point.is_default), None)
    if start and args.model_fields_set.isdisjoint(("position", "rotation")):
        transform = transform_of(world_matrix(world, start))
    entity = next((entity for entity, _ in world.having(Player)), None) or Entity(free_name(world, "Player"))
    with world.edit("spawn the player") as edit:
        edit.put(replace(entity, transform=transform, parent=None).having(player))
        camera = edit.singleton(PlayerCamera)
        if camera is None or not args.model_fields_set.isdisjoint(("camera_mode", "camera_distance")):
            edit.set(
                (camera or PlayerCamera()).changed(mode=args.camera_mode, distance=args.camera_distance, pitch=None)
            )
    session_of(call.engine)
    return outcome(entity.name, player, note) | {"position": transform.position}


@command()
def gen_set_spawn_point(call: Call, args: SetSpawnPoint) -> Json:
    world, point = call.world, SpawnPoint(is_default=args.is_default)
    transform, note = _upright(args)
    defaults = [entity for entity, other in world.having(SpawnPoint) if other.is_default and args.is_default]
    name = args.name or (defaults[0].name if defaults else free_name(world, "SpawnPoint"))
    with world.edit(f"set the spawn point {name}") as edit:
        for entity in defaults:
            edit.put(entity.having(SpawnPoint(is_default=False)))
        if (existing := edit.find(name)) and existing.get(SpawnPoint):
            edit.put(replace(existing, transform=transform, parent=None).having(point))
        else:
            edit.add(Entity(name, transform).having(point))
        for player, _ in world.having(Player) if args.is_default else ():
            edit.put(replace(player, transform=transform, parent=None))
    return outcome(name, point, note)


@command(background=True)
def gen_add_npc(call: Call, args: AddNpc) -> Json:
    npc = built(Npc, args)
    entity = Entity(args.name, Transform(position=args.position)).having(npc, Label(text=args.name, offset_y=0.2))
    model = None
    try:
        if args.model != HUMANOID:
            model = load_model(find_model(args.model, call.engine.config.workspace), call.world.assets)
    except ToolError as error:
        raise ToolError(
            error.code, f"model is {HUMANOID} or a glTF file. {error.message}", cause=error.cause
        ) from error
    with call.world.edit(f"add {args.name}") as edit:
        call.stop_if_cancelled()
        if model is None:
            edit.add(entity)
        else:
            model.add_to(edit, entity)
    return outcome(args.name, npc, unused(args, args.behavior, _NPC_USERS))


@command()
def gen_set_npc_dialogue(call: Call, args: SetNpcDialogue) -> Json:
    leads_to = {node.id: [choice.next_node_id for choice in node.choices] for node in args.nodes}
    waiting: list[str | None] = [args.start_node]
    while waiting:
        waiting += leads_to.pop(waiting.pop() or "", ())
    note = f"No choice leads to {', '.join(list(leads_to)[:20])}." if leads_to else None
    return attach(call, args.npc_id, built(Dialogue, args), note) | {"dialogue": {"nodes": len(args.nodes)}}


@command()
def gen_set_camera_mode(call: Call, args: SetCameraMode) -> Json:
    camera = built(PlayerCamera, args)
    with call.world.edit(f"set the camera mode to {args.mode}") as edit:
        edit.set(camera)
    lonely = None if call.world.having(Player) else "It needs a player to follow: call gen_spawn_player."
    return {camera.key: camera.summary(), **noted(unused(args, args.mode, _CAMERA_USERS), lonely)}

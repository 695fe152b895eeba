"""The player, its camera, NPCs and dialogue."""

from dataclasses import replace

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import (
    attach,
    built,
    burying_height,
    free_name,
    noted,
    outcome,
    refuse_unused,
    session_of,
)
from gamemcp_bevy.engine.commands.inspection import describe_bounds
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.formats.gltf.importing import Imported
from gamemcp_bevy.engine.geometry.bounds import entity_bounds
from gamemcp_bevy.engine.geometry.transforms import Triple, transform_of, world_matrix
from gamemcp_bevy.engine.media import character_model, describe_character_model, standing
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.characters import Dialogue, Npc, Player, PlayerCamera, SpawnPoint
from gamemcp_bevy.engine.world.components.interface import Label
from gamemcp_bevy.engine.world.components.models import Model, Playing
from gamemcp_bevy.shared.tools.characters import (
    ADD_NPC,
    HUMANOID,
    SET_CAMERA_MODE,
    SET_NPC_DIALOGUE,
    SET_SPAWN_POINT,
    SPAWN_PLAYER,
    AddNpc,
    PlayerSpec,
    SetCameraMode,
    SetNpcDialogue,
    SetSpawnPoint,
    SpawnPlayer,
)

_FIGURE_HEIGHT = 1.8
_CAMERA_USERS = {
    "distance": {"third_person", "top_down"},
    "pitch": {"first_person", "third_person", "top_down"},
    "fixed_position": {"fixed"},
    "fixed_look_at": {"fixed"},
}
_NPC_USERS = {
    "patrol_points": {"patrol"},
    "patrol_speed": {"patrol", "wander", "chase"},
    "wander_radius": {"wander"},
    "chase_radius": {"chase"},
}


def _above_ground(world: World, position: Triple, origin: float = 0) -> tuple[Triple, str | None]:
    """Play lifts a character out of a hill, and pictures and exports should agree. `origin` is above its feet."""
    if (height := burying_height(world, position)) is None:
        return position, None
    y = round(height + origin, 3)
    return (position[0], y, position[2]), f"That was under the terrain, so it was raised to y = {y:g}."


def _standing(world: World, args: SpawnPlayer | SetSpawnPoint, player: PlayerSpec) -> tuple[Transform, str | None]:
    x, yaw, z = args.rotation
    if x or z:
        raise ToolError(
            "invalid_argument", "The player stays upright: give rotation as [0, Y, 0]. gen_set_camera_mode has a pitch."
        )
    position, note = _above_ground(world, args.position, player.collision_height / 2)
    return Transform(position=position, rotation_degrees=(0, yaw, 0)), note


@command(SPAWN_PLAYER, background=True)
def gen_spawn_player(call: Call, args: SpawnPlayer) -> Json:
    refuse_unused(args, {"camera_distance": {"third_person"}}, args.camera_mode)
    model = character_model(call, args.model or HUMANOID)
    with call.world.lock:
        call.stop_if_cancelled()
        return _spawn_player(call, args, model)


def _spawn_player(call: Call, args: SpawnPlayer, model: Imported | None) -> Json:
    world, player = call.world, built(Player, args)
    transform, note = _standing(world, args, player)
    start = next((entity for entity, point in world.having(SpawnPoint) if point.is_default), None)
    if start and args.model_fields_set.isdisjoint(("position", "rotation")):
        transform, note = transform_of(world_matrix(world, start)), None
    entity = next((entity for entity, _ in world.having(Player)), None) or Entity(free_name(world, "Player"))
    if args.model:
        entity = entity.lacking(Model, Playing)
    elif (worn := entity.get(Model)) and worn.file:
        model = Imported(worn, [], [], [])
    if model:
        unlit = replace(model, children=[], lost=model.lost + ["its lights"] * bool(model.children))
        # A model faces +Z, and the player -Z.
        model = standing(call, unlit, player.collision_height, feet=-player.collision_height / 2, turn=180)
        entity = entity.having(*filter(None, [model.whole]))
    with world.edit("spawn the player") as edit:
        edit.put(replace(entity, transform=transform, parent=None).having(player))
        camera = edit.singleton(PlayerCamera)
        if camera is None or not args.model_fields_set.isdisjoint(("camera_mode", "camera_distance")):
            edit.set(
                (camera or PlayerCamera()).changed(mode=args.camera_mode, distance=args.camera_distance, pitch=None)
            )
    session_of(call.engine)
    return outcome(entity.name, player, note) | {"position": transform.position} | describe_character_model(model)


@command(SET_SPAWN_POINT)
def gen_set_spawn_point(call: Call, args: SetSpawnPoint) -> Json:
    world, point = call.world, SpawnPoint(is_default=args.is_default)
    transform, note = _standing(world, args, next((player for _, player in world.having(Player)), Player()))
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


@command(ADD_NPC, background=True)
def gen_add_npc(call: Call, args: AddNpc) -> Json:
    refuse_unused(args, _NPC_USERS, args.behavior)
    npc, model = built(Npc, args), character_model(call, args.model)
    if model and args.height:
        model = standing(call, model, args.height)
    scale = 1 if model or not args.height else args.height / _FIGURE_HEIGHT
    with call.world.edit(f"add {args.name}") as edit:
        call.stop_if_cancelled()
        position, note = _above_ground(call.world, args.position)
        entity = Entity(args.name, Transform(position=position, scale=(scale,) * 3))
        entity = entity.having(npc, Label(text=args.name, offset_y=0.2))
        if model is None:
            edit.add(entity)
        else:
            model.add_to(edit, entity)
    with call.world.lock:
        bounds = describe_bounds(entity_bounds(call.world, call.world.entity(args.name)))
    return outcome(args.name, npc, note) | {"world_bounds": bounds} | describe_character_model(model)


@command(SET_NPC_DIALOGUE)
def gen_set_npc_dialogue(call: Call, args: SetNpcDialogue) -> Json:
    leads_to = {node.id: [choice.next_node_id for choice in node.choices] for node in args.nodes}
    waiting: list[str | None] = [args.start_node]
    while waiting:
        waiting += leads_to.pop(waiting.pop() or "", ())
    note = f"No choice leads to {', '.join(list(leads_to)[:20])}." if leads_to else None
    return attach(call, args.npc_id, built(Dialogue, args), note) | {"dialogue": {"nodes": len(args.nodes)}}


@command(SET_CAMERA_MODE)
def gen_set_camera_mode(call: Call, args: SetCameraMode) -> Json:
    refuse_unused(args, _CAMERA_USERS, args.mode)
    camera = built(PlayerCamera, args)
    with call.world.edit(f"set the camera mode to {args.mode}") as edit:
        edit.set(camera)
    lonely = None if call.world.having(Player) else "It needs a player to follow: call gen_spawn_player."
    return {camera.key: camera.summary(), **noted(lonely)}

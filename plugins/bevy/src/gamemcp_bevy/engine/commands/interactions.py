"""Triggers, teleporters, collectibles, doors and links."""

from typing import get_args

from gamemcp import ToolError, did_you_mean
from gamemcp_bevy.engine.authoring import attach, built, buried, create, extended, free_name, refuse_unused
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.characters import Player, is_character
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door, Links, Teleporter, Triggers
from gamemcp_bevy.engine.world.components.interface import Label
from gamemcp_bevy.engine.world.components.physics import Body
from gamemcp_bevy.shared.tools.interactions import (
    ADD_COLLECTIBLE,
    ADD_DOOR,
    ADD_TELEPORTER,
    ADD_TRIGGER,
    LINK_ENTITIES,
    PLAYER_EVENTS,
    AddCollectible,
    AddDoor,
    AddTeleporter,
    AddTrigger,
    Link,
    LinkEntities,
    Trigger,
)

_ON_THE_PLAYER = {"add_score", "damage", "kill", "win", "lose", "restart", "load_world"}
_TRIGGER_USERS = {
    "radius": {"proximity", "area_enter", "area_exit"},
    "cooldown": {"proximity", "click", "area_enter", "area_exit", "area_stay", "collision"},
    "interval": {"timer"},
    "max_distance": {"click"},
    "destination": {"teleport", "spawn", "animate"},
    "text": {"show_text", "win", "lose"},
    "amount": {"add_score", "damage"},
    "duration": {"damage"},
    "world": {"load_world"},
    "category": {"add_score"},
    "state_key": {"toggle_state"},
    "sound": {"play_sound"},
    "animation": {"animate"},
    "target_id": set(get_args(Trigger.model_fields["action"].annotation)) - _ON_THE_PLAYER,
}
_EVENT_SOURCES = {
    "collected": (Collectible.key, "gen_add_collectible"),
    "opened": (Door.key, "gen_add_door"),
    "closed": (Door.key, "gen_add_door"),
    "triggered": (Triggers.key, "gen_add_trigger"),
}


@command(ADD_TRIGGER)
def gen_add_trigger(call: Call, args: AddTrigger) -> Json:
    refuse_unused(args, _TRIGGER_USERS, args.trigger_type, args.action)
    world = call.world
    held = world.entity(args.entity_id).get(Triggers)
    target = world.entity(args.target_id or args.entity_id)
    if args.action == "animate" and args.destination and (args.animation or _moves_by_itself(target)):
        raise ToolError(
            "invalid_argument",
            "animate with a destination slides a plain entity: it takes no animation, and cannot move a door, a "
            "character or a dynamic body. Use the teleport action for those.",
        )
    if args.world:
        call.engine.find_next_world(args.world)
    triggers = extended(held.items if held and not args.replace else (), built(Trigger, args), "triggers")
    notes = _no_such_item(world, args.requires_item), _not_a_door(target, args.animation)
    return attach(call, args.entity_id, Triggers(items=triggers), *notes, sounds=[args.sound])


@command(ADD_TELEPORTER)
def gen_add_teleporter(call: Call, args: AddTeleporter) -> Json:
    label = [Label(text=args.label, offset_y=0.2, visible_distance=40)] if args.label else []
    name = args.name or free_name(call.world, args.label or "Teleporter")
    top = (args.position[0], args.position[1] + args.size[1] / 2, args.position[2])
    notes = [buried(call.world, top)]
    return create(
        call, name, Transform(position=args.position), built(Teleporter, args), *label, notes=notes, sounds=[args.sound]
    )


@command(ADD_COLLECTIBLE)
def gen_add_collectible(call: Call, args: AddCollectible) -> Json:
    if call.world.entity(args.entity_id).get(Player):
        raise ToolError("invalid_argument", "The player cannot collect itself. Name the entity to pick up.")
    return attach(call, args.entity_id, built(Collectible, args), sounds=[args.pickup_sound])


@command(ADD_DOOR)
def gen_add_door(call: Call, args: AddDoor) -> Json:
    refuse_unused(args, {"auto_close_delay": {"auto_close true"}}, f"auto_close {args.auto_close}".lower())
    entity = call.world.entity(args.entity_id)
    if _moves_by_itself(entity.lacking(Door)):
        raise ToolError(
            "invalid_argument",
            f"{entity.name!r} is a character or a dynamic body, so it cannot be a door. For one that is pushed open, "
            "use a revolute joint.",
        )
    return attach(call, args.entity_id, built(Door, args), _no_such_item(call.world, args.requires_key))


@command(LINK_ENTITIES)
def gen_link_entities(call: Call, args: LinkEntities) -> Json:
    source, target = call.world.entity(args.source_id), call.world.entity(args.target_id)
    action, _, detail = args.target_action.partition(":")
    if action == "load_world":
        call.engine.find_next_world(detail)
    if args.source_event in PLAYER_EVENTS and not source.get(Player):
        raise ToolError("invalid_argument", f"{args.source_event} is an event of the player. Give that as source_id.")
    held = source.get(Links)
    links = extended(held.items if held and not args.replace else (), built(Link, args), "links")
    key, tool = _EVENT_SOURCES.get(args.source_event, (None, ""))
    silent = f"{source.name!r} has no {args.source_event} event until {tool} is called on it."
    notes = silent if key and key not in source.components else None, _not_a_door(target, args.target_action)
    action, _, detail = args.target_action.partition(":")
    return attach(call, source.name, Links(items=links), *notes, sounds=[detail] * (action == "play_sound"))


def _moves_by_itself(entity: Entity) -> bool:
    body = entity.get(Body)
    return bool(entity.get(Door) or is_character(entity) or (body and body.body_type == "dynamic"))


def _not_a_door(target: Entity, action: str | None) -> str | None:
    if (action or "").removeprefix("play_animation:") in ("open", "close") and not target.get(Door):
        return f"{target.name!r} is not a door, so only its is_open state will change. gen_add_door makes it swing."
    return None


def _no_such_item(world: World, item: str | None) -> str | None:
    items = {name for entity, collectible in world.having(Collectible) for name in (entity.name, collectible.category)}
    if item is None or item in items:
        return None
    return f"No collectible has the name or category {item!r} yet.{did_you_mean(item, sorted(items))}"

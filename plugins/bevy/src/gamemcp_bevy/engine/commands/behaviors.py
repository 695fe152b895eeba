"""Animating entities."""

import itertools

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import at_most
from gamemcp_bevy.engine.commands.inspection import page
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.behaviors import Behaviors, BehaviorsPaused, NamedBehavior
from gamemcp_bevy.shared.tools.behaviors import (
    ADD_BEHAVIOR,
    LIST_BEHAVIORS,
    PAUSE_BEHAVIORS,
    REMOVE_BEHAVIOR,
    AddBehavior,
    ListBehaviors,
    PauseBehaviors,
    RemoveBehavior,
)
from gamemcp_bevy.shared.values.behaviors import MAX_BEHAVIORS_PER_ENTITY, followed_entity


def _by_id(entity: Entity) -> dict[str, NamedBehavior]:
    behaviors = entity.get(Behaviors)
    return {item.id: item for item in behaviors.items} if behaviors else {}


@command(ADD_BEHAVIOR)
def gen_add_behavior(call: Call, args: AddBehavior) -> Json:
    with call.world.edit(f"make {args.entity} {args.behavior.type}") as edit:
        entity = edit.entity(args.entity)
        if followed_entity(args.behavior) == entity.name:
            raise ToolError("invalid_argument", f"{entity.name!r} cannot orbit or look at itself. Name another entity.")
        items = _by_id(entity)
        behavior_id = args.behavior_id or next(f"b{n}" for n in itertools.count(1) if f"b{n}" not in items)
        items[behavior_id] = NamedBehavior(id=behavior_id, behavior=args.behavior)
        edit.put(entity.having(Behaviors(items=at_most(MAX_BEHAVIORS_PER_ENTITY, items.values(), "behaviours"))))
    paused = call.world.singleton(BehaviorsPaused) is not None
    return {"entity": args.entity, "behavior_id": behavior_id, "behavior_count": len(items), "paused": paused}


@command(REMOVE_BEHAVIOR)
def gen_remove_behavior(call: Call, args: RemoveBehavior) -> Json:
    with call.world.edit(f"remove behaviour from {args.entity}") as edit:
        entity = edit.entity(args.entity)
        items = _by_id(entity)
        if args.behavior_id is not None and args.behavior_id not in items:
            raise ToolError(
                "behavior_not_found",
                f"{args.entity!r} has no behaviour {args.behavior_id!r}. It has: {', '.join(items) or 'none'}.",
            )
        kept = tuple(item for item in items.values() if args.behavior_id not in (None, item.id))
        if items:
            edit.put(entity.having(Behaviors(items=kept)) if kept else entity.lacking(Behaviors))
    return {"entity": args.entity, "count": len(items) - len(kept), "remaining": [item.id for item in kept]}


@command(LIST_BEHAVIORS)
def gen_list_behaviors(call: Call, args: ListBehaviors) -> Json:
    world = call.world
    holders = [world.entity(args.entity)] if args.entity else [entity for entity, _ in world.having(Behaviors)]

    def describe(entity: Entity) -> Json:
        return {"entity": entity.name, "behaviors": [item.summary() for item in _by_id(entity).values()]}

    return {"paused": world.singleton(BehaviorsPaused) is not None, **page("entities", holders, describe, args)}


@command(PAUSE_BEHAVIORS)
def gen_pause_behaviors(call: Call, args: PauseBehaviors) -> Json:
    with call.world.edit("pause behaviours" if args.paused else "resume behaviours") as edit:
        was_paused = edit.singleton(BehaviorsPaused) is not None
        if args.paused and not was_paused:
            edit.set(BehaviorsPaused())
        elif was_paused and not args.paused:
            edit.unset(BehaviorsPaused)
    return {"paused": args.paused}

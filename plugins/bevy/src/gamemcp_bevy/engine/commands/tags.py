"""Roles and tiers, and editing by them."""

from dataclasses import replace

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.parts import drawn_keys
from gamemcp_bevy.engine.geometry.solidity import family, lineage
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.worldgen import Tags
from gamemcp_bevy.engine.worldgen.blockout import blockout_of, region_of
from gamemcp_bevy.shared.tools.tags import (
    BULK_MODIFY,
    SET_ROLE,
    SET_TIER,
    BulkModify,
    Recolor,
    Rescale,
    SetRole,
    SetTier,
)


@command(SET_TIER)
def gen_set_tier(call: Call, args: SetTier) -> Json:
    return _tag(call.world, args.entity, tier=args.tier)


@command(SET_ROLE)
def gen_set_role(call: Call, args: SetRole) -> Json:
    return _tag(call.world, args.entity, role=args.role)


@command(BULK_MODIFY)
def gen_bulk_modify(call: Call, args: BulkModify) -> Json:
    world, action = call.world, args.action
    chosen = _select(world, args)
    # A child follows its parent, and would otherwise be scaled twice.
    topmost = [e for e in chosen.values() if not any(above.name in chosen for above in list(lineage(world, e))[1:])]
    with world.edit(f"{action.type} {len(chosen)} entities") as edit:
        if isinstance(action, Rescale):
            for entity in topmost:
                scale = tuple(axis * action.factor for axis in entity.transform.scale)
                edit.put(replace(entity, transform=entity.transform.changed(scale=scale)))
        elif isinstance(action, Recolor):
            for member in (member for entity in topmost for member in family(world, entity) if drawn_keys(member)):
                edit.put(member.having((member.get(Material) or Material()).changed(color=action.color)))
        elif action.type == "remove":
            for entity in topmost:
                edit.delete(entity.name)
        else:
            for entity in chosen.values():
                edit.put(replace(entity, visible=action.type == "show"))
    return {"action": action.type, "affected": len(chosen), "entities": list(chosen)[:MOST_NAMES_LISTED]}


def _tag(world: World, name: str, **fields: str) -> Json:
    entity = world.entity(name)
    tags = (entity.get(Tags) or Tags()).changed(**fields)
    with world.edit(f"tag {name}") as edit:
        edit.put(entity.lacking(Tags) if tags == Tags() else entity.having(tags))
    return {"entity": name, **tags.to_json()}


def _select(world: World, args: BulkModify) -> dict[str, Entity]:
    """What was not generated belongs to any region that it stands in."""
    region = region_of(blockout_of(world).spec, args.region_id) if args.region_id else None
    tagged = world.having(Tags)
    chosen = {}
    for entity, tags in tagged:
        if args.role in (None, tags.role) and args.tier in (None, tags.tier):
            x, _, z = world_matrix(world, entity)[:3, 3]
            stands_in = region and tags.region is None and tags.role != "ground" and region.bounds.holds(x, z)
            if region is None or tags.region == region.id or stands_in:
                chosen[entity.name] = entity
    if not chosen:
        in_use = sorted({word for _, tags in tagged for word in (tags.role, tags.tier)} - {"untagged", "untiered"})
        raise ToolError(
            "nothing_matched",
            f"No entity matches. The roles and tiers in use are: {', '.join(in_use) or 'none'}. "
            "Tag entities with gen_set_role or gen_set_tier.",
        )
    return chosen

"""Planning, laying out, populating and regenerating a world."""

from collections import Counter
from contextlib import nullcontext

from gamemcp import ToolError
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.world.components.worldgen import Generated
from gamemcp_bevy.engine.worldgen.blockout import apply_blockout, blockout_of, region_of, replace_region
from gamemcp_bevy.engine.worldgen.drafts import drafting
from gamemcp_bevy.engine.worldgen.effects import effects
from gamemcp_bevy.engine.worldgen.placement import HINT_TOPICS
from gamemcp_bevy.engine.worldgen.planning import plan
from gamemcp_bevy.engine.worldgen.regions import Keep, Outcome, fill_regions
from gamemcp_bevy.engine.worldgen.roads import seed_for
from gamemcp_bevy.engine.worldgen.themes import ACCENT_TOPICS, hero_kind, theme_of
from gamemcp_bevy.engine.worldgen.vocabulary import read
from gamemcp_bevy.shared.tools.worldgen import (
    APPLY_BLOCKOUT,
    MODIFY_BLOCKOUT,
    PLAN_LAYOUT,
    POPULATE_REGION,
    REGENERATE,
    AddRegion,
    ApplyBlockout,
    ModifyBlockout,
    MoveRegion,
    PlanLayout,
    PopulateRegion,
    Regenerate,
    ResizeRegion,
    SetDensity,
)
from gamemcp_bevy.shared.values.blockout import Region, RegionBounds, Spec


@command(PLAN_LAYOUT)
def gen_plan_layout(call: Call, args: PlanLayout) -> Json:
    words = read(args.prompt)
    spec = plan(words, args.size, seed_for(0, args.prompt) if args.seed is None else args.seed)
    return {"words": effects(words, spec), **spec.model_dump(mode="json", by_alias=True, exclude_none=True)}


@command(APPLY_BLOCKOUT)
def gen_apply_blockout(call: Call, args: ApplyBlockout) -> Json:
    spec = Spec(**{name: value for name, value in args.spec if name in Spec.model_fields})
    with drafting(call.world, "apply a blockout") as draft:
        kept = apply_blockout(
            draft, spec, outlines=args.show_debug_volumes, terrain=args.generate_terrain, paths=args.generate_paths
        )
    regions = {}
    for region in spec.regions:
        theme = theme_of(region, spec)
        regions[region.id] = {"theme": theme, "heroes": [hero_kind(slot, theme) for slot in region.hero_slots]}
    return {
        "regions": regions,
        "spawned": [entity.name for entity, _ in call.world.having(Generated)][:MOST_NAMES_LISTED],
        "accents": read(". ".join(spec.palette.accent_elements), whole=False).report(ACCENT_TOPICS),
        **_listed("kept_edits", kept),
        "entity_count": len(call.world.entities),
        "next": 'gen_populate_region with region_id "*" fills every region.',
    }


@command(POPULATE_REGION)
def gen_populate_region(call: Call, args: PopulateRegion) -> Json:
    spec = blockout_of(call.world).spec
    names = list(spec.by_id) if args.region_id == "*" else [region_of(spec, args.region_id).id]
    with drafting(call.world, f"populate {args.region_id}") as draft:
        keep: Keep = "edits" if args.replace_existing else "everything"
        outcome = fill_regions(draft, dict.fromkeys(names, args.style_hint), keep)
    result = _describe(outcome) | {"entity_count": len(call.world.entities)}
    if args.style_hint:
        topics = ("density", "kind") if spec.interior else HINT_TOPICS
        result["style_hint"] = read(args.style_hint, whole=False).report(topics)
    if not any(region.placed for region in outcome.regions.values()):
        result["note"] = "No free, dry and level place is left. To restyle a region, set replace_existing."
    return result


@command(MODIFY_BLOCKOUT)
def gen_modify_blockout(call: Call, args: ModifyBlockout) -> Json:
    action, spec = args.action, blockout_of(call.world).spec
    region: Region | None = None
    if isinstance(action, AddRegion):
        name, region = action.region.id, action.region
        if name in spec.by_id:
            raise ToolError("duplicate_name", f"There is already a region {name!r}. Choose another id.")
    else:
        name, old = action.region_id, region_of(spec, action.region_id)
        if isinstance(action, SetDensity):
            region = old.model_copy(update={"density": action.density})
        elif isinstance(action, MoveRegion):
            region = _rebounded(old, RegionBounds(center=action.new_center, size=old.bounds.size))
        elif isinstance(action, ResizeRegion):
            region = _rebounded(old, RegionBounds(center=action.center or old.bounds.center, size=action.size))
    result: Json = {"action": action.action, "region_id": name}
    with drafting(call.world, f"{action.action} {name}") as draft:
        replace_region(draft, name, region)
        if args.auto_regenerate or region is None:
            result |= _describe(fill_regions(draft, {name: None}, "edits"))
    return result | {"changed_regions": blockout_of(call.world).changed_regions}


@command(REGENERATE)
def gen_regenerate(call: Call, args: Regenerate) -> Json:
    blockout = blockout_of(call.world)
    names = blockout.changed_regions if args.region_ids is None else args.region_ids
    hints = {region_of(blockout.spec, name).id: None for name in names}
    if not hints:
        return {"regions": {}, "note": "No region has changed. Name some in region_ids to rebuild them anyway."}
    with nullcontext(call.world.copy()) if args.preview_only else drafting(call.world, "regenerate") as draft:
        outcome = fill_regions(draft, hints, "edits" if args.preserve_manual else "nothing")
    return {"preview_only": args.preview_only, **_describe(outcome), "entity_count": len(draft.entities)}


def _rebounded(region: Region, bounds: RegionBounds) -> Region:
    """Hero slots keep their places within it."""
    slots, old = [], region.bounds
    for slot in region.hero_slots:
        x, z = (
            bounds.center[axis] + (slot.position[2 * axis] - old.center[axis]) * bounds.size[axis] / old.size[axis]
            for axis in (0, 1)
        )
        slots.append({**dict(slot), "position": (round(x, 3), slot.position[1], round(z, 3))})
    return Region.model_validate({**dict(region), "bounds": bounds, "hero_slots": slots})


def _describe(outcome: Outcome) -> Json:
    regions = {
        name: {
            "placed": dict(region.placed),
            "kinds": dict(Counter(region.kinds).most_common()),
            "removed": region.removed,
            **_listed("kept_edits", region.kept_edits),
            **_listed("no_room_for", region.crowded_out),
        }
        for name, region in outcome.regions.items()
    }
    return {
        "regions": regions,
        **_listed("landscape_changed", outcome.landscape),
        **_listed("reseated_elsewhere", outcome.reseated),
        **_listed("cleared_elsewhere", outcome.cleared),
    }


def _listed(key: str, names: list[str]) -> Json:
    more = {f"{key}_count": len(names)} if len(names) > MOST_NAMES_LISTED else {}
    return {key: names[:MOST_NAMES_LISTED], **more} if names else {}

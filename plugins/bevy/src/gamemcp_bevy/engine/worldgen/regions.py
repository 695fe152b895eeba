"""Populating and regenerating regions, around whatever was made or edited by hand. These work on a draft."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gamemcp_bevy.engine.geometry.transforms import triple
from gamemcp_bevy.engine.world import Entity, Transaction, World
from gamemcp_bevy.engine.world.components.worldgen import Filling, Footpath, Generated, Prop, Tags
from gamemcp_bevy.engine.worldgen.blockout import blockout_of, rebuild_landscape, revised, show_outlines, with_region
from gamemcp_bevy.engine.worldgen.drafts import delete_alone, edited_names, stamped
from gamemcp_bevy.engine.worldgen.placement import Filler, Placement
from gamemcp_bevy.engine.worldgen.roads import slot_radius
from gamemcp_bevy.engine.worldgen.site import Plot, Site, plot_of
from gamemcp_bevy.engine.worldgen.themes import ROLES
from gamemcp_bevy.shared.values.blockout import Region, Spec

Keep = Literal["everything", "edits", "nothing"]
"""Which of a region's generated things survive. What was made by hand always does."""


@dataclass
class RegionOutcome:
    placed: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    removed: int = 0
    kept_edits: list[str] = field(default_factory=list)
    crowded_out: list[str] = field(default_factory=list)


@dataclass
class Outcome:
    """Attributes:
    landscape: The terrain, water and paths that changed.
    reseated, cleared: Things of other regions whose ground moved, or that a path or water now covers.
    """

    regions: dict[str, RegionOutcome]
    landscape: list[str] = field(default_factory=list)
    reseated: list[str] = field(default_factory=list)
    cleared: list[str] = field(default_factory=list)


def fill_regions(world: World, hints: Mapping[str, str | None], keep: Keep) -> Outcome:
    """Build regions as they are now planned. `hints` has each one's style hint, or None for the one it had."""
    old = blockout_of(world)
    outcome = Outcome({name: RegionOutcome() for name in hints})
    built, edited, members = old.built, edited_names(world), _members(world)
    skipped: dict[str, set[str]] = {}
    followers: list[tuple[Entity, Region, Region]] = []
    with world.edit("clear") as edit:
        for name in hints:
            was, wanted = old.built.by_id.get(name), old.spec.by_id.get(name)
            built = with_region(built, name, wanted)
            # What stands for an outdated plan cannot simply be added to.
            keeps = "edits" if keep == "everything" and was != wanted else keep
            emptied = set(old.fillings.get(name, Filling()).slots.split()) - members[name].keys()
            skipped[name] = emptied if keeps == "edits" else set()
            for slot, entity in members[name].items():
                if keeps == "everything" or (keeps == "edits" and entity.name in edited):
                    skipped[name].add(slot)
                    outcome.regions[name].kept_edits += [entity.name] if entity.name in edited else []
                    followers += [(entity, was, wanted)] if was and wanted and was != wanted else []
                elif edit.find(entity.name):
                    delete_alone(world, edit, entity.name)
                    outcome.regions[name].removed += 1
    built = _with_paths_of(built, old.spec)
    if built != old.built:
        outcome.landscape = rebuild_landscape(world, built)
    if outcome.landscape:
        _settle_others(world, built, edited, outcome)
    _carry_along(world, built, followers)
    _place(world, built, hints, skipped, members, outcome)
    show_outlines(world)
    return outcome


def _members(world: World) -> dict[str, dict[str, Entity]]:
    """For each region, its generated things by slot."""
    members: dict[str, dict[str, Entity]] = defaultdict(dict)
    for entity, made in world.having(Generated):
        if made.slot and (tags := entity.get(Tags)) and tags.region:
            members[tags.region][made.slot] = entity
    return members


def _with_paths_of(built: Spec, wanted: Spec) -> Spec:
    paths = [path for path in wanted.paths if {path.start, path.to} <= built.by_id.keys()]
    return revised(built, paths=paths)


def _settle_others(world: World, spec: Spec, edited: set[str], outcome: Outcome) -> None:
    """Things outside the regenerated regions move only if the landscape under them did."""
    others = [(e, made) for e, made in world.having(Generated) if made.slot and e.name not in edited]
    found = Site(world, spec.terrain.base_height).survey(
        np.reshape([made.position[::2] for _, made in others], (-1, 2))
    )
    with world.edit("settle") as edit:
        for (entity, made), height, verge in zip(others, found.height.tolist(), found.verge, strict=True):
            x, y, z = made.position
            is_hero = made.slot.startswith("h")
            on_a_path = (
                not is_hero and verge < plot_of(world, entity, entity.get(Prop) or Prop(kind="grass")).foot_radius
            )
            if on_a_path or (np.isnan(height) and not is_hero):
                outcome.cleared += edit.delete(entity.name)
            elif abs(height - y) > 0.03:
                outcome.reseated.append(entity.name)
                moved = entity.transform.changed(position=(x, round(height, 3), z))
                edit.put(stamped(replace(entity, transform=moved).lacking(Footpath), made.slot))
    if outcome.cleared:
        _forget_slots(world, [(e, made) for e, made in others if e.name not in world.entities])


def _forget_slots(world: World, cleared: list[tuple[Entity, Generated]]) -> None:
    """Or they would later be taken for slots that were emptied by hand."""
    blockout = blockout_of(world)
    gone = {((entity.get(Tags) or Tags()).region, made.slot) for entity, made in cleared}
    fillings = {
        name: filling.changed(slots=" ".join(slot for slot in filling.slots.split() if (name, slot) not in gone))
        for name, filling in blockout.fillings.items()
    }
    with world.edit("forget") as edit:
        edit.set(blockout.changed(fillings=fillings))


def _carry_along(world: World, spec: Spec, followers: list[tuple[Entity, Region, Region]]) -> None:
    """A thing that was edited but never moved goes with its region, if there is room at the other end."""
    movers = [
        (entity, made, prop, np.subtract(wanted.bounds.center, was.bounds.center) + made.position[::2])
        for entity, was, wanted in followers
        if (made := entity.get(Generated)) and (prop := entity.get(Prop))
        if made.position == entity.transform.position and entity.parent is None
    ]
    if not movers:
        return
    site = Site(world, spec.terrain.base_height, ignoring={entity.name for entity, *_ in movers})
    found = site.survey(np.array([target for *_, target in movers]))
    with world.edit("carry") as edit:
        for (entity, made, prop, (x, z)), height, verge in zip(movers, found.height, found.verge, strict=True):
            plot = plot_of(world, entity, prop)._replace(x=x, z=z)
            clear = verge >= plot.foot_radius or made.slot.startswith("h")
            if clear and not np.isnan(height) and site.is_free(plot, low=True):
                position = triple(np.round((x, height, z), 3))
                moved = replace(entity, transform=entity.transform.changed(position=position))
                edit.put(moved.lacking(Footpath).having(made.changed(position=position)))


def _place(
    world: World,
    spec: Spec,
    hints: Mapping[str, str | None],
    skipped: dict[str, set[str]],
    former: dict[str, dict[str, Entity]],
    outcome: Outcome,
) -> None:
    blockout = blockout_of(world)
    site = Site(world, spec.terrain.base_height)
    fillings = {name: filling for name, filling in blockout.fillings.items() if name in spec.by_id}
    styles = {
        name: fillings.get(name, Filling()).style_hint if hint is None else hint
        for name, hint in hints.items()
        if name in spec.by_id
    }
    fillers = {name: Filler(site, spec, spec.by_id[name], hint, skipped[name]) for name, hint in styles.items()}
    # Every hero first, and room is kept for those of regions that are still empty.
    heroes = {name: list(filler.heroes()) for name, filler in fillers.items()}
    for region in spec.regions:
        for slot in region.hero_slots if region.id not in fillers and region.id not in fillings else ():
            site.take(Plot(*slot.position[::2], slot_radius(slot), slot_radius(slot)))
    with world.edit("place") as edit:
        for name, filler in fillers.items():
            report, slots = outcome.regions[name], set(skipped[name])
            name_for = _namer(edit, name, former[name])
            for placement in itertools.chain(heroes[name], filler.rest()):
                edit.put(_entity(name_for(placement), name, placement))
                report.placed[placement.tier] += 1
                report.kinds[placement.prop.kind] += 1
                slots.add(placement.slot)
            report.crowded_out = filler.crowded_out
            fillings[name] = Filling(style_hint=styles[name], slots=" ".join(sorted(slots)))
        edit.set(blockout.changed(fillings=fillings))


def _namer(edit: Transaction, region_id: str, former: dict[str, Entity]) -> Callable[[Placement], str]:
    """The same kind of thing in the same slot keeps its name, which the caller may have noted."""
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
    reserved = {entity.name for entity in former.values()}

    def name_for(placement: Placement) -> str:
        stem, old = f"{region_id}_{placement.prop.kind}_", former.get(placement.slot)
        if old and old.name.startswith(stem) and not edit.find(old.name):
            return old.name
        fresh = (f"{stem}{number}" for number in numbers[stem])
        return next(name for name in fresh if name not in reserved and not edit.find(name))

    return name_for


def _entity(name: str, region_id: str, placement: Placement) -> Entity:
    tags = Tags(tier=placement.tier, role=ROLES[placement.prop.kind], region=region_id)
    paving = [placement.footpath] if placement.footpath else []
    return stamped(Entity(name, placement.transform).having(placement.prop, tags, *paving), placement.slot)

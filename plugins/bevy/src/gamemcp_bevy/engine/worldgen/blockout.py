"""Lays out a plan's landscape and outlines, and changes the plan. These work on a draft: see `drafts`."""

import itertools
from dataclasses import replace

import numpy as np

from gamemcp import NextAction, ToolError, did_you_mean
from gamemcp_bevy.engine.geometry.bounds import world_bounds
from gamemcp_bevy.engine.geometry.cameras import frame_bounds
from gamemcp_bevy.engine.geometry.transforms import triple
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.landscape import Terrain
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.engine.world.components.worldgen import Blockout, Generated, Outline, Slab, Tags
from gamemcp_bevy.engine.worldgen.bodies import stage_of
from gamemcp_bevy.engine.worldgen.drafts import delete_alone, edited_names, stamped
from gamemcp_bevy.engine.worldgen.interiors import interior_entities
from gamemcp_bevy.engine.worldgen.land import fitted_size, land_entities, sky_of, terrain_size
from gamemcp_bevy.engine.worldgen.roads import path_entities
from gamemcp_bevy.engine.worldgen.volcanoes import lava_entities
from gamemcp_bevy.shared.values.blockout import Region, Spec

_REGION_COLORS = ("#3c8cff38", "#ff5c8a38", "#ffd23c38", "#a56bf038", "#2fd6c038")
_HERO_COLOR = "#ff8a2490"
_VIEW = ((0.36, 0.36, 0.84), (0.0, 0.04, 0.0))
"""Where the camera is and what it looks at, in widths of the plan. It is level enough to show the horizon."""
_VOLCANO_VIEW = ((0.36, 0.46, 1.05), (-0.08, 0.2, -0.25))


def blockout_of(world: World) -> Blockout:
    blockout = world.singleton(Blockout)
    if blockout is None:
        raise ToolError(
            "no_blockout",
            "The world has no blockout. Make a spec with gen_plan_layout and pass it to gen_apply_blockout.",
            cause="state",
            next_actions=[NextAction("gen_plan_layout", "Plan a world from a prompt.")],
        )
    return blockout


def region_of(spec: Spec, region_id: str) -> Region:
    if region_id not in spec.by_id:
        hint = did_you_mean(region_id, spec.by_id) or f" The regions are: {', '.join(spec.by_id) or 'none'}."
        raise ToolError("region_not_found", f"The blockout has no region {region_id!r}.{hint}")
    return spec.by_id[region_id]


def revised(spec: Spec, **fields: object) -> Spec:
    return Spec.model_validate({**dict(spec), **fields})


def apply_blockout(world: World, spec: Spec, *, outlines: bool, terrain: bool, paths: bool) -> list[str]:
    """Replace any earlier blockout. Returns the things of that one which were edited by hand, and so stay."""
    spec = revised(spec, size=fitted_size(spec))
    blockout = Blockout(spec=spec, built=spec, outlines=outlines, terrain=terrain, paths=paths)
    _check_on_terrain(blockout)
    edited = edited_names(world)
    kept = []
    with world.edit("blockout") as edit:
        for entity, made in world.having(Generated):
            if entity.name in edited and (made.slot or Slab.key in entity.components):
                kept.append(entity.name)
                edit.put(entity.lacking(Generated))
            else:
                delete_alone(world, edit, entity.name)
        for entity in _landscape(blockout):
            if entity.name not in kept:
                edit.add(stamped(entity))
            elif world.entities[entity.name].transform != entity.transform:
                edit.add(stamped(replace(entity, name=_free_name(world, entity.name))))
        edit.set(blockout)
    # Without terrain it is an addition to a scene, which keeps its own sky and camera.
    with world.edit("staging") as edit:
        for staging in (sky_of(spec), _overview(world, spec)):
            if terrain or staging.key not in world.singletons:
                edit.set(staging)
    show_outlines(world)
    return kept


def replace_region(world: World, region_id: str, region: Region | None) -> None:
    """Add, change or remove a region in the plan. What stands in the world is left until it is regenerated."""
    blockout = blockout_of(world)
    blockout = blockout.changed(spec=with_region(blockout.spec, region_id, region))
    _check_on_terrain(blockout)
    with world.edit("plan") as edit:
        edit.set(blockout)
    show_outlines(world)


def with_region(spec: Spec, region_id: str, region: Region | None) -> Spec:
    regions = {**spec.by_id, region_id: region}
    paths = [path for path in spec.paths if region or region_id not in (path.start, path.to)]
    return revised(spec, regions=[kept for kept in regions.values() if kept], paths=paths)


def rebuild_landscape(world: World, built: Spec) -> list[str]:
    """Bring the terrain, water and paths into line with what is now built. Returns the names that changed."""
    old = blockout_of(world)
    new = old.changed(built=built)
    before, after = ({entity.name: entity for entity in _landscape(blockout)} for blockout in (old, new))
    edited, changed = edited_names(world), []
    with world.edit("landscape") as edit:
        for name in {**before, **after}:
            current, wanted = edit.find(name), after.get(name)
            if before.get(name) == wanted or (name in before and current is None):
                continue
            if current is None or (Generated.key in current.components and name not in edited):
                changed.append(name)
                if wanted:
                    edit.put(stamped(wanted))
                else:
                    edit.delete(name)
            elif wanted and (terrain := wanted.get(Terrain)) and Terrain.key in current.components:
                changed.append(name)
                edit.put(current.having(terrain))
        edit.set(new)
    return changed


def show_outlines(world: World) -> None:
    """A region has an outline for as long as it waits to be populated or regenerated."""
    blockout = blockout_of(world)
    waiting = {*blockout.changed_regions, *(blockout.spec.by_id.keys() - blockout.fillings.keys())}
    regions = [(number, region) for number, region in enumerate(blockout.spec.regions) if region.id in waiting]
    wanted = (
        {e.name: stamped(e) for e in _outlines(world, regions, blockout.spec)} if regions and blockout.outlines else {}
    )
    with world.edit("outlines") as edit:
        for entity, _ in world.having(Outline):
            if entity.name not in wanted and not world.children(entity.name):
                edit.delete(entity.name)
        for name, entity in wanted.items():
            if name not in world.entities or Outline.key in world.entities[name].components:
                edit.put(entity)


def _free_name(world: World, wanted: str) -> str:
    return next(name for number in itertools.count(2) if (name := f"{wanted}~{number}") not in world.entities)


def _overview(world: World, spec: Spec) -> Camera:
    """It frames the plan, which the whole terrain would dwarf."""
    if spec.interior:
        above = frame_bounds(world_bounds(world), (0.16, 1.0, 0.62), 4 / 3)
        return Camera(
            position=triple(np.round(above.position, 1)), look_at=triple(np.round(above.look_at, 1)), fov_degrees=41
        )
    span = max(fitted_size(spec))
    # With a volcano it is further back and looks higher, to have the crater and its smoke in the picture.
    eye, target = _VOLCANO_VIEW if spec.terrain.volcano else _VIEW
    shares = np.linspace(0, 1, 21)
    heights = stage_of(world).floor.at(np.outer(shares, eye[::2]) * span).height
    ground, *outwards = np.nan_to_num(heights, nan=spec.terrain.base_height)
    # High enough to see over a mountain that is in the way.
    height = max(eye[1] * span, 1.25 * float(np.max((np.array(outwards) - ground) / shares[1:])))
    position = np.round((eye[0] * span, ground + height, eye[2] * span), 1)
    look_at = np.round(np.add(np.multiply(target, span), (0, ground, 0)), 1)
    return Camera(position=triple(position), look_at=triple(look_at), fov_degrees=50)


def _landscape(blockout: Blockout) -> list[Entity]:
    spec = blockout.built
    if spec.interior:
        built = interior_entities(spec, spec.interior, corridors=blockout.paths)
    else:
        built = path_entities(spec) if blockout.paths else []
    has_land = blockout.terrain and not spec.interior
    return (land_entities(spec) if has_land else lava_entities(spec, fitted_size(spec), None)) + built


def _outlines(world: World, regions: list[tuple[int, Region]], spec: Spec) -> list[Entity]:
    stage, entities = stage_of(world), []
    steps = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 7)] * 2), axis=-1).reshape(-1, 2)
    for number, region in regions:
        (x, z), (width, depth) = region.bounds.center, region.bounds.size
        points = [*(slot.position[::2] for slot in region.hero_slots), *(steps * (width, depth) + (x, z))]
        heights = np.nan_to_num(stage.floor.at(points).height, nan=spec.terrain.base_height).round(2).tolist()
        low, high = min(heights), max(heights) + 0.5
        # A little narrow, so that the sides of neighbours do not coincide.
        size = (width - 0.2, high - low, depth - 0.2)
        boxes = [("outline", (x, low, z), size, _REGION_COLORS[number % len(_REGION_COLORS)])]
        boxes += [
            (f"hero_{index + 1}", (slot.position[0], heights[index], slot.position[2]), slot.size, _HERO_COLOR)
            for index, slot in enumerate(region.hero_slots)
        ]
        for suffix, (x, y, z), size, color in boxes:
            entity = Entity(f"blockout_{region.id}_{suffix}", Transform(position=(x, y + size[1] / 2, z)))
            entities.append(entity.having(Outline(size=size, color=color), Tags(region=region.id)))
    return entities


def _check_on_terrain(blockout: Blockout) -> None:
    if blockout.spec.terrain.volcano and not blockout.terrain:
        raise ToolError("invalid_argument", "A volcano is part of the terrain, so it needs generate_terrain.")
    width, depth = terrain_size(blockout.spec)
    for region in blockout.spec.regions if blockout.terrain and not blockout.spec.interior else ():
        x, z = region.bounds.center
        if abs(x) > width / 2 or abs(z) > depth / 2:
            raise ToolError(
                "region_off_terrain",
                f"The middle of {region.id!r} is off the terrain, which is {width:g} x {depth:g} m around the origin. "
                "Move it, or apply the blockout with a larger size.",
            )

"""Mends the findings that have one plain remedy. These work on a draft."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.bounds import family_bounds
from gamemcp_bevy.engine.geometry.lighting import look_of
from gamemcp_bevy.engine.geometry.transforms import triple, world_matrix
from gamemcp_bevy.engine.world import Entity, Transaction, World
from gamemcp_bevy.engine.world.components.landscape import Sky
from gamemcp_bevy.engine.world.components.staging import Environment, Light
from gamemcp_bevy.engine.world.components.worldgen import Generated, Prop
from gamemcp_bevy.engine.worldgen.drafts import edited_names, stamped
from gamemcp_bevy.engine.worldgen.findings import Finding
from gamemcp_bevy.engine.worldgen.site import Plot, Site, plot_of

_NEARBY = np.array(
    [(r * math.sin(a), r * math.cos(a)) for r in np.arange(1, 21) for a in np.arange(16) * math.tau / 16]
)
_DAYLIGHT = 1000.0


def repair(world: World, findings: list[Finding]) -> list[str]:
    """One round, which moves each entity at most once. Returns what was done, a sentence each."""
    edited, moved, done = edited_names(world), set[str](), []
    site = Site(world, 0) if any(finding.kind == "overlapping" for finding in findings) else None
    with world.edit("repair") as edit:
        for finding in findings:
            names = finding.entities[:1] if finding.kind == "overlapping" else finding.entities
            if finding.remedy and moved.isdisjoint(finding.entities):
                shift = finding.remedy
                if site and finding.kind == "overlapping":
                    shift = _to_free_ground(world, site, world.entities[names[0]]) or shift
                for entity in map(world.entities.__getitem__, names):
                    shifted, made = _shifted(world, entity, shift), entity.get(Generated)
                    edit.put(stamped(shifted, made.slot) if made and entity.name not in edited else shifted)
                moved.update(names)
                others = f" and {len(names) - 1} touching it" if len(names) > 1 else ""
                done.append(f"Moved {names[0]}{others} by {[round(axis, 2) + 0.0 for axis in shift]}: {finding.kind}.")
            elif (blocker := edit.find(finding.blocker or "")) and _is_expendable(blocker, edited | moved):
                edit.delete(blocker.name)
                moved.add(blocker.name)
                done.append(f"Removed {blocker.name}, which barred the way to {names[0]}.")
            elif finding.kind == "too_dark":
                done += _brighten(world, edit)
            elif finding.kind == "blown_out":
                done += _dim(world, edit)
    return done


def _is_expendable(entity: Entity, kept: set[str]) -> bool:
    made = entity.get(Generated)
    return made is not None and made.slot[:1] not in ("", "h") and entity.name not in kept


def _shifted(world: World, entity: Entity, shift: ArrayLike) -> Entity:
    above = world_matrix(world, world.entities[entity.parent])[:3, :3] if entity.parent else np.eye(3)
    position = triple(np.round(entity.transform.position + np.linalg.solve(above, np.asarray(shift)), 4))
    return replace(entity, transform=entity.transform.changed(position=position))


def _to_free_ground(world: World, site: Site, entity: Entity) -> tuple[float, float, float] | None:
    """The move to the nearest place that is dry, off the paths and clear of everything else."""
    prop, box = entity.get(Prop), family_bounds(world, entity)
    if box is None:
        return None
    radius = math.hypot(*box.size[::2]) / 2
    plot = plot_of(world, entity, prop) if prop else Plot(*box.center[::2], radius, radius)
    found = site.survey(np.vstack([(0, 0), _NEARBY]) + plot[:2])
    for (dx, dz), height, verge in zip(_NEARBY.tolist(), found.height[1:], found.verge[1:], strict=True):
        there = plot._replace(x=plot.x + dx, z=plot.z + dz)
        if not np.isnan(height - found.height[0]) and verge > plot.foot_radius and site.is_free(there):
            site.take(there)
            return dx, float(height - found.height[0]), dz
    return None


def _brighten(world: World, edit: Transaction) -> Iterator[str]:
    if (level := look_of(world).ambient_light) < 1:
        yield _set_ambient(edit, level, min(1.0, 2.5 * level + 0.15))


def _dim(world: World, edit: Transaction) -> Iterator[str]:
    """Intensities are compressed when they are drawn, so it takes a large step to show."""
    for entity, light in world.having(Light):
        if light.intensity > _DAYLIGHT / 2:
            dimmed = round(min(light.intensity / 2, math.sqrt(light.intensity * _DAYLIGHT) / 4))
            edit.put(edit.entity(entity.name).having(light.changed(intensity=dimmed)))
            yield f"Dimmed {entity.name} from {light.intensity:g} to {dimmed:g}."
    if (sky := world.singleton(Sky)) and (sky.sun_intensity or 0) > 1:
        edit.set(sky.changed(sun_intensity=1))
        yield "Set the sky's sun_intensity to 1."
    if (level := look_of(world).ambient_light) > 0.15:
        yield _set_ambient(edit, level, max(0.1, level / 3))


def _set_ambient(edit: Transaction, old: float, new: float) -> str:
    edit.set((edit.singleton(Environment) or Environment()).changed(ambient_light=round(new, 3)))
    return f"Changed the ambient light from {old:g} to {round(new, 3):g}."

"""Measures what is plainly wrong with a world. Nothing here judges taste."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.ground import topmost, water_at
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation.routes import route_across
from gamemcp_bevy.engine.geometry.raster import Flags, Ints
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.worldgen import Prop
from gamemcp_bevy.engine.worldgen.bodies import Stage, corners_of, solid_meshes, stage_of
from gamemcp_bevy.engine.worldgen.objects import TOUCHING, Thing, assemblies, things_of
from gamemcp_bevy.engine.worldgen.overlaps import overlaps
from gamemcp_bevy.engine.worldgen.reach import (
    entity_goals,
    goal_points,
    grid_with_teleporters,
    reachable_from,
    region_goals,
    start_of,
)

Kind = Literal["floating", "buried", "overlapping", "unreachable", "missing", "too_dark", "blown_out"]

BURIED_SHARE = 0.6
DARKEST_MEAN = 0.1
WHITE, MOST_WHITE = 0.9, 0.3
MOST_FINDINGS = 1_000
"""From each check."""
_MOST_BREAKS_TRACED = 10
_FOOTPRINT = np.array([(0, 0), (-0.3, -0.3), (-0.3, 0.3), (0.3, -0.3), (0.3, 0.3)])


@dataclass(frozen=True)
class Finding:
    """Attributes:
    entities: Those concerned. For an overlap, the one to move comes first.
    remedy: How far to move them to mend it, if that would.
    blocker: What is in the way of something unreachable.
    """

    kind: Kind
    entities: tuple[str, ...]
    detail: str
    remedy: Triple | None = None
    blocker: str | None = None


@dataclass(frozen=True)
class Exposure:
    """Of the pixels that show the world and not the sky, from 0 to 1."""

    mean_brightness: float
    white_share: float

    def findings(self) -> list[Finding]:
        if self.mean_brightness < DARKEST_MEAN:
            return [Finding("too_dark", (), f"Mean brightness is {self.mean_brightness:.2f}, below {DARKEST_MEAN}.")]
        if self.white_share > MOST_WHITE:
            return [Finding("blown_out", (), f"{self.white_share:.0%} of the view is white, over {MOST_WHITE:.0%}.")]
        return []


def score(findings: list[Finding]) -> float:
    return round(2 / (2 + len(findings)), 3)


def exposure_of(pixels: NDArray[np.uint8], shows_world: Flags) -> Exposure | None:
    if not shows_world.any():
        return None
    brightness = pixels[shows_world] @ (0.2126, 0.7152, 0.0722) / 255
    return Exposure(round(float(brightness.mean()), 3), round(float((brightness >= WHITE).mean()), 3))


def examine(world: World) -> tuple[list[Finding], list[str]]:
    """The findings that need no picture, and why any check could not be made."""
    stage, notes = stage_of(world), []
    groups = assemblies(things_of(world, stage))
    if not stage.floor.meshes:
        notes.append("Nothing counts as floating or buried, since there is no terrain or wide floor.")
    findings: list[Finding] = []
    checks = {
        "floating and buried": _off_the_ground(world, stage, groups),
        "overlapping": _overlapping(world, groups),
        "unreachable": _unreachable(world),
    }
    for subject, check in checks.items():
        try:
            for count, finding in enumerate(check):
                if count == MOST_FINDINGS:
                    raise ToolError("too_many", f"There are more than {MOST_FINDINGS:,}.")
                findings.append(finding)
        except ToolError as error:
            notes.append(f"The check for {subject} things was not completed. {error.message}")
    return findings, notes


def _overlapping(world: World, groups: list[list[Thing]]) -> Iterator[Finding]:
    for overlap in overlaps(world, groups):
        detail = f"{overlap.share:.0%} of the smaller is inside the other."
        yield Finding("overlapping", (overlap.mover, overlap.other), detail, overlap.way_out)


def _off_the_ground(world: World, stage: Stage, groups: list[list[Thing]]) -> Iterator[Finding]:
    things = [thing for group in groups for thing in group]
    low, high = corners_of(thing.box for thing in things)
    feet = (low + high)[:, None, ::2] / 2 + _FOOTPRINT * (high - low)[:, None, ::2]
    land = stage.floor.at(feet).height.reshape(-1, len(_FOOTPRINT))
    resting = np.fmax(land, water_at(world, feet).height.reshape(land.shape))
    place = {thing.root.name: index for index, thing in enumerate(things)}
    for assembly in groups:
        members = [place[thing.root.name] for thing in assembly]
        if any(thing.may_hover for thing in assembly) or np.isnan(land[members]).all():
            continue
        names = tuple(thing.root.name for thing in assembly)
        gap = float(np.nanmin(low[members, 1:2] - resting[members]))
        if gap > TOUCHING:
            gap = min(gap, _gap_to_others(world, things, members, (low, high), feet))
        bottom, top, ground = low[members, 1].min(), high[members, 1].max(), float(np.nanmin(land[members]))
        if gap > TOUCHING:
            yield Finding("floating", names, f"{gap:.2f} m above what is beneath.", (0, -gap, 0))
        elif ground - bottom > max(BURIED_SHARE * (top - bottom), TOUCHING):
            # A prop's origin is its foot, and its roots or foundation belong underground.
            foot = assembly[0].root.transform.position[1] if Prop.key in assembly[0].root.components else bottom
            share = min(1, (ground - bottom) / max(top - bottom, 1e-6))
            yield Finding(
                "buried", names, f"{share:.0%} of its height is under the ground.", (0, float(ground - foot), 0)
            )


def _gap_to_others(
    world: World, things: list[Thing], members: list[int], boxes: tuple[Floats, Floats], feet: Floats
) -> float:
    """To whatever else is beneath. A loose shape and a whole object that touch hold each other up."""
    low, high = boxes
    gap = np.inf

    def beneath(indices: Ints, start: Floats, end: Floats) -> Ints:
        reach = (low[indices] <= end + TOUCHING) & (high[indices] >= start - (TOUCHING, np.inf, TOUCHING))
        return indices[reach.all(axis=1)]

    nearby = beneath(np.delete(np.arange(len(things)), members), low[members].min(axis=0), high[members].max(axis=0))
    for member in members if len(nearby) else ():
        others = [things[index] for index in beneath(nearby, low[member], high[member])]
        touching = (other for other in others if other.box.high[1] + TOUCHING >= low[member, 1])
        if any(other.is_whole != things[member].is_whole for other in touching):
            return 0.0
        meshes = solid_meshes(world, (entity for other in others for entity in other.members))
        surfaces = topmost(meshes, feet[member], below=(low[member, 1] + high[member, 1]) / 2).height
        gap = min(gap, float(np.nan_to_num(low[member, 1] - surfaces, nan=np.inf).min()))
    return gap


def _unreachable(world: World) -> Iterator[Finding]:
    if not (sought := goal_points(world)):
        return
    grid = grid_with_teleporters(world, sought)
    start = start_of(world, grid)
    reachable = reachable_from(grid, start)
    goals = [*region_goals(world, grid, reachable), *entity_goals(world, grid, reachable)]
    for number, goal in enumerate(goal for goal in goals if not goal.reached):
        route = route_across(grid, start, goal.point) if start and number < _MOST_BREAKS_TRACED else None
        detail = (route and route.problem) or "No walk from the start comes within reach of it."
        yield Finding("unreachable", (goal.name,), detail, blocker=route.blocker if route else None)

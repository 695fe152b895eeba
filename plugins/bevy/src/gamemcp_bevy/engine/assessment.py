"""A world's findings together with its picture, for evaluation, refinement and experiments."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.depth import depth_of, visible_triangles
from gamemcp_bevy.engine.reachability import allowing_for_jumps
from gamemcp_bevy.engine.view.shot import Picture, Shot
from gamemcp_bevy.engine.view.view import View
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.worldgen.findings import Exposure, Finding, examine, exposure_of, score
from gamemcp_bevy.engine.worldgen.likeness import Likeness

_MOST_FINDINGS_LISTED = 40
_MOST_NAMES_IN_ONE = 8
_METERING_WIDTH = 160


@dataclass(frozen=True)
class Assessment:
    findings: list[Finding]
    notes: list[str]
    picture: Picture | None
    exposure: Exposure | None

    @property
    def score(self) -> float:
        return score(self.findings)

    def about(self, names: set[str]) -> "Assessment":
        return replace(self, findings=[f for f in self.findings if not f.entities or not names.isdisjoint(f.entities)])

    def against(self, likeness: Likeness) -> "Assessment":
        return replace(self, findings=likeness.findings() + self.findings, notes=self.notes + likeness.notes())

    def report(self) -> dict[str, Any]:
        listed = [
            {"kind": finding.kind, "entities": finding.entities[:_MOST_NAMES_IN_ONE], "detail": finding.detail}
            for finding in self.findings[:_MOST_FINDINGS_LISTED]
        ]
        return {
            "score": self.score,
            "counts": dict(Counter(finding.kind for finding in self.findings)),
            "findings": listed,
            "exposure": self.exposure and asdict(self.exposure),
            "notes": self.notes,
        }


def assess(view: View, world: World, shot: Shot) -> Assessment:
    """`world` is a copy that nothing else edits. Without a renderer, only the picture and the exposure are left out."""
    # The view may still be letting go of this world, on its own thread.
    with world.lock:
        findings, notes = examine(world)
        findings, on_jumps = allowing_for_jumps(world, findings)
    notes += on_jumps
    try:
        picture = view.shoot(shot)
    except ToolError as error:
        return Assessment(
            findings, [*notes, f"There is no picture and light was not measured. {error.message}"], None, None
        )
    size = (_METERING_WIDTH, min(max(1, _METERING_WIDTH * shot.height // shot.width), 4 * _METERING_WIDTH))
    with world.lock:
        shows_world = np.isfinite(depth_of(visible_triangles(world, picture.camera), picture.camera, *size))
    exposure = exposure_of(np.asarray(picture.image.resize(size, Image.Resampling.NEAREST)), shows_world)
    if exposure is None:
        notes.append("The camera sees nothing but sky. Aim it with gen_set_camera.")
    return Assessment(findings + (exposure.findings() if exposure else []), notes, picture, exposure)

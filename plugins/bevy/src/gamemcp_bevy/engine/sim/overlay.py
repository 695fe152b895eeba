"""What is to be written over the picture. The view decides how it looks."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gamemcp_bevy.engine.geometry.behaviors import posed_matrix
from gamemcp_bevy.engine.geometry.bounds import Bounds, family_bounds
from gamemcp_bevy.engine.geometry.cameras import project
from gamemcp_bevy.engine.geometry.solidity import lineage, own_bounds
from gamemcp_bevy.engine.geometry.transforms import Triple, transform_points, triple
from gamemcp_bevy.engine.sim.ledger import HEALTH, Ledger
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.interface import Hud, Label, Tooltip
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.shared.tools.interface import Notification

OVERLAY, NOTICES, HELP = "overlay", "notices", "help"
"""Keys of a frame's extras: the `Overlay` of play, the assistant's notifications, and the keys that work."""
MAX_NOTICES = 5
_POINT = Bounds((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


class Speech(NamedTuple):
    speaker: str
    text: str
    choices: tuple[str, ...]


class Reading(NamedTuple):
    name: str
    hud: Hud
    value: str


@dataclass(slots=True)
class Overlay:
    """Labels and tooltips each come with the point on top of their entity."""

    readings: list[Reading]
    labels: list[tuple[Label, Triple]]
    tooltips: list[tuple[Tooltip, Triple]]
    notices: list[Notification] = field(default_factory=list)
    speech: Speech | None = None
    prompt: str | None = None
    darkness: float = 0.0
    crosshair: bool = False


def overlay_of(world: World, shown: Mapping[str, Entity], ledger: Ledger, tooltips: Iterable[str]) -> Overlay:
    labelled = [(entity, label) for entity, label in world.having(Label) if world.is_shown(entity)]
    hinted = [(world.entities[name], world.entities[name].get(Tooltip)) for name in tooltips]
    return Overlay(
        readings(world, ledger),
        [(label, _top(world, shown, entity)) for entity, label in labelled],
        [(tooltip, _top(world, shown, entity)) for entity, tooltip in hinted if tooltip],
    )


def still_overlay(world: World, shown: Mapping[str, Entity], camera: Camera) -> Overlay:
    """Outside play, where the camera stands in for the player."""
    tooltips = [
        e.name for e, tooltip in world.having(Tooltip) if world.is_shown(e) and _shows(world, e, tooltip, camera)
    ]
    return overlay_of(world, shown, Ledger(), tooltips)


def readings(world: World, ledger: Ledger) -> list[Reading]:
    huds = sorted(world.having(Hud), key=lambda pair: pair[1].order)
    return [Reading(entity.name, hud, _value(hud, ledger)) for entity, hud in huds if world.is_shown(entity)]


def full_health(world: World) -> int:
    return next((hud.start for _, hud in world.having(Hud) if hud.element_type == HEALTH and hud.start), 100)


def _value(hud: Hud, ledger: Ledger) -> str:
    match hud.element_type:
        case "score":
            return str(hud.start + ledger.score(hud.category))
        case "health":
            return str(max(hud.start + ledger.scores[HEALTH], 0))
        case "timer":
            passed = int(ledger.seconds + 1e-6)
            minutes, seconds = divmod(max(hud.start - passed, 0) if hud.start else passed, 60)
            return f"{minutes}:{seconds:02}"
    return hud.initial_value or ""


def _top(world: World, shown: Mapping[str, Entity], entity: Entity) -> Triple:
    memo = world.memo(entity.name)
    version, corners, top = memo.get("top", (None, None, None))
    if version != world.version:
        corners, top = (own_bounds(world, entity) or _POINT).corners, None
    is_moving = any(holder.name in shown for holder in lineage(world, entity))
    if top is None or is_moving:
        placed = transform_points(posed_matrix(world, shown, entity.name), corners)
        top = triple((placed[:, 0].mean(), placed[:, 1].max(), placed[:, 2].mean()))
    memo["top"] = (world.version, corners, None if is_moving else top)
    return triple(top)


def _shows(world: World, entity: Entity, tooltip: Tooltip, camera: Camera) -> bool:
    centre = triple(posed_matrix(world, {}, entity.name)[:3, 3])
    low, high = family_bounds(world, entity) or Bounds(centre, centre)
    nearest = [min(max(at, least), most) for at, least, most in zip(camera.position, low, high, strict=True)]
    if math.dist(nearest, camera.position) > tooltip.range:
        return False
    x, y, depth = project(camera, Bounds(low, high).corners, 1, 1).T
    is_centred = depth.max() > 0 and x.min() <= 0.5 <= x.max() and y.min() <= 0.5 <= y.max()
    return tooltip.trigger == "proximity" or bool(is_centred)

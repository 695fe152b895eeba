"""What is only seen or heard: animations, sparks, fades, notices and sounds."""

import math
from collections import deque
from dataclasses import replace

from gamemcp_bevy.engine.audio.cues import play_cue
from gamemcp_bevy.engine.geometry.solidity import family
from gamemcp_bevy.engine.geometry.transforms import Triple, degrees_of, quaternion_of
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.sim.overlay import MAX_NOTICES
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.engine.world.components.appearance import Material, Shape
from gamemcp_bevy.shared.tools.interface import Notification

_SECONDS = 0.8
_FADE_SECONDS = 0.5
_SPARKS = 14
_MOST_AT_ONCE = 8
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SPARK_LOOKS = {
    kind: {Shape.key: Shape(kind="Icosahedron"), Material.key: Material(color=color, unlit=True)}
    for kind, color in {"sparkle": (1.0, 0.85, 0.2), "particles": (0.3, 0.85, 1.0)}.items()
}


class Effects:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._animations: dict[str, tuple[str, float]] = {}
        self._bursts: deque[tuple[str, Triple, float]] = deque(maxlen=_MOST_AT_ONCE)
        self._sounds: deque[tuple[str, Triple | None]] = deque(maxlen=_MOST_AT_ONCE)
        self._notices: dict[Notification, float] = {}
        self._faded_at = -math.inf

    @property
    def notices(self) -> list[Notification]:
        now = self._stage.ledger.seconds
        return [notice for notice, since in self._notices.items() if now - since < notice.duration]

    @property
    def darkness(self) -> float:
        return max(1 - (self._stage.ledger.seconds - self._faded_at) / _FADE_SECONDS, 0.0)

    def animate(self, name: str, kind: str) -> None:
        """bounce, spin, shake, pulse; or dissolve, of something that has just been hidden."""
        self._animations[name] = (kind, self._stage.ledger.seconds)

    def burst(self, kind: str, position: Triple) -> None:
        self._bursts.append((kind, position, self._stage.ledger.seconds))

    def fade(self) -> None:
        self._faded_at = self._stage.ledger.seconds

    def sound(self, name: str | None, source: str, position: Triple | None = None) -> None:
        if name:
            self._sounds.append((name, position))
            self._stage.ledger.emit("sound", source, name)

    def notify(self, notice: Notification) -> None:
        kept = [other for other in self.notices if other != notice][1 - MAX_NOTICES :]
        self._notices = {other: self._notices[other] for other in kept} | {notice: self._stage.ledger.seconds}

    def show(self, frame: Frame) -> None:
        stage, now = self._stage, self._stage.ledger.seconds
        while self._sounds:
            play_cue(frame.extras, *self._sounds.popleft())
        for name, (kind, since) in list(self._animations.items()):
            share = (now - since) / _SECONDS
            if share >= 1 or name not in stage.world.entities:
                del self._animations[name]
            elif kind == "dissolve":
                self._dissolve(frame, name, share)
            else:
                entity = frame.entities.get(name) or stage.world.entities[name]
                frame.entities[name] = replace(entity, transform=_animated(entity.transform, kind, share))
        for number, (kind, position, since) in enumerate(self._bursts):
            if (share := (now - since) / _SECONDS) < 1:
                for spark in range(_SPARKS):
                    name = f"\0spark {number} {spark}"
                    frame.entities[name] = Entity(name, _spark(position, spark, share), components=_SPARK_LOOKS[kind])

    def _dissolve(self, frame: Frame, name: str, share: float) -> None:
        world = self._stage.world
        alpha = math.ceil(8 * (1 - share)) / 8  # Each value is a material of its own.
        for member in family(world, world.entities[name]):
            material = member.get(Material) or Material()
            faded = material.changed(color=(*(material.color or (1, 1, 1))[:3], alpha), alpha_mode="blend")
            frame.entities[member.name] = frame.entities.get(member.name, member).having(faded)
        frame.entities[name] = replace(frame.entities[name], visible=True)


def _animated(transform: Transform, kind: str, share: float) -> Transform:
    arc = math.sin(math.pi * share)
    match kind:
        case "spin":
            half = math.pi * vectors.eased(share)
            sin, cos = math.sin(half), math.cos(half)
            x, y, z, w = quaternion_of(transform.rotation_degrees)
            change = {
                "rotation_degrees": degrees_of(
                    (cos * x + sin * z, cos * y + sin * w, cos * z - sin * x, cos * w - sin * y)
                )
            }
        case "shake":
            change = {"position": vectors.plus(transform.position, (0.15 * arc * math.sin(50 * share), 0, 0))}
        case "pulse":
            change = {"scale": vectors.scaled(transform.scale, 1 + 0.3 * arc)}
        case _:
            change = {"position": vectors.raised(transform.position, 0.8 * arc)}
    return transform.model_copy(update=change)


def _spark(centre: Triple, number: int, share: float) -> Transform:
    outward = vectors.forward(number * _GOLDEN_ANGLE, math.asin(1 - 1.5 * (number + 0.5) / _SPARKS))
    size = 0.09 * (1 - share) + 0.005
    position = vectors.plus(centre, vectors.scaled(outward, 0.2 + 1.2 * math.sqrt(share)))
    return Transform.model_construct(position=position, rotation_degrees=(0, 0, 0), scale=(size, size, size))

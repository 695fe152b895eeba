"""Doors that swing about an upright hinge."""

import math
from dataclasses import dataclass

import numpy as np

from gamemcp_bevy.engine.geometry.solidity import own_bounds
from gamemcp_bevy.engine.geometry.transforms import Triple, matrix_of, transform_of, transform_points, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.zones import Spot
from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.shared.tools.interactions import DOOR_STATE


@dataclass
class _Swing:
    hinge: Triple
    """In the space of the door's parent."""
    degrees: float
    share: float = 0.0
    idle_seconds: float = 0.0


class Doors:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._swings: dict[str, _Swing] = {}

    def is_moving(self, name: str) -> bool:
        return name in self._swings and self._swings[name].share != self._stage.ledger.state(name, DOOR_STATE)

    def missing_key(self, door: Door) -> str | None:
        return door.requires_key if door.requires_key and not self._stage.ledger.has(door.requires_key) else None

    def set_open(self, name: str, is_open: bool, pusher: Triple | None) -> None:
        """Whatever its lock says. It swings away from the pusher."""
        entity, ledger = self._stage.world.entities[name], self._stage.ledger
        door = entity.get(Door)
        if door is None or ledger.state(name, DOOR_STATE) == is_open:
            return
        ledger.set_state(name, DOOR_STATE, is_open)
        ledger.emit("opened" if is_open else "closed", name)
        if name not in self._swings:
            self._swings[name] = self._swing(entity, door, pusher)
        self._swings[name].idle_seconds = 0.0

    def update(self, occupied: set[Spot]) -> None:
        stage = self._stage
        for name, swing in list(self._swings.items()):
            entity = stage.world.entities.get(name)
            if entity is None or (door := entity.get(Door)) is None:
                del self._swings[name]
                continue
            is_open = stage.ledger.state(name, DOOR_STATE)
            if self.is_moving(name) or name not in stage.posed:
                change = STEP_SECONDS / max(door.open_duration, STEP_SECONDS)
                swing.share = min(max(swing.share + (change if is_open else -change), 0.0), 1.0)
                stage.pose(name, _swung(entity.transform, swing))
            elif not is_open:
                del self._swings[name]
            elif door.auto_close:
                swing.idle_seconds = 0.0 if Spot(name, "door") in occupied else swing.idle_seconds + STEP_SECONDS
                if swing.idle_seconds > door.auto_close_delay:
                    self.set_open(name, False, None)

    def _swing(self, entity: Entity, door: Door, pusher: Triple | None) -> _Swing:
        hinge = door.hinge or self._edge(entity)
        centre = triple(self._stage.box(entity.name)[:3, 3])
        arm = vectors.minus(centre, triple(transform_points(self._stage.matrix(entity.name), hinge)))
        comes_nearer = pusher is not None and vectors.cross(arm, vectors.minus(centre, pusher))[1] < 0
        in_parent = triple(transform_points(matrix_of(entity.transform), hinge))
        return _Swing(in_parent, -door.open_angle if comes_nearer else door.open_angle)

    def _edge(self, entity: Entity) -> Triple:
        bounds = own_bounds(self._stage.world, entity)
        hinge = np.zeros(3)
        if bounds is not None:
            x, _, z = np.abs(np.multiply(bounds.size, entity.transform.scale))
            wide = 0 if x >= z else 2
            if math.fabs(bounds.center[wide]) < bounds.size[wide] / 4:
                hinge[wide] = bounds.low[wide]
        return triple(hinge)


def _swung(closed: Transform, swing: _Swing) -> Transform:
    turn = matrix_of(
        Transform(position=swing.hinge, rotation_degrees=(0, swing.degrees * vectors.eased(swing.share), 0))
    )
    matrix = matrix_of(closed)
    matrix[:3, 3] -= swing.hinge
    return transform_of(turn @ matrix)

"""Boxes and balls in the world, and whether a standing player would touch them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.raster import Flags
from gamemcp_bevy.engine.geometry.solidity import Volume
from gamemcp_bevy.engine.geometry.transforms import Triple, transform_points, triple

_UPRIGHT = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@dataclass(frozen=True)
class Region:
    """All within `radius` of a box, whose `axes` are of unit length. A ball's box is a point."""

    centre: Triple
    half: Triple = (0.0, 0.0, 0.0)
    axes: tuple[Triple, ...] = _UPRIGHT
    radius: float = 0.0

    @classmethod
    def of_box(cls, matrix: Floats, *, grown: float = 0.0, radius: float = 0.0) -> "Region":
        """From the matrix of a unit cube."""
        lengths = np.maximum(np.linalg.norm(matrix[:3, :3], axis=0), 1e-9)
        axes = tuple(map(triple, (matrix[:3, :3] / lengths).T))
        return cls(triple(matrix[:3, 3]), triple(lengths / 2 + grown), axes, radius)

    @classmethod
    def of_volume(cls, volume: Volume) -> "Region":
        low, high = volume.mesh.positions.min(axis=0), volume.mesh.positions.max(axis=0)
        fitted = volume.matrix @ np.diag((*np.maximum(high - low, 1e-3), 1))
        fitted[:3, 3] = transform_points(volume.matrix, (low + high) / 2)
        box = cls.of_box(fitted)
        return cls(box.centre, radius=max(box.half)) if volume.kind == "Sphere" and np.ptp(box.half) < 1e-3 else box

    @cached_property
    def low(self) -> Floats:
        corner: Floats = np.subtract(self.centre, np.array(self.half) @ np.abs(self.axes) + self.radius)
        return corner

    @cached_property
    def high(self) -> Floats:
        corner: Floats = 2 * np.array(self.centre) - self.low
        return corner

    @cached_property
    def bound(self) -> float:
        """No point of it is further from its centre."""
        return math.hypot(*self.half) + self.radius

    def up_to_the_sky(self) -> "Region":
        low, high = self.low, self.high + np.array((0, 1_000, 0))
        return Region(triple((low + high) / 2), triple((high - low) / 2))

    def nearest(self, points: Floats) -> Floats:
        """For each point, the nearest in the region."""
        axes, half = np.array(self.axes), np.array(self.half)
        on_box: Floats = np.clip((points - self.centre) @ axes.T, -half, half) @ axes + self.centre
        if not self.radius:
            return on_box
        outward = points - on_box
        share = self.radius / np.maximum(np.linalg.norm(outward, axis=-1, keepdims=True), self.radius)
        on_box += outward * share
        return on_box

    def touched_from(self, feet: Floats, height: float, sideways: float, vertical: float) -> Flags:
        """For a player who stands at each point, and reaches so far from its axis, and beyond its head and feet."""
        levels = feet.copy()
        levels[:, 1] = np.clip(self.centre[1], feet[:, 1], feet[:, 1] + height)
        x, y, z = (self.nearest(levels) - feet).T
        touched: Flags = (np.hypot(x, z) <= sideways) & (y >= -vertical) & (y <= height + vertical)
        return touched

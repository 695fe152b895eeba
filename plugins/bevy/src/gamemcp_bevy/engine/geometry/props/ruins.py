"""Any building as a ruin: its own plan, with no roofs, doors or lights, and hollow walls that are broken off."""

import itertools
import math

import numpy as np

from gamemcp_bevy.engine.geometry.noise import perlin
from gamemcp_bevy.engine.geometry.props.buildings import DARK
from gamemcp_bevy.engine.geometry.props.kit import Kit
from gamemcp_bevy.engine.geometry.props.styles import Style
from gamemcp_bevy.engine.geometry.transforms import Triple, transform_points

_BLOCK, _WALL, _COURSE = 0.7, 0.45, 0.3
"""Metres: the length of a stone, the thickness of a wall, and the height of a row of stones."""
_LOWEST_ALOFT = 0.7
_DOORWAY = 0.75
"""Half the width of the gap in each front wall."""


class RuinKit(Kit):
    """Args:
    height: Of the whole building.
    """

    def __init__(self, style: Style, variant: int, height: float) -> None:
        super().__init__(style, variant)
        self._height = height
        self._feet: list[tuple[float, float]] = []

    def box(self, color: str, size: Triple, at: Triple = (0, 0, 0), top: tuple[float, float] | None = None) -> None:
        (width, height, depth), (x, y, z) = size, at
        base = self._base(at)
        is_roof = top is not None and base > _LOWEST_ALOFT and min(top) == 0
        if not self._stands() or is_roof or (min(width, depth) < 0.3 and (color != DARK or base <= _LOWEST_ALOFT)):
            return
        if base > _LOWEST_ALOFT and (height < 1.15 or min(width, depth) <= 2):
            # A battlement, a slit or an arch is left where the wall that holds it is whole.
            ends = [(x + side * width / 2, y, z) for side in (-1, 0, 1)]
            if max(width, depth) <= 4 and min(width, depth) < 1.5 and min(map(self._left, ends)) > height:
                super().box(color, size, at, top)
        elif base + height <= _LOWEST_ALOFT:
            super().box(color, size, at, top)
        elif top is not None and min(width, depth) > 3:
            self._stump(color, size, at, top)
        elif min(width, depth) > 2:
            for side in (-1, 1):
                self._wall(color, (width, height, _WALL), (x, y, z + side * (depth - _WALL) / 2), has_door=side > 0)
                self._wall(color, (_WALL, height, depth - 2 * _WALL), (x + side * (width - _WALL) / 2, y, z))
        else:
            self._wall(color, size, at)

    def limb(
        self, color: str, start: Triple, end: Triple, radius: float, top: float | None = None, sides: int = 5
    ) -> None:
        height, base = end[1] - start[1], self._base(start)
        if not self._stands() or start[::2] != end[::2] or top == 0 or (base > _LOWEST_ALOFT and height < 1.15):
            return
        if radius < 1.2 or base + height <= _LOWEST_ALOFT:
            left = min(height, max(self._left(start), 0.6 if base <= _LOWEST_ALOFT else 0))
            if left > 0 and base <= _LOWEST_ALOFT:
                super().limb(color, start, (end[0], start[1] + left, end[2]), radius, top, sides)
            return
        count = round(math.tau * radius / _BLOCK)
        with self.moved(start):
            for _ in self.around(count):
                self._stone(color, (1.05 * math.tau * radius / count, height, _WALL), (0, 0, radius - _WALL / 2))

    def dome(self, color: str, radius: float, at: Triple = (0, 0, 0)) -> None:
        if self._base(at) <= _LOWEST_ALOFT:
            self.round(color, radius, radius, at)

    def blob(self, color: str, radii: Triple, centre: Triple) -> None:
        if self._base(centre) <= _LOWEST_ALOFT:
            super().blob(color, radii, centre)

    def strew_rubble(self) -> None:
        """Fallen stones and weeds at the foot of the walls, which can be walked through."""
        with self.layer("soft"):
            for x, z in self._feet[::2]:
                inwards = 1 - self.luck(0.1, 1.0) / max(math.hypot(x, z), 1)
                size = self.luck(0.2, 0.48)
                color = self.pick(self.style.leaves) if self.luck(0, 1) < 0.25 else self.style.stone
                super().blob(color, (size, size * 0.75, size), (x * inwards, size * 0.3, z * inwards))

    def _stands(self) -> bool:
        """Neither a light nor something that leans, as a roof does."""
        return self._layer != "glow" and self._matrix[1, 1] > 0.999

    def _base(self, at: Triple) -> float:
        return float(self._matrix[1, 3] + at[1])

    def _left(self, at: Triple) -> float:
        """How much is left above a point. The back stands tallest, so that the inside is seen from the front."""
        x, y, z = transform_points(self._matrix, at)
        broad, fine = (
            float(perlin(self.variant + 7, np.array([x / size + 0.37]), np.array([z / size + 0.61]))[0])
            for size in (4.5, 1.1)
        )
        share = np.clip(0.4 + 0.62 * broad + 0.05 * fine - 0.08 * z / max(math.hypot(x, z), 2), 0.05, 0.8)
        return float(_COURSE * max(1, round(share * self._height / _COURSE)) - y)

    def _wall(self, color: str, size: Triple, at: Triple, *, has_door: bool = False) -> None:
        (width, height, depth), (x, y, z) = size, at
        across, deep = (max(1, round(side / _BLOCK)) if side > 1 else 1 for side in (width, depth))
        for i, j in itertools.product(range(across), range(deep)):
            place = (x + width * ((i + 0.5) / across - 0.5), y, z + depth * ((j + 0.5) / deep - 0.5))
            if not (has_door and abs(place[0] - x) < _DOORWAY):
                self._stone(color, (width / across, height, depth / deep), place)

    def _stone(self, color: str, size: Triple, at: Triple) -> None:
        height = min(size[1], self._left(at))
        if height > 0.05:
            super().box(color, (size[0], height, size[2]), at)
            if self._base(at) <= _LOWEST_ALOFT:
                x, _, z = transform_points(self._matrix, at)
                self._feet.append((float(x), float(z)))

    def _stump(self, color: str, size: Triple, at: Triple, top: tuple[float, float]) -> None:
        """What tapers, as a pyramid does, keeps its core and loses its top."""
        share = min(1.0, (0.45 * self._height - self._base(at)) / size[1])
        if share > 0:
            width, depth = (low + (high - low) * share for low, high in zip(size[::2], top, strict=True))
            super().box(color, (size[0], size[1] * share, size[2]), at, (width, depth))
            self._wall(color, (0.7 * width, 1.2, _WALL), (at[0], at[1] + size[1] * share, at[2] - 0.3 * depth))
            self._feet += [(size[0] / 2 * math.sin(turn), size[2] / 2 * math.cos(turn)) for turn in range(24)]

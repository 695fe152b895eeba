"""Puts a low-polygon model together from coloured solids. Sizes are in metres, and a solid stands on its `at`."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.noise import chance
from gamemcp_bevy.engine.geometry.paint import linear
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.props.styles import Style
from gamemcp_bevy.engine.geometry.transforms import Triple, matrix_of, transform_points
from gamemcp_bevy.engine.world import Transform

Layer = Literal["solid", "soft", "glow"]
"""Only what is solid stops a player."""

FOOTING = 1.0
"""How far a building's foundation goes down, so that it meets sloping ground."""
_ORIGIN = (0.0, 0.0, 0.0)
T = TypeVar("T")


class Kit:
    """Attributes:
    layers: Triangles (M x 3 x 3), each lot with its linear colours (M x 3).
    entrance: The x and z of the first door.
    """

    def __init__(self, style: Style, variant: int) -> None:
        self.style = style
        self.variant = variant
        self.layers: dict[Layer, list[tuple[Floats, Floats]]] = defaultdict(list)
        self.entrance: tuple[float, float] | None = None
        self._layer: Layer = "solid"
        self._matrix = np.eye(4)
        self._draws = 0

    def luck(self, low: float, high: float) -> float:
        """The next of a series of numbers that depends only on the variant."""
        self._draws += 1
        return low + (high - low) * float(chance(self.variant, self._draws)[0])

    def pick(self, colors: Sequence[str]) -> str:
        return colors[self.variant % len(colors)]

    def choose(self, choices: Sequence[T]) -> T:
        """Unlike `pick`, each choice is made anew."""
        return choices[int(self.luck(0, len(choices)))]

    def enter_at(self, at: Triple) -> None:
        x, _, z = transform_points(self._matrix, at).tolist()
        self.entrance = self.entrance or (x, z)

    @contextmanager
    def layer(self, layer: Layer) -> Iterator[None]:
        previous, self._layer = self._layer, layer
        yield
        self._layer = previous

    @contextmanager
    def moved(self, at: Triple = _ORIGIN, turn: Triple = _ORIGIN) -> Iterator[None]:
        previous = self._matrix
        self._matrix = previous @ matrix_of(Transform(position=at, rotation_degrees=turn))
        yield
        self._matrix = previous

    def around(self, count: int, start: float = 0) -> Iterator[int]:
        """Repeat the body of a loop, turned about Y each time."""
        for index in range(count):
            with self.moved(turn=(0, start + 360 * index / count, 0)):
                yield index

    def box(self, color: str, size: Triple, at: Triple = _ORIGIN, top: tuple[float, float] | None = None) -> None:
        """`top` is the width and depth at the top, if they differ: a depth of 0 makes a ridge along X."""
        square = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) / 2
        width, depth = top or (size[0], size[2])
        self._loft(color, square * size + at, square * (width, 0, depth) + (0, size[1], 0) + at)

    def round(
        self, color: str, radius: float, height: float, at: Triple = _ORIGIN, top: float | None = None, sides: int = 10
    ) -> None:
        """A cylinder or, with another radius at the top, a cone."""
        self.limb(color, at, (at[0], at[1] + height, at[2]), radius, top, sides)

    def limb(
        self, color: str, start: Triple, end: Triple, radius: float, top: float | None = None, sides: int = 5
    ) -> None:
        """A rod between any two points."""
        along = np.subtract(end, start) / math.dist(start, end)
        side = np.cross(along, (1, 0, 0) if abs(along[0]) < 0.9 else (0, 1, 0))
        side /= np.linalg.norm(side)
        angles = (np.arange(sides)[:, None] + 0.5) * math.tau / sides
        ring = np.cos(angles) * side + np.sin(angles) * np.cross(along, side)
        self._loft(color, ring * radius + start, ring * (radius if top is None else top) + end)

    def dome(self, color: str, radius: float, at: Triple = _ORIGIN) -> None:
        angles = np.radians([0, 20, 40, 60, 78, 90])
        for low, high in itertools.pairwise(angles):
            base = (at[0], at[1] + radius * math.sin(low), at[2])
            height = radius * (math.sin(high) - math.sin(low))
            self.round(color, radius * math.cos(low), height, base, radius * math.cos(high), sides=12)

    def blob(self, color: str, radii: Triple, centre: Triple) -> None:
        """A dented ball."""
        ball = primitive("Icosahedron")
        corners = ball.positions[ball.triangles].astype(np.float64)
        dents = 1 + 0.14 * np.sin(corners @ [self.luck(2, 9) for _ in range(3)] + self.luck(0, 6))
        self._add(color, corners * dents[..., None] * radii + centre)

    def blade(self, color: str, spine: Sequence[Triple], widths: Sequence[float]) -> None:
        """A leaf along a line that leads away in Z, seen from both sides."""
        half = np.outer(widths, (0.5, 0, 0))
        left, right = np.array(spine) - half, np.array(spine) + half
        front = np.vstack(
            [np.stack([left[:-1], right[:-1], right[1:]], 1), np.stack([left[:-1], right[1:], left[1:]], 1)]
        )
        self._add(color, np.vstack([front, front[:, ::-1]]))

    def _loft(self, color: str, low: Floats, high: Floats) -> None:
        """The convex solid between two rings."""
        low_next, high_next = np.roll(low, -1, axis=0), np.roll(high, -1, axis=0)
        faces = [np.stack([low, low_next, high], 1), np.stack([low_next, high_next, high], 1)]
        faces += [np.stack([np.broadcast_to(r[0], r[2:].shape), r[1:-1], r[2:]], 1) for r in (low, high)]
        corners = np.vstack(faces)
        inward = np.linalg.det(corners - np.vstack([low, high]).mean(axis=0)) < 0
        corners[inward] = corners[inward, ::-1]
        self._add(color, corners)

    def _add(self, color: str, corners: ArrayLike) -> None:
        placed = transform_points(self._matrix, corners)
        normals = np.cross(placed[:, 1] - placed[:, 0], placed[:, 2] - placed[:, 0])
        areas = np.linalg.norm(normals, axis=1)
        placed, upward = placed[areas > 1e-9], normals[areas > 1e-9, 1] / areas[areas > 1e-9]
        colors = np.tile(linear(color) * self.luck(0.92, 1.08), (len(placed), 1))
        if self.style.snowy and self._layer != "glow":
            colors[upward > 0.62] = linear("#eef3f8")
        self.layers[self._layer].append((placed, colors))

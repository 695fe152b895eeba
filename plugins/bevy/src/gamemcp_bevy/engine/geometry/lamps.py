"""The light that glowing things shed on their surroundings."""

import math
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cachetools
import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh
from gamemcp_bevy.engine.geometry.parts import Part
from gamemcp_bevy.engine.geometry.transforms import Triple, matrix_of, transform_points, triple

_FAINTEST_GLOW = 0.75
"""Less is a tint, such as a highlight, and no lamp."""
_LUMENS = 30_000
"""From a square metre that is as bright as white. It is far more than in nature, as a film's lighting is."""
_FAINTEST_LUX = 45


class Lamp(NamedTuple):
    """In its entity's space, with a linear colour, and lumens as they are rendered."""

    position: Triple
    color: Triple
    lumens: float

    @property
    def range(self) -> float:
        return math.sqrt(self.lumens / (4 * math.pi * _FAINTEST_LUX))


def lamp_of(parts: Iterable[Part], scale: Triple) -> Lamp | None:
    """One lamp, amid the brightest of an entity's parts. `scale` is the entity's."""
    lamps = []
    for part in parts:
        if (glow := max(part.surface.emissive[:3])) >= _FAINTEST_GLOW and not part.surface.unlit and part.shines:
            area, middle, is_flat = _measure(part.mesh)
            area *= abs(math.prod(scale) * math.prod(part.transform.scale)) ** (2 / 3)
            # A lamp in the plane of a pool of lava would light nothing beside it.
            lifted = middle + np.array((0, is_flat * math.sqrt(area) / 6 / abs(scale[1]), 0))
            color = np.array(part.surface.emissive[:3])
            lumens = min(_LUMENS * part.shines * math.sqrt(glow * area), 3e6)
            position = triple(transform_points(matrix_of(part.transform), lifted))
            lamps.append(Lamp(position, triple(color / glow), lumens))
    return max(lamps, key=lambda lamp: lamp.lumens, default=None)


@cachetools.cached(WeakKeyDictionary(), key=lambda mesh: mesh)
def _measure(mesh: Mesh) -> tuple[float, Floats, bool]:
    """Its area and middle, and whether it lies flat."""
    corners = mesh.positions[mesh.triangles].astype(np.float64)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
    x, y, z = np.ptp(mesh.positions, axis=0)
    return float(areas.sum()), np.average(corners.mean(axis=1), 0, areas + 1e-12), bool(y < 0.2 * min(x, z))

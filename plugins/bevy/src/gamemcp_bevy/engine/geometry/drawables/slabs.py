"""The floors, walls and doors of an interior: boxes that are faced with stones, boards or panels."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, faceted
from gamemcp_bevy.engine.geometry.noise import chance
from gamemcp_bevy.engine.geometry.paint import MATT, linear, mix, painted
from gamemcp_bevy.engine.geometry.parts import Part, drawable
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.worldgen import Slab

_PROUD = 0.012
_MOST_TILES_A_SIDE = 100


@dataclass(frozen=True)
class _Facing:
    """Attributes:
    colors: What shows in the joints, then two shades of a tile.
    tile: Its length and height, in metres.
    band: The row of tiles that has another colour, with that colour.
    """

    colors: tuple[str, str, str]
    tile: tuple[float, float]
    joint: float = 0.04
    staggered: bool = True
    band: tuple[int, str] | None = None


_FACINGS = {
    ("dungeon", "floor"): _Facing(("#26231f", "#5f5b55", "#837d73"), (1.0, 1.0), 0.06),
    ("dungeon", "wall"): _Facing(("#45413c", "#6f6a63", "#989083"), (1.0, 0.45), 0.05),
    ("dungeon", "door"): _Facing(("#24160c", "#7a4a24", "#96602f"), (0.25, 1.2), 0.025, False),
    ("station", "floor"): _Facing(("#171c22", "#4a5562", "#586574"), (1.0, 1.0), 0.05, False),
    ("station", "wall"): _Facing(("#39424e", "#b9c3ce", "#d0d8e0"), (2.0, 0.6), 0.05, False, (1, "#2f8fb5")),
    ("station", "door"): _Facing(("#20262e", "#d9822e", "#e08f3a"), (0.75, 0.6), 0.05, False, (2, "#2b323b")),
    ("house", "floor"): _Facing(("#3a2615", "#8a6038", "#a97c4c"), (2.0, 0.33), 0.02),
    ("house", "wall"): _Facing(("#5a3c22", "#e2d3b0", "#eadfc4"), (2.0, 1.2), 0.14, False, (0, "#7d5532")),
    ("house", "door"): _Facing(("#3a2412", "#7d4a26", "#8a5630"), (0.75, 0.8), 0.12, False),
}


@drawable(Slab)
def slab_parts(world: World, entity: Entity, slab: Slab) -> list[Part]:
    return _shared_parts(slab, entity.get(Material))


@lru_cache(maxsize=1024)
def _shared_parts(slab: Slab, material: Material | None) -> list[Part]:
    wearer, facing = Entity("slab").having(material or Material()), _FACINGS[slab.style, slab.part]
    (x, y, z), (joints, *_) = slab.size, facing.colors
    east, up, south = np.eye(3)
    core = primitive("Cuboid", x=x, y=y, z=z)
    if slab.part == "floor":
        faces = [_tiles(facing, x * east, -z * south, (y / 2 + _PROUD) * up)]
    else:
        along, out, length, thickness = (east, south, x, z) if x >= z else (-south, east, z, x)
        faces = [_tiles(facing, s * length * along, y * up, s * (thickness / 2 + _PROUD) * out) for s in (1, -1)]
    parts = [
        Part(painted(core, wearer, linear(joints)[None]), MATT),
        Part(_mesh(wearer, faces), MATT, solid=False, casts_shadow=False),
    ]
    if slab.ceiling:
        # It has one face, so a camera above sees into the room.
        plain = _Facing(facing.colors, (2.0, 2.0), joint=0, staggered=False)
        ceiling = _mesh(wearer, [_tiles(plain, x * east, z * south, (y / 2 + slab.ceiling) * up)])
        parts.append(Part(ceiling, MATT, solid=False, scenery=True, casts_shadow=False))
    return parts


def _mesh(wearer: Entity, faces: list[tuple[Floats, Floats]]) -> Mesh:
    corners, colors = (np.vstack(column) for column in zip(*faces, strict=True))
    return painted(faceted(corners, np.arange(len(corners))), wearer, colors)


def _tiles(facing: _Facing, across: Floats, up: Floats, middle: Floats) -> tuple[Floats, Floats]:
    """The corners of the triangles on a rectangle with those two sides, and their colours."""
    size = np.linalg.norm([across, up], axis=1)
    columns, rows = np.clip(np.round(size / facing.tile), 1, _MOST_TILES_A_SIDE).astype(int).tolist()
    column, row = (cells.ravel() for cells in np.meshgrid(np.arange(columns + facing.staggered), np.arange(rows)))
    start = column - 0.5 * (row % 2) * facing.staggered
    gap_u, gap_v = facing.joint / 2 / size
    left, right = np.clip(start / columns, 0, 1) + gap_u, np.clip((start + 1) / columns, 0, 1) - gap_u
    bottom, top = row / rows + gap_v, (row + 1) / rows - gap_v
    u = np.stack([left, right, right, left, right, left], axis=1)[right > left].reshape(-1, 1)
    v = np.stack([bottom, bottom, top, bottom, top, top], axis=1)[right > left].reshape(-1, 1)
    colors = mix(linear(facing.colors[1]), linear(facing.colors[2]), chance(columns, column, row))
    if facing.band and rows > 2:
        colors[row == facing.band[0]] = linear(facing.band[1])
    return middle + (u - 0.5) * across + (v - 0.5) * up, colors[right > left].repeat(6, axis=0)

"""Houses, in the manner of each biome, and the larger buildings of a village."""

import numpy as np

from gamemcp_bevy.engine.geometry.props.kit import FOOTING, Kit
from gamemcp_bevy.engine.geometry.transforms import Triple

DARK = "#241a14"
LAMPLIGHT = "#ffcf70"
_ICE = "#d5e6f2"


def foundation(kit: Kit, width: float, depth: float, height: float = 0.25) -> None:
    kit.box(kit.style.stone, (width, FOOTING + height, depth), (0, -FOOTING, 0))


def gable(kit: Kit, wall: str, roof: str, size: Triple, y: float) -> None:
    """A pitched roof over walls of that width and depth, with its ridge along X."""
    width, rise, depth = size
    kit.box(wall, size, (0, y, 0), top=(width, 0))
    for _ in kit.around(2):
        with kit.moved((0, y + rise, 0), (float(np.degrees(np.arctan2(rise, depth / 2))), 0, 0)):
            length = float(np.hypot(rise, depth / 2)) + 0.4
            kit.box(roof, (width + 0.6, 0.16, length), (0, 0, length / 2 - 0.06))


def door(kit: Kit, at: Triple, width: float = 0.9, height: float = 1.9) -> None:
    kit.enter_at(at)
    kit.box(DARK, (width + 0.2, height + 0.1, 0.1), at)
    kit.box("#7d4a26", (width, height, 0.16), at)


def window(kit: Kit, at: Triple, width: float = 0.6, height: float = 0.7) -> None:
    x, y, z = at
    kit.box(kit.style.wood, (width + 0.2, height + 0.2, 0.1), (x, y - 0.1, z))
    kit.box(kit.style.wood, (0.07, height, 0.18), at)
    with kit.layer("glow"):
        kit.box(LAMPLIGHT, (width, height, 0.14), at)


def _openings(kit: Kit, width: float, depth: float, floor: float, storeys: int = 1) -> None:
    door(kit, (0, floor, depth / 2))
    for side in kit.around(4):
        length, out = (width, depth / 2) if side % 2 == 0 else (depth, width / 2)
        for storey in range(storeys):
            for x in (-length * 0.3, length * 0.3) if side % 2 == 0 else (0.0,):
                window(kit, (x, floor + 1.05 + 2.2 * storey, out))


def _gabled(kit: Kit, width: float, depth: float, storeys: int) -> None:
    style, height = kit.style, 0.45 + 2.2 * storeys
    wall = kit.pick(style.walls)
    foundation(kit, width + 0.2, depth + 0.2)
    kit.box(wall, (width, height, depth))
    for side in kit.around(4):
        length, out = (width, depth / 2) if side % 2 == 0 else (depth, width / 2)
        if style.dwelling in ("cabin", "igloo"):
            for y in np.arange(0.45, height, 0.42):
                kit.limb(wall, (-length / 2 - 0.25, y, out - 0.13), (length / 2 + 0.25, y, out - 0.13), 0.2, sides=4)
        else:
            trim = style.wood if style.dwelling == "timbered" else style.stone
            kit.box(trim, (0.24, height, 0.24), (length / 2 - 0.06, 0, out - 0.06))
            for storey in range(1, storeys + 1):
                kit.box(trim, (length, 0.18, 0.1), (0, 0.25 + 2.2 * storey, out))
    _openings(kit, width, depth, 0.25, storeys)
    gable(kit, wall, kit.pick(style.roofs), (width, depth * 0.48, depth), height)
    kit.box(style.stone, (0.55, depth * 0.48 + 0.5, 0.55), (width * 0.28, height, -depth * 0.16))


def _adobe(kit: Kit, width: float, depth: float, storeys: int) -> None:
    wall, height = kit.pick(kit.style.walls), 0.6 + 2.2 * storeys
    kit.box(wall, (width, height + FOOTING, depth), (0, -FOOTING, 0))
    for side in kit.around(4):
        length, out = (width, depth / 2) if side % 2 == 0 else (depth, width / 2)
        kit.box(wall, (length, 0.35, 0.25), (0, height, out - 0.125))
    for x in np.linspace(-width * 0.4, width * 0.4, 5):
        kit.limb(kit.style.wood, (x, height - 0.2, -depth / 2 - 0.3), (x, height - 0.2, depth / 2 + 0.3), 0.08)
    _openings(kit, width, depth, 0.05, storeys)
    with kit.moved((0, 2.35, depth / 2), (18, 0, 0)):
        kit.box(kit.pick(kit.style.roofs), (1.7, 0.06, 1.0), (0, 0, 0.5))
    if kit.variant % 2 == 0:
        kit.dome("#f3ead6" if storeys == 1 else kit.style.roofs[0], depth * 0.34, (width * 0.12, height, 0))


def _stilts(kit: Kit, width: float, depth: float, storeys: int) -> None:
    style, floor, height = kit.style, 1.0, 2.2 * storeys
    for x in (-width / 2, 0, width / 2):
        for z in (-depth / 2, depth / 2):
            kit.round(style.wood, 0.13, FOOTING + floor + height, (x, -FOOTING, z), sides=5)
    kit.box(style.wood, (width + 0.4, 0.16, depth + 0.4), (0, floor - 0.16, 0))
    kit.box(kit.pick(style.walls), (width - 0.5, height, depth - 0.5), (0, floor, 0))
    _openings(kit, width - 0.5, depth - 0.5, floor, storeys)
    thatch = kit.pick(style.roofs)
    kit.box(thatch, (width + 1, 0.8, depth + 1), (0, floor + height, 0), top=(width * 0.75, depth * 0.65))
    kit.box(thatch, (width * 0.85, 1.3, depth * 0.75), (0, floor + height + 0.7, 0), top=(width * 0.4, 0))
    for step in range(3):
        kit.box(style.wood, (1, 0.08, 0.3), (0, 0.68 - 0.28 * step, depth / 2 + 0.35 + 0.28 * step))


def _roundhouse(kit: Kit, width: float, depth: float, storeys: int) -> None:
    radius, height, thatch = width * 0.46, 1.7 + 0.6 * storeys, kit.pick(kit.style.roofs)
    kit.round(kit.pick(kit.style.walls), radius, height + FOOTING, (0, -FOOTING, 0), sides=12)
    kit.round("#efe0c0", radius + 0.02, 0.25, (0, 0.7, 0), sides=12)
    kit.round(thatch, radius + 0.65, 1.1, (0, height - 0.1, 0), radius * 0.6, sides=12)
    kit.round(thatch, radius * 0.72, depth * 0.42, (0, height + 0.85, 0), 0, sides=12)
    door(kit, (0, 0, radius - 0.04), height=1.8)
    for side in kit.around(4):
        if side:
            window(kit, (0, 1.2, radius - 0.07), 0.4, 0.4)


def _igloo(kit: Kit) -> None:
    kit.round(_ICE, 2.2, FOOTING, (0, -FOOTING, 0), sides=12)
    kit.dome(_ICE, 2.2)
    kit.enter_at((0, 0, 2.9))
    kit.limb(_ICE, (0, 0.3, 1), (0, 0.3, 2.9), 1.0, sides=8)
    kit.limb(DARK, (0, 0.3, 2), (0, 0.3, 2.93), 0.68, sides=8)


DWELLINGS = {"adobe": _adobe, "stilts": _stilts, "roundhouse": _roundhouse}


def house(kit: Kit) -> None:
    if kit.style.dwelling == "igloo" and kit.variant >= 2:
        _igloo(kit)
    else:
        build = DWELLINGS.get(kit.style.dwelling, _gabled)
        build(kit, kit.luck(4.0, 4.8), kit.luck(3.2, 3.7), 2 if kit.variant == 3 else 1)


def hall(kit: Kit) -> None:
    DWELLINGS.get(kit.style.dwelling, _gabled)(kit, 7.2, 4.8, 2)


def church(kit: Kit) -> None:
    stone, roof = kit.style.stone, kit.style.roofs[-2 % len(kit.style.roofs)]
    with kit.moved((0, 0, -0.9), (0, 90, 0)):
        kit.box(stone, (6, 3.6 + FOOTING, 4.2), (0, -FOOTING, 0))
        gable(kit, stone, roof, (6, 2.2, 4.2), 3.6)
        for _ in kit.around(2):
            for x in (-1.8, 0, 1.8):
                window(kit, (x, 1.3, 2.1), 0.55, 1.5)
    with kit.moved((0, 0, 2.7)):
        kit.box(stone, (2.4, 7.6 + FOOTING, 2.4), (0, -FOOTING, 0))
        kit.box(roof, (2.8, 3.2, 2.8), (0, 7.6, 0), top=(0, 0))
        kit.box("#e6c25a", (0.12, 1.2, 0.12), (0, 10.6, 0))
        kit.box("#e6c25a", (0.7, 0.12, 0.12), (0, 11.3, 0))
        door(kit, (0, 0, 1.2), 1.2, 2.3)
        for _ in kit.around(4):
            kit.box(DARK, (0.7, 1.2, 0.1), (0, 5.9, 1.2))


def barn(kit: Kit) -> None:
    red, white = "#a3342a", "#f0eadc"
    foundation(kit, 5.2, 6.7, 0.1)
    kit.box(red, (5, 3.2, 6.5))
    kit.enter_at((0, 0, 3.25))
    with kit.moved(turn=(0, 90, 0)):
        gable(kit, red, "#55585e", (6.5, 2.1, 5), 3.2)
    for _ in kit.around(2):
        kit.box(white, (2.8, 2.7, 0.1), (0, 0, 3.25))
        kit.box(red, (2.4, 2.5, 0.14), (0, 0, 3.25))
        for side in (-1.2, 1.2):
            kit.limb(white, (side, 0.1, 3.33), (-side, 2.5, 3.33), 0.09, sides=4)
        kit.box(DARK, (0.8, 0.8, 0.1), (0, 3.4, 3.25))


def windmill(kit: Kit) -> None:
    kit.round(kit.style.stone, 2.2, FOOTING + 0.6, (0, -FOOTING, 0), sides=8)
    kit.round("#ece2cc", 2.1, 6, (0, 0.6, 0), 1.4, sides=8)
    kit.round(kit.pick(kit.style.roofs), 1.75, 1.9, (0, 6.6, 0), 0, sides=8)
    door(kit, (0, 0, 2.0))
    window(kit, (0, 3.2, 1.65))
    kit.limb(kit.style.wood, (0, 6.3, 0), (0, 6.3, 2.3), 0.2)
    for sail in range(4):
        with kit.moved((0, 6.3, 2.15), (0, 0, 35 + 90 * sail)):
            kit.box(kit.style.wood, (0.14, 3.7, 0.14))
            kit.box("#f7f2e4", (0.9, 2.9, 0.05), (0.5, 0.75, 0))


def tent(kit: Kit) -> None:
    cloth = kit.pick(("#e3d5b0", "#b5503a", "#5f7f96", "#d9c48a"))
    with kit.moved((0, -0.25, 0), (0, 90, 0)):
        kit.box(cloth, (3, 2.25, 3), top=(3, 0))
        kit.box(DARK, (0.1, 1.75, 1.3), (-1.48, 0, 0), top=(0.1, 0))
    for z in (-1.55, 1.55):
        kit.round(kit.style.wood, 0.05, 2.5, (0, -0.2, z), sides=4)

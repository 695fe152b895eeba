"""Large things of stone, for hero slots."""

import numpy as np

from gamemcp_bevy.engine.geometry.props.buildings import DARK, LAMPLIGHT, door, foundation, window
from gamemcp_bevy.engine.geometry.props.kit import FOOTING, Kit

_WATER = "#4aa3d8"


def _battlements(kit: Kit, length: float, y: float, out: float) -> None:
    for x in np.arange(-length / 2 + 0.3, length / 2, 1.1):
        kit.box(kit.style.stone, (0.6, 0.6, 0.35), (x, y, out))


def _turret(kit: Kit, radius: float, height: float) -> None:
    kit.round(kit.style.stone, radius, height + FOOTING, (0, -FOOTING, 0))
    kit.round(kit.style.stone, radius * 1.18, 0.6, (0, height - 0.6, 0))
    kit.round(kit.pick(kit.style.roofs), radius * 1.35, radius * 2, (0, height, 0), 0)
    for _ in kit.around(5):
        kit.box(DARK, (0.25, 0.8, 0.1), (0, height * 0.65, radius * 0.97))


def _flag(kit: Kit, y: float) -> None:
    kit.round(kit.style.wood, 0.05, 1.8, (0, y, 0), sides=4)
    kit.box("#c8302c", (1.1, 0.6, 0.04), (0.55, y + 1.15, 0))


def castle(kit: Kit) -> None:
    """Its gate is open and its yard can be walked in."""
    stone = kit.style.stone
    for side in kit.around(4):
        for x, width in ((0.0, 12.0),) if side else ((-3.7, 4.6), (3.7, 4.6)):
            kit.box(stone, (width, 4 + FOOTING, 0.9), (x, -FOOTING, 6))
        _battlements(kit, 9.6, 4, 6.28)
        with kit.moved((6, 0, 6)):
            _turret(kit, 1.4, 6.2)
    kit.box(stone, (4, 1.9, 1.4), (0, 3.2, 6))
    _battlements(kit, 4, 5.1, 6.5)
    with kit.moved((0, 0, -1.5)):
        kit.box(stone, (5.4, 8 + FOOTING, 5.4), (0, -FOOTING, 0))
        door(kit, (0, 0, 2.7), 1.4, 2.4)
        for _ in kit.around(4):
            _battlements(kit, 5.2, 8, 2.52)
            for x in (-1.3, 1.3):
                window(kit, (x, 5.6, 2.7), 0.5, 1.1)
        _turret(kit, 1.3, 10.5)
        _flag(kit, 12.8)


def tower(kit: Kit) -> None:
    _turret(kit, 1.9, 9)
    door(kit, (0, 0, 1.85))
    window(kit, (0, 3.6, 1.85))
    _flag(kit, 12.5)


def lighthouse(kit: Kit) -> None:
    kit.round(kit.style.stone, 2.3, FOOTING + 0.3, (0, -FOOTING, 0))
    for band in range(5):
        color = "#c8362e" if band % 2 else "#f4f1ea"
        kit.round(color, 1.9 - 0.15 * band, 1.9, (0, 0.3 + 1.9 * band, 0), 1.75 - 0.15 * band)
    kit.round("#33363c", 1.7, 0.25, (0, 9.8, 0))
    with kit.layer("glow"):
        kit.round(LAMPLIGHT, 0.85, 1.3, (0, 10.05, 0))
    kit.round("#c8362e", 1.3, 1.1, (0, 11.35, 0), 0)
    door(kit, (0, 0.3, 1.8), 0.8, 1.7)


def _pillar(kit: Kit, color: str, height: float, capital: bool = True) -> None:
    kit.box(color, (0.85, 0.6, 0.85), (0, -0.35, 0))
    kit.round(color, 0.33, height, top=0.28, sides=8)
    if capital:
        kit.box(color, (0.8, 0.22, 0.8), (0, height - 0.2, 0))


def temple(kit: Kit) -> None:
    marble = "#e6dfcd"
    foundation(kit, 9, 11)
    kit.enter_at((0, 0, 5.5))
    kit.box(marble, (7.6, 0.55, 9.6))
    for x in (-3, -1.1, 1.1, 3):
        for z in (-4, -2, 0, 2, 4) if abs(x) == 3 else (-4, 4):
            with kit.moved((x, 0.55, z)):
                _pillar(kit, marble, 3.8)
    kit.box(marble, (7, 0.6, 9), (0, 4.35, 0))
    kit.box(marble, (7.4, 1.5, 9.4), (0, 4.95, 0), top=(0, 9.4))
    kit.box("#d9b54a", (1.4, 1, 0.9), (0, 0.55, -2))


def pyramid(kit: Kit) -> None:
    stone = kit.style.stone
    foundation(kit, 12, 12, 0)
    kit.enter_at((0, 0, 6.2))
    if kit.style.dwelling == "adobe":
        kit.box("#dcb877", (12, 7, 12), top=(1.5, 1.5))
        kit.box("#f0cf55", (1.5, 1, 1.5), (0, 7, 0), top=(0, 0))
        kit.box(stone, (2.4, 2.6, 2.4), (0, 0, 5))
        kit.box(DARK, (1.2, 2, 0.1), (0, 0, 6.2))
        return
    for level in range(5):
        side = 12 - 2 * level
        kit.box(stone, (side, 1.2, side), (0, 1.2 * level, 0), top=(side - 0.6, side - 0.6))
    kit.box("#b9b5a3", (2, 6, 13.4), top=(2, 3.4))
    kit.box(stone, (2.6, 2, 2.6), (0, 6, 0))
    kit.box(DARK, (1, 1.5, 0.1), (0, 6, 1.3))


def ruin(kit: Kit) -> None:
    """Broken walls with a doorway that still stands."""
    stone = kit.style.stone
    for side in kit.around(4):
        for x in np.arange(-2, 2.1, 0.8):
            if side == 0 and abs(x) < 1:
                continue
            height = 2.6 if side == 0 and abs(x) < 1.5 else kit.luck(0.2, 1.3) + abs(x) * kit.luck(0, 1.1)
            kit.box(stone, (0.8, height + FOOTING, 0.5), (x, -FOOTING, 2.15))
    kit.box(stone, (3.1, 0.5, 0.6), (0, 2.6, 2.15))
    kit.blob(stone, (0.6, 0.35, 0.5), (-0.9, 0.1, -0.9))
    with kit.layer("soft"):
        kit.blob(kit.pick(kit.style.leaves), (0.6, 0.7, 0.6), (2, 0.7, -2))


def stone_circle(kit: Kit) -> None:
    for index in kit.around(6, start=30):
        for x in (-0.85, 0.85):
            kit.box(kit.style.stone, (0.85, 2.9 + FOOTING, 0.65), (x, -FOOTING, 4.2), top=(0.7, 0.5))
        if index != 2:
            kit.box(kit.style.stone, (2.8, 0.55, 0.7), (0, 2.9, 4.2))
    kit.box(kit.style.stone, (1.7, 1.3, 1), (0, -0.6, 0))


def column(kit: Kit) -> None:
    whole = kit.variant % 2 == 0
    _pillar(kit, "#d8d1bf", 3.4 if whole else kit.luck(1, 2), whole)


def statue(kit: Kit) -> None:
    bronze = "#5f9483"
    foundation(kit, 2, 2)
    kit.box(kit.style.stone, (1.3, 1.4, 1.3))
    for x in (-0.2, 0.2):
        kit.round(bronze, 0.17, 1.1, (x, 1.4, 0), sides=6)
    kit.box(bronze, (0.62, 1, 0.36), (0, 2.4, 0), top=(0.85, 0.42))
    kit.blob(bronze, (0.25, 0.3, 0.25), (0, 3.68, 0))
    kit.limb(bronze, (-0.45, 3.3, 0), (-0.6, 2.4, 0.1), 0.12)
    kit.limb(bronze, (0.42, 3.3, 0), (0.85, 3.9, 0.1), 0.12)
    kit.limb("#d5d9dc", (0.85, 3.8, 0.1), (0.95, 5.1, 0.1), 0.07, 0.01)


def fountain(kit: Kit) -> None:
    stone = kit.style.stone
    kit.round(_WATER, 1.6, 1.05, (0, -0.6, 0), sides=8)
    for _ in kit.around(8):
        kit.box(stone, (1.45, 1.2, 0.3), (0, -0.6, 1.6))
    kit.round(stone, 0.25, 1.4)
    kit.round(stone, 0.3, 0.3, (0, 1.3, 0), 0.85)
    kit.round(_WATER, 0.72, 0.04, (0, 1.6, 0))
    with kit.layer("soft"):
        for _ in kit.around(5):
            kit.limb("#bfe4f7", (0, 1.6, 0), (0, 2.4, 0.3), 0.05)
            kit.limb("#bfe4f7", (0, 2.4, 0.3), (0, 0.45, 1.2), 0.05, 0.03)


def well(kit: Kit) -> None:
    wood = kit.style.wood
    kit.round(kit.style.stone, 0.9, 1.4, (0, -0.6, 0))
    kit.round("#1d3a52", 0.66, 0.02, (0, 0.8, 0))
    for x in (-0.8, 0.8):
        kit.box(wood, (0.14, 1.5, 0.14), (x, 0.7, 0))
    kit.limb(wood, (-0.9, 1.7, 0), (0.9, 1.7, 0), 0.07)
    kit.round(wood, 0.13, 0.25, (0, 1.15, 0), 0.17, sides=6)
    kit.box(kit.pick(kit.style.roofs), (2.1, 0.7, 1.6), (0, 2.1, 0), top=(2.1, 0))

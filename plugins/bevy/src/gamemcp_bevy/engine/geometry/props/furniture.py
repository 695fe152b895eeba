"""What stands about in streets, fields and camps."""

from gamemcp_bevy.engine.geometry.props.buildings import LAMPLIGHT
from gamemcp_bevy.engine.geometry.props.kit import Kit

_PLANK, _IRON, _STRAW = "#a97c4c", "#34343a", "#dcbc58"


def stall(kit: Kit) -> None:
    stripe = kit.pick(("#c8362e", "#2f6fb5", "#3c9150", "#e09a2a"))
    for x in (-1.1, 1.1):
        for z in (-0.6, 0.6):
            kit.box(kit.style.wood, (0.1, 2.6 - z / 3, 0.1), (x, -0.4, z))
    kit.box(_PLANK, (2.2, 1.15, 0.8), (0, -0.3, 0.25))
    for x, goods in ((-0.7, "#d8402c"), (0, "#e8b632"), (0.7, "#6aa83a")):
        kit.blob(goods, (0.3, 0.16, 0.28), (x, 0.92, 0.25))
    with kit.moved((0, 2.2, 0), (18, 0, 0)):
        for band in range(7):
            kit.box("#f4eee0" if band % 2 else stripe, (0.36, 0.05, 1.7), (0.36 * (band - 3), 0, 0))


def cart(kit: Kit) -> None:
    kit.box(_PLANK, (1.1, 0.5, 1.6), (0, 0.5, -0.3), top=(1.25, 1.8))
    kit.blob(_STRAW, (0.55, 0.35, 0.8), (0, 1.05, -0.3))
    for side in (-1, 1):
        kit.limb(kit.style.wood, (side * 0.64, 0.45, -0.4), (side * 0.76, 0.45, -0.4), 0.52, sides=10)
        kit.limb(kit.style.wood, (side * 0.45, 0.6, 0.4), (side * 0.4, 0, 1.4), 0.05)


def barrel(kit: Kit) -> None:
    kit.round(_PLANK, 0.3, 0.55, (0, -0.1, 0), 0.39, sides=8)
    kit.round(_PLANK, 0.39, 0.48, (0, 0.45, 0), 0.3, sides=8)
    for y in (0.18, 0.66):
        kit.round(_IRON, 0.37, 0.06, (0, y, 0), sides=8)


def crate(kit: Kit) -> None:
    kit.box(_PLANK, (0.72, 0.85, 0.72), (0, -0.1, 0))
    for _ in kit.around(4):
        kit.box(kit.style.wood, (0.1, 0.87, 0.1), (0.34, -0.1, 0.34))
        kit.limb(kit.style.wood, (-0.33, 0.03, 0.36), (0.33, 0.7, 0.36), 0.05, sides=4)


def haystack(kit: Kit) -> None:
    kit.round(_STRAW, 0.95, 0.9, (0, -0.3, 0), sides=12)
    kit.dome(_STRAW, 0.95, (0, 0.6, 0))


def crops(kit: Kit) -> None:
    """A tilled bed of wheat or cabbages."""
    with kit.layer("soft"):
        kit.box("#5f4229", (2.2, 0.45, 2.2), (0, -0.3, 0), top=(2.1, 2.1))
        for x in (-0.7, 0, 0.7):
            for z in (-0.75, -0.25, 0.25, 0.75):
                if kit.variant % 2:
                    kit.blob("#6fb04a", (0.26, 0.22, 0.26), (x, 0.3, z))
                else:
                    kit.round(_STRAW, 0.12, kit.luck(0.8, 1.05), (x, 0.15, z), 0.3, sides=5)


def fence(kit: Kit) -> None:
    for x in (-1.1, 0, 1.1):
        kit.box(kit.style.wood, (0.13, 1.4, 0.13), (x, -0.35, 0))
    for y in (0.35, 0.75):
        kit.box(_PLANK, (2.4, 0.13, 0.05), (0, y, 0.08))


def lamp(kit: Kit) -> None:
    kit.round(_IRON, 0.09, 2.6, (0, -0.3, 0), 0.05, sides=6)
    kit.box(_IRON, (0.46, 0.22, 0.46), (0, 2.7, 0), top=(0, 0))
    with kit.layer("glow"):
        kit.box(LAMPLIGHT, (0.22, 0.4, 0.22), (0, 2.3, 0), top=(0.34, 0.34))


def campfire(kit: Kit) -> None:
    for _ in kit.around(8):
        kit.blob(kit.style.stone, (0.24, 0.2, 0.2), (0, 0.06, 0.72))
    for _ in kit.around(4, start=20):
        kit.limb(kit.style.wood, (0, 0, 0.52), (0, 0.5, 0), 0.08)
    with kit.layer("glow"):
        kit.round("#ff8a24", 0.3, 1.1, (0, 0.1, 0), 0, sides=5)
        for _ in kit.around(3):
            kit.limb("#ffd040", (0, 0.1, 0.15), (0, 0.75, 0.28), 0.17, 0)


def grave(kit: Kit) -> None:
    stone = kit.style.stone
    kit.box("#5a4632", (0.75, 0.3, 1.4), (0, -0.18, 0.15), top=(0.55, 1.2))
    if kit.variant % 2:
        kit.box(stone, (0.17, 1.5, 0.15), (0, -0.2, -0.6))
        kit.box(stone, (0.7, 0.17, 0.15), (0, 0.8, -0.6))
    else:
        kit.box(stone, (0.66, 0.9, 0.16), (0, -0.2, -0.6))
        kit.limb(stone, (0, 0.7, -0.675), (0, 0.7, -0.525), 0.33, sides=10)

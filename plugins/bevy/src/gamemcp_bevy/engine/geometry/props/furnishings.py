"""What stands in rooms, and hangs on their walls. Each has its back to -Z."""

from gamemcp_bevy.engine.geometry.props.kit import Kit

_WOOD, _PLANK, _IRON, _GOLD = "#5a3c22", "#9a6f42", "#34343a", "#e0b43c"
_STONE, _HULL, _PANEL, _SCREEN = "#8d8a84", "#c9d0d8", "#39424e", "#46d8f0"
_FLAME = "#ff9a30"


def sconce(kit: Kit) -> None:
    """A torch, whose wall is 0.45 m behind it."""
    with kit.layer("soft"):
        kit.box(_IRON, (0.16, 0.4, 0.06), (0, -0.55, -0.43))
        kit.limb(_WOOD, (0, -0.5, -0.42), (0, 0, -0.05), 0.04, 0.07)
        kit.round(_IRON, 0.07, 0.1, (0, -0.06, -0.04), 0.13, sides=6)
    with kit.layer("glow"):
        kit.round(_FLAME, 0.13, 0.6, (0, 0.04, -0.04), 0, sides=5)


def wall_light(kit: Kit) -> None:
    """A strip, whose wall is 0.45 m behind it."""
    with kit.layer("soft"):
        kit.box(_PANEL, (1.3, 0.3, 0.12), (0, -0.05, -0.39))
    with kit.layer("glow"):
        kit.box("#d8f0ff", (1.15, 0.18, 0.2), (0, 0.01, -0.33))


def brazier(kit: Kit) -> None:
    for _ in kit.around(3):
        kit.limb(_IRON, (0, 0, 0.35), (0, 0.8, 0.15), 0.04)
    kit.round(_IRON, 0.2, 0.25, (0, 0.75, 0), 0.42, sides=8)
    with kit.layer("glow"):
        kit.round(_FLAME, 0.3, 0.65, (0, 1.0, 0), 0, sides=5)


def chest(kit: Kit) -> None:
    kit.box(_PLANK, (1.0, 0.5, 0.6))
    kit.limb(_PLANK, (-0.5, 0.48, 0), (0.5, 0.48, 0), 0.3, sides=8)
    for x in (-0.36, 0.3):
        kit.box(_GOLD, (0.07, 0.5, 0.63), (x + 0.03, 0, 0))
        kit.limb(_GOLD, (x, 0.48, 0), (x + 0.07, 0.48, 0), 0.32, sides=8)
    kit.box(_GOLD, (0.14, 0.18, 0.06), (0, 0.38, 0.3))


def table(kit: Kit) -> None:
    kit.box(_PLANK, (1.6, 0.08, 0.85), (0, 0.72, 0))
    for x in (-0.7, 0.7):
        for z in (-0.33, 0.33):
            kit.box(_WOOD, (0.1, 0.72, 0.1), (x, 0, z))
    kit.round("#c9c2b0", 0.16, 0.05, (kit.luck(-0.5, 0), 0.8, 0.1))
    kit.round("#4f7a52", 0.08, 0.3, (kit.luck(0.2, 0.6), 0.8, -0.1), 0.03, sides=6)


def bookshelf(kit: Kit) -> None:
    kit.box(_WOOD, (1.4, 2.1, 0.12), (0, 0, -0.16))
    for x in (-0.67, 0.67):
        kit.box(_WOOD, (0.07, 2.1, 0.42), (x, 0, 0))
    for y in (0.0, 0.52, 1.04, 1.56, 2.05):
        kit.box(_PLANK, (1.3, 0.06, 0.42), (0, y, 0))
        for x in (-0.48, -0.24, 0, 0.24, 0.48) if y < 2 else ():
            cover = kit.choose(("#9a3a2e", "#3f6b8a", "#3f7048", "#c9a24a"))
            kit.box(cover, (0.2, kit.luck(0.25, 0.42), 0.26), (x, y + 0.06, 0.02))


def bed(kit: Kit) -> None:
    """Its long side is to the wall."""
    kit.box(_WOOD, (2.0, 0.35, 1.0))
    kit.box(_WOOD, (0.08, 0.95, 1.0), (-0.98, 0, 0))
    kit.box(kit.pick(("#9a3a2e", "#3f6b8a", "#3f7048")), (1.45, 0.2, 0.96), (0.25, 0.35, 0))
    kit.box("#efe9da", (0.45, 0.24, 0.8), (-0.7, 0.35, 0))


def sarcophagus(kit: Kit) -> None:
    kit.box(_STONE, (1.9, 0.7, 0.8))
    kit.box("#a5a198", (2.05, 0.22, 0.95), (0, 0.7, 0), top=(1.8, 0.6))
    kit.box(_IRON, (1.0, 0.03, 0.1), (0, 0.92, 0))
    kit.box(_IRON, (0.1, 0.03, 0.42), (-0.2, 0.92, 0))


def altar(kit: Kit) -> None:
    kit.box("#6f6c67", (2.2, 0.2, 1.8))
    kit.box(_STONE, (1.3, 0.75, 0.7), (0, 0.2, 0))
    kit.box("#a5a198", (1.7, 0.15, 1.0), (0, 0.95, 0))
    kit.box("#8f2a24", (0.6, 0.5, 1.04), (0, 0.62, 0))
    for x in (-0.65, 0.65):
        kit.round("#efe6c8", 0.05, 0.3, (x, 1.1, 0), sides=5)
        with kit.layer("glow"):
            kit.round(_FLAME, 0.05, 0.18, (x, 1.4, 0), 0, sides=4)


def console(kit: Kit) -> None:
    kit.box(_HULL, (1.4, 0.85, 0.5), top=(1.5, 0.7))
    kit.box(_PANEL, (1.5, 0.06, 0.7), (0, 0.85, 0))
    with kit.moved((0, 0.9, -0.2), (-15, 0, 0)):
        kit.box(_PANEL, (1.4, 0.8, 0.08))
        with kit.layer("glow"):
            kit.box(kit.pick((_SCREEN, "#5cf08a")), (1.2, 0.55, 0.04), (0, 0.14, 0.04))


def locker(kit: Kit) -> None:
    kit.box(_PANEL, (1.3, 2.0, 0.5))
    for x in (-0.42, 0, 0.42):
        kit.box(kit.pick((_HULL, "#d9822e", "#5f86ad")), (0.38, 1.85, 0.05), (x, 0.08, 0.25))
        kit.box(_PANEL, (0.24, 0.1, 0.07), (x, 1.55, 0.26))


def tank(kit: Kit) -> None:
    kit.round(_PANEL, 0.5, 0.45)
    kit.round(_HULL, 0.5, 0.35, (0, 1.85, 0), 0.3)
    for _ in kit.around(4, start=45):
        kit.box(_HULL, (0.1, 1.4, 0.1), (0, 0.45, 0.42))
    kit.round(kit.pick(("#3fbf8a", "#3f9fd8")), 0.38, 1.4, (0, 0.45, 0))


def container(kit: Kit) -> None:
    kit.box(kit.pick(("#d9822e", "#5f86ad", _HULL)), (0.95, 0.75, 0.7))
    for x in (-0.35, 0.35):
        kit.box(_PANEL, (0.12, 0.79, 0.75), (x, 0, 0))


def reactor(kit: Kit) -> None:
    kit.round(_PANEL, 1.2, 0.35, top=1.0, sides=12)
    kit.round(_HULL, 0.8, 0.3, (0, 2.6, 0), 1.0, sides=12)
    for _ in kit.around(4, start=45):
        kit.box(_HULL, (0.3, 2.3, 0.25), (0, 0.35, 0.75))
    for y in (1.0, 1.8):
        kit.round(_PANEL, 0.55, 0.12, (0, y, 0), sides=12)
    with kit.layer("glow"):
        kit.round(_SCREEN, 0.4, 2.25, (0, 0.35, 0))

"""Trees, plants and rocks. Trunks and boulders are solid; what is leafy or low is walked through."""

from gamemcp_bevy.engine.geometry.props.kit import Kit

_ROOTS = -0.4


def _trunk(kit: Kit, radius: float, height: float, color: str | None = None) -> None:
    kit.round(color or kit.style.wood, radius, height - _ROOTS, (0, _ROOTS, 0), radius * 0.6, sides=6)


def oak(kit: Kit) -> None:
    height, leaves = kit.luck(2.6, 3.3), kit.pick(kit.style.leaves)
    _trunk(kit, 0.3, height)
    with kit.layer("soft"):
        kit.blob(leaves, (1.35, 1.3, 1.35), (0, height + 1.1, 0))
        for _ in kit.around(3):
            kit.blob(leaves, (1.0, 0.85, 1.0), (0, height + kit.luck(-0.1, 0.4), 0.8))


def great_tree(kit: Kit) -> None:
    _trunk(kit, 1.0, 5.5)
    for index in kit.around(5):
        kit.limb(kit.style.wood, (0, 1.2, 0.4), (0, _ROOTS, 1.7), 0.4, 0.2)
        with kit.layer("soft"):
            kit.limb(kit.style.wood, (0, 3.4, 0), (0, 5.8, 2.4), 0.4, 0.15)
            kit.blob(kit.style.leaves[index % len(kit.style.leaves)], (2, 1.5, 2), (0, kit.luck(6, 6.8), 2.3))
    with kit.layer("soft"):
        kit.blob(kit.style.leaves[0], (2.7, 2, 2.7), (0, 8, 0))


def birch(kit: Kit) -> None:
    _trunk(kit, 0.17, 3.6, "#e9e6dc")
    with kit.layer("soft"):
        for y in (0.6, 1.3, 2.0):
            kit.round("#3a3632", 0.17 - y * 0.016, 0.09, (0, y, 0), sides=6)
        kit.blob(kit.pick(kit.style.leaves[::-1]), (1.05, 1.8, 1.05), (0, 4.1, 0))


def pine(kit: Kit) -> None:
    stretch, needles = kit.luck(0.9, 1.25), kit.pick(kit.style.needles)
    _trunk(kit, 0.22, 2.2)
    with kit.layer("soft"):
        for tier, radius in enumerate((1.5, 1.2, 0.9, 0.58)):
            y = 1.2 + 1.05 * stretch * tier
            kit.round(needles, radius, 1.8 * stretch, (0, y, 0), 0, sides=7)
            if kit.style.snowy:
                kit.round("#eef3f8", radius * 0.76, 1.26 * stretch, (0, y + 0.56 * stretch, 0), 0, sides=7)


def palm(kit: Kit) -> None:
    height, lean = kit.luck(4, 5.4), kit.luck(0.3, 0.6)
    spine = [(lean * (t * t - 0.3), _ROOTS + (height - _ROOTS) * t, 0.0) for t in (0, 0.25, 0.5, 0.75, 1)]
    for joint in range(4):
        kit.limb("#93764f", spine[joint], spine[joint + 1], 0.21 - 0.025 * joint, 0.21 - 0.02 * joint)
    with kit.layer("soft"), kit.moved(spine[-1]):
        for index in kit.around(9):
            lift = 0.35 if index % 2 else 0.0
            arch = [(0, 0, 0), (0, 0.4 + lift, 0.65), (0, 0.3 + 1.5 * lift, 1.3), (0, -0.5 + 2 * lift, 1.85)]
            kit.blade(kit.pick(kit.style.leaves), arch, (0.1, 0.6, 0.55, 0))
        for _ in kit.around(3):
            kit.blob("#5a3d22", (0.15, 0.15, 0.15), (0, -0.15, 0.22))


def cactus(kit: Kit) -> None:
    green, height = "#4f8a4a", kit.luck(2.4, 3.4)
    kit.round(green, 0.3, height - _ROOTS, (0, _ROOTS, 0), sides=7)
    kit.round(green, 0.3, 0.2, (0, height, 0), 0.12, sides=7)
    for _ in kit.around(2, start=90):
        y = height * kit.luck(0.3, 0.55)
        kit.limb(green, (0, y, 0), (0, y + 0.1, 0.8), 0.18, sides=6)
        kit.round(green, 0.2, kit.luck(0.8, 1.2), (0, y - 0.05, 0.75), 0.16, sides=6)


def acacia(kit: Kit) -> None:
    _trunk(kit, 0.25, 2)
    with kit.layer("soft"):
        for _ in kit.around(3):
            y = kit.luck(3.6, 4.4)
            kit.limb(kit.style.wood, (0, 1.8, 0), (0, y, 1.2), 0.14, 0.06)
            kit.blob(kit.pick(kit.style.leaves), (1.55, 0.42, 1.45), (0, y + 0.15, 1.1))


def willow(kit: Kit) -> None:
    leaves = kit.pick(kit.style.leaves)
    _trunk(kit, 0.42, 3.4)
    with kit.layer("soft"):
        kit.blob(leaves, (1.8, 1.0, 1.8), (0, 3.9, 0))
        for _ in kit.around(13):
            strand = [(0, 4.3, 1.0), (0, 3.6, 1.85), (0, 2.5, 2.0), (0, kit.luck(1.1, 1.8), 1.95)]
            kit.blade(leaves, strand, (0.4, 0.65, 0.5, 0.1))


def dead_tree(kit: Kit) -> None:
    _trunk(kit, 0.27, 2.4)
    with kit.layer("soft"):
        kit.limb(kit.style.wood, (0, 2.3, 0), (0.25, 4.3, 0), 0.16, 0.02)
        for _ in kit.around(4):
            y = kit.luck(1.5, 2.5)
            kit.limb(kit.style.wood, (0, y, 0), (0, y + 0.6, 0.8), 0.11, 0.07)
            kit.limb(kit.style.wood, (0, y + 0.6, 0.8), (0.25, y + 1.5, 1.1), 0.07, 0.01)


def bush(kit: Kit) -> None:
    with kit.layer("soft"):
        for _ in kit.around(3):
            kit.blob(kit.pick(kit.style.leaves), (0.45, kit.luck(0.35, 0.55), 0.45), (0, 0.3, 0.25))


def fern(kit: Kit) -> None:
    with kit.layer("soft"):
        for _ in kit.around(7):
            frond = [(0, -0.05, 0), (0, kit.luck(0.45, 0.7), 0.35), (0, 0.4, 0.8)]
            kit.blade(kit.pick(kit.style.leaves), frond, (0.03, 0.3, 0))


def grass(kit: Kit) -> None:
    with kit.layer("soft"):
        for _ in kit.around(8):
            kit.blade(kit.style.grass, [(0, -0.05, 0.06), (0, kit.luck(0.35, 0.65), 0.28)], (0.12, 0))


def flower(kit: Kit) -> None:
    with kit.layer("soft"):
        for _ in kit.around(3):
            y = kit.luck(0.3, 0.5)
            kit.blade("#4c8a35", [(0, -0.05, 0.08), (0, y, 0.22)], (0.05, 0.02))
            kit.round(kit.pick(("#e2476f", "#f7d23e", "#f6f1e4", "#9a6ad8")), 0.02, 0.1, (0, y, 0.22), 0.14, sides=5)


def reeds(kit: Kit) -> None:
    with kit.layer("soft"):
        for index in kit.around(7):
            y = kit.luck(0.9, 1.5)
            kit.blade(kit.style.grass, [(0, -0.1, 0.1), (0, y, 0.28)], (0.08, 0.02))
            if index % 2:
                kit.round("#5a3a20", 0.045, 0.25, (0, y - 0.05, 0.28), sides=4)


def mushroom(kit: Kit) -> None:
    with kit.layer("soft"):
        for x, size in ((-0.12, 1.0), (0.25, 0.6)):
            kit.round("#efe6d2", 0.07 * size, 0.4 * size, (x, -0.05, 0), sides=5)
            cap = kit.pick(("#cf3328", "#b9793c"))
            kit.round(cap, 0.28 * size, 0.18 * size, (x, 0.4 * size - 0.07, 0), 0.09 * size, sides=7)


def log(kit: Kit) -> None:
    kit.limb(kit.style.wood, (-0.95, 0.17, 0), (0.95, 0.17, 0), 0.23, sides=7)
    kit.limb("#cfae78", (-0.96, 0.17, 0), (0.96, 0.17, 0), 0.17, sides=7)


def boulder(kit: Kit) -> None:
    kit.blob(kit.style.stone, (1.0, kit.luck(0.7, 1.3), 0.85), (0, 0.4, 0))
    kit.blob(kit.style.stone, (0.5, 0.45, 0.5), (0.7, 0.1, 0.4))


def stones(kit: Kit) -> None:
    with kit.layer("soft"):
        for _ in kit.around(3):
            size = kit.luck(0.12, 0.26)
            kit.blob(kit.style.stone, (size, size * 0.7, size), (0, size * 0.35, 0.24))


def _spikes(kit: Kit, color: str, height: float) -> None:
    kit.round(color, height * 0.17, height, (0, -0.2, 0), 0, sides=5)
    for _ in kit.around(4):
        kit.limb(color, (0, -0.2, height * 0.1), (0, height * kit.luck(0.3, 0.6), height * 0.33), height * 0.11, 0)


def crystal(kit: Kit) -> None:
    with kit.layer("glow"):
        _spikes(kit, kit.pick(("#a56bf0", "#4fd2e8")), 1.7)


def ice(kit: Kit) -> None:
    _spikes(kit, "#9fd0ee", kit.luck(2, 3.2))


def vent(kit: Kit) -> None:
    """A small cone with lava running down it."""
    kit.round("#35302f", 1.5, 1.5, (0, -0.3, 0), 0.55, sides=8)
    with kit.layer("glow"):
        kit.round("#ff6a1a", 0.45, 0.05, (0, 1.19, 0), sides=8)
        for _ in kit.around(3):
            kit.limb("#ff4a12", (0, 1.17, 0.48), (kit.luck(-0.3, 0.3), 0, 1.25), 0.12, 0.06)

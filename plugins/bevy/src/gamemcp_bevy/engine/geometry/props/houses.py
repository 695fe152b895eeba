"""Houses that differ: the variant picks a plan, storeys, a roof, colours and what is built on."""

from gamemcp_bevy.engine.geometry.props import buildings
from gamemcp_bevy.engine.geometry.props.buildings import door, foundation, gable, window
from gamemcp_bevy.engine.geometry.props.kit import FOOTING, Kit
from gamemcp_bevy.engine.geometry.transforms import Triple

PLAIN_VARIANTS = 4
"""These are `buildings.house`, as stored worlds have them."""
_STOREY = 2.2
_WASHES = ("#e9c9a0", "#d9b3a2", "#c5d0c0", "#e8d58c", "#bcc8d4")
_THATCH = "#b99a52"
_SHUTTERS = ("#3f6b8a", "#3f7048", "#9a3a2e", "#5a4630")


def varied_house(kit: Kit) -> None:
    style = kit.style
    if style.dwelling in ("stilts", "roundhouse"):
        _hut(kit)
        return
    washes = _WASHES if style.dwelling == "timbered" else ()
    wall = kit.choose((*style.walls, *washes))
    roof = kit.choose((*style.roofs, *((_THATCH,) if washes else ())))
    _PLANS[kit.variant % len(_PLANS)](kit, wall, roof)


def _cottage(kit: Kit, wall: str, roof: str) -> None:
    """Low and wide, with a porch."""
    width, depth = kit.luck(4.2, 5.0), kit.luck(2.8, 3.2)
    with kit.moved((0, 0, -0.3)):
        _block(kit, wall, roof, (width, 1, depth), kit.choose(("along", "hipped")), has_door=True)
        with kit.moved((0, 2.55, depth / 2), (16, 0, 0)):
            kit.box(roof, (2.0, 0.1, 1.25), (0, 0, 0.55))
        for x in (-0.85, 0.85):
            kit.box(kit.style.wood, (0.12, 2.3 + FOOTING, 0.12), (x, -FOOTING, depth / 2 + 1.0))


def _townhouse(kit: Kit, wall: str, roof: str) -> None:
    """Narrow and tall, with its gable to the street."""
    size = (kit.luck(3.1, 3.6), 3 if kit.luck(0, 1) < 0.3 else 2, kit.luck(3.8, 4.4))
    _block(kit, wall, roof, size, "across", has_door=True)


def _with_a_wing(kit: Kit, wall: str, roof: str) -> None:
    side = kit.choose((-1, 1))
    with kit.moved((-0.35 * side, 0, -0.6)):
        _block(kit, wall, roof, (3.9, kit.choose((1, 1, 2)), 2.9), "along", has_door=True)
    with kit.moved((1.45 * side, 0, 0.35)):
        _block(kit, wall, roof, (2.0, 1, 3.0), "across", has_door=False)


def _with_a_shed(kit: Kit, wall: str, roof: str) -> None:
    side, width = kit.choose((-1, 1)), kit.luck(3.3, 3.8)
    with kit.moved((-0.55 * side, 0, 0)):
        _block(kit, wall, roof, (width, kit.choose((1, 1, 2)), 3.3), kit.choose(("along", "across")), has_door=True)
        with kit.moved((side * (width / 2 + 0.6), 0, -0.2)):
            kit.box(kit.style.wood, (1.2, 1.65 + FOOTING, 2.2), (0, -FOOTING, 0))
            with kit.moved((0, 1.8, 0), (0, 0, -20 * side)):
                kit.box(roof, (1.6, 0.1, 2.5))


def _overhanging(kit: Kit, wall: str, roof: str) -> None:
    """A stone ground floor under a wider upper one."""
    width, depth = kit.luck(3.6, 4.2), kit.luck(2.9, 3.3)
    foundation(kit, width + 0.2, depth + 0.2)
    _storey(kit, kit.style.stone, width, depth, 0.25, has_door=True)
    _storey(kit, wall, width + 0.6, depth + 0.6, 0.25 + _STOREY, has_door=False)
    _roof(kit, wall, roof, width + 0.6, depth + 0.6, 0.25 + 2 * _STOREY, kit.choose(("along", "hipped")))


_PLANS = (_cottage, _townhouse, _with_a_wing, _cottage, _with_a_shed, _overhanging, _with_a_wing)


def _block(kit: Kit, wall: str, roof: str, size: Triple, ridge: str, *, has_door: bool) -> None:
    """Its size is a width, a number of storeys and a depth."""
    width, storeys, depth = size
    foundation(kit, width + 0.2, depth + 0.2)
    for storey in range(int(storeys)):
        _storey(kit, wall, width, depth, 0.25 + _STOREY * storey, has_door=has_door and not storey)
    _roof(kit, wall, roof, width, depth, 0.25 + _STOREY * storeys, ridge)


def _storey(kit: Kit, wall: str, width: float, depth: float, floor: float, *, has_door: bool) -> None:
    style = kit.style
    kit.box(wall, (width, _STOREY, depth), (0, floor, 0))
    if has_door:
        door(kit, (0, floor, depth / 2))
    for side in kit.around(4):
        length, out = (width, depth / 2) if side % 2 == 0 else (depth, width / 2)
        if style.dwelling != "adobe":
            trim = style.stone if style.dwelling == "stone" else style.wood
            kit.box(trim, (0.2, _STOREY, 0.2), (length / 2 - 0.06, floor, out - 0.06))
            kit.box(trim, (length, 0.16, 0.1), (0, floor + _STOREY - 0.16, out))
        for x in (-length * 0.3, length * 0.3) if side % 2 == 0 and length > 3 else (0.0,):
            window(kit, (x, floor + 0.95, out), 0.5, 0.7)
            if side == 0 and not (has_door and length < 4) and kit.variant % 3:
                kit.box(kit.pick(_SHUTTERS), (1.1, 0.76, 0.07), (x, floor + 0.92, out))


def _roof(kit: Kit, wall: str, roof: str, width: float, depth: float, y: float, ridge: str) -> None:
    if kit.style.dwelling == "adobe":
        for side in kit.around(4):
            length, out = (width, depth / 2) if side % 2 == 0 else (depth, width / 2)
            kit.box(wall, (length, 0.4, 0.22), (0, y, out - 0.11))
        if ridge == "hipped":
            kit.dome(kit.choose((roof, "#f3ead6")), min(width, depth) * 0.36, (0, y, 0))
        return
    rise = (width if ridge == "across" else depth) * kit.luck(0.38, 0.62)
    if ridge == "hipped":
        kit.box(roof, (width + 0.6, rise, depth + 0.6), (0, y, 0), top=(max(width - depth, 0.3), 0))
    elif ridge == "across":
        with kit.moved(turn=(0, 90, 0)):
            gable(kit, wall, roof, (depth, rise, width), y)
    else:
        gable(kit, wall, roof, (width, rise, depth), y)
    if width > 3:
        kit.box(kit.style.stone, (0.5, rise + 0.4, 0.5), (width * kit.choose((-0.24, 0.24)), y, -depth * 0.16))


def _hut(kit: Kit) -> None:
    """These keep their manner, and differ in size and in what stands by the door."""
    width, depth = kit.luck(3.0, 5.0), kit.luck(2.8, 3.8)
    buildings.DWELLINGS[kit.style.dwelling](kit, width, depth, kit.choose((1, 1, 1, 2)))
    with kit.moved(turn=(0, kit.choose((-50, 50)), 0)):
        out = max(width, depth) * 0.5 + 0.35
        kit.round(kit.choose(("#a9603a", "#7d6a4a")), 0.2, 0.8, (0, -0.2, out), 0.3, sides=7)

"""What is drawn: each object's outline on the table, from the game's bounds or estimated from a save."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from gamemcp_tts.link.wire import Message
from gamemcp_tts.saves.reading import Node
from gamemcp_tts.saves.save import Save
from gamemcp_tts.scripts.names import plain

Point = tuple[float, float]
Form = Literal["card", "container", "die", "piece", "flat", "zone", "model"]

_ZONE_TYPES = ("Fog", "FogOfWar", "Hand", "Layout", "Randomize", "Scripting")
_FAR = 100_000
# By part of the type's name, first match first: a form, and a rough width and depth at scale 1.
_KINDS: tuple[tuple[str, Form, float, float], ...] = (
    ("Trigger", "zone", 1, 1),
    ("Zone", "zone", 1, 1),
    ("FogOfWar", "zone", 1, 1),
    ("Model_Bag", "container", 1.6, 1.6),
    ("Model_Infinite", "container", 1.2, 1.2),
    ("Bag", "container", 2.2, 2.2),
    ("Deck", "card", 2.2, 3.1),
    ("Notecard", "flat", 4, 2.7),
    ("Card", "card", 2.2, 3.1),
    ("Die", "die", 0.8, 0.8),
    ("Dice", "die", 0.8, 0.8),
    ("Board", "flat", 18, 18),
    ("Custom_Tile", "flat", 2, 2),
    ("Custom_Token", "flat", 3.5, 3.5),
    ("PDF", "flat", 3, 4),
    ("BlockRectangle", "flat", 1, 2),
    ("Block", "flat", 1, 1),
    ("Custom_Model", "model", 1.5, 1.5),
    ("Custom_Assetbundle", "model", 1.5, 1.5),
    ("3DText", "model", 1, 1),
    ("", "piece", 1.1, 1.1),
)


@dataclass(eq=False)
class Outline:
    """In table units. `yaw` is in degrees, clockwise as seen from above."""

    guid: str
    name: str
    kind: str
    form: Form
    centre: Point
    size: Point
    top: float
    yaw: float
    tint: tuple[float, ...] = (1, 1, 1)
    quantity: int | None = None
    seat: str = ""
    face_down: bool = False
    scripted: bool = False

    def corners(self) -> list[Point]:
        offsets = ((-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5))
        return [_placed(self.centre, self.yaw, x * self.size[0], z * self.size[1]) for x, z in offsets]


@dataclass
class Scene:
    title: str
    is_estimated: bool
    outlines: list[Outline] = field(default_factory=list)
    snap_points: list[Point] = field(default_factory=list)
    buttons: list[tuple[Point, str]] = field(default_factory=list)


def of_game(answer: Message) -> Scene:
    scene = Scene("Live table", is_estimated=False, snap_points=[*map(_point, answer["snapPoints"])])
    for item in answer["objects"]:
        form = "zone" if item["type"] in _ZONE_TYPES else _kind(item["kind"])[1]
        outline = Outline(
            item["guid"],
            plain(item["name"]),
            item["type"],
            "flat" if form == "model" else form,
            _point(item["position"]),
            _point(item["size"]),
            _number(item["position"], "y") + _number(item["size"], "y") / 2,
            _number(item, "yaw"),
            tuple(_number(dict(enumerate(item["tint"])), channel, 1) for channel in range(3)),
            item.get("quantity"),
            item.get("seat") or "",
            bool(item.get("faceDown")),
            bool(item.get("scripted")),
        )
        scene.outlines.append(outline)
        scene.snap_points += map(_point, item["snapPoints"])
        scene.buttons += [
            (_point(button["position"]), plain(str(button.get("label", "")))) for button in item["buttons"]
        ]
    return scene


def of_save(save: Save, title: str) -> Scene:
    """A save has no bounds, and we fetch no model or picture to measure. Type and scale give a rough size."""
    scene = Scene(plain(save.root.text("SaveName")) or title, is_estimated=True)
    scene.snap_points = _snap_points(save.root, "SnapPoints")
    for node in save.root.children:
        transform = node.data.get("Transform")
        _, form, width, depth = _kind(node.text("Name"))
        centre, yaw = (_number(transform, "posX"), _number(transform, "posZ")), _number(transform, "rotY")
        scale_x, scale_z = _number(transform, "scaleX", 1), _number(transform, "scaleZ", 1)
        is_flipped = 90 < _number(transform, "rotZ") % 360 < 270
        points = _snap_points(node, "AttachedSnapPoints")
        if points and form in ("flat", "model"):
            # Snap points lie on the object, so it is at least as large as they are far apart.
            reach = [2.1 * max(abs(point[axis]) for point in points) for axis in (0, 1)]
            width, depth = max(width, reach[0]), max(depth, reach[1])
        mirror = -1 if is_flipped else 1
        scene.snap_points += [_placed(centre, yaw, x * scale_x * mirror, z * scale_z) for x, z in points]
        held = sum(child.nesting == "ContainedObjects" for child in node.children)
        outline = Outline(
            node.guid,
            plain(node.text("Nickname")),
            node.text("Name"),
            form,
            centre,
            (abs(width * scale_x), abs(depth * scale_z)),
            _number(transform, "posY"),
            yaw,
            tuple(_number(node.data.get("ColorDiffuse"), channel, 1) for channel in "rgb"),
            held if held and "Infinite" not in node.text("Name") else None,
            node.text("FogColor") if node.text("Name") == "HandTrigger" else "",
            is_flipped,
            bool(node.text("LuaScript")),
        )
        scene.outlines.append(outline)
    return scene


def _kind(name: str) -> tuple[str, Form, float, float]:
    return next(kind for kind in _KINDS if kind[0] in name)


def _snap_points(node: Node, key: str) -> list[Point]:
    points = node.data.get(key)
    return (
        [_point(point.get("Position")) for point in points if isinstance(point, dict)] if type(points) is list else []
    )


def _placed(centre: Point, yaw: float, x: float, z: float) -> Point:
    sine, cosine = math.sin(math.radians(yaw)), math.cos(math.radians(yaw))
    return centre[0] + x * cosine + z * sine, centre[1] - x * sine + z * cosine


def _point(vector: Any) -> Point:
    return _number(vector, "x"), _number(vector, "z")


def _number(fields: Any, key: str | int, default: float = 0) -> float:
    value = fields.get(key) if isinstance(fields, dict) else None
    return float(value) if isinstance(value, int | float) and abs(value) < _FAR else default
